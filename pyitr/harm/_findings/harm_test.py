"""Is any group harmed? A score test in each group and arm, allowing for all of them.

The model is fitted to one arm and the control without the arm, giving means μ. For a group g, r is
its members' indicator of the drug, less its projection on g and on the model's terms. Then
S = Σ w r (y - μ) has mean 0 if the drug does nothing in g, whatever it does elsewhere, variance
Σ w² r² var(y), and third cumulant Σ w³ r³ κ₃(y). It rests on the group's own patients, so a
straight line through others cannot make or hide a harm.

The p-values are adjusted by the joint normal distribution of the scores.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, stdtr

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._stats.multiplicity import adjusted_p
from pyitr._stats.resampling import random_stream
from pyitr.harm._findings.groups import RiskGroups
from pyitr.harm._model.evidence import wide_inverse
from pyitr.harm._model.fitting import Fitter
from pyitr.harm._numerics import normal_score

WEIGHT_OF_ALL_PATIENTS = 1 / 3
"""The share of the 5% that goes to harm in the whole trial. The groups share the rest."""
_MOST_CORRELATED = 400  # with more tests, Bonferroni's bound is used
_ENTRIES_AT_ONCE = 1 << 22
_NO_VARIANCE = 1e-8  # of what there was before the projection


@dataclass(frozen=True)
class HarmTest:
    """Arrays are arms compared by groups."""

    z: Floats
    """Normal scores, larger for more harm."""
    tested: Mask
    p_adjusted: Floats
    strongest: tuple[int, int]

    @property
    def p(self) -> float:
        return float(self.p_adjusted.min())


@dataclass(frozen=True)
class _Null:
    """One arm and the control, with no effect of the drug."""

    fitter: Fitter
    treated: Floats
    x: Floats
    mean: Floats
    dispersion: float


def harm_test(
    fitter: Fitter, chosen: Integers, groups: RiskGroups, dispersion: float, seed: int
) -> HarmTest:
    """The first of `groups` is all patients. Those with too few events are not tested."""
    patterns, arms = fitter.patterns, fitter.layout.compared()
    shape = len(arms), len(groups.codes)
    correlated = shape[0] * shape[1] <= _MOST_CORRELATED
    z, tested = np.zeros(shape), np.zeros(shape, np.bool_)
    influence = np.zeros((*shape, len(patterns.y) * correlated))
    step = max(1, _ENTRIES_AT_ONCE // len(patterns.y))
    for at, arm in enumerate(arms):
        rows = (patterns.arm == arm) | (patterns.arm == 0)
        null = _fit_null(fitter.take(rows), arm, chosen, dispersion)
        for first in range(0, shape[1], step):
            some = groups.take(range(shape[1])[first : first + step])
            place = at, slice(first, first + step)
            z[place], varies, parts = _scores(null, some.members(null.fitter.patterns))
            tested[place] = varies & ~some.too_few(fitter.measure, patterns, arm, patterns.y)[0]
            if correlated:
                influence[place][:, rows] = parts

    weights = np.where(tested, 1 - WEIGHT_OF_ALL_PATIENTS, 0) / max(tested[:, 1:].sum(), 1)
    weights[:, 0] = tested[:, 0] * WEIGHT_OF_ALL_PATIENTS / max(tested[:, 0].sum(), 1)
    weights, bound = weights[tested] / (weights.sum() or 1), np.full(shape, np.inf)
    p, adjusted = ndtr(-z[tested]), np.ones(shape)
    adjusted[tested] = np.minimum(p / weights, 1)
    if correlated:
        unit = influence[tested] / np.linalg.norm(influence[tested], axis=1, keepdims=True)
        adjusted[tested] = adjusted_p(
            p, unit @ unit.T, random_stream(seed, "harm test"), weights=weights
        )
    bound[tested] = log_ndtr(-z[tested]) - np.log(weights)  # which cannot underflow to a tie
    strongest = divmod(int(bound.argmin()), shape[1])
    return HarmTest(np.where(tested, z, 0), tested, adjusted, strongest)


def _fit_null(fitter: Fitter, arm: int, chosen: Integers, dispersion: float) -> _Null:
    measure, patterns = fitter.measure, fitter.patterns
    if measure.single_arm:
        mean = np.full(len(patterns.y), measure.sign * measure.threshold)
        return _Null(fitter, np.ones(len(mean)), np.empty((len(mean), 0)), mean, dispersion)
    x = fitter.layout.without_arms(fitter.x, chosen)
    beta = fitter.solve(x, firth=False, tolerance=1e-6).coefficients[0]
    return _Null(fitter, (patterns.arm == arm) * 1.0, x, fitter.expected(x, beta), dispersion)


def _scores(null: _Null, members: Mask) -> tuple[Floats, Mask, Floats]:
    """Each group's normal score, whether it can vary, and its rows' parts in its deviation."""
    fitter, mean, inside = null.fitter, null.mean, members.astype(np.float64)
    measure, patterns, weights = fitter.measure, fitter.patterns, fitter.weights
    variance, residuals = measure.variance(mean), patterns.y - mean
    information = weights * variance
    r = inside * null.treated
    whole = r @ information
    if not measure.single_arm and information.any():
        r -= inside * (whole / np.maximum(inside @ information, 1e-300))[:, None]
        r -= r @ (null.x * information[:, None]) @ wide_inverse(null.x, information) @ null.x.T
    score, squares = r @ (weights * residuals), r * r
    varies = squares @ information > _NO_VARIANCE * np.maximum(whole, 1e-100)

    # The model's variances are scaled to the group's own, which guards against a poor fit there.
    twice = weights * patterns.weight
    own = inside @ (twice * measure.excess_variance(patterns.y, mean, null.dispersion))
    modelled = np.maximum(inside @ (twice * variance), 1e-300)
    spread = squares @ (twice * variance) * own / modelled
    thrice = twice * patterns.weight
    if measure.is_likelihood:
        third = (squares * r) @ (thrice * measure.third_cumulant(mean))
        third *= own / modelled * null.dispersion
    else:
        third = (squares * r) @ thrice * (inside @ (twice * residuals**3))
        third /= np.maximum(inside @ twice, 1e-300)
    varies &= spread > 0
    error = np.sqrt(np.where(varies, spread, np.inf))
    z = normal_score(
        measure.sign * score / error, measure.sign * third / np.maximum(error, 1e-90) ** 3
    )

    if patterns.unit is not None or not measure.is_likelihood:
        # The sandwich allows for clusters and unequal variances, but few events can make it tiny.
        # So the more cautious of the two scores stands.
        squares = np.square(patterns.by_unit((r * (weights * residuals)).T)).sum(axis=0)
        units = patterns.copies.sum()
        squares *= units / max(units - (1 if patterns.clustered else null.x.shape[1]), 1)
        robust = measure.sign * score / np.sqrt(np.where(squares > 0, squares, np.inf))
        if measure.single_arm and not patterns.robust:
            n = inside @ patterns.count
            varies &= robust**2 < n * (1 - _NO_VARIANCE)
            z = robust = _as_student(robust, n)
        z = np.where(np.abs(robust) < np.abs(z), robust, z)
    return z, varies, r * np.sqrt(twice * variance)


def _as_student(z: Floats, n: Floats) -> Floats:
    """The residuals from the threshold include the effect. This gives the t test's normal score."""
    freedom = np.maximum(n - 1, 1)
    t = z * np.sqrt(freedom / np.maximum(n - z**2, 1e-12))
    return -np.sign(t) * ndtri(np.maximum(stdtr(freedom, -np.abs(t)), 1e-300))
