"""Finds a column and reads it as numbers or as labels."""

import math
from collections.abc import Hashable, Sequence
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._data.arguments import listing
from pyitr._errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Label = str | int | float | bool

BLANKS = ("", "nan", "NaN", "<NA>", "NaT")
"""Text that is a missing value. All but the first are what pandas' `astype(str)` makes of one."""
MISSING_TOKENS = ("NA", "N/A", "NaN", "#N/A", ".")
"""What a text file or a workbook writes for an empty cell."""


def check_table(data: Any, argument: str = "data") -> None:
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            f"{argument} is a {type(data).__name__}. Pass a pandas DataFrame with a row per "
            "patient; pyitr.read_trial(path) reads one from a file."
        )


def stored_column(data: pd.DataFrame, name: Hashable, argument: str) -> pd.Series:
    """The column that `argument` names, before `declared.column` applies what was said of it."""
    if not isinstance(name, Hashable):
        raise InputError(f"{argument}= takes a column's name, not a {type(name).__name__}.")
    if name not in data.columns:
        by_spelling = {fold(str(known)): known for known in data.columns}
        nearest = get_close_matches(fold(str(name)), by_spelling, n=1)
        hint = (
            f"Did you mean {by_spelling[nearest[0]]!r}?"
            if nearest
            else f"Use one of {listing(data.columns, 20)}."
        )
        raise InputError(f"{argument}: the data have no column {name!r}. {hint}")
    found = data[name]
    if isinstance(found, pd.DataFrame):
        raise InputError(f"{argument}: several columns are called {name!r}. Rename all but one.")
    return found


def numbers(series: pd.Series) -> Floats:
    """Finite floats with NaN for missing. May be a view of the user's data: never write to it."""
    values = as_floats(series)
    finite_range(series.name, values)
    return values


def as_floats(series: pd.Series) -> Floats:
    """`numbers`, not yet checked."""
    dtype = series.dtype
    if dtype.kind in "fiub":
        is_numpy = isinstance(dtype, np.dtype)
        raw = series.values if is_numpy else series.to_numpy(float, na_value=np.nan)
        values = raw.astype(np.float64, copy=False)
        return as_displayed(values) if is_single(dtype) else values
    codes, levels = labels(series)
    parsed = parse_numbers(levels)
    stray = [level for level, value in zip(levels, parsed, strict=True) if np.isnan(value)]
    if stray:
        raise InputError(
            f"Column {series.name!r} should hold numbers but has the text {listing(stray, 3)}. "
            f"Replace it with a number, or make it missing with na={ {series.name: stray[:3]}!r} "
            "(or, if this covariate is a set of categories, name it in nominal=)."
        )
    return np.append(parsed, np.nan)[codes]


def finite_range(name: Hashable, values: Floats) -> tuple[float, ...]:
    """The least and greatest value. Refuses infinite ones."""
    if len(values) == 0:
        return ()
    # argmin takes a third of min's time on a trial's column, but stops at a missing value.
    low, high = values.item(values.argmin()), values.item(values.argmax())
    if math.isnan(low):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if low == -math.inf or high == math.inf:
        raise InputError(
            f"Column {name!r} has {np.isinf(values).sum()} infinite value(s). "
            "Replace them with a number or a missing value."
        )
    return low, high


def is_single(dtype: Any) -> bool:
    return getattr(dtype, "itemsize", 8) == 4 and dtype.kind == "f"


def as_displayed(values: Floats) -> Floats:
    """Single precision stores 0.2 as 0.200000003, which would fail the printed `x <= 0.2`."""
    with np.errstate(all="ignore"):
        scale = 10 ** np.clip(6 - np.floor(np.log10(np.abs(values))), 0, 22)
        rounded = np.rint(values * scale) / scale
    return np.where(rounded.astype(np.float32) == values, rounded, values)


