"""Python's values as ordinary R objects."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._io.r_vectors import CHARACTER, DOUBLE, INTEGER, LIST, LOGICAL, NA_INTEGER, NULL, RAW
from pyitr._output.text import with_named_index
from pyitr.rbridge._memory import NA_DOUBLE, Vector
from pyitr.rbridge._objects import STATE, public_fields, r_classes, state_of

_FEW = 64
_MOST_PASSES = 8


def write(value: Any) -> Vector:
    if value is None:
        return Vector(NULL)
    if isinstance(value, Vector):
        return value
    if isinstance(value, pd.DataFrame):
        return _data_frame(value)
    if isinstance(value, pd.Series):
        return _with(_column(value), names=_labels(value.index))
    if isinstance(value, np.ndarray):
        shape = Vector(INTEGER, value.shape) if value.ndim > 1 else None
        return _with(_array(value.ravel(order="F")), dim=shape)
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return _column(pd.Series(value))
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return write(value._asdict())
    if isinstance(value, Mapping):
        return Vector(LIST, [write(item) for item in value.values()], {"names": texts(value)})
    if is_dataclass(value):
        return _object(value)
    if isinstance(value, list | tuple):
        if len({_type(item) == CHARACTER for item in value}) > 1 or any(map(_is_compound, value)):
            return Vector(LIST, [write(item) for item in value])
        return _scalars(list(value))
    return _scalars([value])


def texts(values: Iterable[Any]) -> Vector:
    return Vector(CHARACTER, [str(value) for value in values])


def _with(vector: Vector, **attributes: Vector | None) -> Vector:
    added = {name: value for name, value in attributes.items() if value is not None}
    return replace(vector, attributes={**vector.attributes, **added})


def _object(value: Any) -> Vector:
    content = write({name: getattr(value, name) for name in public_fields(type(value))})
    if not (classes := r_classes(type(value))):
        return content
    state = Vector(RAW, np.frombuffer(state_of(value), np.uint8))
    return _with(content, **{"class": texts(classes), STATE: state})


def _data_frame(table: pd.DataFrame) -> Vector:
    """A named index becomes the first columns. One of text also names the rows."""
    labels = _labels(table.index) if table.index.dtype.kind == "O" else None
    if labels is None or not table.index.is_unique or len(table) == 0:
        labels = Vector(INTEGER, [NA_INTEGER, -len(table)] if len(table) else [])
    whole = with_named_index(table)
    attributes = {
        "names": texts(whole.columns),
        "class": texts(["data.frame"]),
        "row.names": labels,
    }
    attributes |= {name: write(value) for name, value in table.attrs.items()}
    return Vector(LIST, [_column(column) for _, column in whole.items()], attributes)


def _labels(index: pd.Index) -> Vector | None:
    """None for mere row numbers."""
    if index.nlevels > 1 or (index.name is None and index.dtype.kind in "iu"):
        return None
    return texts(index)


def _column(series: pd.Series) -> Vector:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        classes = texts(["ordered", "factor"] if dtype.ordered else ["factor"])
        attributes = {"levels": texts(dtype.categories), "class": classes}
        return Vector(INTEGER, _from_one(series.array.codes), attributes)
    if dtype.kind == "M":
        moments = pd.to_datetime(series, utc=True).to_numpy("datetime64[us]")
        seconds = _array((moments - np.datetime64(0, "us")) / np.timedelta64(1, "s"))
        return _with(seconds, **{"class": texts(["POSIXct", "POSIXt"]), "tzone": texts(["UTC"])})
    if isinstance(dtype, np.dtype):
        return _array(series.to_numpy())
    if dtype.kind == "b":
        return Vector(LOGICAL, series.to_numpy(np.int32, na_value=NA_INTEGER))
    if dtype.kind == "f":
        return _array(series.to_numpy(float, na_value=np.nan))
    codes, distinct = pd.factorize(series)
    return replace(_scalars(distinct.tolist()), positions=_from_one(codes))


def _from_one(codes: NDArray[Any]) -> NDArray[np.int32]:
    positions = np.add(codes, 1, dtype=np.int32, casting="unsafe")
    if positions.min(initial=1) == 0:
        np.putmask(positions, positions == 0, NA_INTEGER)
    return positions


def _array(values: NDArray[Any]) -> Vector:
    if values.dtype.kind == "b":
        return Vector(LOGICAL, values)
    if values.dtype.kind in "iu":
        fits = int(values.min(initial=0)) > NA_INTEGER and int(values.max(initial=0)) < -NA_INTEGER
        return Vector(INTEGER if fits else DOUBLE, values)
    if values.dtype.kind == "f":
        gaps = np.isnan(values)
        return Vector(
            DOUBLE, np.where(gaps, NA_DOUBLE, values.astype(float)) if gaps.any() else values
        )
    if len(values) <= _FEW:
        return _scalars(list(values))
    values = np.ascontiguousarray(values, dtype=object)
    examples, positions = _distinct(np.frombuffer(values.data, np.intp))
    return replace(_scalars(list(values[examples])), positions=positions)


def _distinct(addresses: NDArray[np.intp]) -> tuple[Sequence[int], NDArray[Any]]:
    """A row for each distinct object, and each row's place among those, counted from 1.

    A long column mostly repeats a few objects, such as arms. A pass for each is then quickest.
    """
    examples: list[int] = []
    positions = np.zeros(len(addresses), np.uint8)
    while len(examples) < _MOST_PASSES:
        if positions[row := int(positions.argmin())]:
            return examples, positions
        examples.append(row)
        positions += (addresses == addresses[row]) * np.uint8(len(examples))
    codes, distinct = pd.factorize(addresses)
    rows = np.empty(len(distinct), np.intp)
    rows[codes] = np.arange(len(codes))
    return rows.tolist(), codes + 1


def _scalars(items: list[Any]) -> Vector:
    """The narrowest type that holds them all. Anything but a number is given in its own words."""
    if set(map(type, items)) <= {str}:
        return Vector(CHARACTER, items)
    if any(isinstance(item, list | tuple | np.ndarray) for item in items):
        return Vector(LIST, [write(item) for item in items])
    types = [_type(item) for item in items]
    widest = max(types)
    if widest == CHARACTER:
        return Vector(
            widest, [None if t == NULL else str(i) for i, t in zip(items, types, strict=True)]
        )
    if widest == NULL:
        widest = DOUBLE if all(isinstance(item, float) for item in items) else LOGICAL
    absent = NA_DOUBLE if widest == DOUBLE else NA_INTEGER
    return Vector(widest, [absent if t == NULL else i for i, t in zip(items, types, strict=True)])


def _type(item: Any) -> int:
    if isinstance(item, str):
        return CHARACTER
    if item is None or item is pd.NA or item is pd.NaT:
        return NULL
    if isinstance(item, bool | np.bool_):
        return LOGICAL
    if isinstance(item, Integral) and abs(int(item)) < -NA_INTEGER:
        return INTEGER
    if isinstance(item, Real):
        return DOUBLE if item == item else NULL
    return CHARACTER


def _is_compound(item: Any) -> bool:
    return is_dataclass(item) or not (item is None or np.isscalar(item))
