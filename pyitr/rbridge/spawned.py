"""`pyitr r` on Windows: R runs as a child process, and starts this Python through reticulate.

Windows has no exec, and its R has none of the hooks that `console` uses.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence

from pyitr.rbridge._installation import private_library, r_program, r_version

# Naming any replaces R's own list.
_ATTACHED = "datasets,utils,grDevices,graphics,stats,methods,pyitr"


def run_r(script: str, arguments: Sequence[str]) -> int:
    """R's exit status. With no `script`, it gives R's prompt."""
    libraries = [str(private_library(str(r_version()))), os.environ.get("R_LIBS")]
    environment = os.environ | {
        "R_LIBS": os.pathsep.join(filter(None, libraries)),
        "R_DEFAULT_PACKAGES": _ATTACHED,
        "RETICULATE_PYTHON": sys.executable,
    }
    options = ["--no-save", "--no-restore", "--quiet"]
    if script:
        options += ["--no-echo", f"--file={script}"]
    if arguments:
        options += ["--args", *arguments]
    # Ctrl-C reaches both processes, and is R's to answer.
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.run([r_program(), *options], env=environment).returncode
    finally:
        signal.signal(signal.SIGINT, handler)
