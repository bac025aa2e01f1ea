"""Lower bounds on the effect in a group that the search chose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats
from pyitr._run import Work
from pyitr._stats.levels import LEVEL
from pyitr._stats.resampling import Batches, Units, batch_size
from pyitr.subgroup._scores.tables import Group
from pyitr.subgroup._search.engine import Engine

_LEAST_VARIANCE = 0.01  # of a replicate, as a share of the data's
_STREAM = "bounds"


@dataclass(frozen=True)
class Bounds:
    """How far the bootstrap can inflate the effect summed over any box or its complement.

    Guo and He (2021) discount groups far behind the chosen one, by a factor n^(r - 1/2). This is
    their bound without the discount, and studentised. With either change undone it held in only 90
    to 93% of small trials. It holds for all groups at once, however they were chosen.
    """

    engine: Engine
    scores: Floats

    def lower(self, groups: Sequence[Group], resamples: int, seed: int, work: Work) -> Floats:
        """A one-sided 95% bound on the mean benefit of each group's arm over its `versus`."""
        batches = Batches(self._maxima, batch_size(len(self.scores)), seed, _STREAM)
        inflation = np.quantile(np.concatenate(batches.draw(resamples // 2, work)), 1 - LEVEL)
        by_group = [
            self.scores[it.members, it.arm] - self.scores[it.members, it.versus] for it in groups
        ]
        return np.array([(effects.sum() - inflation) / len(effects) for effects in by_group])

    def _maxima(self, count: int, generator: np.random.Generator, work: Work) -> Floats:
        engine, n = self.engine, len(self.scores)
        boxes = engine.all_boxes().at_depth(engine.depth)
        counts, maxima = Units(n).bootstrap(count, generator), np.zeros(count)
        for at, (arm, other) in enumerate(engine.pairs):
            effects = self.scores[:, arm] - self.scores[:, other]
            centred = effects - effects.mean()
            lanes = (counts - 1) * np.float32(centred)
            squares = centred**2 / max(np.sum(centred**2), 1e-300)
            lanes /= np.sqrt(np.maximum(counts @ squares, _LEAST_VARIANCE))[:, None].astype(
                np.float32
            )
            low, high = boxes.box_range(lanes, work.share(at, len(engine.pairs)))
            total = lanes.sum(axis=1)
            maxima = np.max([maxima, high, -low, total - low, high - total], axis=0)
        return maxima
