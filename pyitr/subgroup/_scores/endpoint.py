"""The outcome as a number for each patient, whose mean is what a rule is valued by."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from pyitr._data.columns import Floats, Label, Mask, plain
from pyitr._data.design import Design
from pyitr._data.outcomes import Kind, level_numbers
from pyitr._data.patients import Patients
from pyitr._stats.glm import fit_glm
from pyitr._stats.nuisance.propensity import Propensity
from pyitr._stats.nuisance.selection import choose_terms
from pyitr._stats.nuisance.terms import CandidateTerms
from pyitr._stats.scales import Effect, Sample, Scale, shortage
from pyitr.subgroup._scores.censoring import restricted_times

_EVIDENCE = 3.0  # in log likelihood, as for censoring
_RIDGE = 1.0


@dataclass(frozen=True)
class Endpoint:
    """What a result needs to know of the outcome and the arms."""

    name: Hashable
    kind: Kind
    sign: int
    """1 if higher is better, else -1."""
    horizon: float | None
    treatment: Hashable
    arms: tuple[Label, ...]
    shortage: str
    """Why there is too little information for a verdict. Empty if there is enough."""
    events: str
    """In words, the events that the rule's value rests on. Empty unless the outcome is a time."""
    missing: int
    """Patients who are analysed although their outcome is missing."""
    propensity: str
    positive: tuple[Label, ...] = ()
    """The levels that count as 1, in a result that has no `Study` to say so."""
    levels: tuple[tuple[Label, float], ...] = ()
    """Of an ordered outcome, each level with the number that it counts as."""
    competing: bool = False
    default_horizon: bool = False
    """Whether the horizon was chosen from the follow-up."""
    incomplete_strata: int = 0
    """How many strata lack an arm."""
    not_compared: int = 0
    """The patients in them."""
    complete_cases: tuple[dict[str, float], ...] = ()
    """If the contrasts are weighted for missing outcomes, each arm's effect without weights."""

    def clip(self, means: Floats) -> Floats:
        """A weighted estimate in a small group can stray outside the outcome's range."""
        if self.kind == "ordered":
            return np.clip(means, self.levels[0][1], self.levels[-1][1])
        if self.kind == "continuous":
            return means
        return np.clip(means, 0, 1 if self.kind == "binary" else self.horizon)


def describe_endpoint(
    patients: Patients,
    sample: Sample,
    scale: Scale,
    sign: int,
    propensity: Propensity,
    compared: Mask,
    complete_cases: list[Effect],
) -> Endpoint:
    outcome, strata = patients.outcome, patients.design.strata
    levels = zip(outcome.levels, level_numbers(outcome.levels).tolist(), strict=True)
    early = ""
    if outcome.event is not None and scale.horizon is not None:
        counted = outcome.event & (outcome.values < scale.horizon)
        sample = replace(sample, outcome=replace(outcome, event=counted))
        early = f"Events before the horizon: {np.count_nonzero(counted):,}."
    return Endpoint(
        name=plain(outcome.name),
        kind=outcome.kind,
        sign=sign,
        horizon=scale.horizon,
        treatment=plain(patients.arms.name),
        arms=patients.arms.labels,
        shortage=shortage(sample.take(compared)),
        events=early,
        missing=int(np.count_nonzero(~outcome.seen)),
        propensity=propensity.description,
        levels=tuple(levels),
        competing=outcome.competing is not None,
        default_horizon=scale.default_horizon,
        incomplete_strata=0 if strata is None else len(np.unique(strata[~compared])),
        not_compared=int(np.count_nonzero(~compared)),
        complete_cases=tuple(
            {"estimate": it.estimate, "lower": it.lower, "upper": it.upper} for it in complete_cases
        ),
    )


def absolute_outcomes(
    patients: Patients, scale: Scale, candidates: CandidateTerms
) -> tuple[Floats, Floats | None]:
    """What a rule's value is the mean of, and the time free of any event if risks compete."""
    outcome = patients.outcome
    if scale.horizon is not None:
        times = restricted_times(patients, scale.horizon, candidates)
        return times.without_event, None if outcome.competing is None else times.without_any_event
    if outcome.kind == "count":
        return _linearised_rates(patients, candidates), None
    return outcome.values, None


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
