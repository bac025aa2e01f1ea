"""Shrunken estimates for overlapping subgroups, from one model of every patient's effect.

As in Wolbers et al. (2025, Stat Methods Med Res 34), a patient's effect is the overall one plus
a term b_j for each subgroup j that the patient is in, the terms have a prior that expects most to
be near 0, and a subgroup's effect is the model's average over its patients. The model is fitted
to the subgroups' own estimates and their joint normal law, so it needs no sampler, and its
estimand is the one beside it in the forest on every scale and under every design:

    estimate of g - centre of its factor = sum over j of (P[g, j] - P[centre, j]) b_j + error,

where P[g, j] is the share of subgroup g that is in j. The prior is a mixture of normals, so the
posterior is one too.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtr, softmax

from pyitr._data.columns import Floats, Integers
from pyitr._stats.levels import LEVEL
from pyitr._stats.regression.model import centre_within
from pyitr._stats.scales import Sample
from pyitr.forest._joint import JointEstimates

# The prior's standard deviations are in standard errors of the overall effect, which is what the
# trial was sized for. At 1, two halves typically differ by 0.7 of that difference's error.
_BACKGROUND = {0.0: 0.7, 0.5: 0.2, 1.5: 0.08, 6.0: 0.02}
"""The standard deviation of every term, and its prior chance."""
_MODIFIERS = (0.75, 0.2, 0.05)
"""The prior chances that none, one or two factors stand out from that background."""
_SMALLEST_SLAB, _SLAB_STEP = 3.0, 3.0
"""Such a factor's is 3, 9, 27, ... as far as the data reach, each half as likely as the last."""
_MOST_IN_PAIRS = 5
"""Pairs are made among the factors that vary most. Others would get next to no weight."""
_THIN = 0.2
"""Levels times the overall variance of a log ratio. Beyond it there are under 20 events a level,
and a mean of the levels' estimates is biased towards no effect."""
_NEGLIGIBLE = 1e-5
_HALVINGS = 14
"""Give a limit to within 0.0002 standard deviations."""


@dataclass(frozen=True)
class _NormalMixture:
    """Of normal laws. The matrices are components by subgroups."""

    weights: Floats
    means: Floats
    variances: Floats

    def summary(self) -> Floats:
        """The mean and the two 95% limits, found by bisection."""
        kept = self.weights > _NEGLIGIBLE
        weights, means = self.weights[kept] / self.weights[kept].sum(), self.means[kept]
        deviations, mean = np.sqrt(np.maximum(self.variances[kept], 1e-300)), weights @ means
        # By Chebyshev's inequality each limit is within 6.4 standard deviations of the mean.
        step = 3.2 * np.sqrt(weights @ (deviations**2 + (means - mean) ** 2))
        limits, shares = mean + np.outer([-1, 1], step), np.array([[LEVEL / 2], [1 - LEVEL / 2]])
        for _ in range(_HALVINGS):
            step /= 2
            below = weights @ ndtr((limits[:, None] - means) / deviations)
            limits += np.where(below < shares, step, -step)
        return np.vstack([mean, limits])


def shrunken(estimates: JointEstimates, arm: int, sample: Sample, is_ratio: bool) -> Floats:
    """The posterior mean, lower and upper limit by subgroups. `arm` does not count control."""
    values, unit = estimates.values[arm], estimates.errors[arm, 0]
    if np.isnan(values[0]):
        return np.full((3, len(values)), np.nan)
    covariance = estimates.covariance_of(arm)
    centring = _centring(estimates, arm, is_ratio)
    members = estimates.members
    shared = np.zeros((members.count, members.count))
    for rows in members.blocks():
        block = members.spread(1.0, rows)
        shared += block * sample.weights[rows] @ block.T
    shares = shared[:, 1:] / np.maximum(shared[:, :1], 1e-300)
    departures = shares - centring @ shares

    factor_of = np.repeat(np.arange(len(estimates.factors)), list(map(len, estimates.factors)))
    differences, blocks = _differences(estimates, arm)
    found = _posterior(
        differences @ np.nan_to_num(values) / unit,
        estimates.steadied(differences @ covariance @ differences.T, blocks) / unit**2,
        differences @ shares,
        blocks,
        factor_of,
        departures,
    )
    centres = centring @ np.nan_to_num(values)
    centre_variances = (centring @ covariance * centring).sum(axis=1)
    if estimates.clusters is None:
        shift, explained = _chance_imbalance(estimates, arm, centring, sample)
        centres, centre_variances = centres - shift, centre_variances * (1 - explained)
    means, variances = centres + unit * found.means, centre_variances + unit**2 * found.variances
    summary = _NormalMixture(found.weights, means, variances).summary()
    return np.where(shared[:, 0] > 0, summary, np.nan)


def _centring(estimates: JointEstimates, arm: int, is_ratio: bool) -> Floats:
    """Subgroups by subgroups: the mean of estimates towards which each is shrunk.

    It is the overall effect, but for a ratio the precision-weighted mean of the factor's levels:
    a constant odds or hazard ratio is further from 1 within prognostic levels than across them.
    """
    values, errors = estimates.values[arm], estimates.errors[arm]
    centring = np.zeros((len(values), len(values)))
    centring[:, 0] = 1
    for rows in estimates.factors:
        known = rows[~np.isnan(values[rows])]
        if is_ratio and len(known) > 1 and len(known) * errors[0] ** 2 <= _THIN:
            centring[rows, 0] = 0
            centring[np.ix_(rows, known)] = errors[known] ** -2 / np.sum(errors[known] ** -2)
    return centring


