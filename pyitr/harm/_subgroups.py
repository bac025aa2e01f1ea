"""The subgroups of one covariate: its levels, or its thirds."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pyitr._data.columns import Floats, Label, Mask, plain
from pyitr._data.covariates import Covariate

_MOST_VALUES = 4  # a number with more is cut into thirds
_CUT_DIGITS = 3  # significant digits, counted on the covariate's range


@dataclass(frozen=True)
class Subgroup:
    covariate: Hashable
    before: str
    after: str
    """What stands on either side of the covariate's name."""
    rows: Mask

    def words(self, name: Hashable) -> str:
        return f"{self.before}{name}{self.after}"


def level_label(spec: Covariate, value: float) -> Label:
    if not math.isfinite(value):
        return "missing"
    return plain(value) if spec.kind == "numeric" else spec.levels[int(value)]


def subgroups_of(spec: Covariate, values: Floats, patients: Floats) -> list[Subgroup]:
    """`patients` is how many each row stands for. Those who lack the value are a subgroup too."""
    parts = [*_parts(spec, values, patients), ("", " = missing", np.isnan(values))]
    return [Subgroup(spec.name, *part) for part in parts if part[-1].any()]


def _parts(spec: Covariate, values: Floats, patients: Floats) -> Iterator[tuple[str, str, Mask]]:
    known = ~np.isnan(values)
    distinct, position = np.unique(values[known], return_inverse=True)
    if spec.kind != "numeric" or len(distinct) <= _MOST_VALUES:
        for value in distinct.tolist():
            yield "", f" = {level_label(spec, value)}", values == value
        return
    running = np.cumsum(np.bincount(position, patients[known]))
    thirds = np.searchsorted(running, running[-1] * np.array([1, 2]) / 3)
    digits = _CUT_DIGITS - 1 - int(np.floor(np.log10(distinct[-1] - distinct[0])))
    inner = distinct[np.minimum(thirds, len(distinct) - 2)].tolist()
    cuts = sorted({round(cut, digits) for cut in inner})
    yield "", f" <= {plain(cuts[0])}", values <= cuts[0]
    for low, high in pairwise(cuts):
        yield f"{plain(low)} < ", f" <= {plain(high)}", (values > low) & (values <= high)
    yield "", f" > {plain(cuts[-1])}", values > cuts[-1]
