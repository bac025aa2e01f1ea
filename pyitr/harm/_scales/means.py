"""Scales for a measurement. Their intervals are robust, and allow unequal variances."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import stdtr, stdtrit

from pyitr._data.columns import Floats, Mask
from pyitr._data.outcomes import Outcome
from pyitr._errors import InputError
from pyitr._stats import scales
from pyitr._stats.glm import Family
from pyitr._stats.levels import LEVEL
from pyitr._stats.tests import satterthwaite, welch
from pyitr.harm._model.rows import ModelRows
from pyitr.harm._numerics import divide
from pyitr.harm._scales.scale import (
    NO_COMPARISON,
    Comparison,
    Fitted,
    HarmScale,
    Uncertainty,
    quadratic,
    whole,
)

_LOG_OF_NOTHING = -12  # a mean this far below the overall one is the fit to a group of zeros


@dataclass(frozen=True)
class OfMeans(HarmScale):
    needs: ClassVar[str] = "a number"
    observed: ClassVar[str] = "mean"
    test_words: ClassVar[str] = "Welch's t test"
    is_likelihood: ClassVar[bool] = False

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return outcome.kind in ("continuous", "binary")

    def arrange(self, trial: ModelRows, outcome: Outcome) -> ModelRows:
        return trial.merge_alike()

    def describe(self, patients: Floats, total: Floats, size: Floats) -> dict[str, np.ndarray]:
        return {"n": whole(patients), "mean": divide(total, size)}

    def compare(self, trial: ModelRows, sides: list[Mask], dispersion: float) -> Comparison:
        samples = [np.repeat(trial.y[rows], whole(trial.count[rows])) for rows in sides]
        means = np.array([sample.mean() for sample in samples])
        if min(map(len, samples)) < 2 or not any(np.ptp(sample) for sample in samples):
            return NO_COMPARISON._replace(score=self.crude(means, 0 * means)[0])
        variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
        return Comparison(*self.crude(means, variances), self.test(samples))

    def crude(self, means: Floats, variances: Floats) -> tuple[float, float]:
        return float(self.contrast(means)), float(np.sqrt(variances.sum()))

    def test(self, samples: list[Floats]) -> float:
        return welch(*samples).p

    def selection_dispersion(self, residual_variance: Floats) -> Floats:
        return residual_variance + 1e-300

    def effective_counts(
        self, eta: Floats, patients: Floats, information: Floats
    ) -> tuple[Floats, Floats]:
        return eta - _LOG_OF_NOTHING, patients

    def limits(self, sides: Floats, fit: Uncertainty) -> tuple[Floats, Floats]:
        """Welch's interval, with the sides' effective numbers of patients."""
        variances = np.maximum(quadratic(sides, fit.covariance), 1e-150)
        freedom = satterthwaite(variances, np.maximum(fit.patients(sides) - 1, 1))
        contrast = self.contrast(sides)
        error = np.sqrt(np.maximum(quadratic(contrast, fit.covariance), 0))
        reach = stdtrit(np.minimum(freedom, fit.freedom), 1 - LEVEL / 2) * error
        return contrast @ fit.beta - reach, contrast @ fit.beta + reach

    def _squares(self, trial: ModelRows, fitted: Fitted) -> Floats:
        """Each row's own estimate of its variance."""
        n = trial.count.sum()
        return (trial.y - fitted.mean) ** 2 * n / max(n - fitted.coefficients, 1)


@dataclass(frozen=True)
class MeanDifference(OfMeans):
    name: ClassVar[str] = "mean_difference"
    units: ClassVar[scales.Scale] = scales.MeanDifference()
    family: ClassVar[Family] = "gaussian"
    model_words: ClassVar[str] = "linear"
    turned_words: ClassVar[str] = "So the {words} has its sign reversed."

    def mean(self, eta: Floats) -> Floats:
        return eta

    def variance(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def unit(self, y: Floats) -> float:
        return float(np.ptp(y) / 100 + 1e-6 * np.abs(y).max()) or 1.0

    def simulate(
        self, trial: ModelRows, mean: Floats, fitted: Fitted, rng: np.random.Generator, size: int
    ) -> Floats:
        spread = np.sqrt(self._squares(trial, fitted) / trial.count)
        return rng.normal(mean, spread, (size, len(mean)))

    def averaging(self, shares: Floats, eta: Floats, exposure: Floats) -> Floats:
        return shares


@dataclass(frozen=True)
class Mean(MeanDifference):
    """In a single arm."""

    name: ClassVar[str] = "mean"
    test_words: ClassVar[str] = "the t test against the threshold"
    single_arm: ClassVar[bool] = True

    def arrange(self, trial: ModelRows, outcome: Outcome) -> ModelRows:
        y, threshold = trial.y, self.threshold
        if self.turned and y.min() * threshold >= 0 and y.max() * threshold > 0:
            raise InputError(
                f'With better="higher" the effect is minus the mean of {outcome.name!r}, so that '
                f"larger is worse. To flag a mean of {threshold:g} or less, pass "
                f"threshold={-threshold:g}."
            )
        return super().arrange(trial, outcome)

    def test(self, samples: list[Floats]) -> float:
        (sample,) = samples
        t = (self.sign * sample.mean() - self.threshold) / sample.std(ddof=1) * len(sample) ** 0.5
        return float(2 * stdtr(len(sample) - 1, -abs(t)))


@dataclass(frozen=True)
class MeanRatio(OfMeans):
    """Of arithmetic means, by Poisson's estimating equations with robust errors."""

    name: ClassVar[str] = "mean_ratio"
    units: ClassVar[scales.Scale] = scales.RateRatio()
    family: ClassVar[Family] = "poisson"
    model_words: ClassVar[str] = "log-linear"

    def arrange(self, trial: ModelRows, outcome: Outcome) -> ModelRows:
        if trial.y.min() < 0:
            raise InputError(
                f"Column {outcome.name!r} has negative values, down to {trial.y.min():g}, so a "
                'ratio of its means has no meaning. Use scale="mean_difference".'
            )
        return super().arrange(trial, outcome)

    def too_few(self, patients: Floats, events: Floats, size: Floats) -> Mask:
        return super().too_few(patients, events, size) | (events <= 0).any(axis=0)

    def crude(self, means: Floats, variances: Floats) -> tuple[float, float]:
        if means.min() <= 0:
            return NO_COMPARISON.score, NO_COMPARISON.error
        return super().crude(np.log(means), variances / means**2)

    def simulate(
        self, trial: ModelRows, mean: Floats, fitted: Fitted, rng: np.random.Generator, size: int
    ) -> Floats:
        """Gamma, with the data's coefficient of variation."""
        squares = trial.count @ self._squares(trial, fitted)
        relative = squares / np.maximum(trial.count @ fitted.mean**2, 1e-300) + 1e-12
        return mean * rng.gamma(trial.count / relative, relative / trial.count, (size, len(mean)))
