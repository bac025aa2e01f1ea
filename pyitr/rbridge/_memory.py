"""R's vectors, read and made through R's C interface, in the process that a host has joined.

The hosts' own converters are not used. rpy2's turns NA into ordinary values, Debian's reticulate
cannot convert for numpy 2, and both copy. Here a column of numbers is read where it lies.
"""

import ctypes
import locale
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from ctypes import c_char_p, c_int, c_ssize_t, c_void_p
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._errors import InputError
from pyitr._io.r_vectors import CHARACTER, DOUBLE, INTEGER, LIST, LOGICAL, RAW

# As in arithmetic.c.
NA_DOUBLE = np.uint64(0x7FF8_0000_0000_07A2).view(np.float64)
_NATIVE, _UTF8, _LATIN1 = 0, 1, 2

_STORAGE = {
    LOGICAL: ("LOGICAL", np.int32),
    INTEGER: ("INTEGER", np.int32),
    DOUBLE: ("REAL", np.float64),
    RAW: ("RAW", np.uint8),
    CHARACTER: ("STRING_PTR", np.intp),
}
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "TYPEOF": (c_int, c_void_p),
    "Rf_xlength": (c_ssize_t, c_void_p),
    "Rf_install": (c_void_p, c_char_p),
    "Rf_getAttrib": (c_void_p, c_void_p, c_void_p),
    "Rf_setAttrib": (c_void_p, c_void_p, c_void_p, c_void_p),
    "Rf_defineVar": (None, c_void_p, c_void_p, c_void_p),
    "Rf_allocVector": (c_void_p, c_int, c_ssize_t),
    "Rf_protect": (c_void_p, c_void_p),
    "Rf_unprotect": (None, c_int),
    "Rf_lang3": (c_void_p, c_void_p, c_void_p, c_void_p),
    "R_tryEval": (c_void_p, c_void_p, c_void_p, c_void_p),
    "Rf_mkCharCE": (c_void_p, c_char_p, c_int),
    "Rf_getCharCE": (c_int, c_void_p),
    "R_CHAR": (c_char_p, c_void_p),
    "VECTOR_ELT": (c_void_p, c_void_p, c_ssize_t),
    "SET_VECTOR_ELT": (c_void_p, c_void_p, c_ssize_t, c_void_p),
    "SET_STRING_ELT": (None, c_void_p, c_ssize_t, c_void_p),
    **{f"{name}_RO": (c_void_p, c_void_p) for name in ("LOGICAL", "INTEGER", "REAL", "RAW")},
    **dict.fromkeys(("LOGICAL", "INTEGER", "REAL", "RAW", "STRING_PTR_RO"), (c_void_p, c_void_p)),
}


@cache
def library() -> ctypes.PyDLL:
    """The R that is running in this process."""
    r = ctypes.PyDLL("R.dll" if os.name == "nt" else None)
    if not hasattr(r, "Rf_allocVector"):
        # rpy2 opens R without making its names global. R_ARCH is "" or a subfolder, as "/x86_64".
        folder = Path(os.environ["R_HOME"], "lib" + os.environ.get("R_ARCH", ""))
        r = ctypes.PyDLL(str(folder / ("libR.dylib" if sys.platform == "darwin" else "libR.so")))
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(r, name)
        function.restype, function.argtypes = result, arguments
    return r


def interrupt() -> None:
    """What R's own handler does on Ctrl-C. R stops when it next looks."""
    c_int.in_dll(library(), "UserBreak" if os.name == "nt" else "R_interrupts_pending").value = 1


class Borrowed:
    """An object of R's. It, and the arrays that it gives, last only while R keeps it."""

    def __init__(self, address: int) -> None:
        self.address = address
        self.type: int = library().TYPEOF(address)

    def __len__(self) -> int:
        return library().Rf_xlength(self.address)

    def attribute(self, name: str) -> "Borrowed":
        return Borrowed(library().Rf_getAttrib(self.address, _symbol(name)))

    def variable(self, name: str) -> "Borrowed":
        """Of an environment."""
        return Borrowed(_evaluate(_symbol(name), self.address))

    def items(self) -> list["Borrowed"]:
        """Of a list."""
        return [Borrowed(library().VECTOR_ELT(self.address, at)) for at in range(len(self))]

    def names(self) -> list[str | None]:
        return self.attribute("names").texts()

    def classes(self) -> list[str | None]:
        return self.attribute("class").texts()

    def row_names(self) -> "Borrowed":
        """As stored: NA and the number of rows stand for 1, 2, ..., which is never spelled out."""
        with _made(Vector(INTEGER, [0])) as as_stored:
            return Borrowed(_call(".row_names_info", self.address, as_stored))

    def array(self) -> NDArray[Any]:
        """R's own memory, read-only."""
        view = _view(self.address, self.type, len(self), "_RO")
        view.flags.writeable = False
        return view

    def texts(self) -> list[str | None]:
        return list(map(_text, self.array().tolist())) if self.type == CHARACTER else []

    def text_array(self) -> NDArray[np.object_]:
        # R keeps each distinct string once, so only the distinct addresses need decoding.
        codes, addresses = pd.factorize(self.array())
        return np.array(list(map(_text, addresses.tolist())), dtype=object)[codes]


