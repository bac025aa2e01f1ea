"""The forest plot: labels, printed columns, the intervals, and more printed columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from pyitr._output.charts import Forest, floats
from pyitr._output.drawing.canvas import (
    COLOURS,
    GREY,
    WIDTH,
    Legend,
    count_lines,
    draw_data,
    limits,
    mark_ticks,
    no_effect,
    points_wide,
    shifted,
    size,
    wrap,
)

# All in points.
_FONT, _LINE, _ROW_GAP, _COLUMN_GAP, _INDENT = 7.5, 9.2, 3.6, 9, 8
_NARROWEST_PLOT, _MARGINS, _SECOND_BELOW = 118, 14, 4.6
_LABEL_CHARACTERS = (52, 42, 34, 28, 23)
"""The first of these at which labels leave room for the plot. Past the last, the figure widens."""


@dataclass(frozen=True)
class _PrintedColumn:
    heading: str
    cells: list[str]
    width: float


@dataclass(frozen=True)
class _ForestLayout:
    labels: list[str]
    bold: list[bool]
    indents: list[int]
    label_width: float
    left: list[_PrintedColumn]
    right: list[_PrintedColumn]
    heights: np.ndarray
    """Of each row."""

    @property
    def text_width(self) -> float:
        columns = (*self.left, *self.right)
        return self.label_width + _COLUMN_GAP + sum(it.width + _COLUMN_GAP for it in columns)

    @property
    def plot_width(self) -> float:
        return max(_NARROWEST_PLOT, 72 * WIDTH - _MARGINS - self.text_width)


def _lay_out(chart: Forest) -> _ForestLayout:
    bold = list(map(bool, chart.headings)) or [False] * len(chart.labels)
    indents = [_INDENT * (any(bold[:at]) and not bold[at]) for at in range(len(bold))]
    left, right = _columns(chart.left), _columns(chart.right)
    # A label may run on across the printed columns where its row leaves them empty.
    alone = [not any(column.cells[at] for column in left) for at in range(len(bold))]
    spare = [sum(column.width + _COLUMN_GAP for column in left) * it for it in alone]
    for characters in _LABEL_CHARACTERS:
        labels = [
            wrap(label, characters + int(room / (0.7 * _FONT)), 5)
            for label, room in zip(chart.labels, spare, strict=True)
        ]
        rows = zip(labels, bold, indents, spare, strict=True)
        width = max((points_wide(t, _FONT, b) + i - room for t, b, i, room in rows), default=0)
        texts = zip(labels, *(column.cells for column in (*left, *right)), strict=True)
        heights = np.array([max(map(count_lines, row)) * _LINE + _ROW_GAP for row in texts])
        if chart.second is not None:
            paired = ~np.isnan(floats(chart.second[0]))
            heights = np.maximum(heights, paired * (_LINE + _ROW_GAP + _SECOND_BELOW))
        layout = _ForestLayout(labels, bold, indents, max(width, 0), left, right, heights)
        if layout.plot_width > _NARROWEST_PLOT + 20:
            break
    return layout


def _columns(printed: Mapping[str, Sequence[str]]) -> list[_PrintedColumn]:
    columns = []
    for heading, values in printed.items():
        cells = [_own_lines(cell, 30, 3) for cell in values]
        longest = max((len(line) for cell in cells for line in cell.splitlines()), default=0)
        word = max(map(len, str(heading).split()), default=0)
        heading = _own_lines(heading, max(longest - 3, min(word, 16), 11), 5)
        widths = [points_wide(cell, _FONT) for cell in set(cells)]
        columns.append(
            _PrintedColumn(heading, cells, max([points_wide(heading, _FONT, True), *widths]))
        )
    return columns


def _own_lines(text: object, width: int, lines: int) -> str:
    return "\n".join(wrap(line, width, lines) for line in str(text).splitlines()[:lines])


def _below(chart: Forest, layout: _ForestLayout) -> tuple[list[str], str]:
    """The two "favours" and the axis's label, wrapped to the room that they have."""
    room = int(layout.plot_width / (0.62 * _FONT))
    favours = [wrap(text, max(30, room // 2), 3) for text in chart.favours or ()]
    return favours, wrap(chart.x_label, max(40, room))


@size.register
def _size(chart: Forest) -> tuple[float, float]:
    layout = _lay_out(chart)
    favours, label = _below(chart, layout)
    above = max((count_lines(it.heading) for it in (*layout.left, *layout.right)), default=0)
    lines = above + max(map(count_lines, favours), default=0) + count_lines(label)
    height = layout.heights.sum() + lines * _LINE + 46
    return (layout.text_width + layout.plot_width + _MARGINS) / 72, height / 72


def shared_limits(chart: Forest) -> tuple[float, float]:
    """Room for every estimate, and for intervals up to three times as long as the median one."""
    if chart.x_limits is not None:
        return chart.x_limits
    series = [(chart.estimate, chart.lower, chart.upper), *filter(None, [chart.second])]
    estimate, lower, upper = np.hstack([[floats(end) for end in ends] for ends in series])
    marks = [*chart.x_marks.values()]
    marks += [no_effect(dict(chart.x_marks), chart.log_scale)] if chart.favours else []
    forward, back = (np.log, np.exp) if chart.log_scale else (np.asarray, np.asarray)
    with np.errstate(divide="ignore", invalid="ignore"):
        centres, ends = forward([*estimate, *marks]), forward([*lower, *upper])
        lengths = forward(upper) - forward(lower)
    centres, ends, lengths = (it[np.isfinite(it)] for it in (centres, ends, lengths))
    if len(centres) and len(lengths):
        reach = 1.5 * np.median(lengths)
        ends = ends.clip(centres.min() - reach, centres.max() + reach)
    return limits(back(np.concatenate([centres, ends])), chart.log_scale)


@draw_data.register
def _forest(chart: Forest, axes: Axes) -> Legend:
    layout = _lay_out(chart)
    rows = np.cumsum(layout.heights) - layout.heights / 2
    axes.set_xscale("log" if chart.log_scale else "linear")
    axes.set(xlim=shared_limits(chart), ylim=(layout.heights.sum() + 2, -2), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.tick_params(labelsize=_FONT)
    mark_ticks(axes.xaxis, min(8, int(layout.plot_width / 28)), chart.log_scale, chart.percent)
    _print_columns(layout, rows, axes)
    _print_below(chart, layout, axes)

    first: dict[str, Any] = {"color": COLOURS[0], "marker": "s", "markersize": 4.5}
    ends = (chart.estimate, chart.lower, chart.upper)
    if chart.second is None:
        _intervals(ends, rows, axes, first)
        return []
    second = {"color": COLOURS[1], "marker": "o", "markersize": 4, "markerfacecolor": "white"}
    apart = _SECOND_BELOW / 1.6 * ~np.isnan(floats(chart.second[0]))
    _intervals(ends, rows - apart, axes, first)
    _intervals(chart.second, rows + apart, axes, second)
    keys = zip((first, second), chart.names, strict=True)
    return [(Line2D([], [], linewidth=1.2, **style), name) for style, name in keys if name]


def _intervals(
    ends: Sequence[ArrayLike], rows: np.ndarray, axes: Axes, style: dict[str, Any]
) -> None:
    estimate, lower, upper = map(floats, ends)
    left, right = axes.get_xlim()
    start, stop = (
        np.clip(np.where(np.isnan(end), estimate, end), left, right) for end in (lower, upper)
    )
    axes.hlines(rows, start, stop, color=style["color"], linewidth=1.2, zorder=2.5)
    style = style | {"linestyle": "", "clip_on": False, "zorder": 3, "in_layout": False}
    axes.plot(np.where((estimate < left) | (estimate > right), np.nan, estimate), rows, **style)
    for beyond, edge, arrow in ((lower < left, left, "<"), (upper > right, right, ">")):
        if beyond.any():
            style["marker"] = arrow
            axes.plot(np.full(beyond.sum(), edge), rows[beyond], **style)


def _print_columns(layout: _ForestLayout, rows: np.ndarray, axes: Axes) -> None:
    def write(
        text: str, side: int, offset: float, row: float, va: str = "center", **style: Any
    ) -> None:
        if text:
            place = shifted(axes, axes.get_yaxis_transform(), offset)
            axes.text(side, row, text, transform=place, size=_FONT, va=va, **style)

    start = -sum(column.width + _COLUMN_GAP for column in layout.left)
    labels = zip(layout.labels, layout.bold, layout.indents, rows, strict=True)
    for label, bold, indent, row in labels:
        offset = start - _COLUMN_GAP - layout.label_width + indent
        write(label, 0, offset, row, weight="bold" if bold else "normal")
    for side, offset, columns in ((0, start, layout.left), (1, _COLUMN_GAP, layout.right)):
        for column in columns:
            centre = offset + column.width / 2
            write(column.heading, side, centre, -3, ha="center", va="bottom", weight="bold")
            for cell, row in zip(column.cells, rows, strict=True):
                write(cell, side, centre, row, ha="center")
            offset += column.width + _COLUMN_GAP


def _print_below(chart: Forest, layout: _ForestLayout, axes: Axes) -> None:
    favours, label = _below(chart, layout)
    pad = 4 + _LINE * max(map(count_lines, favours), default=0)
    axes.set_xlabel(label, size=_FONT, labelpad=pad + 2 * bool(favours))
    if not favours:
        return
    centre = no_effect(dict(chart.x_marks), chart.log_scale)
    if "" not in chart.x_marks:
        axes.axvline(centre, color=GREY, linewidth=1)
    sides = ((f"← {favours[0]}", "right", -4), (f"{favours[1]} →", "left", 4))
    for text, alignment, offset in sides:
        place = shifted(axes, axes.get_xaxis_transform(), offset, -19)
        axes.text(centre, 0, text, transform=place, size=_FONT, ha=alignment, va="top")
