"""Cox's partial likelihood with strata and weights, and Efron's method for ties, as R's coxph.

Therneau and Grambsch (2000), Modeling Survival Data, sections 3.3, 4.5 and 7.3.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._stats.regression.model import Contributions, Model, Point


@dataclass(frozen=True)
class _RiskSets:
    predictor: Floats
    risk: Floats
    """By patient, as `predictor`: its exponential."""
    totals: Floats
    """By event: the weighted sum of `risk` over those at risk."""
    means: Floats
    """By event: the mean of x in that sum."""


class Cox(Model):
    """Inside, patients are sorted by stratum and falling time, so that a risk set is a run."""

    def __init__(
        self, x: Floats, time: Floats, event: Mask, weights: Floats, strata: Integers | None = None
    ) -> None:
        n, self.size = x.shape
        self._order = order = np.argsort(-time) if strata is None else np.lexsort((-time, strata))
        self._x = np.subtract(x.take(order, axis=0), np.ones(n) @ x / n, order="F")
        self._event, self._weights = event[order], weights[order]
        ends_time = np.append(np.diff(time[order]) != 0, True)
        self._band = None
        if strata is not None:
            same_stratum = np.append(np.diff(strata[order]) == 0, False)
            self._band = np.asfortranarray([np.ones(n), -1.0 * same_stratum])
            ends_time |= ~same_stratum
        self._events = np.flatnonzero(self._event)
        ends = np.flatnonzero(ends_time)
        self._last_at_risk = ends[np.searchsorted(ends, self._events)]
        # Events at one time in one stratum are a tie. The kth of d sees k / d of the tie gone.
        sizes = np.bincount(self._last_at_risk)
        self._tie_sizes = sizes[sizes > 0]
        self._tie_starts = self._tie_sizes.cumsum() - self._tie_sizes
        self._tied = len(self._tie_starts) < len(self._events)
        self._ties = np.repeat(self._tie_sizes, self._tie_sizes)
        self._first_of_tie = first = np.repeat(self._tie_starts, self._tie_sizes)
        self._gone = (np.arange(len(self._events)) - first) / self._ties
        self._event_weights = self._over_tie(self._weights[self._events]) / self._ties

    def _over_tie(self, by_event: Floats) -> Floats:
        if not self._tied:
            return by_event
        if by_event.ndim == 1:
            return np.bincount(self._first_of_tie, by_event)[self._first_of_tie]
        return np.add.reduceat(by_event.T, self._tie_starts, -1).repeat(self._tie_sizes, -1).T

    def _running_sum(self, values: Floats, backwards: bool = False) -> Floats:
        """Within strata it is a bidiagonal solve: differences of one long sum would lose digits."""
        if self._band is not None and values.size:  # SciPy's wrapper crashes on an empty matrix
            return lapack.dtbtrs(self._band, values, "L", "T" if backwards else "N", "U")[0]
        return values[::-1].cumsum(axis=0)[::-1] if backwards else values.cumsum(axis=0)

    def _risk_sets(self, coefficients: Floats) -> _RiskSets:
        predictor = self._x @ coefficients
        risk = np.exp(predictor)
        terms = np.empty((len(risk), self.size + 1), order="F")
        terms[:, 0] = self._weights * risk
        np.multiply(self._x, terms[:, :1], out=terms[:, 1:])
        sums = _rows(self._running_sum(terms), self._last_at_risk)
        if self._tied:
            sums -= self._gone[:, None] * self._over_tie(_rows(terms, self._events))
        return _RiskSets(predictor, risk, sums[:, 0], sums[:, 1:] / sums[:, :1])

    def _while_at_risk(self, by_event: Floats) -> Floats:
        """For each patient, the sum of the rows of the events at which the patient was at risk."""
        placed = np.zeros((len(self._x), *by_event.shape[1:]), order="F")
        placed[self._last_at_risk] = self._over_tie(by_event)
        sums = self._running_sum(placed, backwards=True)
        if self._tied:
            sums[self._events] -= self._over_tie((self._gone * by_event.T).T)
        return sums

    def _expected(self, sets: _RiskSets) -> Floats:
        return sets.risk * self._while_at_risk(self._event_weights / sets.totals)

    def at(self, coefficients: Floats) -> Point:
        sets = self._risk_sets(coefficients)
        expected = self._weights * np.maximum(self._expected(sets), 0)
        observed = self._weights * self._event
        spread = self._x * np.sqrt(expected)[:, None]
        means = sets.means * np.sqrt(self._event_weights)[:, None]
        return Point(
            float(observed @ sets.predictor - self._event_weights @ np.log(sets.totals)),
            (observed - expected) @ self._x,
            spread.T @ spread - means.T @ means,
        )

    def expected_events(self, coefficients: Floats) -> Floats:
        """Each patient's cumulative hazard. The event less this is the martingale residual."""
        return self._unsorted(self._expected(self._risk_sets(coefficients)))

    def contributions(self, coefficients: Floats) -> Contributions:
        """The scores are the integrals of (x - mean(t)) dM(t), of Lin and Wei (1989)."""
        sets = self._risk_sets(coefficients)
        expected = np.maximum(self._expected(sets), 0)
        hazards = (self._event_weights / sets.totals)[:, None]
        owed = self._x * expected[:, None]
        owed -= sets.risk[:, None] * self._while_at_risk(hazards * sets.means)
        scores = -owed
        tie_means = self._over_tie(sets.means) / self._ties[:, None]
        scores[self._events] += self._x[self._events] - tie_means
        return Contributions(
            self._unsorted(scores * self._weights[:, None]),
            self._unsorted(owed / np.where(expected > 0, expected, 1)[:, None]),
            self._unsorted(expected * self._weights),
        )

    def _unsorted(self, values: Floats) -> Floats:
        restored = np.empty_like(values)
        restored[self._order] = values
        return restored


def _rows(matrix: Floats, rows: Integers) -> Floats:
    """Of a column-major matrix, for which this is several times quicker than indexing."""
    return matrix.T.take(rows, axis=1).T
