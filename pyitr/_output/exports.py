"""What other programs read: a result as simple JSON, and a table as CSV."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from inspect import getmembers
from typing import Any

import numpy as np
import pandas as pd

from pyitr._output.result import PER_PATIENT, RECORDS, Result
from pyitr._output.text import with_named_index

_PRIVATE = {*PER_PATIENT, *RECORDS}
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d*\.?\d+")


def to_json(result: Result) -> str:
    """The verdict and the public fields and properties, but none with any patient's record."""
    content = {"verdict": result._document().verdict, **_public(result)}
    content["versions"] = result._study.versions
    return json.dumps(_simple(content), indent=2, allow_nan=False)


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    table = with_named_index(table)
    columns = {
        at: column if column.dtype.kind in "fiub" else column.astype(object).map(_inert)
        for at, (_, column) in enumerate(table.items())
    }
    header = [_inert(name) for name in table.columns]
    return pd.DataFrame(columns).to_csv(index=False, header=header, lineterminator="\n")


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _public(value: Any) -> dict[str, Any]:
    names = [field.name for field in fields(value) if not _PRIVATE & field.metadata.keys()]
    names += [name for name, _ in getmembers(type(value), lambda it: isinstance(it, property))]
    return {name: getattr(value, name) for name in names if not name.startswith("_")}


def _simple(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, pd.DataFrame):
        value = with_named_index(value).to_dict("records")
    if is_dataclass(value):
        # One that words itself, as a rule does, is given in those words.
        value = str(value) if type(value).__str__ is not object.__str__ else _public(value)
    if isinstance(value, Mapping | pd.Series):
        return {str(key): _simple(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_simple(item) for item in value]
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return None if pd.isna(value) else value
