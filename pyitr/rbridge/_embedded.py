"""The rpy2 host: R runs inside this Python process."""

import logging
import warnings
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from pyitr._errors import InputError
from pyitr.rbridge._installation import private_library, r_program, r_version, rpy2_install_command

_ATTACH = """function(library, serve) {
  loadNamespace("pyitr", lib.loc = library)$use_host(serve)
  .libPaths(c(library, .libPaths()))
  suppressPackageStartupMessages(library(pyitr, warn.conflicts = FALSE))
}"""

_RUN = """function(code) tryCatch(
  list(value = source(exprs = parse(text = code, encoding = "UTF-8"))$value),
  pyitr_input_error = function(refusal) list(refusal = conditionMessage(refusal)),
  interrupt = function(interrupt) list(interrupt = TRUE)
)"""


def import_rpy2() -> Any:
    """rpy2's low-level interface, or a refusal with the command that mends it."""
    r_program()
    # Or rpy2 3.6 reports as an error that it is using ABI mode.
    logging.getLogger("rpy2.rinterface_lib.openrlib").setLevel(logging.CRITICAL)
    try:
        from rpy2 import rinterface
    except Exception as error:  # A mismatch shows as cffi's own error, OSError or ImportError.
        if "libstdc++" in str(error):
            raise InputError(
                "Cannot start R: it needs a newer C++ library than the one that Python has loaded, "
                "as an R from conda may. Restart Python, and call pyitr.rbridge.start() before "
                "pandas or any other compiled package is imported."
            ) from error
        try:
            cause = f"rpy2 {version('rpy2')} does not work with this R ({error})"
        except PackageNotFoundError:
            cause = "rpy2 is not installed"
        raise InputError(
            f"Cannot start R {'.'.join(map(str, r_version()))}: {cause}. Run:\n"
            f"  {rpy2_install_command()}"
        ) from error
    return rinterface


def initialise(**options: Any) -> Any:
    rinterface = import_rpy2()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Environment variable .* redefined by R")
        rinterface.initr(**options)
    return rinterface


@cache
def start() -> None:
    """Start R in this process, if rpy2 has not, and attach the R package `pyitr` to it."""
    rinterface = initialise()
    library = private_library(rinterface.baseenv["R.version.string"][0])
    rinterface.evalr(_ATTACH)(str(library), _server())


@cache  # R's function is valid only while Python keeps this object.
def _server() -> Any:
    rinterface = import_rpy2()

    def serve(address: Any) -> Any:
        from pyitr.rbridge import _server

        _server.serve(address[0])
        return address  # rpy2 logs an error unless it gets an R vector back.

    return rinterface.rternalize(serve)


def run(code: str, /, **variables: Any) -> Any:
    """Run R code with `library(pyitr)` ready, and return its last value.

    Parameters
    ----------
    code
        It runs in R's global environment, so what it assigns is there for the next call.
    variables
        Assigned in R first. Missing values and categories are kept, in both directions.

    Returns
    -------
    A DataFrame, a result, a scalar, a list or a dict; None for a value that is no data, such as a
    function or a model. A refusal is raised as an InputError.
    """
    from pyitr.rbridge import _from_r, _memory, _to_r

    start()
    rinterface = import_rpy2()
    from rpy2.rinterface_lib.openrlib import rlock

    with rlock:
        for name, value in variables.items():
            _memory.assign(_memory.Borrowed(rinterface.globalenv.rid), name, _to_r.write(value))
        kept = rinterface.evalr(_RUN)(code)
        outcome = _memory.Borrowed(kept.rid)
        (kind,), (content,) = outcome.names(), outcome.items()
        if kind == "interrupt":
            raise KeyboardInterrupt
        if kind == "refusal":
            raise InputError(_from_r.read(content))
        try:
            return _from_r.read(content)
        except _from_r.NotDataError:
            return None
