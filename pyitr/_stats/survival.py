"""Survival and cumulative incidence curves, and the log-rank test, as R's survival package."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._stats.levels import Z
from pyitr._stats.tests import NO_TEST, Interval, Test

_HALF = 1e-8
"""How near a curve must be to one half to count as lying on it."""


@dataclass(frozen=True)
class Curve:
    """A step function, with an entry for each distinct time of an event or of censoring."""

    times: Floats
    values: Floats
    """From that time on: the share without the event, or with it if `is_incidence`."""
    errors: Floats
    at_risk: Integers
    """Patients whose time is at least that. Never weighted."""
    censored: Mask
    is_incidence: bool = False

    def at(self, times: ArrayLike) -> Floats:
        steps = np.append(0.0 if self.is_incidence else 1.0, self.values)
        return steps[np.searchsorted(self.times, times, side="right")]

    def number_at_risk(self, times: ArrayLike) -> Integers:
        return np.append(self.at_risk, 0)[np.searchsorted(self.times, times)]

    def limits(self) -> tuple[Floats, Floats]:
        """Pointwise 95% limits from the error of the logarithm, survfit's default. NaN at 0."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            factor = np.where(self.values > 0, np.exp(Z * self.errors / self.values), np.nan)
        return self.values / factor, np.minimum(self.values * factor, 1)

    def median(self) -> Interval:
        """Where the curve and its limits cross one half (Brookmeyer and Crowley), else NaN."""
        lower, upper = self.limits()
        curves = [self.values, lower, upper]
        if self.is_incidence:
            curves = [1 - self.values, 1 - upper, 1 - lower]
        return Interval(*map(self._crossing, curves))

    def _crossing(self, falling: Floats) -> float:
        """The middle of a stretch at exactly one half, as R prints it."""
        reached, passed = falling < 0.5 + _HALF, falling < 0.5 - _HALF
        if not reached.any():
            return np.nan
        first = reached.argmax()
        return float(self.times[first] + self.times[passed.argmax() if passed.any() else first]) / 2


class _LifeTable(NamedTuple):
    """The life table: by distinct time, but for `place`, which is each patient's row in it."""

    times: Floats
    place: Integers
    at_risk: Floats
    hazard: Floats
    """Of the event of interest."""
    any_hazard: Floats
    before: Floats
    """The share that is free of every event just before the time."""

    @classmethod
    def of(cls, time: Floats, event: Mask, ended: Mask, weights: Floats) -> "_LifeTable":
        times, place = np.unique(time, return_inverse=True)
        at_risk = np.maximum(_from_end(np.bincount(place, weights)), 1e-300)
        hazard = np.bincount(place, weights * event) / at_risk
        any_hazard = np.minimum(np.bincount(place, weights * ended) / at_risk, 1)
        before = np.append(1, np.cumprod(1 - any_hazard))[:-1]
        return cls(times, place, at_risk, hazard, any_hazard, before)

    @property
    def incidence(self) -> Floats:
        return np.cumsum(self.before * self.hazard)

    @property
    def per_survivor(self) -> Floats:
        """1 / (1 - any_hazard), or 0 where nobody is left."""
        left = 1 - self.any_hazard
        return (left > 1e-12) / np.maximum(left, 1e-12)


def kaplan_meier(time: Floats, event: Mask, weights: Floats | None = None) -> Curve:
    """With Greenwood's errors, or under weights the infinitesimal jackknife's, as survfit."""
    if weights is not None:
        found = aalen_johansen(time, event, np.zeros(len(time), np.bool_), weights)
        survival = np.where(found.values < 1 - 1e-12, 1 - found.values, 0.0)
        return Curve(found.times, survival, found.errors, found.at_risk, found.censored)
    ordered, ended = np.sort(time), np.sort(time.compress(event))
    edges = np.concatenate([[True], ordered[1:] > ordered[:-1], [len(time) > 0]]).nonzero()[0]
    times, at_risk, leaving = ordered[edges[:-1]], len(time) - edges[:-1], edges[1:] - edges[:-1]
    events = np.bincount(times.searchsorted(ended), minlength=len(times))
    survival = np.cumprod(1 - events / at_risk, dtype=np.float64)
    greenwood = np.cumsum(events / (at_risk * np.maximum(at_risk - events, 1)))
    return Curve(times, survival, survival * np.sqrt(greenwood), at_risk, events < leaving)


