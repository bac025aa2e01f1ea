"""Scales for a yes-or-no or an ordered outcome. All come from a logistic model."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from pyitr._data.columns import Floats, Mask
from pyitr._data.outcomes import Outcome
from pyitr._errors import InputError
from pyitr._stats import scales
from pyitr._stats.glm import Family
from pyitr._stats.tests import fisher
from pyitr.harm._exact import null_table
from pyitr.harm._model.rows import ModelRows
from pyitr.harm._numerics import HALF, divide
from pyitr.harm._scales.scale import (
    NO_COMPARISON,
    Comparison,
    Fitted,
    HarmScale,
    Uncertainty,
    lacks_events,
    quadratic,
    totals,
    whole,
)

_MOST_TABULATED = 10_000  # events; for more, SciPy's search for the tails is quicker


@dataclass(frozen=True)
class Logistic(HarmScale):
    needs: ClassVar[str] = "a yes-or-no outcome, which should be 0/1 or be named in positive="
    family: ClassVar[Family] = "binomial"
    observed: ClassVar[str] = "risk"
    model_words: ClassVar[str] = "logistic"
    test_words: ClassVar[str] = "Fisher's exact test"
    turned_words: ClassVar[str] = "So an event here is a patient without {outcome}."
    takes_totals: ClassVar[bool] = True

    @property
    def sign(self) -> int:
        """The outcome itself is turned when it is read."""
        return 1

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return outcome.kind == "binary"

    def arrange(self, trial: ModelRows, outcome: Outcome) -> ModelRows:
        y = trial.patients - trial.y if self.turned else trial.y
        return replace(trial, y=y, count=trial.patients).split_counts().merge_alike()

    def describe(self, patients: Floats, total: Floats, size: Floats) -> dict[str, np.ndarray]:
        return {"n": whole(patients), "events": whole(total), "risk": divide(total, size)}

    def too_few(self, patients: Floats, events: Floats, size: Floats) -> Mask:
        few = super().too_few(patients, events, size) | lacks_events(events, size)
        return few if self.single_arm else few | lacks_events(size - events, size)

    def compare(self, trial: ModelRows, sides: list[Mask], dispersion: float) -> Comparison:
        events, n = totals(trial, sides)
        (count, _), total = whole(events), round(events.sum())
        if total > _MOST_TABULATED:
            p = fisher([events, n - events])
        else:
            p = float(null_table(total, round(n[0]), round(n.sum())).fisher[count])
        return Comparison(*self.crude(events, n), p)

    def crude(self, events: Floats, n: Floats) -> tuple[float, float]:
        """The score and its error by the delta method: Woolf's, Katz's or Wald's."""
        padded = HALF * (events.min() == 0 or (events == n).any())
        risk = (events + padded) / (n + 2 * padded)
        error = np.sqrt(np.sum(self.slope(risk) ** 2 * risk * (1 - risk) / (n + 2 * padded)))
        scores = self.of_risk(risk if self.units.is_ratio else events / n)
        return float(scores[0] - scores[1]), float(error)

    def of_risk(self, risk: Floats) -> Floats:
        return logit(risk)

    def slope(self, risk: Floats) -> Floats:
        """Of `of_risk`."""
        return 1 / self.variance(risk)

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
        self, trial: ModelRows, mean: Floats, fitted: Fitted, rng: np.random.Generator, size: int
    ) -> Floats:
        if trial.count.max() == 1:
            return (rng.random((size, len(mean))) < mean).astype(np.float64)
        return rng.binomial(trial.count.astype(np.int64), mean, (size, len(mean))) / trial.count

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
                f"threshold={self.threshold:g} is not a {self.words}. Give a share between {least} "
                "and 1, not a percentage: 0.05 is 5 in 100."
            )


@dataclass(frozen=True)
class OddsRatio(Logistic):
    name: ClassVar[str] = "odds_ratio"
    units: ClassVar[scales.Scale] = scales.OddsRatio()


