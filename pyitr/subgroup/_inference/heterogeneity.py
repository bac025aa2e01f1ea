"""Is the effect of treatment the same for everyone? The most extreme box against its null."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._run import Work
from pyitr._stats.levels import LEVEL
from pyitr._stats.resampling import Batches, batch_size
from pyitr.subgroup._inference.resampling import SETTLED_ERRORS
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._search.cost import patience
from pyitr.subgroup._search.engine import Engine

_STREAMS = ("redrawn arms", "flipped signs")
_MOST_ROUNDS = 3
_WORTH_CHECKING = 0.15

_Draw = Callable[[int, np.random.Generator], Iterator[np.ndarray]]
"""For each pair of arms, null contrasts: replicates by patients."""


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
    """Two nulls guard each other: a small p-value is checked by the second, and the larger stands.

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
            scores = np.column_stack([np.zeros(n), self._observed(pair)])
            ranking = boxes.search(scores, 1, work.stage(0, 0))
            if ranking.rules[0].box and ranking.values[0] * n > observed:
                observed, modifier = ranking.values[0] * n, Rule(ranking.rules[0].box)
                favours = pair if ranking.codes[0, 6] == 1 else pair[::-1]

        p, null = self._p_value(
            self._redrawn, _STREAMS[0], observed, resamples, seed, work.stage(0, 0.5)
        )
        if p < _WORTH_CHECKING:
            flipped = self._p_value(
                self._flipped, _STREAMS[1], observed, resamples, seed, work.stage(0.5, 1)
            )
            p, null = max((p, null), flipped, key=lambda found: found[0])
        return Heterogeneity(p, modifier, favours, float(observed), null[:resamples].round(3))

    def _p_value(
        self, draw: _Draw, stream: str, observed: float, resamples: int, seed: int, work: Work
    ) -> tuple[float, Floats]:
        """And the null maxima. More are drawn while the seed could decide the verdict."""
        batches = Batches(
            partial(self._null_maxima, draw), batch_size(len(self.codes)), seed, stream
        )
        null = np.empty(0)
        for done in range(_MOST_ROUNDS * patience(self.engine)):
            stage = work.stage(1 - 0.2**done, 1 - 0.2 ** (done + 1))
            null = np.concatenate([null, *batches.draw(resamples, stage)])
            # Lanes are rounded, so a null maximum that ties with the observed one may fall short.
            p = float(1 + np.count_nonzero(null >= observed * 0.998)) / (1 + len(null))
            if abs(p - LEVEL) > SETTLED_ERRORS * np.sqrt(LEVEL * (1 - LEVEL) / len(null)):
                break
        return p, null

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

    def _redrawn(self, count: int, generator: np.random.Generator) -> Iterator[np.ndarray]:
        draws = generator.random((count, len(self.codes)), dtype=np.float32)
        codes = np.zeros(draws.shape, dtype=np.uint8)
        for below in self.chances.cumsum(axis=1, dtype=np.float32).T[:-1]:
            codes += draws >= below
        return (self._contrast(codes, pair) for pair in self.engine.pairs)

    def _flipped(self, count: int, generator: np.random.Generator) -> Iterator[np.ndarray]:
        signs = 2 * generator.integers(2, size=(count, len(self.codes)), dtype=np.int8) - 1
        return (signs * self._observed(pair) for pair in self.engine.pairs)

    def _observed(self, pair: tuple[int, int]) -> np.ndarray:
        return self._standardised(self._contrast(self.codes[None], pair), pair)[0]

    def _null_maxima(
        self, draw: _Draw, count: int, generator: np.random.Generator, work: Work
    ) -> Floats:
        boxes, pairs, maxima = self.engine.all_boxes(), self.engine.pairs, np.zeros(count)
        for at, contrasts in enumerate(draw(count, generator)):
            standardised = self._standardised(contrasts, pairs[at])
            low, high = boxes.box_range(standardised, work.share(at, len(pairs)))
            maxima = np.max([maxima, high, -low], axis=0)
        return maxima
