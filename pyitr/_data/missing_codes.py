"""Numbers that people write in place of a missing value. They only ever cause a refusal."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._data.columns import Floats, Label, as_floats, finite_range, numbers, plain
from pyitr._data.declared import ask, column, is_as_is
from pyitr._data.words import looks_unknown

VALUE_LABELS = "value_labels"
"""The key in `DataFrame.attrs` of {column: {label: code}}, where only some codes have a label."""

_NINES = [10**digits - 1 for digits in range(2, 9)]
_LONG_CODES = {code for nines in _NINES for code in (nines, nines - 1, nines - 2)}
_LONG_CODES |= {nines // 9 * digit for nines in _NINES for digit in (7, 8)}
_LONG_CODES_WITH_DECIMALS = {99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99}
_HIGH = frozenset(map(float, {7, 8, 9, *_LONG_CODES, *_LONG_CODES_WITH_DECIMALS}))
CODES = _HIGH | {-code for code in _HIGH} | {-1.0}
"""The numbers that conventionally stand for unknown, refused or not applicable."""

_FEWEST_OTHER_VALUES = 20  # with fewer, a real value may well lie far from the rest
_NEAR = 3  # a ceiling is at most so many times the next value
_SPIKE = 5  # so many patients on one extreme value are no tail of a distribution


def measurements(data: pd.DataFrame, name: Hashable, argument: str) -> Floats:
    """`numbers` for an outcome, in which a code such as 999 is refused."""
    values = as_floats(column(data, name, argument))
    measured_range(data, name, values)
    return values


def amounts(data: pd.DataFrame, name: Hashable, argument: str) -> Floats:
    """`measurements` for times at risk and weights, which may have a ceiling such as 98."""
    values = numbers(column(data, name, argument))
    greatest = np.fmax.reduce(values, initial=0)
    below = values[values != greatest]
    is_ceiling = greatest <= _NEAR * np.fmax.reduce(below, initial=0)
    measured_range(data, name, below if is_ceiling else values)
    return values


def measured_range(data: pd.DataFrame, name: Hashable, values: Floats) -> tuple[float, ...]:
    """The least and greatest value. Refuses infinite ones, and a code such as 999."""
    ends = finite_range(name, values)
    if not is_as_is(data, name):
        _refuse_labelled(data, name, values)
        if not CODES.isdisjoint(ends):
            _refuse_outlying(name, values)
    return ends


def _refuse_labelled(data: pd.DataFrame, name: Hashable, values: Floats) -> None:
    for label, code in data.attrs.get(VALUE_LABELS, {}).get(name, {}).items():
        if label and looks_unknown(label) and (count := np.count_nonzero(values == code)):
            doubt = (
                f"Column {name!r} has {plain(code)}, labelled {label!r}, for {count:,} patient(s)."
            )
            raise ask(name, [plain(code)], doubt, "If it is a real value")


def _refuse_outlying(name: Hashable, values: Floats) -> None:
    """The greatest or least value, if it is a code that stands apart."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    codes = _codes_at_end(distinct, counts) + _codes_at_end(distinct[::-1], counts[::-1])
    if codes:
        coded = np.isin(distinct, codes)
        rest = distinct[~coded]
        named: list[Label] = [plain(code) for code in sorted(codes)]
        raise ask(
            name,
            named,
            f"Column {name!r} has {' and '.join(map(str, named))} for {counts[coded].sum():,} "
            f"patient(s), and otherwise runs from {rest[0]:g} to {rest[-1]:g}. That looks like a "
            "code for a missing value.",
            "If it is a real value",
        )


def _codes_at_end(distinct: NDArray[np.float64], counts: NDArray[np.intp]) -> list[float]:
    """The last few of the sorted values, if they are codes. Surveys use up to three: 97, 98, 99."""
    for taken in range(1, min(3, len(distinct) - 2) + 1):
        if distinct[-taken] not in CODES:
            break
        rest, codes = distinct[:-taken], distinct[-taken:]
        enough = counts[:-taken].sum() >= _FEWEST_OTHER_VALUES
        if enough and _stands_apart(codes, int(counts[-taken:].sum()), rest):
            return codes.tolist()
    return []


def _stands_apart(codes: NDArray[np.float64], patients: int, rest: NDArray[np.float64]) -> bool:
    nearest, is_top = codes[0], codes[0] > rest[-1]
    if is_top != (nearest > 0):
        return False
    gap, span, step = abs(nearest - rest[-1]), abs(rest[-1] - rest[0]), np.abs(np.diff(rest)).max()
    if nearest == -1:  # also a change of one point, the day before day 1, or a coding as -1 and 1
        return bool(patients > 1 and gap > 2 and len(rest) >= _FEWEST_OTHER_VALUES)
    if not is_top and rest[-1] >= 0 and patients > 1 and len(rest) >= _FEWEST_OTHER_VALUES:
        return True  # the only negative value of a measurement
    is_scale = step == 1 and rest.min() in (0, 1)
    if abs(nearest) < 10 and not (is_scale and (abs(codes[-1]) >= 9 or len(rest) == 2)):
        return False  # one digit is a code only beside a short scale, and not in doses 1, 3, 9
    # The fewer patients have the value, the further out it must lie.
    spans = 4 if patients == 1 else 1 if patients < _SPIKE else 0
    return bool(gap >= max(3 * step, spans * span))
