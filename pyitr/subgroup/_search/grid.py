"""Bins each covariate once, and states the native core's conditions in the user's terms."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyitr._data.arguments import as_list, is_number, listing, whole_number
from pyitr._data.columns import Floats, Label, plain
from pyitr._data.conditions import MISSING, NOT_MISSING, Condition
from pyitr._data.covariates import Covariate, Covariates
from pyitr._data.cuts import Cut, column_of_cut, read_cuts
from pyitr._errors import InputError
from pyitr._native import _search

DEFAULT_CUTS = 9
MOST_CUTS = 65_000
MOST_LEVELS_IN_SUBSETS = 8
ORDERED, SUBSETS, SINGLES = range(3)

Slots = NDArray[np.uint16]
Request = int | list[Cut]
"""For one covariate, a number of quantiles or the cuts themselves."""


class Axis(NamedTuple):
    """A covariate that can split the patients. The first three fields are the core's."""

    kind: int
    splits: int
    gaps: bool
    spec: Covariate
    below: Sequence[float]
    """Each split's cut, or on a nominal axis the levels that occur, in order of precedence."""
    above: Sequence[float] = ()
    """The next value after each cut, if the cut may be stated as any number before that."""
    stated: Sequence[Cut] = ()
    """The cuts as the user gave them, if they are not quantiles."""
    of_gaps: bool = False
    """Whether this is a covariate's second axis, whose one split is "is missing" or not."""

    def condition(self, index: int) -> Condition:
        split, second = divmod(index, 2)
        if self.of_gaps:
            return self._condition(NOT_MISSING if second else MISSING, None, ())
        if self.kind == ORDERED:
            return self._comparison(split, second)
        levels = self.levels_at(range(len(self.below)))
        if self.kind == SINGLES:
            return self._condition("not in" if second else "in", self.levels_at([split]), levels)
        chosen = (at for at in range(len(levels)) if (split + 1) >> at & 1 != second)
        return self._condition("in", self.levels_at(chosen), levels)

    def levels_at(self, places: Iterable[int]) -> tuple[Label, ...]:
        """Of a nominal axis, in the covariate's own order."""
        levels, codes = self.spec.levels, self.below
        return tuple([levels[int(it)] for it in sorted([codes[at] for at in places])])

    def _comparison(self, split: int, second: int) -> Condition:
        levels, cut, ops = self.spec.levels, self.below[split], ("<=", ">")
        if levels and _numbers_out_of_order(levels):
            sides = levels[: int(cut) + 1], levels[int(cut) + 1 :]
            return self._condition("in", sides[second], levels)
        if self.stated and self.stated[split].at_least:
            cut, ops = self.stated[split].value, ("<", ">=")
        elif self.above and not levels:
            cut = shortest_decimal(cut, self.above[split])
        return self._condition(ops[second], levels[int(cut)] if levels else plain(cut), levels)

    def _condition(self, op: str, value: Any, levels: tuple[Label, ...]) -> Condition:
        spec = self.spec
        return Condition(spec.name, op, value, levels, self.gaps, spec.pair, spec.reading)


@dataclass(frozen=True)
class Grid:
    axes: tuple[Axis, ...]
    """In the order of the covariates, and then those with `of_gaps`."""
    slots: Slots
    """Axes by patients."""
    names: list[Hashable]
    """All covariates by name, with those that split no one and so have no axis."""

    @property
    def n(self) -> int:
        return self.slots.shape[1]

    def by_covariate(self, by_axis: Floats) -> Floats:
        """Spreads a share per axis over all covariates. A covariate's two axes add up."""
        shares = dict.fromkeys(self.names, 0.0)
        for axis, share in zip(self.axes, by_axis.tolist(), strict=True):
            shares[axis.spec.name] += share
        return np.minimum(list(shares.values()), 1)

    def remarks(self) -> tuple[str, ...]:
        """What a reader should know about covariates that were not searched in full."""
        searched = {axis.spec.name for axis in self.axes}
        idle = [name for name in self.names if name not in searched]
        singles = sorted((axis.spec.name for axis in self.axes if axis.kind == SINGLES), key=str)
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
    gaps: dict[bytes, Covariate] = {}  # by who has a value: covariates often share their gaps
    requests = _requests(cuts, covariates.specs)
    for spec, values, request in zip(covariates.specs, covariates.columns, requests, strict=True):
        row = slots[len(axes)]
        if spec.kind == "nominal":
            axis = _nominal_axis(spec, values, row)
        else:
            axis = _ordered_axis(spec, np.ascontiguousarray(values), request, row)
        if axis.splits > 0:
            axes.append(axis)
        if axis.gaps and _gaps_are_a_group(valued := ~np.isnan(values), request):
            gaps.setdefault(valued.tobytes(), spec)
    slots = slots[: len(axes)]
    if gaps:
        slots = np.vstack([slots, *(np.frombuffer(valued, np.bool_) for valued in gaps)])
        axes += [Axis(ORDERED, 1, False, spec, (0,), of_gaps=True) for spec in gaps.values()]
    return Grid(tuple(axes), slots, sorted(covariates.names, key=str))


def _gaps_are_a_group(valued: NDArray[np.bool_], request: Request) -> bool:
    """At least half of the share between two quantiles: 5% of the patients, with deciles."""
    quantiles = request if isinstance(request, int) else DEFAULT_CUTS
    missing = len(valued) - int(np.count_nonzero(valued))
    return missing < len(valued) <= 2 * (quantiles + 1) * missing


