"""A covariate cut into subgroups: its own levels, the user's cuts, or equal parts."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, Label
from pyitr._data.conditions import level_in_words
from pyitr._data.covariates import Covariate
from pyitr._data.cuts import Cut, read_cuts
from pyitr._data.levels import reading_order
from pyitr._data.sites import MOST_CODES
from pyitr._errors import InputError

ALL_PATIENTS = "all patients"
NO_VALUE = "(missing)"
FEWEST_TESTED = 10
"""Patients in a level of a forest. Analysis plans commonly set this limit for a subgroup."""
HALVES, THIRDS = 2, 3
"""A forest plot divides at the median, as study reports do. Harm is sought in thirds, since it
often lies at one end of a range or at both."""


@dataclass(frozen=True)
class Factor:
    name: Hashable
    """The column, or the rule as text."""
    title: str
    levels: tuple[Label, ...]
    """The last is NO_VALUE if `has_gaps`."""
    has_gaps: bool = False
    at_quantiles: bool = False
    """Whether pyitr chose the cuts."""
    rare: tuple[Label, ...] = ()
    """Levels that are listed, but have too few patients to be in the test of interaction."""

    @property
    def known(self) -> tuple[Label, ...]:
        return self.levels[: len(self.levels) - self.has_gaps]

    @property
    def tested(self) -> tuple[Label, ...]:
        return tuple(level for level in self.known if level not in self.rare)

    def in_words(self, level: Label) -> str:
        """Such as "yes" for the Y of a flag, as in a rule's words."""
        if level == NO_VALUE:
            return "missing"
        answer = level_in_words(level, self.known)
        return answer.replace("<= ", "≤ ").replace(">= ", "≥ ")

    def condition(self, level: Label, in_words: bool = False) -> str:
        """Such as "sex = F" or "50 < age <= 60": with the column's name, or for a reader."""
        name = self.title if in_words else str(self.name)
        if level == NO_VALUE:
            return f"{name} = missing"
        if not self.at_quantiles:
            is_worded = in_words and level in self.known
            shown = level_in_words(level, self.known) if is_worded else level
            return f"{name} = {shown}"
        above, _, upper = str(level).rpartition(" to ")
        return f"{above.removeprefix('> ')} < " * bool(above) + f"{name} {upper}"


@dataclass(frozen=True)
class Division:
    factor: Factor
    codes: Integers
    """Each patient's position in the factor's levels."""

    @classmethod
    def of(cls, factor: Factor, codes: Integers) -> "Division":
        """Those whose code is -1 get a level of their own."""
        if (codes >= 0).all():
            return cls(factor, codes)
        with_gaps = replace(factor, levels=(*factor.levels, NO_VALUE), has_gaps=True)
        return cls(with_gaps, np.where(codes < 0, len(factor.levels), codes))


def divide(
    spec: Covariate,
    title: str,
    values: Floats,
    parts: int,
    stated: Sequence[Any] = (),
    counts: Floats | None = None,
) -> Division:
    """A number with many values and no `stated` cuts is cut into so many `parts`."""
    known = ~np.isnan(values)
    distinct = np.sort(pd.unique(values[known]))

    def label(value: float) -> Label:
        if spec.levels:
            return spec.levels[int(value)]
        return int(value) if float(value).is_integer() and abs(value) < 1e15 else float(value)

    if not stated and (spec.levels or len(distinct) <= MOST_CODES):
        levels = tuple(map(label, distinct))
        order = reading_order(tuple(map(str, levels)))
        codes = np.append(np.argsort(order), -1)[np.searchsorted(distinct, values)]  # NaN is last
        factor = Factor(spec.name, title, tuple(levels[at] for at in order))
        return Division.of(factor, codes.astype(np.intp))
    if stated and spec.kind == "nominal":
        raise InputError(
            f"by: {spec.name!r} is a category with no order, so it has no cuts. Name the column "
            f"alone, or group its levels by a rule such as '{spec.name} in {{...}}'."
        )
    weights = None if counts is None else counts[known]
    cuts = read_cuts(stated, spec, "by") if stated else []
    cuts = cuts or _quantiles(values[known], weights, distinct, parts)
    codes = np.where(known, np.searchsorted([cut.last_below for cut in cuts], values), -1)
    if len(distinct) > 1 and np.ptp(codes[known]) == 0:
        raise InputError(
            f"by: {spec.name!r} runs from {label(distinct[0])} to {label(distinct[-1])}, and its "
            "cuts leave every patient in one subgroup. Give cuts within that range."
        )
    below = [f"{'<' if cut.at_least else '<='} {label(cut.value)}" for cut in cuts]
    above = [f"{'>=' if cut.at_least else '>'} {label(cut.value)}" for cut in cuts]
    between = (f"{low} to {high}" for low, high in zip(above, below[1:], strict=False))
    factor = Factor(spec.name, title, (below[0], *between, above[-1]), at_quantiles=not stated)
    return Division.of(factor, codes)


def _quantiles(
    values: Floats, counts: Floats | None, distinct: np.ndarray, parts: int
) -> list[Cut]:
    """Midway between two values where the share is met exactly, as a median is (Hyndman and Fan's
    type 2), and with the fewest digits, from three, that divide the patients in the same way."""
    ordered = np.sort(values)
    sizes = np.ones(len(values)) if counts is None else counts[np.argsort(values)]
    running = sizes.cumsum()
    wanted = running[-1] * np.arange(1, parts) / parts
    low, high = (ordered[running.searchsorted(wanted, side)] for side in ("left", "right"))
    cuts: dict[int, Cut] = {}
    for middle in np.minimum((low + high) / 2, distinct[-2]).tolist():
        place = int(distinct.searchsorted(middle, "right"))
        rounded = (float(f"{middle:.{digits}g}") for digits in range(3, 18))
        shortest = next(it for it in rounded if distinct.searchsorted(it, "right") == place)
        cuts.setdefault(place, Cut(shortest, False))
    return list(cuts.values())
