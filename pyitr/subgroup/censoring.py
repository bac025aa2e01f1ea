"""Turns censored times into outcomes whose mean is the restricted mean time."""

import numpy as np

from pyitr.data.arms import Arms
from pyitr.data.columns import Floats, Mask
from pyitr.data.covariates import Covariates
from pyitr.errors import InputError
from pyitr.stats.glm import fit_glm
from pyitr.stats.terms import Candidates

_LEAST_UNCENSORED_CHANCE = 0.01
# Patients whose log hazards of censoring round alike share one curve, so the cost stays linear.
_RISK_STEP = 0.02
_RISK_RANGE = 5.0
_RIDGE = 1.0


def restricted_times(
    times: Floats, events: Floats, horizon: float, arms: Arms, adjust: Covariates
) -> Floats:
    """Each patient's time up to the horizon, corrected for censoring by arm and `adjust`.

    Without `adjust`, the mean in an arm is its Kaplan-Meier restricted mean.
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
        corrected[rows] = _correct(capped, lost, _log_risk(capped, lost, adjust.take(rows)))
    return corrected


def _log_risk(times: Floats, lost: Mask, adjust: Covariates) -> Floats:
    """The log hazard ratio of censoring, by a Cox model."""
    matrix = Candidates(adjust).linear
    if matrix.size == 0 or not lost.any():
        return np.zeros(len(times))
    order = np.argsort(-times, kind="stable")
    fit = fit_glm(
        matrix[order], lost[order], "cox", intercept=False, time=times[order], ridge=_RIDGE
    )
    log_risk = np.clip(matrix @ fit.coefficients[0], -_RISK_RANGE, _RISK_RANGE)
    return np.round(log_risk / _RISK_STEP) * _RISK_STEP


def _correct(times: Floats, lost: Mask, log_risk: Floats) -> Floats:
    """Inverse-probability weighting, augmented by the time expected of those who are still there.

    The augmentation gives a censored patient credit for the time seen, and removes the noise that
    bare weights add. At a tied time, events come before censoring.
    """
    moments, losses = np.unique(times[lost], return_counts=True)
    # How many moments of censoring each patient was exposed to.
    exposed = np.searchsorted(moments, times) + lost

    def beyond(weights: Floats) -> Floats:
        """For each moment, the sum over those exposed to it."""
        return np.bincount(exposed, weights, len(moments) + 1)[::-1].cumsum()[-2::-1]

    hazard = losses / beyond(np.exp(log_risk))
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
    expected = np.append(0, beyond(complete * times) / beyond(complete))
    corrected = weights * np.where(lost, expected[exposed], times)
    for level, rows in zip(levels, groups, strict=True):
        owed = np.cumsum(expected * np.diff(inverse_chance(level), prepend=1))
        corrected[rows] -= owed[exposed[rows]]
    return corrected
