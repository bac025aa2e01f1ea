"""Builds the model from a trial: the fit, its uncertainty and its resamples."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._run import Work
from pyitr._stats.levels import Z
from pyitr._stats.profile import profile_intervals
from pyitr.harm._measures.measure import Fitted, Intervals, quadratic
from pyitr.harm._model.bootstrap import bootstrap
from pyitr.harm._model.evidence import Evidence, wide_inverse
from pyitr.harm._model.fitting import Fitter
from pyitr.harm._model.model import Draws, HarmModel

_SCATTER_POINTS = 8
_ROUNDING = 1e-7
_FINE, _COARSE = (1e-4, 1e-5), (1e-3, 1e-2)  # the solver's tolerance, and the profile's last step
_COSTLY_FIT = 10**7  # rows times squared columns; its limits are sought to three or four digits
_MOST_FOR_JACKKNIFE = 200  # with more clusters, their leverages are negligible
_NEARLY_ALL = 0.999  # of the information: one cluster may hold all that there is on a term


@dataclass(frozen=True)
class Estimate:
    """The model, and what is known of it only while the data are at hand."""

    model: HarmModel
    intervals: Intervals
    fitted: Fitted


def estimate(fitter: Fitter, cells: Integers, resamples: int, seed: int, work: Work) -> Estimate:
    measure, patterns, weights = fitter.measure, fitter.patterns, fitter.weights
    work.progress(0)
    chosen = np.flatnonzero(fitter.choose(weights[None], patterns.y[None])[0])
    x = fitter.x[:, chosen]
    columns = fitter.identified(np.ones(len(chosen), dtype=np.bool_))
    waiting = work.stage(0, 0).progress
    fit = fitter.solve(x, columns=columns, covariance=True, progress=waiting)
    beta = steady = fit.coefficients[0]

    glm = fitter.as_glm()
    if glm is not fitter or fitter.firth != measure.is_likelihood:
        steady = glm.solve(x, firth=measure.is_likelihood, progress=waiting).coefficients[0]
    mean = glm.mean(x @ steady)
    information = weights * measure.variance(mean)
    evidence = Evidence(wide_inverse(x, weights), wide_inverse(x, information), steady)
    leverages = information * quadratic(x, evidence.variance)
    dispersion = measure.dispersion(patterns, mean, leverages)
    # Unequal weights cost precision that the likelihood does not see.
    inflation = dispersion * float(np.average(patterns.weight, weights=leverages))
    covariance = inflation * fit.covariance[0]
    if not measure.is_likelihood:  # HC2 (MacKinnon and White, 1985)
        squares = (patterns.y - mean) ** 2 / np.maximum(1 - leverages / patterns.count, 1e-6)
        influence = x @ evidence.variance
        covariance = (influence.T * (weights * patterns.weight * squares)) @ influence
    if patterns.robust and (measure.is_likelihood or patterns.clustered):
        inverse = fit.covariance[0] if measure.is_likelihood else evidence.variance
        least = dispersion if measure.is_likelihood else weights @ squares / information.sum()
        covariance = _sandwich(fitter, x, beta, inverse, least)

    start = np.zeros(fitter.layout.size)
    start[chosen] = beta
    draws = np.vstack(bootstrap(fitter, cells, start, dispersion, seed).draw(resamples, work))
    model = HarmModel(
        measure=measure,
        layout=fitter.layout,
        chosen=chosen,
        beta=beta,
        covariance=covariance,
        evidence=evidence,
        draws=Draws.of(draws, sparse=fitter.select),
        scatter=_scatter(fitter, start),
        slack=_ROUNDING * measure.unit(patterns.y),
        clears_below=measure.cut,
    )
    if patterns.clustered:
        model = replace(model, freedom=float(max(len(patterns.copies) - 1, 1)))

    def profile(contrasts: Floats) -> tuple[Floats, Floats]:
        costly = x.size * x.shape[1] > _COSTLY_FIT
        tolerance, accuracy = _COARSE if costly else _FINE
        options: dict[str, Any] = {"tolerance": tolerance, "progress": work.stage(1, 1).progress}
        refit = partial(fitter.solve, x, columns=columns & ~fit.aliased[0], **options)
        size = np.maximum(np.abs(contrasts).max(axis=1), 1e-300)
        lower, upper = profile_intervals(
            refit, fit, contrasts / size[:, None], Z * inflation**0.5, accuracy
        )
        return lower * size, upper * size

    intervals = profile if measure.is_likelihood and not patterns.robust else model.wald
    return Estimate(model, intervals, Fitted(mean, dispersion, len(chosen)))


def _sandwich(fitter: Fitter, x: Floats, beta: Floats, inverse: Floats, least: float) -> Floats:
    """H⁻¹ (Σ s s') H⁻¹ over independent units, and in no direction less than `least` times H⁻¹.

    The floor is for an arm with few events, whose residuals are all near 0. With few clusters,
    H⁻¹s becomes (H - H_cluster)⁻¹s, the one-step jackknife (Mancl and DeRouen, 2001).
    """
    patterns, parts = fitter.patterns, fitter.contributions(x, beta)
    values, vectors = np.linalg.eigh(inverse)
    root = vectors * np.sqrt(np.maximum(values, 0))  # in whose terms H is the identity
    scores = patterns.by_unit(parts.scores) @ root
    if patterns.clustered and len(scores) <= _MOST_FOR_JACKKNIFE:
        scaled = parts.centred @ root * np.sqrt(parts.variances)[:, None]
        for cluster in range(len(scores)):
            own = scaled[patterns.unit == cluster]
            shares, axes = np.linalg.eigh(own.T @ own)
            scores[cluster] = axes @ (scores[cluster] @ axes / (1 - shares.clip(0, _NEARLY_ALL)))
    values, vectors = np.linalg.eigh(scores.T @ scores)
    half = root @ vectors * np.sqrt(np.maximum(values, least))
    return half @ half.T


def _scatter(fitter: Fitter, beta: Floats) -> Floats:
    """The mean shift by confounders in each eighth of the patients."""
    layout = fitter.layout
    first = layout.arms * layout.width
    if not fitter.measure.averages_risks or first == layout.size:
        return np.zeros(1)
    basis, confounders = layout.split(fitter.x)
    shifts = (confounders - basis @ layout.typical) @ beta[first:]
    order = np.argsort(shifts)
    shares = fitter.patterns.count[order] / fitter.patterns.count.sum()
    edges = np.linspace(0, 1, _SCATTER_POINTS + 1)
    running = np.cumsum(np.append(0, shares * shifts[order]))
    return _SCATTER_POINTS * np.diff(np.interp(edges, np.cumsum(np.append(0, shares)), running))
