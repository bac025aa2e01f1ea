"""Each patient's score for the difference between two arms, and how to redraw it under the null."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from pyitr._data.columns import Floats, Integers, commonest_first
from pyitr._stats.resampling import Units
from pyitr._stats.scales.effect import ScoreResiduals
from pyitr.subgroup._inference.terms import as_singles

Draw = Callable[[int, np.random.Generator], Iterator[np.ndarray]]
"""For each pair of arms in turn, null scores: replicates by patients."""


@dataclass(frozen=True)
class ArmPair:
    """`arm` against `other`. In any group, Σ scores / Σ information is how far its effect departs
    from the common one (a one-step estimate)."""

    arm: int
    other: int
    scores: Floats
    """They add up to 0."""
    information: Floats
    variances: Floats
    """Of each score under the null, whichever arm the patient had."""
    step: float
    """Σ ψ / Σ I before the scores were centred."""
    pooled_ratio: float = 0.0
    """If a term modified this arm alone: its z in the pooled outcome, over its z here."""

    @classmethod
    def of(
        cls, arm: int, other: int, scores: Floats, information: Floats, variances: Floats
    ) -> "ArmPair":
        step = float(scores.sum() / information.sum())
        scores = scores - information * step
        total = max(variances.sum(), 1e-300)
        return cls(arm, other, scores, information, variances * (scores @ scores / total), step)

    @cached_property
    def unit(self) -> float:
        """Dividing by it keeps scores within single precision, whatever the outcome's units."""
        return float(np.sqrt(np.mean(self.scores**2))) or 1.0

    def like_observed(self, draws: np.ndarray) -> np.ndarray:
        """In place: each row adds up to 0 and has a mean square of 1, as scores / unit do."""
        shares = as_singles(self.information / self.information.sum())
        draws -= draws.sum(axis=1, keepdims=True) * shares
        draws /= np.sqrt(np.einsum("ri,ri->r", draws, draws) / len(shares))[:, None] + 1e-30
        return draws

    def error(self, members: np.ndarray) -> float:
        """The standard error of a group's effect, had its arms been drawn again."""
        return float(np.sqrt(members @ self.variances) / max(members @ self.information, 1e-300))

    def departure(self, members: np.ndarray) -> float:
        """In a group, which may be given as a weight for each patient."""
        return float(members @ self.scores / max(members @ self.information, 1e-300))


@dataclass(frozen=True)
class ArmPairs:
    """Every pair of arms on one scale, turned so that higher is better. Those against control
    come first, in the arms' order."""

    pairs: tuple[ArmPair, ...]
    effects: Floats
    """Each arm's common effect against control, which the scores are residuals from."""
    slopes: Floats
    """For each patient, how much the mean outcome changes with a unit of effect on this scale."""
    units: Units
    redraw: Draw | None = None
    """The null of the design, if it has one: it is exact for rare events and skewed outcomes, but
    takes the residuals to be alike in every arm."""

    def wild(self, count: int, generator: np.random.Generator) -> Iterator[np.ndarray]:
        """The wild bootstrap: it allows any variances, but is only approximate for rare events."""
        weights = self.units.multipliers(count, generator)
        return (it.like_observed(weights * as_singles(it.scores / it.unit)) for it in self.pairs)

    def against_control(self, arm: int) -> ArmPair:
        return self.pairs[arm - 1]


def _pairs(arms: int) -> list[tuple[int, int]]:
    return [(arm, other) for other, arm in combinations(range(arms), 2)]


def from_scores(scores: Floats) -> ArmPairs:
    """A user's own scores, patients by arms. With no design known, patients are shuffled."""
    n, pairs = len(scores), _pairs(scores.shape[1])
    ones, units = np.ones(n), Units(n)
    found = tuple(ArmPair.of(a, b, scores[:, a] - scores[:, b], ones, ones) for a, b in pairs)

    def shuffle(count: int, generator: np.random.Generator) -> Iterator[np.ndarray]:
        order = units.shuffle(np.arange(n, dtype=np.int32), count, generator)
        return (as_singles(it.scores / it.unit)[order] for it in found)

    return ArmPairs(found, scores.mean(axis=0) - scores[:, 0].mean(), ones, units, shuffle)


