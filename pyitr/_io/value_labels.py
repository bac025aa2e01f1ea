"""Coded columns of SPSS, Stata and haven, as categories or as numbers."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pyitr._data.columns import plain
from pyitr._io.cells import tidy


def labelled(codes: pd.Series, labels: Mapping[Any, str], ordinal: bool = False) -> pd.Series:
    """Codes become their labels, unless only some have one, as the two ends of a scale do."""
    named = {code: tidy(label) for code, label in labels.items()}
    used = sorted(codes.dropna().unique())
    names = [named.get(code) for code in used]
    if not (used and all(names)) or len(set(names)) < len(names):
        return codes
    return codes.astype(pd.CategoricalDtype(used, ordinal)).cat.rename_categories(names)


def stray_labels(column: pd.Series, labels: Mapping[Any, str]) -> dict[str, Any]:
    """Of a column that stayed numbers, {label: code}. An analysis asks about one like "Unknown"."""
    if column.dtype.kind not in "fiu":
        return {}
    used = (code for code in labels if not isinstance(code, str) and (column == code).any())
    return {tidy(labels[code]): plain(code) for code in used if tidy(labels[code])}
