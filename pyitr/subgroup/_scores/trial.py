"""The patients of a subgroup analysis: who is in it, what they got and how they fared."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles, listing, number, one_of
from pyitr._data.arms import Arms, Exclusions, read_arms
from pyitr._data.columns import Floats, Label, Mask, check_patients, plain
from pyitr._data.covariates import Covariates, Names, read_covariates
from pyitr._data.outcomes import direction, is_binary, read_outcome, read_survival
from pyitr._errors import InputError
from pyitr._output.events import events_in_words
from pyitr._stats.nuisance.assignment import fit_assignment
from pyitr._stats.nuisance.propensity import Overlap, read_propensity
from pyitr._stats.nuisance.terms import Candidates
from pyitr.subgroup._scores.censoring import restricted_times

_LEAST_CHANCE_OF_OUTCOME = 0.05
_FEWEST_EVENTS_PER_ARM = 10
_LARGEST_OUTCOME = 1e15


@dataclass(frozen=True)
class Endpoint:
    """What a result needs to know of the outcome and the arms."""

    name: Hashable
    kind: Literal["continuous", "binary", "survival"]
    sign: int
    """1 if higher is better, else -1."""
    horizon: float | None
    positive: tuple[Label, ...]
    treatment: Hashable
    arms: tuple[Label, ...]
    shortage: str
    """Why there is too little information for a verdict. Empty if there is enough."""
    events: str
    """In words, how events were read and how many there are. Empty for a continuous outcome."""
    missing: int
    """Patients who are analysed although their outcome is missing."""
    propensity: str

    def clip(self, means: Floats) -> Floats:
        """A weighted estimate in a small group can stray outside the outcome's range."""
        if self.kind == "continuous":
            return means
        return np.clip(means, 0, self.horizon if self.kind == "survival" else 1)


@dataclass(frozen=True)
class Population:
    """Those who could have had any arm. Others get no recommendation."""

    overlap: Overlap
    least: float

    def holds(self, data: pd.DataFrame, rows: Mask) -> Mask:
        return self.overlap.least_chance(data, rows) >= self.least


@dataclass(frozen=True)
class Trial:
    """Arrays have a row for each patient analysed."""

    endpoint: Endpoint
    kept: Mask
    """Which rows of the user's table those are."""
    excluded: pd.DataFrame
    population: Population | None
    covariates: Covariates
    candidates: Candidates
    """Terms for the nuisance models: the covariates and `adjust`."""
    arms: Arms
    benefit: Floats
    """The outcome, turned so that higher is better. NaN where it is missing."""
    chances: Floats
    seen_chance: Floats

    @property
    def n(self) -> int:
        return len(self.benefit)

    @property
    def seen(self) -> Mask:
        return ~np.isnan(self.benefit)

    @property
    def weights(self) -> Floats:
        """Patients by arms: one over the chance of this arm and outcome, or 0 for other arms."""
        received = self.arms.codes[:, None] == np.arange(len(self.arms.labels))
        return received * (self.seen / self.seen_chance)[:, None] / self.chances


def read_patients(
    data: pd.DataFrame,
    *,
    outcome: Hashable,
    treatment: Hashable,
    covariates: Names,
    better: str,
    control: Any,
    event: Hashable | None,
    censored: Hashable | None,
    horizon: float | None,
    propensity: Any,
    adjust: Names,
    missing: str,
    overlap: float,
    positive: Any,
    id: Hashable | None,
    nominal: Names,
    seed: int,
    vet: Callable[[Covariates, Arms], object] = lambda covariates, arms: None,
) -> Trial:
    """`vet` may refuse the covariates before any time is spent on models."""
    check_patients(data, id)
    sign, least = direction(better), number("overlap", overlap, 0, 0.5)
    one_of("missing", missing, ("weight", "drop", "error"))
    names, adjusters = as_list(covariates), as_list(adjust)
    roles = {
        "outcome": outcome,
        "treatment": treatment,
        "event": event,
        "censored": censored,
        "id": id,
    }
    for role, columns in (("covariates", names), ("adjust", adjusters)):
        distinct_roles(**{k: [v] for k, v in roles.items() if v is not None}, **{role: columns})
    arms = read_arms(data, treatment, control)
    values, events = _read_endpoint(data, outcome, event, censored, horizon, positive)
    searched = read_covariates(data, names, nominal)
    adjusted = read_covariates(data, adjusters, nominal, "adjust")
    vet(searched, arms)
    nuisance = searched + adjusted.without(names)

    exclusions = Exclusions(len(data), arms)
    gaps = np.isnan(values) & exclusions.kept
    if missing == "error" and gaps.any():
        raise InputError(
            f"The outcome {outcome!r} is missing for {gaps.sum():,} patient(s). Fill it in, or "
            'use missing="weight" or missing="drop".'
        )
    if missing == "drop":
        exclusions.drop(gaps, "missing outcome")
    kept = exclusions.kept
    _check_arms(arms.take(kept & ~gaps), "with an outcome")
    candidates = Candidates(nuisance.take(kept))
    estimated = read_propensity(propensity, data, kept, arms.take(kept), candidates, seed)
    chances, population = estimated.chances, None
    if estimated.overlap is not None:
        eligible = Population(estimated.overlap, least)
        inside = eligible.holds(data, kept)
        if not inside.all():
            population, outside = eligible, kept.copy()
            outside[kept] = ~inside
            exclusions.drop(outside, f"chance of some arm below {least:g}")
            kept, chances = exclusions.kept, chances[inside]
            _check_arms(
                arms.take(kept & ~gaps), f"who could have had every arm (overlap={least:g})"
            )
            candidates = Candidates(nuisance.take(kept))

    arms, values = arms.take(kept), values[kept]
    seen = ~gaps[kept]
    kind: Any = "binary" if is_binary(values) else "continuous"
    event_count = _rarer_of_two(values[seen])
    counted = f"Patients with that outcome: {np.sum(values == 1):,}." if kind == "binary" else ""
    if events is not None:
        horizon, happened = number("horizon", horizon, 0), events[kept] == 1
        kind, event_count = "survival", np.sum(happened & (values < horizon))
        flag = event if censored is None else censored
        counted = _count_events(data[flag][kept], happened, event_count, horizon)
        values = restricted_times(
            values, events[kept], horizon, arms, candidates.covariates, adjusted
        )
    endpoint = Endpoint(
        plain(outcome),
        kind,
        sign,
        horizon,
        tuple(map(plain, as_list(positive))),
        plain(treatment),
        arms.labels,
        _shortage(arms.take(seen), event_count),
        counted,
        int(np.sum(~seen)),
        estimated.description,
    )
    seen_chance = _seen_chance(seen, arms, candidates.covariates)
    return Trial(
        endpoint,
        kept,
        exclusions.table(),
        population,
        searched.take(kept),
        candidates,
        arms,
        sign * values,
        chances,
        seen_chance,
    )


