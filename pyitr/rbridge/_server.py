"""Answers one call from R. Both hosts do nothing but call `serve`."""

import ctypes
import inspect
import pkgutil
import signal
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd

from pyitr import __version__
from pyitr._data.arguments import as_list
from pyitr._data.identifiers import is_read_unasked
from pyitr._errors import InputError
from pyitr._interface.spelling import spelling
from pyitr._io.r_vectors import LIST
from pyitr._output.result import Result
from pyitr.rbridge import _from_r, _memory, _tables
from pyitr.rbridge._memory import Borrowed
from pyitr.rbridge._objects import texts_in
from pyitr.rbridge._to_r import write
from pyitr.rbridge._wording import in_r

_CALL = ("version", "name", "object")
# What R can ask of any result, besides its own methods. The last two load matplotlib.
_VIEWS = {
    **{
        name: f"{_tables.__name__}:{name}" for name in ("main_table", "tidy", "glance", "intervals")
    },
    "pictures": "pyitr.rbridge._pictures:pictures",
    "markdown": "pyitr.rbridge._markdown:markdown",
}
# Every column of this one is used, though none is named.
_WHOLE_TABLE = "X"
_NEVER_PREDICTORS = ("id", "treatment", "outcome", "response", "event", "censored")


def serve(address: str) -> None:
    """`address` is that of an R environment that holds the call. `reply` is added to it."""
    exchange = Borrowed(int(address, 16))
    reply: dict[str, Any]
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        try:
            with _ctrl_c_raises():
                reply = {"status": "done", "value": write(_answer(exchange))}
        except InputError as error:
            reply = {"status": "refused", "message": in_r(str(error))}
        except KeyboardInterrupt:
            reply = {"status": "interrupted"}
        except Exception as error:  # rpy2 would only log it, and R would carry on with NULL.
            message = f"{type(error).__name__}: {error}"
            reply = {"status": "failed", "message": message, "traceback": traceback.format_exc()}
    reply["warnings"] = list(dict.fromkeys(in_r(str(warning.message)) for warning in raised))
    _memory.assign(exchange, "reply", write(reply))
    if reply["status"] == "interrupted":
        _memory.interrupt()


def _answer(exchange: Borrowed) -> Any:
    version, name, owner = (_from_r.read(exchange.variable(key)) for key in _CALL)
    if version != __version__:
        raise InputError(
            f"The R package is pyitr {version} but Python has pyitr {__version__}. "
            "Run 'pyitr r --install' in a terminal, and restart R."
        )
    function = _function(name, owner)
    passed = exchange.variable("arguments")
    given = dict(zip(map(str, passed.names()), passed.items(), strict=True))
    _check_required(function, given)
    tables = {key: value for key, value in given.items() if _from_r.is_table(value)}
    options = {key: _option(key, value) for key, value in given.items() if key not in tables}

    # A wide table costs little more than a narrow one: only the columns that matter are read.
    mentioned = texts_in((owner, *options.values())) if tables else set()
    if name == "predict":
        mentioned -= texts_in(list(map(owner.settings.get, _NEVER_PREDICTORS)))
    else:
        mentioned |= _implied_columns(tables.values(), options)
    frames = {key: _table(key, value, mentioned) for key, value in tables.items()}
    try:
        return _with_warning(function(**frames, **options), bool(tables))
    except InputError:
        if all(t.type != LIST or len(t) == frames[key].shape[1] for key, t in tables.items()):
            raise
    # The refusal may come of a column left behind, or suggest one. The whole table settles it.
    frames = {key: _table(key, value, None) for key, value in tables.items()}
    return _with_warning(function(**frames, **options), True)


def _with_warning(found: Any, is_analysis: bool) -> Any:
    """In R a result is often assigned and never printed."""
    if is_analysis and isinstance(found, Result) and len(found.excluded):
        counts = found.excluded.groupby("reason", sort=False)["n"].sum()
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
        warnings.warn(
            f"{counts.sum():,} patient(s) were left out ({reasons}). See the result's $excluded.",
            stacklevel=1,
        )
    return found


def _implied_columns(tables: Iterable[Borrowed], options: dict[str, Any]) -> set[str]:
    """Those that are known by their names, such as USUBJID, and those in the text of a rule."""
    phrases = "\n".join(text for text in texts_in(options) if not text.isidentifier())
    names = (str(name) for table in tables if table.type == LIST for name in table.names())
    return {name for name in names if is_read_unasked(name) or name in phrases}


def _function(name: str, owner: Any) -> Callable[..., Any]:
    if owner is None:
        return pkgutil.resolve_name(f"pyitr.{name}")
    if name == "text":
        return lambda: str(owner)
    if name in _VIEWS:
        return partial(pkgutil.resolve_name(_VIEWS[name]), owner)
    if not hasattr(owner, name):
        raise InputError(f"{name}() does not apply to this object. Pass another kind of result.")
    return getattr(owner, name)


def _check_required(function: Callable[..., Any], given: dict[str, Borrowed]) -> None:
    parameters = inspect.signature(function).parameters
    absent = [
        f"{key}=" for key, p in parameters.items() if p.default is p.empty and key not in given
    ]
    if absent:
        raise InputError(f"There is no default for {', '.join(absent)}. Give a value.")


def _option(name: str, value: Borrowed) -> Any:
    try:
        # Elsewhere a vector's names are an accident, as those of quantile() or sapply() are.
        takes = spelling(name)
        if takes.pairs == "list" and takes.columns and value.type == LIST:
            return _columns_and_cuts(value)
        return _from_r.read(value, keep_names=takes.pairs is not None)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _columns_and_cuts(value: Borrowed) -> list[Any]:
    """In list("sex", age = 65) only some entries have names, and a lone number is a cut."""
    items = [_from_r.read(item, keep_names=False) for item in value.items()]
    return [
        entry
        for name, item in zip(value.names() or [None] * len(items), items, strict=True)
        for entry in ([{name: as_list(item)}] if name else as_list(item))
    ]


def _table(name: str, value: Borrowed, wanted: set[str] | None) -> pd.DataFrame:
    if name == "scores":
        scores = _from_r.read_table(value, unnamed=int)
        # Without row names they go by position, whatever the row names of X.
        if isinstance(scores.index, pd.RangeIndex):
            scores.index = pd.RangeIndex(len(scores))
        return scores
    return _from_r.read_table(value, None if name == _WHOLE_TABLE else wanted)


@contextmanager
def _ctrl_c_raises() -> Iterator[None]:
    """The host's handler may be R's own, in C, which Python's signal module cannot put back."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    put = ctypes.PYFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p)(("PyOS_setsig", ctypes.pythonapi))
    in_c = get(signal.SIGINT)
    in_python = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        if in_python is not None:
            signal.signal(signal.SIGINT, in_python)
        put(signal.SIGINT, in_c)
