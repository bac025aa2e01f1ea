"""Turns censored times into outcomes whose mean is the restricted mean time.

For an outcome Y that is known once the patient has had an event or reached the horizon,

    Y* = (Δ Y + (1 - Δ) Q(T)) / G(T) - Σ_{t_k <= T} Q(t_k) (1 / G(t_k) - 1 / G(t_{k-1})).

Δ is 1 if Y is known, t_k are the times of censoring that the patient was at risk of, G is the
patient's chance of staying uncensored, and Q(t) is the mean of Y among those still at risk after t.
This is augmented inverse-probability-of-censoring weighting (Robins and Rotnitzky, 1992), written
as the transformation of Rubin and van der Laan (2007). The augmentation gives a censored patient
credit for the time seen. At a tied time, events come before censoring.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.design import Design
from pyitr._data.patients import Patients
from pyitr._stats.glm import fit_glm
from pyitr._stats.nuisance.selection import choose_terms
from pyitr._stats.nuisance.terms import CandidateTerms
from pyitr._stats.regression.model import group_sums

_LEAST_UNCENSORED_CHANCE = 0.01  # so no patient stands for more than 100
# Patients whose log hazards of censoring round alike share one curve, so the cost stays linear.
_RISK_STEP = 0.02
_RISK_RANGE = 5.0
_MOST_CENSORING_TIMES = 1000
"""On each of those curves. Where nothing predicts censoring, the one curve keeps every time."""
_VALUES_IN_CACHE = 2**14
_RIDGE = 1.0  # a standard normal prior on the log hazard ratio of one standard deviation
_EVIDENCE = 3.0  # in log likelihood: weights that follow noise cost precision
_FRAILTY_STEPS = 8
_STRATA_DIFFER = 2.5  # standard errors, which is about the same evidence


def restricted_times(patients: Patients, horizon: float, candidates: CandidateTerms) -> Floats:
    """Y* for the horizon less the time lost to the event of interest (Andersen, 2013).

    Censoring is modelled within each arm: on `adjust`, and on the strata and other covariates if
    they clearly predict it. If nothing does, an arm's mean is that of its Kaplan-Meier or
    Aalen-Johansen curve.
    """
    outcome, arms, design = patients.outcome, patients.arms, patients.design
    assert outcome.event is not None
    ended = outcome.event if outcome.competing is None else outcome.event | outcome.competing
    names = candidates.covariates.names
    terms = enumerate(candidates.basis.design.terms)
    forced = [at for at, term in terms if names[term.covariate] in patients.adjust.names]
    corrected = np.full(patients.n, np.nan)
    for arm in range(len(arms.labels)):
        rows = (arms.codes == arm) & outcome.seen
        times = np.minimum(outcome.values[rows], horizon)
        censored, last = ~ended[rows] & (times < horizon), times.max()
        # `choose_scale` has checked that the last are censored only round-off before the horizon.
        times[censored & (times == last)] = horizon
        censored &= times < horizon
        known = np.where(outcome.event[rows], times, horizon)
        if censored.any():
            weights = np.ones(len(times)) if design.weights is None else design.weights[rows]
            censoring = _Censoring.of(times, censored, weights)
            log_risk = _log_risk(censoring, rows, candidates, forced, design)
            censoring = censoring.coarsened() if log_risk.any() else censoring
            known = censoring.transform(known, log_risk)
        corrected[rows] = known
    return corrected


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
        return cls(times, censored, weights, last, group_sums(weights * censored, last)[1:])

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

    def transform(self, y: Floats, log_risk: Floats) -> Floats:
        """Y* from Y."""
        hazard, last = self.baseline_hazard(log_risk), self.last_at_risk
        # Whoever is at risk beside those censored keeps some chance of staying.
        greatest = self.count / (self.count + self.weights.min())
        steps = np.round(np.clip(log_risk, -_RISK_RANGE, _RISK_RANGE) / _RISK_STEP).astype(np.intp)
        blocks = list(_blocks(steps, max(_VALUES_IN_CACHE // len(hazard), 1)))

        def inverse_g(levels: Integers) -> Floats:
            """1 / G(t_k), for these rounded risks by k = 0, 1, ..."""
            staying = np.ones((len(levels), len(hazard) + 1))
            staying[:, 1:] -= np.minimum(np.outer(np.exp(levels * _RISK_STEP), hazard), greatest)
            return 1 / np.maximum(staying.cumprod(axis=1), _LEAST_UNCENSORED_CHANCE)

        curves, inverse = [inverse_g(levels) for levels, _, _ in blocks], np.empty(len(last))
        for curve, (_, rows, level) in zip(curves, blocks, strict=True):
            inverse[rows] = curve[level, last[rows]]
        complete = inverse * ~self.censored
        q = np.append(0, self.risk_set_sums(complete * y) / self.risk_set_sums(complete))
        transformed = inverse * np.where(self.censored, q[last], y)
        for curve, (_, rows, level) in zip(curves, blocks, strict=True):
            augmentation = np.cumsum(q * np.diff(curve, prepend=1), axis=1)
            transformed[rows] -= augmentation[level, last[rows]]
        return transformed

    def coarsened(self) -> "_Censoring":
        """With each run of neighbouring times of censoring moved to its middle."""
        distinct = np.unique(self.times[self.censored])
        run = -(-len(distinct) // _MOST_CENSORING_TIMES)
        if run == 1:
            return self
        middles = np.minimum((self.last_at_risk - 1) // run * run + run // 2, len(distinct) - 1)
        times = np.where(self.censored, distinct[middles], self.times)
        return _Censoring.of(times, self.censored, self.weights)


def _blocks(steps: Integers, size: int) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Up to `size` distinct steps at a time, with their patients and which of them each has."""
    counts = np.bincount(steps - steps.min())
    levels, ends = steps.min() + np.flatnonzero(counts), np.append(0, counts[counts > 0].cumsum())
    order = np.argsort(steps.astype(np.int16), kind="stable")
    for start in range(0, len(levels), size):
        block = levels[start : start + size]
        rows = order[ends[start] : ends[start + len(block)]]
        yield block, rows, np.searchsorted(block, steps[rows])


def _log_risk(
    censoring: _Censoring, rows: Mask, candidates: CandidateTerms, forced: list[int], design: Design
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
        log_risk += _log_frailty(censoring, log_risk, design.strata[rows])
    return log_risk


def _log_frailty(censoring: _Censoring, log_risk: Floats, strata: Integers) -> Floats:
    """Each stratum's log ratio of observed to expected censoring, shrunk by empirical Bayes.

    With gamma frailties of variance θ it is (1 + θ O) / (1 + θ E) (Clayton and Kaldor, 1987), and
    E is found anew from the frailties until they settle (Klein, 1992). θ is by the method of
    moments, and is 0 unless Dean's (1992) test finds overdispersion.
    """
    observed, frailty = np.bincount(strata, censoring.censored), np.zeros(len(strata))
    for step in range(_FRAILTY_STEPS):
        due = np.bincount(strata, censoring.expected(log_risk + frailty) / np.exp(frailty))
        due *= observed.sum() / due.sum()
        excess, squares = np.sum((observed - due) ** 2 - observed), due @ due
        if step == 0 and excess < _STRATA_DIFFER * np.sqrt(2 * squares):
            break
        theta = max(float(excess), 0) / squares
        frailty = np.log((1 + theta * observed) / (1 + theta * due))[strata]
    return frailty
