"""R's values as the Python values that pyitr takes."""

from collections.abc import Callable, Container, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyitr._errors import InputError
from pyitr._io.r_vectors import (
    ATOMIC,
    CHARACTER,
    LIST,
    NA_INTEGER,
    NULL,
    RAW,
    bare_values,
    read_column,
    read_vector,
    table_attributes,
)
from pyitr.rbridge._memory import Borrowed
from pyitr.rbridge._objects import STATE, revive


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
    elif value.type in ATOMIC:
        items = [_scalar(item) for item in pd.Series(read_vector(value)).tolist()]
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
    is_matrix = value.type in ATOMIC and len(value.attribute("dim")) == 2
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
    columns = {at: read_column(item, index) for at, (_, item) in enumerate(named)}
    frame = pd.DataFrame(columns, index, copy=False)
    frame.columns = pd.Index([name for name, _ in named], dtype=object)
    frame.attrs = table_attributes(table, named)
    return frame


def _matrix(matrix: Borrowed, unnamed: Callable[[int], Hashable]) -> pd.DataFrame:
    rows, count = matrix.attribute("dim").array().tolist()
    labels = matrix.attribute("dimnames").items()
    names: Sequence[Hashable] = labels[1].texts() if labels else []
    values = np.asarray(bare_values(matrix)).reshape(count, rows).T
    names = [(names[at] if names else None) or unnamed(at + 1) for at in range(count)]
    return pd.DataFrame(values, pd.RangeIndex(1, rows + 1), names, copy=False)


def _row_labels(stored: Borrowed) -> pd.Index:
    if stored.type == CHARACTER:
        return pd.Index(stored.text_array(), dtype=object)
    numbers = stored.array() if len(stored) else np.array([NA_INTEGER, 0])
    return pd.RangeIndex(1, abs(numbers[1]) + 1) if numbers[0] == NA_INTEGER else pd.Index(numbers)


def _scalar(item: Any) -> Any:
    """R writes a whole number as a double. NA must not be None, which may mean "the default"."""
    if pd.isna(item):
        return np.nan
    whole = isinstance(item, float) and item.is_integer() and abs(item) < 2**53
    return int(item) if whole else item
