"""Hashes of a table's cells that survive a trip through a file or R. Saved results rest on them."""

import zlib
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._data.columns import Floats, Integers, labels, parse_numbers

Hashes = NDArray[np.uint64]

_DROPPED_BITS = np.uint64(36)
"""Of a double's 52: five digits are left, which survive single precision and a text file."""
_HASHABLE = ("string", "integer", "floating", "mixed-integer-float", "boolean", "categorical")


def can_hash(data: pd.DataFrame, name: Hashable) -> bool:
    """Whether the table has one such column, of numbers or of labels."""
    if name not in data.columns or not isinstance(series := data[name], pd.Series):
        return False
    values = series.cat.categories if isinstance(series.dtype, pd.CategoricalDtype) else series
    return pd.api.types.infer_dtype(values) in _HASHABLE


def hash_cells(series: pd.Series) -> Hashes:
    """A number gives the same hash whether it is stored as a number, as text or as a level."""
    if series.dtype.kind in "fiub":
        return _hash_numbers(series.to_numpy(np.float64, na_value=np.nan))
    codes, levels = labels(series)
    numbers = np.append(parse_numbers(levels), np.nan)
    hashes = _hash_numbers(numbers)
    for at in np.flatnonzero(np.isnan(numbers[:-1])).tolist():
        hashes[at] = zlib.crc32(str(levels[at]).encode(errors="replace"))
    return hashes[codes]


def hash_rows(columns: Iterable[Hashes]) -> Hashes:
    hashes = np.zeros(1, np.uint64)
    for cells in columns:
        hashes = mix(hashes ^ cells)
    return hashes


def distinct_rows(columns: Iterable[np.ndarray]) -> tuple[Integers, Integers]:
    """The first row of each kind, in order, and each row's kind. Missing equals missing.

    Rows are told apart by a 64-bit hash, so among a million two merge once in 40 million tables.
    """
    hashes = np.zeros(1, np.uint64)
    for values in columns:
        bits = np.fmin(values + 0.0, np.inf).view(np.uint64)
        hashes = mix(hashes ^ bits)
    kinds = pd.factorize(hashes)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(kinds), prepend=-1)), kinds


def mix(hashes: Hashes) -> Hashes:
    """SplitMix64 (Steele, Lea and Flood, 2014), written out so that no library can change it."""
    hashes = hashes + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
    return hashes ^ (hashes >> np.uint64(31))


def _hash_numbers(values: Floats) -> Hashes:
    """Whole numbers are kept whole, since they may be long identifiers."""
    values = np.where(np.isnan(values), np.inf, values) + 0.0
    with np.errstate(over="ignore"):
        bits = values.astype(np.float32).astype(np.float64).view(np.uint64)
    half = np.uint64(1) << (_DROPPED_BITS - np.uint64(1))
    rounded = (bits + half) >> _DROPPED_BITS << _DROPPED_BITS
    return np.where(np.rint(values) == values, values.view(np.uint64), rounded)
