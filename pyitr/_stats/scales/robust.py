"""Robust errors and tests under a sample's design."""

import numpy as np
from scipy import special

from pyitr._data.columns import Floats, Integers
from pyitr._stats.regression.model import (
    Contributions,
    Model,
    group_sums,
    independent_columns,
    invert,
    maximise,
)
from pyitr._stats.regression.sandwich import cluster_correction, stratum_correction
from pyitr._stats.scales.sample import Sample

_FEWEST_FOR_WALD = 30
"""Effective patients behind a variance. With a subgroup of 24 patients, Wald's test of a risk
difference gave p < 0.005 in 3% of trials with no interaction."""
_SMALL_ARM = 20
"""Effective patients. With eight an arm, the plain sandwich of a rate ratio erred in 12%."""


def has_small_arm(sample: Sample) -> bool:
    sizes = sample.effective_sizes
    return bool(np.any((sizes > 0) & (sizes < _SMALL_ARM)))


def most_freedom(sample: Sample, units: Integers | None, is_thin: bool) -> Floats:
    """For each arm against control: one less than the smaller arm's size, where that matters.

    The fit passes through an arm's only patient or cluster, which so shows none of its variance.
    """
    sizes = np.full(len(sample.arms.labels), np.inf)
    if is_thin:
        sizes = sample.effective_sizes
    elif units is not None:
        by_arm = (units[sample.arms.codes == arm] for arm in range(len(sizes)))
        sizes[[bool(np.all(it == it[:1])) for it in by_arm]] = 1
    return np.maximum(np.minimum(sizes[0], sizes[1:]) - 1, 0)


def robust_covariance(
    influence: Floats,
    parts: Contributions,
    columns: Integers,
    sample: Sample,
    units: Integers | None,
) -> tuple[Floats, Floats]:
    """Of the coefficients in `columns`, from the patients' influence; and each one's freedom."""
    if units is None:
        by_unit, freedom = _by_patient(influence, parts, sample), np.full(len(columns), np.inf)
    else:
        factors, freedom = cluster_correction(parts, columns, units, sample.design.strata)
        by_unit = group_sums(influence, units) * factors
    return by_unit.T @ by_unit, freedom


def thin_score_p(
    model: Model, count: int, sample: Sample, units: Integers | None, unseen: Floats
) -> float | None:
    """The robust score test that the last `count` coefficients are 0, if few patients carry it.

    Wald's test takes its variance from residuals about a small subgroup's own means, which can
    be near 0. This one takes it from the fit without them (Boos, 1992, Am Stat 46), and adds each
    patient's `unseen` variance. It gives None where Wald's test is sound.
    """
    if units is not None and not unseen.any():
        return None  # the clusters' correction and degrees of freedom do the same work
    fit = maximise(model, held=count)
    point, parts = model.at(fit.coefficients), model.contributions(fit.coefficients)
    tested = independent_columns(point.information)
    tested = tested[tested >= model.size - count]
    efficient = np.eye(model.size)[:, tested] - fit.covariance @ point.information[:, tested]
    scores = parts.scores @ efficient
    by_unit = _by_patient(scores, parts, sample) if units is None else group_sums(scores, units)
    added = parts.centred @ efficient * (parts.variances * np.sqrt(unseen))[:, None]
    variance = by_unit.T @ by_unit + added.T @ added
    unit = max(variance.max(initial=0), 1e-100)
    inverse = invert(variance / unit) / unit
    if not unseen.any():
        squares = (by_unit @ inverse * np.sqrt(unit)) ** 2
        if not squares.any(axis=0).all():
            return np.nan
        # Kish's effective number, of the patients' shares in each coefficient's variance.
        if np.all(1 / ((squares / squares.sum(axis=0)) ** 2).sum(axis=0) >= _FEWEST_FOR_WALD):
            return None
    total = scores.sum(axis=0)
    statistic = max(total @ inverse @ total, 0)
    return float(special.chdtrc(len(tested), statistic)) if len(tested) else np.nan


def many_groups_score_p(model: Model, count: int, sample: Sample, groups: Integers) -> float:
    """The robust score test that the last `count` coefficients are alike in the groups.

    It is Σ U' V^-1 U over the groups, where U is a group's efficient score at the common estimate
    and V the sum of its patients' squares: Breslow and Day's (1980) test, for any model. The groups
    are among the strata, so no column is needed for any of them.
    """
    fit = maximise(model)
    parts = model.contributions(fit.coefficients)
    errors = np.sqrt(np.diag(fit.covariance)[-count:]).clip(1e-300)
    scores = parts.scores @ fit.covariance[:, -count:] / errors
    # A residual over 1 - h, as in HC3 (MacKinnon and White, 1985). With its root, as for one
    # coefficient, the groups' small biases add up, and a Cox model erred in 16%.
    assert sample.design.strata is not None
    factors = stratum_correction(parts, sample.design.strata, sample.copies) ** 2
    if sample.outcome.event is not None:
        # A log-rank variance from d events is too small by about 1 / d.
        events = np.maximum(np.bincount(groups, sample.outcome.event), 2)[groups]
        factors *= np.sqrt(events / (events - 1))
    spread = scores * (factors / np.sqrt(sample.copies))[:, None]
    squares = (spread[:, :, None] * spread[:, None, :]).reshape(sample.n, -1)
    variances, directions = np.linalg.eigh(group_sums(squares, groups).reshape(-1, count, count))
    totals = np.einsum("ga,gad->gd", group_sums(scores, groups), directions)
    # A group with no events, or with one arm, has only round-off.
    informative = variances > 1e-8 * variances.max()
    freedom = informative.sum() - count
    statistic = np.sum(totals[informative] ** 2 / variances[informative])
    return float(special.chdtrc(freedom, statistic)) if freedom > 0 else np.nan


def _by_patient(terms: Floats, parts: Contributions, sample: Sample) -> Floats:
    """Scaled so that their squares sum to the variance of their sum."""
    if sample.counts is not None:
        terms = terms / np.sqrt(sample.counts)[:, None]
    if sample.small_strata and sample.design.strata is not None:
        terms = terms * stratum_correction(parts, sample.design.strata, sample.copies)[:, None]
    return terms * np.sqrt(survey_factor(sample))


def survey_factor(sample: Sample) -> float:
    """n / (n - 1) under sampling weights, as R's survey package has it."""
    n = float(sample.patients.sum())
    return 1.0 if sample.design.weights is None else n / (n - 1)
