"""Outcomes: numbers, yes or no, and times to an event."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing, one_of
from pyitr._data.columns import (
    Floats,
    Integers,
    Label,
    Mask,
    column,
    fold,
    labels,
    measurements,
    numbers,
    parse_numbers,
)
from pyitr._data.events import read_survival
from pyitr._data.levels import NO, YES, Levels, coding_in_words, either
from pyitr._data.missing_codes import means_left_study, means_unknown
from pyitr._data.roles import OutcomeRoles
from pyitr._data.text_columns import refuse_disguised_numbers
from pyitr._data.times import without_round_off
from pyitr._errors import InputError

Kind = Literal["continuous", "binary", "ordered", "count", "survival"]


@dataclass(frozen=True)
class Outcome:
    name: Hashable
    kind: Kind
    values: Floats
    """The number, 0/1, `level_numbers`, count or time. NaN if any part of it is missing."""
    event: Mask | None = None
    """In survival, who had the event of interest."""
    competing: Mask | None = None
    """In survival with `competing=`, who had a competing event instead."""
    exposure: Floats | None = None
    """For a count, the time at risk."""
    levels: tuple[Label, ...] = ()
    """Of an ordered category, lowest first."""
    coding: str = ""
    """Sentences for a summary, on which levels counted as 1, as 0 and as missing."""

    @property
    def seen(self) -> Mask:
        return ~np.isnan(self.values)

    def take(self, rows: Mask | Integers) -> "Outcome":
        return replace(
            self,
            values=self.values[rows],
            event=None if self.event is None else self.event[rows],
            competing=None if self.competing is None else self.competing[rows],
            exposure=None if self.exposure is None else self.exposure[rows],
        )


def read_endpoint(data: pd.DataFrame, roles: OutcomeRoles) -> Outcome:
    """The outcome, of the kind that its roles and its column show."""
    name, series = roles.name, column(data, roles.name, roles.argument)
    competing = as_list(roles.competing) or None
    if roles.event is not None or roles.censored is not None:
        if roles.exposure is not None:
            raise InputError(
                "exposure= is for a count of events, and a time to an event has its own time at "
                "risk. Leave out either exposure=, or event= and censored=."
            )
        found = read_survival(
            data, name, roles.event, roles.censored, roles.positive, roles.argument, competing
        )
        times = np.where(np.isnan(found.event), np.nan, found.time)
        _refuse_empty(name, times, roles.argument)
        return Outcome(
            name, "survival", times, found.event == 1, found.competing, coding=found.coding
        )
    if competing is not None:
        raise InputError(
            "competing= names levels of the event column. Name that column in event= or censored=."
        )
    is_ordered = isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered
    if is_ordered and roles.positive is None and roles.exposure is None:
        ordered = _ordered(series)
        declared = series.cat.categories.tolist()
        # A scale stays one in a table where only two of its levels occur.
        if len(ordered.levels) > 1 and len(declared) - len(unknown_levels(declared)) > 2:
            return ordered
    outcome = _number_or_binary(series, roles.positive, roles.argument)
    if roles.exposure is None:
        return outcome
    return _count(outcome, column(data, roles.exposure, "exposure"))


def direction(better: Any) -> int:
    """1 if higher is better, -1 if lower is."""
    return 1 if one_of("better", better, ("higher", "lower")) == "higher" else -1


def is_binary(values: Floats) -> bool:
    return bool(np.all((values == 0) | (values == 1) | np.isnan(values)))


def read_outcome(
    data: pd.DataFrame, name: Hashable, positive: Any = None, argument: str = "outcome"
) -> Floats:
    """Numbers with NaN for missing; 1 for the `positive` levels and 0 for others, if given."""
    return _number_or_binary(column(data, name, argument), positive, argument).values


def read_binary(
    data: pd.DataFrame, name: Hashable, positive: Any = None, argument: str = "outcome"
) -> Floats:
    """0, 1 or NaN."""
    values = read_outcome(data, name, positive, argument)
    if not is_binary(values):
        raise InputError(
            f"Column {name!r} should be 0/1 but has {listing(labels(data[name])[1])}. "
            "Recode it, or name the level or levels that count as 1 with positive=."
        )
    return values


def _number_or_binary(series: pd.Series, positive: Any, argument: str) -> Outcome:
    name = series.name
    if positive is not None:
        return _binary(Levels.of(series), positive)
    if series.dtype.kind not in "fiub":
        levels = labels(series)[1]
        if np.isnan(parse_numbers(levels)).sum() > len(levels) / 2:
            refuse_disguised_numbers(name, levels)
            order = ", or make it an ordered category, as read_trial(ordered=) does"
            raise InputError(
                f"Column {name!r} holds text: {listing(levels)}. Name the level or levels that "
                f"count as 1 with positive={order * (len(levels) > 2)}."
            )
    values = measurements(series)
    _refuse_empty(name, values, argument)
    if not is_binary(values):
        return Outcome(name, "continuous", values)
    _refuse_ticked(name, 1, values)
    yes, no = (True, False) if series.dtype.kind == "b" else (1, 0)
    return Outcome(name, "binary", values, coding=coding_in_words(name, {"yes": [yes], "no": [no]}))


def _binary(levels: Levels, positive: Any) -> Outcome:
    ones = levels.named(positive, "positive")
    levels.refuse_missing_codes(ones)
    unknown = unknown_levels(levels.others(ones))
    zeros = levels.others(ones, unknown)
    further = [level for level in zeros if fold(level) not in NO]
    if len(zeros) > len(further) > 0 and all(fold(level) in YES for level in ones):
        raise InputError(
            f"Column {levels.name!r} has {listing(further)} beside yes and no. Add it to "
            "positive=, or recode it as no or as missing."
        )
    values = levels.zero_one(ones, unknown)
    if not unknown:
        _refuse_ticked(levels.name, ones[0], values)
    coding = coding_in_words(levels.name, {"1 (yes)": ones, "0 (no)": zeros, "missing": unknown})
    return Outcome(levels.name, "binary", values, coding=coding)


def _ordered(series: pd.Series) -> Outcome:
    levels = Levels.of(series)
    levels.refuse_missing_codes()
    unknown = unknown_levels(levels.others())
    scale = levels.others(unknown)
    number_of = dict(zip(scale, level_numbers(scale).tolist(), strict=True))
    coding = f"From lowest to highest, {levels.name} is {', '.join(map(str, scale))}."
    coding += f" {either(unknown)} counts as missing." if unknown else ""
    values = np.array([*(number_of.get(it, np.nan) for it in levels.found), np.nan])[levels.codes]
    return Outcome(levels.name, "ordered", values, levels=tuple(scale), coding=coding)


def level_numbers(levels: Sequence[Label]) -> Floats:
    """What the levels of an ordered outcome count as: their own numbers, or else 0, 1, 2, ..."""
    own = parse_numbers(levels)
    is_rising = np.isfinite(own).all() and np.all(np.diff(own) > 0)
    return own if is_rising else np.arange(len(own), dtype=np.float64)


def _count(outcome: Outcome, time_at_risk: pd.Series) -> Outcome:
    counts, exposure = outcome.values, without_round_off(numbers(time_at_risk))
    if (wrong := counts[(counts < 0) | (counts % 1 > 0)]).size:
        raise InputError(
            f"With exposure=, column {outcome.name!r} must count events, but it has {wrong[0]:g}. "
            "Give the number of events and not their rate, or leave out exposure=."
        )
    if impossible := np.count_nonzero((exposure < 0) | ((exposure == 0) & (counts > 0))):
        raise InputError(
            f"Column {time_at_risk.name!r} is negative, or is 0 despite an event, for "
            f"{impossible:,} patient(s). Give the time at risk itself, and not its logarithm."
        )
    counts = np.where(exposure > 0, counts, np.nan)
    _refuse_empty(time_at_risk.name, counts, "exposure")
    coding = f"{outcome.name} counts events during the time at risk in {time_at_risk.name}."
    coding += " A patient with no time at risk has no outcome." * bool(np.any(exposure == 0))
    return Outcome(outcome.name, "count", counts, exposure=exposure, coding=coding)


def unknown_levels(levels: Iterable[Label]) -> list[Label]:
    return [it for it in levels if means_unknown(fold(it)) or means_left_study(fold(it))]


def _refuse_empty(name: Hashable, values: Floats, argument: str) -> None:
    if np.isnan(values).all():
        raise InputError(f"Column {name!r} has no values. Name another column in {argument}=.")


def _refuse_ticked(name: Hashable, yes: Label, values: Floats) -> None:
    if (blanks := np.isnan(values).sum()) and not np.any(values == 0):
        raise InputError(
            f"Column {name!r} is {yes!r} or blank, so the {blanks:,} blank patient(s) would count "
            "as missing and all others as yes. If a blank means no, fill it in."
        )
