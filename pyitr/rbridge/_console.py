"""`pyitr r`: R's own prompt or a script, run inside Python. `main` starts this module."""

import ctypes
import os
import signal
import sys

from pyitr._errors import InputError
from pyitr.rbridge._embedded import import_rpy2, initialise, start

_C_FUNCTION = ctypes.CFUNCTYPE(None)


class _ConsoleOption(str):
    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        """rpy2 asks for ASCII, which a path or an argument need not be."""
        return os.fsencode(str(self))


def run_console(script: str | None, arguments: list[str]) -> None:
    """Does not return: R ends the process, with the status that the session gives."""
    rinterface = import_rpy2()
    from pyitr.rbridge._memory import interrupt, library

    options = ["R", "--no-save", "--no-restore", "--quiet"]
    if script is not None:
        options += ["--no-echo", f"--file={script}"]
    if arguments:
        options += ["--args", *arguments]
    rinterface.embedded.set_initoptions(tuple(map(_ConsoleOption, options)))
    # R keeps its own console, with line editing, and its own guard against endless recursion.
    interactive = script is None and sys.stdin.isatty()
    initialise(interactive=interactive, _want_setcallbacks=False, _c_stack_limit=0)
    start()
    r = library()

    # rpy2 has sent R's messages to standard output.
    open_stream = ctypes.CDLL(None).fdopen
    open_stream.restype = ctypes.c_void_p
    ctypes.c_void_p.in_dll(r, "R_Consolefile").value = open_stream(2, b"w")

    # Python acts on a signal only while it runs, so R gives it a turn whenever R looks for events.
    signal.signal(signal.SIGINT, lambda *_: interrupt())
    turn = _C_FUNCTION(lambda: None)
    ctypes.c_void_p.in_dll(r, "ptr_R_ProcessEvents").value = ctypes.cast(
        turn, ctypes.c_void_p
    ).value
    # Python ignores this signal. R should end quietly when its reader, such as `head`, has left.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    _C_FUNCTION(("run_Rmainloop", r))()


if __name__ == "__main__":
    try:
        run_console(sys.argv[1] or None, sys.argv[2:])
    except InputError as error:
        print(f"pyitr: {error}", file=sys.stderr)
        sys.exit(2)
