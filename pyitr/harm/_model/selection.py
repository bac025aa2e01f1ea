"""Forward selection by score tests, for many resamples at once."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._stats.scales.totals import HALF
from pyitr.harm._measures import Measure
from pyitr.harm._model.layout import Layout

ENTRY_LEVEL = 0.1
MAX_STEPS = 10
_EXPLAINED = 1e-8  # of a column's information: what is left when others explain it


class SelectionProblem(NamedTuple):
    measure: Measure
    layout: Layout
    x: Floats
    arm: Integers
    exposure: Floats


def choose_columns(candidates: SelectionProblem, weights: Floats, y: Floats) -> Mask:
    """Fits by columns. The arms and the confounders are always in.

    A term enters at `ENTRY_LEVEL` with Bonferroni's correction, and its product with an arm brings
    it along. Once a term is in, those products need no correction, since sensitivity comes first.
    """
    layout = candidates.layout
    term = np.arange(layout.size) % layout.width
    term[layout.arms * layout.width :] = 0
    scores = _ScoreTests(candidates, *np.broadcast_arrays(weights, y))
    fits = np.arange(len(scores.chosen))
    for column in np.flatnonzero(term == 0):
        scores.enter(fits, np.full(len(fits), column))
    strict, lenient = chdtri(1, ENTRY_LEVEL / max(layout.width - 1, 1)), chdtri(1, ENTRY_LEVEL)
    for _ in range(MAX_STEPS):
        statistics = scores.statistics(fits)
        statistics[statistics < np.where(scores.chosen[fits][:, term], lenient, strict)] = 0
        going = statistics.any(axis=1)
        fits, best = fits[going], statistics[going].argmax(axis=1)
        scores.enter(fits, best)
        scores.enter(fits, term[best])
    return scores.chosen


class _ScoreTests:
    """Weighted least squares on the working response of the model with the arms alone.

    Only the entered columns' products with the others are computed: n times p a step and fit.
    """

    def __init__(self, candidates: SelectionProblem, weights: Floats, y: Floats) -> None:
        in_arm = np.eye(candidates.layout.arms)[candidates.arm]
        added = HALF * candidates.measure.is_likelihood
        size = (weights * candidates.exposure) @ in_arm + 2 * added
        mean = (((weights * y) @ in_arm + added) / size)[:, candidates.arm] * candidates.exposure
        variance = candidates.measure.variance(mean) + 1e-300
        self.x, self.weights = candidates.x, weights * variance
        self.score = (weights * (y - mean)) @ self.x
        self.information = self.weights @ self.x**2
        self.floor = _EXPLAINED * self.information
        self.chosen = np.zeros(self.score.shape, dtype=np.bool_)
        self.entered: list[Floats] = []
        spread = (weights * (y - mean) ** 2).sum(axis=1) / self.weights.sum(axis=1)
        self.dispersion = candidates.measure.selection_dispersion(spread)

    def statistics(self, fits: Integers) -> Floats:
        left = np.where(self.information[fits] > self.floor[fits], self.information[fits], np.inf)
        return self.score[fits] ** 2 / left / self.dispersion[fits, None]

    def enter(self, fits: Integers, columns: Integers) -> None:
        self.chosen[fits, columns] = True
        new = self.information[fits, columns] > self.floor[fits, columns]
        fits, columns = fits[new], columns[new]
        products = (self.weights[fits] * self.x[:, columns].T) @ self.x
        for earlier in self.entered:
            products -= earlier[fits, columns, None] * earlier[fits]
        root = np.sqrt(self.information[fits, columns, None])
        step = np.zeros_like(self.score)
        step[fits] = products / root
        self.score[fits] -= step[fits] * self.score[fits, columns, None] / root
        self.information -= step**2
        self.entered.append(step)