@dataclass(frozen=True)
class Allocation:
    """Who had which arm, and with what chance."""

    arms: Integers
    chances: Floats
    weights: Floats
    """Sampling weights, over the chance of having an outcome. 0 if the patient tells nothing."""
    sampling: Floats
    """Their expected value."""
    units: Units

    def on_difference_scale(self, residuals: Floats, effects: Floats) -> ArmPairs:
        """ψ = (1[A = a] - π_a) r, for the residuals r of a linear model with a constant effect."""
        received = self.arms[:, None] == np.arange(self.chances.shape[1])
        scores = (received - self.chances) * residuals[:, None]
        return self._compare(scores, residuals, np.ones(len(residuals)), effects)

    def on_ratio_scale(self, found: ScoreResiduals, sign: int) -> ArmPairs:
        """`sign` is -1 if a lower ratio is better, as it is for the hazard of death."""
        spread = np.sum(self.chances * (1 - self.chances), axis=1)
        variances = found.information.sum(axis=1) / np.maximum(spread, 1e-300)
        variances *= self.weights / self.sampling.clip(1e-300)
        scores, residuals = sign * found.scores, sign * found.residuals
        compared = self._compare(scores, residuals, variances, sign * found.effects)
        # The fit was not weighted for the chances of the arms. One scoring step makes up for it.
        steps = [0, *(it.step for it in compared.pairs[: len(found.effects) - 1])]
        return replace(compared, effects=compared.effects + steps)

    def _compare(
        self, scores: Floats, residuals: Floats, variances: Floats, effects: Floats
    ) -> ArmPairs:
        """(π_b ψ_a - π_a ψ_b) / (π_a + π_b). Its information, π_a π_b / (π_a + π_b) times the
        outcome's variance function, is the overlap weight of Li and Li (2019): no one dominates."""
        pairs, weighted = [], residuals * self.weights
        for arm, other in _pairs(self.chances.shape[1]):
            own, others = self._shares(arm, other)
            overlap = own * self.chances[:, other]
            score = (others * scores[:, arm] - own * scores[:, other]) * self.weights
            information = overlap * variances * self.sampling
            pair = ArmPair.of(arm, other, score, information, overlap * weighted**2)
            ratio = (other == 0) * self.chances[:, arm].mean() / np.sqrt(overlap.mean())
            pairs.append(replace(pair, pooled_ratio=float(ratio)))
        # Within clusters the arms could be redrawn, but that would miss a cluster's own effect.
        one_arm_each = np.array_equal(self.units.spread(self.units.first(self.arms)), self.arms)
        redrawing = _Redrawing(self, tuple(pairs), weighted / max(np.abs(weighted).max(), 1e-300))
        redraw = redrawing if one_arm_each else None
        return ArmPairs(tuple(pairs), effects, variances, self.units, redraw)

    def _shares(self, arm: int, other: int) -> tuple[Floats, Floats]:
        """The chance of each, given one of the two."""
        either = np.maximum(self.chances[:, arm] + self.chances[:, other], 1e-300)
        return self.chances[:, arm] / either, self.chances[:, other] / either

    @cached_property
    def _precedence(self) -> Integers:
        """The arms, in an order that their names have no say in."""
        return commonest_first(self.arms)[1]

    @cached_property
    def _is_shuffled(self) -> bool:
        """Whether the chances are the arms' shares in each stratum, or among the clusters."""
        strata = self.units.strata
        if strata is None:
            return self.units.clusters is not None and not np.ptp(self.chances, axis=0).any()
        one_of_each = np.empty((strata.max() + 1, self.chances.shape[1]))
        one_of_each[strata] = self.chances
        return bool(np.allclose(one_of_each[strata], self.chances))


@dataclass(frozen=True)
class _Redrawing:
    allocation: Allocation
    pairs: tuple[ArmPair, ...]
    residuals: Floats

    def __call__(self, count: int, generator: np.random.Generator) -> Iterator[np.ndarray]:
        design = self.allocation
        if design._is_shuffled:
            arms = design.units.shuffle(design.arms.astype(np.uint8), count, generator)
        else:
            arms = design.units.redraw_arms(design.chances, design._precedence, count, generator)
        for pair in self.pairs:
            own, others = (
                as_singles(it * self.residuals) for it in design._shares(pair.arm, pair.other)
            )
            yield pair.like_observed((arms == pair.arm) * others - (arms == pair.other) * own)
