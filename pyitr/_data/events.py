"""The column that says how each patient's follow-up ended."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing
from pyitr._data.columns import Floats, Label, Mask, fold, numbers, parse_numbers
from pyitr._data.declared import column
from pyitr._data.identifiers import bare_name
from pyitr._data.levels import Levels, Stated, coding_in_words
from pyitr._data.missing_codes import measured_range
from pyitr._data.roles import OutcomeRoles
from pyitr._data.times import without_round_off
from pyitr._data.words import looks_censored, looks_unknown
from pyitr._errors import InputError

# "cens" is not here: in well-known data sets, such as GBSG2, it is 1 for an event.
_CENSORING_NAME = re.compile(r"cnsr|.*censor(ed|ing)?(fl|flag|ind|indicator)?")
_EVENT_NAME = re.compile(r"event|died|dead|death|dthfl")
_EXPRESSION = re.compile(r"[!=<>]|\d ?-")
"""In R's `!CNSR` or `1 - died` the user has already turned the column round."""
_FEWEST_AT_THE_END = 5  # one or two on a code's value may be that code
_LEAST_LONG_CODE = 888  # studies do end on day 98 or 99


@dataclass(frozen=True)
class Survival:
    time: Floats
    """NaN where missing."""
    event: Floats
    """1 for the event of interest, 0 for any other end, and NaN where missing."""
    competing: Mask | None
    coding: str


def read_survival(data: pd.DataFrame, roles: OutcomeRoles) -> Survival:
    """Times, with `event` (0/1, or R's 1/2) or CDISC's `censored` (0 is an event).

    `positive` and `negative` name the levels that count as 1 and as 0 in whichever is given.
    """
    if (roles.event is None) == (roles.censored is None):
        raise InputError(
            "A time to event needs either event= (1 is an event) or censored= (0 is an event), "
            "and not both."
        )
    times = numbers(column(data, roles.name, roles.argument))
    role, name = ("censored", roles.censored) if roles.event is None else ("event", roles.event)
    levels = Levels.of(data, name, role, roles.positive, roles.negative)
    if not levels.found:
        raise InputError(f"Column {name!r} has no values. Name another column in {role}=.")
    ones, zeros, rivals = levels.place(
        positive=roles.positive, negative=roles.negative, competing=as_list(roles.competing) or None
    )
    rivals = rivals or []
    if ones is None or zeros is None:
        levels.refuse_ticked((levels.codes < 0) & ~np.isnan(times))
        levels.refuse_missing_codes([*(ones or ()), *(zeros or ()), *rivals])
        _refuse_reversed(levels, role, ones, zeros)
        ones, zeros = _completed(levels, role, ones, zeros, rivals)
    events, censored = (ones, zeros) if role == "event" else (zeros, ones)
    if rivals and not events:
        raise InputError(
            f"competing= leaves no level of {name!r} as the event of interest. Name only the "
            "events that prevent it, and check how events are coded."
        )
    _check_times(data, roles.name, times, levels.among(censored))
    missing = levels.others(events, censored, rivals)
    meanings = {"an event": events, "a competing event": rivals}
    return Survival(
        without_round_off(times),
        levels.zero_one(events, missing),
        levels.among(rivals) if rivals else None,
        coding_in_words(name, meanings | {"censored": censored, "missing": missing}),
    )


def _check_times(data: pd.DataFrame, name: Hashable, times: Floats, censored: Mask) -> None:
    """A last time at which several are censored, such as day 98, is the end of follow-up.

    999 far beyond all other times may be a code all the same.
    """
    last = np.fmax.reduce(times)
    at_end = times == last
    earlier = times[~at_end]
    is_end = at_end.sum() >= _FEWEST_AT_THE_END and censored[at_end].mean() > 0.5
    is_code = last >= _LEAST_LONG_CODE and last > 2 * np.fmax.reduce(earlier, initial=0)
    measured_range(data, name, earlier if is_end and not is_code else times)
    if (times < 0).any():
        raise InputError(
            f"Column {name!r} has {(times < 0).sum()} negative time(s), down to "
            f"{np.nanmin(times):g}. Correct them, or make them missing with na=."
        )


