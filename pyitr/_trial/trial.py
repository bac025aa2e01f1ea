"""The trial that every method analyses: who is in it, in what order, and with what weights.

1. Patients who lack the outcome stay, leave or are refused, as `missing` says.
2. They are put in the canonical order.
3. The chances of the arms are fitted, or read.
4. Those who could hardly have had some arm are left out, and counted.
5. Weights for confounding and for missing outcomes are used where they matter.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import gather, number, one_of
from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.outcomes import direction
from pyitr._data.patients import Patients
from pyitr._errors import InputError
from pyitr._run import Progress, Work, read_seed
from pyitr._stats.nuisance.propensity import (
    Positivity,
    Propensity,
    estimate_propensity,
    given_propensity,
    stated_chances,
)
from pyitr._stats.nuisance.terms import CandidateTerms
from pyitr._stats.resampling import Units
from pyitr._stats.scales import SCALES, Sample, Scale, choose_scale
from pyitr._trial.averaging import Averaging
from pyitr._trial.balancing import Weighting, weigh
from pyitr._trial.confounding import overlap_counts
from pyitr._trial.endpoint import Endpoint
from pyitr._trial.order import Membership, in_canonical_order
from pyitr._trial.refusals import refuse_recorded_arms, require_patients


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

    @classmethod
    def of(cls, arguments: Mapping[str, Any], **changes: Any) -> "Estimation":
        return gather(cls, arguments, seed=read_seed(arguments["seed"]), **changes)


@dataclass(frozen=True)
class Population:
    """Those who could have had any arm. Others get no answer."""

    positivity: Positivity
    least: float

    def holds(self, data: pd.DataFrame, rows: Integers | None = None) -> Mask:
        rows = np.arange(len(data)) if rows is None else rows
        return self.positivity.least_chance(data, rows) >= self.least


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Arrays have a row for each patient analysed. `patients.rows` leads back to the table."""

    endpoints: tuple[Endpoint, ...]
    """The first is the one analysed. Under competing risks the second is freedom from any event."""
    propensity: Propensity
    population: Population | None
    """None if no one was left out for poor overlap."""
    overlap: Integers | None
    """The arms' histograms of the propensity, before anyone was left out."""

    @property
    def endpoint(self) -> Endpoint:
        return self.endpoints[0]

    def on(self, endpoint: Endpoint) -> "Trial":
        """The same patients and chances, for another of the endpoints."""
        return replace(self, endpoints=(endpoint,))

    @property
    def patients(self) -> Patients:
        return self.endpoint.patients

    @property
    def n(self) -> int:
        return self.patients.n

    @property
    def arms(self) -> Arms:
        return self.patients.arms

    @property
    def scale(self) -> Scale:
        return self.endpoint.scale

    @property
    def seen(self) -> Mask:
        return self.endpoint.seen

    @property
    def chances(self) -> Floats:
        """Patients by arms."""
        return self.propensity.chances

    @cached_property
    def weighting(self) -> Weighting:
        return weigh(self.endpoint, self.propensity, self.overlap)

    @property
    def sample(self) -> Sample:
        """What every reported effect is fitted to."""
        return self.weighting.sample

    @cached_property
    def units(self) -> Units:
        return Units(self.n, self.patients.design.clusters, self.patients.design.strata)

    @cached_property
    def averaging(self) -> Averaging:
        return Averaging.of(self.n, self.patients.design)

    @cached_property
    def arms_in_stratum(self) -> Integers:
        """By patient: how many of the arms their stratum has."""
        strata, arms = self.patients.design.strata, self.arms
        if strata is None:
            return np.full(self.n, len(arms.labels))
        present = np.zeros((strata.max() + 1, len(arms.labels)), np.bool_)
        present[strata, arms.codes] = True
        return present.sum(axis=1)[strata]

    @cached_property
    def compared(self) -> Mask:
        """False where a stratum's own chances are 0, since it lacks an arm."""
        whole: Mask = self.arms_in_stratum == len(self.arms.labels)
        return whole if self.propensity.by_stratum else np.ones(self.n, np.bool_)

    @cached_property
    def outcome_weights(self) -> Floats:
        """How many patients each outcome stands for, beside any sampling weight: itself, and its
        share of those who lack an outcome or whose stratum lacks an arm."""
        share = 1.0 if self.compared.all() else self.averaging.mean(self.compared)
        return (self.seen & self.compared) / (self.endpoint.seen_chance * share)

    @cached_property
    def weights(self) -> Floats:
        """Patients by arms: `outcome_weights` over the chance of this arm, or 0 for other arms."""
        by_arm = enumerate(self.chances.T)
        return np.column_stack(
            [(self.arms.codes == a) * self.outcome_weights / p for a, p in by_arm]
        )

    @property
    def overlap_weights(self) -> Floats | None:
        """(1 / e_a) / Σ_k (1 / e_k) for a patient's arm a (Li and Li, 2019), which is bounded.

        None if the chances depend on nothing but the stratum.
        """
        propensity = self.propensity
        varies = propensity.uses_covariates or propensity.source != "estimate"
        if not (varies and np.ptp(self.chances, axis=0).any()):
            return None
        inverse = 1 / self.chances
        return inverse[np.arange(self.n), self.arms.codes] / inverse.sum(axis=1)


