"""One order of patients, covariates and levels, which follows from the data alone.

Random draws go to patients by position, ties go to the first, and a penalised model depends on its
reference level. In this order none of that can depend on how the table was sorted, how its columns
were listed, or what they and their levels are called.

It is colour refinement (Weisfeiler and Leman, 1968). A patient's colour starts as a hash of the
outcome. A level or a numeric column gets a mark, the hash of its patients' colours, and each
patient's marks go into a new colour. That is repeated until no two marks are alike, and the
patients are then sorted by colour, and within a colour by their exact numbers. Marks that never
part belong to levels that can be exchanged without changing the data, so names may order them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, commonest_first
from pyitr._data.covariates import Covariates
from pyitr._data.hashes import Hashes, mix
from pyitr._data.patients import Patients

_STEPS = 4000 * np.pi / 3
"""In a column's range. Counted in steps, a value has no units, and round-off seldom moves it. The
number is irrational so that no simple fraction of the range lies on the edge of a step."""
_MISSING_STEP = 2**31 + 1
_ONE, _MULTIPLIER = np.uint64(1), np.uint64(0x9E3779B97F4A7C15)  # any large odd number


@dataclass(frozen=True)
class Membership:
    """Which patients have which levels: one each, unless `patients` says whose each entry is."""

    levels: Integers
    patients: Integers | None = None


def in_canonical_order(
    patients: Patients,
    sign: int = 1,
    *,
    numbers: Sequence[Floats] = (),
    memberships: Sequence[Membership] = (),
) -> Patients:
    """With strata and clusters renumbered, and each covariate's `rank` and `precedence` set.

    `sign` is 1 if a higher outcome is better, else -1. `numbers` and `memberships` are whatever
    else the analysis knows of these patients.
    """
    design, baseline = patients.design, patients.baseline
    coded = [patients.arms.codes, design.strata, design.clusters]
    roles = [*(Membership(it) for it in coded if it is not None), *memberships]
    # By name, which decides only between columns that the data cannot tell apart.
    names = list(map(str, baseline.names))
    named = baseline.only(sorted(range(len(names)), key=names.__getitem__))
    columns: list[_Marked] = [
        _Categories(
            Membership(np.fmax(values + 1, 0).astype(np.intp)), bool(np.isnan(values).any())
        )
        if spec.kind == "nominal" or spec.pair
        else _Numbers(values)
        for spec, values in zip(named.specs, named.columns, strict=True)
    ]
    marked = [
        *columns,
        *map(_Numbers, numbers),
        *(_Categories(it, role=at) for at, it in enumerate(roles, 1)),
    ]
    facts = _facts(patients, sign)
    colours = _refine(_first_colours(facts), marked)
    numeric = sorted((it for it in marked if isinstance(it, _Numbers)), key=lambda it: it.mark)
    ordered = patients.take(_sorting(colours, [*facts, *(it.values for it in numeric)]))

    # The search is quickest with the most levels last.
    sizes = np.array([len(spec.levels) * (spec.kind == "nominal") for spec in named.specs])
    ranks = np.argsort(np.lexsort((_marks_of(columns), sizes)))
    rank_of = dict(zip(named.names, ranks.tolist(), strict=True))
    strata, clusters = (
        None if codes is None else pd.factorize(codes)[0]
        for codes in (ordered.design.strata, ordered.design.clusters)
    )
    return replace(
        ordered,
        covariates=_ranked(ordered.covariates, rank_of),
        adjust=_ranked(ordered.adjust, rank_of),
        design=replace(ordered.design, strata=strata, clusters=clusters),
    )


def _facts(patients: Patients, sign: int) -> list[np.ndarray]:
    """What has a role of its own, and so needs no mark."""
    known: list[np.ndarray | None]
    known = [patients.arms.codes == 0, patients.design.weights, patients.counts]
    if (outcome := patients._outcome) is not None:
        values = outcome.values if outcome.event is not None else sign * outcome.values
        known += [values, outcome.event, outcome.competing, outcome.exposure]
    return [it for it in known if it is not None]


def _first_colours(facts: list[np.ndarray]) -> Hashes:
    colours = np.zeros(len(facts[0]), np.uint64)
    for part in facts:
        colours = colours * _MULTIPLIER + (part if part.dtype == np.bool_ else _steps(part))
    return mix(colours)


def _sorting(colours: Hashes, columns: list[np.ndarray]) -> Integers:
    """By colour, and then by the columns, in which patients of one colour may differ a little."""
    order = np.argsort(colours)
    tied = np.flatnonzero(np.diff(colours[order]) == 0)
    one, other = order[tied], order[tied + 1]
    keys = [it for it in columns if not np.array_equal(it[one], it[other], equal_nan=True)]
    if keys:
        places = np.union1d(tied, tied + 1)
        rows = order[places]
        order[places] = rows[np.lexsort([it[rows] for it in (*keys, colours)])]
    return order


def _steps(values: Floats) -> Hashes:
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    steps = (values - low) * (_STEPS / (high - low) if high > low else 0.0) + 0.5
    return np.fmin(steps, _MISSING_STEP).astype(np.int64).view(np.uint64)


class _Numbers:
    """A numeric column. Its mark is Σ colour · step, and it adds mark · step to a colour."""

    def __init__(self, values: Floats) -> None:
        self.values, self.steps, self.mark, self.salt = values, _steps(values), 0, 0

    def add_to(self, total: Hashes, colours: Hashes) -> None:
        self.mark = int(mix((colours @ self.steps)[None] ^ np.uint64(self.salt))[0] | _ONE)
        total += self.steps * np.uint64(self.mark)


class _Categories:
    """Each level's mark is the sum of its patients' colours, and the column's the sum of those."""

    def __init__(self, members: Membership, first_is_missing: bool = False, role: int = 0) -> None:
        self.members, self.mark, self.salt = members, 0, role
        self.occurs = np.bincount(members.levels) > 0
        self.marks, self.salts = np.zeros((2, len(self.occurs)), np.uint64)
        self.salts[:1] = first_is_missing

    def add_to(self, total: Hashes, colours: Hashes) -> None:
        levels, patients = self.members.levels, self.members.patients
        sums = self.salts.copy()
        np.add.at(sums, levels, colours if patients is None else colours[patients])
        self.marks = mix(sums)
        own = self.marks[self.occurs].sum(keepdims=True) ^ np.uint64(self.salt)
        self.mark = int(mix(own)[0] | _ONE)
        added = (self.marks * np.uint64(self.mark))[levels]
        if patients is None:
            total += added
        else:
            np.add.at(total, patients, added)

    def ties(self) -> int:
        return _repeats(self.marks[self.occurs])

    def part_ties(self) -> None:
        self.salts[self.occurs] += mix(_places_among_equals(self.marks[self.occurs]))


