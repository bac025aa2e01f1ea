"""What a regression model provides, and Newton's method for any of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import chdtrc

from pyitr._data.columns import Floats, Integers

_MOST_STEPS = 60
_MOST_HALVINGS = 30
_SETTLED = 1e-11
"""Newton's decrement, g' H^-1 g, at which a fit is within 3e-6 standard errors of its maximum."""
_ALIASED = 1e-9
"""The share of its information that a column must add to the columns before it."""
_DIFFERENCE = 1e-5
"""In standard errors: the step of the differences that give the slope of Firth's penalty."""


@dataclass(frozen=True)
class Point:
    """The log likelihood and its first two derivatives."""

    objective: float
    gradient: Floats
    information: Floats


@dataclass(frozen=True)
class Contributions:
    """Each patient's part in a fit, weights included. Matrices are patients by coefficients."""

    scores: Floats
    centred: Floats
    """The columns, less what the strata's intercepts or baseline hazards explain."""
    variances: Floats
    """The information is about the sum of variance * centred * centred'."""


class Model(ABC):
    """A concave objective. The coefficients of `x` come last, after any intercepts."""

    size: int
    """The number of coefficients."""

    def start(self) -> Floats:
        return np.zeros(self.size)

    @cached_property
    def at_start(self) -> Point:
        """Fits of one model, such as those with and without a term, begin from it."""
        return self.at(self.start())

    @abstractmethod
    def at(self, coefficients: Floats) -> Point: ...

    @abstractmethod
    def contributions(self, coefficients: Floats) -> Contributions: ...


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    free: Integers
    """Which were estimated. The others are aliased or were held, and are 0."""
    objective: float
    covariance: Floats
    """The inverse of the information, with 0 for coefficients that are not free."""


def maximise(
    model: Model, *, held: int = 0, ridge: Floats | None = None, firth: bool = False
) -> Fit:
    """Newton's method with step halving. The last `held` coefficients stay at 0.

    `ridge` takes ridge / 2 * coefficient^2 from the objective. `firth` adds half the log
    determinant of the information, which keeps estimates finite (Firth, 1993, Biometrika 80).
    Without it a coefficient may run off until the objective is flat, as in R.
    """
    coefficients = model.start()
    penalty = np.zeros(model.size) if ridge is None else ridge
    point = model.at_start
    curvature = np.diag(penalty)
    free = independent_columns(point.information + curvature)
    free = free[free < model.size - held]
    block = free[:, None], free

    def penalised(at: Floats, plain: Point) -> Point:
        if ridge is None and not firth and len(free) == model.size:
            return plain
        objective = plain.objective - float(penalty @ at**2) / 2
        if firth:
            objective += np.linalg.slogdet(plain.information[block])[1] / 2
        information = plain.information + curvature
        return Point(objective, (plain.gradient - penalty * at)[free], information[block])

    point = penalised(coefficients, point)
    inverse = invert(point.information)
    for taken in range(_MOST_STEPS):
        gradient = point.gradient
        if firth:
            with np.errstate(all="ignore"):  # a step may cross two thresholds that nearly meet
                slope = _firth_slope(model, coefficients, free, inverse)
            gradient = gradient + np.where(np.isfinite(slope), slope, 0)
        step = np.zeros(model.size)
        step[free] = inverse @ gradient
        decrement = gradient @ step[free]
        if decrement < _SETTLED and taken:  # least squares in tiny units still needs its one step
            coefficients = coefficients + step
            break
        for _ in range(_MOST_HALVINGS):
            with np.errstate(all="ignore"):
                tried = penalised(coefficients + step, model.at(coefficients + step))
            rises = tried.objective >= point.objective - 1e-13 * abs(point.objective)
            if rises and np.isfinite(tried.objective) and np.isfinite(tried.information).all():
                break
            step /= 2
        else:
            break
        coefficients, point, inverse = coefficients + step, tried, invert(tried.information)
    covariance = np.zeros((model.size, model.size))
    covariance[block] = inverse
    return Fit(coefficients, free, point.objective, covariance)


def score_p(model: Model, full: Fit, reduced: Fit) -> float:
    """Rao's score test of the coefficients that only `full` estimates."""
    point = model.at(reduced.coefficients)
    gradient, information = point.gradient[full.free], point.information[full.free][:, full.free]
    statistic = max(gradient @ invert(information) @ gradient, 0)
    return float(chdtrc(len(full.free) - len(reduced.free), statistic))


def _firth_slope(model: Model, coefficients: Floats, free: Integers, inverse: Floats) -> Floats:
    """Half the trace of H^-1 dH, by central differences, so that no model needs a third moment."""
    slope = np.empty(len(free))
    for place, column in enumerate(free):
        shift = np.zeros(model.size)
        shift[column] = _DIFFERENCE * min(np.sqrt(inverse[place, place]), 1.0)
        above, below = model.at(coefficients + shift), model.at(coefficients - shift)
        change = (above.information - below.information)[np.ix_(free, free)]
        slope[place] = np.sum(inverse * change) / (4 * shift[column])
    return slope


def independent_columns(information: Floats) -> Integers:
    """Those that earlier ones do not explain. Columns are taken to be of about unit size."""
    diagonal = np.diag(information)
    least = np.maximum(_ALIASED * diagonal, _ALIASED * 1e-3 * max(diagonal.max(initial=0), 1))
    root, failed = lapack.dpotrf(information) if len(diagonal) else (information, 0)
    if not failed and (np.diag(root) ** 2 > least).all():
        return np.arange(len(diagonal))
    rest, kept = information.copy(), []
    for column in range(len(diagonal)):
        if rest[column, column] > least[column]:
            kept.append(column)
            rest -= np.outer(rest[column], rest[column] / rest[column, column])
    return np.array(kept, dtype=np.intp)


def invert(information: Floats) -> Floats:
    """A direction in which the objective has gone flat gets a huge variance, and no error."""
    if len(information):
        _, inverse, failed = lapack.dposv(information, np.eye(len(information)))
        if not failed and inverse.max() < 1e14:
            return inverse
    size = np.sqrt(np.maximum(np.diag(information), 1e-14))
    values, vectors = np.linalg.eigh(information / size / size[:, None])
    vectors = vectors / size[:, None]
    return vectors / np.maximum(values, 1e-14) @ vectors.T


def group_sums(values: Floats, codes: Integers, count: int = 0) -> Floats:
    """The sums of a vector's entries, or of a matrix's rows, by group."""
    count = count or int(codes.max()) + 1
    if count == 1:
        return values.sum(axis=0, keepdims=True)
    if values.ndim == 1:
        return np.asarray(np.bincount(codes, values, count), np.float64)
    sums = np.empty((count, values.shape[1]), order="F")
    for column in range(values.shape[1]):
        sums[:, column] = np.bincount(codes, values[:, column], count)
    return sums


def centre_within(x: Floats, weights: Floats, strata: Integers | None) -> Floats:
    """Less each stratum's weighted mean."""
    if strata is None:
        return x - weights @ x / max(weights.sum(), 1e-300)
    totals = np.maximum(np.bincount(strata, weights), 1e-300)
    return x - (group_sums(x * weights[:, None], strata) / totals[:, None])[strata]
