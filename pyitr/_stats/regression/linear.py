"""Linear, logistic and Poisson regression, with an intercept for each of any number of strata."""

from abc import abstractmethod

import numpy as np
from scipy.special import expit, logit

from pyitr._data.columns import Floats, Integers
from pyitr._stats.regression.model import Contributions, Model, Point, centre_within

_NEARLY_NONE = 1e-12
"""Stands for the mean of a stratum without events, whose intercept would be infinite."""


class Generalised(Model):
    """A model with a canonical link, whose score is x (y - mean).

    Strata's intercepts are profiled out, so that time is linear however many there are. That is
    free of incidental-parameter bias in the linear and Poisson models, but not in the logistic.
    """

    def __init__(
        self,
        x: Floats,
        y: Floats,
        weights: Floats,
        strata: Integers | None = None,
        offset: Floats | float = 0.0,
    ) -> None:
        self.x = np.column_stack([np.ones(len(y)), x]) if strata is None else x
        self.y, self.weights, self.strata, self.offset = y, weights, strata, offset
        self.size = self.x.shape[1]

    @abstractmethod
    def mean(self, predictor: Floats) -> Floats: ...

    @abstractmethod
    def variance(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def _log_likelihoods(self, predictor: Floats) -> Floats: ...

    @abstractmethod
    def _intercepts(self, predictor: Floats, strata: Integers) -> Floats:
        """What to add in each stratum for its residuals to sum to 0."""

    def _means(self, values: Floats, strata: Integers) -> Floats:
        return np.bincount(strata, self.weights * values) / np.bincount(strata, self.weights)

    def start(self) -> Floats:
        coefficients = np.zeros(self.size)
        if self.strata is None and np.ptp(self.y) > 0:
            everyone = np.zeros(len(self.y), np.intp)
            coefficients[0] = self._intercepts(self.offset + np.zeros(len(self.y)), everyone)[0]
        return coefficients

    def predictor(self, coefficients: Floats) -> Floats:
        predictor = self.x @ coefficients + self.offset
        if self.strata is None:
            return predictor
        return predictor + self._intercepts(predictor, self.strata)[self.strata]

    def _working(self, predictor: Floats) -> tuple[Floats, Floats, Floats]:
        mean = self.mean(predictor)
        variances = self.weights * self.variance(mean)
        x = self.x if self.strata is None else centre_within(self.x, variances, self.strata)
        return x, self.weights * (self.y - mean), variances

    def at(self, coefficients: Floats) -> Point:
        predictor = self.predictor(coefficients)
        x, residuals, variances = self._working(predictor)
        roots = x * np.sqrt(variances)[:, None]
        objective = float(self.weights @ self._log_likelihoods(predictor))
        return Point(objective, residuals @ x, roots.T @ roots)

    def contributions(self, coefficients: Floats) -> Contributions:
        x, residuals, variances = self._working(self.predictor(coefficients))
        centred = centre_within(x, variances, None) if self.strata is None else x
        return Contributions(x * residuals[:, None], centred, variances)


class Linear(Generalised):
    """The objective is minus half the residual sum of squares."""

    def mean(self, predictor: Floats) -> Floats:
        return predictor

    def variance(self, mean: Floats) -> Floats:
        return np.ones(len(mean))

    def _log_likelihoods(self, predictor: Floats) -> Floats:
        return -((self.y - predictor) ** 2) / 2

    def _intercepts(self, predictor: Floats, strata: Integers) -> Floats:
        return self._means(self.y - predictor, strata)


class Poisson(Generalised):
    def mean(self, predictor: Floats) -> Floats:
        return np.exp(predictor)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def _log_likelihoods(self, predictor: Floats) -> Floats:
        return self.y * predictor - np.exp(predictor)

    def _intercepts(self, predictor: Floats, strata: Integers) -> Floats:
        observed = np.maximum(self._means(self.y, strata), _NEARLY_NONE**2)
        return np.log(observed / self._means(np.exp(predictor), strata))


class Logistic(Generalised):
    def mean(self, predictor: Floats) -> Floats:
        return expit(predictor)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def _log_likelihoods(self, predictor: Floats) -> Floats:
        return self.y * predictor - np.logaddexp(0, predictor)

    def _intercepts(self, predictor: Floats, strata: Integers) -> Floats:
        """Newton's method for all strata at once, with steps that shorten if they oscillate."""
        observed = self._means(self.y, strata)
        mixed = (observed > 0) & (observed < 1)
        intercepts = logit(np.clip(observed, _NEARLY_NONE, 1 - _NEARLY_NONE))
        intercepts = np.where(mixed, intercepts, 3 * intercepts) - self._means(predictor, strata)
        longest, last = np.full(len(observed), 4.0), np.zeros(len(observed))
        for _ in range(50):
            mean = expit(predictor + intercepts[strata])
            slope = np.maximum(self._means(self.variance(mean), strata), _NEARLY_NONE)
            step = mixed * (observed - self._means(mean, strata)) / slope
            longest[step * last < 0] /= 2
            last = np.clip(step, -longest, longest)
            intercepts += last
            if np.abs(last).max() < 1e-7:
                break
        return intercepts
