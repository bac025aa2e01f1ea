"""Accelerated failure time models, log T = x'b + s W, as R's survreg fits them.

With z = (log t - x'b) / s, a patient adds log f(z) - log s - log t to the log likelihood if they
had the event, and log S(z) if not (Kalbfleisch and Prentice, 2002, chapter 3). In b / s and 1 / s
that is concave (Burridge, 1981), so it is maximised there.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from pyitr._data.columns import Floats, Mask
from pyitr._stats.regression.model import Fit, invert

Derivatives = tuple[Floats, Floats, Floats]
"""Each patient's log f(z) or log S(z), and its first and second derivatives in z."""

_SETTLED = 1e-7
"""The gradient, per patient, at which the search stops."""


def _extreme_value(z: Floats, event: Mask) -> Derivatives:
    hazard = np.exp(np.minimum(z, 100))  # Only a step that will be rejected goes so far.
    return event * z - hazard, event - hazard, -hazard


def _logistic(z: Floats, event: Mask) -> Derivatives:
    p, power = special.expit(z), 1.0 + event
    return event * z - power * np.logaddexp(0, z), event - power * p, -power * p * (1 - p)


def _normal(z: Floats, event: Mask) -> Derivatives:
    log_density, log_survival = -(z**2 + np.log(2 * np.pi)) / 2, special.log_ndtr(-z)
    hazard = np.exp(log_density - log_survival)
    return (
        np.where(event, log_density, log_survival),
        np.where(event, -z, -hazard),
        np.where(event, -1.0, hazard * (z - hazard)),
    )


DISTRIBUTIONS: dict[str, Callable[[Floats, Mask], Derivatives]] = {
    "weibull": _extreme_value,
    "lognormal": _normal,
    "loglogistic": _logistic,
}


def fit_aft(x: Floats, time: Floats, event: Mask, distribution: str) -> Fit:
    """The coefficients are those of `x`, then the intercept, then log s."""
    from scipy.optimize import minimize

    log_time, events, n = np.log(time), int(event.sum()), len(time)
    centre, spread = log_time.mean(), log_time.std() or 1.0
    # z = design @ (b / s, intercept / s, 1 / s), on standardised log times.
    design = np.column_stack([-x, -np.ones(n), (log_time - centre) / spread])
    last = np.eye(design.shape[1])[-1]

    def loss(at: Floats) -> tuple[float, Floats]:
        if at[-1] <= 0:
            return np.inf, np.zeros_like(at)
        value, slope, _ = DISTRIBUTIONS[distribution](design @ at, event)
        gradient = slope @ design + last * events / at[-1]
        return -(value.sum() + events * np.log(at[-1])) / n, -gradient / n

    def information(at: Floats) -> Floats:
        curvature = DISTRIBUTIONS[distribution](design @ at, event)[2]
        return (np.diag(last) * events / at[-1] ** 2 - design.T * curvature @ design) / n

    found = minimize(loss, last, jac=True, hess=information, method="trust-exact", tol=_SETTLED)
    scale = spread / found.x[-1]
    coefficients = np.append(found.x[:-1] * scale, np.log(scale))
    # The delta method, back to survreg's parameters.
    jacobian = scale * np.eye(len(last))
    jacobian[:, -1] = -np.append(coefficients[:-1], 1) / found.x[-1]
    coefficients[-2] += centre
    return Fit(
        coefficients,
        np.arange(len(last)),
        float(-n * found.fun - events * np.log(spread) - log_time[event].sum()),
        jacobian @ invert(n * information(found.x)) @ jacobian.T,
    )
