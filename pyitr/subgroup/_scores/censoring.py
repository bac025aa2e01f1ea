"""Turns censored times into outcomes whose mean is the restricted mean time.

For an outcome Y that is known once the patient has had an event or reached the horizon,

    Y* = (Δ Y + (1 - Δ) Q(T)) / G(T) - Σ_{t_k <= T} Q(t_k) (1 / G(t_k) - 1 / G(t_{k-1})).

Δ is 1 if Y is known, t_k are the times of censoring that the patient was at risk of, G is the
patient's chance of staying uncensored, and Q(t) is the mean of Y among those still at risk after t.
This is augmented inverse-probability-of-censoring weighting (Robins and Rotnitzky, 1992), written
as the transformation of Rubin and van der Laan (2007). The augmentation gives a censored patient
credit for the time seen. At a tied time, events come before censoring.
"""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.design import Design
from pyitr._data.patients import Patients
from pyitr._stats.glm import fit_glm
from pyitr._stats.nuisance.selection import choose_terms
from pyitr._stats.nuisance.terms import Candidates

_LEAST_UNCENSORED_CHANCE = 0.01  # so no patient stands for more than 100
# Patients whose log hazards of censoring round alike share one curve, so the cost stays linear.
_RISK_STEP = 0.02
_RISK_RANGE = 5.0
_RIDGE = 1.0  # a standard normal prior on the log hazard ratio of one standard deviation
_EVIDENCE = 3.0  # in log likelihood: weights that follow noise cost precision
_STRATA_DIFFER = 2.5  # standard errors, which is about the same evidence


@dataclass(frozen=True)
class RestrictedTimes:
    """Y* for each patient, and NaN if the time is missing."""

    without_event: Floats
    """The horizon less the time lost to the event of interest (Andersen, 2013)."""
    without_any_event: Floats
    """Competing events end it too. If there are none, the two are the same."""


def restricted_times(patients: Patients, horizon: float, candidates: Candidates) -> RestrictedTimes:
    """Censoring is modelled within each arm: on `adjust`, and on the strata and other covariates
    if they clearly predict it. If nothing does, an arm's mean is that of its Kaplan-Meier or
    Aalen-Johansen curve."""
    outcome, arms, design = patients.outcome, patients.arms, patients.design
    assert outcome.event is not None
    ended = outcome.event if outcome.competing is None else outcome.event | outcome.competing
    names = candidates.covariates.names
    terms = enumerate(candidates.basis.design.terms)
    forced = [at for at, term in terms if names[term.covariate] in patients.adjust.names]
    corrected = np.full((2, patients.n), np.nan)
    for arm in range(len(arms.labels)):
        rows = (arms.codes == arm) & outcome.seen
        times = np.minimum(outcome.values[rows], horizon)
        censored, last = ~ended[rows] & (times < horizon), times.max()
        # `choose_scale` has checked that the last are censored only round-off before the horizon.
        times[censored & (times == last)] = horizon
        censored &= times < horizon
        known = np.array([np.where(outcome.event[rows], times, horizon), times])
        if censored.any():
            weights = np.ones(len(times)) if design.weights is None else design.weights[rows]
            censoring = _Censoring.of(times, censored, weights)
            log_risk = _log_risk(censoring, rows, candidates, forced, design)
            known = censoring.transform(known, log_risk)
        corrected[:, rows] = known
    return RestrictedTimes(*corrected)


