"""Plain data to and from what JSON can hold, without loss.

Text, finite numbers, booleans, None and lists stand for themselves. Anything else is an object
whose "type" says what it is.
"""

import base64
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._saved.schema import build, take_apart

_ARRAY_KINDS = "biufOU"
# Longer arrays of numbers are saved as their bytes, which is ten times quicker than digits.
_MOST_SPELLED_OUT = 1_000


@dataclass
class Record:
    """A record that is not built into an object, while it passes from one format to the next."""

    name: str
    content: dict[str, Any]


def encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [item if type(item) is str else encode(item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        name, content = vars(value).values() if isinstance(value, Record) else take_apart(value)
        return {"type": name, "fields": {key: encode(part) for key, part in content.items()}}
    kind, parts = _container(value)
    return {"type": kind} | {name: encode(part) for name, part in parts.items()}


def decode(node: Any, make: Callable[[str, dict[str, Any]], Any] = build) -> Any:
    """`make` is given each record's name and content, the innermost first."""
    if isinstance(node, list):
        return [decode(item, make) for item in node]
    if not isinstance(node, dict):
        return node
    kind = node["type"]
    if kind not in _BUILDERS:
        return make(kind, {key: decode(part, make) for key, part in node["fields"].items()})
    parts = {key: decode(part, make) for key, part in node.items() if key != "type"}
    return _BUILDERS[kind](**parts)


def _container(value: Any) -> tuple[str, dict[str, Any]]:
    if value is pd.NA:
        return "missing", {}
    if isinstance(value, tuple):
        return "tuple", {"items": list(value)}
    if isinstance(value, Mapping):
        return "dict", {"keys": list(value), "values": list(value.values())}
    is_numeric = isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
    if is_numeric and value.size > _MOST_SPELLED_OUT:
        content = base64.b64encode(value.astype(value.dtype.newbyteorder("<")).tobytes()).decode()
        return "packed", {"dtype": value.dtype.name, "shape": list(value.shape), "content": content}
    if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
        dtype = "str" if value.dtype.kind == "U" else value.dtype.name
        items = value.ravel().tolist()
        return "array", {"dtype": dtype, "shape": list(value.shape), "items": items}
    if isinstance(value, pd.Categorical):
        parts = {"codes": value.codes, "categories": value.categories}
        return "categorical", parts | {"ordered": value.ordered}
    if isinstance(value, pd.MultiIndex):
        return "multi_index", {"levels": [value.get_level_values(i) for i in range(value.nlevels)]}
    if isinstance(value, pd.Index):
        return "index", {"name": value.name, "values": _values(value)}
    if isinstance(value, pd.Series):
        return "series", {"name": value.name, "index": value.index, "values": _values(value)}
    if isinstance(value, pd.DataFrame):
        columns = [_values(column) for _, column in value.items()]
        return "table", {"index": value.index, "names": value.columns, "columns": columns}
    raise TypeError(f"A result holds plain data only, and a {type(value).__name__} is not.")


def _values(column: pd.Series | pd.Index) -> Any:
    """Text becomes a list, so that each version of pandas can give it its own type."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.tolist()
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    return column.to_numpy(None if isinstance(column.dtype, np.dtype) else object)


def _array(dtype: str, shape: list[int], items: list[Any]) -> np.ndarray:
    kind = np.dtype(dtype).kind
    if kind not in _ARRAY_KINDS:
        raise ValueError(f"arrays of {dtype!r} are not saved")
    if kind == "O":
        return np.fromiter(items, object).reshape(shape)
    return np.array(items, str if kind == "U" else dtype).reshape(shape)


def _packed(dtype: str, shape: list[int], content: str) -> np.ndarray:
    if np.dtype(dtype).kind not in "biuf":
        raise ValueError(f"arrays of {dtype!r} are not packed")
    values = np.frombuffer(base64.b64decode(content), np.dtype(dtype).newbyteorder("<"))
    return values.astype(dtype).reshape(shape)


def _series(name: Any, index: pd.Index, values: Any) -> pd.Series:
    return pd.Series(values, index, getattr(values, "dtype", None), name)


def _index(name: Any, values: Any) -> pd.Index:
    return pd.Index(values, getattr(values, "dtype", None), name=name, tupleize_cols=False)


def _table(index: pd.Index, names: pd.Index, columns: list[Any]) -> pd.DataFrame:
    typed = {
        at: _series(None, pd.RangeIndex(len(index)), values) for at, values in enumerate(columns)
    }
    return pd.DataFrame(typed, pd.RangeIndex(len(index))).set_axis(index).set_axis(names, axis=1)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "float": lambda value: float(value),
    "missing": lambda: pd.NA,
    "tuple": lambda items: tuple(items),
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "array": _array,
    "packed": _packed,
    "categorical": lambda codes, categories, ordered: pd.Categorical.from_codes(
        codes, categories, ordered
    ),
    "multi_index": lambda levels: pd.MultiIndex.from_arrays(levels),
    "index": _index,
    "series": _series,
    "table": _table,
}
