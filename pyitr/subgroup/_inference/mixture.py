"""The model of a varying effect: a likelihood ratio averaged over many candidate modifiers.

    E = Σ prior(term) · BF(term)

is the most powerful test on average over the prior, which the largest z is not (Andrews and
Ploberger, 1994, Econometrica 62:1383). Its level comes from resampling alone, so a poor prior
costs power and never validity. A term's share of 1 + E is its posterior probability, at even odds
that the effect varies at all.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyitr._data.columns import Floats
from pyitr.subgroup._inference.factors import (
    SHRINKAGE,
    OneWayTerms,
    Ridge,
    StudentisedTerms,
    Variance,
    log_factor,
    log_of,
    log_sum,
)
from pyitr.subgroup._inference.prior import (
    CLEAR,
    MOST_ROUNDS,
    CandidateModifiers,
    PredictiveOnlyPrior,
    TermWeights,
    even_prior,
)
from pyitr.subgroup._inference.terms import Singles, as_singles

_LARGEST_LOG = 80  # within single precision, and beyond any replicate
_HINT = np.log(2)  # of a log factor: the least that counts as evidence


@dataclass(frozen=True)
class Posterior:
    varies: float
    """The probability that there is a modifier."""
    probability: Floats
    """That each covariate modifies the effect."""
    effects: Floats
    """Each patient's expected departure from the common effect."""


@dataclass(frozen=True)
class Mixture:
    """For one comparison of two arms. Scores must add up to 0."""

    information: Floats
    one_way: OneWayTerms
    boxes: StudentisedTerms
    ridge: Ridge
    even: TermWeights
    prognostic_prior: TermWeights
    predictive_only: PredictiveOnlyPrior
    pooled_ratio: float

    @classmethod
    def of(
        cls,
        candidates: CandidateModifiers,
        information: Floats,
        variance: Variance,
        pooled_ratio: float,
    ) -> "Mixture":
        one_way = OneWayTerms.of(candidates.binned, information, variance)
        boxes = StudentisedTerms.of(candidates.boxes, information, variance)
        sloped = candidates.in_ridge[one_way.terms.used[candidates.in_ridge, 0]]
        even = even_prior(one_way, boxes)
        ridge = Ridge.of(candidates.binned, sloped, information)
        return cls(
            information,
            one_way,
            boxes,
            ridge,
            even,
            candidates.prognostic_prior,
            candidates.predictive_only,
            pooled_ratio,
        )

    @cached_property
    def prior(self) -> TermWeights:
        return self.even + self.prognostic_prior

    def evidence(self, scores: Singles, threads: int = 1) -> tuple[Floats, Singles]:
        """For replicates by patients: log E, and each covariate's own log factor."""
        z, prior = self.one_way.terms.z(scores, threads), self.prior
        logs = self.one_way.log_factors(z)
        factors = np.exp(np.minimum(logs, _LARGEST_LOG)).reshape(-1, len(scores))
        averaged = as_singles(prior.single).ravel() @ factors
        parts = [
            log_of(averaged + self.boxes.mean_factor(scores, as_singles(prior.box), threads)),
            self.ridge.log_factor(z) + np.log(prior.ridge),
        ]
        predictive_only = self.predictive_only.log_factors(z, self.pooled_ratio)
        total = prior.total + self.predictive_only.weights.sum()
        return log_sum(np.vstack([*parts, predictive_only])) - np.log(total), self.one_way.own(logs)

    def posterior(self, scores: Floats) -> Posterior:
        """Once a modifier is clear it is taken out, and the rest are weighed again.

        That is the sum of single effects of Wang et al. (2020, JRSS B 82:1273), fitted forwards.
        """
        found = last = self._one_effect(scores)
        for _ in range(MOST_ROUNDS - 1):
            if last.varies < CLEAR:
                break
            left = scores - self.information * found.effects / SHRINKAGE
            last = self._one_effect(left * np.sqrt((scores @ scores) / (left @ left + 1e-300)))
            found = Posterior(
                found.varies,
                1 - (1 - found.probability) * (1 - last.probability),
                found.effects + last.effects,
            )
        return found

    def _one_effect(self, scores: Floats) -> Posterior:
        z, box_z = self.one_way.terms.z(scores[None]), self.boxes.z(scores[None])[..., 0]
        single_logs, box_logs = self.one_way.log_factors(z), log_factor(box_z)
        # Being prognostic counts only beside evidence of a term's own. Or, with no modifier at all,
        # a merely prognostic covariate would come first in 4 trials of 10.
        hinted = self.one_way.own(single_logs) > _HINT
        logs = [
            single_logs[..., 0] + log_of(self.even.single + hinted * self.prognostic_prior.single),
            box_logs + log_of(self.even.box + (box_logs > _HINT) * self.prognostic_prior.box),
            self.ridge.log_factor(z) + np.log(self.even.ridge),
        ]
        total = np.logaddexp(0, log_sum(np.concatenate([part.ravel() for part in logs])))
        single, box, (ridge,) = (np.exp(part - total) for part in logs)

        expected = self.one_way.expected_z(z[..., 0], single)
        slopes = self.ridge.expected_z(z[:, 0, 0])
        expected[self.ridge.covariates, 0] += ridge * slopes
        effects = self.one_way.terms.effects(expected) + self.boxes.effects(SHRINKAGE * box * box_z)

        probability, pairs = single.sum(axis=1), self.boxes.family.covariates
        probability += np.bincount(pairs.ravel(), box.sum(axis=1).repeat(2), len(probability))
        probability[self.ridge.covariates] += ridge * slopes**2 / (slopes @ slopes + 1e-300)
        return Posterior(float(-np.expm1(-total)), np.minimum(probability, 1), effects)
