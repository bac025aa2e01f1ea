"""Intervals from the profile of a likelihood, penalised or not."""

from collections.abc import Callable

import numpy as np

from pyitr._data.columns import Floats
from pyitr._stats.glm import Fits

_FARTHEST = 30.0
_LONGEST_FIRST_STEP = 3.0
_MAX_STEPS = 40


def profile_intervals(
    refit: Callable[..., Fits], fit: Fits, contrasts: Floats, z: float, accuracy: float = 1e-5
) -> tuple[Floats, Floats]:
    """Where each contrast's signed root deviance is -z and z. An end that is not met is infinite.

    `fit` is one fit with its covariance, and `refit(start=, held=)` is `fit_glm` on its data.
    All ends are sought together, by secant steps that stay within a bracket. They stop at a step
    of `accuracy` times the distance, which is taken, so that the error left is far smaller.
    """
    beta, held = fit.coefficients[0], np.vstack([-contrasts, contrasts])
    path = held @ fit.covariance[0]
    variance = np.einsum("ij,ij->i", path, held)
    active = np.flatnonzero(variance > 0)
    path[active] /= variance[active, None]
    distance = np.full(len(held), np.inf)
    distance[active] = np.minimum(z * np.sqrt(variance[active]), _LONGEST_FIRST_STEP)
    inside, outside = np.zeros(len(held)), np.full(len(held), np.inf)
    last, last_root = np.zeros(len(held)), np.zeros(len(held))
    reached = np.tile(beta, (len(held), 1))

    for _ in range(_MAX_STEPS):
        if len(active) == 0:
            break
        now = distance[active]
        start = reached[active] + path[active] * (now - last[active])[:, None]
        tried = refit(start=start, held=held[active])
        root = np.sqrt(2 * np.maximum(fit.objective[0] - tried.objective, 0))
        inside[active[root < z]], outside[active[root >= z]] = now[root < z], now[root >= z]
        low, high = inside[active], outside[active]
        with np.errstate(divide="ignore", invalid="ignore"):
            secant = now + (z - root) * (now - last[active]) / (root - last_root[active])
        sound = (secant >= low) & (secant <= np.minimum(high, now + _LONGEST_FIRST_STEP))
        step = np.where(sound, secant, np.minimum((low + high) / 2, now + _LONGEST_FIRST_STEP))
        last[active], last_root[active], reached[active] = now, root, tried.coefficients
        distance[active] = np.where(low > _FARTHEST, np.inf, step)
        active = active[(np.abs(step - now) > accuracy * now) & (low <= _FARTHEST)]

    below, above = np.split(distance, 2)
    return contrasts @ beta - below, contrasts @ beta + above
