"""Harm in a yes-or-no or an ordered outcome. All its measures come from a logistic model."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from pyitr._data.columns import Floats, Mask
from pyitr._data.outcomes import Outcome
from pyitr._errors import InputError
from pyitr._stats.fisher import fisher
from pyitr._stats.glm import Family
from pyitr._stats.levels import Z
from pyitr._stats.scales import Sample
from pyitr._stats.scales.totals import HALF
from pyitr._stats.tests import wilson
from pyitr.harm._measures.measure import (
    Fitted,
    Measure,
    Uncertainty,
    lacks_events,
    own_mean,
    quadratic,
    totals,
    whole,
)
from pyitr.harm._model.patterns import Patterns
from pyitr.harm._numerics import divide


@dataclass(frozen=True)
class Odds(Measure):
    family: ClassVar[Family] = "binomial"
    observed: ClassVar[str] = "risk"
    model_words: ClassVar[str] = "logistic"
    test_words: ClassVar[str] = "Fisher's exact test"
    turned_words: ClassVar[str] = "So an event here is a patient without {outcome}."
    takes_totals: ClassVar[bool] = True

    @property
    def sign(self) -> int:
        """The outcome itself is turned."""
        return 1

    def as_harm(self, outcome: Outcome) -> Outcome:
        return replace(outcome, values=1 - outcome.values) if self.turned else outcome

    def describe(self, patients: Floats, total: Floats, size: Floats) -> dict[str, np.ndarray]:
        return {"n": whole(patients), "events": whole(total), "risk": divide(total, size)}

    def too_few(self, patients: Floats, events: Floats, size: Floats) -> Mask:
        few = super().too_few(patients, events, size) | lacks_events(events, size)
        return few if self.single_arm else few | lacks_events(size - events, size)

    def test(self, patterns: Patterns, sides: list[Mask], dispersion: float) -> float:
        events, n = totals(patterns, sides)
        return fisher(np.column_stack([events, n - events]))

    def mean(self, eta: Floats) -> Floats:
        return expit(eta)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def third_cumulant(self, mean: Floats) -> Floats:
        return mean * (1 - mean) * (1 - 2 * mean)

    def effective_counts(
        self, eta: Floats, patients: Floats, information: Floats
    ) -> tuple[Floats, Floats]:
        """The information is n p (1 - p), and Firth's p is (events + 1/2) / (n + 1)."""
        size = information / (expit(eta) * expit(-eta))
        return np.clip((size + 1) * expit(eta) - HALF, 0, size), size

    def simulate(
        self, patterns: Patterns, mean: Floats, fitted: Fitted, rng: np.random.Generator, size: int
    ) -> Floats:
        if patterns.count.max() == 1:
            return (rng.random((size, len(mean))) < mean).astype(np.float64)
        events = rng.binomial(patterns.count.astype(np.int64), mean, (size, len(mean)))
        return events / patterns.count

    def _mean_risk_weights(self, shares: Floats, eta: Floats) -> Floats:
        """By the secant's slope, which puts the mean row at the mean risk."""
        risk = expit(eta)
        overall = (shares @ risk / shares.sum(axis=1))[:, None]
        apart = eta - logit(overall)
        near = np.abs(apart) < 1e-6
        secant = (risk - overall) / np.where(near, 1, apart)
        return shares * np.where(near, self.variance(risk), secant)

    def _check_share(self, least: int) -> None:
        if not least < self.threshold < 1:
            raise InputError(
                f"threshold={self.threshold:g} is not a {self.scale.words}. Give a share between "
                f"{least} and 1, not a percentage: 0.05 is 5 in 100."
            )


@dataclass(frozen=True)
class CumulativeOdds(Odds):
    """The odds of a worse level, taken to be alike at every cut of an ordered outcome."""

    observed: ClassVar[str] = "mean"
    model_words: ClassVar[str] = "cumulative logistic"
    turned_words: ClassVar[str] = "So the odds are those of a lower level."
    takes_totals: ClassVar[bool] = False

    def arrange(self, patterns: Patterns, outcome: Outcome) -> Patterns:
        return patterns.merge_alike().stack_cuts()

    def describe(self, patients: Floats, total: Floats, size: Floats) -> dict[str, np.ndarray]:
        """The mean is of the steps from the best level."""
        return {"n": whole(patients), "mean": divide(total, patients)}


@dataclass(frozen=True)
class TwoRisks(Odds):
    """A contrast of the model's two risks, each averaged over the confounders."""

    averages_risks: ClassVar[bool] = True

    def _on_link(self, eta: Floats, scatter: Floats) -> Floats:
        risk = sum((expit(eta + shift) for shift in scatter), np.zeros(1)) / len(scatter)
        return self.scale.link(np.maximum(risk, 1e-100))

    def score(self, sides: Floats, coefficients: Floats, scatter: Floats) -> Floats:
        treated, control = (self._on_link(rows @ coefficients.T, scatter) for rows in sides)
        return treated - control

    def limits(self, sides: Floats, fit: Uncertainty) -> tuple[Floats, Floats]:
        """From the two risks' own limits (Newcombe, 1998; Zou and Donner, 2008, equation 5)."""
        risks = self._on_link(sides @ fit.beta, fit.scatter)
        lows, highs = (
            self._on_link(end, fit.scatter).reshape(2, -1)
            for end in fit.intervals(np.vstack([*sides]))
        )
        variances = np.maximum(quadratic(sides, fit.covariance), 1e-150)
        covariance = quadratic(sides[0], fit.covariance, sides[1])
        correlation = covariance / np.sqrt(variances.prod(axis=0))
        down, up = (
            np.sqrt(np.maximum(treated**2 + control**2 - 2 * correlation * treated * control, 0))
            for treated, control in (
                (risks[0] - lows[0], highs[1] - risks[1]),
                (highs[0] - risks[0], risks[1] - lows[1]),
            )
        )
        score = risks[0] - risks[1]
        return np.maximum(score - down, -self.widest), np.minimum(score + up, self.widest)

    def averaging(self, shares: Floats, eta: Floats, exposure: Floats) -> Floats:
        return self._mean_risk_weights(shares, eta[0])


@dataclass(frozen=True)
class DifferenceOfRisks(TwoRisks):
    widest: ClassVar[float] = 1.0

    def check_threshold(self) -> None:
        self._check_share(-1)


@dataclass(frozen=True)
class SingleRisk(Odds):
    """In a single arm. The score is the log odds."""

    test_words: ClassVar[str] = "the exact binomial test against the threshold"
    single_arm: ClassVar[bool] = True

    @property
    def cut(self) -> float:
        return float(logit(self.threshold))

    def effect(self, score: Floats) -> Floats:
        return expit(score)

    def check_threshold(self) -> None:
        self._check_share(0)

    def crude(self, sample: Sample) -> Floats:
        """Wilson's interval, at the effective number of patients (Korn and Graubard, 1998)."""
        risk, error, quantile = own_mean(sample)
        size = float(sample.effective_sizes[0])
        if sample.design.clusters is not None and error > 0:
            size = min(size, risk * (1 - risk) / (error * quantile / Z) ** 2)
        return logit(np.clip([[risk, *wilson(risk * size, size)]], 0, 1))

    def test(self, patterns: Patterns, sides: list[Mask], dispersion: float) -> float:
        from scipy.stats import binomtest

        (events,), (n,) = totals(patterns, sides)
        return float(binomtest(round(events), round(n), self.threshold).pvalue)

    def averaging(self, shares: Floats, eta: Floats, exposure: Floats) -> Floats:
        return self._mean_risk_weights(shares, eta[0])
