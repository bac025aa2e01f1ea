"""The patients of a subgroup analysis: who is in it, what they got and how they fared."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing, number, one_of
from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Mask
from pyitr._data.covariates import Covariates
from pyitr._data.design import Design
from pyitr._data.outcomes import direction
from pyitr._data.patients import Patients
from pyitr._data.roles import Roles
from pyitr._errors import InputError
from pyitr._run import Progress, Work
from pyitr._stats.nuisance.assignment import fit_assignment
from pyitr._stats.nuisance.propensity import Positivity, Propensity, read_propensity
from pyitr._stats.nuisance.terms import CandidateTerms
from pyitr._stats.resampling import Units
from pyitr._stats.scales import Effect, Sample, Scale, choose_scale
from pyitr.subgroup._scores.averaging import Averaging
from pyitr.subgroup._scores.balancing import (
    balancing_weights,
    for_missing_outcomes,
    is_observational,
)
from pyitr.subgroup._scores.confounding import Confounding, overlap_counts
from pyitr.subgroup._scores.endpoint import Endpoint, absolute_outcomes, describe_endpoint

_LEAST_CHANCE_OF_OUTCOME = 0.05  # so no patient stands for more than 20 who lack an outcome
_LARGEST_OUTCOME = 1e15  # beyond it, a float no longer holds whole numbers
_OUTCOME_ARGUMENTS = ("event", "censored", "competing", "exposure", "positive")
_COLUMN_ARGUMENTS = ("treatment", "control", "covariates", "adjust", "nominal", "id", "labels")


@dataclass(frozen=True, kw_only=True)
class Estimation:
    """The arguments of a public function that say how effects are estimated."""

    better: str
    scale: str | None = None
    horizon: float | None = None
    propensity: Any = "estimate"
    missing: str = "weight"
    overlap: float = 0.01
    seed: int = 0


def shared_settings(roles: Roles, estimation: Estimation) -> dict[str, Any]:
    """The arguments that these were gathered from, by their public names."""
    assert roles.outcome is not None
    outcome = {name: getattr(roles.outcome, name) for name in _OUTCOME_ARGUMENTS}
    columns = {name: getattr(roles, name) for name in _COLUMN_ARGUMENTS}
    return (
        {"outcome": roles.outcome.name} | outcome | columns | vars(roles.design) | vars(estimation)
    )


@dataclass(frozen=True)
class Population:
    """Those who could have had any arm. Others get no recommendation."""

    overlap: Positivity
    least: float

    def holds(self, data: pd.DataFrame, rows: Mask) -> Mask:
        return self.overlap.least_chance(data, rows) >= self.least


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Arrays have a row for each patient analysed."""

    patients: Patients
    endpoint: Endpoint
    scale: Scale
    sample: Sample
    """For the scale's fits. It has balancing weights if the data are observational."""
    population: Population | None
    confounding: Confounding | None
    candidates: CandidateTerms
    """Terms for the nuisance models: the covariates and `adjust`."""
    benefit: Floats
    """The outcome, turned so that higher is better. NaN where it is missing."""
    event_free: Floats | None
    """Under competing risks, the restricted time free of any event."""
    chances: Floats
    """Patients by arms."""
    seen_chance: Floats
    compared: Mask
    """False in a stratum that lacks an arm, whose outcomes say nothing of any effect."""

    @property
    def n(self) -> int:
        return self.patients.n

    @property
    def kept(self) -> Mask:
        """Which rows of the user's table are analysed."""
        return self.patients.kept

    @property
    def excluded(self) -> pd.DataFrame:
        return self.patients.exclusions.table()

    @property
    def covariates(self) -> Covariates:
        return self.patients.covariates

    @property
    def arms(self) -> Arms:
        return self.patients.arms

    @cached_property
    def seen(self) -> Mask:
        return ~np.isnan(self.benefit)

    @cached_property
    def units(self) -> Units:
        return Units(self.n, self.patients.design.clusters, self.patients.design.strata)

    @cached_property
    def averaging(self) -> Averaging:
        return Averaging.of(self.n, self.patients.design)

    @cached_property
    def outcome_weights(self) -> Floats:
        """How many patients each outcome stands for, beside any sampling weight: itself, and its
        share of those who lack an outcome or whose stratum lacks an arm."""
        share = 1.0 if self.compared.all() else self.averaging.mean(self.compared)
        return (self.seen & self.compared) / (self.seen_chance * share)

    @cached_property
    def weights(self) -> Floats:
        """Patients by arms: `outcome_weights` over the chance of this arm, or 0 for other arms."""
        by_arm = enumerate(self.chances.T)
        return np.column_stack(
            [(self.arms.codes == a) * self.outcome_weights / p for a, p in by_arm]
        )


