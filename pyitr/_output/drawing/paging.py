"""A chart with too many rows for a page becomes several, whose titles say which rows they show."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyitr._output.charts import Bars, Chart, Forest, Points, floats
from pyitr._output.drawing.canvas import size
from pyitr._output.drawing.forest import shared_limits

_PAGE_INCHES = 8.6
"""The text of an A4 page, less a caption and a legend."""
_MOST_PAGES = 6
_FEWEST_ROWS = 8


def paged(chart: Chart) -> list[Chart]:
    if not isinstance(chart, Forest | Bars | Points):
        return [chart]
    total = len(chart.y_ticks if isinstance(chart, Points) else chart.labels)
    if total <= _FEWEST_ROWS:
        return [chart]
    if isinstance(chart, Forest):
        chart = replace(chart, x_limits=shared_limits(chart))
    sample = min(total, 100)  # Measuring text is slow, and thousands of rows are never drawn.
    inches = size(_rows(chart, slice(sample)))[1] * total / sample
    if inches <= _PAGE_INCHES:
        return [chart]
    # Each page has its own headings and axis, and ends early to keep a covariate's levels together.
    step = max(_FEWEST_ROWS, math.ceil(total / math.ceil(inches / (_PAGE_INCHES - 1.5))))
    headings = np.flatnonzero(chart.headings) if isinstance(chart, Forest) else np.array([], int)
    pages: list[Chart] = []
    start = 0
    while start < total and len(pages) < _MOST_PAGES:
        stop = total if total - start <= 1.15 * step else start + step
        near = headings[np.abs(headings - stop) <= 0.15 * step]
        if stop < total and len(near):
            stop = int(near[np.abs(near - stop).argmin()])
        title = f"{chart.title}, rows {start + 1} to {stop} of {total:,}"
        pages.append(replace(_rows(chart, slice(start, stop)), title=title))
        start = stop
    return pages


def _rows(chart: Forest | Bars | Points, rows: slice) -> Chart:
    def each(columns: Mapping[str, Any]) -> dict[str, Any]:
        return {name: list(cells)[rows] for name, cells in columns.items()}

    if isinstance(chart, Bars):
        return replace(chart, labels=list(chart.labels)[rows], series=each(chart.series))
    if isinstance(chart, Points):
        first, series = rows.start or 0, {}
        for name, (x, y) in chart.series.items():
            kept = (floats(y) > first - 0.5) & (floats(y) < rows.stop - 0.5)
            series[name] = (floats(x)[kept], floats(y)[kept] - first)
        notes = [(x, y - first, text) for x, y, text in chart.notes if first <= y < rows.stop]
        return replace(chart, y_ticks=list(chart.y_ticks)[rows], series=series, notes=notes)
    names = ("labels", "estimate", "lower", "upper", "headings")
    second: Any = chart.second and tuple(floats(end)[rows] for end in chart.second)
    return replace(
        chart,
        **each({name: getattr(chart, name) for name in names}),
        left=each(chart.left),
        right=each(chart.right),
        second=second,
    )
