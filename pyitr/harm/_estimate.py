"""Builds the model from a trial: the fit, its uncertainty and its resamples."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._stats.profile import profile_intervals
from pyitr.harm._evidence import Evidence, quadratic, wide_inverse
from pyitr.harm._fitting import Fitter
from pyitr.harm._model import Draws, Intervals, Model, Z
from pyitr.harm._resampling import Replicates, bootstrap

_SCATTER_POINTS = 8
_ONE_SIDED_5 = 1.645
_ROUNDING = 1e-7


@dataclass(frozen=True)
class Estimate:
    """The model, and what is known of it only while the data are at hand."""

    model: Model
    intervals: Intervals
    fitted: Floats
    dispersion: float


def estimate(fitter: Fitter, strata: Integers, resamples: Replicates) -> Estimate:
    scale, trial, weights = fitter.scale, fitter.trial, fitter.weights
    chosen = np.flatnonzero(fitter.choose(weights[None], trial.y[None])[0])
    x = fitter.x[:, chosen]
    columns = fitter.identified(np.ones(len(chosen), dtype=np.bool_))
    fit = fitter.solve(x, columns=columns, covariance=True)
    beta = fit.coefficients[0]

    glm = fitter.as_glm()
    steady = glm.solve(x, firth=not scale.of_means).coefficients[0]
    fitted = glm.mean(x @ steady)
    information = weights * glm.variance(fitted)
    evidence = Evidence(wide_inverse(x, weights), wide_inverse(x, information), steady)
    leverages = information * quadratic(x, evidence.variance)
    dispersion = _dispersion(fitter, fitted, leverages)
    # Unequal weights cost precision that the likelihood does not see.
    inflation = dispersion * float(np.average(trial.weight, weights=leverages))
    if scale.of_means:
        squares = (trial.y - fitted) ** 2 / np.maximum(1 - leverages / trial.count, 1e-6)
        influence = x @ evidence.variance
        covariance = (influence.T * (weights * trial.weight * squares)) @ influence
    else:
        covariance = inflation * fit.covariance[0]

    start = np.zeros(fitter.layout.size)
    start[chosen] = beta
    draws = bootstrap(fitter, strata, start, dispersion, resamples)
    unit = 1.0
    if scale.family == "gaussian":
        unit = float(np.ptp(trial.y) / 100 + 1e-6 * np.abs(trial.y).max()) or 1.0
    model = Model(
        scale=scale,
        layout=fitter.layout,
        chosen=chosen,
        beta=beta,
        covariance=covariance,
        evidence=evidence,
        draws=Draws.of(draws, sparse=fitter.select),
        scatter=_scatter(fitter, start),
        slack=_ROUNDING * unit,
    )

    def profile(contrasts: Floats) -> tuple[Floats, Floats]:
        refit = partial(fitter.solve, x, columns=columns & ~fit.aliased[0], tolerance=1e-4)
        size = np.maximum(np.abs(contrasts).max(axis=1), 1e-300)
        lower, upper = profile_intervals(refit, fit, contrasts / size[:, None], Z * inflation**0.5)
        return lower * size, upper * size

    return Estimate(model, model.wald if scale.of_means else profile, fitted, dispersion)


def _dispersion(fitter: Fitter, fitted: Floats, leverages: Floats) -> float:
    """How far counts vary beyond Poisson's law; 1 unless Dean and Lawless' test says they do."""
    if fitter.scale.name != "rate_ratio":
        return 1.0
    count, y = fitter.trial.count, fitter.trial.y
    excess = count @ ((y - fitted) ** 2 - y) + leverages @ fitted
    if excess <= _ONE_SIDED_5 * np.sqrt(2 * count @ fitted**2):
        return 1.0
    return 1 + float(excess / (count @ fitted))


def _scatter(fitter: Fitter, beta: Floats) -> Floats:
    layout = fitter.layout
    first = layout.arms * layout.width
    if fitter.scale.name != "risk_difference" or first == layout.size:
        return np.zeros(1)
    basis, confounders = layout.split(fitter.x)
    shifts = (confounders - basis @ layout.typical) @ beta[first:]
    order = np.argsort(shifts)
    shares = fitter.trial.count[order] / fitter.trial.count.sum()
    # The mean shift in each eighth of the patients.
    edges = np.linspace(0, 1, _SCATTER_POINTS + 1)
    running = np.cumsum(np.append(0, shares * shifts[order]))
    return _SCATTER_POINTS * np.diff(np.interp(edges, np.cumsum(np.append(0, shares)), running))
