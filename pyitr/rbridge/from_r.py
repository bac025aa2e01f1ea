"""R's values as the Python values that pyitr takes."""

from collections.abc import Callable, Container, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._errors import InputError
from pyitr._io.typed_files import labelled
from pyitr.rbridge.memory import (
    CHARACTER,
    DOUBLE,
    INTEGER,
    LIST,
    LOGICAL,
    NA_INTEGER,
    NULL,
    RAW,
    Borrowed,
)
from pyitr.rbridge.objects import STATE, revive

_ATOMIC = (LOGICAL, INTEGER, DOUBLE, CHARACTER)
_TIME_UNITS = {"Date": "D", "POSIXct": "s"}


class NotDataError(InputError):
    """The value has no counterpart in Python."""


def read(value: Borrowed, *, keep_names: bool = True) -> Any:
    """A vector of one is a scalar, unless it is in I(). Nothing here shares R's memory."""
    classes = value.classes()
    if value.type == NULL:
        return None
    if (state := value.attribute(STATE)).type == RAW:
        return revive(state.array().tobytes())
    if is_table(value):
        table = read_table(value)
        return table.copy().set_axis(table.index.copy(deep=True))
    if value.type == LIST:
        items = [read(item, keep_names=False) for item in value.items()]
    elif value.type in _ATOMIC:
        items = [_scalar(item) for item in pd.Series(_column(value)).tolist()]
    else:
        raise NotDataError(
            "Only vectors, lists, matrices, data frames and pyitr's own results can be passed "
            "from R. Name a column in quotes, and give no formula, function or model."
        )
    names = value.names() if keep_names or value.type == LIST else []
    if any(names):
        if not all(names) or len(set(names)) < len(names):
            raise NotDataError("Some elements have no name, or the same one. Name each one once.")
        return dict(zip(names, items, strict=True))
    return items[0] if len(items) == 1 and value.type != LIST and "AsIs" not in classes else items


def is_table(value: Borrowed) -> bool:
    is_matrix = value.type in _ATOMIC and len(value.attribute("dim")) == 2
    return is_matrix or (value.type == LIST and "data.frame" in value.classes())


def read_table(
    table: Borrowed,
    wanted: Container[str] | None = None,
    unnamed: Callable[[int], Hashable] = "x{}".format,
) -> pd.DataFrame:
    """A data frame's `wanted` columns, or a matrix, in R's memory. Rows are labelled as in R."""
    if table.type != LIST:
        return _matrix(table, unnamed)
    index = _row_labels(table.row_names())
    every = zip(map(str, table.names()), table.items(), strict=False)
    named = [(name, item) for name, item in every if wanted is None or name in wanted]
    columns = {at: _series(item, index) for at, (_, item) in enumerate(named)}
    frame = pd.DataFrame(columns, index, copy=False)
    frame.columns = pd.Index([name for name, _ in named], dtype=object)
    return frame


def _matrix(matrix: Borrowed, unnamed: Callable[[int], Hashable]) -> pd.DataFrame:
    rows, count = matrix.attribute("dim").array().tolist()
    labels = matrix.attribute("dimnames").items()
    names: Sequence[Hashable] = labels[1].texts() if labels else []
    values = np.asarray(_plain(matrix)).reshape(count, rows).T
    names = [(names[at] if names else None) or unnamed(at + 1) for at in range(count)]
    return pd.DataFrame(values, pd.RangeIndex(1, rows + 1), names, copy=False)


def _row_labels(stored: Borrowed) -> pd.Index:
    if stored.type == CHARACTER:
        return pd.Index(stored.text_array(), dtype=object)
    numbers = stored.array() if len(stored) else np.array([NA_INTEGER, 0])
    return pd.RangeIndex(1, abs(numbers[1]) + 1) if numbers[0] == NA_INTEGER else pd.Index(numbers)


def _series(column: Borrowed, index: pd.Index) -> pd.Series:
    if column.type in _ATOMIC and len(column) == len(index):
        values = _column(column)
    else:
        # A list, matrix or Surv column. It is refused as a column of lists, if it is ever used.
        values = np.empty(len(index), dtype=object)
        values.fill([])
    return pd.Series(values, index, values.dtype, copy=False)


def _column(vector: Borrowed) -> Any:
    classes = vector.classes()
    if "factor" in classes and vector.type == INTEGER:
        return _factor(vector, "ordered" in classes)
    if "integer64" in classes and vector.type == DOUBLE:
        whole = vector.array().view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
    values = _plain(vector)
    for name, unit in _TIME_UNITS.items():
        if name in classes:
            return pd.to_datetime(values, unit=unit).array
    return _with_labels(values, vector) if "haven_labelled" in classes else values


def _plain(vector: Borrowed) -> Any:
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


def _factor(vector: Borrowed, ordered: bool) -> pd.Categorical:
    levels = vector.attribute("levels").texts()
    distinct = [level for level in dict.fromkeys(levels) if level is not None]
    place: dict[str | None, int] = {level: at for at, level in enumerate(distinct)}
    small = np.min_scalar_type(-1 - len(levels))
    recode = np.array([-1, *(place.get(level, -1) for level in levels)], small)
    # Clipping takes NA, the lowest integer, to the first entry.
    codes = recode.take(vector.array(), mode="clip")
    return pd.Categorical.from_codes(codes, distinct, ordered, validate=False)


def _with_labels(values: NDArray[Any], vector: Borrowed) -> Any:
    """As `read_trial` reads the file that haven read: SPSS's own missing codes are missing."""
    codes = pd.Series(values, dtype=values.dtype)
    if len(declared := vector.attribute("na_values")):
        codes = codes.mask(codes.isin(_plain(declared)))
    if len(span := vector.attribute("na_range")):
        codes = codes.mask(codes.between(*_plain(span)))
    labels = vector.attribute("labels")
    if len(labels):
        meanings = dict(zip(_plain(labels), map(str, labels.names()), strict=True))
        codes = labelled(codes, meanings, ordered=False)
    return codes.array if isinstance(codes.dtype, pd.CategoricalDtype) else codes.to_numpy()


def _scalar(item: Any) -> Any:
    """R writes a whole number as a double. NA must not be None, which may mean "the default"."""
    if pd.isna(item):
        return np.nan
    whole = isinstance(item, float) and item.is_integer() and abs(item) < 2**53
    return int(item) if whole else item
