"""Bars, histograms and scatters."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from pyitr._output.charts import Bars, Counts, Histogram, Points, floats
from pyitr._output.drawing.canvas import (
    COLOURS,
    FAINT,
    GREY,
    LINE_INCHES,
    MARKERS,
    STEPS,
    WIDTH,
    Legend,
    count_lines,
    draw_data,
    limits,
    mark_ticks,
    points_wide,
    size,
    wrap,
)

_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")
_SCATTER_INCHES = 3.8
_SCATTER_POINTS = (395, 215)
"""A little under what the layout leaves for a scatter's axes, so that notes keep apart."""
_NOTE_FONT = 7.5
_MOST_NOTES = 30
_NOTE_PLACES = ((6, (0,)), (12, (11, -11, 22, -22)), (30, (11, -11, 22, -22, 34, -34, 46, -46)))
"""Points to the side of a note's point, and above it."""


@size.register
def _bars_size(chart: Bars) -> tuple[float, float]:
    return WIDTH, _rows_height(chart.labels, 0.8 * len(chart.series))


@size.register
def _counts_size(chart: Counts) -> tuple[float, float]:
    lines = max(map(count_lines, _tick_labels(chart.y_ticks)), default=1)
    return WIDTH, max(3.2, 1.4 + len(chart.y_ticks) * lines * LINE_INCHES)


@size.register
def _points_size(chart: Points) -> tuple[float, float]:
    return WIDTH, _rows_height(chart.y_ticks, 1) if len(chart.y_ticks) else _SCATTER_INCHES


def _rows_height(labels: Sequence[str], least_lines: float) -> float:
    lines = max(map(count_lines, _row_labels(labels)), default=1)
    return 0.9 + len(labels) * (max(lines * 0.9, least_lines) * LINE_INCHES + 0.05)


@draw_data.register
def _bars(chart: Bars, axes: Axes) -> Legend:
    rows = _label_rows(chart.labels, axes)
    thickness = 0.76 / max(1, len(chart.series))
    legend: Legend = []
    styles = zip(chart.series.items(), cycle(COLOURS), cycle(_HATCHES))
    for at, ((name, values), colour, hatch) in enumerate(styles):
        style: dict[str, Any] = {"fc": colour, "hatch": hatch, "ec": "white", "lw": 0}
        lengths = floats(values)
        finite = np.isfinite(lengths)
        axes.barh(rows[finite] - 0.38 + (at + 0.5) * thickness, lengths[finite], thickness, **style)
        legend.append((Patch(**style), name))
    if chart.percent:
        mark_ticks(axes.xaxis, 6, percent=True)
    return legend if len(legend) > 1 else []


@draw_data.register
def _histogram(chart: Histogram, axes: Axes) -> Legend:
    values = floats(chart.values)
    values = values[np.isfinite(values)]
    # Values that differ only by rounding leave no room for bins.
    varies = len(values) and np.ptp(values) > 1e-9 * np.abs(values).max()
    bins = min(30, int(1.5 * len(values) ** 0.5)) if varies else 1
    axes.hist(values, bins, color=COLOURS[4], edgecolor="white", linewidth=0.5)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=STEPS))
    return []


