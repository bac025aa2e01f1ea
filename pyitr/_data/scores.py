"""Covariates and scores that the user brings to the bare search."""

from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arms import MAX_ARMS
from pyitr._data.columns import Floats, Label, numbers, plain
from pyitr._errors import InputError

_LARGEST = 1e150


def as_table(values: Any, argument: str) -> pd.DataFrame:
    """A DataFrame as it is, or a matrix with its columns called x1, x2, ..."""
    if isinstance(values, pd.DataFrame):
        return values
    matrix = _matrix(values, argument)
    return pd.DataFrame(matrix, columns=[f"x{at + 1}" for at in range(matrix.shape[1])])


def read_scores(scores: Any, patients: pd.Index) -> tuple[Floats, tuple[Label, ...]]:
    """Patients by arms in C order, and the arms."""
    table = scores if isinstance(scores, pd.DataFrame) else _matrix(scores, "scores")
    if table.shape[0] != len(patients) or not 2 <= table.shape[1] <= MAX_ARMS:
        raise InputError(
            f"scores is {table.shape[0]:,} by {table.shape[1]:,}. It needs a row for each of the "
            f"{len(patients):,} patients in X, and a column for each of 2 to {MAX_ARMS} arms."
        )
    if isinstance(table, np.ndarray) and table.dtype.kind in "fiub":
        matrix, arms = table, tuple(range(table.shape[1]))
    else:
        matrix, arms = _read_frame(pd.DataFrame(table), patients)
    matrix = np.ascontiguousarray(matrix, dtype=np.float64)
    if not np.abs(matrix).max() < _LARGEST:
        raise InputError(
            f"scores has {np.sum(~(np.abs(matrix) < _LARGEST)):,} value(s) that are missing, "
            f"infinite or beyond {_LARGEST:g}. Give each patient a finite score for each arm."
        )
    return matrix, arms


def _read_frame(table: pd.DataFrame, patients: pd.Index) -> tuple[Floats, tuple[Any, ...]]:
    if not table.index.equals(patients) and not table.index.equals(pd.RangeIndex(len(table))):
        raise InputError(
            "scores and X have different row labels. Put them in the same order, or pass scores "
            "as an array."
        )
    arms = tuple(map(plain, table.columns))
    if len(set(arms)) < len(arms):
        raise InputError("scores has two columns of the same name. Name each after its arm.")
    return np.column_stack([numbers(column) for _, column in table.items()]), arms


def _matrix(values: Any, argument: str) -> np.ndarray:
    try:
        matrix = np.asarray(values)
    except ValueError:
        matrix = np.empty(0)
    if matrix.ndim != 2:
        raise InputError(
            f"{argument} must be a DataFrame or a two-dimensional array with a row per patient."
        )
    return matrix
