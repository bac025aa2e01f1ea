"""A document as plain text."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from pyitr._output.charts import Chart
from pyitr._output.document import Document
from pyitr._output.numbers import format_number
from pyitr._output.tables import GAP, Column, Part, fold, printable

_WIDTH = 100
_TABLE_INDENT = "    "


def in_a_list(items: Sequence[str]) -> str:
    """As in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def format_cell(value: Any) -> str:
    if value is None or value is pd.NA:
        return "-"
    return format_number(value) if isinstance(value, float) else str(value)


def with_named_index(table: pd.DataFrame) -> pd.DataFrame:
    named = any(name is not None for name in table.index.names)
    return table.reset_index(allow_duplicates=True) if named else table


def text_columns(table: pd.DataFrame) -> list[Column]:
    """With a named index as the first columns."""

    def one_line(value: Any) -> str:
        return printable(format_cell(value)).replace("\n", " ")

    return [
        Column(one_line(str(name)), [one_line(value) for value in column.astype(object)])
        for name, column in with_named_index(table).items()
    ]


def render_text(document: Document) -> str:
    parts = [_paragraph(document.verdict)]
    if document.key_points:
        parts.append("\n".join(_paragraph(point, "  - ", "    ") for point in document.key_points))
    for section in document.sections:
        blocks = [block for block in section.blocks if not isinstance(block, Chart)]
        if section.printed and blocks:
            parts.append("\n".join([_paragraph(section.heading), *_body(blocks)]).rstrip())
    return "\n\n".join(parts)


def _body(blocks: list[str | pd.DataFrame]) -> Iterator[str]:
    """The heading is caption enough for a section's only table."""
    several = sum(not isinstance(block, str) for block in blocks) > 1
    for block in blocks:
        if isinstance(block, str):
            yield _paragraph(block, "  ", "  ")
            continue
        if several and "caption" in block.attrs:
            yield _paragraph(f"{block.attrs['caption']}:", "  ", "  ")
        yield _table(block)


def _paragraph(text: str, first: str = "", others: str = "") -> str:
    wrapper = textwrap.TextWrapper(
        _WIDTH, first, others, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(wrapper.fill, printable(text).splitlines()))


def _table(table: pd.DataFrame) -> str:
    parts = fold(text_columns(table), _WIDTH - len(_TABLE_INDENT))
    return "\n\n".join(textwrap.indent("\n".join(_lines(part)), _TABLE_INDENT) for part in parts)


def _lines(part: Part) -> Iterator[str]:
    align = [str.rjust if column.numeric else str.ljust for column in part.columns]
    for at, row in enumerate([[column.heading for column in part.columns], *part.rows]):
        cells = [
            [cell] if len(cell) <= width else textwrap.wrap(cell, width, break_on_hyphens=False)
            for cell, width in zip(row, part.widths, strict=True)
        ]
        depth = max(map(len, cells))
        # Headings stand on the table, and cells hang from the top of their row.
        gaps = [[""] * (depth - len(cell)) for cell in cells]
        cells = [cell + gap if at else gap + cell for cell, gap in zip(cells, gaps, strict=True)]
        for line in zip(*cells, strict=True):
            texts = zip(align, line, part.widths, strict=True)
            yield (" " * GAP).join(pad(text, width) for pad, text, width in texts).rstrip()
