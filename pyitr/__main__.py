import sys

from pyitr.cli import main

sys.exit(main())
