"""Is the effect of treatment the same for everyone, and if not, which covariates modify it?"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from pyitr._data.columns import Floats
from pyitr._run import Work
from pyitr._stats.levels import LEVEL, critical_value
from pyitr._stats.resampling import (
    SETTLED_ERRORS,
    Batches,
    batch_size,
    monte_carlo_p,
    random_stream,
)
from pyitr.subgroup._inference.factors import SHRINKAGE, G, estimated_from, independent, log_sum
from pyitr.subgroup._inference.mixture import Mixture, Posterior
from pyitr.subgroup._inference.pairs import ArmPair, ArmPairs, Draw
from pyitr.subgroup._inference.prior import CandidateModifiers
from pyitr.subgroup._inference.terms import as_singles

POWER = 0.8
"""With which `detectable` is found."""
_BATCH = 64
_ENOUGH_EXCEEDING = 1 / 16
"""Of `resamples`. A large p-value is known well enough from so many (Besag and Clifford, 1991)."""
_MOST_ROUNDS = 8  # of `resamples`, while the seed could decide the verdict
_WORTH_CHECKING = 0.15  # the second null is drawn only below this p-value
_DECISIVE_EVIDENCE = 100
"""If E exceeds so many times `resamples`, no replicate is to be expected above it, since under
the null P(E > c) < 1 / c. A quarter of the replicates then confirm that."""
_TIE = 1e-3  # in log E: sums are in single precision, so a tie may fall short
_CLUSTER_DRAWS = 256
_HALF_PRIOR, _HALF_PROGNOSTIC, _CRITICAL_EXCESS = 0.4, 0.045, 1.3
"""The prior on terms close to one half-split, for one covariate and from being prognostic, and
what they must add to E. Fitted by simulation: see benchmarks/planning_study.py."""


@dataclass(frozen=True)
class HeterogeneityTest:
    p: float
    p_adjusted: Floats
    """For each covariate alone, allowing for all of them (Westfall and Young's single step)."""


@dataclass(frozen=True)
class Heterogeneity:
    """The model of a varying effect, for every pair of arms on one scale."""

    candidates: CandidateModifiers
    comparisons: ArmPairs
    seed: int

    @cached_property
    def mixtures(self) -> list[Mixture]:
        pairs = self.comparisons.pairs
        if self.comparisons.units.clusters is None:
            variances = [independent(it.variances / it.unit**2) for it in pairs]
        else:
            generator = random_stream(self.seed, "cluster variances")
            variances = list(map(estimated_from, self.comparisons.wild(_CLUSTER_DRAWS, generator)))
        return [
            Mixture.of(
                self.candidates, it.information / it.information.mean(), variance, it.pooled_ratio
            )
            for it, variance in zip(pairs, variances, strict=True)
        ]

    @cached_property
    def by_pair(self) -> Floats:
        """Pairs by log E and then each covariate's log factor, as observed."""
        scores = (as_singles(it.scores / it.unit)[None] for it in self.comparisons.pairs)
        return self._evidence(scores, 1)[..., 0]

    @cached_property
    def posteriors(self) -> list[Posterior]:
        pairs = zip(self.mixtures, self.comparisons.pairs, strict=True)
        return [mixture.posterior(it.scores / it.unit) for mixture, it in pairs]

    @property
    def leading(self) -> ArmPair:
        """The pair of arms with the most evidence."""
        return self.comparisons.pairs[int(np.argmax(self.by_pair[:, 0]))]

    @property
    def leading_arm(self) -> int:
        """The arm with the most evidence against control."""
        return 1 + int(np.argmax(self.by_pair[: len(self.comparisons.effects) - 1, 0]))

    def probabilities(self) -> Floats:
        """That each covariate is a modifier. Each pair of arms counts by its 1 + E."""
        logs = np.logaddexp(0, self.by_pair[:, 0])
        return np.exp(logs - log_sum(logs)) @ [it.probability for it in self.posteriors]

    def departures(self, arm: int) -> Floats:
        """For each patient, the posterior mean of the arm's effect less its common effect."""
        pair = self.comparisons.against_control(arm)
        return self.posteriors[arm - 1].effects * pair.unit / pair.information.mean()

    def detectable(self) -> float:
        """The difference between two halves that the test finds with POWER, on the link scale.

        The test rejects about when the half's own terms, of prior w, add c to E. So its z must
        reach √(2 (1 + G) / G · log(c √(1 + G) / w)). Of several arms, the hardest case is given.
        """
        return float(
            np.max([self._detectable(at) for at in range(len(self.comparisons.effects) - 1)])
        )

    def _detectable(self, at: int) -> float:
        pair, terms = self.comparisons.pairs[at], self.mixtures[at].one_way.terms
        means, used = terms.means[:, 1:], terms.used[:, 1:]
        if not used.any():
            return np.nan
        # Each cut's standard error, had it split the patients evenly.
        error = np.median(terms.per_z[:, 1:][used] * 2 * np.sqrt(means * (1 - means))[used])
        arms = len(self.comparisons.effects)
        prior = (_HALF_PRIOR / used.any(axis=1).sum() + _HALF_PROGNOSTIC) * 2 / arms
        needed = np.sqrt(2 / SHRINKAGE * np.log(_CRITICAL_EXCESS * np.sqrt(1 + G) / prior))
        z = needed + critical_value(1 - POWER)
        return float(z * error * pair.unit / pair.information.mean())

    def test(self, resamples: int, work: Work) -> HeterogeneityTest:
        """Two nulls guard each other: a small p-value is checked by the second, and the larger
        stands."""
        nulls = {"redrawn": self.comparisons.redraw, "wild": self.comparisons.wild}
        found: Floats | None = None
        for at, (name, draw) in enumerate(nulls.items()):
            if draw is not None and (found is None or found.min() < _WORTH_CHECKING):
                p = self._p_values(draw, name, resamples, work.share(at, len(nulls)))
                found = p if found is None else np.maximum(found, p)
        assert found is not None
        return HeterogeneityTest(float(found[0]), found[1:])

    def _p_values(self, draw: Draw, stream: str, resamples: int, work: Work) -> Floats:
        """Of E, and then of each covariate."""
        observed = _mean_over_pairs(self.by_pair)
        size = min(batch_size(self.comparisons.units.n), _BATCH)
        batches = Batches(partial(self._null, draw), size, self.seed, stream)
        thresholds, exceeding = observed - _TIE, np.zeros(len(observed), np.intp)
        decisive = observed[0] > np.log(_DECISIVE_EVIDENCE * resamples)
        wanted = min(_BATCH, resamples)
        while wanted:
            stage = work.stage(
                *np.minimum(np.array([0, wanted]) + batches.drawn, resamples) / resamples
            )
            null = np.hstack(batches.draw(wanted, stage))
            exceeding[0] += np.sum(null[0] >= thresholds[0])
            exceeding[1:] += null.shape[1] - np.searchsorted(np.sort(null[1]), thresholds[1:])
            wanted = _further(int(exceeding[0]), batches.drawn, resamples, decisive)
        p = np.array([monte_carlo_p(count, batches.drawn) for count in exceeding.tolist()])
        # Where no replicate came near, Markov's inequality says more than their number can.
        markov = np.exp(-observed) * np.append(1, np.full(len(p) - 1, len(p) - 1))
        sharper = np.minimum(p, np.maximum(markov, monte_carlo_p(0, resamples)))
        return np.where(exceeding == 0, sharper, p)

    def _null(self, draw: Draw, count: int, generator: np.random.Generator, work: Work) -> Floats:
        """Log E, and the largest log factor of any covariate, by replicate."""
        found = _mean_over_pairs(self._evidence(draw(count, generator), work.threads))
        return np.array([found[0], found[1:].max(axis=0)])

    def _evidence(self, scores: Iterable[np.ndarray], threads: int) -> Floats:
        pairs = zip(self.mixtures, scores, strict=True)
        return np.array([np.vstack(mixture.evidence(it, threads)) for mixture, it in pairs])


def _mean_over_pairs(logs: Floats) -> Floats:
    return logs[0] if len(logs) == 1 else log_sum(logs) - np.log(len(logs))


def _further(exceeding: int, drawn: int, resamples: int, decisive: bool) -> int:
    """How many more replicates the p-value needs. It depends on nothing but the replicates."""
    if drawn < resamples:
        clearly_large = exceeding >= max(_ENOUGH_EXCEEDING * resamples, 2 * LEVEL * drawn, 10)
        clearly_small = decisive and exceeding == 0 and 4 * drawn >= resamples
        return (
            0
            if clearly_large or clearly_small
            else min(max(drawn // 2, _BATCH) // _BATCH * _BATCH, resamples - drawn)
        )
    error = np.sqrt(LEVEL * (1 - LEVEL) / drawn)
    is_borderline = abs(monte_carlo_p(exceeding, drawn) - LEVEL) < SETTLED_ERRORS * error
    return resamples if is_borderline and drawn < _MOST_ROUNDS * resamples else 0
