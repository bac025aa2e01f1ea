"""Lower bounds on the effect in a group that the search chose, after Guo and He (2021)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyitr.data.columns import Floats, Mask
from pyitr.spread import Work
from pyitr.subgroup.engine import Engine
from pyitr.subgroup.resampling import LEVEL, Batches, batch_size, bootstrap_counts

_GUO_HE_R = 0.03
_LEAST_VARIANCE = 0.01  # of a replicate, as a share of the data's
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
    behind the chosen one count for less. Replicates are studentised and the maximum is over both
    directions: without that, bounds held in only 90% of small trials and with rare events.
    """

    engine: Engine
    scores: Floats
    costs: Floats

    def lower(self, groups: Sequence[Group], resamples: int, seed: int, work: Work) -> Floats:
        """A one-sided 95% bound on the mean benefit of each group's arm over its `versus`."""
        n = len(self.scores)
        batches = Batches(self._maxima, batch_size(n), seed, _STREAM)
        reach = np.quantile(np.concatenate(batches.draw(resamples // 2, work)), 1 - LEVEL)
        bounds = []
        for group in groups:
            effects = (
                self.scores[group.members, group.arm] - self.scores[group.members, group.versus]
            )
            net = np.sum(effects - self.costs[group.arm] + self.costs[group.versus])
            inflation = reach - self._kept_part() * net
            bounds.append(effects.mean() - max(inflation, 0) / len(effects))
        return np.array(bounds)

    def _kept_part(self) -> float:
        return float(len(self.scores) ** (_GUO_HE_R - 0.5))

    def _maxima(self, count: int, generator: np.random.Generator, work: Work) -> Floats:
        engine, n = self.engine, len(self.scores)
        boxes = engine.all_boxes().at_depth(engine.depth)
        counts, maxima = bootstrap_counts(count, n, generator), np.zeros(count)
        for at, (arm, other) in enumerate(engine.pairs):
            effects = self.scores[:, arm] - self.scores[:, other]
            centred = effects - effects.mean()
            lanes = (counts - 1) * np.float32(centred)
            squares = centred**2 / max(np.sum(centred**2), 1e-300)
            lanes /= np.sqrt(np.maximum(counts @ squares, _LEAST_VARIANCE))[:, None].astype(
                np.float32
            )
            lanes += np.float32(self._kept_part() * (effects - self.costs[arm] + self.costs[other]))
            low, high = boxes.box_range(lanes, work.share(at, len(engine.pairs)))
            total = lanes.sum(axis=1)
            maxima = np.max([maxima, high, -low, total - low, high - total], axis=0)
        return maxima
