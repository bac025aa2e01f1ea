"""The prior on modifiers: even over the covariates, with more on what predicts the outcome.

Many modifiers are prognostic. One that is not still shows in the pooled outcome, through the
treated arm alone. That evidence is uncorrelated with the interaction's, so it costs no validity
(as in the two-stage tests of Kooperberg and LeBlanc, 2008, Genetic Epidemiology 32:255).
"""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._data.covariates import Covariates
from pyitr.subgroup._inference.factors import (
    SHRINKAGE,
    G,
    OneWayTerms,
    StudentisedTerms,
    independent,
    log_factor,
    log_of,
    log_sum,
)
from pyitr.subgroup._inference.terms import Binned, Singles, TermTables

SINGLE_PRIOR, BOX_PRIOR, RIDGE_PRIOR = 0.45, 0.45, 0.1
"""One covariate (half its slope, and half its cuts), a box of two, and many small slopes."""
SAME_COVARIATE, SAME_TERM, SAME_BOX = 0.15, 0.15, 0.25
"""Further weight on the covariates, their very terms, and the boxes that predict the outcome."""
PREDICTIVE_ONLY = 0.6
"""Further weight, in the test, on a modifier that does nothing in the control arm."""
_LARGEST_POOLED_Z = 5.0
"""A term with more is taken to be prognostic. Were it only predictive, any test would find it."""
_MOST_PREDICTIVE_ONLY = 64
MOST_PAIRED, MOST_IN_RIDGE = 40, 200
"""Past these many covariates, the most prognostic. One pair among thousands could never lead."""
MOST_ROUNDS = 5
CLEAR = 0.6
"""The posterior probability of one effect, above which it is taken out and another is sought."""


@dataclass(frozen=True)
class TermWeights:
    """A prior or a posterior: covariates by terms, pairs by boxes, and the ridge."""

    single: Floats
    box: Floats
    ridge: float = 0.0

    def __add__(self, other: "TermWeights") -> "TermWeights":
        return TermWeights(
            self.single + other.single, self.box + other.box, self.ridge + other.ridge
        )

    @property
    def total(self) -> float:
        return float(self.single.sum() + self.box.sum() + self.ridge)


def even_prior(one_way: OneWayTerms, boxes: StudentisedTerms) -> TermWeights:
    """Every covariate, and every pair, has the same weight however many cuts it has."""
    by_pair = boxes.used / np.maximum(boxes.used.sum(axis=1, keepdims=True), 1)
    return TermWeights(
        SINGLE_PRIOR * one_way.prior / max(one_way.prior.sum(), 1),
        BOX_PRIOR * by_pair / max(by_pair.sum(), 1),
        RIDGE_PRIOR,
    )


@dataclass(frozen=True)
class PredictiveOnlyPrior:
    """The terms that the pooled outcome points to, if they are only predictive.

    Such a term's true interaction z, δ ~ N(0, G), shows in the pooled outcome as m ~ N(r δ, 1),
    where r depends on the arms' sizes. So m tells the interaction's sign and size in advance:
    δ | m ~ N(v r m, v), with 1 / v = 1 / G + r².
    """

    covariates: Integers
    terms: Integers
    weights: Floats
    pooled_z: Singles

    @classmethod
    def of(cls, predictors: "list[_Predictor]", shape: tuple[int, ...]) -> "PredictiveOnlyPrior":
        modest = [it for it in predictors if np.abs(it.z).max() < _LARGEST_POOLED_Z]
        weights = np.ravel([it.weights / max(it.weights.sum(), 1e-300) for it in modest])
        best = np.argsort(-weights, kind="stable")[:_MOST_PREDICTIVE_ONLY]
        _, covariates, terms = np.unravel_index(best, (max(len(modest), 1), *shape))
        shares = PREDICTIVE_ONLY * weights[best] / max(len(modest), 1)
        return cls(covariates, terms, shares, np.ravel([it.z for it in modest])[best])

    def log_factors(self, z: Singles, ratio: float) -> Floats:
        """Times their weights: terms by replicates. `ratio` is r."""
        variance, own = 1 / (1 / G + ratio**2), z[self.covariates, self.terms]
        surprise = (own - variance * ratio * self.pooled_z[:, None]) ** 2 / (1 + variance)
        return (own**2 - surprise - np.log1p(variance)) / 2 + log_of(self.weights)[:, None]


