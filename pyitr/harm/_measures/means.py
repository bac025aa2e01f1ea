"""Harm in a measurement. The model's intervals are robust, and allow unequal variances."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import stdtr

from pyitr._data.columns import Floats, Mask
from pyitr._data.outcomes import Outcome
from pyitr._errors import InputError
from pyitr._stats.glm import Family
from pyitr._stats.scales import Sample
from pyitr._stats.scales.effect import t_quantile
from pyitr._stats.tests import satterthwaite, welch
from pyitr.harm._measures.measure import (
    Fitted,
    Measure,
    Uncertainty,
    own_mean,
    quadratic,
    whole,
    with_limits,
)
from pyitr.harm._model.patterns import Patterns
from pyitr.harm._numerics import divide

_LOG_OF_NOTHING = -12  # a mean this far below the overall one is the fit to a group of zeros


@dataclass(frozen=True)
class OfMeans(Measure):
    observed: ClassVar[str] = "mean"
    test_words: ClassVar[str] = "Welch's t test"
    is_likelihood: ClassVar[bool] = False

    def describe(self, patients: Floats, total: Floats, size: Floats) -> dict[str, np.ndarray]:
        return {"n": whole(patients), "mean": divide(total, size)}

    def test(self, patterns: Patterns, sides: list[Mask], dispersion: float) -> float:
        return float(np.nan_to_num(welch(*_values(patterns, sides)).p, nan=1))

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
        reach = t_quantile(np.minimum(freedom, fit.freedom)) * error
        return contrast @ fit.beta - reach, contrast @ fit.beta + reach

    def _squares(self, patterns: Patterns, fitted: Fitted) -> Floats:
        """Each row's own estimate of its variance."""
        n = patterns.count.sum()
        return (patterns.y - fitted.mean) ** 2 * n / max(n - fitted.coefficients, 1)


@dataclass(frozen=True)
class DifferenceOfMeans(OfMeans):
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
        self, patterns: Patterns, mean: Floats, fitted: Fitted, rng: np.random.Generator, size: int
    ) -> Floats:
        spread = np.sqrt(self._squares(patterns, fitted) / patterns.count)
        return rng.normal(mean, spread, (size, len(mean)))

    def averaging(self, shares: Floats, eta: Floats, exposure: Floats) -> Floats:
        return shares


@dataclass(frozen=True)
class SingleMean(DifferenceOfMeans):
    """In a single arm."""

    test_words: ClassVar[str] = "the t test against the threshold"
    single_arm: ClassVar[bool] = True

    def arrange(self, patterns: Patterns, outcome: Outcome) -> Patterns:
        y, threshold = patterns.y, self.threshold
        if self.turned and y.min() * threshold >= 0 and y.max() * threshold > 0:
            raise InputError(
                f'With better="higher" the effect is minus the mean of {outcome.name!r}, so that '
                f"larger is worse. To flag a mean of {threshold:g} or less, pass "
                f"threshold={-threshold:g}."
            )
        return super().arrange(patterns, outcome)

    def crude(self, sample: Sample) -> Floats:
        mean, error, quantile = own_mean(sample)
        return with_limits(np.array([self.sign * mean]), np.array([quantile * error]))

    def test(self, patterns: Patterns, sides: list[Mask], dispersion: float) -> float:
        (values,) = _values(patterns, sides)
        if np.ptp(values) == 0:
            return 1.0
        t = (self.sign * values.mean() - self.threshold) / values.std(ddof=1) * len(values) ** 0.5
        return float(2 * stdtr(len(values) - 1, -abs(t)))


@dataclass(frozen=True)
class RatioOfMeans(OfMeans):
    """Of arithmetic means, by Poisson's estimating equations with robust errors."""

    family: ClassVar[Family] = "poisson"
    model_words: ClassVar[str] = "log-linear"

    def too_few(self, patients: Floats, events: Floats, size: Floats) -> Mask:
        return super().too_few(patients, events, size) | (events <= 0).any(axis=0)

    def simulate(
        self, patterns: Patterns, mean: Floats, fitted: Fitted, rng: np.random.Generator, size: int
    ) -> Floats:
        """Gamma, with the data's coefficient of variation."""
        squares = patterns.count @ self._squares(patterns, fitted)
        relative = squares / np.maximum(patterns.count @ fitted.mean**2, 1e-300) + 1e-12
        return mean * rng.gamma(
            patterns.count / relative, relative / patterns.count, (size, len(mean))
        )


def _values(patterns: Patterns, sides: list[Mask]) -> list[Floats]:
    return [np.repeat(patterns.y[rows], whole(patterns.count[rows])) for rows in sides]
