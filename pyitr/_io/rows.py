"""Text files as numbered rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pyitr._errors import InputError

Row = tuple[int, list[str]]
"""The line on which a row starts, counted from 1, and its cells."""

# A tie goes to the earlier one, since commas may be decimal marks.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 1 << 20
_SAMPLE_ROWS = 200


def text_rows(file: Path, encoding: str | None) -> tuple[str, Iterator[Row]]:
    """The separator and the rows."""
    raw = file.read_bytes()
    text = _decoded(raw, encoding) if encoding else raw and _unicode(raw)
    if not text:
        return ",", iter(())
    sample = text[:_SAMPLE_CHARACTERS]
    if re.search("[\x01-\x08]|\x00.\x00.\x00", sample):
        raise InputError(
            "It is not a text table. Give it the extension of its real format, or set encoding=."
        )
    separator = max(_SEPARATORS, key=lambda candidate: _regular_rows(sample, candidate))
    return separator, _split(text, separator)


def _unicode(raw: bytes) -> str | None:
    from bs4 import UnicodeDammit

    return UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"]).unicode_markup


def _decoded(raw: bytes, encoding: str) -> str:
    try:
        return raw.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line:,} is not valid with encoding={encoding!r}. Name the file's own encoding. "
            "Windows writes 'cp932' for Shift JIS, 'gbk' for GB2312 and 'cp1252' for Latin-1."
        ) from None


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _regular_rows(sample: str, separator: str) -> int:
    """How many rows have the commonest number of cells."""
    lengths: Counter[int] = Counter()
    with suppress(csv.Error):
        lengths.update(len(row) for row in islice(_reader(sample, separator), _SAMPLE_ROWS))
    return max((rows for length, rows in lengths.items() if length > 1), default=0)


def _split(text: str, separator: str) -> Iterator[Row]:
    reader, line = _reader(text, separator), 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise _open_quote(line)
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise _open_quote(line) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell of several lines has a line that looks like a row of the table."""
    inner = (line for cell in cells for line in cell.splitlines()[1:])
    return any(line.count(separator) >= max(1, len(cells) - 1) for line in inner)


def _open_quote(line: int) -> InputError:
    return InputError(f"A quote on line {line:,} is not closed. Close it or remove it.")
