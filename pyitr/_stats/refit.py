"""Refits a GLM to resamples, only as closely as a resample's own noise warrants."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pyitr._data.columns import Floats
from pyitr._native import _glm
from pyitr._run import Progress
from pyitr._stats.glm import Family, fit_glm, shift_to_medians

LAST_STEP = 0.2
"""A refit stops after a Newton step of at most this many standard errors in any contrast. What is
then left is typically under 0.01 of one, below the Monte Carlo error of any vote or quantile."""

_CAREFUL_TOLERANCE = 1e-3  # on the linear predictor, for the resamples that `fit_glm` takes
_WORST_CONDITION = 1e5  # of the scaled information; single precision has seven digits


class _Centre(NamedTuple):
    """The model at `start`, in the shifted columns that the solver gets."""

    x: Floats
    to_user: Floats
    start: Floats
    information: Floats
    inverse: Floats
    leverages: Floats


@dataclass(frozen=True)
class Refitter:
    """Make one for all batches, since it prepares the design once.

    `x` has any intercept among its columns, and no aliased column. `start` is the fit under
    `weights` around which the resamples scatter. Binomial and Poisson models are refitted in single
    precision. Other families go to `fit_glm`, as does any resample that is nearly singular,
    separated or slow to converge.
    """

    x: Floats
    family: Family
    weights: Floats
    start: Floats
    offset: Floats | None = None
    firth: bool = False

    def refit(
        self, y: Floats, weights: Floats, threads: int = 1, progress: Progress | None = None
    ) -> Floats:
        """Resamples by coefficients. `y` and `weights` have one row, or a row for each resample."""
        y, weights = (np.ascontiguousarray(part, dtype=np.float64) for part in (y, weights))
        count, centre = max(len(y), len(weights)), self._centre
        coefficients, hard = np.empty((count, len(self.start))), np.arange(count)
        if centre is not None:
            shifted, settled = _glm.refit(
                _glm.Family[self.family],
                fits=count,
                x=centre.x,
                y=y,
                weights=weights,
                start=centre.start[None],
                information=centre.information,
                inverse=centre.inverse,
                leverages=centre.leverages,
                offset=self.offset,
                firth=self.firth,
                tolerance=LAST_STEP,
                threads=threads,
                progress=progress,
            )
            hard = np.flatnonzero(settled == 0)
            shifted[hard] = 0  # these may not be finite
            coefficients = shifted @ centre.to_user.T
        if len(hard):
            coefficients[hard] = fit_glm(
                self.x,
                y[hard] if len(y) > 1 else y,
                self.family,
                intercept=False,
                weights=weights[hard] if len(weights) > 1 else weights,
                offset=self.offset,
                firth=self.firth,
                start=self.start,
                tolerance=_CAREFUL_TOLERANCE,
                threads=threads,
                progress=progress if centre is None else None,
            ).coefficients
        return coefficients

    @cached_property
    def _centre(self) -> _Centre | None:
        """None where single precision does not apply."""
        if self.family not in ("binomial", "poisson"):
            return None
        eta = self.x @ self.start + (0 if self.offset is None else self.offset)
        variance = expit(eta) * expit(-eta) if self.family == "binomial" else np.exp(eta)
        x = np.array(self.x, dtype=np.float64, order="C")
        to_user = shift_to_medians(x, np.ones(x.shape[1], dtype=np.bool_))
        information = x.T @ (x * (self.weights * variance)[:, None])
        scale = np.sqrt(information.diagonal())
        if not scale.all():
            return None
        scaled = information / np.outer(scale, scale)
        eigenvalues = np.linalg.eigvalsh(scaled)
        if eigenvalues[0] * _WORST_CONDITION < eigenvalues[-1]:
            return None
        inverse = np.linalg.inv(scaled) / np.outer(scale, scale)
        leverages = self.firth * variance * np.einsum("ij,ij->i", x @ inverse, x)
        start = np.linalg.solve(to_user, self.start).astype(np.float64)
        return _Centre(x, to_user, start, information, inverse, leverages)
