"""Hazard, odds, rate and risk ratios."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.outcomes import Outcome
from pyitr._stats.regression.cox import Cox
from pyitr._stats.regression.linear import Logistic, Poisson
from pyitr._stats.regression.model import Model
from pyitr._stats.regression.ordinal import MantelHaenszel, ProportionalOdds
from pyitr._stats.scales.effect import Coefficients, ScoreResiduals
from pyitr._stats.scales.sample import Sample
from pyitr._stats.scales.scale import Scale, indicators, tilted_scores
from pyitr._stats.scales.totals import (
    HALF,
    LOG,
    LOGIT,
    ArmTotals,
    CanonicalLink,
    TableFit,
    with_control,
)

MOST_ORDERED_LEVELS = 50
_FEWEST_STRATA_AS_UNITS = 10
"""With fewer, a variance between strata is too rough, and each stratum gets an intercept."""
_MOST_STRATA_AS_TERMS = 60
"""The proportional odds model has a column for each, so its time grows as their square."""
_NODES = 8
"""Of the Gauss-Legendre rule for the integral of a smooth, nearly constant chance."""


@dataclass(frozen=True)
class Ratio(Scale):
    is_ratio: ClassVar[bool] = True

    def estimate(self, sample: Sample, nuisance: Floats, influence: bool) -> Coefficients:
        if self.has_contrast(sample):
            return super().estimate(sample, nuisance, influence)
        # With no events there is nothing to adjust: Firth's estimate is from the arms' sizes.
        scale, plain = self.without_events(sample)
        plain = replace(plain, design=replace(plain.design, strata=None))
        return Scale.estimate(scale, plain, nuisance[:, :0], influence)

    def of_totals(self, sample: Sample, totals: ArmTotals) -> TableFit:
        sparse, means = with_control(totals.is_extreme), totals.means()
        found = np.array(totals.contrasts(means))
        if sparse.any():
            means = totals.means(HALF)
            found = np.where(sparse, totals.contrasts(means), found)
        values, own, robust = found
        if not self.is_robust(sample):
            return TableFit(values, own, sparse, means)
        return TableFit(values, np.maximum(robust, self.least_variance(own, sparse)), sparse, means)

    def has_contrast(self, sample: Sample) -> bool:
        return bool(sample.outcome.values.any())

    def without_events(self, sample: Sample) -> tuple[Scale, Sample]:
        """What gives a finite estimate when `has_contrast` is false."""
        return self, sample


@dataclass(frozen=True)
class RateRatio(Ratio):
    """Poisson regression, with the logarithm of the exposure as an offset.

    Counts nearly always vary more than Poisson's, so errors are from the sandwich, which holds
    whatever the variance is. They are never taken to be smaller than Poisson's own.
    """

    name: ClassVar[str] = "rate_ratio"
    needs: ClassVar[str] = "a count, with its time at risk in exposure="
    is_likelihood: ClassVar[bool] = False
    family: ClassVar[CanonicalLink] = LOG

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        counted = outcome.kind in ("continuous", "binary") and _are_whole(outcome)
        return outcome.kind == "count" or (counted and bool(np.nanmin(outcome.values) >= 0))

    def model_words(self, sample: Sample) -> str:
        offset = "" if sample.outcome.exposure is None else " with the log exposure as an offset"
        return f"Poisson regression{offset}"

    def model(self, sample: Sample, x: Floats) -> Model:
        exposure = sample.outcome.exposure
        offset = 0.0 if exposure is None else np.log(exposure / exposure.mean())
        return Poisson(x, sample.outcome.values, sample.weights, sample.design.strata, offset)

    def least_variance(self, own: Floats, sparse: Mask) -> Floats:
        return own

    def corrects_small_arms(self, sample: Sample) -> bool:
        return True


@dataclass(frozen=True)
class MeanRatio(RateRatio):
    """Of arithmetic means. Poisson's variance is no floor for a measurement, which has units."""

    name: ClassVar[str] = "mean_ratio"
    needs: ClassVar[str] = "a number with no negative values"

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return outcome.kind in ("continuous", "binary") and bool(np.nanmin(outcome.values) >= 0)

    def model_words(self, sample: Sample) -> str:
        return "log-linear regression"

    def least_variance(self, own: Floats, sparse: Mask) -> Floats:
        return own * sparse