def _refuse_reversed(
    levels: Levels, role: str, ones: list[Label] | None, zeros: list[Label] | None
) -> None:
    """A name or a level that speaks of censoring in `event=`, or of events in `censored=`."""
    name, bare = levels.name, bare_name(levels.name)
    if levels.is_as_is or zeros is not None or _EXPRESSION.search(str(name)):
        return
    if role == "event" and (reverse := [it for it in ones or () if fold(it).startswith("censor")]):
        raise InputError(
            f"positive={reverse[0]!r} would count censoring as the event. Name the level of "
            f"{name!r} that is an event. If censoring is the event of interest, give "
            f"as_is={name!r}."
        )
    usual = _CENSORING_NAME if role == "event" else _EVENT_NAME
    # CDISC fixes what CNSR means, so positive=1 does not settle that one.
    is_settled = ones is not None and (bare != "cnsr" or all(map(looks_censored, ones)))
    if usual.fullmatch(bare) and not is_settled:
        other, code = ("censored", 0) if role == "event" else ("event", 1)
        raise InputError(
            f"A column called {name!r} is usually {code} for an event, the reverse of {role}=. "
            f"Pass {other}={name!r} instead. If {1 - code} does mark an event, give as_is={name!r}."
        )


def _completed(
    levels: Levels,
    role: str,
    ones: list[Label] | None,
    zeros: list[Label] | None,
    rivals: list[Label],
) -> tuple[list[Label], list[Label]]:
    """The levels that count as 1 and as 0, when at most one of those was stated."""
    rest = levels.others(rivals, ones or (), zeros or ())
    if ones is None and zeros is None:
        ones = levels.flagged
        if ones is None:
            ones = _usual_ones(levels.name, role, rest, bool(rivals))
        return ones, levels.others(rivals, ones)
    if len(rest) > 1 and not levels.is_as_is:
        stated = ("negative", zeros) if ones is None else ("positive", ones)
        _refuse_mixed(levels, stated, rest, are_events=(role == "event") == (ones is None))
    return (rest if ones is None else ones), (rest if zeros is None else zeros)


def _refuse_mixed(levels: Levels, stated: Stated, rest: list[Label], are_events: bool) -> None:
    """Several levels that the user did not name would all be events, or all be censoring."""
    if are_events:
        doubtful = [level for level in rest if looks_unknown(level) or looks_censored(level)]
    else:
        doubtful = [level for level in rest if not looks_censored(level)]
    if not doubtful:
        return
    if are_events:
        doubt = f"which may be no events. If they are censoring, add them to {stated[0]}=."
    elif all(map(looks_unknown, doubtful)):
        doubt = "which may mean that the status is not known."
    else:
        doubt = (
            "which may be competing events: to censor them would make a drug that causes them "
            "look good. Name those in competing=, or count them in a composite event."
        )
    raise levels.unplaced(stated, rest, doubtful, doubt, "events" if are_events else "censoring")


def _usual_ones(name: Hashable, role: str, levels: list[Label], competing: bool) -> list[Label]:
    """By their numbers alone."""
    codes = parse_numbers(levels)
    meaning = "count as 1" if role == "event" else "are censoring"
    if np.isnan(codes).any():
        raise InputError(
            f"Column {name!r} holds text: {listing(levels)}. Name the level or levels that "
            f"{meaning} with positive=, and any competing events with competing=."
        )
    above = [level for level, code in zip(levels, codes, strict=True) if code > 0]
    if role == "censored":
        # ADaM allows a positive code for each reason of censoring.
        if np.any((codes < 0) | (codes % 1 > 0)) or (0 not in codes and codes.tolist() != [1]):
            raise InputError(
                f"Column {name!r} has {listing(levels)}. In censored=, code an event as 0 and "
                "censoring as a positive whole number, or name the censoring with positive=."
            )
        return above
    if set(codes) <= {0, 1} or (competing and len(above) == 1 == len(levels) - 1 and 0 in codes):
        return above
    if set(codes) == {1, 2} and not competing:
        return [levels[int(codes.argmax())]]
    raise InputError(
        f"Column {name!r} has {listing(levels)}, which is ambiguous or marks competing risks. Name "
        "the event of interest with positive=, censoring with negative=, and competing events "
        "with competing=."
    )
