"""R's columns as pandas' columns, whether they lie in a running R or in an .rds file."""

from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._data.columns import parse_numbers, plain
from pyitr._data.missing_codes import VALUE_LABELS
from pyitr._io.cells import tidy_texts
from pyitr._io.value_labels import labelled, stray_labels

# Type codes and the missing integer, as in Rinternals.h.
NULL, LOGICAL, INTEGER, DOUBLE, CHARACTER, LIST, RAW = 0, 10, 13, 14, 16, 19, 24
ATOMIC = (LOGICAL, INTEGER, DOUBLE, CHARACTER)
NA_INTEGER = np.iinfo(np.int32).min

_MICROSECONDS = {"Date": 86_400e6, "POSIXct": 1e6}
_LAST_MICROSECOND = 2.0**62


class RVector(Protocol):
    type: int

    def __len__(self) -> int: ...

    def attribute(self, name: str) -> Self:
        """Of type NULL if there is none."""

    def items(self) -> Sequence[Self]: ...

    def array(self) -> NDArray[Any]:
        """Numbers as R holds them, with its own NA."""

    def texts(self) -> list[str | None]: ...

    def text_array(self) -> NDArray[np.object_]: ...


def read_column(column: RVector, index: pd.Index) -> pd.Series:
    if column.type not in ATOMIC or len(column) != len(index):
        # A list or matrix column. It is refused as a column of lists, if it is ever used.
        values: Any = np.empty(len(index), dtype=object)
        values.fill([])
    elif (values := read_vector(column)).dtype == object:
        values = _codes_as_categories(tidy_texts(values))
    return pd.Series(values, index, values.dtype, copy=False)


def _codes_as_categories(texts: NDArray[np.object_]) -> Any:
    """To R's models text is a category, also if it is all digits."""
    first = next((text for text in texts if isinstance(text, str)), "")
    if not first.lstrip("+-.")[:1].isdigit():
        return texts
    codes, levels = pd.factorize(texts)
    numbers = parse_numbers(levels)
    if np.isnan(numbers).any():
        return texts
    order = np.argsort(numbers, kind="stable")
    return pd.Categorical.from_codes(np.append(np.argsort(order), -1)[codes], levels[order])


def read_vector(vector: RVector) -> Any:
    """An array of numpy's or of pandas'. It may share R's memory."""
    classes = vector.attribute("class").texts()
    if "factor" in classes and vector.type == INTEGER:
        return _factor(vector, "ordered" in classes)
    if "integer64" in classes and vector.type == DOUBLE:
        whole = vector.array().view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
    values = bare_values(vector)
    for name, microseconds in _MICROSECONDS.items():
        if name in classes and values.dtype.kind in "if":
            return _moments(values * microseconds)
    if "haven_labelled" in classes or len(vector.attribute("labels")):
        return _with_labels(values, vector)
    return values


def bare_values(vector: RVector) -> Any:
    """Whatever its class, with NA as a missing value."""
    if vector.type == CHARACTER:
        return vector.text_array()
    values = vector.array()
    # The minimum is NaN or NA if any value is, and needs no array of its own.
    with np.errstate(invalid="ignore"):
        lowest = values.min(initial=0)
        if vector.type == DOUBLE:
            # R's NA is a signalling NaN, on which numpy warns and nanmin goes wrong.
            return np.where(np.isnan(values), np.nan, values) if np.isnan(lowest) else values
    if lowest != NA_INTEGER:
        return values != 0 if vector.type == LOGICAL else values
    if vector.type == LOGICAL:
        return pd.arrays.BooleanArray(values > 0, values == NA_INTEGER)
    return np.where(values == NA_INTEGER, np.nan, values)


def table_attributes(table: RVector, columns: Sequence[tuple[str, RVector]]) -> dict[str, Any]:
    """For `DataFrame.attrs`: the variable labels, and the source that `read_trial` gave to R.

    haven and Hmisc keep a label on each column. Picking rows drops those, but not the table's own.
    """
    labels: dict[str | None, str | None] = {}
    for stored in map(table.attribute, ("variable.labels", "labels")):
        texts = map(_text, stored.items()) if stored.type == LIST else stored.texts()
        labels |= dict(zip(stored.attribute("names").texts(), texts, strict=False))
    found = {name: _text(item.attribute("label")) or labels.get(name) for name, item in columns}
    attributes: dict[str, Any] = {}
    if any(found.values()):
        attributes["labels"] = {name: label for name, label in found.items() if label}
    stored = table.attribute(VALUE_LABELS)
    of_values = dict(
        zip(stored.attribute("names").texts(), map(_codes, stored.items()), strict=False)
    )
    for name, item in columns:
        if item.type in (INTEGER, DOUBLE) and (own := _value_labels(item)):
            of_values[name] = stray_labels(read_column(item, pd.RangeIndex(len(item))), own)
    if any(of_values.values()):
        attributes[VALUE_LABELS] = {name: own for name, own in of_values.items() if own}
    if source := _text(table.attribute("source")):
        attributes["source"] = source
        if (rows := table.attribute("rows")).type in (INTEGER, DOUBLE) and len(rows) == 1:
            attributes["rows"] = plain(rows.array()[0])
    return attributes


def _codes(stored: RVector) -> dict[str, Any]:
    """One column's {label: code}, as `read_trial` gave it to R."""
    names = map(str, stored.attribute("names").texts())
    return {name: plain(it.array()[0]) for name, it in zip(names, stored.items(), strict=False)}


def _value_labels(vector: RVector) -> dict[Any, str]:
    labels = vector.attribute("labels")
    names = labels.attribute("names").texts() if labels.type in ATOMIC else []
    return dict(zip(bare_values(labels), map(str, names), strict=True)) if names else {}


def _text(vector: RVector) -> str | None:
    return vector.texts()[0] if vector.type == CHARACTER and len(vector) == 1 else None


def _moments(microseconds: NDArray[np.float64]) -> NDArray[np.datetime64]:
    """Not by pandas.to_datetime, which fails on a column of NA and on the year 9999."""
    known = np.abs(microseconds) < _LAST_MICROSECOND
    moments = np.rint(np.where(known, microseconds, 0)).astype(np.int64).view("datetime64[us]")
    return np.where(known, moments, np.datetime64("NaT", "us"))


def _factor(vector: RVector, ordered: bool) -> pd.Categorical:
    levels = vector.attribute("levels").texts()
    distinct = [level for level in dict.fromkeys(levels) if level is not None]
    place: dict[str | None, int] = {level: at for at, level in enumerate(distinct)}
    small = np.min_scalar_type(-1 - len(levels))
    recode = np.array([-1, *(place.get(level, -1) for level in levels)], small)
    # Clipping takes NA, the lowest integer, to the first entry.
    codes = recode.take(vector.array(), mode="clip")
    return pd.Categorical.from_codes(codes, distinct, ordered, validate=False)


def _with_labels(values: NDArray[Any], vector: RVector) -> Any:
    """As `read_trial` reads the file that haven read: SPSS's own missing codes are missing."""
    codes = pd.Series(values, dtype=values.dtype)
    if len(declared := vector.attribute("na_values")):
        codes = codes.mask(codes.isin(bare_values(declared)))
    if len(span := vector.attribute("na_range")):
        codes = codes.mask(codes.between(*bare_values(span)))
    if labels := _value_labels(vector):
        codes = labelled(codes, labels)
    return codes.to_numpy() if isinstance(codes.dtype, np.dtype) else codes.array
