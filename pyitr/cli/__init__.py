"""The command line. Nothing here loads a scientific library until a command has work to do."""

import io
import os
import re
import sys
from collections.abc import Iterable, Sequence

from pyitr._errors import InputError
from pyitr.cli.parser import parse
from pyitr.cli.signatures import flag


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status 0 for success, 2 for bad input and 1 for any other failure."""
    argv = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    names: list[str] = []
    try:
        call = parse(argv)
        if call.name == "r":
            return _run_r(**call.given)
        names = [option.name for option in (*call.options, *call.reading)]
        from pyitr.cli.running import run

        run(call)
        sys.stdout.flush()
    except InputError as error:
        return _fail(_with_flags(str(error), names), 2)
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


def _run_r(script: list[str], install: bool = False) -> int:
    from pyitr import rbridge

    if not install:
        return rbridge.main(script[0] if script else None, script[1:])
    if script:
        raise InputError("--install takes no script. Run the two commands one after the other.")
    rbridge.install()
    return 0


def _with_flags(message: str, names: Iterable[str]) -> str:
    """A refusal says control= where this user types --control. Quoted text is the user's own."""
    known = set(names)

    def reword(match: re.Match[str]) -> str:
        if match[1] not in known:
            return match[0]
        return flag(match[1]) + (" " if match[2] else "")

    return re.sub(r"(?<!\w)'[^']*'|\b(\w+)=(?=([^\s.,)])?)", reword, message)


def _fail(message: str, status: int) -> int:
    print(f"pyitr: {message}", file=sys.stderr)
    return status
