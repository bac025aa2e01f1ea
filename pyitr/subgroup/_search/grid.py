"""Bins each covariate once, and states the native core's conditions in the user's terms."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyitr._data.arguments import as_list, is_number, listing, whole_number
from pyitr._data.columns import Floats, find_level, plain
from pyitr._data.covariates import Covariate, Covariates
from pyitr._errors import InputError
from pyitr._native import _search
from pyitr.subgroup._rules.condition import Condition

DEFAULT_CUTS = 9
MOST_CUTS = 65_000
MOST_LEVELS_IN_SUBSETS = 8
ORDERED, SUBSETS, SINGLES = range(3)

Slots = NDArray[np.uint16]


class Axis(NamedTuple):
    """A covariate that can split the patients. The first three fields are the core's."""

    kind: int
    splits: int
    gaps: bool
    spec: Covariate
    below: Sequence[float]
    """Each split's cut, or on a nominal axis the positions of the levels that occur."""
    above: Sequence[float] = ()
    """The next value after each cut, if the cut may be stated as any number before that."""

    def condition(self, index: int) -> Condition:
        split, second = divmod(index, 2)
        spec = self.spec
        if self.kind == ORDERED:
            cut: Any = self.below[split]
            if _numbers_out_of_order(spec.levels):
                sides = spec.levels[: int(cut) + 1], spec.levels[int(cut) + 1 :]
                return Condition(spec.name, "in", sides[second], spec.levels, self.gaps)
            if spec.levels:
                cut = spec.levels[int(cut)]
            else:
                cut = plain(shortest_decimal(cut, self.above[split]) if self.above else cut)
            return Condition(spec.name, ">" if second else "<=", cut, spec.levels, self.gaps)
        levels = tuple(spec.levels[int(position)] for position in self.below)
        if self.kind == SINGLES:
            op = "not in" if second else "in"
            return Condition(spec.name, op, (levels[split],), levels, self.gaps)
        chosen = tuple(level for at, level in enumerate(levels) if (split + 1) >> at & 1 != second)
        return Condition(spec.name, "in", chosen, levels, self.gaps)


@dataclass(frozen=True)
class Grid:
    axes: tuple[Axis, ...]
    slots: Slots
    """Axes by patients."""
    names: list[Hashable]
    """All covariates, with those that split no one and so have no axis."""

    @property
    def n(self) -> int:
        return self.slots.shape[1]

    def by_covariate(self, by_axis: Floats) -> Floats:
        """Spreads a value per axis over all covariates."""
        found = dict(zip((axis.spec.name for axis in self.axes), by_axis.tolist(), strict=True))
        return np.array([found.get(name, 0.0) for name in self.names])

    def remarks(self) -> tuple[str, ...]:
        """What a reader should know about covariates that were not searched in full."""
        searched = {axis.spec.name for axis in self.axes}
        idle = [name for name in self.names if name not in searched]
        singles = [axis.spec.name for axis in self.axes if axis.kind == SINGLES]
        remarks = [f"No cut splits the patients on {listing(idle)}."] if idle else []
        if singles:
            remarks.append(
                f"With more than {MOST_LEVELS_IN_SUBSETS} levels, only one level at a time was "
                f"tried, in or out, for {listing(singles)}."
            )
        return tuple(remarks)


def _numbers_out_of_order(levels: Sequence[Any]) -> bool:
    """With levels 3, 2, 1 in that order, `x > 3` would read as the reverse of what it means."""
    numeric = [level for level in levels if not isinstance(level, str)]
    return bool(numeric) and (len(numeric) < len(levels) or numeric != sorted(numeric))


