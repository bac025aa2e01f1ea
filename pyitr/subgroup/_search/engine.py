"""The native search, set up for one grid, one set of arms and one set of limits.

docs/engine.md explains the search and its terms.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyitr._data.arguments import number, one_of, whole_number
from pyitr._data.columns import Floats, Integers, Label, find_level
from pyitr._data.conditions import Condition
from pyitr._data.rule import Branch, Rule
from pyitr._errors import InputError
from pyitr._native import INSTRUCTION_SET, _search, core
from pyitr._run import Work
from pyitr.subgroup._search.grid import Grid

ANY = -1
MOST_TOP = 100_000
_PARTS_PER_WORKER = 4  # so that a slow worker does not hold up the rest
_NONE = -1  # the core's covariate for a leaf, or for a place in a box that is not used

Codes = NDArray[np.int32]
_Best = tuple[Codes, Floats, NDArray[np.int64]]
"""The core's best rules, what each gains over the first arm in all, and their sizes."""
_Conditions = Callable[[int, int], Condition]
"""From the position of an axis and the index of a condition on it."""


class _BoxCode(NamedTuple):
    """A box rule as the core states it, with arms and axes by position."""

    conditions: list[tuple[int, int]]
    """Three of an axis and the index of a condition on it."""
    inside: int
    outside: int

    @classmethod
    def read(cls, numbers: list[int]) -> "_BoxCode":
        *conditions, inside, outside = numbers
        return cls(list(zip(conditions[::2], conditions[1::2], strict=True)), inside, outside)


@dataclass(frozen=True)
class Ranking:
    """The best rules, best first."""

    rules: tuple[Rule, ...]
    values: Floats
    """The mean score under each."""
    sizes: NDArray[np.int64]
    """Patients inside each box, or those whom a tree does not give the first arm."""
    codes: Codes
    """The rules as the core states them."""


