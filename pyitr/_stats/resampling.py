"""All resampling: what is drawn (patients or whole clusters, within strata), and from which seed.

Every draw has a row for each replicate and a column for each patient.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from pyitr._data.columns import Floats, Integers
from pyitr._native import _draws
from pyitr._run import Work

Value = TypeVar("Value")

MAX_RESAMPLES = 1_000_000
SETTLED_ERRORS = 3.0
"""Resampling goes on while a verdict lies within this many Monte Carlo errors of changing."""

_LANES = 32  # replicates in the core's widest vector
_COPIES_WORTH_A_BINOMIAL = 30
_MAMMEN_IN_256 = 71  # (5 - √5) / 10, the chance of the larger value
_MOST_REPLICATES = 256
_MOST_VALUES = 2**23  # in one batch: 32 MB in single precision


def random_stream(seed: int, name: str, start: int = 0) -> np.random.Generator:
    """Each use of randomness has its own name, so that adding one never changes another."""
    return np.random.default_rng([seed, zlib.crc32(name.encode()), start])


def batch_size(values_per_replicate: int) -> int:
    """Whole vectors of replicates, as many as fit in a modest amount of memory."""
    fitting = _MOST_VALUES // values_per_replicate // _LANES * _LANES
    return int(np.clip(fitting, _LANES // 2, _MOST_REPLICATES))


def monte_carlo_p(as_extreme: Any, replicates: int) -> Any:
    """(b + 1) / (m + 1), which is valid for any m (Phipson and Smyth, 2010). b may be an array."""
    return (1 + as_extreme) / (1 + replicates)


def bootstrap_copies(
    copies: Floats, strata: Integers, count: int, generator: np.random.Generator
) -> Floats:
    """As `Units.bootstrap`, for rows that each stand for `copies` identical units."""
    sizes = np.bincount(strata, copies)
    if sizes.sum() <= _COPIES_WORTH_A_BINOMIAL * len(copies):
        order = np.argsort(strata, kind="stable").astype(np.int32)
        rows, seed = order.repeat(copies[order].astype(np.intp)), _core_seed(generator)
        return _draws.bootstrap(rows, sizes.astype(np.int32), len(copies), count, seed)
    drawn = np.empty((count, len(copies)))
    for stratum in np.flatnonzero(sizes):
        own, size = strata == stratum, sizes[stratum]
        drawn[:, own] = generator.multinomial(int(size), copies[own] / size, count)
    return drawn


def random_subsets(
    sizes: Integers, chosen: Integers, count: int, generator: np.random.Generator
) -> NDArray[np.uint8]:
    """Units by replicates: 1 for `chosen` of each run of `sizes` units. A shuffle of two arms."""
    runs = sizes.astype(np.int32), chosen.astype(np.int32)
    return _draws.subsets(*runs, count, _core_seed(generator))


def _core_seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**64, dtype=np.uint64))


@dataclass
class Batches(Generic[Value]):
    """Replicates in batches, each with its own seed, so that no result depends on where it ran.

    `run(count, generator, work)` computes one batch.
    """

    run: Callable[[int, np.random.Generator, Work], Value]
    size: int
    seed: int
    stream: str
    drawn: int = 0

    def draw(self, count: int, work: Work) -> list[Value]:
        pieces = []
        for start in range(0, count, self.size):
            generator = random_stream(self.seed, self.stream, self.drawn + start)
            pieces.append(partial(self.run, min(self.size, count - start), generator))
        self.drawn += count
        return work.spread(pieces)


@dataclass(frozen=True)
class Units:
    """The independent units: `n` patients, or their clusters. Codes run 0, 1, ... without gaps."""

    n: int
    clusters: Integers | None = None
    strata: Integers | None = None
    """By patient. A cluster counts in the stratum of its first patient."""

    @cached_property
    def count(self) -> int:
        return len(self._first)

    @cached_property
    def _first(self) -> Integers:
        """Each unit's first patient."""
        if self.clusters is None:
            return np.arange(self.n)
        return np.unique(self.clusters, return_index=True)[1]

    @cached_property
    def _unit_strata(self) -> Integers:
        if self.strata is None:
            return np.zeros(self.count, np.intp)
        return np.unique(self.strata[self._first], return_inverse=True)[1]

    def first(self, by_patient: np.ndarray) -> np.ndarray:
        """From patients to units, for what is constant in a unit."""
        return by_patient[self._first]

    def spread(self, by_unit: np.ndarray) -> np.ndarray:
        """The last axis goes from units to their patients."""
        return by_unit if self.clusters is None else by_unit.take(self.clusters, axis=-1)

    def totals(self, by_patient: np.ndarray) -> np.ndarray:
        """The last axis goes from patients to the sums of their units."""
        if self.clusters is None:
            return by_patient
        order = np.argsort(self.clusters, kind="stable")
        starts = np.searchsorted(self.clusters[order], np.arange(self.count))
        return np.add.reduceat(by_patient.take(order, axis=-1), starts, axis=-1)

    def bootstrap(self, count: int, generator: np.random.Generator) -> NDArray[np.float32]:
        """How often each patient is drawn, when each stratum's units are drawn with replacement."""
        if self.strata is None:
            drawn = generator.integers(self.count, size=(count, self.count), dtype=np.int32)
        else:
            order, sizes = np.argsort(self._unit_strata), np.bincount(self._unit_strata)
            starts, widths = np.repeat(sizes.cumsum() - sizes, sizes), np.repeat(sizes, sizes)
            places = starts + generator.random((count, self.count)) * widths
            drawn = order[places.astype(np.intp)]
        counts = np.empty((count, self.count), dtype=np.float32)
        for row, units in zip(counts, drawn, strict=True):
            row[:] = np.bincount(units, minlength=self.count)
        return self.spread(counts)

    def signs(self, count: int, generator: np.random.Generator) -> NDArray[np.int8]:
        """1 or -1 for each unit: the wild bootstrap (Cameron, Gelbach and Miller, 2008)."""
        size = count * self.count
        bits = np.unpackbits(np.frombuffer(generator.bytes(-(-size // 8)), np.uint8), count=size)
        return self.spread(2 * bits.view(np.int8).reshape(count, self.count) - 1)

    def multipliers(self, count: int, generator: np.random.Generator) -> np.ndarray:
        """For the wild bootstrap. Patients get Mammen's (1993) two values, which keep the skew of
        rare events; clusters get `signs`, which do better when the units are few."""
        if self.clusters is not None:
            return self.signs(count, generator)
        draws = np.frombuffer(generator.bytes(count * self.n), np.uint8).reshape(count, self.n)
        chance = _MAMMEN_IN_256 / 256
        values = (draws < _MAMMEN_IN_256) - np.float32(chance)
        values /= np.float32(np.sqrt(chance * (1 - chance)))
        return values

    def shuffle(self, values: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
        """Permutations within strata of `values`, such as arms, which are constant in a unit."""
        by_unit = values[self._first]
        if self.strata is None:
            return self.spread(generator.permuted(np.tile(by_unit, (count, 1)), axis=1))
        order = np.argsort(self._unit_strata + generator.random((count, self.count)), axis=1)
        shuffled = np.empty((count, self.count), by_unit.dtype)
        shuffled[:, np.argsort(self._unit_strata)] = by_unit[order]
        return self.spread(shuffled)

    def redraw_arms(
        self, chances: Floats, order: Integers, count: int, generator: np.random.Generator
    ) -> NDArray[np.uint8]:
        """Each unit's arm, drawn anew from `chances` (patients by arms), laid out in this order."""
        draws = generator.random((count, self.count), dtype=np.float32)
        labels = order.astype(np.uint8)
        arms = np.full(draws.shape, labels[0])
        below = chances[self._first][:, order].cumsum(axis=1, dtype=np.float32).T
        for edge, step in zip(below, np.diff(labels), strict=False):
            arms += (draws >= edge) * step  # modulo 256
        return self.spread(arms)

    def folds(self, count: int, generator: np.random.Generator) -> Integers:
        """Deals each stratum's units round `count` folds. A tiny stratum is no obstacle."""
        order = np.lexsort((generator.random(self.count), self._unit_strata))
        return self.spread(np.argsort(order) % count)
