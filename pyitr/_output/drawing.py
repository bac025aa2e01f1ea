"""Draws each kind of chart on an axis. Series differ in shape too, so that grey loses nothing."""

import textwrap
from collections.abc import Iterable, Sequence
from functools import singledispatch
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from pyitr._output.charts import Bars, Chart, Counts, Forest, Histogram, Lines, SurvivalCurves

Legend = list[tuple[Artist, str]]

_INK = "#1a1a1a"
_COLOURS = ("#14426b", "#e08a1e", "#4f9d8b", "#a23b52", "#8ab6dd", "#6b6b6b", "#b5a642")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)), (0, (9, 2)))
_MARK_DASHES = ((0, (8, 3)), (0, (1, 2)), (0, (6, 2, 1, 2)), "-")
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")
_STEPS = (1, 2, 5, 10)
_MARKERS = "os^Dv"
_LINE_POINTS = 11.5
_LINE_INCHES = _LINE_POINTS / 72


def draw(chart: Chart, axes: Axes) -> Legend:
    axes.set_xlabel(wrap(chart.x_label, 50))
    axes.set_ylabel(wrap(chart.y_label, 28))
    legend = _draw(chart, axes)
    dashes = cycle(_MARK_DASHES)
    shown: dict[str, Any] = {}
    for marks, line in ((chart.x_marks, axes.axvline), (chart.y_marks, axes.axhline)):
        for label, value in marks.items():
            if np.isfinite(value):
                style = (_INK, next(dashes)) if label else ("#8c8c8c", "-")
                shown[label] = line(value, color=style[0], linestyle=style[1], linewidth=1.1)
                shown[label].set_gapcolor("white")  # So that it shows over a dark bar.
    return legend + [(line, label) for label, line in shown.items() if label]


def height(chart: Chart) -> float:
    """The inches that the chart needs, without its title and legend."""
    if isinstance(chart, Forest | Bars):
        labels = _row_labels(chart.labels)
        lines = max((label.count("\n") + 1 for label in labels), default=1)
        bars = len(chart.series) if isinstance(chart, Bars) else 1
        return 0.9 + len(labels) * (max(lines, 0.8 * bars) * _LINE_INCHES + 0.08)
    if isinstance(chart, SurvivalCurves):
        return 3.2 + sum(name.count("\n") + 1 for name in _risk_names(chart)) * _LINE_INCHES
    if isinstance(chart, Counts):
        lines = max((label.count("\n") + 1 for label in _tick_labels(chart.y_ticks)), default=1)
        return max(3.2, 1.4 + len(chart.y_ticks) * lines * _LINE_INCHES)
    return 2.5


def wrap(text: object, width: int, lines: int = 4) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return textwrap.fill(
        printable, width, max_lines=lines, placeholder=" …", break_on_hyphens=False
    )


@singledispatch
def _draw(chart: Chart, axes: Axes) -> Legend:
    raise TypeError(f"There is no drawing for a {type(chart).__name__}.")


@_draw.register
def _forest(chart: Forest, axes: Axes) -> Legend:
    rows = _label_rows(chart.labels, axes)
    estimate, lower, upper = (
        _floats(values) for values in (chart.estimate, chart.lower, chart.upper)
    )
    everything = np.concatenate([estimate, lower, upper, list(chart.x_marks.values())])
    left, right = _limits(everything, chart.log_scale)
    if chart.log_scale:
        axes.set_xscale("log")
        decades = np.log10(right / left)
        steps = (1.0,) if decades > 2.5 else (1.0, 2.0, 5.0)
        axes.xaxis.set_major_locator(
            MaxNLocator(7, steps=_STEPS) if decades < 1 else LogLocator(subs=steps, numticks=8)
        )
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.set_xlim(left, right)
    style: dict[str, Any] = {"color": _COLOURS[0], "linestyle": "", "clip_on": False, "zorder": 3}
    start, stop = (
        np.clip(np.where(np.isnan(end), estimate, end), left, right) for end in (lower, upper)
    )
    axes.hlines(rows, start, stop, color=_COLOURS[0], linewidth=1.6)
    axes.plot(np.clip(estimate, left, right), rows, marker="s", markersize=5.5, **style)
    for beyond, edge, arrow in ((lower < left, left, "<"), (upper > right, right, ">")):
        if beyond.any():
            axes.plot(np.full(beyond.sum(), edge), rows[beyond], marker=arrow, **style)
    return []


