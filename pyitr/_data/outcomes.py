"""Outcomes: numbers, yes or no, and times to an event."""

from collections.abc import Hashable, Sequence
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
    check_spelling,
    column,
    find_level,
    fold,
    labels,
    numbers,
    parse_numbers,
)
from pyitr._data.roles import OutcomeRoles
from pyitr._errors import InputError

Kind = Literal["continuous", "binary", "ordered", "count", "survival"]


@dataclass(frozen=True)
class Outcome:
    name: Hashable
    kind: Kind
    values: Floats
    """The number, 0/1, position in `levels`, count or time. NaN if any part of it is missing."""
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
        rival = as_list(roles.competing)
        competing = None
        if rival:
            flag = roles.censored if roles.event is None else roles.event
            competing = read_outcome(data, flag, rival, "competing") == 1
            if roles.positive is None and roles.event is not None:
                data = data.assign(**{str(flag): data[flag].mask(competing, 0)})
        found = read_survival(
            data, name, roles.event, roles.censored, roles.positive, roles.argument
        )
        times = np.where(np.isnan(found.event), np.nan, found.time)
        return Outcome(name, "survival", times, found.event == 1, competing)
    if roles.positive is None and isinstance(series.dtype, pd.CategoricalDtype):
        codes, levels = labels(series)
        if series.cat.ordered and len(levels) > 2:
            return Outcome(name, "ordered", np.where(codes < 0, np.nan, codes), levels=levels)
    values = read_outcome(data, name, roles.positive, roles.argument)
    if roles.exposure is not None:
        exposure = numbers(column(data, roles.exposure, "exposure"))
        return Outcome(name, "count", np.where(exposure > 0, values, np.nan), exposure=exposure)
    return Outcome(name, "binary" if is_binary(values) else "continuous", values)


def direction(better: Any) -> int:
    """1 if higher is better, -1 if lower is."""
    return 1 if one_of("better", better, ("higher", "lower")) == "higher" else -1


def is_binary(values: Floats) -> bool:
    return bool(np.all((values == 0) | (values == 1) | np.isnan(values)))


def read_outcome(
    data: pd.DataFrame, name: Hashable, positive: Any = None, argument: str = "outcome"
) -> Floats:
    """Numbers with NaN for missing; 1 for the `positive` levels and 0 for others, if given."""
    series = column(data, name, argument)
    if positive is not None:
        codes, levels = labels(series)
        check_spelling(name, levels)
        wanted = [
            find_level(level, levels, "positive", name)
            for level in _meant(positive, series, levels)
        ]
        values = np.where(codes < 0, np.nan, np.isin(codes, wanted))
    else:
        if series.dtype.kind not in "fiub":
            levels = labels(series)[1]
            if np.isnan(parse_numbers(levels)).sum() > len(levels) / 2:
                raise InputError(
                    f"Column {name!r} holds text: {listing(levels)}. "
                    "Name the level or levels that count as 1 with positive=."
                )
        values = numbers(series)
    if np.isnan(values).all():
        raise InputError(f"Column {name!r} has no values. Name another column in {argument}=.")
    return values


def _meant(positive: Any, series: pd.Series, levels: Sequence[Label]) -> list[Any]:
    """An absent level is a likely slip, unless it is a declared category or a complete response."""
    declared = series.cat.categories if isinstance(series.dtype, pd.CategoricalDtype) else []
    may_lack = {"cr", "complete response", *map(fold, declared)} - set(map(fold, levels))
    named = as_list(positive)
    return [level for level in named if fold(level) not in may_lack] or named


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


@dataclass(frozen=True)
class Survival:
    """Both are NaN where missing."""

    time: Floats
    event: Floats


def read_survival(
    data: pd.DataFrame,
    time: Hashable,
    event: Hashable | None,
    censored: Hashable | None,
    positive: Any = None,
    argument: str = "outcome",
) -> Survival:
    """Times, with `event` (0/1, or R's 1/2) or CDISC's `censored` (0 is an event).

    `positive` names the levels that count as 1 in whichever of the two is given.
    """
    if (event is None) == (censored is None):
        raise InputError(
            "A time to event needs either event= (1 is an event) or censored= (0 is an event), "
            "and not both."
        )
    times = numbers(column(data, time, argument))
    if (times < 0).any():
        raise InputError(
            f"Column {time!r} has {(times < 0).sum()} negative time(s), down to "
            f"{np.nanmin(times):g}. Correct them, or set them to missing."
        )
    if event is not None:
        return Survival(times, _events(data, event, positive))
    flags = read_outcome(data, censored, positive, "censored")
    found = _distinct(flags)
    # ADaM allows a positive code for each reason of censoring.
    if any(flag < 0 or flag != int(flag) for flag in found) or (0 not in found and found != [1]):
        raise InputError(
            f"Column {censored!r} has {listing(found)}. In censored=, code an event as 0 and "
            "censoring as a positive whole number."
        )
    return Survival(times, np.where(np.isnan(flags), np.nan, flags == 0))


def _events(data: pd.DataFrame, event: Hashable, positive: Any) -> Floats:
    flags = read_outcome(data, event, positive, "event")
    if fold(str(event)) == "cnsr":
        raise InputError(
            f"In CDISC data {event!r} is 0 for an event, the reverse of event=. "
            f"Pass censored={event!r} instead."
        )
    found = _distinct(flags)
    if found == [1, 2]:
        return flags - 1
    if not is_binary(flags):
        raise InputError(
            f"Column {event!r} has {listing(found)}, which is ambiguous or marks competing risks, "
            "and those are not supported. Recode it as 1 for an event and 0 for censoring, for "
            "example by joining the causes into one composite event."
        )
    return flags


def _distinct(flags: Floats) -> list[float]:
    values = np.unique(flags[~np.isnan(flags)]).tolist()
    return [int(value) if value.is_integer() else value for value in values]