def as_entered(series: pd.Series) -> Floats:
    """`as_floats` for a column that is cut. R and most databases widen single precision."""
    values = as_floats(series)
    # Single precision has 24 bits, and so leaves the last 29 of a double empty.
    if len(values) == 0 or math.frexp(values.item(0))[0] * 2**24 % 1 > 0:
        return values
    if (
        series.dtype.kind in "iub"
        or (np.ascontiguousarray(values).view(np.uint64) << np.uint64(35)).any()
    ):
        return values
    return as_displayed(values) if np.any(values != np.rint(values)) else values


def parse_numbers(levels: Sequence[Label]) -> Floats:
    """Each label as a number, or NaN where it is none."""
    parsed = pd.to_numeric(np.array(levels, dtype=object), errors="coerce").astype(np.float64)
    # pandas' parser can be off in the last digit, which would move a patient across a cut.
    readable = np.flatnonzero(~np.isnan(parsed))
    parsed[readable] = [float(levels[index]) for index in readable.tolist()]
    return parsed


def labels(series: pd.Series) -> tuple[Integers, tuple[Label, ...]]:
    """Codes (-1 for missing or blank) and the levels that occur, in category or sorted order."""
    if series.dtype.kind in "mMc":
        raise InputError(
            f"Column {series.name!r} holds {series.dtype} values. Turn it into plain numbers, "
            "such as days since randomisation."
        )
    if series.dtype.kind == "f":
        series = pd.Series(as_entered(series), name=series.name)
    ordered_by_user = isinstance(series.dtype, pd.CategoricalDtype)
    try:
        codes, uniques = pd.factorize(series, sort=ordered_by_user)
    except TypeError:
        raise InputError(
            f"Column {series.name!r} holds lists or other containers. Keep one value per cell."
        ) from None
    found = [plain(value) for value in uniques.tolist()]
    levels = [level for level in dict.fromkeys(found) if str(level).strip() not in BLANKS]
    if not ordered_by_user:
        levels.sort(key=lambda level: (isinstance(level, str), level))
    position = {level: index for index, level in enumerate(levels)}
    recode = np.array([*(position.get(level, -1) for level in found), -1], dtype=np.intp)
    return recode[codes], tuple(levels)


def commonest_first(codes: Integers | Mask) -> tuple[Integers, Integers]:
    """New codes 0, 1, ..., and the old code of each. Of two as common, the earlier met leads."""
    by_appearance, met = pd.factorize(codes)
    order = np.argsort(-np.bincount(by_appearance), kind="stable")
    return np.argsort(order)[by_appearance], met[order]


def blanks(series: pd.Series) -> Mask:
    """Who has no value, in a column of any type."""
    if series.dtype.kind == "O":
        return labels(series)[0] < 0
    return series.isna().to_numpy()


def plain(value: Any) -> Label:
    """A label as a built-in type. 2.0 becomes 2, since a gap turns an integer column to floats."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, str | int | float) else str(value)


def fold(label: Label) -> str:
    """What two spellings of one label have in common."""
    text = normalize("NFKC", str(label)).replace("\u2019", "'").replace("\u2013", "-")
    return " ".join(text.split()).casefold().removesuffix(".")


def check_spelling(name: Hashable, levels: Sequence[Label], argument: str = "") -> None:
    """Refuses levels that differ only in case, spacing or type, unless named in `argument`."""
    remedy = f", or give {argument}={name!r} if they really differ" if argument else ""
    first: dict[str, Label] = {}
    for level in levels:
        if first.setdefault(fold(level), level) != level:
            raise InputError(
                f"Column {name!r} has both {first[fold(level)]!r} and {level!r}. "
                f"Spell each level one way{remedy}."
            )


def find_level(value: Any, levels: Sequence[Label], argument: str, name: Hashable) -> int:
    """The position of the level that an argument names. 1 finds "1", and "yes" finds "Yes"."""
    wanted = plain(value)
    if wanted in levels:
        return levels.index(wanted)
    for index, level in enumerate(levels):
        if fold(level) == fold(wanted):
            return index
    raise InputError(
        f"{argument}: {value!r} does not occur in column {name!r}. Use one of {listing(levels)}."
    )