@dataclass(frozen=True)
class Vector:
    """An R object that is yet to be made."""

    type: int
    values: Sequence[Any] | NDArray[Any] = ()
    """Numbers with R's NA, text with None, or the Vectors of a list."""
    attributes: Mapping[str, "Vector"] = field(default_factory=dict)
    positions: NDArray[np.integer[Any]] | None = None
    """If given, the object is `values[positions]`, counted from 1. R repeats strings far faster."""


def assign(environment: Borrowed, name: str, vector: Vector) -> None:
    with _made(vector) as address:
        library().Rf_defineVar(_symbol(name), address, environment.address)


@contextmanager
def _made(vector: Vector) -> Iterator[int]:
    """The object's address, safe from R's garbage collector until the block ends."""
    r, count = library(), len(vector.values)
    with ExitStack() as protections:
        address = _protected(r.Rf_allocVector(vector.type, count), protections)
        if vector.type == LIST:
            for at, item in enumerate(vector.values):
                with _made(item) as child:
                    r.SET_VECTOR_ELT(address, at, child)
        elif vector.type == CHARACTER:
            for at, text in enumerate(vector.values):
                r.SET_STRING_ELT(address, at, _string(text))
        elif count:
            _view(address, vector.type, count)[:] = vector.values
        if vector.positions is not None:
            positions = protections.enter_context(_made(Vector(INTEGER, vector.positions)))
            address = _protected(_call("[", address, positions), protections)
        for name, attribute in vector.attributes.items():
            with _made(attribute) as value:
                r.Rf_setAttrib(address, _symbol(name), value)
        yield address


def _protected(address: int, protections: ExitStack) -> int:
    library().Rf_protect(address)
    protections.callback(library().Rf_unprotect, 1)
    return address


def _call(function: str, first: int, second: int) -> int:
    with ExitStack() as protections:
        call = _protected(library().Rf_lang3(_symbol(function), first, second), protections)
        return _evaluate(call, _constant("R_BaseEnv"))


def _evaluate(expression: int, environment: int) -> int:
    address = library().R_tryEval(expression, environment, None)
    if address is None:
        raise RuntimeError("R failed while passing a value. Its message is above.")
    return address


def _view(address: int, type: int, count: int, access: str = "") -> NDArray[Any]:
    accessor, dtype = _STORAGE[type]
    if count == 0:
        return np.empty(0, dtype)
    start = getattr(library(), accessor + access)(address)
    memory = (ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(start)
    return np.frombuffer(memoryview(memory), dtype)


def _text(address: int) -> str | None:
    if address == _constant("R_NaString"):
        return None
    raw, mark = library().R_CHAR(address), library().Rf_getCharCE(address)
    # R reads "latin1" as Windows-1252.
    encodings = {_LATIN1: ("cp1252", "latin-1"), _NATIVE: ("utf-8", locale.getencoding())}
    for encoding in encodings.get(mark, ("utf-8",)):
        with suppress(UnicodeDecodeError):
            return raw.decode(encoding)
    raise InputError(
        f"The text {raw.decode(errors='backslashreplace')!r} is not valid in this session's "
        'encoding. Read the file with its own, as in fileEncoding = "latin1", or use read_trial().'
    )


def _string(text: str | None) -> int:
    if text is None:
        return _constant("R_NaString")
    # R's strings end at a zero byte.
    return library().Rf_mkCharCE(text.replace("\0", "\ufffd").encode(errors="replace"), _UTF8)


@cache
def _symbol(name: str) -> int:
    return library().Rf_install(name.encode())


@cache
def _constant(name: str) -> int:
    return c_void_p.in_dll(library(), name).value or 0