def shortest_decimal(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low` and below `high`."""
    if low <= 0 < high:
        return 0.0
    # The gap holds at most one multiple of this power, so any rounder number is that one too.
    power = math.floor(math.log10(min(high - low, 1e308))) + 1
    for exponent in range(power, power - 3, -1):
        if abs(exponent) > 300:
            break
        nearest = round(low / 10.0**exponent)
        for digits in (nearest, nearest + 1):
            cut = float(f"{digits}e{exponent}")
            if low <= cut < high:
                return cut
    return low


def make_grid(covariates: Covariates, cuts: Any) -> Grid:
    if not covariates.specs:
        raise InputError("covariates is empty. Name the baseline columns that a rule may use.")
    slots = np.empty((len(covariates.specs), covariates.n), dtype=np.uint16)
    axes: list[Axis] = []
    requests = _requests(cuts, covariates.specs)
    for spec, values, request in zip(covariates.specs, covariates.columns, requests, strict=True):
        row = slots[len(axes)]
        if spec.kind == "nominal":
            axis = _nominal_axis(spec, values, row)
        else:
            axis = _ordered_axis(spec, np.ascontiguousarray(values), request, row)
        if axis.splits > 0:
            axes.append(axis)
    return Grid(tuple(axes), slots[: len(axes)], covariates.names)


def _requests(cuts: Any, specs: Sequence[Covariate]) -> list[int | list[float]]:
    """For each covariate, a number of quantiles or the cuts themselves."""
    if not isinstance(cuts, Mapping):
        request = _request(cuts, "cuts")
        by_category = request if isinstance(request, int) else DEFAULT_CUTS
        return [by_category if spec.levels else request for spec in specs]
    by_name = {spec.name: spec for spec in specs if spec.kind != "nominal"}
    unknown = [name for name in cuts if name not in by_name]
    if unknown:
        raise InputError(
            f"cuts: {listing(unknown)} is not a numeric or ordered covariate. "
            f"Use {listing(by_name)}."
        )
    return [
        _request(cuts.get(spec.name, DEFAULT_CUTS), f"cuts[{spec.name!r}]", spec) for spec in specs
    ]


def _request(cuts: Any, argument: str, spec: Covariate | None = None) -> int | list[float]:
    if isinstance(cuts, str) and cuts == "all":
        return MOST_CUTS
    if is_number(cuts) and cuts == int(cuts):
        return whole_number(argument, cuts, 1, MOST_CUTS - 1)
    given = as_list(cuts)
    if spec is not None and spec.levels:
        given = [find_level(level, spec.levels, argument, spec.name) for level in given]
    if not given or len(given) >= MOST_CUTS or not all(map(is_number, given)):
        raise InputError(
            f'{argument} is not valid. Give a number of quantiles, "all", a list of finite cuts, '
            "or a dict of those by column."
        )
    return sorted(map(float, given))


def _ordered_axis(
    spec: Covariate, values: Floats, request: int | list[float], slots: Slots
) -> Axis:
    ordered = values.copy()
    ordered.sort()
    if isinstance(request, int):
        if request == MOST_CUTS and np.count_nonzero(np.diff(ordered) > 0) > MOST_CUTS:
            raise InputError(
                f'cuts="all": column {spec.name!r} has over {MOST_CUTS:,} different values, which '
                "is the limit. Give a number of quantiles, such as cuts=999."
            )
        below, above, gaps = _search.bin_by_quantiles(values, ordered, request, slots)
        return Axis(ORDERED, len(below), gaps, spec, below, above)
    valued = np.count_nonzero(~np.isnan(values))
    at_or_below, first = np.unique(np.searchsorted(ordered, request, "right"), return_index=True)
    below = [request[at] for at in first[(at_or_below > 0) & (at_or_below < valued)].tolist()]
    _search.bin_by_cuts(values, below, slots)
    return Axis(ORDERED, len(below), bool(valued < len(values)), spec, below)


def _nominal_axis(spec: Covariate, values: Floats, slots: Slots) -> Axis:
    codes = np.fmin(values, len(spec.levels)).astype(np.intp)
    counts = np.bincount(codes, minlength=len(spec.levels) + 1)
    used = np.flatnonzero(counts[:-1]).tolist()
    if len(used) > MOST_LEVELS_IN_SUBSETS:
        kind, splits, places = SINGLES, len(used), list(range(len(used)))
    else:
        places = [2**level - 1 for level in range(len(used))]
        kind, splits = SUBSETS, max(places, default=0)
    slot_of = np.full(len(counts), splits + 1, dtype=np.uint16)
    slot_of[used] = places
    slots[:] = slot_of[codes]
    return Axis(kind, splits, bool(counts[-1]), spec, used)
