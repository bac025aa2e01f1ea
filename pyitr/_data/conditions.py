"""One condition on one column."""

import json
import operator
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.columns import (
    Label,
    Mask,
    as_entered,
    blanks,
    find_level,
    finite_range,
    fold,
    labels,
    parse_numbers,
    plain,
    stored_column,
)
from pyitr._data.covariates import Covariate, binary_codes
from pyitr._data.declared import Reading
from pyitr._data.levels import either
from pyitr._data.recoding import match_levels, refuse_respelling
from pyitr._data.words import NO, YES
from pyitr._errors import InputError

COMPARISONS = {"<=": operator.le, ">": operator.gt, "<": operator.lt, ">=": operator.ge}
MISSING, NOT_MISSING = "is missing", "is not missing"
KEYWORDS = frozenset({"if", "then", "else", "and", "or", "in", "not", "everyone", "gets"})
_OPPOSITES = {"<=": ">", "<": ">=", "in": "not in", MISSING: NOT_MISSING}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_SIGNS = {"<=": "≤", ">=": "≥"}


def label_text(label: Label) -> str:
    return json.dumps(label, ensure_ascii=False) if isinstance(label, str) else repr(label)


def name_text(name: Hashable) -> str:
    text = str(name)
    bare = text.isidentifier() and text.lower() not in KEYWORDS
    return text if bare else "`" + text.replace("`", "``") + "`"


