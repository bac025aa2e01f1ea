"""A document as plain text."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pyitr._output.charts import Chart
from pyitr._output.document import Document

_WIDTH = 100


def format_number(value: float) -> str:
    """Three significant digits, but never fewer than the whole part has."""
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"


def format_percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.1%}"


def format_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def format_p_cell(p: float) -> str:
    return "-" if math.isnan(p) else format_p(p).removeprefix("p ").removeprefix("= ")


def in_a_list(items: Sequence[str]) -> str:
    """As in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def format_cell(value: Any) -> str:
    if value is None or value is pd.NA:
        return "-"
    return format_number(value) if isinstance(value, float) else str(value)


def with_named_index(table: pd.DataFrame) -> pd.DataFrame:
    named = any(name is not None for name in table.index.names)
    return table.reset_index(allow_duplicates=True) if named else table


def cells(table: pd.DataFrame) -> pd.DataFrame:
    """The table as text, with a named index as its first columns."""
    return with_named_index(table).astype(object).map(format_cell)


def render_text(document: Document) -> str:
    parts = [_render(document.verdict)]
    if document.key_points:
        parts.append("\n".join(textwrap.indent(_render(it), "  ") for it in document.key_points))
    for section in document.sections:
        blocks = [block for block in section.blocks if not isinstance(block, Chart)]
        if section.printed and blocks:
            body = "\n".join(textwrap.indent(_render(block), "  ") for block in blocks)
            parts.append(f"{section.heading}\n{body}")
    return "\n\n".join(parts)


def _render(block: str | pd.DataFrame) -> str:
    if isinstance(block, str):
        return "\n".join(
            textwrap.fill(line, _WIDTH - 2, break_long_words=False, break_on_hyphens=False)
            for line in block.splitlines()
        )
    return cells(block).to_string(index=False)
