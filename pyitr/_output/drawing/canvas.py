"""What every drawing shares: colours, text, axes, and the two functions that each registers."""

import textwrap
from functools import singledispatch
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation, Transform

from pyitr._output.charts import Chart
from pyitr._output.tables import printable

Legend = list[tuple[Artist, str]]

WIDTH = 6.7
"""Inches: the text of an A4 page."""
LINE_POINTS = 11.5
LINE_INCHES = LINE_POINTS / 72
INK, GREY, FAINT = "#1a1a1a", "#8c8c8c", "#e6e6e6"
COLOURS = ("#14426b", "#e08a1e", "#4f9d8b", "#a23b52", "#8ab6dd", "#6b6b6b", "#b5a642")
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)), (0, (9, 2)))
MARKERS = "os^Dv"
STEPS = (1, 2, 5, 10)
_MARK_DASHES = ((0, (5, 3)), (0, (1, 2)), (0, (6, 2, 1, 2)), "-")


def draw(chart: Chart, axes: Axes) -> Legend:
    axes.set_xlabel(wrap(chart.x_label, 54))
    axes.set_ylabel(wrap(chart.y_label, 28))
    legend = draw_data(chart, axes)
    dashes = cycle(_MARK_DASHES)
    for marks, line in ((chart.x_marks, axes.axvline), (chart.y_marks, axes.axhline)):
        for label, value in marks.items():
            if np.isfinite(value):
                colour, dash = (INK, next(dashes)) if label else (GREY, "-")
                drawn = line(value, color=colour, linestyle=dash, linewidth=1)
                drawn.set_gapcolor("white")  # So that it shows over a dark bar.
                legend += [(drawn, label)] if label else []
    return legend


@singledispatch
def draw_data(chart: Chart, axes: Axes) -> Legend:
    raise TypeError(f"There is no drawing for a {type(chart).__name__}.")


@singledispatch
def size(chart: Chart) -> tuple[float, float]:
    """The inches of width and height that the chart needs, without its title and legend."""
    return WIDTH, 2.6


def wrap(text: object, width: int, lines: int = 4) -> str:
    flat = " ".join(printable(text).split())
    return textwrap.fill(flat, width, max_lines=lines, placeholder=" …", break_on_hyphens=False)


def count_lines(text: str) -> int:
    return text.count("\n") + 1


def points_wide(text: str, font_size: float, bold: bool = False) -> float:
    font = FontProperties(size=font_size, weight="bold" if bold else "normal")
    measure = text_to_path.get_text_width_height_descent
    return max((measure(line, font, False)[0] for line in text.splitlines() if line), default=0)


def shifted(axes: Axes, transform: Transform, right: float, up: float = 0) -> Transform:
    """By so many points, whatever size the layout then gives the axes."""
    return transform + ScaledTranslation(right / 72, up / 72, axes.figure.dpi_scale_trans)


def limits(values: np.ndarray, log_scale: bool) -> tuple[float, float]:
    """Of the finite values, with room beyond them for an open end."""
    points = np.log(values[values > 0]) if log_scale else values
    points = points[np.isfinite(points)]
    low, high = (points.min(), points.max()) if len(points) else (0.0, 0.0)
    room = 0.06 * (high - low) or 0.5 * abs(high) or 1.0
    left, right = np.exp([low - room, high + room]) if log_scale else (low - room, high + room)
    return left, right


def mark_ticks(axis: Axis, most: int, log_scale: bool = False, percent: bool = False) -> None:
    """At most so many ticks, as plain numbers. Call it once the axis has its limits."""
    locator: Any = MaxNLocator(most, steps=STEPS)
    if log_scale:
        low, high = sorted(axis.get_view_interval())
        locator = FixedLocator(_ratio_ticks(low, high, most))
        axis.set_minor_locator(NullLocator())
    axis.set_major_locator(locator)
    scale, unit = (100, "%") if percent else (1, "")
    axis.set_major_formatter(FuncFormatter(lambda value, _: plain_number(scale * value) + unit))


def plain_number(value: float) -> str:
    return f"{value + 0.0:,.10g}".replace("-", "\N{MINUS SIGN}", 1 if value < 0 else 0)


def _ratio_ticks(low: float, high: float, most: int) -> list[float]:
    """The finest of the usual sets of ratios whose ticks stay 1/most of the axis apart."""
    decades = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    candidates = [
        *(np.arange(1, 3 / step) * step for step in (0.01, 0.02, 0.05, 0.1, 0.2)),
        np.outer(10**decades, [1, 1.5, 2, 3, 5, 7]).ravel(),
        2.0 ** np.arange(-3, 5),
        np.outer(10**decades, [1, 2, 5]).ravel(),
        np.outer(10**decades, [1, 3]).ravel(),
        *(10 ** decades[decades % step == 0] for step in (1, 2, 5, 20, 100)),
    ]
    gap = np.log(high / low) / (most + 1)
    for ticks in candidates:
        spans = len(ticks) > 0 and ticks[0] <= low * 1.5 and ticks[-1] >= high / 1.5
        inside = ticks[(ticks >= low) & (ticks <= high)]
        if spans and len(inside) > 1 and np.diff(np.log(inside)).min() >= gap:
            return inside.round(12).tolist() if low > 1e-9 else inside.tolist()
    return [it for it in MaxNLocator(3, steps=STEPS).tick_values(low, high) if low <= it <= high]


def no_effect(marks: dict[str, float], log_scale: bool) -> float:
    """Where "favours" changes sides: the unlabelled mark, or else 1 for a ratio and 0 if not."""
    return marks.get("", 1.0 if log_scale else 0.0)
