"""From `by=` to factors: each divides the patients into the subgroups that a forest lists."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._data.columns import Floats, Integers, Label, blanks, check_table
from pyitr._data.conditions import MISSING, NOT_MISSING, level_in_words
from pyitr._data.covariates import Covariate
from pyitr._data.cuts import read_cuts
from pyitr._data.patients import Patients
from pyitr._errors import InputError
from pyitr._output.baseline import reading_order
from pyitr.subgroup._rules.rule import Rule

NO_VALUE = "(missing)"
MOST_CODES = 6
"""A column of up to so many different numbers, such as a grade, has a subgroup for each."""
_IS_RULE = re.compile(r"[<>=]|\s(in\s*\{|is\s+(not\s+)?missing)")


@dataclass(frozen=True)
class Cuts:
    column: Hashable
    cuts: tuple[Any, ...] = ()
    """Empty for the column's own levels, or the default cut."""


@dataclass(frozen=True)
class Factor:
    name: Hashable
    """The column, or the rule as text."""
    title: str
    levels: tuple[Label, ...]
    """The last is NO_VALUE if `has_gaps`."""
    has_gaps: bool = False
    at_median: bool = False

    def in_words(self, level: Label) -> str:
        """Such as "yes" for the 1 of a flag, as in a rule's words."""
        if level == NO_VALUE:
            return "missing"
        known = self.levels[: len(self.levels) - self.has_gaps]
        answer = level_in_words(self.name, level, known)
        return answer.replace("<= ", "≤ ").replace(">= ", "≥ ")


def read_by(data: pd.DataFrame, by: Any) -> list[Cuts | Rule]:
    check_table(data)
    wanted: list[Cuts | Rule] = []
    for item in [by] if isinstance(by, Mapping) else as_list(by):
        if isinstance(item, Mapping):
            wanted += [Cuts(name, tuple(as_list(cuts))) for name, cuts in item.items()]
        elif not isinstance(item, Hashable):
            raise InputError(
                f"by= has a {type(item).__name__} in it. Give columns, rules as text, or "
                '{column: cuts}, such as ["sex", {"age": [50, 65]}, "nodes > 3"].'
            )
        elif isinstance(item, Rule) or (item not in data.columns and _IS_RULE.search(str(item))):
            wanted.append(
                _read_rule(data, Rule.parse(item if isinstance(item, Rule) else str(item)))
            )
        else:
            wanted.append(Cuts(item))
    if not wanted:
        raise InputError('by= is empty. Name the subgroups\' columns, such as by=["sex", "age"].')
    return [item for at, item in enumerate(wanted) if item not in wanted[:at]]


def columns_of(wanted: list[Cuts | Rule]) -> list[Hashable]:
    named = ([it.column] if isinstance(it, Cuts) else it._covariates() for it in wanted)
    return list(dict.fromkeys(name for names in named for name in names))


def as_settings(wanted: list[Cuts | Rule]) -> list[Any]:
    """What gives the same subgroups again, as `by=`."""
    return [
        str(it) if isinstance(it, Rule) else {it.column: it.cuts} if it.cuts else it.column
        for it in wanted
    ]


def divide(wanted: Cuts | Rule, data: pd.DataFrame, patients: Patients) -> tuple[Factor, Integers]:
    """The factor, and each patient's position in its levels."""
    if isinstance(wanted, Rule):
        title = wanted._in_words(patients.naming).removesuffix(": yes")
        factor = Factor(str(wanted), title, ("yes", "no"))
        codes = _by_rule(wanted, data)[patients.rows]
    else:
        at = patients.covariates.names.index(wanted.column)
        spec, values = patients.covariates.specs[at], patients.covariates.columns[at]
        factor, codes = _by_column(spec, patients.naming(spec.name), values, wanted.cuts)
    if (codes >= 0).all():
        return factor, codes
    codes = np.where(codes < 0, len(factor.levels), codes)
    return replace(factor, levels=(*factor.levels, NO_VALUE), has_gaps=True), codes


def _read_rule(data: pd.DataFrame, rule: Rule) -> Rule:
    if not rule.box or rule._subtrees():
        raise InputError(
            f"by: the rule '{rule}' does not name one subgroup. Give conditions joined by 'and', "
            "with a rule for each subgroup."
        )
    return Rule(tuple(condition.bind(data, True, "by") for condition in rule.box))


def _by_rule(rule: Rule, data: pd.DataFrame) -> Integers:
    """0 if it is met, 1 if a known value fails it, and -1 if a missing value would decide."""
    met, failed = np.ones(len(data), np.bool_), np.zeros(len(data), np.bool_)
    for condition in rule.box:
        holds = condition.holds(data)
        is_known = condition.op in (MISSING, NOT_MISSING) or ~blanks(data[condition.covariate])
        met &= holds
        failed |= ~holds & is_known
    return np.where(met, 0, np.where(failed, 1, -1))


def _by_column(
    spec: Covariate, title: str, values: Floats, stated: tuple[Any, ...]
) -> tuple[Factor, Integers]:
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    if not len(distinct):
        raise InputError(f"Column {spec.name!r} has no values. Leave it out of by=.")
    if stated and spec.kind == "nominal":
        raise InputError(
            f"by: {spec.name!r} is a category with no order, so it has no cuts. Name the column "
            f"alone, or group its levels by a rule such as '{spec.name} in {{...}}'."
        )

    def label(value: float) -> Label:
        if spec.levels:
            return spec.levels[int(value)]
        return int(value) if float(value).is_integer() and abs(value) < 1e15 else float(value)

    if not stated and (spec.levels or len(distinct) <= MOST_CODES):
        levels = tuple(map(label, distinct))
        order = reading_order(tuple(map(str, levels)))
        codes = np.append(np.argsort(order), -1)[np.searchsorted(distinct, values)]  # NaN is last
        return Factor(spec.name, title, tuple(levels[at] for at in order)), codes
    cuts = read_cuts(stated or _median_cut(values[known], distinct), spec, "by")
    codes = np.where(known, np.searchsorted([cut.last_below for cut in cuts], values), -1)
    if len(distinct) > 1 and np.ptp(codes[known]) == 0:
        raise InputError(
            f"by: {spec.name!r} runs from {label(distinct[0])} to {label(distinct[-1])}, and its "
            "cuts leave every patient in one subgroup. Give cuts within that range."
        )
    below = [f"{'<' if cut.at_least else '<='} {label(cut.value)}" for cut in cuts]
    above = [f"{'>=' if cut.at_least else '>'} {label(cut.value)}" for cut in cuts]
    between = (f"{low} to {high}" for low, high in zip(above, below[1:], strict=False))
    return Factor(spec.name, title, (below[0], *between, above[-1]), at_median=not stated), codes


def _median_cut(values: Floats, distinct: Floats) -> float:
    """The median, with the fewest digits (from three) that divide the patients in the same way."""
    median = min(float(np.median(values)), float(distinct[-2]))
    place = np.searchsorted(distinct, median, side="right")
    rounded = (float(f"{median:.{digits}g}") for digits in range(3, 18))
    return next(cut for cut in rounded if np.searchsorted(distinct, cut, side="right") == place)
