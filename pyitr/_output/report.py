"""A document and its charts as HTML: a page that needs nothing else, or a notebook's output."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from pyitr._output.charts import Chart
from pyitr._output.document import Document
from pyitr._output.figures import paged, svg
from pyitr._output.text import cells

_TEMPLATES = Environment(
    loader=PackageLoader("pyitr._output"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
# A number as methods format it, such as "< 0.001", "12/40" or "42.3 (8.55)", or a gap.
_NUMERIC = re.compile(r"([-+<>\d.,%()/ ]|(?<=\d)e|inf|to){0,28}")


@dataclass(frozen=True)
class _Table:
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]

    @property
    def wide(self) -> bool:
        """Whether it would wrap on a printed page, at the usual size of type."""
        columns = zip(self.header, *self.rows, strict=True)
        return sum(max(map(len, column)) + 2 for column in columns) > 90


def render_page(
    document: Document,
    charts: Sequence[Chart],
    settings: Mapping[str, Any],
    versions: Sequence[str],
) -> str:
    return _TEMPLATES.get_template("page.html").render(
        _content(document, charts),
        settings=[f"{name}={value!r}" for name, value in settings.items()],
        versions=versions,
    )


def render_fragment(document: Document, charts: Sequence[Chart]) -> str:
    return _TEMPLATES.get_template("findings.html").render(_content(document, charts))


def _content(document: Document, charts: Sequence[Chart]) -> dict[str, Any]:
    return {
        "document": document,
        "figures": [(chart.title, svg(chart)) for chart in paged(charts)],
        "lay_out": _lay_out,
    }


def _lay_out(table: pd.DataFrame) -> _Table:
    text = cells(table)
    numeric = [all(map(_NUMERIC.fullmatch, column)) for _, column in text.items()]
    return _Table([str(name) for name in text.columns], text.to_numpy().tolist(), numeric)
