"""The bootstrap behind the vote (Breiman, 1996)."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._run import Work
from pyitr._stats.resampling import Batches, batch_size, bootstrap_copies
from pyitr.harm._model.fitting import Fitter
from pyitr.harm._model.rows import ModelRows
from pyitr.harm._scales.rates import draw_events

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
    trial, strata = fitter.trial, _strata_of_units(fitter.trial, cells)
    copies = trial.copies
    per_copy = fitter.weights / (copies if trial.unit is None else copies[trial.unit])
    unweighted, refit = bool(np.all(per_copy == 1)), fitter.refitter(beta)

    def batch(size: int, rng: np.random.Generator, work: Work) -> Floats:
        if fitter.scale.rows_may_be_groups and not trial.clustered:
            y = draw_events(rng, trial.y, trial.count, dispersion, size)
            return refit(fitter.weights[None], y, work)
        weights = bootstrap_copies(copies, strata, size, rng)
        if trial.unit is not None:
            weights = weights.take(trial.unit, axis=1)
        return refit(weights if unweighted else weights * per_copy, trial.y[None], work)

    return in_batches(batch, len(cells), seed, "votes")


def _strata_of_units(trial: ModelRows, cells: Integers) -> Integers:
    """What each unit is redrawn within."""
    if trial.unit is None:
        first = np.arange(len(cells))
    else:
        first = np.unique(trial.unit, return_index=True)[1]
        if trial.clustered:
            whole = np.array_equal(trial.arm[first][trial.unit], trial.arm)
            cells = trial.arm * whole
    if trial.stratum is not None:
        finer = np.unique((cells * (trial.stratum.max() + 1) + trial.stratum)[first], False, True)[
            1
        ]
        if trial.copies.sum() >= _LEAST_MEAN_STRATUM * (finer.max() + 1):
            return finer
    return cells[first]