@dataclass(frozen=True)
class RiskRatio(Ratio):
    """Poisson regression with robust errors (Zou, 2004, Am J Epidemiol 159).

    Unadjusted it equals the log-binomial model, and unlike that model it always converges.
    """

    name: ClassVar[str] = "risk_ratio"
    needs: ClassVar[str] = "a yes-or-no outcome"
    is_likelihood: ClassVar[bool] = False
    family: ClassVar[CanonicalLink] = LOG

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return outcome.kind == "binary"

    def model_words(self, sample: Sample) -> str:
        return "modified Poisson regression"

    def model(self, sample: Sample, x: Floats) -> Model:
        return Poisson(x, sample.outcome.values, sample.weights, sample.design.strata)


@dataclass(frozen=True)
class OddsRatio(Ratio):
    """Logistic regression, or Mantel and Haenszel's estimator if strata are many and small."""

    name: ClassVar[str] = "odds_ratio"
    needs: ClassVar[str] = (
        f"a yes-or-no outcome, or an ordered one of up to {MOST_ORDERED_LEVELS} levels"
    )
    family: ClassVar[CanonicalLink | None] = LOGIT

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return outcome.kind == "binary"

    def _is_paired(self, sample: Sample) -> bool:
        return sample.small_strata and _count(sample.design.strata) >= _FEWEST_STRATA_AS_UNITS

    def model_words(self, sample: Sample) -> str:
        return "Mantel and Haenszel's method" if self._is_paired(sample) else "logistic regression"

    def model(self, sample: Sample, x: Floats) -> Model:
        strata = sample.design.strata
        if strata is not None and self._is_paired(sample):
            return MantelHaenszel(x, sample.outcome.values, sample.weights, strata)
        return self.prognostic_model(sample, x)

    def prognostic_model(self, sample: Sample, x: Floats) -> Model:
        return Logistic(x, sample.outcome.values, sample.weights, sample.design.strata)

    def units(self, sample: Sample) -> Integers | None:
        strata, clusters = sample.design.strata, sample.design.clusters
        if self._is_paired(sample) and (clusters is None or _count(strata) < _count(clusters)):
            return strata
        return clusters

    def has_contrast(self, sample: Sample) -> bool:
        return bool(np.ptp(sample.outcome.values) > 0)


@dataclass(frozen=True)
class CommonOddsRatio(OddsRatio):
    """The odds of a higher level, taken to be alike at every cut of an ordered outcome."""

    family: ClassVar[None] = None

    @property
    def words(self) -> str:
        return "common odds ratio"

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        ordered = outcome.kind == "ordered" or (
            outcome.kind == "continuous" and _are_whole(outcome)
        )
        return ordered and len(np.unique(outcome.values[outcome.seen])) <= MOST_ORDERED_LEVELS

    def _is_paired(self, sample: Sample) -> bool:
        return super()._is_paired(sample) or _count(sample.design.strata) > _MOST_STRATA_AS_TERMS

    def model_words(self, sample: Sample) -> str:
        if self._is_paired(sample):
            return "Mantel and Haenszel's method, summed over the cuts of the outcome"
        return "a proportional odds model"

    def prognostic_model(self, sample: Sample, x: Floats) -> Model:
        strata = sample.design.strata
        if strata is not None and not self._is_paired(sample):
            x = np.column_stack([indicators(strata, _count(strata)), x])
        return ProportionalOdds(x, sample.outcome.values, sample.weights)

    def without_events(self, sample: Sample) -> tuple[Scale, Sample]:
        alike = replace(sample.outcome, values=np.zeros(sample.n))
        return OddsRatio(), replace(sample, outcome=alike)

    def efficient_scores(
        self, model: Model, coefficients: Floats, effects: Floats, sample: Sample, chances: Floats
    ) -> ScoreResiduals:
        assert isinstance(model, ProportionalOdds)
        own = effects[sample.arms.codes]
        variances = np.column_stack([model.variances(coefficients, it - own) for it in effects])
        return tilted_scores(model.residuals(coefficients), variances, effects, sample, chances)


