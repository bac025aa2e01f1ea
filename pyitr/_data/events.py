"""The column that says how each patient's follow-up ended."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.columns import Floats, Label, Mask, column, fold, measurements, parse_numbers
from pyitr._data.identifiers import bare_name
from pyitr._data.levels import NO, Levels, coding_in_words
from pyitr._data.missing_codes import means_left_study, means_unknown
from pyitr._data.times import without_round_off
from pyitr._errors import InputError

_EVENT_FREE = re.compile(
    r"0(\.0*)?|none|blank|no (event|failure|relapse|recurrence|progression)s?|.*\bcensor.*|cens"
    r"|(still )?alive( (and well|without .*|at .*))?|living|survived|(event|disease)[ -]free"
    r"|completed?( .*)?|ongoing|on study|end of (study|trial|follow.?up)|study end(ed)?"
)
_DEATH = re.compile(r"(.*\W)?(death|dead|died|deceased)\b.*")
# "cens" is not here: in well-known data sets, such as GBSG2, it is 1 for an event.
_CENSORING_NAME = re.compile(r"cnsr|.*censor(ed|ing)?(fl|flag|ind|indicator)?")
_EVENT_NAME = re.compile(r"event|died|dead|death|dthfl")


@dataclass(frozen=True)
class Survival:
    time: Floats
    """NaN where missing."""
    event: Floats
    """1 for the event of interest, 0 for any other end, and NaN where missing."""
    competing: Mask | None
    coding: str


def read_survival(
    data: pd.DataFrame,
    time: Hashable,
    event: Hashable | None,
    censored: Hashable | None,
    positive: Any = None,
    argument: str = "outcome",
    competing: Any = None,
) -> Survival:
    """Times, with `event` (0/1, or R's 1/2) or CDISC's `censored` (0 is an event).

    `positive` names the levels that count as 1 in whichever of the two is given.
    """
    if (event is None) == (censored is None):
        raise InputError(
            "A time to event needs either event= (1 is an event) or censored= (0 is an event), "
            "and not both."
        )
    times = without_round_off(measurements(column(data, time, argument)))
    if (times < 0).any():
        raise InputError(
            f"Column {time!r} has {(times < 0).sum()} negative time(s), down to "
            f"{np.nanmin(times):g}. Correct them, or set them to missing."
        )
    role, name = ("censored", censored) if event is None else ("event", event)
    levels = Levels.of(column(data, name, role))
    if not levels.found:
        raise InputError(f"Column {name!r} has no values. Name another column in {role}=.")
    _refuse_ticked(levels, times)
    ones = None if positive is None else levels.named(positive, "positive")
    rivals = [] if competing is None else levels.named(competing, "competing")
    if both := [level for level in rivals if level in (ones or ())]:
        raise InputError(f"{listing(both)} is in both positive= and competing=. Name it once.")
    levels.refuse_missing_codes([*(ones or ()), *rivals])
    unknown = [it for it in levels.others(ones or (), rivals) if means_unknown(fold(it))]
    rest = levels.others(rivals, unknown)
    if event is None:
        events = _uncensored(name, rest, ones)
    else:
        events = _events(name, rest, ones, bool(rivals))
    if rivals and not events:
        raise InputError(
            f"competing= leaves no level of {name!r} as the event of interest. Name only the "
            "events that prevent it, and check how events are coded."
        )
    meanings = {"an event": events, "a competing event": rivals}
    meanings |= {"censored": levels.others(events, rivals, unknown), "missing": unknown}
    return Survival(
        times,
        levels.zero_one(events, unknown),
        levels.among(rivals) if rivals else None,
        coding_in_words(name, meanings),
    )


def _refuse_ticked(levels: Levels, times: Floats) -> None:
    blanks = np.count_nonzero((levels.codes < 0) & ~np.isnan(times))
    if blanks and len(levels.found) == 1:
        raise InputError(
            f"Column {levels.name!r} is {levels.found[0]!r} or blank, and the {blanks:,} blank "
            "patient(s) would be left out although they have a time. Fill in the blanks, so that "
            "the column marks both events and censoring."
        )


def _events(
    name: Hashable, levels: list[Label], positive: list[Label] | None, competing: bool
) -> list[Label]:
    """Those of an `event=` column's levels that are the event of interest."""
    is_cdisc = bare_name(name) == "cnsr" and not (positive and all(map(_is_event_free, positive)))
    if is_cdisc or (positive is None and _CENSORING_NAME.fullmatch(bare_name(name))):
        raise InputError(
            f"A column called {name!r} is usually 0 for an event, the reverse of event=. "
            f"Pass censored={name!r} instead"
            + ("." if is_cdisc else ", or name the level that is an event with positive=.")
        )
    if positive is None:
        return _usual_events(name, levels, competing)
    if reverse := [level for level in positive if fold(level).startswith("censor")]:
        raise InputError(
            f"positive={reverse[0]!r} would count censoring as the event. Name the level of "
            f"{name!r} that is an event."
        )
    rest = [it for it in levels if it not in positive and not means_left_study(fold(it))]
    further = [level for level in rest if not _is_event_free(level)]
    # The only level that is left must be censoring, unless it is a death.
    if further and (len(rest) > 1 or _DEATH.fullmatch(fold(further[0]))):
        raise InputError(
            f"Column {name!r} also has {listing(further)}, which may be competing events: to "
            "censor them would make a drug that causes them look good. Name them in competing=, "
            "or in positive= for a composite event. Recode any that mean censoring as one level."
        )
    return positive


def _usual_events(name: Hashable, levels: list[Label], competing: bool) -> list[Label]:
    codes = parse_numbers(levels).tolist()
    if set(codes) <= {0, 1}:
        return [level for level, code in zip(levels, codes, strict=True) if code == 1]
    if set(codes) == {1, 2} and not competing:
        return [levels[codes.index(2)]]
    ends = [it for it in levels if not (_is_event_free(it) or means_left_study(fold(it)))]
    if competing and len(ends) == 1 and any(map(_is_event_free, levels)):
        return ends
    if np.isnan(codes).any():
        raise InputError(
            f"Column {name!r} holds text: {listing(levels)}. Name the level or levels that count "
            "as 1 with positive=, and any competing events with competing=."
        )
    raise InputError(
        f"Column {name!r} has {listing(levels)}, which is ambiguous or marks competing risks. Name "
        "the event of interest with positive= and competing events with competing=. Recode any "
        "other column as 1 for an event and 0 for censoring."
    )


def _uncensored(name: Hashable, levels: list[Label], positive: list[Label] | None) -> list[Label]:
    """Those of a `censored=` column's levels that are the event of interest."""
    if positive is not None:
        return [it for it in levels if it not in positive and not means_left_study(fold(it))]
    if _EVENT_NAME.fullmatch(bare_name(name)):
        raise InputError(
            f"A column called {name!r} is usually 1 for an event, the reverse of censored=. Pass "
            f"event={name!r} instead, or name the level that is censoring with positive=."
        )
    codes = parse_numbers(levels)
    if np.isnan(codes).any():
        raise InputError(
            f"Column {name!r} holds text: {listing(levels)}. Name the level or levels that are "
            "censoring with positive=."
        )
    # ADaM allows a positive code for each reason of censoring.
    if np.any((codes < 0) | (codes % 1 > 0)) or (0 not in codes and codes.tolist() != [1]):
        raise InputError(
            f"Column {name!r} has {listing(levels)}. In censored=, code an event as 0 and "
            "censoring as a positive whole number."
        )
    return [level for level, code in zip(levels, codes, strict=True) if code == 0]


def _is_event_free(level: Label) -> bool:
    return fold(level) in NO or _EVENT_FREE.fullmatch(fold(level).replace("_", " ")) is not None