@_draw.register
def _bars(chart: Bars, axes: Axes) -> Legend:
    rows = _label_rows(chart.labels, axes)
    thickness = 0.76 / max(1, len(chart.series))
    legend: Legend = []
    styles = zip(chart.series.items(), cycle(_COLOURS), cycle(_HATCHES))
    for at, ((name, values), colour, hatch) in enumerate(styles):
        style: dict[str, Any] = {"fc": colour, "hatch": hatch, "ec": "white", "lw": 0}
        lengths = _floats(values)
        finite = np.isfinite(lengths)
        axes.barh(rows[finite] - 0.38 + (at + 0.5) * thickness, lengths[finite], thickness, **style)
        legend.append((Patch(**style), name))
    return legend if len(legend) > 1 else []


@_draw.register
def _histogram(chart: Histogram, axes: Axes) -> Legend:
    values = _floats(chart.values)
    values = values[np.isfinite(values)]
    # Values that differ only by rounding leave no room for bins.
    bins = 30 if len(values) and np.ptp(values) > 1e-9 * np.abs(values).max() else 1
    axes.hist(values, bins, color=_COLOURS[4], edgecolor="white", linewidth=0.5)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=_STEPS))
    return []


@_draw.register
def _lines(chart: Lines, axes: Axes) -> Legend:
    legend = _curves(chart, axes, "default")
    return legend if len(legend) > 1 else []


@_draw.register
def _counts(chart: Counts, axes: Axes) -> Legend:
    largest = max((_floats(n).max(initial=1) for _, _, n in chart.series.values()), default=1)
    legend: Legend = []
    points = [
        point
        for x, y, _ in chart.series.values()
        for point in zip(*map(_floats, (x, y)), strict=True)
    ]
    # Series that share a point stand side by side, if the axis is one of categories.
    spread = 0.8 if chart.x_ticks and len(set(points)) < len(points) else 0
    styles = zip(chart.series.items(), cycle(_COLOURS), cycle(_MARKERS))
    for at, ((name, (x, y, n)), colour, marker) in enumerate(styles):
        face = "none" if at % 2 else colour
        across = _floats(x) + spread * ((at + 0.5) / len(chart.series) - 0.5)
        area = (180 if spread else 300) * _floats(n) / largest
        axes.scatter(across, _floats(y), area, marker=marker, facecolors=face, edgecolors=colour)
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


@_draw.register
def _survival(chart: SurvivalCurves, axes: Axes) -> Legend:
    legend = _curves(chart, axes, "steps-post")
    axes.set_ylim(0, 1.02)
    axes.set_xticks(chart.risk_times, [f"{time:g}" for time in chart.risk_times])

    top = -26 - _LINE_POINTS * len(axes.get_xlabel().splitlines())

    def write(text: str, x: float, across: str, line: int, **style: Any) -> None:
        offset = (-18 if across == "axes fraction" else 0, top - _LINE_POINTS * line)
        place: Any = {"xycoords": (across, "axes fraction"), "textcoords": "offset points"}
        axes.annotate(text, (x, 0), offset, va="top", annotation_clip=False, **place, **style)

    write("Number at risk", 0, "axes fraction", 0, ha="right", weight="bold")
    line = 1
    for name, counts in zip(_risk_names(chart), chart.at_risk.values(), strict=True):
        write(name, 0, "axes fraction", line, ha="right")
        for time, count in zip(chart.risk_times, counts, strict=True):
            write(f"{count:,}", time, "data", line, ha="center")
        line += name.count("\n") + 1
    return legend


def _curves(chart: Lines | SurvivalCurves, axes: Axes, joined: str) -> Legend:
    styles = zip(chart.series.items(), cycle(_COLOURS), cycle(_DASHES))
    return [
        (axes.plot(_floats(x), _floats(y), color=colour, linestyle=dash, drawstyle=joined)[0], name)
        for (name, (x, y)), colour, dash in styles
    ]


def _limits(values: np.ndarray, log_scale: bool) -> tuple[float, float]:
    """Of the finite values, with room beyond them for an open end."""
    points = np.log(values[values > 0]) if log_scale else values
    points = points[np.isfinite(points)]
    low, high = (points.min(), points.max()) if len(points) else (0.0, 0.0)
    room = 0.08 * (high - low) or 0.5 * abs(high) or 1.0
    left, right = np.exp([low - room, high + room]) if log_scale else (low - room, high + room)
    return left, right


def _label_rows(labels: Sequence[str], axes: Axes) -> np.ndarray:
    shown = _row_labels(labels)
    rows = np.arange(len(shown))
    axes.set_yticks(rows, shown)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0, pad=8)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color="#e6e6e6")
    return rows


def _row_labels(labels: Sequence[str]) -> list[str]:
    return [wrap(label, 40) for label in labels]


def _tick_labels(labels: Iterable[str]) -> list[str]:
    return [wrap(label, 24, 2) for label in labels]


def _risk_names(chart: SurvivalCurves) -> list[str]:
    return _tick_labels(chart.at_risk)


def _floats(values: ArrayLike) -> np.ndarray:
    return np.asarray(values, dtype=np.float64)