@dataclass(frozen=True)
class Engine:
    grid: Grid
    arms: tuple[Label, ...]
    depth: int
    trees: bool = False
    min_size: int = 0
    max_treated: int | None = None
    inside: int = ANY
    min_per_arm: int = 0
    received: Integers = field(default_factory=lambda: np.empty(0, np.intp))
    isa: str = INSTRUCTION_SET

    @classmethod
    def from_arguments(
        cls, grid: Grid, arms: Sequence[Label], arguments: Mapping[str, Any]
    ) -> "Engine":
        depth, shape, inside, min_share, max_share = (
            arguments[name] for name in ("depth", "shape", "inside", "min_share", "max_share")
        )
        trees = one_of("shape", shape, ("box", "tree")) == "tree"
        least, most = number("min_share", min_share, 0, 0.5), number("max_share", max_share, 0, 1)
        any_inside = isinstance(inside, str) and inside == "any"
        if trees and not (any_inside and most == 1):
            raise InputError(
                'inside= and max_share= apply to boxes only. Leave them out, or use shape="box".'
            )
        if most < least:
            raise InputError(
                f"max_share={max_share!r} is below min_share={min_share!r}, so no subgroup is "
                "allowed. Lower min_share."
            )
        return cls(
            grid,
            tuple(arms),
            whole_number("depth", depth, 0, 3),
            trees,
            # 0.07 * 100 is a little over 7 in floating point.
            min_size=math.ceil(least * grid.n - 1e-9),
            max_treated=None if most == 1 else math.floor(most * grid.n + 1e-9),
            inside=ANY if any_inside else find_level(inside, arms, "inside", "the arms"),
        )

    @property
    def limited(self) -> bool:
        return self.min_size > 1 or self.max_treated is not None or self.min_per_arm > 0

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return [(arm, other) for arm in range(len(self.arms)) for other in range(arm)]

    def single_arms(self) -> list[int]:
        """The arms that everyone may be given. The first always may."""
        if self.max_treated is not None and self.max_treated < self.grid.n:
            return [0]
        had = np.bincount(self.received[self.received >= 0], minlength=len(self.arms))
        return [0, *(arm for arm in range(1, len(had)) if had[arm] >= self.min_per_arm)]

    def all_boxes(self) -> "Engine":
        """Two arms and no limits, to search one contrast. At least depth 1."""
        return Engine(self.grid, self.arms[:2], max(self.depth, 1), isa=self.isa)

    def at_depth(self, depth: int) -> "Engine":
        return replace(self, depth=depth)

    def native(self) -> _search.Problem:
        return core(self.isa).search.Problem(
            slots=self.grid.slots,
            axes=[(axis.kind, axis.splits, axis.gaps) for axis in self.grid.axes],
            arms=len(self.arms),
            depth=self.depth,
            min_size=self.min_size,
            max_treated=self.grid.n if self.max_treated is None else self.max_treated,
            min_per_arm=self.min_per_arm,
            inside=self.inside,
            received=self.received.astype(np.int64, copy=False),
        )

    def parts(self, work: Work) -> int:
        """How many blocks of covariate pairs to share among a cluster's workers."""
        return 1 if work.workers == 1 else _PARTS_PER_WORKER * work.workers

    def search(self, scores: Floats, top: int, work: Work) -> Ranking:
        """`scores` is patients by arms, in C order."""
        best, read = (self._best_trees, self._tree) if self.trees else (self._best_boxes, self._box)
        codes, gains, sizes = best(scores, top, work)
        # The best rules share most of their conditions, and stating a cut is slow.
        condition = cache(lambda covariate, index: self.grid.axes[covariate].condition(index))
        rules = tuple(read(code, condition) for code in codes.tolist())
        return Ranking(rules, (scores[:, 0].sum() + gains) / self.grid.n, sizes, codes)

    def assign(self, code: Codes) -> Integers:
        """Each patient's arm under one of a ranking's `codes`."""
        if self.trees:
            return self.native().tree_arms(code[None])[0].astype(np.intp)
        box = _BoxCode.read(code.tolist())
        members = self.native().members(np.array([box.conditions], dtype=np.int32))[0]
        return np.where(members, box.inside, box.outside)

    def _best_trees(self, scores: Floats, top: int, work: Work) -> _Best:
        native = self.native()
        codes, gains = native.best_trees(scores, top, work.threads, work.progress)
        return (
            codes,
            gains,
            np.array([np.count_nonzero(native.tree_arms(it[None])) for it in codes]),
        )

    def _best_boxes(self, scores: Floats, top: int, work: Work) -> _Best:
        parts = self.parts(work)
        found = work.spread([partial(self._part, scores, top, at, parts) for at in range(parts)])
        if parts == 1:
            return found[0]
        return self.native().rank_rules(scores, np.vstack([codes for codes, _, _ in found]), top)

    def _part(self, scores: Floats, top: int, part: int, parts: int, work: Work) -> _Best:
        return self.native().best_rules(
            scores, top=top, part=part, parts=parts, threads=work.threads, progress=work.progress
        )

    def _box(self, code: list[Any], condition: _Conditions) -> Rule:
        box = _BoxCode.read(code)
        used = [condition(covariate, at) for covariate, at in box.conditions if covariate != _NONE]
        used.sort(key=lambda it: str(it.covariate))
        return Rule(tuple(used), self.arms[box.inside], self.arms[box.outside])

    def _tree(self, nodes: list[Any], condition: _Conditions) -> Rule:
        """Node k leads to 2k + 1 where its condition holds, and otherwise to 2k + 2."""

        def branch(place: int) -> Branch:
            covariate, index = nodes[place]
            if covariate == _NONE:
                return self.arms[index]
            sides = branch(2 * place + 1), branch(2 * place + 2)
            return Rule((condition(covariate, index),), *sides)

        whole = branch(0)
        return whole if isinstance(whole, Rule) else Rule((), whole, whole)
