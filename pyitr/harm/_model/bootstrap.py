"""The bootstrap behind the vote (Breiman, 1996)."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._data.hashes import distinct_rows
from pyitr._run import Work
from pyitr._stats.resampling import Batches, batch_size, bootstrap_copies
from pyitr.harm._measures.rates import draw_events
from pyitr.harm._model.fitting import Fitter
from pyitr.harm._model.patterns import Patterns

_BATCH_ENTRIES = 1 << 20  # 8 MB of weights
_LEAST_BATCH = 128  # or the design would be prepared too often
_WHOLE_VECTORS = 32
_LEAST_MEAN_STRATUM = 20  # redrawing m patients gives (m - 1) / m of their variance

Value = TypeVar("Value")


def in_batches(
    batch: Callable[[int, np.random.Generator, Work], Value], rows: int, seed: int, stream: str
) -> Batches[Value]:
    """Of a few megabytes each, and the same for any threads or workers."""
    size = _WHOLE_VECTORS * (_BATCH_ENTRIES // (_WHOLE_VECTORS * rows))
    return Batches(batch, max(size, min(batch_size(rows), _LEAST_BATCH)), seed, stream)


def bootstrap(
    fitter: Fitter, cells: Integers, beta: Floats, dispersion: float, seed: int
) -> Batches[Floats]:
    """Each batch is resamples by coefficients. `cells` are the arms, within the model's cells.

    Patients or whole clusters are redrawn. Without clusters a rate's events are redrawn instead,
    because a row may hold a whole group's person-time.
    """
    patterns, strata = fitter.patterns, _strata_of_units(fitter.patterns, cells)
    copies = patterns.copies
    per_copy = fitter.weights / (copies if patterns.unit is None else copies[patterns.unit])
    unweighted, refit = bool(np.all(per_copy == 1)), fitter.refitter(beta)

    def batch(size: int, rng: np.random.Generator, work: Work) -> Floats:
        if fitter.measure.rows_may_be_groups and not patterns.clustered:
            y = draw_events(rng, patterns.y, patterns.count, dispersion, size)
            return refit(fitter.weights[None], y, work)
        weights = bootstrap_copies(copies, strata, size, rng)
        if patterns.unit is not None:
            weights = weights.take(patterns.unit, axis=1)
        return refit(weights if unweighted else weights * per_copy, patterns.y[None], work)

    return in_batches(batch, len(cells), seed, "votes")


def _strata_of_units(patterns: Patterns, cells: Integers) -> Integers:
    """What each unit is redrawn within, numbered as they are met."""
    if patterns.unit is None:
        first = np.arange(len(cells))
    else:
        first = np.unique(patterns.unit, return_index=True)[1]
        if patterns.clustered:
            whole = np.array_equal(patterns.arm[first][patterns.unit], patterns.arm)
            cells = patterns.arm * whole
    if patterns.stratum is not None:
        finer = distinct_rows([cells[first], patterns.stratum[first]])[1]
        if patterns.copies.sum() >= _LEAST_MEAN_STRATUM * (finer.max() + 1):
            return finer
    return distinct_rows([cells[first]])[1]
