"""Whole numbers in a column such as `site`, which may be codes or a quantity."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pyitr._data.cdisc import holds_codes
from pyitr._data.columns import Floats, Integers, labels, numbers, parse_numbers
from pyitr._data.declared import column, is_as_is
from pyitr._data.identifiers import bare_name, names_site
from pyitr._errors import InputError

MOST_CODES = 6
"""A column of up to so many different numbers, such as a grade, has a subgroup for each."""
_LONGEST_SCALE = 120
_MAY_COUNT = ("hospital", "clinic")  # stays and visits


def with_site_codes(
    data: pd.DataFrame,
    names: Sequence[Hashable],
    nominal: Sequence[Hashable],
    argument: str,
    divided: Sequence[Hashable] = (),
) -> list[Hashable]:
    """`nominal`, and those of `names` that plainly hold codes. A doubtful one is refused.

    Of those that are only `divided` into subgroups, a short list of numbers needs no answer. A long
    and even numbering needs one unless it has a site's name, so that no name changes the result.
    """
    coded = list(nominal)
    for name in names:
        is_named = names_site(name) or holds_codes(name)
        if name in nominal or is_as_is(data, name) or not (is_named or name in divided):
            continue
        series = column(data, name, argument)
        if (
            not is_named
            and series.dtype.kind in "fiu"
            and not np.any(numbers(series) > _LONGEST_SCALE)
        ):
            continue
        values, patients = _whole_numbers(series)
        if len(values) <= (MOST_CODES if name in divided and not holds_codes(name) else 2):
            continue
        is_numbering = name in divided and _is_numbering(values, patients)
        if holds_codes(name) or (is_named and is_numbering):
            coded.append(name)
        elif is_numbering or (is_named and not _is_count(name, values, patients)):
            raise InputError(
                f"Column {name!r} has {len(values):,} whole numbers from {values[0]:.0f} to "
                f"{values[-1]:.0f}. If they are codes, as of sites, give nominal={name!r}. If "
                f"they are a quantity, give as_is={name!r}."
            )
    return coded


def _whole_numbers(series: pd.Series) -> tuple[Floats, Integers]:
    """Each, in order, with its patients. Empty if the column holds anything else."""
    values = np.empty(0)
    if series.dtype.kind in "fiu":
        values = numbers(series)
    elif series.dtype != "category":
        positions, levels = labels(series)
        if not np.isnan(parsed := parse_numbers(levels)).any():
            values = parsed[positions[positions >= 0]]
    values = values[~np.isnan(values)]
    return np.unique(values[:0] if np.any(values % 1) else values, return_counts=True)


def _is_numbering(values: Floats, patients: Integers) -> bool:
    """From 0 or 1 without a gap, past any percentage or age, and with no rare value."""
    is_unbroken = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    return bool(
        is_unbroken and values[-1] > _LONGEST_SCALE and 2 * patients.min() > patients.mean()
    )


def _is_count(name: Hashable, values: Floats, patients: Integers) -> bool:
    """A count starts at 0, and its greatest value is far rarer than its commonest."""
    thins_out = values[0] == 0 and 4 * patients[-1] <= patients.max()
    return bool(thins_out and bare_name(name) in _MAY_COUNT)
