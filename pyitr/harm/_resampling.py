"""The bootstrap behind the vote."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._run import Work
from pyitr._stats.resampling import Batches
from pyitr.harm._fitting import Fitter

_BATCH_ENTRIES = 1 << 20
_COPIES_WORTH_A_BINOMIAL = 8


Value = TypeVar("Value")


@dataclass(frozen=True)
class Replicates:
    """A number of random replicates, and the means to compute them."""

    total: int
    seed: tuple[int, str]
    work: Work

    def run(
        self, batch: Callable[[int, np.random.Generator, Work], Value], rows: int
    ) -> list[Value]:
        """Batches of a few megabytes, which are the same for any threads or workers."""
        size = 32 * max(1, _BATCH_ENTRIES // (32 * rows))
        return Batches(batch, size, *self.seed).draw(self.total, self.work)


def draw_events(
    rng: np.random.Generator, mean: Floats, count: Floats, dispersion: float, size: int
) -> Floats:
    """Each row's events per copy, with `dispersion` times the variance of a Poisson count."""
    drawn, rows = np.zeros((size, len(mean))), np.flatnonzero(mean)
    step = dispersion / count[rows]
    drawn[:, rows] = step * rng.poisson(mean[rows] / step, (size, len(rows)))
    return drawn


def bootstrap(
    fitter: Fitter,
    strata: Integers,
    beta: Floats,
    dispersion: float,
    resamples: Replicates,
) -> Floats:
    """Resamples by coefficients.

    Patients are redrawn within each stratum. A rate's events are redrawn instead, because a row
    may hold a whole group's person-time.
    """
    trial = fitter.trial
    members = [np.flatnonzero(strata == stratum) for stratum in range(strata.max() + 1)]

    def batch(size: int, rng: np.random.Generator, work: Work) -> Floats:
        weights, y = fitter.weights[None], trial.y[None]
        if fitter.scale.name == "rate_ratio":
            y = draw_events(rng, trial.y, trial.count, dispersion, size)
        else:
            weights = np.empty((size, len(strata)))
            for rows in members:
                together = rows[-1] - rows[0] + 1 == len(rows)
                where = slice(rows[0], rows[-1] + 1) if together else rows
                weights[:, where] = _redraw(rng, trial.count[rows], size)
            weights *= trial.weight
        return fitter.refit(weights, y, beta, work.threads)

    return np.vstack(resamples.run(batch, len(strata)))


def _redraw(rng: np.random.Generator, count: Floats, size: int) -> Integers:
    total, rows = int(count.sum()), len(count)
    if total > _COPIES_WORTH_A_BINOMIAL * rows:
        return rng.multinomial(total, count / total, size)
    drawn = rng.integers(total, size=(size, total))
    if total > rows:
        drawn = np.repeat(np.arange(rows), count.astype(np.intp))[drawn]
    drawn += rows * np.arange(size)[:, None]
    return np.bincount(drawn.ravel(), minlength=size * rows).reshape(size, rows)
