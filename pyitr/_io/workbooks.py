"""The sheet of a workbook that holds the table, as numbered rows of text."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from pyitr._data.arguments import listing
from pyitr._data.columns import plain
from pyitr._errors import InputError
from pyitr._io.rows import Row
from pyitr._io.typed_files import refusing_damage

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
# calamine holds 32 bytes for each cell up to the last row and column, filled or not.
_MOST_EMPTY_CELLS = 2_000_000
_MOST_EMPTY_PER_FILLED = 50
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def sheet_rows(file: Path, sheet: str | None) -> tuple[str | None, Iterator[Row]]:
    """The sheet's name and its rows."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with refusing_damage("a workbook"), file.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        every = [it for it in book.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
        names = [it.name for it in every]
        if sheet is not None and str(sheet) not in names:
            raise InputError(f"It has no sheet {sheet!r}. Use one of {listing(names)}.")
        visible = [it.name for it in every if it.visible == SheetVisibleEnum.Visible]
        names = visible if sheet is None else [str(sheet)]
        if file.suffix.lower() in (".xlsx", ".xlsm"):
            _refuse_stray_cells(file, names)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    tables = [found for found in sheets if min(found.height, found.width) > 1] or sheets[:1]
    if len(tables) > 1:
        raise InputError(
            f"Several sheets hold a table: {listing(found.name for found in tables)}. "
            "Name one with sheet=, or with join= one for each file."
        )
    return (tables[0].name, _rows(tables[0])) if tables else (None, iter(()))


def _rows(sheet: Any) -> Iterator[Row]:
    for line, cells in enumerate(sheet.to_python(skip_empty_area=False), 1):
        if cells.count("") < len(cells):
            yield line, list(map(_text, cells))


def _text(cell: Any) -> str:
    """The number 1.125 becomes "1.1250", unlike the typed text "1.125", which may be 1,125."""
    text = cell if isinstance(cell, str) else str(plain(cell))
    return text + "0" if isinstance(cell, float) and _LIKE_THOUSANDS.fullmatch(text) else text


def _refuse_stray_cells(file: Path, names: list[str]) -> None:
    with zipfile.ZipFile(file) as archive:
        for name, member in _sheet_members(archive):
            if name in names and (cells := _FILLED_CELL.findall(archive.read(member))):
                _refuse_sparse(name, cells)


def _sheet_members(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name and its file, where they lie as Excel lays them out."""
    members, book, links = archive.namelist(), "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if book not in members or links not in members:
        return
    targets = {it.get("Id"): it.get("Target", "") for it in ElementTree.XML(archive.read(links))}
    for sheet in ElementTree.XML(archive.read(book)).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        target = targets.get(link, "")
        member = target[1:] if target.startswith("/") else f"xl/{target}"
        if member in members:
            yield sheet.get("name", ""), member


def _refuse_sparse(name: str, cells: list[tuple[bytes, bytes]]) -> None:
    last_column = max(
        {letters for letters, _ in cells}, key=lambda letters: (len(letters), letters)
    )
    width = int(np.polyval([letter - ord("A") + 1 for letter in last_column], 26))
    last_row = int(cells[-1][1])
    if last_row * width > _MOST_EMPTY_CELLS + _MOST_EMPTY_PER_FILLED * len(cells):
        raise InputError(
            f"Sheet {name!r} is nearly empty, but has cells as far as row {last_row:,} and column "
            f"{last_column.decode()}. Delete the stray cells, or copy the table to a new sheet."
        )