@dataclass(frozen=True)
class HazardRatio(Ratio):
    """Cox's model, over all follow-up. A competing event ends the time at risk."""

    name: ClassVar[str] = "hazard_ratio"
    needs: ClassVar[str] = "a time to event, with event= or censored="

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return outcome.kind == "survival"

    def benefit_sign(self, direction: int) -> int:
        return -direction

    def model_words(self, sample: Sample) -> str:
        cause = "" if sample.outcome.competing is None else "cause-specific "
        return f"a {cause}Cox model with Efron's method for ties"

    def model(self, sample: Sample, x: Floats) -> Model:
        outcome = sample.outcome
        assert outcome.event is not None
        return Cox(x, outcome.values, outcome.event, sample.weights, sample.design.strata)

    def has_contrast(self, sample: Sample) -> bool:
        """Whether any event came while every arm that is present still had a patient at risk."""
        time, event, codes = sample.outcome.values, sample.outcome.event, sample.arms.codes
        shared = min(time[codes == arm].max() for arm in np.flatnonzero(sample.arms.counts()))
        return bool(np.any(time[event] <= shared))

    def without_events(self, sample: Sample) -> tuple[Scale, Sample]:
        time, event = sample.outcome.values, sample.outcome.event
        assert event is not None
        exposure = np.maximum(time, 1e-6 * (time.max() or 1))
        counts = Outcome(sample.outcome.name, "count", event.astype(np.float64), exposure=exposure)
        return RateRatio(), replace(sample, outcome=counts)

    def efficient_scores(
        self, model: Model, coefficients: Floats, effects: Floats, sample: Sample, chances: Floats
    ) -> ScoreResiduals:
        """The integral of (1[a] - p_a(t)) dM(t), where p_a(t) = P(arm a | x, an event at t).

        With u the patient's cumulative hazard on control and r_a the hazard ratio, p_a is in
        proportion to chance_a * r_a * exp(-r_a * u), so the integral is taken over u.
        """
        assert isinstance(model, Cox) and sample.outcome.event is not None
        event, ratios = sample.outcome.event, np.exp(effects)
        expected = np.maximum(model.expected_events(coefficients), 0)
        on_control = expected / ratios[sample.arms.codes]

        def tilted(hazard: Floats) -> Floats:
            density = chances.T * ratios[:, None] * np.exp(np.outer(ratios.min() - ratios, hazard))
            density = np.maximum(density, 1e-300)
            return (density / density.sum(axis=0)).T

        mean, variance = np.zeros_like(chances), np.zeros_like(chances)
        for node, weight in zip(*np.polynomial.legendre.leggauss(_NODES), strict=True):
            share = tilted(on_control * (node + 1) / 2)
            mean += weight / 2 * share
            variance += weight / 2 * share * (1 - share)
        received = sample.arms.codes[:, None] == np.arange(len(effects))
        scores = event[:, None] * (received - tilted(on_control))
        scores -= expected[:, None] * (received - mean)
        return ScoreResiduals(scores, expected[:, None] * variance, event - expected, effects)


def _are_whole(outcome: Outcome) -> bool:
    values = outcome.values[outcome.seen]
    return bool(np.all(values == np.round(values)))


def _count(codes: Integers | None) -> int:
    return 0 if codes is None else int(codes.max(initial=0)) + 1
