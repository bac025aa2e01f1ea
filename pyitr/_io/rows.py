"""Text files and workbooks as numbered rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pyitr._data.arguments import listing
from pyitr._data.columns import plain
from pyitr._errors import InputError
from pyitr._io.typed_files import refusing_damage

Row = tuple[int, list[str]]
"""The line on which a row starts, counted from 1, and its cells."""

# A tie goes to the earlier one, since commas may be decimal marks.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 1 << 20
_SAMPLE_ROWS = 200


def text_rows(file: Path, encoding: str | None) -> tuple[str, Iterator[Row]]:
    """The separator and the rows."""
    from bs4 import UnicodeDammit

    raw = file.read_bytes()
    given = [encoding] if encoding else []
    text = raw and UnicodeDammit(raw, given, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if not text:
        return ",", iter(())
    sample = text[:_SAMPLE_CHARACTERS]
    if re.search("[\x01-\x08]|\x00.\x00.\x00", sample):
        raise InputError(
            "It is not a text table. Give it the extension of its real format, or set encoding=."
        )
    separator = max(_SEPARATORS, key=lambda candidate: _regular_rows(sample, candidate))
    return separator, _split(text, separator)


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


def sheet_rows(file: Path, sheet: str | None) -> Iterator[Row]:
    from python_calamine import CalamineWorkbook

    with refusing_damage("a workbook"), file.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        if sheet is not None and str(sheet) not in book.sheet_names:
            raise InputError(f"It has no sheet {sheet!r}. Use one of {listing(book.sheet_names)}.")
        names = book.sheet_names if sheet is None else [str(sheet)]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    tables = [found for found in sheets if min(found.height, found.width) > 1] or sheets[:1]
    if len(tables) > 1:
        raise InputError(
            f"Several sheets hold a table: {listing(found.name for found in tables)}. "
            "Name one with sheet=."
        )
    for line, cells in enumerate(tables[0].to_python(skip_empty_area=False), 1):
        yield line, [str(plain(cell)) for cell in cells]
