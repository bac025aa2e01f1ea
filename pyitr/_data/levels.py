"""Which levels of a column count as 1, as 0 and as missing."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._data.columns import (
    Floats,
    Integers,
    Label,
    Mask,
    check_spelling,
    find_level,
    fold,
    labels,
    parse_numbers,
)
from pyitr._data.missing_codes import refuse_missing_codes
from pyitr._errors import InputError

YES = frozenset({"yes", "y", "true"})
NO = frozenset({"no", "n", "false"})
_MOST_LEVELS_IN_WORDS = 12
_BAND = re.compile(r"([<>≤≥]?)=? ?(\d+\.?\d*)")


@dataclass(frozen=True)
class Levels:
    """A column as labels, for an outcome or an event."""

    name: Hashable
    codes: Integers
    """Each patient's position in `found`, or -1."""
    found: tuple[Label, ...]
    declared: frozenset[str]
    """The categories of a categorical column, folded, whether or not they occur."""

    @classmethod
    def of(cls, series: pd.Series) -> "Levels":
        codes, found = labels(series)
        check_spelling(series.name, found)
        if found == ("Y",) and (codes < 0).any() and str(series.name).upper().endswith("FL"):
            # ADaM's flags are Y or blank, and blank means no.
            codes, found = codes + 1, ("blank", "Y")
        declared = series.cat.categories if isinstance(series.dtype, pd.CategoricalDtype) else []
        return cls(series.name, codes, found, frozenset(map(fold, declared)))

    def named(self, given: Any, argument: str) -> list[Label]:
        """An absent level is a likely slip, unless it is declared or is a complete response."""
        if not (named := as_list(given)):
            raise InputError(f"{argument}= is empty. Name a level of column {self.name!r}.")
        may_lack = {"cr", "complete response", *self.declared} - set(map(fold, self.found))
        meant = [level for level in named if fold(level) not in may_lack] or named
        positions = {find_level(level, self.found, argument, self.name) for level in meant}
        return [self.found[position] for position in sorted(positions)]

    def others(self, *taken: Iterable[Label]) -> list[Label]:
        excluded = {level for levels in taken for level in levels}
        return [level for level in self.found if level not in excluded]

    def among(self, levels: Iterable[Label]) -> Mask:
        wanted = set(levels)
        return np.array([*(level in wanted for level in self.found), False])[self.codes]

    def zero_one(self, ones: Iterable[Label], unknown: Iterable[Label] = ()) -> Floats:
        return np.where((self.codes < 0) | self.among(unknown), np.nan, self.among(ones))

    def refuse_missing_codes(self, named: Iterable[Label] = ()) -> None:
        """A code that the user has named is meant."""
        if not {level for level in named if fold(level).strip("-").startswith("9")}:
            refuse_missing_codes(
                self.name, np.append(parse_numbers(self.found), np.nan)[self.codes]
            )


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
