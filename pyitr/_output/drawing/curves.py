"""Lines, survival curves, and an effect with its band."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from pyitr._output.charts import Band, Lines, SurvivalCurves, floats
from pyitr._output.drawing.canvas import (
    COLOURS,
    DASHES,
    GREY,
    INK,
    LINE_INCHES,
    LINE_POINTS,
    WIDTH,
    Legend,
    count_lines,
    draw_data,
    limits,
    mark_ticks,
    no_effect,
    plain_number,
    shifted,
    size,
    wrap,
)

_CENSOR_PLACES = 250
"""Marks closer than 1/250 of the axis would merge, so one is drawn for them all."""


@draw_data.register
def _lines(chart: Lines, axes: Axes) -> Legend:
    legend = _curves(chart, axes, "default")
    if chart.percent:
        mark_ticks(axes.yaxis, 5, percent=True)
    return legend if len(legend) > 1 else []


def _curves(chart: Lines | SurvivalCurves, axes: Axes, joined: str) -> Legend:
    styles = zip(chart.series.items(), cycle(COLOURS), cycle(DASHES))
    return [
        (axes.plot(floats(x), floats(y), color=colour, linestyle=dash, drawstyle=joined)[0], name)
        for (name, (x, y)), colour, dash in styles
    ]


@size.register
def _survival_size(chart: SurvivalCurves) -> tuple[float, float]:
    return WIDTH, 2.9 + sum(map(count_lines, _risk_names(chart))) * LINE_INCHES


@draw_data.register
def _survival(chart: SurvivalCurves, axes: Axes) -> Legend:
    legend = _curves(chart, axes, "steps-post")
    shares = [floats(y) for _, y in chart.series.values() if np.size(y)]
    rises = any(y[-1] > y[0] for y in shares) or all(y[0] == 0 for y in shares)
    highest = max((np.nanmax(y) for y in shares), default=0) if rises else 1
    axes.set_ylim(0, min(1.02, 1.12 * highest) or 1.02)
    mark_ticks(axes.yaxis, 6, percent=True)
    axes.set_xticks(chart.risk_times, [plain_number(time) for time in chart.risk_times])
    if _mark_censoring(chart, axes):
        legend.append((Line2D([], [], color=INK, linestyle="", marker="|"), "Censored"))
    _print_numbers_at_risk(chart, axes)
    return legend


def _mark_censoring(chart: SurvivalCurves, axes: Axes) -> bool:
    place = np.ptp(axes.get_xlim()) / _CENSOR_PLACES
    marked = False
    for name, colour in zip(chart.series, cycle(COLOURS)):
        times = floats(chart.censored.get(name, ()))
        times = times[np.unique(times // place, return_index=True)[1]]
        if len(times):
            style: dict[str, Any] = {"marker": "|", "markersize": 5, "markeredgewidth": 0.7}
            axes.plot(times, chart.height_at(name, times), color=colour, linestyle="", **style)
            marked = True
    return marked


def _print_numbers_at_risk(chart: SurvivalCurves, axes: Axes) -> None:
    top = -26 - LINE_POINTS * len(axes.get_xlabel().splitlines())
    if chart.at_risk:
        place = shifted(axes, axes.transAxes, -14, top)
        axes.text(0, 0, "Number at risk", transform=place, ha="right", va="top", weight="bold")
    for name, counts in zip(_risk_names(chart), chart.at_risk.values(), strict=True):
        top -= LINE_POINTS
        axes.text(
            0, 0, name, transform=shifted(axes, axes.transAxes, -14, top), ha="right", va="top"
        )
        place = shifted(axes, axes.get_xaxis_transform(), 0, top)
        for time, count in zip(chart.risk_times, counts, strict=True):
            axes.text(time, 0, f"{count:,.0f}", transform=place, ha="center", va="top")
        top -= LINE_POINTS * name.count("\n")


def _risk_names(chart: SurvivalCurves) -> list[str]:
    return [wrap(name, 26, 3) for name in chart.at_risk]


@size.register
def _band_size(chart: Band) -> tuple[float, float]:
    return WIDTH, 2.9


@draw_data.register
def _band(chart: Band, axes: Axes) -> Legend:
    x, estimate, lower, upper = map(floats, (chart.x, chart.estimate, chart.lower, chart.upper))
    centre = no_effect(dict(chart.y_marks), chart.log_scale)
    marks = [*chart.y_marks.values(), *([centre] if chart.favours else [])]
    bottom, top = limits(np.concatenate([estimate, lower, upper, marks]), chart.log_scale)
    axes.set_yscale("log" if chart.log_scale else "linear")
    axes.set_ylim(bottom, top)
    mark_ticks(axes.yaxis, 7, chart.log_scale, chart.percent)
    ends = lower.clip(bottom, top), upper.clip(bottom, top)
    band = axes.fill_between(x, *ends, color=COLOURS[4], alpha=0.45, linewidth=0)
    line = axes.plot(x, estimate, color=COLOURS[0])[0]
    axes.margins(x=0)
    if chart.favours:
        if "" not in chart.y_marks:
            axes.axhline(centre, color=GREY, linewidth=1)
        for text, arrow, edge, up in zip(
            chart.favours, "↓↑", ("top", "bottom"), (-3, 3), strict=True
        ):
            place = shifted(axes, axes.get_yaxis_transform(), 6, up)
            axes.text(1, centre, f"{arrow} {wrap(text, 16, 3)}", transform=place, va=edge, size=8)
    return list(zip((line, band), chart.names, strict=True))
