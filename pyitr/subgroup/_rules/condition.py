"""One condition on one covariate."""

import json
import operator
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.columns import Label, Mask, column, find_level, fold, labels, numbers, plain
from pyitr._data.covariates import Covariate
from pyitr._errors import InputError

COMPARISONS = {"<=": operator.le, ">": operator.gt, "<": operator.lt, ">=": operator.ge}
_MANY_PATIENTS = 20  # a few may well all have new levels
KEYWORDS = frozenset({"if", "then", "else", "and", "or", "in", "not", "everyone", "gets"})


def label_text(label: Label) -> str:
    return json.dumps(label, ensure_ascii=False) if isinstance(label, str) else repr(label)


def name_text(name: Hashable) -> str:
    text = str(name)
    bare = text.isidentifier() and text.lower() not in KEYWORDS
    return text if bare else "`" + text.replace("`", "``") + "`"


@dataclass(frozen=True)
class Condition:
    """A missing value, or a level that the analysis never saw, fails every condition."""

    covariate: Hashable
    """The name of the column."""
    op: str
    """"<=", ">", "in" or "not in". A parsed rule may also have "<" and ">="."""
    value: Any
    """A number, a level of an ordered category, or a tuple of levels."""
    _levels: tuple[Label, ...] = field(default=(), compare=False, repr=False)
    """The covariate's levels in the analysis. Empty for numbers and in a parsed rule."""
    _gaps: bool = field(default=False, compare=False, repr=False)

    def __str__(self) -> str:
        if self.op in COMPARISONS:
            value = label_text(self.value)
        else:
            value = "{" + ", ".join(map(label_text, self.value)) + "}"
        return f"{name_text(self.covariate)} {self.op} {value}" + " (not missing)" * self._gaps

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
        bound = self.bind(data)
        if not bound._levels and bound.op in COMPARISONS:
            values = numbers(column(data, bound.covariate, "rule"))
            return COMPARISONS[bound.op](values, bound.value)
        positions = Covariate(bound.covariate, "nominal", bound._levels).read(data)
        if len(data) >= _MANY_PATIENTS and np.isnan(positions).all():
            found = labels(data[bound.covariate])[1]
            if len(found) > 1:
                raise InputError(
                    f"Column {bound.covariate!r} has {listing(found)} but none of the rule's "
                    f"levels, {listing(bound._levels)}. Code it as it was in the analysis."
                )
        accepted = set(bound.accepted() or ())
        return np.isin(positions, [at for at, it in enumerate(bound._levels) if it in accepted])

    def bind(self, data: pd.DataFrame, strict: bool = False) -> "Condition":
        """The condition with its column, and any levels that it lacks, taken from `data`.

        If `strict`, a parsed level that does not occur is refused as a likely slip.
        """
        name = self.covariate
        if name not in data.columns:
            name = {str(known): known for known in data.columns}.get(str(name), name)
        series = column(data, name, "rule")
        if self._levels:
            return Condition(name, self.op, self.value, self._levels, self._gaps)
        if self.op not in COMPARISONS:
            found = labels(series)[1]
            spellings = {fold(level) for level in found}
            named = tuple(
                found[find_level(level, found, "rule", name)]
                if strict or fold(level) in spellings
                else level
                for level in self.value
            )
            return Condition(name, self.op, named, tuple(dict.fromkeys(found + named)), self._gaps)
        if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered:
            levels = tuple(plain(level) for level in series.cat.categories)
            if isinstance(self.value, str) or self.value in levels:
                cut = levels[find_level(self.value, levels, "rule", name)]
                return Condition(name, self.op, cut, levels, self._gaps)
        if isinstance(self.value, str):
            raise InputError(
                f"rule: {self} needs an order for the levels of {name!r}. Make the column an "
                f"ordered category, or list the levels: {name_text(name)} in {{...}}."
            )
        return Condition(name, self.op, self.value, (), self._gaps)
