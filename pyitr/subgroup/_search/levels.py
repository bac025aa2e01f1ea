"""Rules on a category with too many levels for every subset to be tried, such as the site."""

from dataclasses import dataclass, replace

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.rule import Rule
from pyitr.subgroup._search.engine import ANY, Engine
from pyitr.subgroup._search.grid import SINGLES

_CLEAR_ERRORS = 3.0
"""How far the levels' chi-square must lie above its degrees of freedom, in standard deviations.
The best of 2^levels subsets would otherwise beat every real rule on noise alone."""


@dataclass(frozen=True)
class LevelSplit:
    """For each replicate: the levels in which `arm` beats `other`, once shrunk to the mean."""

    axis: int
    arm: int
    other: int
    levels: Mask
    """Replicates by slots of the axis."""
    values: Floats
    """The summed score, with each level's shrunk. Minus infinity if there is no such rule."""

    @classmethod
    def of(cls, engine: Engine, axis: int, arm: int, other: int, scores: Floats) -> "LevelSplit":
        """`scores` is replicates by arms by patients. The shrinkage is James and Stein's."""
        slots, count = engine.grid.slots[axis], engine.grid.axes[axis].splits
        differences, sizes = scores[:, arm] - scores[:, other], np.bincount(slots, minlength=count)
        sums = np.array([np.bincount(slots, row, count) for row in differences])
        common = sums.sum(axis=1, keepdims=True) * sizes / len(slots)
        variances = differences.var(axis=1)[:, None] * np.maximum(sizes, 1) + 1e-300
        chi_square, freedom = np.sum((sums - common) ** 2 / variances, axis=1), count - 1
        shrunk = common + (1 - freedom / np.maximum(chi_square, freedom))[:, None] * (sums - common)
        levels = (shrunk > 0) & (np.arange(len(sizes)) < count)  # the last may be of missing values
        clear = chi_square > freedom + _CLEAR_ERRORS * np.sqrt(2 * freedom)
        values = scores[:, other].sum(axis=1) + np.sum(shrunk * levels, axis=1)
        allowed = clear & _allowed(engine, slots, levels, arm, other)
        return cls(axis, arm, other, levels, np.where(allowed, values, -np.inf))

    def assign(self, engine: Engine, replicates: Mask | int) -> Integers:
        inside = self.levels[replicates].take(engine.grid.slots[self.axis], axis=-1)
        return np.where(inside, self.arm, self.other)

    def rule(self, engine: Engine) -> Rule:
        """Of the first replicate."""
        axis = engine.grid.axes[self.axis]
        chosen = axis.levels_at(np.flatnonzero(self.levels[0]).tolist())
        condition = replace(axis.condition(0), value=chosen)
        return Rule((condition,), engine.arms[self.arm], engine.arms[self.other])


def level_splits(engine: Engine, scores: Floats) -> list[LevelSplit]:
    axes = [at for at, axis in enumerate(engine.grid.axes) if axis.kind == SINGLES]
    pairs = [pair[::-1] if engine.inside == pair[1] else pair for pair in engine.pairs]
    pairs = [pair for pair in pairs if engine.inside in (ANY, pair[0]) and engine.depth]
    return [LevelSplit.of(engine, axis, *pair, scores) for axis in axes for pair in pairs]


def _allowed(engine: Engine, slots: np.ndarray, levels: Mask, arm: int, other: int) -> Mask:
    n, width = len(slots), levels.shape[1]
    inside = levels @ np.bincount(slots, minlength=width)
    allowed = np.minimum(inside, n - inside) >= max(engine.min_size, 1)
    if engine.max_treated is not None:
        allowed &= (arm > 0) * inside + (other > 0) * (n - inside) <= engine.max_treated
    if engine.min_per_arm:
        for side, given in ((levels, arm), (~levels, other)):
            had = np.bincount(slots[engine.received == given], minlength=width)
            allowed &= side @ had >= engine.min_per_arm
    return allowed
