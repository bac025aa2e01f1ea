"""Turns censored times into outcomes whose mean is the restricted mean time."""

import numpy as np

from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.covariates import Covariates
from pyitr._errors import InputError
from pyitr._stats.glm import fit_glm
from pyitr._stats.nuisance.terms import Candidates

_LEAST_UNCENSORED_CHANCE = 0.01
# Patients whose log hazards of censoring round alike share one curve, so the cost stays linear.
_RISK_STEP = 0.02
_RISK_RANGE = 5.0
_RIDGE = 1.0
_EVIDENCE = 3.0


def restricted_times(
    times: Floats,
    events: Floats,
    horizon: float,
    arms: Arms,
    covariates: Covariates,
    adjust: Covariates,
) -> Floats:
    """Each patient's time up to the horizon, corrected for censoring within each arm.

    Censoring is modelled on `adjust`, which is among the `covariates`, and on any others that
    clearly predict it. If there are none, an arm's mean is its Kaplan-Meier restricted mean.
    """
    corrected = np.full(len(times), np.nan)
    by_arm = [(arms.codes == arm) & ~np.isnan(times) for arm in range(len(arms.labels))]
    followed = [float(times[rows].max()) for rows in by_arm]
    if horizon > min(followed):
        raise InputError(
            f"horizon={horizon:g} is beyond the follow-up of arm "
            f"{arms.labels[int(np.argmin(followed))]!r}, which ends at {min(followed):g}. "
            "Choose a horizon no later than that."
        )
    for rows in by_arm:
        capped = np.minimum(times[rows], horizon)
        lost = (events[rows] == 0) & (capped < horizon)
        log_risk = _log_risk(capped, lost, covariates.take(rows), adjust)
        corrected[rows] = _correct(capped, lost, log_risk)
    return corrected


def _log_risk(times: Floats, lost: Mask, covariates: Covariates, adjust: Covariates) -> Floats:
    """The log hazard ratio of censoring, by a Cox model."""
    n = len(times)
    if not lost.any():
        return np.zeros(n)
    exposed, _, hazard = _exposure(times, lost, np.zeros(n))
    unexpected = lost - np.append(0, hazard.cumsum())[exposed]
    everyone = np.ones(n, np.bool_)
    terms = Candidates(covariates).choose(
        unexpected[:, None], np.zeros(n, np.intp), everyone, _EVIDENCE
    )
    ridge = np.where(terms.strong, _RIDGE, terms.penalty * lost.mean())
    for at, term in enumerate(terms.basis.design.terms):
        if covariates.specs[term.covariate] in adjust.specs:
            ridge[at] = _RIDGE
    matrix, ridge = terms.matrix[:, np.isfinite(ridge)], ridge[np.isfinite(ridge)]
    if matrix.size == 0:
        return np.zeros(n)
    order = np.argsort(-times, kind="stable")
    fit = fit_glm(
        matrix[order], lost[order], "cox", intercept=False, time=times[order], ridge=ridge
    )
    log_risk = np.clip(
        (matrix - matrix.mean(axis=0)) @ fit.coefficients[0], -_RISK_RANGE, _RISK_RANGE
    )
    return np.round(log_risk / _RISK_STEP) * _RISK_STEP


def _exposure(times: Floats, lost: Mask, log_risk: Floats) -> tuple[Integers, Integers, Floats]:
    """How many moments of censoring each patient met, and each moment's losses and hazard."""
    moments, losses = np.unique(times[lost], return_counts=True)
    exposed = np.searchsorted(moments, times) + lost
    return exposed, losses, losses / _beyond(exposed, np.exp(log_risk))


def _beyond(exposed: Integers, weights: Floats) -> Floats:
    """For each moment of censoring, the sum over those who met it."""
    return np.bincount(exposed, weights)[::-1].cumsum()[-2::-1]


def _correct(times: Floats, lost: Mask, log_risk: Floats) -> Floats:
    """Inverse-probability weighting, augmented by the time expected of those who are still there.

    The augmentation gives a censored patient credit for the time seen, and removes the noise that
    bare weights add. At a tied time, events come before censoring.
    """
    exposed, losses, hazard = _exposure(times, lost, log_risk)
    levels, level_of = np.unique(log_risk, return_inverse=True)
    groups = np.split(np.argsort(level_of, kind="stable"), np.bincount(level_of).cumsum()[:-1])

    def inverse_chance(level: float) -> Floats:
        """One over the chance of getting past 0, 1, 2, ... moments uncensored."""
        staying = 1 - np.minimum(hazard * np.exp(level), losses / (losses + 1))
        return 1 / np.maximum(np.append(1, staying.cumprod()), _LEAST_UNCENSORED_CHANCE)

    weights = np.empty(len(times))
    for level, rows in zip(levels, groups, strict=True):
        weights[rows] = inverse_chance(level)[exposed[rows]]
    complete = weights * ~lost
    expected = np.append(0, _beyond(exposed, complete * times) / _beyond(exposed, complete))
    corrected = weights * np.where(lost, expected[exposed], times)
    for level, rows in zip(levels, groups, strict=True):
        owed = np.cumsum(expected * np.diff(inverse_chance(level), prepend=1))
        corrected[rows] -= owed[exposed[rows]]
    return corrected
