"""Charts as a matplotlib figure, as an image file, or as SVG for a page."""

import io
import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure, SubFigure

from pyitr._errors import InputError
from pyitr._io.paths import PathLike, writable, write_whole
from pyitr._output.charts import Bars, Chart, Forest
from pyitr._output.drawing import draw, height, wrap

_WIDTH = 6.8
_LEGEND_CHARACTERS = 88
_PAGE_ROWS = 30
_MOST_PAGES = 4
_IMAGES = (".png", ".pdf", ".svg")
_STYLE: dict[str, Any] = {
    # Users' names may hold a $, which must not start a formula.
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "lines.linewidth": 1.7,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.08,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
}


def paged(charts: Sequence[Chart]) -> list[Chart]:
    """A chart with too many rows for a page becomes several, whose titles say which they show."""
    return [page for chart in charts for page in _pages(chart)]


def _pages(chart: Chart) -> list[Chart]:
    if not isinstance(chart, Forest | Bars) or len(chart.labels) <= _PAGE_ROWS:
        return [chart]
    total = len(chart.labels)
    pages: list[Chart] = []
    for rows in np.array_split(np.arange(total), math.ceil(total / _PAGE_ROWS))[:_MOST_PAGES]:
        part: dict[str, Any] = {
            "title": f"{chart.title}, rows {rows[0] + 1} to {rows[-1] + 1} of {total:,}",
            "labels": np.take(chart.labels, rows).tolist(),
        }
        if isinstance(chart, Bars):
            part["series"] = {name: np.take(bars, rows) for name, bars in chart.series.items()}
        else:
            ends = ("estimate", "lower", "upper")
            part |= {name: np.take(getattr(chart, name), rows) for name in ends}
        pages.append(replace(chart, **part))
    return pages


def plot(charts: Sequence[Chart], path: PathLike | None) -> Figure:
    """A panel for each chart. With a path it is written there, and no window is involved."""
    suffix = None if path is None else image_suffix(path)
    with matplotlib.style.context(["default", _STYLE]):
        figure = _pyplot_figure() if path is None else Figure()
        _fill(figure, paged(charts))
        if path is not None:
            image = io.BytesIO()
            figure.savefig(image, format=str(suffix).lstrip("."))
            write_whole(path, image.getvalue())
    return figure


def image_suffix(path: PathLike) -> str:
    suffix = writable(path).suffix.lower()
    if suffix not in _IMAGES:
        raise InputError(f"Cannot draw to '{path}'. End its name in one of {', '.join(_IMAGES)}.")
    return suffix


def svg(chart: Chart) -> str:
    """An <svg> element whose text is still text, for the browser to set."""
    # A fixed salt makes the page the same every time; equal ids then mean equal definitions.
    style: Any = ["default", _STYLE, {"svg.hashsalt": "pyitr"}]
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has its own fonts.
        figure = Figure()
        figure.set_size_inches(_WIDTH, _panel(figure, chart))
        image = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(image, format="svg", metadata=no_metadata)
    element = image.getvalue()[image.getvalue().index("<svg") :]
    # Each figure numbers its groups from 1, and a page may hold an id only once.
    return re.sub(r'<g id="\w+_\d+"', "<g", element)


def _pyplot_figure() -> Figure:
    from matplotlib import pyplot

    figure = pyplot.figure()
    if "inline" in matplotlib.get_backend():
        pyplot.close(figure)  # A notebook shows what is returned, and would show it twice.
    return figure


def _fill(figure: Figure, charts: Sequence[Chart]) -> None:
    if not charts:
        figure.set_size_inches(_WIDTH, 1)
        figure.text(0.5, 0.5, "This result has nothing to draw.", ha="center")
        return
    columns = 1 if len(charts) <= 2 else 2
    grid = figure.add_gridspec(math.ceil(len(charts) / columns), columns)
    heights = [0.0] * grid.nrows
    for at, chart in enumerate(charts):
        panel = figure.add_subfigure(grid[at])
        title = wrap(chart.title, 70)
        panel.suptitle(title, weight="bold", size=10)
        needed = _panel(panel, chart) + 0.2 * (title.count("\n") + 2)
        heights[at // columns] = max(heights[at // columns], needed)
    grid.set_height_ratios(heights)
    figure.set_size_inches(_WIDTH * columns, sum(heights))


def _panel(panel: Figure | SubFigure, chart: Chart) -> float:
    """Draws the chart above its legend, and returns the inches of height that they need."""
    entries = draw(chart, panel.add_subplot())
    if not entries:
        return height(chart)
    labels = [wrap(label, 76) for _, label in entries]
    columns = min(len(labels), max(1, _LEGEND_CHARACTERS // (max(map(len, labels)) + 10)))
    handles = [handle for handle, _ in entries]
    legend = panel.legend(handles, ["-"] * len(labels), loc="outside lower center", ncols=columns)
    # Set afterwards, because matplotlib hides a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    lines = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
    return height(chart) + 0.15 + 0.19 * lines
