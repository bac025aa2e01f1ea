"""Cuts that the user states: a number, a level, or text such as "x >= 16"."""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from pyitr._data.arguments import as_list, is_number
from pyitr._data.columns import find_level, parse_numbers
from pyitr._data.conditions import COMPARISONS, Condition, name_text
from pyitr._data.covariates import Covariate
from pyitr._data.parsing import parse_conditions
from pyitr._errors import InputError

_SIGN = re.compile("[<>≤≥]")


class Cut(NamedTuple):
    value: float
    """A number, or the position of a level."""
    at_least: bool
    """Whether the sides are "<" and ">=", and not "<=" and ">"."""

    @property
    def last_below(self) -> float:
        """The greatest number on the lower side."""
        return float(np.nextafter(self.value, -np.inf)) if self.at_least else self.value


def read_cuts(cuts: Any, spec: Covariate, argument: str) -> list[Cut]:
    """In order. Each is 16 (for x <= 16), a level, ">= 16" or "x >= 16"."""
    found = {_read_cut(cut, spec, argument) for cut in as_list(cuts)}
    return sorted(found, key=lambda cut: cut.last_below)


def column_of_cut(cut: Any, argument: str) -> Hashable | None:
    """The column that a cut such as "x >= 16" names."""
    if isinstance(cut, str) and _SIGN.search(cut) and not _SIGN.match(cut.lstrip()):
        return _comparison(cut, argument).covariate
    return None


def _read_cut(cut: Any, spec: Covariate, argument: str) -> Cut:
    at_least = False
    if isinstance(cut, str) and cut not in spec.levels and _SIGN.search(cut):
        named = f"{name_text(spec.name)} {cut}" if _SIGN.match(cut.lstrip()) else cut
        stated = _comparison(named, argument)
        if stated.covariate != str(spec.name):
            raise InputError(f"{argument}: {cut!r} names another column. Give it under that one.")
        cut, at_least = stated.value, stated.op in ("<", ">=")
    if spec.levels:
        return Cut(find_level(cut, spec.levels, argument, spec.name), at_least)
    number = parse_numbers([cut])[0] if isinstance(cut, str) else cut
    if not is_number(number):
        raise InputError(
            f"{argument} is not valid. Give finite cuts, as numbers or as text such as "
            f'">= 16", in place of {cut!r}.'
        )
    return Cut(float(number), at_least)


def _comparison(text: str, argument: str) -> Condition:
    conditions = parse_conditions(text, argument)
    if len(conditions) > 1 or conditions[0].op not in COMPARISONS:
        raise InputError(f'{argument}: {text!r} is no cut. Give one comparison, such as "x >= 16".')
    return conditions[0]