def prepare_trial(
    data: pd.DataFrame,
    patients: Patients,
    estimation: Estimation,
    progress: Progress = Work.progress,
) -> Trial:
    """Fits the chances of each arm, of having an outcome, and of staying uncensored."""
    sign, least = direction(estimation.better), number("overlap", estimation.overlap, 0, 0.5)
    patients = _with_outcomes(patients, estimation.missing)
    scale = choose_scale(estimation.scale, patients.outcome, estimation.horizon, patients.arms)
    progress(0.0)
    candidates = _candidates(patients)
    progress(0.3)
    propensity = read_propensity(
        estimation.propensity,
        data,
        patients.kept,
        patients.arms,
        candidates,
        estimation.seed,
        patients.design,
    )
    progress(0.6)
    everyone, population, inside = patients, None, np.ones(patients.n, np.bool_)
    if propensity.overlap is not None:
        inside = Population(propensity.overlap, least).holds(data, patients.kept)
        if not inside.all():
            population = Population(propensity.overlap, least)
            patients = patients.leave_out(~inside, f"chance of some arm below {least:g}")
            who = f"who could have had every arm (overlap={least:g})"
            _check_arms(patients.arms.take(patients.outcome.seen), who)
            candidates = _candidates(patients)
            scale = choose_scale(scale.name, patients.outcome, estimation.horizon, patients.arms)

    values, event_free = absolute_outcomes(patients, scale, candidates)
    progress(0.8)
    compared = _compared(patients, propensity)
    seen_chance = _seen_chance(patients, candidates)
    chances = propensity.chances if population is None else propensity.chances[inside]
    sample, confounding = Sample.of(patients), None
    complete_cases: list[Effect] = []
    if is_observational(patients, propensity, candidates, values):
        balancing = balancing_weights(patients, propensity, candidates, chances) / seen_chance
        overlap = overlap_counts(propensity.chances, everyone.arms)
        weighted = replace(sample, balancing=balancing)
        confounding = Confounding.of(weighted, scale, propensity.source, overlap, values)
        sample = weighted if confounding.weighted else sample
    else:
        sample, complete_cases = for_missing_outcomes(sample, scale, seen_chance)
    progress(1.0)
    return Trial(
        patients=patients,
        endpoint=describe_endpoint(
            patients, sample, scale, sign, propensity, compared, complete_cases
        ),
        scale=scale,
        sample=sample,
        population=population,
        confounding=confounding,
        candidates=candidates,
        benefit=sign * values,
        event_free=event_free,
        chances=chances,
        seen_chance=seen_chance,
        compared=compared,
    )


def _with_outcomes(patients: Patients, missing: str) -> Patients:
    one_of("missing", missing, ("weight", "drop", "error"))
    outcome = patients.outcome
    if np.any(np.abs(outcome.values) > _LARGEST_OUTCOME):
        raise InputError(
            f"Column {outcome.name!r} has values beyond {_LARGEST_OUTCOME:g}. Rescale it."
        )
    gaps = ~outcome.seen
    if missing == "error" and gaps.any():
        raise InputError(
            f"The outcome {outcome.name!r} is missing for {gaps.sum():,} patient(s). Fill it in, "
            'or use missing="weight" or missing="drop".'
        )
    _check_arms(patients.arms.take(~gaps), "with an outcome")
    return patients.leave_out(gaps, "missing outcome") if missing == "drop" else patients


def _candidates(patients: Patients) -> CandidateTerms:
    return CandidateTerms(patients.covariates + patients.adjust.without(patients.covariates.names))


def _compared(patients: Patients, propensity: Propensity) -> Mask:
    strata, arms = patients.design.strata, patients.arms
    if strata is None or not propensity.by_stratum:
        return np.ones(patients.n, np.bool_)
    present = np.zeros((strata.max() + 1, len(arms.labels)), np.bool_)
    present[strata, arms.codes] = True
    compared: Mask = np.all(present, axis=1)[strata]
    if arms.take(compared & patients.outcome.seen).counts().min() < 2:
        names = listing(patients.design.strata_names)
        raise InputError(
            f"Hardly any stratum of {names} has every arm of {arms.name!r}, so the arms cannot be "
            "compared within strata. Use fewer strata. If whole sites were allocated, name the "
            "site in cluster= alone."
        )
    return compared


def _check_arms(arms: Arms, who: str) -> None:
    thin = [label for label, count in zip(arms.labels, arms.counts(), strict=True) if count < 2]
    if thin:
        raise InputError(
            f"Arm {listing(thin)} of {arms.name!r} has fewer than 2 patients {who}. Remove or "
            "merge an arm that few or only certain patients had, and leave out any covariate that "
            "records the treatment."
        )


def _seen_chance(patients: Patients, candidates: CandidateTerms) -> Floats:
    """Each patient's chance of having an outcome, by a model within each arm.

    The strata are left to the outcome model: in a small one, an arm may have no outcome at all.
    """
    seen, codes, chance = patients.outcome.seen, patients.arms.codes, np.ones(patients.n)
    design = Design(clusters=patients.design.clusters, weights=patients.design.weights)
    for arm in np.unique(codes[~seen]):
        rows = codes == arm
        fitted = fit_assignment(candidates, seen.astype(np.intp), 2, design, rows)[1]
        chance[rows] = np.maximum(fitted[:, 1], min(_LEAST_CHANCE_OF_OUTCOME, seen[rows].mean()))
    return chance