@dataclass(frozen=True)
class CommonOddsRatio(OddsRatio):
    """The odds of a worse level, taken to be alike at every cut of an ordered outcome."""

    units: ClassVar[scales.Scale] = scales.CommonOddsRatio()
    observed: ClassVar[str] = "mean"
    model_words: ClassVar[str] = "cumulative logistic"
    turned_words: ClassVar[str] = "So the odds are those of a lower level."
    takes_totals: ClassVar[bool] = False

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return cls.units.suits(outcome)

    def arrange(self, trial: ModelRows, outcome: Outcome) -> ModelRows:
        return replace(trial, y=-trial.y if self.turned else trial.y).merge_alike().stack_cuts()

    def describe(self, patients: Floats, total: Floats, size: Floats) -> dict[str, np.ndarray]:
        """The mean is of the steps from the best level."""
        return {"n": whole(patients), "mean": divide(total, patients)}

    def compare(self, trial: ModelRows, sides: list[Mask], dispersion: float) -> Comparison:
        """Mantel and Haenszel's ratio over the cuts. The test is the design's score test."""
        cut = trial.confounders.columns[-1].astype(np.intp)
        (a, b), (c, d) = (
            [np.bincount(cut, trial.count * rows * (trial.y == y)) for y in (1, 0)]
            for rows in sides
        )
        padded = HALF * (a @ d == 0 or b @ c == 0)
        ratio = (a + padded) @ (d + padded) / ((b + padded) @ (c + padded))
        return NO_COMPARISON._replace(score=float(np.log(ratio)))


@dataclass(frozen=True)
class OfTwoRisks(Logistic):
    """A contrast of the model's two risks, each averaged over the confounders."""

    averages_risks: ClassVar[bool] = True

    def _on_link(self, eta: Floats, scatter: Floats) -> Floats:
        risk = sum((expit(eta + shift) for shift in scatter), np.zeros(1)) / len(scatter)
        return self.of_risk(risk)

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
        correlation = quadratic(sides[0], fit.covariance, sides[1]) / np.sqrt(
            variances.prod(axis=0)
        )
        down, up = (
            np.sqrt(np.maximum(treated**2 + control**2 - 2 * correlation * treated * control, 0))
            for treated, control in (
                (risks[0] - lows[0], highs[1] - risks[1]),
                (highs[0] - risks[0], risks[1] - lows[1]),
            )
        )
        score = risks[0] - risks[1]
        return np.maximum(score - down, -self.widest), np.minimum(score + up, self.widest)


@dataclass(frozen=True)
class RiskDifference(OfTwoRisks):
    name: ClassVar[str] = "risk_difference"
    units: ClassVar[scales.Scale] = scales.RiskDifference()
    widest: ClassVar[float] = 1.0

    def check_threshold(self) -> None:
        self._check_share(-1)

    def of_risk(self, risk: Floats) -> Floats:
        return risk

    def slope(self, risk: Floats) -> Floats:
        return np.ones_like(risk)

    def averaging(self, shares: Floats, eta: Floats, exposure: Floats) -> Floats:
        return self._mean_risk_weights(shares, eta[0])


@dataclass(frozen=True)
class RiskRatio(OfTwoRisks):
    name: ClassVar[str] = "risk_ratio"
    units: ClassVar[scales.Scale] = scales.RiskRatio()

    def of_risk(self, risk: Floats) -> Floats:
        return np.log(np.maximum(risk, 1e-100))

    def slope(self, risk: Floats) -> Floats:
        return 1 / risk

    def averaging(self, shares: Floats, eta: Floats, exposure: Floats) -> Floats:
        return self._mean_risk_weights(shares, eta[0])


@dataclass(frozen=True)
class Risk(Logistic):
    """In a single arm. The score is the log odds."""

    name: ClassVar[str] = "risk"
    units: ClassVar[scales.Scale] = scales.RiskDifference()
    test_words: ClassVar[str] = "the exact binomial test against the threshold"
    single_arm: ClassVar[bool] = True

    @property
    def cut(self) -> float:
        return float(logit(self.threshold))

    def effect(self, score: Floats) -> Floats:
        return expit(score)

    def check_threshold(self) -> None:
        self._check_share(0)

    def compare(self, trial: ModelRows, sides: list[Mask], dispersion: float) -> Comparison:
        from scipy.stats import binomtest

        (events,), (n,) = totals(trial, sides)
        error = np.sqrt(1 / (events + HALF) + 1 / (n - events + HALF))
        padded = HALF * (events in (0, n))
        p = binomtest(round(events), round(n), self.threshold).pvalue
        return Comparison(float(logit((events + padded) / (n + 2 * padded))), float(error), p)

    def averaging(self, shares: Floats, eta: Floats, exposure: Floats) -> Floats:
        return self._mean_risk_weights(shares, eta[0])