_Marked = _Numbers | _Categories


def _refine(colours: Hashes, marked: list[_Marked]) -> Hashes:
    # The coarser first: a stratum's clusters can be exchanged only within it.
    categories = sorted(
        (it for it in marked if isinstance(it, _Categories)), key=lambda it: it.occurs.sum()
    )
    ties_before = np.inf
    while True:
        total = colours.copy()
        for column in marked:
            column.add_to(total, colours)
        colours, marks = mix(total), _marks_of(marked)
        ties = _repeats(marks) + sum(it.ties() for it in categories)
        if ties == 0 or _repeats(colours) == 0:
            return colours
        if ties >= ties_before:
            if _repeats(marks):
                for column, place in zip(marked, _places_among_equals(marks).tolist(), strict=True):
                    column.salt = (column.salt + 1) * len(marked) % 2**62 + place
            else:
                next(it for it in categories if it.ties()).part_ties()
        ties_before = ties


def _marks_of(marked: Sequence[_Marked]) -> Hashes:
    return np.array([it.mark for it in marked], np.uint64)


def _repeats(hashes: Hashes) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _places_among_equals(hashes: Hashes) -> Hashes:
    """0 for the first that has a value, 1 for the second, and so on."""
    order, places = np.argsort(hashes, kind="stable"), np.empty(len(hashes), np.uint64)
    places[order] = np.arange(len(hashes)) - hashes[order].searchsorted(hashes[order])
    return places


def _ranked(covariates: Covariates, rank_of: dict) -> Covariates:
    specs = []
    for spec, values in zip(covariates.specs, covariates.columns, strict=True):
        precedence = []
        if spec.kind == "nominal":
            precedence = commonest_first(values[~np.isnan(values)].astype(np.intp))[1].tolist()
        specs.append(replace(spec, rank=rank_of[spec.name], precedence=tuple(precedence)))
    return replace(covariates, specs=tuple(specs))
