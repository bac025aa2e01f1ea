"""Gives each column of text its type: numbers, true and false, or labels."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyitr._errors import InputError

PADDING = " \t\r\n\x00\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"

# These are missing among numbers only: elsewhere "null" is a genotype and "-" a test result.
_GAP = r"(?i)^(n/?a|nan|<na>|null|[-\x{2013}\x{2014}]|\.[a-z_]|#(div/0!|value!|num!|ref!|name\?))$"
_SPACES = r" '\x{a0}\x{2009}\x{202f}\x{2019}"
_OTHER_MARK = {".": ",", ",": "."}
# With a leading zero, or more digits than a float holds, it is an identifier and must stay whole.
_CODE = r"^(0\d+|\d{16,})$"


def tidy(text: str) -> str:
    """Without padding, and with one spelling of each accent and of the space."""
    return unicodedata.normalize("NFC", text.strip(PADDING).replace("\xa0", " "))


def tidy_texts(texts: np.ndarray | pd.Series) -> np.ndarray:
    """Each tidied, and NaN where blank."""
    codes, levels = pd.factorize(texts)
    return np.array([*(tidy(level) or np.nan for level in levels), np.nan], dtype=object)[codes]


def type_columns(
    table: pa.Table, missing: tuple[str, ...], decimal: str | None, separator: str | None
) -> pd.DataFrame:
    """`separator` is None for a workbook, whose own numbers arrive with a point."""
    columns = [_blank(column, pc.is_in(column, pa.array(["", *missing]))) for column in table]
    readings = [_readings(column) for column in columns]
    habits = {
        marks[0]
        for column, marks in zip(columns, readings, strict=True)
        if len(marks) == 1 and pc.any(pc.match_substring(column, marks[0])).as_py()
    }
    # Where commas separate the cells, "1,2" is as likely a list of ticked boxes as a number.
    lists = separator == "," and (decimal == "." or (decimal is None and "." in habits))
    if decimal is None and (len(habits) == 1 or (separator is None and habits)):
        decimal = "," if "," in habits else "."
        if separator == decimal:
            _refuse_points(table.column_names, columns, readings)
    typed = []
    for name, column, marks in zip(table.column_names, columns, readings, strict=True):
        if not marks or (lists and marks == [","]):
            typed.append(_labels(column, decimal))
            continue
        mark = marks[0] if len(marks) == 1 else decimal or _only_mark(name, column, separator)
        typed.append(_numbers(_blank(column, pc.match_substring_regex(column, _GAP)), mark))
    return pd.DataFrame(dict(enumerate(typed))).set_axis(table.column_names, axis=1)


def _blank(column: pa.ChunkedArray, where: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(where, None, column)


def _number_pattern(mark: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{_OTHER_MARK[mark]}{_SPACES}]\d{{3}})+)"
    return rf"^[-+\x{{2212}}]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


def _every(column: pa.ChunkedArray, pattern: str) -> bool:
    """The first rows settle most columns that fail, at no cost."""
    parts = (column[:100], column)
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in parts
    )


def _first(column: pa.ChunkedArray, pattern: str) -> str | None:
    found = pc.filter(column, pc.match_substring_regex(column, pattern))
    return found[0].as_py() if len(found) else None


def _readings(column: pa.ChunkedArray) -> list[str]:
    """The decimal marks under which the whole column is numbers."""
    marks = [mark for mark in ".," if _every(column, f"{_number_pattern(mark)}|{_GAP}")]
    if not marks or column.null_count == len(column):
        return marks
    only_gaps = _every(column, _GAP)
    return [] if only_gaps or (len(marks) == 2 and _first(column, _CODE)) else marks


def _only_mark(name: str, column: pa.ChunkedArray, separator: str | None) -> str:
    """For a column that reads both ways, in a file that shows no habit."""
    # Only where semicolons separate the cells is 1.234 likely to be a thousand and more.
    cell = _first(column, r"\d[.,]" if separator == ";" else r"\d,")
    if cell is not None:
        raise _two_readings(cell, name)
    return "."


def _refuse_points(
    names: list[str], columns: list[pa.ChunkedArray], readings: list[list[str]]
) -> None:
    """In a file separated by commas, a quoted "1,2" is too weak a sign to make 1.010 a thousand."""
    for name, column, marks in zip(names, columns, readings, strict=True):
        if len(marks) == 2 and (cell := _first(column, r"\d\.")):
            raise _two_readings(cell, name)


def _two_readings(cell: str, name: str) -> InputError:
    return InputError(
        f"{cell!r} in column {name!r} may have a decimal mark or a thousands mark. "
        "Set decimal= to '.' or ','."
    )


def _numbers(column: pa.ChunkedArray, mark: str) -> np.ndarray:
    if not _every(column, r"^[-+\d.eE]*$") or mark == ",":
        column = pc.replace_substring_regex(column, f"[{_OTHER_MARK[mark]}{_SPACES}]", "")
        column = pc.replace_substring(pc.replace_substring(column, mark, "."), "\u2212", "-")
    values = pc.cast(column, pa.float64()).to_numpy()
    whole = (np.abs(values) < 2**53) & (values == np.trunc(values))
    return values.astype(np.int64) if whole.all() else values


def _labels(column: pa.ChunkedArray, decimal: str | None) -> np.ndarray:
    coded = pc.dictionary_encode(column.combine_chunks())
    levels: list[object] = [tidy(level) for level in coded.dictionary.to_pylist()]
    spelled = [str(level).lower() for level in levels]
    if set(spelled) <= {"true", "false"}:
        levels = [level == "true" for level in spelled]
        if not column.null_count:
            return np.array(levels, dtype=bool)[coded.indices.to_numpy()]
    elif decimal == ",":
        # Numbers beside a stray "<0,5" must still look like numbers, or they would pass for labels.
        levels = [re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", str(level)) for level in levels]
    return np.array([*levels, np.nan], dtype=object)[coded.indices.fill_null(-1).to_numpy()]
