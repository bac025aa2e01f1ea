"""The figures that the benchmarks write to benchmarks/results."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

RESULTS = Path(__file__).with_name("results")
_STYLES = ("o-", "s--", "^:", "D-.")


@contextmanager
def panels(path: Path, title: str, count: int = 1) -> Iterator[Sequence[Axes]]:
    """A row of panels on one vertical scale, written to `path` on leaving."""
    figure = Figure(figsize=(3 + 3 * count, 4.2), layout="constrained")
    figure.suptitle(title)
    row = figure.subplots(1, count, sharey=True, squeeze=False)[0]
    yield row
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
    if row[0].get_legend_handles_labels()[1]:
        figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)
    print(f"\nDrawn in {path}", flush=True)


def draw_lines(axes: Axes, x: Sequence[float], series: Mapping[str, Sequence[float]]) -> None:
    for (name, y), style in zip(series.items(), _STYLES, strict=False):
        axes.plot(x, y, style, label=name, markersize=4)
    axes.grid(alpha=0.3)
