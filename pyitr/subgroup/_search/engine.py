"""The native search, set up for one grid, one set of arms and one set of limits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyitr._data.arguments import number, one_of, whole_number
from pyitr._data.columns import Floats, Integers, Label, find_level
from pyitr._errors import InputError
from pyitr._native import INSTRUCTION_SET, _search, core
from pyitr._run import Work
from pyitr.subgroup._rules.rule import Branch, Rule
from pyitr.subgroup._search.grid import Grid

ANY = -1
MOST_TOP = 100_000
_PARTS_PER_WORKER = 4

Codes = NDArray[np.int32]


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
        cls,
        grid: Grid,
        arms: Sequence[Label],
        *,
        depth: Any,
        shape: Any,
        inside: Any,
        min_share: Any,
        max_share: Any,
    ) -> "Engine":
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
        """Two arms and no limits, for the extremes of one contrast. At least depth 1."""
        return Engine(self.grid, self.arms[:2], max(self.depth, 1), isa=self.isa)

    def at_depth(self, depth: int) -> "Engine":
        return replace(self, depth=depth)

    def native(self) -> _search.Problem:
        return core(self.isa).search.Problem(
            self.grid.slots,
            [axis[:3] for axis in self.grid.axes],
            len(self.arms),
            self.depth,
            self.min_size,
            self.grid.n if self.max_treated is None else self.max_treated,
            self.min_per_arm,
            self.inside,
            self.received.astype(np.int64, copy=False),
        )

    def parts(self, work: Work) -> int:
        """How many blocks of covariate pairs to share among a cluster's workers."""
        return 1 if work.workers == 1 else _PARTS_PER_WORKER * work.workers

    def search(self, scores: Floats, top: int, work: Work) -> Ranking:
        """`scores` is patients by arms, in C order."""
        native = self.native()
        condition = cache(lambda covariate, index: self.grid.axes[covariate].condition(index))
        if self.trees:
            codes, gains = native.best_trees(scores, top, work.threads, work.progress)
            sizes = np.array([np.count_nonzero(self.assign(tree)) for tree in codes])

            def branch(nodes: list[list[int]], place: int) -> Branch:
                covariate, index = nodes[place]
                if covariate < 0:
                    return self.arms[index] if place else Rule((), *[self.arms[index]] * 2)
                sides = branch(nodes, 2 * place + 1), branch(nodes, 2 * place + 2)
                return Rule((condition(covariate, index),), *sides)

            rules: list[Any] = [branch(nodes, 0) for nodes in codes.tolist()]
        else:
            parts = self.parts(work)
            found = work.spread(
                [partial(self._part, scores, top, at, parts) for at in range(parts)]
            )
            codes, gains, sizes = found[0]
            if parts > 1:
                winners = np.concatenate([part[0] for part in found])
                codes, gains, sizes = native.rank_rules(scores, winners, top)
            rules = [
                Rule(
                    tuple([condition(row[at], row[at + 1]) for at in (0, 2, 4) if row[at] >= 0]),
                    self.arms[row[6]],
                    self.arms[row[7]],
                )
                for row in codes.tolist()
            ]
        return Ranking(tuple(rules), (scores[:, 0].sum() + gains) / self.grid.n, sizes, codes)

    def assign(self, code: Codes) -> Integers:
        """Each patient's arm under one of a ranking's `codes`."""
        if self.trees:
            return self.native().tree_arms(code[None])[0].astype(np.intp)
        return np.where(self.native().members(code[:6].reshape(1, 3, 2))[0], code[6], code[7])

    def box_range(
        self, differences: NDArray[np.floating[Any]], work: Work
    ) -> tuple[Floats, Floats]:
        """The least and greatest sum over any box, for each row of `differences`."""
        lanes = np.ascontiguousarray(differences, dtype=np.float32)
        sums, _ = self.native().box_extremes(lanes, ANY, ANY, work.threads, work.progress)
        return sums[..., 0].min(axis=1, initial=0), sums[..., 1].max(axis=1, initial=0)

    def _part(
        self, scores: Floats, top: int, part: int, parts: int, work: Work
    ) -> tuple[Codes, Floats, NDArray[np.int64]]:
        return self.native().best_rules(scores, top, part, parts, work.threads, work.progress)
