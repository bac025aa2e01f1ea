"""A data frame that R saved. rdata parses the file, and its columns are read as the bridge's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdata import parser

from pyitr._data.arguments import listing
from pyitr._errors import InputError
from pyitr._io.r_parsing import parse
from pyitr._io.r_vectors import (
    ATOMIC,
    CHARACTER,
    DOUBLE,
    LIST,
    NA_INTEGER,
    NULL,
    bare_values,
    read_column,
    table_attributes,
)

_SIGNIFICANT_DIGITS = 15  # of as.character


def read_r(file: Path, encoding: str | None, name: str | None) -> pd.DataFrame:
    """From saveRDS, or from save, whose workspace may hold several objects."""
    constructors = {**parser.DEFAULT_ALTREP_MAP, b"deferred_string": _numbers_as_text}
    is_single = file.suffix.lower() == ".rds"
    parsed = parse(file, constructors)
    encoding = encoding or parsed.extra.encoding or "utf-8"
    objects = (
        {"": _Saved(parsed.object, encoding)} if is_single else _tagged(parsed.object, encoding)
    )
    tables = {
        key: it
        for key, it in objects.items()
        if it.type == LIST and "data.frame" in it.attribute("class").texts()
    }
    if not tables:
        raise InputError("It holds no data frame. Write one with saveRDS(data, file).")
    if name not in tables and (name is not None or len(tables) > 1):
        raise InputError(f"Its data frames are {listing(tables)}. Name one with sheet=.")
    frame = _frame(tables[name or next(iter(tables))])
    if len(tables) > 1:
        frame.attrs["sheet"] = name
    return frame


def _tagged(pair: Any, encoding: str) -> dict[str, "_Saved"]:
    """The members of a pairlist, by name."""
    found = {}
    while pair is not None and pair.tag is not None:
        symbol = pair.tag.referenced_object or pair.tag
        found[symbol.value.value.decode(encoding, "replace")] = _Saved(pair.value[0], encoding)
        pair = pair.value[1]
    return found


def _frame(table: "_Saved") -> pd.DataFrame:
    named = list(zip(map(str, table.attribute("names").texts()), table.items(), strict=False))
    index = pd.RangeIndex(_row_count(table.attribute("row.names")))
    columns = [part for name, item in named for part in _columns(name, item, index)]
    frame = pd.DataFrame(dict(enumerate(values for _, values in columns)), index)
    frame.columns = pd.Index([name for name, _ in columns])
    frame.attrs = table_attributes(table, named)
    return frame


def _row_count(names: "_Saved") -> int:
    """R stores the names 1, 2, ... as NA and their number."""
    is_compact = names.type != CHARACTER and len(names) == 2 and names.array()[0] == NA_INTEGER
    return abs(int(names.array()[1])) if is_compact else len(names)


def _columns(name: str, item: "_Saved", index: pd.Index) -> Iterator[tuple[str, pd.Series]]:
    """A matrix, such as a Surv, gives a column for each of its own, named as write.csv does."""
    if item.type not in ATOMIC or len(item.attribute("dim")) != 2 or len(item) == len(index):
        yield name, read_column(item, index)
        return
    width = int(item.attribute("dim").array()[1])
    dimensions = item.attribute("dimnames").items()
    parts = (dimensions and dimensions[1].texts()) or range(1, width + 1)
    values = np.asarray(bare_values(item)).reshape(width, len(index))
    yield from ((f"{name}.{part}", pd.Series(values[at], index)) for at, part in enumerate(parts))


class _Saved:
    """One of rdata's parsed objects as an `RVector`."""

    def __init__(self, parsed: parser.RObject | None, encoding: str) -> None:
        self._parsed: Any = parsed and (parsed.referenced_object or parsed)
        self._encoding = encoding
        code = NULL if parsed is None else (parsed.referenced_object or parsed).info.type.value
        self.type: int = code if code in (*ATOMIC, LIST) else NULL

    def __len__(self) -> int:
        return 0 if self.type == NULL else len(self._parsed.value)

    def attribute(self, name: str) -> "_Saved":
        pair = None if self.type == NULL else self._parsed.attributes
        return _tagged(pair, self._encoding).get(name, _Saved(None, self._encoding))

    def items(self) -> list["_Saved"]:
        parts = self._parsed.value if self.type == LIST else []
        return [_Saved(part, self._encoding) for part in parts]

    def array(self) -> NDArray[Any]:
        values = self._parsed.value
        if self.type == DOUBLE:
            return np.asarray(values, np.float64)
        return np.ma.filled(values.astype(np.int32), NA_INTEGER)

    def texts(self) -> list[str | None]:
        strings = self._parsed.value if self.type == CHARACTER else []
        distinct = dict(zip(map(id, strings), strings, strict=True))
        decoded = {address: self._text(string) for address, string in distinct.items()}
        return list(map(decoded.__getitem__, map(id, strings)))

    def text_array(self) -> NDArray[np.object_]:
        return np.array(self.texts(), dtype=object)

    def _text(self, string: parser.RObject) -> str | None:
        if string.value is None:
            return None
        flags = string.info.gp
        if flags & parser.CharFlags.LATIN1.value:  # R reads "latin1" as Windows-1252
            return string.value.decode("cp1252")
        return string.value.decode(
            "utf-8" if flags & parser.CharFlags.UTF8.value else self._encoding
        )


def _numbers_as_text(state: parser.RObject) -> tuple[parser.RObjectInfo, list[parser.RObject]]:
    """R saves as.character(numbers) as the numbers, and rdata's own expansion spells NA "nan"."""
    numbers = _Saved(state.value[0], "ascii")
    penalty = int(state.value[1].value[0])

    def spelled(number: float) -> bytes:
        if np.isinf(number):
            return b"Inf" if number > 0 else b"-Inf"
        number = float(f"{number:.{_SIGNIFICANT_DIGITS}g}")
        fixed = np.format_float_positional(number, trim="-")
        scientific = np.format_float_scientific(number, trim="-")
        is_shorter = numbers.type == DOUBLE and len(scientific) + penalty < len(fixed)
        return (scientific if is_shorter else fixed).encode()

    def info(kind: parser.RObjectType) -> parser.RObjectInfo:
        return parser.RObjectInfo(kind, False, False, False, 0, 0)

    string = info(parser.RObjectType.CHAR)
    codes, distinct = pd.factorize(bare_values(numbers))
    strings = [parser.RObject(string, text, None) for text in (*map(spelled, distinct), None)]
    return info(parser.RObjectType.STR), [strings[code] for code in codes.tolist()]