def trial_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a public function's arguments that `read_patients` takes."""
    return {name: arguments[name] for name in read_patients.__annotations__ if name in arguments}


def _read_endpoint(
    data: pd.DataFrame,
    outcome: Hashable,
    event: Hashable | None,
    censored: Hashable | None,
    horizon: float | None,
    positive: Any,
) -> tuple[Floats, Floats | None]:
    """The outcome or time, NaN where either part is missing, and the events of a time."""
    if event is None and censored is None and horizon is None:
        values, events = read_outcome(data, outcome, positive), None
    else:
        survival = read_survival(data, outcome, event, censored, positive)
        values, events = np.where(np.isnan(survival.event), np.nan, survival.time), survival.event
        if horizon is None or horizon == 0:
            raise InputError(
                f"A time to event needs a positive horizon=, in the units of {outcome!r}: arms are "
                "compared by the mean time without the event up to then."
            )
    if np.any(np.abs(values) > _LARGEST_OUTCOME):
        raise InputError(f"Column {outcome!r} has values beyond {_LARGEST_OUTCOME:g}. Rescale it.")
    return values, events


def _count_events(flags: pd.Series, happened: Mask, early: int, horizon: float) -> str:
    if early == 0:
        raise InputError(
            f"No event comes before horizon={horizon:g}. Give the horizon in the units of the "
            f"time column, and check how {flags.name!r} is coded."
        )
    return f"{events_in_words(flags, happened)} Before the horizon: {early:,}."


def _check_arms(arms: Arms, who: str) -> None:
    thin = [label for label, count in zip(arms.labels, arms.counts(), strict=True) if count < 2]
    if thin:
        raise InputError(
            f"Arm {listing(thin)} of {arms.name!r} has fewer than 2 patients {who}. Remove or "
            "merge an arm that few or only certain patients had, and leave out any covariate that "
            "records the treatment."
        )


def _rarer_of_two(values: Floats) -> int | None:
    """The events of an outcome with at most two values, however they are coded."""
    lowest, highest = int(np.sum(values == values.min())), int(np.sum(values == values.max()))
    return min(lowest, len(values) - lowest) if lowest + highest >= len(values) else None


def _shortage(arms: Arms, events: Any) -> str:
    needed = _FEWEST_EVENTS_PER_ARM * len(arms.labels)
    if events is not None and events < needed:
        return f"too few events ({events}, where {needed} are needed)"
    if arms.counts().min() < _FEWEST_EVENTS_PER_ARM:
        return f"too few patients (an arm has under {_FEWEST_EVENTS_PER_ARM} outcomes)"
    return ""


def _seen_chance(seen: Mask, arms: Arms, covariates: Covariates) -> Floats:
    """Each patient's chance of having an outcome, by a model within each arm."""
    chance = np.ones(len(seen))
    for arm in np.unique(arms.codes[~seen]):
        rows = arms.codes == arm
        fitted = fit_assignment(Candidates(covariates.take(rows)), seen[rows].astype(np.intp), 2)[1]
        chance[rows] = np.maximum(fitted[:, 1], min(_LEAST_CHANCE_OF_OUTCOME, seen[rows].mean()))
    return chance
