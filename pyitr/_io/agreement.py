"""Whether two files hold the same column, however each wrote its numbers, dates and flags."""

import re
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pyitr._data.cdisc import flag_answers
from pyitr._data.columns import Mask, labels, parse_numbers

_ROUND_OFF = 1e-6  # single precision, and the seven digits that R prints
_EPOCHS = ("1960-01-01", "1899-12-30")  # of SAS and Stata, and of spreadsheets
_DATE = re.compile(r"\d+\W\d+\W\d|\d\W?[A-Za-z]{3,}\W?\d|[A-Za-z]{3,}\.? \d+,? \d")
_DIGITS_OF_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d")
_MOST_DAYS = 100_000  # a greater number counts seconds


def comparable(column: pd.Series) -> np.ndarray:
    """As text, and "" where missing, so that 7, 7.0 and "007" agree across formats."""
    codes, levels = labels(column.astype(str) if column.dtype.kind in "mM" else column)
    texts = (str(level).removesuffix(" 00:00:00") for level in levels)
    return np.array([*(it.lstrip("0") or "0" if it.isdigit() else it for it in texts), ""])[codes]


def differences(first: pd.Series, second: pd.Series) -> Mask:
    texts = [comparable(first), comparable(second)]
    if answers := flag_answers(first.name):
        texts = [np.where(it == "", str(answers[0]), it) for it in texts]
    differ: Mask = texts[0] != texts[1]
    if not differ.any():
        return differ
    pairs = pd.MultiIndex.from_arrays([it[differ] for it in texts])
    codes, distinct = pairs.factorize()
    one, other = (distinct.get_level_values(at).tolist() for at in range(2))
    numbers = parse_numbers(one), parse_numbers(other)
    are_whole = (numbers[0] % 1 == 0) & (numbers[1] % 1 == 0)  # such as long codes
    same = np.isclose(*numbers, rtol=np.where(are_whole, 0, _ROUND_OFF), atol=0)
    if any(map(_DATE.search, one + other)):
        # One order of day and month must fit a whole column.
        same = max(
            (_same_moments(a, b) for a in _as_dates(one) for b in _as_dates(other)), key=np.sum
        )
    differ[differ] = ~same[codes]
    return differ


def _same_moments(one: np.ndarray, other: np.ndarray) -> Mask:
    """Or the same days, if a column has no times of day."""
    days = one.astype("datetime64[D]"), other.astype("datetime64[D]")
    has_times = np.any(one > days[0]) and np.any(other > days[1])
    same: Mask = one == other if has_times else days[0] == days[1]
    return same


def _as_dates(texts: list[str]) -> Iterator[np.ndarray]:
    """Each reading: a count from an epoch, the month first, or the day first."""
    numbers = parse_numbers(texts)
    if np.isfinite(numbers).any() and not all(map(_DIGITS_OF_DATE.fullmatch, filter(None, texts))):
        unit = "D" if np.nanmax(np.abs(numbers)) < _MOST_DAYS else "s"
        for epoch in map(pd.Timestamp, _EPOCHS):
            yield pd.to_datetime(numbers, unit=unit, origin=epoch, errors="coerce").to_numpy()
        return
    texts = [re.sub(r"^(\d+[A-Za-z]{3}\d+):", r"\1 ", it) for it in texts]  # SAS's DATETIME.
    is_iso = all(re.match(r"\d{4}|$", it) for it in texts)
    for day_first in (False,) if is_iso else (False, True):
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(
                texts, format="mixed", dayfirst=day_first, errors="coerce", utc=True
            )
        yield dates.tz_localize(None).round("s").to_numpy()
