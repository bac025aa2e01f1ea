"""What a result keeps of its trial: plain data, with nothing by patient."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from pyitr._data.columns import Label, plain
from pyitr._data.outcomes import Kind, level_numbers
from pyitr._stats.scales import Scale
from pyitr._stats.scales.shortage import shortage
from pyitr._trial.confounding import Confounding
from pyitr._trial.endpoint import outcome_range
from pyitr._trial.trial import Population, Trial


@dataclass(frozen=True, kw_only=True)
class TrialSummary:
    outcome: Hashable
    kind: Kind
    sign: int
    """1 if higher is better, else -1."""
    scale: Scale
    arms: tuple[Label, ...]
    """The control comes first."""
    model: str
    """Sentences on the model behind the effects."""
    propensity: str
    """How the chances of the arms were come by, in words."""
    shortage: str = ""
    """Why there is too little information for a verdict. Empty if there is enough."""
    missing: int = 0
    """Patients who are analysed although their outcome is missing."""
    missing_by_arm: tuple[int, ...] = ()
    unmatched: int = 0
    """Those of them for whom there are hardly any similar patients to weight up."""
    weighted_for_missing: bool = False
    complete_cases: tuple[dict[str, float], ...] = ()
    """If the effects are weighted for those and not for confounding, each arm's without weights."""
    levels: tuple[tuple[Label, float], ...] = ()
    """Of an ordered outcome, each level with the number that it counts as."""
    competing: bool = False
    incomplete_strata: int = 0
    """How many strata lack an arm."""
    not_compared: int = 0
    """The patients in them."""
    population: Population | None = None
    confounding: Confounding | None = None

    @classmethod
    def of(cls, trial: Trial) -> "TrialSummary":
        patients, weighting, outcome = trial.patients, trial.weighting, trial.endpoint.outcome
        sample, strata = weighting.sample, patients.design.strata
        incomplete = trial.arms_in_stratum < len(trial.arms.labels)
        complete_cases, tests = [], trial.scale.test_words(sample)
        if weighting.for_missing is not None and weighting.confounding is None:
            complete_cases = trial.scale.effects(replace(sample, balancing=None))
        return cls(
            outcome=plain(outcome.name),
            kind=outcome.kind,
            sign=trial.endpoint.sign,
            scale=trial.scale,
            arms=trial.arms.labels,
            model=f"{model_sentence(trial)} Tests of interaction are {tests}.",
            propensity=trial.propensity.description,
            shortage=shortage(sample.take(trial.arms_in_stratum >= min(len(trial.arms.labels), 2))),
            missing=round(sample.copies[~trial.seen].sum()),
            missing_by_arm=tuple(
                map(round, np.bincount(trial.arms.codes, sample.copies * ~trial.seen).tolist())
            ),
            unmatched=round(sample.copies[trial.endpoint.dropout.unmatched].sum()),
            weighted_for_missing=weighting.for_missing is not None,
            complete_cases=tuple(
                {"estimate": it.estimate, "lower": it.lower, "upper": it.upper}
                for it in complete_cases
            ),
            levels=tuple(zip(outcome.levels, level_numbers(outcome.levels).tolist(), strict=True)),
            competing=outcome.competing is not None,
            incomplete_strata=0 if strata is None else len(np.unique(strata[incomplete])),
            not_compared=round(sample.copies[incomplete].sum()),
            population=trial.population,
            confounding=weighting.confounding,
        )

    @property
    def bounds(self) -> tuple[float, float]:
        return outcome_range(self.kind, [number for _, number in self.levels], self.scale)

    @property
    def is_reweighted(self) -> bool:
        """Whether the effects are weighted for confounding or for missing outcomes."""
        return self.weighted_for_missing or bool(self.confounding and self.confounding.weighted)


def model_sentence(trial: Trial) -> str:
    scale, sample, naming = trial.scale, trial.sample, trial.patients.naming
    adjust = trial.patients.adjust.names
    clauses = [f"Each {scale.words} is from {scale.model_words(sample)}"]
    for verb, names in (("stratified by", sample.design.strata_names), ("adjusted for", adjust)):
        if names:
            clauses.append(f"{verb} {', '.join(map(naming, names))}")
    if sample.is_weighted:
        clauses.append("with weights")
    errors = "robust standard errors" if scale.is_robust(sample) else "the model's standard errors"
    if (units := scale.units(sample)) is not None:
        kind = "clusters" if units is sample.design.clusters else "strata"
        errors += f" over {kind}, corrected for their number, and t quantiles"
    return (
        f"{', '.join(clauses)}, fitted within each subgroup with the arm as a factor. Intervals "
        f"use {errors}."
    )
