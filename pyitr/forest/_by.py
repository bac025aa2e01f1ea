"""From `by=` to factors: each divides the patients into the subgroups that a forest lists."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._data.columns import Integers, check_table
from pyitr._data.conditions import MISSING, NOT_MISSING
from pyitr._data.covariates import refuse_unknown_levels
from pyitr._data.patients import Patients
from pyitr._data.rule import Rule
from pyitr._data.sites import MOST_CODES
from pyitr._errors import InputError
from pyitr._trial.subgroups import FEWEST_TESTED, HALVES, Division, Factor, divide

_IS_RULE = re.compile(r"[<>=]|\s(in\s*\{|is\s+(not\s+)?missing)")
_MOST_UNTESTED = 0.02


@dataclass(frozen=True)
class Cuts:
    column: Hashable
    cuts: tuple[Any, ...] = ()
    """Empty for the column's own levels, or the default cut."""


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


def listed_columns(wanted: list[Cuts | Rule]) -> list[Hashable]:
    """Those that serve only for their own levels or the default cut."""
    others = columns_of([it for it in wanted if isinstance(it, Rule) or it.cuts])
    return [name for name in columns_of(wanted) if name not in others]


def division_of(
    wanted: Cuts | Rule, data: pd.DataFrame, patients: Patients, is_declared: bool
) -> Division:
    """If the design `is_declared`, its analysis is fixed in advance, and every level is tested."""
    if isinstance(wanted, Rule):
        title = wanted._in_words(patients.naming).removesuffix(": yes")
        title = str(wanted) if title.endswith(": no") else title  # or a row would end "no: yes"
        return Division.of(
            Factor(str(wanted), title, ("yes", "no")), _by_rule(wanted, data)[patients.rows]
        )
    at = patients.covariates.names.index(wanted.column)
    spec, values = patients.covariates.specs[at], patients.covariates.columns[at]
    if np.isnan(values).all():
        raise InputError(f"Column {spec.name!r} has no values. Leave it out of by=.")
    division = divide(spec, patients.naming(spec.name), values, HALVES, wanted.cuts)
    if wanted.cuts:
        return division
    factor = division.factor if is_declared else _with_rare_levels(division)
    refuse_unknown_levels(data, spec.name, factor.known, factor.rare)
    return replace(division, factor=factor)


def _with_rare_levels(division: Division) -> Factor:
    """A handful of patients add a degree of freedom and next to no information.

    Beside two levels of equal size, that takes the power of the test from 80% to 71%. Among many
    levels it matters little.
    """
    factor = division.factor
    sizes = np.bincount(division.codes)[: len(factor.known)]
    is_rare = sizes < FEWEST_TESTED
    is_handful = sizes[is_rare].sum() <= _MOST_UNTESTED * sizes.sum()
    if not is_handful or np.count_nonzero(~is_rare) < 2 or len(sizes) > MOST_CODES:
        return factor
    return replace(factor, rare=tuple(compress(factor.known, is_rare)))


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
        is_known = condition.op in (MISSING, NOT_MISSING) or ~condition.lacks(data)
        met &= holds
        failed |= ~holds & is_known
    return np.where(met, 0, np.where(failed, 1, -1))
