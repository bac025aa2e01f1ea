"""The command line. A scientific library is loaded only once a command has been named."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

from pyitr._errors import InputError
from pyitr.cli._overview import choose_command

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status 0 for success, 2 for bad input and 1 for any other failure."""
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is None:
        # Loading the libraries makes many objects and no garbage. Looking for some, then and at
        # the exit, would take a tenth of a short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        warnings.formatwarning = lambda message, *_, **__: f"pyitr: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        entry, command = choose_command(words[:1])
        if command.own_parser:
            return int(entry.resolve()(command, words[1:]))
        from pyitr.cli._parser import parse
        from pyitr.cli._running import run

        run(parse(entry, command, words[1:]))
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error), 2)
    except MemoryError:
        return _fail("There is not enough memory. Use fewer rows, covariates or resamples.", 1)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(str(error), 1)
    return 0


def _fail(message: str, status: int) -> int:
    print(f"pyitr: {message}", file=sys.stderr)
    return status