def prepare_trial(
    data: pd.DataFrame,
    patients: Patients,
    estimation: Estimation,
    progress: Progress = Work.progress,
    *,
    scales: Sequence[type[Scale]] = SCALES,
    memberships: Sequence[Membership] = (),
) -> Trial:
    """`memberships` are further facts about the patients, who must then all have the outcome."""
    sign, least = direction(estimation.better), number("overlap", estimation.overlap, 0, 0.5)
    patients = _with_outcomes(patients, estimation.missing)
    scale = choose_scale(
        estimation.scale, patients.outcome, estimation.horizon, patients.arms, scales
    )
    progress(0.0)
    is_controlled = len(patients.arms.labels) > 1
    stated = stated_chances(estimation.propensity, data, patients.arms) if is_controlled else None
    known = [] if stated is None or stated.constant else list(stated.read(data, patients.rows).T)
    patients = in_canonical_order(patients, sign, numbers=known, memberships=memberships)
    refuse_recorded_arms(patients)
    candidates, arms = CandidateTerms(patients.baseline), patients.arms
    progress(0.5)
    if stated is not None:
        chances = stated.read(data, patients.rows)
        propensity = given_propensity(stated, chances, arms, patients.design)
    else:
        asked = estimation.propensity if is_controlled else "randomized"
        propensity = estimate_propensity(asked, arms, candidates, estimation.seed, patients.design)

    population = overlap = None
    if propensity.positivity is not None:
        overlapping = Population(propensity.positivity, least)
        if not (inside := overlapping.holds(data, patients.rows)).all():
            population, overlap = overlapping, overlap_counts(propensity.chances, arms)
            if not inside.any():
                refuse_recorded_arms(replace(patients, adjust=patients.baseline), "covariates")
            patients = patients.leave_out(~inside, f"chance of some arm below {least:g}")
            who = f"who could have had every arm (overlap={least:g})"
            require_patients(patients.arms.take(patients.outcome.seen), 2, who)
            candidates = CandidateTerms(patients.baseline)
            propensity = replace(propensity, chances=propensity.chances[inside])
            scale = choose_scale(
                scale.name, patients.outcome, estimation.horizon, patients.arms, scales
            )
    endpoint = Endpoint(patients, candidates, scale, sign)
    others = [] if patients.outcome.competing is None else [endpoint.free_of_any_event()]
    progress(1.0)
    return Trial(
        endpoints=(endpoint, *others), propensity=propensity, population=population, overlap=overlap
    )


def _with_outcomes(patients: Patients, missing: str) -> Patients:
    one_of("missing", missing, ("weight", "drop", "error"))
    outcome, arms = patients.outcome, patients.arms
    gaps = ~outcome.seen
    if missing == "error" and gaps.any():
        raise InputError(
            f"The outcome {outcome.name!r} is missing for {gaps.sum():,} patient(s). Fill it in, "
            'or use missing="weight" or missing="drop".'
        )
    if gaps.all():
        raise InputError(
            f"No patient is left to analyse: each row lacks {outcome.name!r}, its arm or a part of "
            "the design. Fill in what is missing."
        )
    require_patients(arms.take(~gaps), 1, "with an outcome")
    return patients.leave_out(gaps, "missing outcome") if missing == "drop" else patients
