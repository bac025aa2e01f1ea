"""pyitr from R. `start` and `run` are for a program, and `%load_ext pyitr.rbridge` for a notebook.

Nothing here needs R or rpy2 until it is called.
"""

import os
import sys
from collections.abc import Sequence
from typing import Any

from pyitr._io.paths import PathLike, readable
from pyitr.rbridge._embedded import run, start
from pyitr.rbridge._installation import install, r_program
from pyitr.rbridge.spawned import run_r

__all__ = ["install", "main", "run", "start"]


def main(script: PathLike | None = None, args: Sequence[str] = ()) -> int:
    """`pyitr r`: R's prompt, or R running `script`. Except on Windows, R replaces this process."""
    file = "" if script is None else str(readable(script))
    if sys.platform != "win32":
        program = r_program()
        # `R CMD` sets the library paths that R needs, which must be done before a process starts.
        console = [sys.executable, "-P", "-m", "pyitr.rbridge._console", file, *args]
        os.execv(program, [program, "CMD", *console])
    return run_r(file, args)


def load_ipython_extension(shell: Any) -> None:
    """Gives a notebook rpy2's %%R cells, with `library(pyitr)` ready."""
    start()
    shell.extension_manager.load_extension("rpy2.ipython")
