"""Coded columns of SPSS, Stata and haven, as categories or as numbers."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import pandas as pd

from pyitr._data.columns import fold
from pyitr._data.identifiers import names_site
from pyitr._data.missing_codes import means_unknown
from pyitr._io.cells import tidy

_DEGREE = re.compile(
    r"\b(none|no|not|mild|minimal|slight|moderate|marked|severe|extreme|very|somewhat|low|medium"
    r"|intermediate|high|poor|fair|good|excellent|never|rare|sometimes|often|always|(dis)?agree"
    r"|worse|worst|better|best|improved|i{1,3}|iv)(ly)?\b"
)
_NUMBER = re.compile(r"(?<![a-z])\d+(?:\.\d+)?")
_LONG_SCALE = 7  # as the Rankin scale is. Lists of sites or causes are numbered from 1.


def labelled(codes: pd.Series, labels: Mapping[Any, str], ordinal: bool = False) -> pd.Series:
    """Codes become their labels, unless only some have one, as the two ends of a scale do.

    A code labelled "Missing" is missing, and among numbers or on a scale so is "Unknown".
    """
    named = {code: tidy(label) for code, label in labels.items()}
    used = sorted(codes.dropna().unique())
    unknown = [code for code in used if code in named and means_unknown(fold(named[code]) or "x")]
    known = [code for code in used if code not in unknown]
    names = [named.get(code) for code in known]
    if not (known and all(names)) or len(set(names)) < len(names):
        return codes.mask(codes.isin(unknown)) if unknown else codes
    ordered = ordinal or _is_scale(known, [fold(named[code]) for code in known])
    if not ordered:
        kept = {named[code]: code for code in unknown if "missing" not in fold(named[code])}
        known += [code for name, code in kept.items() if name and name not in names]
    coded = codes.where(codes.isin(known)).astype(pd.CategoricalDtype(known, ordered))
    return coded.cat.rename_categories([named[code] for code in known])


def _is_scale(codes: Sequence[Any], labels: Sequence[str]) -> bool:
    """Stata and haven do not say whether codes have an order, but the labels of a scale do."""
    if len(codes) < 3 or isinstance(codes[0], str):
        return False
    if len(codes) >= _LONG_SCALE and list(codes) == list(range(len(codes))):
        return True
    if sum(_DEGREE.search(label) is not None for label in labels) > len(labels) / 2:
        return True
    numbers = [float(found[0]) for label in labels if (found := _NUMBER.search(label))]
    is_site = names_site(_NUMBER.sub("", labels[0]))
    rising = all(first <= second for first, second in pairwise(numbers))
    return len(set(numbers)) > len(labels) / 2 and rising and not is_site