@draw_data.register
def _counts(chart: Counts, axes: Axes) -> Legend:
    largest = max((floats(n).max(initial=1) for _, _, n in chart.series.values()), default=1)
    legend: Legend = []
    points = [
        point
        for x, y, _ in chart.series.values()
        for point in zip(*map(floats, (x, y)), strict=True)
    ]
    # Series that share a point stand side by side, if the axis is one of categories.
    spread = 0.8 if chart.x_ticks and len(set(points)) < len(points) else 0
    styles = zip(chart.series.items(), cycle(COLOURS), cycle(MARKERS))
    for at, ((name, (x, y, n)), colour, marker) in enumerate(styles):
        face = "none" if at % 2 else colour
        across = floats(x) + spread * ((at + 0.5) / len(chart.series) - 0.5)
        area = (180 if spread else 300) * floats(n) / largest
        axes.scatter(across, floats(y), area, marker=marker, facecolors=face, edgecolors=colour)
        key = Line2D([], [], linestyle="", marker=marker, color=colour, markerfacecolor=face)
        legend.append((key, name))
    axes.margins(0.08)
    if chart.x_ticks:
        count = len(chart.x_ticks)
        room = 56 // count
        slanted = any(len(word) > room for tick in chart.x_ticks for word in str(tick).split())
        slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        labels = [
            wrap(tick, 20, 1) if slanted else wrap(tick, max(room, 3)) for tick in chart.x_ticks
        ]
        step = -(-count // 24)
        axes.set_xticks(range(0, count, step), labels[::step], **slant)
        axes.set_xlim(-0.6, count - 0.4)
    if chart.y_ticks:
        axes.set_yticks(range(len(chart.y_ticks)), _tick_labels(chart.y_ticks))
        axes.set_ylim(-0.6, len(chart.y_ticks) - 0.4)
    return [*legend, (Patch(visible=False), f"area: patients, up to {largest:,.0f}")]


@draw_data.register
def _points(chart: Points, axes: Axes) -> Legend:
    across = [floats(x) for x, _ in chart.series.values()]
    axes.set_xscale("log" if chart.log_scale else "linear")
    axes.set_xlim(limits(np.concatenate([*across, list(chart.x_marks.values())]), chart.log_scale))
    mark_ticks(axes.xaxis, 7, chart.log_scale, chart.percent)
    if len(chart.y_ticks):
        _label_rows(chart.y_ticks, axes)
        axes.grid(axis="y", color=FAINT)
    else:
        up = [floats(y) for _, y in chart.series.values()]
        axes.set_ylim(limits(np.concatenate([*up, list(chart.y_marks.values())]), False))
    legend: Legend = []
    styles = zip(chart.series.items(), cycle(COLOURS), cycle(MARKERS))
    for at, ((name, (x, y)), colour, marker) in enumerate(styles):
        face = "none" if at % 2 else colour
        style: dict[str, Any] = {"color": colour, "marker": marker, "markerfacecolor": face}
        drawn = axes.plot(floats(x), floats(y), linestyle="", markersize=4.5, **style)
        legend.append((drawn[0], name))
    _print_notes(chart, axes)
    return legend if len(legend) > 1 else []


def _print_notes(chart: Points, axes: Axes) -> None:
    """Each note takes the nearest place that is inside the axes and free of notes and points."""
    to_unit = axes.transScale + axes.transLimits
    frame = Bbox.from_bounds(0, 0, *_SCATTER_POINTS)
    series = [np.column_stack([floats(x), floats(y)]) for x, y in chart.series.values()]
    dots = to_unit.transform(np.vstack([np.empty((0, 2)), *series])) * _SCATTER_POINTS
    taken: list[Bbox] = []
    for x, y, note in chart.notes[:_MOST_NOTES]:
        text = wrap(note, 30, 2)
        width, height = points_wide(text, _NOTE_FONT), 1.3 * _NOTE_FONT * count_lines(text)
        across, up = to_unit.transform((x, y)) * _SCATTER_POINTS
        places = [
            (side * gap, rise) for gap, rises in _NOTE_PLACES for rise in rises for side in (1, -1)
        ]
        for right, rise in places:
            corner = across + right - width * (right < 0), up + rise - height / 2
            box = Bbox.from_bounds(*corner, width, height)
            inside = frame.contains(*box.min) and frame.contains(*box.max)
            if inside and not box.count_overlaps(taken) and not box.padded(2).count_contains(dots):
                taken.append(box)
                line = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "relpos": (right < 0, 0.5)}
                axes.annotate(
                    text,
                    (x, y),
                    (right, rise),
                    textcoords="offset points",
                    size=_NOTE_FONT,
                    ha="left" if right > 0 else "right",
                    va="center",
                    arrowprops=line | {"shrinkA": 0} if rise else None,
                    in_layout=False,
                )
                break


def _label_rows(labels: Sequence[str], axes: Axes) -> np.ndarray:
    shown = _row_labels(labels)
    rows = np.arange(len(shown))
    axes.set_yticks(rows, shown)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0, pad=8)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color=FAINT)
    return rows


def _row_labels(labels: Sequence[str]) -> list[str]:
    return [wrap(label, 44, 3) for label in labels]


def _tick_labels(labels: Iterable[str]) -> list[str]:
    return [wrap(label, 24, 2) for label in labels]