@dataclass(frozen=True)
class CandidateModifiers:
    """The terms, and the further prior weight on those that are prognostic."""

    binned: Binned
    boxes: TermTables
    in_ridge: Integers
    prognostic_prior: TermWeights
    predictive_only: PredictiveOnlyPrior

    @classmethod
    def of(cls, covariates: Covariates, outcome: Floats | None) -> "CandidateModifiers":
        """`outcome` is net of its arm's mean, and 0 where it is missing."""
        binned, ones = Binned.of(covariates), np.ones(covariates.n)
        one_way = OneWayTerms.of(binned, ones, independent(ones))
        predictors, left = _predictors(one_way, 0 * ones if outcome is None else outcome)
        found = sum((it.weights for it in predictors), np.zeros_like(one_way.prior))
        order = np.argsort(-found.sum(axis=1), kind="stable")
        boxes = binned.boxes(np.sort(order[:MOST_PAIRED]))
        by_covariate = np.minimum(found.sum(axis=1, keepdims=True), 1)
        single = SAME_COVARIATE * by_covariate / max(by_covariate.sum(), 1) * one_way.prior
        single += SAME_TERM * found / max(found.sum(), 1)
        box = np.zeros(boxes.coding.shape[:2])
        if predictors:
            terms = StudentisedTerms.of(boxes, ones, independent(ones))
            box = _prognostic_boxes(terms, even_prior(one_way, terms).box, predictors, left)
        prognostic_prior = TermWeights(single, SAME_BOX * box / max(box.sum(), 1))
        predictive_only = PredictiveOnlyPrior.of(predictors, found.shape)
        return cls(binned, boxes, np.sort(order[:MOST_IN_RIDGE]), prognostic_prior, predictive_only)


@dataclass(frozen=True)
class _Predictor:
    """One round's posterior over each covariate's terms, as a predictor of the outcome."""

    weights: Floats
    z: Singles
    fitted: Floats
    log_evidence: float


def _predictors(one_way: OneWayTerms, outcome: Floats) -> tuple[list[_Predictor], Floats]:
    """An additive model, fitted forwards, and its residuals."""
    left, found = outcome - outcome.mean(), list[_Predictor]()
    log_prior = log_of(one_way.prior / max(one_way.prior.sum(), 1))
    while len(found) < MOST_ROUNDS and (spread := left.std()) > 1e-6 * np.abs(outcome).max():
        z = one_way.terms.z(left[None] / spread)
        logs = one_way.log_factors(z)[..., 0] + log_prior
        total = np.logaddexp(0, log_sum(logs.ravel()))
        weights = np.exp(logs - total)
        fitted = one_way.terms.effects(one_way.expected_z(z[..., 0], weights)) * spread / SHRINKAGE
        found.append(_Predictor(weights, z[..., 0], fitted, float(total)))
        left = left - fitted
        if weights.sum() < CLEAR:
            break
    return found, left


def _prognostic_boxes(
    boxes: StudentisedTerms, prior: Floats, predictors: list[_Predictor], left: Floats
) -> Floats:
    """For each pair, the posterior that a box predicts the outcome in place of the pair's own
    additive terms. Weighed all together, a box would win by standing for two of those."""
    spread = max(left.std(), 1e-3 * predictors[0].fitted.std(), 1e-300)
    z = boxes.z(np.array([left, *(it.fitted for it in predictors)]) / spread)
    covariates = [it.weights.sum(axis=1).argmax() for it in predictors]
    in_pair = (boxes.family.covariates[..., None] == covariates).any(axis=1)
    with_pair = z[..., 0] + np.einsum("pkr,pr->pk", z[..., 1:], in_pair)
    additive = in_pair @ [it.log_evidence for it in predictors]
    logs = log_factor(with_pair) + log_of(prior) - additive[:, None]
    return np.exp(logs - np.logaddexp(0, log_sum(logs, axis=1))[:, None])
