"""Lower bounds on the effect in a group that the search chose, after Guo and He (2021)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyitr.data.columns import Floats, Mask
from pyitr.spread import Work
from pyitr.subgroup.engine import Engine
from pyitr.subgroup.resampling import LEVEL, Batches, batch_size, bootstrap_counts

_GUO_HE_R = 0.03
_STREAM = 3


@dataclass(frozen=True)
class Group:
    members: Mask
    arm: int
    versus: int


@dataclass(frozen=True)
class Bounds:
    """How far the bootstrap can inflate the effect summed over any box or its complement.

    Each replicate keeps a small part, n^(r - 1/2), of the observed effects, so that groups far
    behind the chosen one count for less.
    """

    engine: Engine
    scores: Floats
    costs: Floats

    def lower(self, groups: Sequence[Group], resamples: int, seed: int, work: Work) -> Floats:
        """A one-sided 95% bound on the mean benefit of each group's arm over its `versus`."""
        n = len(self.scores)
        batches = Batches(self._maxima, batch_size(n), seed, _STREAM)
        maxima = np.concatenate(batches.draw(resamples // 2, work))
        # With two arms and a split, each side's direction is fixed. Otherwise it too was chosen.
        either = len(self.engine.arms) > 2 or len(groups) == 1
        bounds = []
        for group in groups:
            own = maxima.max(axis=(1, 2)) if either else maxima[:, 0, int(group.arm == 0)]
            effects = (
                self.scores[group.members, group.arm] - self.scores[group.members, group.versus]
            )
            net = np.sum(effects - self.costs[group.arm] + self.costs[group.versus])
            inflation = np.quantile(own, 1 - LEVEL) - self._kept_part() * net
            bounds.append(effects.mean() - max(inflation, 0) / len(effects))
        return np.array(bounds)

    def _kept_part(self) -> float:
        return float(len(self.scores) ** (_GUO_HE_R - 0.5))

    def _maxima(self, count: int, generator: np.random.Generator, work: Work) -> Floats:
        """Replicates by pairs of arms by (first over second, second over first)."""
        engine = self.engine
        boxes = engine.all_boxes().at_depth(engine.depth)
        multipliers = bootstrap_counts(count, len(self.scores), generator) - 1
        maxima = np.empty((count, len(engine.pairs), 2))
        for at, (arm, other) in enumerate(engine.pairs):
            effects = self.scores[:, arm] - self.scores[:, other]
            lanes = multipliers * np.float32(effects - effects.mean())
            lanes += np.float32(self._kept_part() * (effects - self.costs[arm] + self.costs[other]))
            low, high = boxes.box_range(lanes, work.share(at, len(engine.pairs)))
            total = lanes.sum(axis=1)
            maxima[:, at, 0] = np.maximum(high, total - low)
            maxima[:, at, 1] = np.maximum(-low, high - total)
        return maxima
