"""What the user states about a file's columns: codes for missing values, and orders of levels."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing
from pyitr._data.columns import Label, column, fold, labels, parse_numbers, plain
from pyitr._data.missing_codes import means_unknown
from pyitr._data.recoding import match_levels
from pyitr._errors import InputError


def by_column(stated: Any) -> tuple[list[Any], dict[Hashable, list[Any]]]:
    """Of an argument that may mix them, the bare entries, and those given as {column: values}."""
    entries = [stated] if isinstance(stated, Mapping) else as_list(stated)
    pairs = [pair for entry in entries if isinstance(entry, Mapping) for pair in entry.items()]
    bare = [entry for entry in entries if not isinstance(entry, Mapping)]
    return bare, {name: as_list(values) for name, values in pairs}


def without_codes(series: pd.Series, codes: list[Any]) -> pd.Series:
    """With the `codes` as missing values. 999 is also "999" and 999.0."""
    named = [plain(code) for code in codes]
    if series.dtype.kind in "fiu":
        coded = series.isin([code for code in parse_numbers(named) if not np.isnan(code)])
    elif series.dtype.kind == "O" and not (len(series) and isinstance(series.iloc[0], list)):
        coded = series.astype(str).isin(list(map(str, named)))
    else:
        return series
    if not coded.any():
        return series
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.cat.remove_categories(series[coded].unique().tolist())
    return series.mask(coded)


def set_orders(table: pd.DataFrame, ordered: Any) -> None:
    bare, stated = by_column(ordered)
    for name in bare:
        series = column(table, name, "ordered")
        found = labels(series)[1]
        if isinstance(series.dtype, pd.CategoricalDtype):
            stated[name] = [level for level in found if not means_unknown(fold(level))]
        elif not np.isnan(codes := parse_numbers(found)).any():
            stated[name] = [found[at] for at in np.argsort(codes)]
        else:
            raise InputError(
                f"ordered: column {name!r} holds text, whose order is not known. Give its levels "
                f"from lowest to highest, as {{{name!r}: [...]}}. It has {listing(found)}."
            )
    for name, levels in stated.items():
        table[name] = _in_order(column(table, name, "ordered"), list(map(plain, levels)))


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
    unplaced = [level for level, at in zip(found, places, strict=True) if at < 0]
    if unlisted := [level for level in unplaced if not means_unknown(fold(level))]:
        raise InputError(
            f"ordered: column {series.name!r} also has {listing(unlisted)}. Give each level its "
            "place, or make it missing with na=."
        )
    return pd.Categorical.from_codes(np.array([*places, -1])[codes], stated, ordered=True)
