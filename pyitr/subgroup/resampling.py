"""Replicates in batches, each with its own seed, so that no result depends on where it ran."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from pyitr.spread import Work

LEVEL = 0.05
SETTLED_ERRORS = 3.0
"""Resampling goes on while a verdict lies within this many Monte Carlo errors of changing."""

_LANES = 32
_MOST_REPLICATES = 256
_MOST_VALUES = 2**23

Value = TypeVar("Value")


def batch_size(values_per_replicate: int) -> int:
    """Whole vectors of lanes, as many as fit in a modest amount of memory."""
    fitting = _MOST_VALUES // values_per_replicate // _LANES * _LANES
    return int(np.clip(fitting, _LANES // 2, _MOST_REPLICATES))


@dataclass
class Batches(Generic[Value]):
    """A stream of batches. `run(count, generator, work)` computes one."""

    run: Callable[[int, np.random.Generator, Work], Value]
    size: int
    seed: int
    stream: int
    drawn: int = 0

    def draw(self, count: int, work: Work) -> list[Value]:
        pieces = []
        for start in range(0, count, self.size):
            generator = np.random.default_rng([self.seed, self.stream, self.drawn + start])
            pieces.append(partial(self.run, min(self.size, count - start), generator))
        self.drawn += count
        return work.spread(pieces)


def bootstrap_counts(count: int, n: int, generator: np.random.Generator) -> np.ndarray:
    """Replicates by patients: how often each patient is drawn."""
    counts = np.empty((count, n), dtype=np.float32)
    for row, drawn in zip(
        counts, generator.integers(n, size=(count, n), dtype=np.int32), strict=True
    ):
        row[:] = np.bincount(drawn, minlength=n)
    return counts
