"""The subgroups of one covariate: its levels, or its thirds."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pyitr._data.columns import Floats, Label, Mask, plain
from pyitr._data.conditions import level_in_words
from pyitr._data.covariates import Covariate
from pyitr._data.naming import Naming

ALL_PATIENTS = "all patients"
_MOST_VALUES = 4  # a number with more is cut into thirds
_CUT_DIGITS = 3  # significant digits, counted on the covariate's range


@dataclass(frozen=True)
class Subgroup:
    covariate: Hashable
    before: str
    after: str
    """What stands on either side of the covariate's name."""
    after_in_words: str
    rows: Mask

    @property
    def code(self) -> str:
        """With the column's own name and values."""
        return f"{self.before}{self.covariate}{self.after}"

    def words(self, naming: Naming) -> str:
        return f"{self.before}{naming(self.covariate)}{self.after_in_words}"


def level_label(spec: Covariate, value: float) -> Label:
    if not math.isfinite(value):
        return "missing"
    return plain(value) if spec.kind == "numeric" else spec.levels[int(value)]


def level_words(spec: Covariate, level: Label) -> Label:
    """A 0/1 covariate reads as no and yes."""
    levels = spec.pair or spec.levels
    return level_in_words(spec.name, level, levels) if level in levels else level


def subgroups_of(spec: Covariate, values: Floats, patients: Floats) -> list[Subgroup]:
    """`patients` is how many each row stands for. Those who lack the value are a subgroup too."""
    lacking = Subgroup(spec.name, "", " = missing", " = missing", np.isnan(values))
    return [part for part in (*_parts(spec, values, patients), lacking) if part.rows.any()]


def _parts(spec: Covariate, values: Floats, patients: Floats) -> Iterator[Subgroup]:
    known = ~np.isnan(values)
    distinct, position = np.unique(values[known], return_inverse=True)
    if spec.kind != "numeric" or len(distinct) <= _MOST_VALUES:
        for value in distinct.tolist():
            level = level_label(spec, value)
            words = level_words(spec, level)
            yield Subgroup(spec.name, "", f" = {level}", f" = {words}", values == value)
        return
    running = np.cumsum(np.bincount(position, patients[known]))
    thirds = np.searchsorted(running, running[-1] * np.array([1, 2]) / 3)
    digits = _CUT_DIGITS - 1 - int(np.floor(np.log10(distinct[-1] - distinct[0])))
    inner = distinct[np.minimum(thirds, len(distinct) - 2)].tolist()
    cuts = sorted({round(cut, digits) for cut in inner})
    bands = [("", f" <= {plain(cuts[0])}", values <= cuts[0])]
    for low, high in pairwise(cuts):
        bands.append((f"{plain(low)} < ", f" <= {plain(high)}", (values > low) & (values <= high)))
    bands.append(("", f" > {plain(cuts[-1])}", values > cuts[-1]))
    yield from (Subgroup(spec.name, before, after, after, rows) for before, after, rows in bands)
