"""What readers call the columns, and where the table came from."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.cdisc import variable
from pyitr._data.columns import Label, fold, labels
from pyitr._data.declared import column, is_as_is
from pyitr._data.roles import Roles
from pyitr._errors import InputError

# ADaM's value columns have labels such as "Analysis Value", and PARAM says of what.
_OF_PARAMETER = {
    "AVAL": "{}",
    "AVALC": "{}",
    "BASE": "{} at baseline",
    "CHG": "Change from baseline in {}",
    "PCHG": "Percent change from baseline in {}",
}
_WITHOUT_UNIT = ("AVALC", "PCHG")


@dataclass(frozen=True)
class Naming:
    labels: Mapping[Hashable, str] = field(default_factory=dict)
    source: str = ""
    """In words, the file that the table was read from and how. Empty if that is not known."""

    def __call__(self, column: Hashable) -> str:
        return self.labels.get(column, str(column))


def read_naming(data: pd.DataFrame, roles: Roles) -> Naming:
    """`labels=`, then ADaM's PARAM and AVALU, then the labels that `read_trial` found."""
    used = roles.columns
    in_file = data.attrs.get("labels")
    known = dict(in_file) if isinstance(in_file, Mapping) else {}
    known |= _parameter_labels(data, used) | _stated_labels(data, roles.labels)
    found = {name: " ".join(str(known[name]).split()) for name in used if known.get(name)}
    # Files cut labels short, and two columns must not read alike.
    uses = Counter(found.values())
    distinct = {name: f"{it} ({name})" if uses[it] > 1 else it for name, it in found.items()}
    return Naming(distinct, _source(data))


def _stated_labels(data: pd.DataFrame, stated: Any) -> dict[Hashable, str]:
    if stated is None:
        return {}
    if not isinstance(stated, Mapping):
        raise InputError(
            f"labels= is a {type(stated).__name__}. Give each column's name with its text, such as "
            '{"AGE": "Age (years)"}.'
        )
    for name, text in stated.items():
        column(data, name, "labels")
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"labels: column {name!r} is given {text!r}. Give it some text.")
    return dict(stated)


def _parameter_labels(data: pd.DataFrame, used: list[Hashable]) -> dict[Hashable, str]:
    wanted = [name for name in used if str(name).upper() in _OF_PARAMETER]
    if not wanted:
        return {}
    units = _values(data, variable(data, "AVALU"))
    parameters = _values(data, variable(data, "PARAM", "PARAMCD"))
    measured = [name for name in wanted if str(name).upper() not in _WITHOUT_UNIT]
    if len(set(map(fold, units))) > 1 and not all(is_as_is(data, name) for name in measured):
        raise InputError(
            f"Column {measured[0]!r} is in several units: AVALU has {listing(units)}. Convert them "
            f"to one, or keep one parameter. If they are one unit, give as_is={measured!r}."
        )
    if len(parameters) != 1:
        return {}
    found = {name: _OF_PARAMETER[str(name).upper()].format(parameters[0]) for name in wanted}
    if units and not re.search(rf"(?<!\w){re.escape(fold(units[0]))}(?!\w)", fold(parameters[0])):
        found |= {name: f"{found[name]} ({units[0]})" for name in measured}
    return found


def _values(data: pd.DataFrame, name: Hashable | None) -> tuple[Label, ...]:
    return () if name is None else labels(column(data, name, "data"))[1]


def _source(data: pd.DataFrame) -> str:
    """pandas keeps `attrs` when rows are picked, so the count that was read is kept there too."""
    source, rows = data.attrs.get("source"), data.attrs.get("rows", len(data))
    if not isinstance(source, str):
        return ""
    return source if rows == len(data) else f"{source}, then changed to {len(data):,} rows"
