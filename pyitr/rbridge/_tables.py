"""Each result's main table, and its forms for broom's tidy and glance and for confint."""

import re
from dataclasses import is_dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import is_number
from pyitr._errors import InputError
from pyitr._output.result import Result
from pyitr._output.text import with_named_index
from pyitr._output.trial_result import TrialResult
from pyitr._stats.levels import LEVEL
from pyitr.rbridge._objects import public_fields

_ROW_NAMES = ("design", "rule", "comparison", "term", "covariate", "level", "group", "arm")
"""The columns that may name a row of a result's table."""
_OWN_NAMES = dict.fromkeys(
    ("effect", "value", "gap", "coefficient", "hazard_ratio"), "estimate"
) | {"p_value": "p"}
"""Columns that a table may repeat under the name that all results share."""
_IN_BROOM = {
    "se": "std.error",
    "lower": "conf.low",
    "upper": "conf.high",
    "p": "p.value",
    "p_adjusted": "adj.p.value",
}
_LIMITS = [f"{100 * share:g} %" for share in (LEVEL / 2, 1 - LEVEL / 2)]
_FURTHER_ESTIMATES = ("corrected", "shrunk")
"""Each has its own limits, as corrected_lower and corrected_upper."""
_EFFECT = re.compile(
    r"estimate|lower|upper|(corrected|shrunk|crude|competing)(_lower|_upper|_estimate)?"
)


def main_table(result: Result) -> pd.DataFrame:
    return with_named_index(result.table).reset_index(drop=True)


def tidy(result: Result, level: Any = 1 - LEVEL, exponentiate: Any = None) -> pd.DataFrame:
    _check_level(level)
    table = main_table(result)
    terms = _terms(table)
    repeated = [
        it
        for it, shared in _OWN_NAMES.items()
        if it in table and table[it].equals(table.get(shared))
    ]
    table = _on_asked_scale(result, table.drop(columns=repeated), exponentiate)
    table = table.rename(columns=_IN_BROOM)
    if "term" not in table:
        table.insert(0, "term", terms)
    first = ["term", "estimate", "std.error", "conf.low", "conf.high", "p.value"]
    return table.loc[:, list(dict.fromkeys([*(it for it in first if it in table), *table]))]


def _on_asked_scale(result: Result, table: pd.DataFrame, exponentiate: Any) -> pd.DataFrame:
    """A ratio's standard error is always that of its logarithm, as in broom."""
    if exponentiate is None:
        return table
    if not isinstance(exponentiate, bool):
        raise InputError(f"exponentiate={exponentiate!r} is not valid. Give True or False.")
    scale = (
        result._trial.scale if isinstance(result, TrialResult) else getattr(result, "_scale", None)
    )
    is_ratio = "hazard_ratio" in result.table if scale is None else scale.is_ratio
    if is_ratio == exponentiate:
        return table
    if exponentiate:
        raise InputError("These estimates are no logarithms of ratios. Leave out exponentiate=.")
    with np.errstate(divide="ignore"):
        logs = {
            name: np.log(table[name].astype(float)) for name in table if _EFFECT.fullmatch(name)
        }
    return table.assign(**logs)


def intervals(result: Result, level: Any = 1 - LEVEL) -> pd.DataFrame:
    """A row for each of tidy's, missing where it has no interval, and one for each correction."""
    _check_level(level)
    table = main_table(result)
    terms = pd.Index(_terms(table), dtype=object)

    def limits(prefix: str, names: pd.Index) -> pd.DataFrame:
        ends = table.reindex(columns=[f"{prefix}lower", f"{prefix}upper"]).to_numpy(float)
        return pd.DataFrame(ends, names, _LIMITS)

    further = (limits(f"{it}_", terms + f" ({it})").dropna(how="all") for it in _FURTHER_ESTIMATES)
    found = [limits("", terms), *(part for part in further if len(part))]
    if (gain := getattr(result, "gain", None)) is not None and "lower" not in table:
        found.append(pd.DataFrame([[gain.lower, gain.upper]], ["gain"], _LIMITS))
    return pd.concat(found)


def glance(result: Result) -> pd.DataFrame:
    """One row: each field that is one number or word, with the parts of one such as the gain."""
    row: dict[str, Any] = {"nobs": result.n, "excluded": int(result.excluded["n"].sum())}
    row["finding"] = result.finding
    for name in public_fields(type(result)):
        if name not in ("n", *row):
            row |= _cells(name, getattr(result, name))
    row["verdict"] = row.pop("verdict")
    return pd.DataFrame([row])


def _cells(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, str | Real | np.bool_):
        return {name: value}
    if not is_dataclass(value):
        return {}
    if type(value).__str__ is not object.__str__:  # It words itself, as a rule does.
        return {name: str(value)}
    parts = {part: getattr(value, part) for part in public_fields(type(value))}
    return {f"{name}_{part}": it for part, it in parts.items() if isinstance(it, Real)}


def _terms(table: pd.DataFrame) -> list[str]:
    """What names each row. A later column counts only if the earlier ones leave it in doubt."""
    terms = pd.Series("", table.index, dtype=object)
    for name in (name for name in _ROW_NAMES if name in table):
        if terms.is_unique and terms.all():
            break
        part = table[name].astype(object).map(str, na_action="ignore").fillna("")
        part = part.mask(part == terms, "")
        terms = terms + np.where((terms != "") & (part != ""), ": ", "") + part
    return terms.tolist()


def _check_level(level: Any) -> None:
    if not (is_number(level) and np.isclose(level, 1 - LEVEL)):
        raise InputError(f"pyitr gives {1 - LEVEL:.0%} intervals only. Leave the level out.")
