"""Outcomes: numbers, yes or no, and times to an event."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing, one_of
from pyitr._data.columns import Floats, Integers, Label, Mask, fold, labels, parse_numbers
from pyitr._data.declared import ask, column, is_as_is
from pyitr._data.events import read_survival
from pyitr._data.levels import Levels, Stated, coding_in_words
from pyitr._data.missing_codes import amounts, measurements
from pyitr._data.roles import OutcomeRoles
from pyitr._data.text_columns import refuse_disguised_numbers
from pyitr._data.times import without_round_off
from pyitr._data.words import NO, YES, unknown_levels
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
    if roles.event is not None or roles.censored is not None:
        if roles.exposure is not None:
            raise InputError(
                "exposure= is for a count of events, and a time to an event has its own time at "
                "risk. Leave out either exposure=, or event= and censored=."
            )
        found = read_survival(data, roles)
        times = np.where(np.isnan(found.event), np.nan, found.time)
        _refuse_empty(name, times, roles.argument)
        return Outcome(
            name, "survival", times, found.event == 1, found.competing, coding=found.coding
        )
    if as_list(roles.competing):
        raise InputError(
            "competing= names levels of the event column. Name that column in event= or censored=."
        )
    is_ordered = isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered
    if is_ordered and roles.positive is None and roles.negative is None and roles.exposure is None:
        ordered = _ordered(Levels.of(data, name, roles.argument))
        # A scale stays one in a table where only two of its levels occur.
        if len(ordered.levels) > 1 and len(series.cat.categories) > 2:
            return ordered
    outcome = read_number_or_binary(data, roles)
    if roles.exposure is None:
        return outcome
    return _count(outcome, roles.exposure, amounts(data, roles.exposure, "exposure"))


def direction(better: Any) -> int:
    """1 if higher is better, -1 if lower is."""
    return 1 if one_of("better", better, ("higher", "lower")) == "higher" else -1


def is_binary(values: Floats) -> bool:
    return bool(np.all((values == 0) | (values == 1) | np.isnan(values)))


def read_binary(data: pd.DataFrame, roles: OutcomeRoles) -> Floats:
    """0, 1 or NaN."""
    values = read_number_or_binary(data, roles).values
    if not is_binary(values):
        raise InputError(
            f"Column {roles.name!r} should be 0/1 but has {listing(labels(data[roles.name])[1])}. "
            "Recode it, or name the level or levels that count as 1 with positive=."
        )
    return values


def read_number_or_binary(data: pd.DataFrame, roles: OutcomeRoles) -> Outcome:
    name, series = roles.name, column(data, roles.name, roles.argument)
    if roles.positive is not None or roles.negative is not None:
        levels = Levels.of(data, name, roles.argument, roles.positive, roles.negative)
        return _binary(levels, *levels.place(positive=roles.positive, negative=roles.negative))
    if series.dtype.kind not in "fiub":
        found = labels(series)[1]
        if set(found) <= {"N", "Y"}:
            levels = Levels.of(data, name, roles.argument)
            if found and levels.flagged is not None:
                return _binary(levels, levels.flagged, None)
        _refuse_categories(data, series, found, roles.argument)
    values = measurements(data, name, roles.argument)
    _refuse_empty(name, values, roles.argument)
    if not is_binary(values):
        return Outcome(name, "continuous", values)
    if not np.any(values == 0):
        Levels.of(data, name, roles.argument).refuse_ticked(np.isnan(values))
    yes, no = (True, False) if series.dtype.kind == "b" else (1, 0)
    return Outcome(name, "binary", values, coding=coding_in_words(name, {"yes": [yes], "no": [no]}))


def _refuse_categories(
    data: pd.DataFrame, series: pd.Series, levels: tuple[Label, ...], argument: str
) -> None:
    """Text, and numbers that are declared to be categories with no order, as a factor's are."""
    name, codes = series.name, parse_numbers(levels)
    remedy = "Name the level or levels that count as 1 with positive="
    if len(levels) > 2 and argument == "outcome":
        remedy += ", or make it an ordered category, as read_trial(ordered=) does"
    if np.isnan(codes).sum() > len(levels) / 2:
        refuse_disguised_numbers(name, levels)
        raise InputError(f"Column {name!r} holds text: {listing(levels)}. {remedy}.")
    is_unordered = isinstance(series.dtype, pd.CategoricalDtype) and not series.cat.ordered
    if is_unordered and codes.tolist() not in ([0, 1], [0], [1], []) and not is_as_is(data, name):
        raise InputError(
            f"Column {name!r} holds categories: {listing(levels)}. {remedy}. To analyse their "
            f"numbers, give as_is={name!r}."
        )


