"""The size of a search, so that one that could not finish is refused before it starts."""

from pyitr.errors import InputError
from pyitr.spread import Work
from pyitr.subgroup.engine import Engine

_DAY = 86_400
_MOST_BYTES = 8e9
# One thread, by instruction set: lanes of 32 bits that are added or compared in a second.
_LANES_PER_SECOND = (8e9, 2e10, 4e10)
_WORK_PER_CELL = 6


def count_boxes(engine: Engine) -> list[int]:
    """The number of boxes with exactly 0, 1, 2 and 3 conditions."""
    counts = [1, 0, 0, 0]
    for axis in engine.grid.axes:
        for size in (3, 2, 1):
            counts[size] += counts[size - 1] * 2 * axis.splits
    return counts


def search_seconds(engine: Engine) -> float:
    """Roughly what one search costs one thread."""
    n, arms, depth = engine.grid.n, len(engine.arms), engine.depth
    # Roots, then passes over the patients and cells, summed over sets of 2 and of 3 covariates.
    roots, passes, cells = 0, [0, 0], [0, 0]
    for axis in engine.grid.axes:
        passes = [passes[0] + roots, passes[1] + passes[0]]
        cells = [cells[0] + roots * axis.splits, cells[1] + cells[0] * axis.splits]
        roots += axis.splits * (1 + axis.gaps)
    used = max(depth - 1, 0)
    channels = arms - 1 + engine.limited + arms * (engine.min_per_arm > 0)
    lanes = n * channels * sum(passes[:used]) + _WORK_PER_CELL * arms**2 / 2 * sum(cells[:used])
    return (8 if engine.trees else 1) * lanes / _LANES_PER_SECOND[engine.isa]


def refuse_if_too_large(engine: Engine, searches: float, work: Work) -> None:
    """`searches` is the whole analysis, counted in single searches."""
    axes, grid = engine.grid.axes, engine.grid
    seconds = searches * search_seconds(engine) / max(work.threads, work.workers)
    widest = max((axis.splits + 2 for axis in axes), default=1)
    tables = 64 * widest ** (2 if engine.depth == 3 else 1) * (2 * len(engine.arms) + 2)
    roots = sum(axis.splits * (1 + axis.gaps) for axis in axes) * grid.n / 8
    memory = tables * work.threads + roots * (engine.depth > 1 or engine.trees)
    if seconds <= _DAY and memory <= _MOST_BYTES:
        return
    if seconds > _DAY:
        needs = f"take about {seconds / _DAY:,.1f} days, and the limit is one"
    else:
        needs = f"need about {memory / 1e9:,.0f} GB, and the limit is {_MOST_BYTES / 1e9:.0f}"
    fewer_resamples = ", or fewer resamples" if searches > 100 else ""
    raise InputError(
        f"A search of depth {engine.depth} over {len(axes):,} covariates, with up to "
        f"{widest - 2:,} cuts each, and {grid.n:,} patients would {needs}. Use a smaller depth, "
        f"fewer cuts or fewer covariates{fewer_resamples}."
    )
