"""A column as the user declared it with `na=` and `as_is=`, and as ADaM defines its flags."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, by_column, listing
from pyitr._data.cdisc import flag_answers
from pyitr._data.columns import (
    Label,
    Mask,
    blanks,
    check_table,
    labels,
    parse_numbers,
    plain,
    stored_column,
)
from pyitr._errors import InputError

_NA, _AS_IS = "pyitr.na", "pyitr.as_is"
"""Keys of `DataFrame.attrs`, by which a declaration reaches all that reads the table."""
_EVERY_COLUMN = None
_SPAN_DIGITS = 2  # so that a saved result does not hold a patient's own value

Missing = str | float | Sequence[Any] | Mapping[Any, Any] | None
"""What `na=` takes."""


@dataclass(frozen=True)
class Reading:
    """How an analysis read a column, and so how it is read for new patients."""

    na: tuple[Label, ...] = ()
    is_flag: bool = False
    """Whether a blank is no, where the column does not write no."""
    span: tuple[float, ...] = ()
    """Of numbers, the least and the greatest, rounded outwards."""

    @classmethod
    def of(cls, data: pd.DataFrame, name: Hashable) -> "Reading":
        na, answers = _codes(data, name), flag_answers(name)
        if answers is None or is_as_is(data, name) or data[name].dtype.kind not in "fiuO":
            return cls(na)
        series = data[name]
        written = set(labels(without_codes(series, na))[1])
        has_gaps = _writes(series, answers[0]) and blanks(series).any()
        return cls(na, written <= set(answers) and not has_gaps)

    def within(self, ends: Sequence[float]) -> "Reading":
        if len(ends) == 0 or math.isnan(ends[0]):
            return self
        return Reading(self.na, self.is_flag, (-_rounded_up(-ends[0]), _rounded_up(ends[1])))

    def beside(self, data: pd.DataFrame, name: Hashable) -> "Reading":
        """With the codes that were declared for another table too."""
        further = tuple(code for code in _codes(data, name) if code not in self.na)
        return replace(self, na=self.na + further) if further else self

    def read(self, series: pd.Series) -> pd.Series:
        answers = flag_answers(series.name) if self.is_flag else None
        if answers is not None and not _writes(series, answers[0]):
            series = with_blanks_as(series, answers[0])
        return without_codes(series, self.na)


def declared(
    data: pd.DataFrame, na: Missing, as_is: Any, earlier: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """The same table, with what was declared of it now and in an `earlier` analysis' settings."""
    check_table(data)
    codes, plain_columns = _by_name(na), as_list(as_is)
    for name in plain_columns:
        if not (isinstance(name, Hashable) and name in data.index.names):
            stored_column(data, name, "as_is")
    for name in codes.keys() - {_EVERY_COLUMN}:
        check_codes(stored_column(data, name, "na"), codes[name])
    if earlier is not None:
        plain_columns += as_list(earlier.get("as_is"))
        for name, values in _by_name(earlier.get("na")).items():
            codes[name] = values + codes.get(name, ())
    if not codes and not plain_columns:
        return data
    table = data.copy(deep=False)
    table.attrs = {**data.attrs, _NA: codes, _AS_IS: tuple(plain_columns)}
    return table


def declared_in_both(
    first: pd.DataFrame, second: pd.DataFrame, na: Missing, as_is: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each column is sought in the first table, and failing that in the second."""
    anywhere, named = by_column(na)
    later = [it for it in (*named, *as_list(as_is)) if it not in first and it in second]

    def part(table: pd.DataFrame, is_later: bool) -> pd.DataFrame:
        own = {name: codes for name, codes in named.items() if (name in later) == is_later}
        plain_columns = [name for name in as_list(as_is) if (name in later) == is_later]
        return declared(table, [*anywhere, own], plain_columns)

    return part(first, False), part(second, True)


def check_codes(series: pd.Series, codes: Sequence[Any]) -> None:
    """A column whose codes all had labels holds only those labels."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        levels = list(map(plain, series.cat.categories))
        numbers = ~np.isnan(parse_numbers(list(map(plain, codes))))
        if numbers.any() and levels and np.isnan(parse_numbers(levels)).all():
            raise InputError(
                f"na: column {series.name!r} holds labels, and not their codes. Name any of "
                f"{listing(levels, 20)}."
            )


def is_as_is(data: pd.DataFrame, name: Hashable) -> bool:
    return name in data.attrs.get(_AS_IS, ())


def column(data: pd.DataFrame, name: Hashable, argument: str) -> pd.Series:
    """The column that `argument` names."""
    series = stored_column(data, name, argument)
    return Reading.of(data, name).read(series)


def ask(name: Hashable, values: Sequence[Label], doubt: str, if_real: str = "") -> InputError:
    """The refusal of values that may or may not stand for a missing one."""
    return InputError(
        f"{doubt} To make {'them' if len(values) > 1 else 'it'} missing, give "
        f"na={ {name: list(values)}!r}. {if_real or 'To keep the column as it is'}, give "
        f"as_is={name!r}."
    )


def without_codes(series: pd.Series, codes: Sequence[Any]) -> pd.Series:
    """With the `codes` as missing values."""
    if not codes or not (coded := has_codes(series, codes)).any():
        return series
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.cat.remove_categories(series[coded].unique().tolist())
    return series.mask(coded)


def has_codes(series: pd.Series, codes: Sequence[Any]) -> Mask:
    """999 is also "999" and 999.0."""
    named = [plain(code) for code in codes]
    numbers = set(parse_numbers(named).tolist())
    holds_lists = len(series) and isinstance(series.iloc[0], list)
    if series.dtype.kind not in "fiuO" or holds_lists:
        return np.zeros(len(series), np.bool_)
    if series.dtype.kind != "O":
        values = series.to_numpy(na_value=np.nan, dtype=float)
        return np.isin(values, [*numbers, *np.array([*numbers], np.float32).tolist()])
    positions, levels = labels(series)
    spellings = set(map(str, named))
    coded = [
        str(level) in spellings or number in numbers
        for level, number in zip(levels, parse_numbers(levels).tolist(), strict=True)
    ]
    return np.array([*coded, False])[positions]


def with_blanks_as(series: pd.Series, level: Label) -> pd.Series:
    codes, levels = labels(series)
    if (codes >= 0).all():
        return series
    values = np.array([*levels, level], dtype=object)[codes]
    return pd.Series(values, series.index, name=series.name).infer_objects()


def _writes(series: pd.Series, level: Label) -> bool:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return level in series.cat.categories
    return level in labels(series)[1]


def _by_name(na: Missing) -> dict[Hashable, tuple[Label, ...]]:
    anywhere, named = by_column(na)
    stated = {**named, _EVERY_COLUMN: anywhere} if anywhere else named
    return {name: tuple(map(plain, values)) for name, values in stated.items()}


def _codes(data: pd.DataFrame, name: Hashable) -> tuple[Label, ...]:
    codes = data.attrs.get(_NA)
    if not codes:
        return ()
    anywhere = (it for it in codes.get(_EVERY_COLUMN, ()) if has_codes(data[name], [it]).any())
    return (*codes.get(name, ()), *anywhere)


def _rounded_up(value: float) -> float:
    if not 1e-300 < abs(value) < 1e300:
        return float(value)
    decimals = _SPAN_DIGITS - 1 - math.floor(math.log10(abs(value)))
    scale = 10.0 ** abs(decimals)
    rounded = math.ceil(value * scale) / scale if decimals > 0 else math.ceil(value / scale) * scale
    return max(rounded, float(value))