def _requests(cuts: Any, specs: Sequence[Covariate]) -> list[Request]:
    if isinstance(cuts, Mapping):
        return _requests_by_name(cuts, specs)
    if (quantiles := _quantiles(cuts, "cuts")) is not None:
        return [quantiles] * len(specs)
    by_column: dict[Hashable, list[Any]] = {}
    for cut in _listed(cuts, "cuts"):
        by_column.setdefault(column_of_cut(cut, "cuts"), []).append(cut)
    for_all = by_column.pop(None, [])
    names = {str(spec.name): spec.name for spec in specs}
    by_name = {names.get(str(name), name): given for name, given in by_column.items()}
    for spec in specs:
        if for_all and not spec.levels:
            by_name[spec.name] = for_all + by_name.get(spec.name, [])
    return _requests_by_name(by_name, specs)


def _requests_by_name(cuts: Mapping[Hashable, Any], specs: Sequence[Covariate]) -> list[Request]:
    by_name = {spec.name: spec for spec in specs if spec.kind != "nominal"}
    unknown = [name for name in cuts if name not in by_name]
    if unknown:
        raise InputError(
            f"cuts: {listing(unknown)} is not a numeric or ordered covariate. "
            f"Use {listing(by_name)}."
        )
    requests: list[Request] = []
    for spec in specs:
        given, argument = cuts.get(spec.name, DEFAULT_CUTS), f"cuts[{spec.name!r}]"
        requests.append(
            _quantiles(given, argument) or read_cuts(_listed(given, argument), spec, argument)
        )
    return requests


def _quantiles(cuts: Any, argument: str) -> int | None:
    if isinstance(cuts, str) and cuts == "all":
        return MOST_CUTS
    if is_number(cuts) and cuts == int(cuts):
        return whole_number(argument, cuts, 1, MOST_CUTS - 1)
    return None


def _listed(cuts: Any, argument: str) -> list[Any]:
    given = as_list(cuts)
    if not 0 < len(given) < MOST_CUTS:
        raise InputError(
            f'{argument} is not valid. Give a number of quantiles, "all", a list of finite cuts, '
            "or a dict of those by column."
        )
    return given


def _ordered_axis(spec: Covariate, values: Floats, request: Request, slots: Slots) -> Axis:
    ordered = values.copy()
    ordered.sort()
    if isinstance(request, int):
        if request == MOST_CUTS and np.count_nonzero(np.diff(ordered) > 0) > MOST_CUTS:
            raise InputError(
                f'cuts="all": column {spec.name!r} has over {MOST_CUTS:,} different values, which '
                "is the limit. Give a number of quantiles, such as cuts=999."
            )
        below, above, gaps = _search.bin_by_quantiles(values, ordered, request, slots)
        if len(below) < request and (ties := _cuts_below_ties(ordered, request, above)):
            below = sorted([*below, *(lower for lower, _ in ties)])
            above = sorted([*above, *(tie for _, tie in ties)])
            _search.bin_by_cuts(values, below, slots)
        return Axis(ORDERED, len(below), gaps, spec, below, above)
    valued = np.count_nonzero(~np.isnan(values))
    limits = [cut.last_below for cut in request]
    at_or_below, first = np.unique(np.searchsorted(ordered, limits, "right"), return_index=True)
    splitting = first[(at_or_below > 0) & (at_or_below < valued)].tolist()
    below, stated = [limits[at] for at in splitting], [request[at] for at in splitting]
    _search.bin_by_cuts(values, below, slots)
    return Axis(ORDERED, len(below), bool(valued < len(values)), spec, below, stated=stated)


def _cuts_below_ties(
    ordered: Floats, quantiles: int, above: Sequence[float]
) -> list[tuple[float, float]]:
    """The values on both sides of the cuts that quantiles miss, since they cut above a tie.

    One is below a ceiling that holds the last quantile, and one below a value that most have.
    """
    valued = int(ordered.searchsorted(np.inf))
    if valued == 0:
        return []
    ceiling, median = ordered.item(valued - 1), ordered.item(valued // 2)
    last_quantile = ordered.item(math.ceil(valued * quantiles / (quantiles + 1)) - 1)
    cuts = []
    for tie in {ceiling, median}.difference(above):
        first, end = ordered.searchsorted(tie), ordered.searchsorted(tie, "right")
        if first > 0 and (tie == ceiling == last_quantile or end - first > valued / 2):
            cuts.append((ordered.item(first - 1), tie))
    return cuts


def _nominal_axis(spec: Covariate, values: Floats, slots: Slots) -> Axis:
    codes = np.fmin(values, len(spec.levels)).astype(np.intp)
    counts = np.bincount(codes, minlength=len(spec.levels) + 1)
    used = [at for at in spec.precedence or range(len(spec.levels)) if counts[at]]
    if len(used) > MOST_LEVELS_IN_SUBSETS:
        kind, splits, places = SINGLES, len(used), list(range(len(used)))
    else:
        places = [2**level - 1 for level in range(len(used))]
        kind, splits = SUBSETS, max(places, default=0)
    slot_of = np.full(len(counts), splits + 1, dtype=np.uint16)
    slot_of[used] = places
    slots[:] = slot_of[codes]
    return Axis(kind, splits, bool(counts[-1]), spec, used)
