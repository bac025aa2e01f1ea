"""From `by=` to factors: each divides the patients into the subgroups that a forest lists."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._data.columns import Integers, blanks, check_table
from pyitr._data.conditions import MISSING, NOT_MISSING
from pyitr._data.patients import Patients
from pyitr._data.rule import Rule
from pyitr._errors import InputError
from pyitr._trial.subgroups import HALVES, Division, Factor, divide

_IS_RULE = re.compile(r"[<>=]|\s(in\s*\{|is\s+(not\s+)?missing)")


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


def division_of(wanted: Cuts | Rule, data: pd.DataFrame, patients: Patients) -> Division:
    if isinstance(wanted, Rule):
        title = wanted._in_words(patients.naming).removesuffix(": yes")
        return Division.of(
            Factor(str(wanted), title, ("yes", "no")), _by_rule(wanted, data)[patients.rows]
        )
    at = patients.covariates.names.index(wanted.column)
    spec, values = patients.covariates.specs[at], patients.covariates.columns[at]
    if np.isnan(values).all():
        raise InputError(f"Column {spec.name!r} has no values. Leave it out of by=.")
    return divide(spec, patients.naming(spec.name), values, HALVES, wanted.cuts)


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