@dataclass(frozen=True)
class Condition:
    """A missing value fails every condition but "is missing"."""

    covariate: Hashable
    """The name of the column."""
    op: str
    """"<=", ">", "<", ">=", "in", "not in", "is missing" or "is not missing"."""
    value: Any = None
    """A number, a level of an ordered category, a tuple of levels, or None."""
    _levels: tuple[Label, ...] = field(default=(), compare=False, repr=False)
    """The covariate's levels in the analysis. Empty for numbers and in a parsed rule."""
    _gaps: bool = field(default=False, compare=False, repr=False)
    _pair: tuple[int, ...] = field(default=(), compare=False, repr=False)
    _reading: Reading | None = field(default=None, compare=False, repr=False)
    """As in `Covariate`. None in a parsed rule that names no missing codes."""

    def __str__(self) -> str:
        text = f"{name_text(self.covariate)} {self.op}"
        if self.op in COMPARISONS:
            text += f" {label_text(self.value)}" + " (not missing)" * self._gaps
        elif self.op not in (MISSING, NOT_MISSING):
            text += f" {{{', '.join(map(label_text, self.value))}}}" + " (not missing)" * self._gaps
        if self._reading and self._reading.na and self.op != "in":
            text += f" (missing if {', '.join(map(label_text, self._reading.na))})"
        return text

    def _in_words(self, naming: Callable[[Hashable], str] = str) -> str:
        """For a reader, such as "Age (years) > 65" or "Stage: III". It cannot be parsed."""
        name = naming(self.covariate)
        if self.op in (MISSING, NOT_MISSING):
            return f"{name}: {self.op.removeprefix('is ')}"
        if self.op in COMPARISONS and not self._levels:
            met = [code for code in self._pair if COMPARISONS[self.op](code, self.value)]
            if len(met) == 1:
                return f"{name}: {met[0]}"
            return f"{name} {_SIGNS.get(self.op, self.op)} {self.value}"
        accepted = self.accepted()
        if self.op in COMPARISONS and accepted and len(accepted) > 2:
            return f"{name}: {accepted[0]} to {accepted[-1]}"
        if self.op == "not in" and (not accepted or len(accepted) > len(self.value)):
            return f"{name}: other than {either(self.value)}"
        levels = self._levels or self.value
        words = (level_in_words(level, levels) for level in accepted or ["none"])
        return f"{name}: {either(words)}"

    def _opposite(self) -> "Condition":
        """Among patients who have a value."""
        return replace(self, op=_OPPOSITES[self.op])

    def accepted(self) -> tuple[Label, ...] | None:
        """The levels that meet the condition, if they can be listed."""
        if self.op == "in":
            return tuple(self.value)
        if not self._levels:
            return None
        if self.op == "not in":
            return tuple(level for level in self._levels if level not in self.value)
        compare, cut = COMPARISONS[self.op], self._levels.index(self.value)
        return tuple(level for at, level in enumerate(self._levels) if compare(at, cut))

    def holds(self, data: pd.DataFrame) -> Mask:
        """For patients. Refuses a column that is coded otherwise than it was in the analysis."""
        bound = self.bind(data)
        name, reading = bound.covariate, bound._reading or Reading()
        if bound.op in (MISSING, NOT_MISSING):
            return blanks(bound._column(data)) == (bound.op == MISSING)
        if not bound._levels:
            values = Covariate(name, "numeric", (), bound._pair, reading).read(data)
            return COMPARISONS[bound.op](values, bound.value)
        positions = Covariate(name, "nominal", bound._levels, (), reading).read(data)
        accepted = set(bound.accepted() or ())
        return np.isin(positions, [at for at, it in enumerate(bound._levels) if it in accepted])

    def lacks(self, data: pd.DataFrame) -> Mask:
        """Who has no value."""
        return blanks(self.bind(data)._column(data))

    def selects(self, table: pd.DataFrame, argument: str, strict: bool = True) -> Mask:
        """For a filter on the rows of a file, which may well be there to remove a code of 999."""
        bound = self.bind(table, strict, argument)
        if bound.op in COMPARISONS and not bound._levels:
            return COMPARISONS[bound.op](as_entered(bound._column(table)), bound.value)
        return bound.holds(table)

    def _column(self, data: pd.DataFrame) -> pd.Series:
        return (self._reading or Reading()).read(stored_column(data, self.covariate, "rule"))

    def bind(self, data: pd.DataFrame, strict: bool = False, argument: str = "rule") -> "Condition":
        """The condition with its column, and what it does not yet know of it, taken from `data`.

        If `strict`, these are the patients of the analysis, and a parsed level that does not occur
        is refused as a likely slip.
        """
        name = self.covariate
        if name not in data.columns:
            name = {str(known): known for known in data.columns}.get(str(name), name)
        stored = stored_column(data, name, argument)
        reading = self._reading.beside(data, name) if self._reading else Reading.of(data, name)
        if self._gaps or self.op in (MISSING, NOT_MISSING):
            reading = replace(reading, is_flag=False)
        bound = replace(self, covariate=name, _reading=reading)
        if self._levels or self.op in (MISSING, NOT_MISSING):
            return bound
        series = reading.read(stored)
        if self.op not in COMPARISONS:
            found = labels(series)[1]
            named = _named_levels(self.value, found, name, strict, argument)
            return replace(bound, value=named, _levels=tuple(dict.fromkeys(found + named)))
        if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered:
            levels = tuple(plain(level) for level in series.cat.categories)
            # Numbers are compared as numbers, in whatever order their categories stand.
            is_level = self.value in levels and np.isnan(parse_numbers(levels)).any()
            if isinstance(self.value, str) or is_level:
                cut = levels[find_level(self.value, levels, argument, name)]
                return replace(bound, value=cut, _levels=levels)
        if isinstance(self.value, str):
            raise InputError(
                f"{argument}: {self} needs an order for the levels of {name!r}. Make the column an "
                f"ordered category, or list the levels: {name_text(name)} in {{...}}."
            )
        if strict and not reading.span:
            values = as_entered(series)
            reading = reading.within(finite_range(name, values))
            return replace(bound, _pair=binary_codes(values), _reading=reading)
        return bound


def _named_levels(
    named: tuple[Label, ...], found: tuple[Label, ...], name: Hashable, strict: bool, argument: str
) -> tuple[Label, ...]:
    """A parsed condition's levels as the column spells them."""
    spellings = set(map(fold, found))
    levels = []
    for level, position in zip(named, match_levels(named, found), strict=True):
        if position is None and (strict or fold(level) in spellings):
            position = find_level(level, found, argument, name)
        levels.append(level if position is None else found[position])
    if found and not set(levels) & set(found):
        refuse_respelling(name, found, levels)
        are_words = np.isnan(parse_numbers(found)), np.isnan(parse_numbers(levels))
        if set(are_words[0]).isdisjoint(are_words[1]) and len(found) > 1:
            raise InputError(
                f"Column {name!r} has {listing(found)}, but the {argument} names "
                f"{listing(levels)}. Code both the same way."
            )
    return tuple(levels)


def level_in_words(level: Label, levels: tuple[Label, ...]) -> str:
    """Yes or no if the levels are spellings of those, and else the level itself."""
    if not set(map(fold, levels)) <= YES | NO:
        return str(level)
    return "yes" if fold(level) in YES else "no"
