"""Family-wise error and the false discovery rate over every term, arm and subgroup.

Westfall and Young's (1993, algorithm 2.8) step-down: a test's adjusted p is the share of
permutations in which it, or any test that ranks below it in the data, does as well as it did.

Each arm is permuted with the control alone, so that one arm's harm cannot distort another's null
distribution. That treats the arms as independent, which is a little conservative, since they share
the control (Šidák, 1967).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._run import Work
from pyitr._stats.resampling import Batches, batch_size, monte_carlo_p, random_subsets
from pyitr.harm._screen.shuffle import Shuffle
from pyitr.harm._screen.tests import PermutationTest, Singles

SUBGROUPS_WEIGHT = 0.25
"""Of a term's tests in all subgroups together, beside 1 for its test in all patients."""
_TIE = 0.01  # evidence that differs by less is equal, but for single precision
_ROWS_AT_ONCE = 64
_ENOUGH_FOR_A_MEAN = 2**21
"""The false discovery rate needs a mean count over terms, so many terms need few permutations."""
_LEAST_FOR_A_MEAN = 1000


@dataclass(frozen=True)
class ArmTests:
    """The tests of one arm against control."""

    shuffle: Shuffle
    overall: PermutationTest
    subgroups: list[PermutationTest]

    @property
    def tests(self) -> list[PermutationTest]:
        return [self.overall, *self.subgroups]

    @property
    def handicaps(self) -> list[float]:
        """Minus the log of each test's weight (Genovese, Roeder and Wasserman, 2006)."""
        count = len(self.subgroups)
        return [0.0, *(float(np.log(count / SUBGROUPS_WEIGHT)) for _ in range(count))]


@dataclass(frozen=True)
class Adjusted:
    """Each has an entry for every test of every family, in their order."""

    evidence: Floats
    p: Floats
    fdr: Floats


def evidence(z: np.ndarray, handicap: float, out: np.ndarray | None = None) -> np.ndarray:
    """About -2 log of the weighted p-value. Any increasing function of z would be valid."""
    out = np.abs(z, out=out)
    out *= z
    if handicap:
        out -= 2 * handicap
    return out


def adjust(
    families: list[ArmTests], discoveries: Mask, resamples: int, seed: int, work: Work
) -> Adjusted:
    """`discoveries` marks the tests that the false discovery rate is taken over."""
    observed = np.concatenate(
        [
            evidence(test.observed, handicap)
            for family in families
            for test, handicap in zip(family.tests, family.handicaps, strict=True)
        ]
    )
    counter = _Counter(families, observed, discoveries)
    widest = max(len(observed), *(len(family.shuffle.stratum) for family in families))
    size = batch_size(widest)
    wanted = max(_LEAST_FOR_A_MEAN, _ENOUGH_FOR_A_MEAN // max(discoveries.sum(), 1))
    first = min(resamples, -(-wanted // size) * size)
    batches = Batches(counter.count_both, size, seed, "screen")
    beaten, false = np.sum(batches.draw(first, work.stage(0, first / resamples)), axis=0)
    batches.run = counter.count_beaten
    beaten += sum(batches.draw(resamples - first, work.stage(first / resamples, 1)))

    order, p, fdr = counter.order, np.empty(len(observed)), np.empty(len(observed))
    p[order] = np.maximum.accumulate(monte_carlo_p(beaten, resamples))
    # Expected over observed discoveries (Yekutieli and Benjamini, 1999, taking all as null).
    found = _at_least(observed[discoveries], counter.bars)
    rate = np.minimum(monte_carlo_p(false, first) / np.maximum(found, 1), p[order])
    fdr[order] = np.minimum.accumulate(np.where(discoveries[order], rate, 1)[::-1])[::-1]
    return Adjusted(observed, p, fdr)


@dataclass(frozen=True)
class _Counter:
    """Runs a batch of permutations. Counts are by rank in the data, the strongest first."""

    families: list[ArmTests]
    observed: Floats
    discoveries: Mask

    @cached_property
    def order(self) -> Integers:
        return np.argsort(-self.observed, kind="stable")

    @cached_property
    def bars(self) -> Singles:
        """What a permutation has to reach."""
        return (self.observed[self.order] - _TIE).astype(np.float32)

    def count_beaten(self, count: int, generator: np.random.Generator, work: Work) -> Integers:
        return self._beaten(self._permuted(count, generator, work.threads))

    def count_both(self, count: int, generator: np.random.Generator, work: Work) -> Integers:
        """Also the number of false discoveries at each bar, summed over the permutations."""
        permuted = self._permuted(count, generator, work.threads)
        return np.array([self._beaten(permuted), _at_least(permuted[self.discoveries], self.bars)])

    def _permuted(self, count: int, generator: np.random.Generator, threads: int) -> Singles:
        """Tests by permutations."""
        permuted, first = np.empty((len(self.observed), count), np.float32), 0

        def fill(job: tuple[PermutationTest, float, np.ndarray, slice]) -> None:
            test, handicap, dealt, rows = job
            evidence(test.permuted(dealt), handicap, permuted[rows])

        for family in self.families:
            shuffle = family.shuffle
            jobs: list[tuple[PermutationTest, float, np.ndarray, slice]] = []
            dealt = random_subsets(shuffle.sizes, shuffle.dealt, count, generator)
            singles = dealt.astype(np.float32) if family.subgroups else dealt
            for test, handicap in zip(family.tests, family.handicaps, strict=True):
                rows = slice(first, first := first + len(test.observed))
                jobs.append((test, handicap, singles if jobs else dealt, rows))
            Work(threads).map(fill, jobs)
        return permuted

    def _beaten(self, permuted: Singles) -> Integers:
        tests, count = permuted.shape
        beaten, best_below = np.full(tests, count), np.full(count, -np.inf, np.float32)
        for start in reversed(range(0, tests, _ROWS_AT_ONCE)):
            ranks = slice(start, start + _ROWS_AT_ONCE)
            rows = permuted[self.order[ranks]]
            if best_below.min() < self.bars[start]:  # or else every permutation beats all of these
                running = np.maximum(np.maximum.accumulate(rows[::-1])[::-1], best_below)
                beaten[ranks] = np.count_nonzero(running >= self.bars[ranks, None], axis=1)
            best_below = np.maximum(best_below, rows.max(axis=0))
        return beaten


def _at_least(values: np.ndarray, bars: Singles) -> Integers:
    return values.size - np.searchsorted(np.sort(values, axis=None), bars)
