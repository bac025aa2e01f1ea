"""The size of a search, so that one that could not finish is refused before it starts."""

from pyitr._errors import InputError
from pyitr._run import Work
from pyitr.subgroup._search.engine import Engine

REPLICATE_COST = 0.15
"""A replicate in a vector lane costs about this part of a single search."""

# These constants decide only whether a search is refused, never what it finds.
_DAY = 86_400
_MOST_BYTES = 8e9
_LANES_PER_SECOND = {"baseline": 1.5e10, "avx2": 3.5e10, "avx512": 6e10}  # on one thread
_WORK_PER_CELL = 6  # to cumulate a cell and read its boxes, in additions of one patient
_TREE_COST = 4  # a tree reads each three covariates in more than one order
_VECTOR_BYTES = 64
_TABLES_PER_ARM = 10  # a walk keeps five planes, for an arm's gains and again for its counts


def count_boxes(engine: Engine) -> list[int]:
    """The number of boxes with exactly 0, 1, 2 and 3 conditions."""
    counts = [1, 0, 0, 0]
    for axis in engine.grid.axes:
        for size in (3, 2, 1):
            counts[size] += counts[size - 1] * 2 * axis.splits
    return counts


def _lane_operations(engine: Engine) -> float:
    """Roughly what one search costs."""
    n, arms = engine.grid.n, len(engine.arms)
    # Passes over the patients and cells, summed over the sets of two and of three covariates.
    roots = pair_passes = triple_passes = pair_cells = triple_cells = 0
    for axis in engine.grid.axes:
        triple_passes += pair_passes
        triple_cells += pair_cells * axis.splits
        pair_passes += roots
        pair_cells += roots * axis.splits
        roots += axis.splits * (1 + axis.gaps)
    passes = (engine.depth > 1) * pair_passes + (engine.depth > 2) * triple_passes
    cells = (engine.depth > 1) * pair_cells + (engine.depth > 2) * triple_cells
    # A box's patients are counted only if it could win, but a tree's always.
    channels = arms - 1 + engine.trees * (engine.limited + arms * (engine.min_per_arm > 0))
    lanes = n * channels * passes + _WORK_PER_CELL * arms**2 / 2 * cells
    return (_TREE_COST if engine.trees else 1) * lanes


def _bytes(engine: Engine, widest: int, threads: int) -> float:
    """Roughly the memory of a search whose widest axis has this many slots."""
    roots = sum(axis.splits * (1 + axis.gaps) for axis in engine.grid.axes)
    cells = widest ** (2 if engine.depth == 3 else 1)
    vectors = cells * (_TABLES_PER_ARM if engine.trees else _TABLES_PER_ARM / 2) * len(engine.arms)
    shared = roots * engine.grid.n / 8 * (engine.depth > 1 or engine.trees)  # a bit for each
    if engine.trees and engine.depth == 3:
        vectors += 4 * widest * roots  # the regions of one covariate's roots
        shared += 8 * roots**2  # four bytes for each side of a root and each second split
    return _VECTOR_BYTES * vectors * threads + shared


def refuse_if_too_large(engine: Engine, searches: float, work: Work) -> None:
    """`searches` is the whole analysis, counted in single searches."""
    axes, grid = engine.grid.axes, engine.grid
    seconds = searches * _lane_operations(engine) / _LANES_PER_SECOND[engine.isa]
    seconds /= max(work.threads, work.workers)
    widest = max((axis.splits + 2 for axis in axes), default=1)
    memory = _bytes(engine, widest, work.threads)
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