def _differences(estimates: JointEstimates, arm: int) -> tuple[Floats, Integers]:
    """Each level less its factor's most precise one, as rows over the subgroups; and the factor."""
    values, errors = estimates.values[arm], estimates.errors[arm]
    identity, differences, blocks = np.eye(len(values)), [], []
    for factor, rows in enumerate(estimates.factors):
        known = rows[~np.isnan(values[rows])]
        known = known[np.argsort(errors[known])]
        differences.append(identity[known[1:]] - identity[known[:1]])
        blocks += [factor] * len(known[1:])
    return np.vstack([identity[:0], *differences]), np.array(blocks, np.intp)


def _posterior(
    observed: Floats,
    noise: Floats,
    design: Floats,
    blocks: Integers,
    factor_of: Integers,
    wanted: Floats,
) -> _NormalMixture:
    """The law of `wanted` @ b, where `observed` ~ N(`design` @ b, `noise`)."""
    if not len(observed):
        return _NormalMixture(np.ones(1), *np.zeros((2, 1, len(wanted))))
    noise = noise + 1e-6 * np.diag(np.diag(noise))
    tested, squares = np.unique(blocks), observed**2 / np.diag(noise)
    strongest = tested[np.argsort(-np.bincount(blocks, squares - 1)[tested], kind="stable")]
    deviations, chances = _prior(strongest, factor_of, float(np.abs(observed).max()))
    means, variances = np.empty((2, len(chances), len(wanted)))
    log_weights = np.log(chances)
    batch = max(1, 2**20 // wanted.size)
    for start in range(0, len(chances), batch):
        part = slice(start, start + batch)
        prior = deviations[part] ** 2
        spread = design * prior[:, None, :]
        root = np.linalg.cholesky(noise + spread @ design.T)
        whiten = np.linalg.inv(root)
        residuals, gains = whiten @ observed, whiten @ (spread @ wanted.T)
        log_roots = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        log_weights[part] -= log_roots + (residuals**2).sum(axis=1) / 2
        means[part] = np.einsum("kd,kdg->kg", residuals, gains)
        variances[part] = prior @ (wanted**2).T - (gains**2).sum(axis=1)
    return _NormalMixture(softmax(log_weights), means, np.maximum(variances, 0))


def _prior(strongest: Integers, factor_of: Integers, reach: float) -> tuple[Floats, Floats]:
    """The mixture: each component's standard deviation of each term, and its chance."""
    count = len(strongest)
    steps = int(np.clip(np.log(max(reach, 1)) / np.log(_SLAB_STEP), 2, 8))
    slabs = _SMALLEST_SLAB * _SLAB_STEP ** np.arange(steps)
    slab_chances = softmax(-np.log(2) * np.arange(steps))
    sets = [((factor, factor), _MODIFIERS[1] / count) for factor in strongest.tolist()]
    for pair in combinations(strongest[:_MOST_IN_PAIRS].tolist(), 2):
        sets.append((pair, _MODIFIERS[2] / (count * (count - 1) / 2)))
    deviations, chances = [np.zeros(len(factor_of))], [_MODIFIERS[0]]
    for factors, chance in sets:
        inside = (factor_of == factors[0]) | (factor_of == factors[1])
        deviations += [inside * slab for slab in slabs]
        chances += list(chance * slab_chances)
    return (
        np.vstack([np.hypot(background, deviations) for background in _BACKGROUND]),
        np.outer(list(_BACKGROUND.values()), chances).ravel(),
    )


def _chance_imbalance(
    estimates: JointEstimates, arm: int, centring: Floats, sample: Sample
) -> tuple[Floats, Floats]:
    """The part of each centre that imbalance in the factors explains, and its share of variance.

    This is what the model's main effects gain. Each imbalance between the arms has mean 0, so the
    centre may be regressed on them without changing what it estimates (Tsiatis et al., 2008, Stat
    Med 27). A James-Stein factor keeps factors that predict nothing from adding noise.
    """
    members, strata = estimates.members, sample.design.strata
    compared = (sample.arms.codes == 0) | (sample.arms.codes == arm + 1)
    weights = sample.weights * compared
    # The arm and the subgroups' indicators, less what the strata and `adjust` explain.
    adjust = centre_within(sample.adjust, weights, strata)
    regress = np.linalg.pinv(adjust * np.sqrt(weights)[:, None]) * np.sqrt(weights)
    treated = centre_within(1.0 * (sample.arms.codes == arm + 1)[:, None], weights, strata)[:, 0]
    treated = weights * (treated - adjust @ (regress @ treated))
    in_strata = members.totals(weights, strata)
    in_strata /= np.maximum(in_strata[0], 1e-300)
    on_adjust = np.reshape([members.totals(it) for it in regress], (len(regress), members.count)).T

    squares, products = np.zeros((2, members.count, members.count))
    imbalance = np.zeros(members.count)
    for rows in members.blocks():
        expected = in_strata if strata is None else in_strata[:, strata[rows]]
        parts = (members.spread(1.0, rows) - expected - on_adjust @ adjust[rows].T) * treated[rows]
        squares += parts @ parts.T
        products += members.spread(estimates.influence[arm], rows) @ parts.T
        imbalance += parts.sum(axis=1)
    sizes, directions = np.linalg.eigh(squares)
    kept = sizes > 1e-9 * len(weights)
    whiten = directions[:, kept] / np.sqrt(sizes[kept])
    slopes = centring @ products @ whiten
    totals = (centring @ estimates.covariance_of(arm) * centring).sum(axis=1)
    explained = np.maximum((slopes**2).sum(axis=1) / np.maximum(totals, 1e-300), 1e-300)
    by_chance = np.count_nonzero(kept) / np.count_nonzero(compared)
    trust = np.maximum(1 - by_chance / explained, 0)
    return trust * (slopes @ (imbalance @ whiten)), trust**2 * explained
