"""The orders of levels that the user states for a file's columns."""

from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import by_column, listing
from pyitr._data.cdisc import companion_order
from pyitr._data.columns import Label, fold, labels, parse_numbers, plain, stored_column
from pyitr._data.recoding import match_levels
from pyitr._errors import InputError


def set_orders(table: pd.DataFrame, ordered: Any) -> None:
    bare, stated = by_column(ordered)
    for name in bare:
        series = stored_column(table, name, "ordered")
        positions, found = labels(series)
        if (order := companion_order(table, name, positions)) is not None:
            stated[name] = [found[at] for at in order]
        elif isinstance(series.dtype, pd.CategoricalDtype):
            stated[name] = list(found)
        elif not np.isnan(codes := parse_numbers(found)).any():
            stated[name] = [found[at] for at in np.argsort(codes)]
        else:
            raise InputError(
                f"ordered: column {name!r} holds text, whose order is not known. Give its levels "
                f"from lowest to highest, as {{{name!r}: [...]}}. It has {listing(found)}."
            )
    for name, levels in stated.items():
        table[name] = _in_order(stored_column(table, name, "ordered"), list(map(plain, levels)))


def _in_order(series: pd.Series, stated: list[Label]) -> pd.Categorical:
    codes, found = labels(series)
    if series.dtype.kind in "fiu" and not np.isnan(numbers := parse_numbers(stated)).any():
        stated = list(map(plain, numbers))  # the shell gives them as text
    if len(set(map(fold, stated))) < len(stated):
        raise InputError(f"ordered: a level of {series.name!r} is named twice. Name each once.")
    by_spelling = {fold(level): at for at, level in enumerate(stated)}
    places = [
        by_spelling.get(fold(level), -1) if at is None else at
        for level, at in zip(found, match_levels(found, stated), strict=True)
    ]
    if unlisted := [level for level, at in zip(found, places, strict=True) if at < 0]:
        raise InputError(
            f"ordered: column {series.name!r} also has {listing(unlisted)}. Give each level its "
            f"place, or make it missing with na={ {series.name: unlisted}!r}."
        )
    return pd.Categorical.from_codes(np.array([*places, -1])[codes], stated, ordered=True)
