"""Is the effect of treatment the same for everyone? The most extreme box against its null."""

from dataclasses import dataclass

import numpy as np

from pyitr.data.columns import Floats, Integers
from pyitr.spread import Work
from pyitr.subgroup.engine import Engine
from pyitr.subgroup.resampling import LEVEL, SETTLED_ERRORS, Batches, batch_size
from pyitr.subgroup.rule import Rule

_STREAM = 2
_MOST_ROUNDS = 4


@dataclass(frozen=True)
class Heterogeneity:
    p: float
    modifier: Rule | None
    favours: tuple[int, int]
    """Inside the modifier the first arm does better against the second than it does outside."""
    observed: float
    null: Floats


@dataclass(frozen=True)
class HeterogeneityTest:
    """Two nulls guard each other, and the larger p-value is reported.

    Redrawing the arms is exact for rare events and skewed outcomes, but takes the residuals to be
    alike in every arm. Flipping signs allows any variances, but takes the scores to be symmetric.
    """

    engine: Engine
    residuals: Floats
    chances: Floats
    codes: Integers

    def run(self, resamples: int, seed: int, work: Work) -> Heterogeneity:
        boxes, n = self.engine.all_boxes(), len(self.codes)
        observed, modifier, favours = 0.0, None, (1, 0)
        for pair in self.engine.pairs:
            contrast = self._standardised(self._contrast(self.codes[None], pair), pair)[0]
            scores = np.column_stack([np.zeros(n), contrast])
            ranking = boxes.search(scores, 1, work.stage(0, 0))
            if ranking.rules[0].box and ranking.values[0] * n > observed:
                observed, modifier = ranking.values[0] * n, Rule(ranking.rules[0].box)
                favours = pair if ranking.codes[0, 6] == 1 else pair[::-1]

        batches = Batches(self._null_maxima, batch_size(n), seed, _STREAM)
        found: list[Floats] = []
        for done in range(_MOST_ROUNDS):
            found += batches.draw(resamples, work.stage(1 - 0.2**done, 1 - 0.2 ** (done + 1)))
            nulls = np.hstack(found)
            # Lanes are rounded, so a null maximum that ties with the observed one may fall short.
            ps = (1 + np.sum(nulls >= observed * 0.998, axis=1)) / (1 + batches.drawn)
            if abs(ps.max() - LEVEL) > SETTLED_ERRORS * np.sqrt(
                LEVEL * (1 - LEVEL) / batches.drawn
            ):
                break
        null = nulls[np.argmax(ps), :resamples].round(3)
        return Heterogeneity(float(ps.max()), modifier, favours, float(observed), null)

    def _contrast(self, codes: np.ndarray, pair: tuple[int, int]) -> np.ndarray:
        """The difference of two arms' scores, weighted by overlap so that no one dominates."""
        arm, other = pair
        scaled = self.residuals / (self.chances[:, arm] + self.chances[:, other])
        scaled /= max(np.abs(scaled).max(), 1e-300)
        had_arm, had_other = (np.float32(scaled * self.chances[:, at]) for at in (other, arm))
        return (codes == arm) * had_arm - (codes == other) * had_other

    def _standardised(self, contrasts: np.ndarray, pair: tuple[int, int]) -> np.ndarray:
        """Each row with the common effect taken out and a sum of squares of 1."""
        overlap = 1 / np.sum(1 / self.chances[:, pair], axis=1)
        contrasts -= contrasts.sum(axis=1, keepdims=True) * np.float32(overlap / overlap.sum())
        contrasts /= np.sqrt(np.einsum("ri,ri->r", contrasts, contrasts))[:, None] + 1e-30
        return contrasts

    def _null_maxima(self, count: int, generator: np.random.Generator, work: Work) -> Floats:
        """A row for redrawn arms and a row for flipped signs."""
        boxes, n, pairs = self.engine.all_boxes(), len(self.codes), self.engine.pairs
        draws = generator.random((count, n), dtype=np.float32)
        redrawn = np.zeros((count, n), dtype=np.uint8)
        for below in self.chances.cumsum(axis=1, dtype=np.float32).T[:-1]:
            redrawn += draws >= below
        signs = 2 * generator.integers(2, size=(count, n), dtype=np.int8) - 1
        maxima = np.zeros((2, count))
        for at, pair in enumerate(pairs):
            flipped = signs * self._standardised(self._contrast(self.codes[None], pair), pair)
            for kind, contrasts in enumerate((self._contrast(redrawn, pair), flipped)):
                stage = work.share(2 * at + kind, 2 * len(pairs))
                low, high = boxes.box_range(self._standardised(contrasts, pair), stage)
                maxima[kind] = np.max([maxima[kind], high, -low], axis=0)
        return maxima