@dataclass(frozen=True)
class _Censoring:
    """The censoring of one arm, whose distinct times are t_1 < t_2 < ..."""

    times: Floats
    censored: Mask
    weights: Floats
    last_at_risk: Integers
    """For each patient, the last k at which they could have been censored, or 0."""
    count: Floats
    """For each k, the weight censored then."""

    @classmethod
    def of(cls, times: Floats, censored: Mask, weights: Floats) -> "_Censoring":
        order = np.argsort(times)
        distinct, last = np.unique(times[censored]), np.empty(len(times), np.intp)
        last[order] = np.searchsorted(distinct, times[order])
        last += censored
        return cls(times, censored, weights, last, np.bincount(last, weights * censored)[1:])

    def risk_set_sums(self, values: Floats) -> Floats:
        """For each k, the weighted sum over those at risk of censoring then."""
        return np.bincount(self.last_at_risk, self.weights * values)[::-1].cumsum()[-2::-1]

    def baseline_hazard(self, log_risk: Floats) -> Floats:
        """Breslow's (1974) estimate at each k."""
        return self.count / self.risk_set_sums(np.exp(log_risk))

    def expected(self, log_risk: Floats) -> Floats:
        """Each patient's cumulative hazard of censoring."""
        cumulative = np.append(0, self.baseline_hazard(log_risk).cumsum())
        return cumulative[self.last_at_risk] * np.exp(log_risk)

    def transform(self, outcomes: Floats, log_risk: Floats) -> Floats:
        """Y* from Y, both outcomes by patients."""
        hazard, last = self.baseline_hazard(log_risk), self.last_at_risk
        # Whoever is at risk beside those censored keeps some chance of staying.
        greatest = self.count / (self.count + self.weights.min())
        steps = np.round(np.clip(log_risk, -_RISK_RANGE, _RISK_RANGE) / _RISK_STEP).astype(np.int16)
        order = np.argsort(steps, kind="stable")
        alike = np.split(order, 1 + np.flatnonzero(np.diff(steps[order])))

        def inverse_g(rows: Integers) -> Floats:
            """1 / G(t_k) for k = 0, 1, ..., of patients who share a curve."""
            staying = 1 - np.minimum(hazard * np.exp(steps[rows[0]] * _RISK_STEP), greatest)
            return 1 / np.maximum(np.append(1, staying.cumprod()), _LEAST_UNCENSORED_CHANCE)

        inverse = np.empty(len(last))
        for rows in alike:
            inverse[rows] = inverse_g(rows)[last[rows]]
        complete = inverse * ~self.censored
        q = np.zeros((len(outcomes), len(hazard) + 1))
        q[:, 1:] = [self.risk_set_sums(complete * y) for y in outcomes]
        q[:, 1:] /= self.risk_set_sums(complete)
        transformed = inverse * np.where(self.censored, q[:, last], outcomes)
        for rows in alike:
            augmentation = np.cumsum(q * np.diff(inverse_g(rows), prepend=1), axis=1)
            transformed[:, rows] -= augmentation[:, last[rows]]
        return transformed


def _log_risk(
    censoring: _Censoring, rows: Mask, candidates: Candidates, forced: list[int], design: Design
) -> Floats:
    """The log hazard ratio of censoring, by a Cox model chosen on the martingale residuals."""
    censored, log_risk = censoring.censored, np.zeros(len(censoring.times))
    residuals = np.zeros((len(rows), 1))
    residuals[rows, 0] = censored - censoring.expected(log_risk)
    clustered = Design(clusters=design.clusters)
    terms = choose_terms(
        candidates, residuals, _EVIDENCE, rows=rows, design=clustered, forced=forced
    )
    if terms.matrix.size:
        matrix, order = terms.matrix[rows], np.argsort(-censoring.times, kind="stable")
        fit = fit_glm(
            matrix[order],
            censored[order],
            "cox",
            intercept=False,
            time=censoring.times[order],
            weights=censoring.weights[order],
            ridge=terms.ridge(_RIDGE, float(censored.mean())),
        )
        log_risk = (matrix - matrix.mean(axis=0)) @ fit.coefficients[0]
        log_risk = np.clip(log_risk, -_RISK_RANGE, _RISK_RANGE)
    if design.strata is not None:
        log_risk += _log_frailty(censored, censoring.expected(log_risk), design.strata[rows])
    return log_risk


def _log_frailty(censored: Mask, expected: Floats, strata: Integers) -> Floats:
    """Each stratum's log ratio of observed to expected censoring, shrunk by empirical Bayes.

    With gamma frailties of variance θ it is (1 + θ O) / (1 + θ E) (Clayton and Kaldor, 1987). θ
    is by the method of moments, and is 0 unless Dean's (1992) test finds overdispersion.
    """
    observed, due = np.bincount(strata, censored), np.bincount(strata, expected)
    excess, squares = np.sum((observed - due) ** 2 - observed), due @ due
    if excess < _STRATA_DIFFER * np.sqrt(2 * squares):
        return np.zeros(len(strata))
    theta = excess / squares
    return np.log((1 + theta * observed) / (1 + theta * due))[strata]
