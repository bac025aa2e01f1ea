"""The size of a search, so that one that could not finish is refused before it starts."""

from pyitr._errors import InputError
from pyitr._run import Work
from pyitr.subgroup._search.engine import Engine

REPLICATE_COST = 0.1
"""A replicate in a vector lane costs about this part of a single search."""

_DAY = 86_400
_MOST_BYTES = 8e9
# One thread, by instruction set: lanes of 32 bits that are added or compared in a second.
_LANES_PER_SECOND = {"baseline": 8e9, "avx2": 2e10, "avx512": 4e10}
_WORK_PER_CELL = 6
_LANES_PER_PATIENT = 1000  # what drawing and scoring a replicate costs, in the same unit
_COSTLY_REPLICATE = 8e6
_MOST_PATIENCE = 8


def count_boxes(engine: Engine) -> list[int]:
    """The number of boxes with exactly 0, 1, 2 and 3 conditions."""
    counts = [1, 0, 0, 0]
    for axis in engine.grid.axes:
        for size in (3, 2, 1):
            counts[size] += counts[size - 1] * 2 * axis.splits
    return counts


def patience(engine: Engine) -> int:
    """By how much a small problem may multiply its resampling while a verdict is in doubt.

    It depends on the problem alone, so that results are the same on every machine.
    """
    replicate = REPLICATE_COST * _lane_operations(engine) + _LANES_PER_PATIENT * engine.grid.n
    return int(min(max(_COSTLY_REPLICATE / replicate, 1), _MOST_PATIENCE))


def _lane_operations(engine: Engine) -> float:
    """Roughly what one search costs."""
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
    return (8 if engine.trees else 1) * lanes


def refuse_if_too_large(engine: Engine, searches: float, work: Work) -> None:
    """`searches` is the whole analysis, counted in single searches."""
    axes, grid = engine.grid.axes, engine.grid
    seconds = searches * _lane_operations(engine) / _LANES_PER_SECOND[engine.isa]
    seconds /= max(work.threads, work.workers)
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
