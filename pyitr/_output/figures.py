"""Charts as a matplotlib figure, as an image file, or as an image for a report."""

import io
import math
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import fontManager
from numpy.typing import NDArray

from pyitr._io.paths import PathLike, write_whole
from pyitr._output.charts import Chart
from pyitr._output.drawing import draw, size
from pyitr._output.drawing.canvas import WIDTH, count_lines, wrap
from pyitr._output.drawing.paging import paged
from pyitr._output.formats import image_suffix

_LEGEND_CHARACTERS, _KEY_CHARACTERS = 92, 9
_PRINT_DPI = 300
"""What journals ask of a figure."""
_LEAST_STRETCH, _MOST_STRETCH = np.array([0.97, 0.9]), 1.4
"""Of its own width and height. Any smaller, and a chart's printed columns and rows would touch."""
_FALLBACK_FONTS = (
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
    "Arial Unicode MS",
)
"""For Chinese, Japanese and Korean, which matplotlib's own font lacks."""
_DRAWING = threading.RLock()
_STYLE: dict[str, Any] = {
    # Users' names may hold a $, which must not start a formula.
    "text.parse_math": False,
    "font.size": 8.5,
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
    # A fixed salt makes a page the same every time; equal ids then mean equal definitions.
    "svg.hashsalt": "pyitr",
}


@contextmanager
def _our_style() -> Iterator[None]:
    """matplotlib has one set of settings for the process, so threads take turns to borrow it."""
    installed = {font.name for font in fontManager.ttflist}
    fonts = {"font.family": ["sans-serif", *(it for it in _FALLBACK_FONTS if it in installed)]}
    with _DRAWING, matplotlib.style.context(["default", _STYLE, fonts]):
        yield


def plot(charts: Sequence[Chart], path: PathLike | None) -> Figure:
    """A panel for each chart. With a path it is written there, and no window is involved."""
    suffix = None if path is None else image_suffix(path)
    with _our_style():
        figure = _pyplot_figure() if path is None else Figure()
        _fill(figure, [page for chart in charts for page in paged(chart)])
        if path is not None:
            image = io.BytesIO()
            figure.savefig(image, format=str(suffix).lstrip("."))
            write_whole(path, image.getvalue())
    return figure


def svg(chart: Chart) -> str:
    """An <svg> element whose text is still text, for the browser to set."""
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    image = _image(chart, format="svg", metadata=no_metadata)[0].decode()
    # Each figure numbers its groups from 1, and a page may hold an id only once.
    return re.sub(r'<g id="\w+_\d+"', "<g", image[image.index("<svg") :])


def png(chart: Chart) -> tuple[bytes, tuple[float, float]]:
    """Sharp enough to print, and its inches of width and height."""
    return _image(chart, format="png", dpi=_PRINT_DPI, metadata={"Software": None})


def pixels(chart: Chart, room: tuple[float, float], dpi: float) -> NDArray[np.uint8]:
    """The titled chart as RGBA, for a place of `room` inches on another program's device.

    Its text keeps its size while the chart stretches to fill the place. Past that it is shrunk.
    """
    with _our_style():
        figure = Figure()
        _fill(figure, [chart])
        natural = figure.get_size_inches()
        shrink = min(1, *(room / (_LEAST_STRETCH * natural)))
        figure.set_size_inches(np.minimum(np.divide(room, shrink), _MOST_STRETCH * natural))
        figure.set_dpi(dpi * shrink)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def _image(chart: Chart, **options: Any) -> tuple[bytes, tuple[float, float]]:
    with _our_style(), warnings.catch_warnings():
        # A browser has its own fonts, and the tables of a Word report have the names.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, image = Figure(), io.BytesIO()
        inches = _panel(figure, chart)
        figure.set_size_inches(inches)
        figure.savefig(image, **options)
    return image.getvalue(), inches


def _pyplot_figure() -> Figure:
    from matplotlib import pyplot

    figure = pyplot.figure()
    if "inline" in matplotlib.get_backend():
        pyplot.close(figure)  # A notebook shows what is returned, and would show it twice.
    return figure


def _fill(figure: Figure, charts: Sequence[Chart]) -> None:
    if not charts:
        figure.set_size_inches(WIDTH, 1)
        figure.text(0.5, 0.5, "This result has nothing to draw.", ha="center")
        return
    columns = 1 if len(charts) <= 2 else 2
    grid = figure.add_gridspec(math.ceil(len(charts) / columns), columns)
    widths, heights = [0.0] * columns, [0.0] * grid.nrows
    for at, chart in enumerate(charts):
        panel = figure.add_subfigure(grid[at])
        title = wrap(chart.title, 70)
        panel.suptitle(title, weight="bold", size=10)
        width, height = _panel(panel, chart)
        row, column = divmod(at, columns)
        widths[column] = max(widths[column], width + 0.2)
        heights[row] = max(heights[row], height + 0.2 * (count_lines(title) + 1))
    grid.set_width_ratios(widths)
    grid.set_height_ratios(heights)
    figure.set_size_inches(sum(widths), sum(heights))


def _panel(panel: Figure | SubFigure, chart: Chart) -> tuple[float, float]:
    """Draws the chart above its legend, and returns the inches that they need."""
    entries = draw(chart, panel.add_subplot())
    width, height = size(chart)
    if not entries:
        return width, height
    labels = [wrap(label, 76) for _, label in entries]
    widths = sorted((len(label) + _KEY_CHARACTERS for label in labels), reverse=True)
    columns = max(1, sum(total <= _LEGEND_CHARACTERS for total in accumulate(widths)))
    handles = [handle for handle, _ in entries]
    legend = panel.legend(handles, ["-"] * len(labels), loc="outside lower center", ncols=columns)
    # Set afterwards, because matplotlib hides a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    lines = math.ceil(sum(map(count_lines, labels)) / columns)
    return width, height + 0.15 + 0.19 * lines
