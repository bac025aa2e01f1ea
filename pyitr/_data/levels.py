"""Which levels of a column count as 1, as 0 and as missing."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing
from pyitr._data.cdisc import flag_answers
from pyitr._data.columns import (
    BLANKS,
    MISSING_TOKENS,
    Floats,
    Integers,
    Label,
    Mask,
    check_spelling,
    find_level,
    fold,
    labels,
    parse_numbers,
    plain,
    stored_column,
)
from pyitr._data.declared import Reading, is_as_is, with_blanks_as
from pyitr._data.missing_codes import measured_range
from pyitr._data.words import looks_unknown
from pyitr._errors import InputError

_BLANK = "(blank)"
_RECIST = frozenset({"cr", "pr", "sd", "pd", "non-cr/non-pd", "complete response"})
_MOST_LEVELS_IN_WORDS = 12
_BAND = re.compile(r"([<>≤≥]?)=? ?(\d+\.?\d*)")

Stated = tuple[str, list[Label] | None]
"""Which of "positive" and "negative" was given alone, and its levels."""


@dataclass(frozen=True)
class Levels:
    """A column as labels, for an outcome or an event."""

    data: pd.DataFrame
    name: Hashable
    codes: Integers
    """Each patient's position in `found`, or -1."""
    found: tuple[Label, ...]
    declared: frozenset[str]
    """The levels of a categorical column or of a flag, folded, whether or not they occur."""

    @classmethod
    def of(cls, data: pd.DataFrame, name: Hashable, argument: str, *named: Any) -> "Levels":
        """A blank is a level only if it is among those `named`."""
        series = stored_column(data, name, argument)
        reading = Reading.of(data, name)
        declared = list(series.cat.categories) if series.dtype == "category" else []
        if reading.is_flag:
            declared += flag_answers(name) or ()
        elif any(_is_blank(level) for levels in named for level in as_list(levels)):
            series = with_blanks_as(series, _BLANK)
        codes, found = labels(reading.read(series))
        if not is_as_is(data, name):
            check_spelling(name, found, "as_is")
        return cls(data, name, codes, found, frozenset(map(fold, declared)))

    @property
    def is_as_is(self) -> bool:
        return is_as_is(self.data, self.name)

    @property
    def flagged(self) -> list[Label] | None:
        """The level that is yes, if this is a flag of Y and N."""
        is_flag = flag_answers(self.name) == ("N", "Y") and set(self.found) <= {"N", "Y"}
        return self.others(["N"]) if is_flag and not self.is_as_is else None

    def place(self, **stated: Any) -> list[list[Label] | None]:
        """The levels that each argument names, or None if it was not given.

        One that does not occur is a likely slip, unless all that do occur have their place.
        """
        named = {role: as_list(it) for role, it in stated.items() if it is not None}
        if empty := [role for role, levels in named.items() if not levels]:
            raise InputError(f"{empty[0]}= is empty. Name a level of column {self.name!r}.")
        placed = {role: self.occurring(levels) for role, levels in named.items()}
        every = [level for levels in placed.values() for level in levels]
        if twice := [level for level in self.found if every.count(level) > 1]:
            roles = [role for role, levels in placed.items() if twice[0] in levels]
            raise InputError(f"{twice[0]!r} is in both {roles[0]}= and {roles[1]}=. Name it once.")
        unplaced = self.others(every)
        for role, levels in named.items():
            for level in (it for it in levels if not self.occurring([it])):
                self._refuse_token(level, role)
                if not self._may_lack(level, placed[role], unplaced, len(named) > 1):
                    find_level(level, self.found, role, self.name)
        return [placed.get(role) for role in stated]

    def occurring(self, named: Iterable[Any]) -> list[Label]:
        wanted = [_BLANK if _is_blank(level) else plain(level) for level in named]
        spellings = {fold(level) for level in wanted if level not in self.found}
        return [level for level in self.found if level in wanted or fold(level) in spellings]

    def _may_lack(
        self, level: Any, beside: list[Label], unplaced: list[Label], has_other: bool
    ) -> bool:
        if _is_blank(level) or fold(level) in self.declared or (has_other and not unplaced):
            return True
        is_spare = looks_unknown(level) and not any(map(looks_unknown, unplaced))
        return bool(beside) and (fold(level) in _RECIST or is_spare)

    def _refuse_token(self, level: Any, argument: str) -> None:
        if level in MISSING_TOKENS and (self.codes < 0).any():
            raise InputError(
                f"{argument}: {level!r} does not occur in column {self.name!r}, since it was read "
                f"as a missing value. To count every missing value so, name '' in its place."
            )

    def others(self, *taken: Iterable[Label]) -> list[Label]:
        excluded = {level for levels in taken for level in levels}
        return [level for level in self.found if level not in excluded]

    def among(self, levels: Iterable[Label]) -> Mask:
        wanted = set(levels)
        return np.array([*(level in wanted for level in self.found), False])[self.codes]

    def zero_one(self, ones: Iterable[Label], missing: Iterable[Label] = ()) -> Floats:
        return np.where((self.codes < 0) | self.among(missing), np.nan, self.among(ones))

    def refuse_missing_codes(self, named: Iterable[Label] = ()) -> None:
        """A code that the user has named is meant."""
        if not {level for level in named if fold(level).strip("-").startswith("9")}:
            values = np.append(parse_numbers(self.found), np.nan)[self.codes]
            measured_range(self.data, self.name, np.where(np.isinf(values), np.nan, values))

    def unplaced(
        self, stated: Stated, rest: list[Label], doubtful: list[Label], doubt: str, meaning: str
    ) -> InputError:
        """The refusal that shows both calls: with the `doubtful` among the `rest`, and missing."""
        other = "negative" if stated[0] == "positive" else "positive"
        given, clear = f"{stated[0]}={stated[1]!r}", [it for it in rest if it not in doubtful]
        without = f"{other}={clear!r}" if clear else f"na={ {self.name: doubtful}!r}"
        return InputError(
            f"Column {self.name!r} also has {listing(doubtful)}, {doubt} To count those "
            f"{self.among(doubtful).sum():,} patient(s) as {meaning}, give {given} and "
            f"{other}={rest!r}. To make them missing, give {given} and {without}."
        )

    def refuse_ticked(self, blanks: Mask) -> None:
        """One level beside blanks, as in a form whose box is ticked or not."""
        if len(self.found) == 1 and blanks.any() and not self.is_as_is:
            raise InputError(
                f"Column {self.name!r} is {listing(self.found)} or blank, so the {blanks.sum():,} "
                "blank patient(s) would count as missing. If a blank counts as 0, give "
                f"negative=''. If it is missing, give as_is={self.name!r}."
            )