def aalen_johansen(
    time: Floats, event: Mask, competing: Mask, weights: Floats | None = None
) -> Curve:
    """The cumulative incidence F(t) = sum of S(u-) h(u) over u <= t, where S is of any event.

    Errors are the infinitesimal jackknife's, which is the delta method for multinomial counts at
    each time: dF(t) = sum of S(u-) dh(u) - (F(t) - F(u)) dh_any(u) / (1 - h_any(u)). Without
    competing events or weights that is Greenwood's formula.
    """
    event = event.astype(np.bool_)
    ended, weights = event | competing, np.ones(len(time)) if weights is None else weights
    table = _LifeTable.of(time, event, ended, weights)
    place, incidence, squares = table.place, table.incidence, weights**2
    # A patient's influence on F(t) is a - F(t) b. Those still at risk share one a and one b.
    by_any = table.per_survivor / table.at_risk
    by_event = table.before / table.at_risk
    shared_b = -np.cumsum(by_any * table.any_hazard)
    shared_a = -np.cumsum(by_event * table.hazard + incidence * by_any * table.any_hazard)
    b = shared_b[place] + ended * by_any[place]
    a = shared_a[place] + event * by_event[place] + ended * (incidence * by_any)[place]
    aa, ab, bb = (np.bincount(place, squares * it).cumsum() for it in (a * a, a * b, b * b))
    staying = np.append(_from_end(np.bincount(place, squares)), 0)[1:]
    variance = aa - 2 * incidence * ab + incidence**2 * bb
    variance = variance + staying * (shared_a - incidence * shared_b) ** 2
    return Curve(
        table.times,
        incidence,
        np.sqrt(np.maximum(variance, 0)),
        _from_end(np.bincount(place)),
        np.bincount(place, ~ended) > 0,
        is_incidence=True,
    )


def restricted_pseudo_values(
    time: Floats,
    event: Mask,
    horizon: float,
    competing: Mask | None = None,
    weights: Floats | None = None,
) -> Floats:
    """Each patient's time without the event up to the horizon, allowing for censoring.

    They are the infinitesimal jackknife's, as survival::pseudo. Their mean is the horizon less
    the area under the cumulative incidence, which stays level after the last patient's time.
    """
    ended = event if competing is None else event | competing
    weights = np.ones(len(time)) if weights is None else weights
    table = _LifeTable.of(time, event, ended, weights)
    lost = np.maximum(horizon - table.times, 0) * table.before
    lost_later = np.append(_from_end(lost * table.hazard), 0)
    by_event = lost / table.at_risk
    by_any = lost_later[1:] * table.per_survivor / table.at_risk
    expected = np.cumsum(by_event * table.hazard - by_any * table.any_hazard)
    influence = event * by_event[table.place] - ended * by_any[table.place] - expected[table.place]
    return horizon - lost_later[0] - weights.sum() * influence


def log_rank(
    time: Floats,
    event: Mask,
    groups: Integers | Mask,
    strata: Integers | None = None,
    counts: Floats | None = None,
) -> Test:
    """As survdiff. The statistic is a chi-square; `log_rank_excess` has the direction."""
    excess, covariance = log_rank_excess(time, event, groups, strata, counts)
    freedom = int(np.linalg.matrix_rank(covariance, tol=1e-9)) if len(excess) > 1 else 0
    if freedom == 0:
        return NO_TEST
    statistic = float(excess @ np.linalg.pinv(covariance, 1e-10, hermitian=True) @ excess)
    return Test(statistic, freedom, float(special.chdtrc(freedom, statistic)))


def log_rank_excess(
    time: Floats,
    event: Mask,
    groups: Integers | Mask,
    strata: Integers | None = None,
    counts: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Observed less expected events in each group, in sorted order, and their covariance.

    `counts` says how many patients each row stands for.
    """
    counts = np.ones(len(time)) if counts is None else counts
    levels, codes = np.unique(groups, return_inverse=True)
    times, place = np.unique(time, return_inverse=True)
    keys, moment = np.unique(
        place + (0 if strata is None else strata * len(times)), return_inverse=True
    )
    cells, shape = moment * len(levels) + codes, (len(keys), len(levels))
    leaving = np.bincount(cells, counts, shape[0] * shape[1]).reshape(shape)
    events = np.bincount(cells, counts * event, shape[0] * shape[1]).reshape(shape)
    later = np.vstack([_from_end(leaving), np.zeros(len(levels))])
    stratum = keys // max(len(times), 1)
    at_risk = later[:-1] - later[np.searchsorted(stratum, stratum, side="right")]
    n, deaths = np.maximum(at_risk.sum(axis=1), 1e-300), events.sum(axis=1)
    shares, spread = at_risk / n[:, None], deaths * (n - deaths) / np.maximum(n - 1, 1)
    covariance = np.diag(spread @ shares) - shares.T * spread @ shares
    return events.sum(axis=0) - deaths @ shares, covariance


def _from_end(values: np.ndarray) -> np.ndarray:
    return values[::-1].cumsum(axis=0)[::-1]
