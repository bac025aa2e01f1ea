"""Replicates in batches, each with its own seed, so that no result depends on where it ran."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from pyitr.spread import Work

Value = TypeVar("Value")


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