def _binary(levels: Levels, ones: list[Label] | None, zeros: list[Label] | None) -> Outcome:
    rest = levels.others(ones or (), zeros or ())
    if (ones is None or zeros is None) and not levels.is_as_is:
        _refuse_unplaced(levels, ("negative", zeros) if ones is None else ("positive", ones), rest)
    ones, zeros = (rest if it is None else it for it in (ones, zeros))
    missing = levels.others(ones, zeros)
    coding = coding_in_words(levels.name, {"1 (yes)": ones, "0 (no)": zeros, "missing": missing})
    return Outcome(levels.name, "binary", levels.zero_one(ones, missing), coding=coding)


def _refuse_unplaced(levels: Levels, stated: Stated, rest: list[Label]) -> None:
    """The levels that were not named would all count as the opposite of those that were."""
    named, are_ones = stated[1] or [], stated[0] == "positive"
    levels.refuse_missing_codes(named)
    if are_ones and not rest:
        levels.refuse_ticked(levels.codes < 0)
    doubtful = [level for level in unknown_levels(levels.found) if level in rest]
    doubt = "which may mean that the outcome is not known."
    same, opposite = (YES, NO) if are_ones else (NO, YES)
    further = [level for level in rest if fold(level) not in opposite]
    if len(doubtful) < len(further) < len(rest) and all(fold(level) in same for level in named):
        doubtful, doubt = further, "beside yes and no."
    if doubtful:
        raise levels.unplaced(stated, rest, doubtful, doubt, "0 (no)" if are_ones else "1 (yes)")


def _ordered(levels: Levels) -> Outcome:
    name, scale = levels.name, levels.found
    levels.refuse_missing_codes()
    if not levels.is_as_is and (unknown := unknown_levels(scale)):
        doubt = f"Column {name!r} has {listing(unknown)}, which may be no step of its scale."
        raise ask(name, unknown, doubt, "To keep every step")
    coding = f"From lowest to highest, {name} is {', '.join(map(str, scale))}."
    values = np.append(level_numbers(scale), np.nan)[levels.codes]
    return Outcome(name, "ordered", values, levels=scale, coding=coding)


def level_numbers(levels: Sequence[Label]) -> Floats:
    """What the levels of an ordered outcome count as: their own numbers, or else 0, 1, 2, ..."""
    own = parse_numbers(levels)
    is_rising = np.isfinite(own).all() and np.all(np.diff(own) > 0)
    return own if is_rising else np.arange(len(own), dtype=np.float64)


def _count(outcome: Outcome, name: Hashable, time_at_risk: Floats) -> Outcome:
    counts, exposure = outcome.values, without_round_off(time_at_risk)
    if (wrong := counts[(counts < 0) | (counts % 1 > 0)]).size:
        raise InputError(
            f"With exposure=, column {outcome.name!r} must count events, but it has {wrong[0]:g}. "
            "Give the number of events and not their rate, or leave out exposure=."
        )
    if impossible := np.count_nonzero((exposure < 0) | ((exposure == 0) & (counts > 0))):
        raise InputError(
            f"Column {name!r} is negative, or is 0 despite an event, for "
            f"{impossible:,} patient(s). Give the time at risk itself, and not its logarithm."
        )
    counts = np.where(exposure > 0, counts, np.nan)
    _refuse_empty(name, counts, "exposure")
    coding = f"{outcome.name} counts events during the time at risk in {name}."
    coding += " A patient with no time at risk has no outcome." * bool(np.any(exposure == 0))
    return Outcome(outcome.name, "count", counts, exposure=exposure, coding=coding)


def _refuse_empty(name: Hashable, values: Floats, argument: str) -> None:
    if np.isnan(values).all():
        raise InputError(f"Column {name!r} has no values. Name another column in {argument}=.")
