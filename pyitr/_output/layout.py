"""A document made ready for pages, the same for HTML and Word: numbered, folded and clean."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from pyitr._output.charts import Chart
from pyitr._output.document import Block, Document
from pyitr._output.drawing.paging import paged
from pyitr._output.tables import GAP, Part, fold, printable
from pyitr._output.text import text_columns

PAGE_CHARACTERS = 108
"""Across the text of an A4 page, in the 8-point type of a wide table."""
_FULL_SIZE_CHARACTERS = 88
_SHORT_TABLE_ROWS = 14


@dataclass(frozen=True)
class Table:
    number: int
    caption: str
    parts: list[Part]
    wide: bool
    """Whether it needs smaller type."""

    @property
    def short(self) -> bool:
        """Whether to keep it on one page."""
        return len(self.parts[0].columns[0].cells) <= _SHORT_TABLE_ROWS


@dataclass(frozen=True)
class Figure:
    number: int
    caption: str
    note: str
    chart: Chart


@dataclass(frozen=True)
class Report:
    title: str
    origin: list[str]
    """The data's source and the date of the analysis, as far as they are known."""
    date: str
    verdict: str
    key_points: list[str]
    sections: list[tuple[str, list[str | Table | Figure]]]
    methods: str
    settings: list[str]
    software: str


def lay_out(document: Document, settings: Mapping[str, Any], versions: Sequence[str]) -> Report:
    tables, figures = count(1), count(1)

    def placed(block: Block, heading: str) -> Iterator[str | Table | Figure]:
        if isinstance(block, str):
            yield printable(block)
        elif isinstance(block, Chart):
            for page in paged(block):
                yield Figure(next(figures), printable(page.title), printable(page.note), page)
        elif columns := text_columns(block):
            wide = sum(column.widths()[1] + GAP for column in columns) > _FULL_SIZE_CHARACTERS
            parts = fold(columns, PAGE_CHARACTERS if wide else _FULL_SIZE_CHARACTERS)
            yield Table(next(tables), printable(block.attrs.get("caption", heading)), parts, wide)

    origin = [f"Data: {document.source.rstrip('.')}."] if document.source else []
    origin += [f"Analysed on {document.date}."] if document.date else []
    return Report(
        title=printable(document.title),
        origin=[printable(line) for line in origin],
        date=document.date,
        verdict=printable(document.verdict),
        key_points=[printable(point) for point in document.key_points],
        sections=[
            (
                printable(it.heading),
                [one for block in it.blocks for one in placed(block, it.heading)],
            )
            for it in document.sections
            if it.blocks
        ],
        methods=printable(document.methods),
        settings=[
            printable(f"{name}={value!r}")
            for name, value in settings.items()
            if value not in (None, ())
        ],
        software=printable(", ".join(versions)),
    )
