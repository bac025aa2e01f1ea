"""One outcome of a trial, as a number for each patient, and the chance that it was observed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyitr._data.columns import Floats, Mask
from pyitr._data.design import Design
from pyitr._data.outcomes import Kind, Outcome, level_numbers
from pyitr._data.patients import Patients
from pyitr._stats.glm import fit_glm
from pyitr._stats.nuisance.assignment import fit_assignment
from pyitr._stats.nuisance.selection import choose_terms
from pyitr._stats.nuisance.terms import CandidateTerms
from pyitr._stats.scales import Scale
from pyitr._trial.censoring import restricted_times

_EVIDENCE = 3.0  # in log likelihood, as for censoring
_RIDGE = 1.0  # a standard normal prior on the log ratio of one standard deviation
_LEAST_CHANCE_OF_OUTCOME = 0.05  # so no patient stands for more than 20 who lack an outcome


@dataclass(frozen=True)
class Dropout:
    chance: Floats
    """Each patient's, of having an outcome."""
    unmatched: Mask
    """Who lacks an outcome, as do so nearly all like them that weights stand for under half."""


@dataclass(frozen=True)
class Endpoint:
    """Its models are fitted when first needed, so a forest plot pays for no model of censoring."""

    patients: Patients
    """With this outcome."""
    candidates: CandidateTerms
    """Terms for the nuisance models: the covariates and `adjust`."""
    scale: Scale
    sign: int
    """1 if a higher outcome, or a longer time, is better. Else -1."""

    @property
    def outcome(self) -> Outcome:
        return self.patients.outcome

    @cached_property
    def seen(self) -> Mask:
        return self.outcome.seen

    @cached_property
    def values(self) -> Floats:
        """Their mean is the absolute measure: a mean, a risk, a rate or a restricted mean time."""
        if self.scale.horizon is not None:
            return restricted_times(self.patients, self.scale.horizon, self.candidates)
        if self.outcome.kind == "count":
            return _linearised_rates(self.patients, self.candidates)
        return self.outcome.values

    @cached_property
    def benefit(self) -> Floats:
        """`values`, turned so that higher is better. NaN where the outcome is missing."""
        return self.sign * self.values

    @cached_property
    def dropout(self) -> Dropout:
        """By a model within each arm.

        The strata are left to the outcome model: in a small one, an arm may have no outcome at all.
        """
        patients, seen, chance = self.patients, self.seen, np.ones(self.patients.n)
        design = Design(clusters=patients.design.clusters, weights=patients.design.weights)
        unmatched = np.zeros(patients.n, np.bool_)
        for arm in np.unique(patients.arms.codes[~seen]):
            rows = patients.arms.codes == arm
            fitted = fit_assignment(self.candidates, seen.astype(np.intp), 2, design, rows)[1]
            least = min(_LEAST_CHANCE_OF_OUTCOME, seen[rows].mean())
            chance[rows], unmatched[rows] = (
                np.maximum(fitted[:, 1], least),
                fitted[:, 1] < least / 2,
            )
        return Dropout(chance, unmatched & ~seen)

    @property
    def seen_chance(self) -> Floats:
        return self.dropout.chance

    @property
    def bounds(self) -> tuple[float, float]:
        return outcome_range(self.outcome.kind, level_numbers(self.outcome.levels), self.scale)

    def free_of_any_event(self) -> "Endpoint":
        """Under competing risks: the time to the first event of either kind."""
        outcome = self.outcome
        assert outcome.event is not None and outcome.competing is not None
        either = replace(outcome, event=outcome.event | outcome.competing, competing=None)
        return replace(self, patients=self.patients.with_outcome(either))


def outcome_range(
    kind: Kind, levels: Sequence[float] | Floats, scale: Scale
) -> tuple[float, float]:
    """Of the absolute measure. A weighted estimate in a small group can stray outside it."""
    if kind == "ordered":
        return levels[0], levels[-1]
    if kind == "continuous":
        return -np.inf, np.inf
    return 0.0, 1.0 if kind == "binary" else scale.horizon or np.inf


def _linearised_rates(patients: Patients, candidates: CandidateTerms) -> Floats:
    """r + (y - r t) / E(t | x, arm), for y events in time t at risk, and the arm's crude rate r.

    Given the covariates its mean is the rate E(y | x) / E(t | x), by the linearisation of a ratio
    (Cochran, 1977, chapter 6). Unlike y / t, it does not let a short exposure dominate.
    """
    outcome, design = patients.outcome, patients.design
    exposure = np.ones(patients.n) if outcome.exposure is None else outcome.exposure
    rates = np.full(patients.n, np.nan)
    for arm in range(len(patients.arms.labels)):
        rows = (patients.arms.codes == arm) & outcome.seen
        weights = np.ones(rows.sum()) if design.weights is None else design.weights[rows]
        events, time = outcome.values[rows], exposure[rows]
        expected = np.average(time, weights=weights)
        relative = np.where(rows, exposure / expected, 0)[:, None]
        clustered = Design(clusters=design.clusters)
        terms = choose_terms(candidates, relative - 1, _EVIDENCE, rows=rows, design=clustered)
        if terms.matrix.size and np.ptp(time) > 0:
            matrix, ridge = terms.matrix[rows], terms.ridge(_RIDGE)
            fit = fit_glm(matrix, time / expected, "poisson", weights=weights, ridge=ridge)
            expected *= np.exp(fit.coefficients[0, 0] + matrix @ fit.coefficients[0, 1:])
        crude = (weights @ events) / (weights @ time)
        rates[rows] = crude + (events - crude * time) / expected
    return rates