def _is_blank(level: Any) -> bool:
    return level is None or str(level).strip() in (*BLANKS, _BLANK)


def reading_order(levels: tuple[str, ...]) -> list[int]:
    """Bands that the alphabet has ordered, such as 65-80, <65 and >80, go by their numbers."""
    bands = [band for level in levels if (band := _BAND.match(level))]
    if len(bands) < len(levels) or list(levels) != sorted(levels):
        return list(range(len(levels)))
    keys = [(float(band[2]), band[1] in (">", "≥"), band[1] not in ("<", "≤")) for band in bands]
    return sorted(range(len(levels)), key=keys.__getitem__)


def either(levels: Iterable[Label]) -> str:
    """The levels as a sentence lists them: "CR, PR or SD"."""
    words = [str(level) for level in levels]
    if len(words) > _MOST_LEVELS_IN_WORDS:
        words[_MOST_LEVELS_IN_WORDS:] = [f"{len(words) - _MOST_LEVELS_IN_WORDS:,} other values"]
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def coding_in_words(name: Hashable, meanings: dict[str, list[Label]]) -> str:
    """Such as "In status, Dead counts as an event and Alive as censored." """
    used = [(either(levels), meaning) for meaning, levels in meanings.items() if levels]
    parts = [
        f"{levels}{' counts' * (at == 0)} as {meaning}" for at, (levels, meaning) in enumerate(used)
    ]
    if len(parts) > 1:
        parts[-1] = "and " + parts[-1]
    return f"In {name}, {', '.join(parts)}."
