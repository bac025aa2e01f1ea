"""Learns a rule from each of many score matrices, as the analysis learns one from the data."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pyitr._data.columns import Floats, Integers
from pyitr._data.rule import Rule
from pyitr._run import Work
from pyitr.subgroup._search.cost import count_boxes
from pyitr.subgroup._search.engine import Codes, Engine, Ranking
from pyitr.subgroup._search.levels import level_splits

_OPTIMISM = 0.4
"""What overlapping rules leave of the chance gain that as many independent ones would have."""

Assignments = NDArray[np.uint8]


@dataclass(frozen=True)
class BestRule:
    """The best rule, and those that the exact search ranked."""

    rule: Rule
    assigned: Integers
    """The position of each patient's arm."""
    engine: Engine
    """At the depth that was used."""
    ranking: Ranking


@dataclass(frozen=True)
class Learner:
    engine: Engine
    auto: bool = False
    """Whether to choose the depth, up to the engine's."""
    joins_levels: bool = False
    """Whether a category of many levels may be split into those that gain and the rest."""

    def at_depth(self, depth: int) -> "Learner":
        return replace(self, engine=self.engine.at_depth(depth), auto=False)

    def find(self, scores: Floats, top: int, work: Work) -> BestRule:
        """From patients by arms."""
        engine = self.final_engine(scores, work.stage(0, 0))
        ranking = engine.search(scores, top, work)
        found = BestRule(ranking.rules[0], engine.assign(ranking.codes[0]), engine, ranking)
        value = ranking.values[0] * len(scores)
        for split in level_splits(engine, scores.T[None]) if self.joins_levels else ():
            if split.values[0] > value:
                value = split.values[0]
                found = replace(found, rule=split.rule(engine), assigned=split.assign(engine, 0))
        return found

    def depth_penalties(self, noise: Floats) -> Floats:
        """Replicates by depths 0 to 3: what searching noise adds to the best sum of scores.

        The best of m rules gains about sqrt(2 log m) standard errors by chance, less for their
        overlap. A depth is chosen only if it gains more than that over a shallower one.
        """
        boxes = np.cumsum(np.array(count_boxes(self.engine), dtype=np.float64))
        logs = (2 ** np.arange(4) - 1) * math.log(boxes[1]) if self.engine.trees else np.log(boxes)
        return np.outer(noise * self.auto, _OPTIMISM * np.sqrt(2 * logs))

    def final_engine(self, scores: Floats, work: Work) -> Engine:
        """The engine at the depth to use for these scores (patients by arms)."""
        if not self.auto:
            return self.engine
        engines = [self.engine.at_depth(depth) for depth in range(self.engine.depth + 1)]
        values = [engine.search(scores, 1, work).values[0] * len(scores) for engine in engines]
        penalties = self.depth_penalties(noise_in(scores.T[None], np.array([len(scores)])))[0]
        return engines[int(np.argmax(values - penalties[: len(values)]))]

    def learn(self, scores: Floats, noise: Floats, work: Work) -> tuple[Assignments, Codes]:
        """From replicates by arms by patients: each patient's arm, and the covariates used."""
        penalties = self.depth_penalties(noise)
        search = self._trees if self.engine.trees else self._boxes
        assigned, covariates = search(scores, penalties, work)
        splits = level_splits(self.engine, scores) if self.joins_levels else []
        if splits:
            values = np.take_along_axis(scores, assigned[:, None], axis=1).sum(axis=(1, 2))
        for split in splits:
            better = split.values > values
            values[better], assigned[better] = (
                split.values[better],
                split.assign(self.engine, better),
            )
            covariates[better] = split.axis
        return assigned, covariates

    def _boxes(self, scores: Floats, penalties: Floats, work: Work) -> tuple[Assignments, Codes]:
        engine, native, count = self.engine, self.engine.native(), len(scores)
        totals, singles = scores.sum(axis=2), np.array(engine.single_arms())
        # Replicates by depths by options, so that the first of equal values is the simplest.
        options = [(arm, other) for pair in engine.pairs for other, arm in (pair, pair[::-1])]
        values = np.empty((count, engine.depth, len(options)))
        boxes = np.empty((*values.shape, 3, 2), dtype=np.int32)
        for at, (arm, other) in enumerate(engine.pairs):
            lanes = (scores[:, arm] - scores[:, other]).astype(np.float32, order="C")
            progress = work.share(at, len(engine.pairs)).progress
            sums, boxes[:, :, 2 * at : 2 * at + 2] = native.box_extremes(
                lanes, arm, other, work.threads, progress
            )
            values[:, :, 2 * at] = totals[:, [arm]] - sums[..., 0]
            values[:, :, 2 * at + 1] = totals[:, [other]] + sums[..., 1]
        values -= penalties[:, 1 : engine.depth + 1, None]
        best = np.argmax(np.hstack([totals[:, singles], values.reshape(count, -1)]), axis=1)
        arms = np.array([*zip(singles, singles, strict=True), *options * engine.depth], np.uint8)
        none = np.full((count, len(singles), 3, 2), -1, dtype=np.int32)
        chosen = np.hstack([none, boxes.reshape(count, -1, 3, 2)])[np.arange(count), best]
        inside, outside = arms[best].T[..., None]
        return outside + native.members(chosen) * (inside - outside), chosen[..., 0]

    def _trees(self, scores: Floats, penalties: Floats, work: Work) -> tuple[Assignments, Codes]:
        by_patient = np.ascontiguousarray(scores.transpose(0, 2, 1))
        depths = list(range(self.engine.depth + 1)) if self.auto else [self.engine.depth]
        found = [
            self.engine.at_depth(depth)
            .native()
            .replicate_trees(by_patient, work.threads, work.progress)
            for depth in depths
        ]
        best = np.argmax(np.array([gains for _, gains in found]) - penalties[:, depths].T, axis=0)
        chosen = np.array([trees for trees, _ in found])[best, np.arange(len(scores))]
        return self.engine.native().tree_arms(chosen), chosen[..., 0]


def noise_in(scores: Floats, patients: Floats) -> Floats:
    """For each replicate, the standard error of the summed difference between two arms.

    `scores` is replicates by arms by patients, and is 0 for all but that many `patients`.
    """
    centred = scores - scores.mean(axis=1, keepdims=True)
    squares = np.einsum("rai,rai->r", centred, centred)
    squares -= np.sum(centred.sum(axis=2) ** 2, axis=1) / patients
    return np.sqrt(np.maximum(squares, 0) * 2 / (scores.shape[1] - 1))
