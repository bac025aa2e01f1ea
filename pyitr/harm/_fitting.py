"""Fits a trial's model to the data, or to a batch of resamples."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from pyitr._data.columns import Floats, Mask
from pyitr._stats.glm import Family, Fits, fit_glm
from pyitr.harm._layout import Layout
from pyitr.harm._scales import Scale
from pyitr.harm._selection import choose_columns
from pyitr.harm._trial import Trial

_LANES = 8
_FEW_ROWS = 1000


@dataclass(frozen=True)
class Fitter:
    scale: Scale
    family: Family
    trial: Trial
    layout: Layout
    x: Floats
    firth: bool
    select: bool
    threads: int

    @cached_property
    def weights(self) -> Floats:
        return self.trial.count * self.trial.weight

    @cached_property
    def exposure(self) -> Floats:
        """Scaled so that a linear predictor of 0 gives about the overall rate."""
        if self.family != "poisson":
            return np.ones(len(self.x))
        time = self.trial.exposure
        time = np.maximum(time, time[time > 0].min() / 2) if time.any() else time + 1
        return time * (self.weights @ self.trial.y or 1) / (self.weights @ time)

    @cached_property
    def spanned(self) -> Mask:
        """Leaving the other columns out from the start lets every fit keep its warm start."""
        return ~fit_glm(self.x, np.zeros(len(self.x)), "gaussian", intercept=False).aliased[0]

    @property
    def shift(self) -> float:
        """What that scaling takes from the intercept."""
        if self.family != "poisson" or self.scale.family == "cox":
            return 0.0
        return float(np.log(self.exposure[0] / self.trial.exposure[0]))

    def as_glm(self) -> "Fitter":
        """A constant hazard stands in for Cox's model wherever a fitted mean is needed."""
        return replace(self, family="poisson") if self.family == "cox" else self

    def mean(self, eta: Floats) -> Floats:
        if self.family == "poisson":
            return self.exposure * np.exp(eta)
        return expit(eta) if self.family == "binomial" else eta

    def variance(self, mean: Floats) -> Floats:
        if self.family == "gaussian":
            return np.ones_like(mean)
        return mean * (1 - mean) if self.family == "binomial" else mean

    def solve(
        self, x: Floats, weights: Floats | None = None, y: Floats | None = None, **options: Any
    ) -> Fits:
        weights = self.weights if weights is None else weights
        if self.scale.name == "mean_ratio":
            # The solver judges convergence by the information, which has the outcome's units.
            weights = weights / self.exposure[0]
        options = {"firth": self.firth, "threads": self.threads} | options
        return fit_glm(
            x,
            self.trial.y if y is None else y,
            self.family,
            intercept=False,
            weights=weights,
            offset=np.log(self.exposure) if self.family == "poisson" else None,
            time=self.trial.exposure if self.family == "cox" else None,
            **options,
        )

    def choose(self, weights: Floats, y: Floats) -> Mask:
        """The columns of each fit's model. Both arguments have one row or a row for each fit."""
        if self.select:
            return choose_columns(self.as_glm(), weights, y)
        return np.ones((1, self.layout.size), dtype=np.bool_)

    def identified(self, columns: Mask) -> Mask:
        """Cox's model has no intercept, so its first column is the reference."""
        return columns & (np.arange(columns.shape[-1]) >= (self.family == "cox"))

    def refit(self, weights: Floats, y: Floats, start: Floats | None, threads: int) -> Floats:
        """Coefficients for each fit, with the selection repeated in each."""
        columns = self.identified(self.choose(weights, y))
        # A vote needs few digits, unless few distinct rows let it tie with the threshold.
        tolerance = 1e-6 if len(self.x) <= _FEW_ROWS else 1e-3
        if not self.select:
            columns &= self.spanned
            options = {"columns": columns, "start": start, "tolerance": tolerance}
            return self.solve(self.x, weights, y, threads=threads, **options).coefficients
        coefficients = np.zeros(columns.shape)

        def fit_few(first: int) -> None:
            # A few fits share few columns, so their design stays narrow.
            few = slice(first, first + _LANES)
            used = columns[few].any(axis=0)
            coefficients[few, used] = self.solve(
                self.x[:, used],
                *(part[few] if len(part) > 1 else part for part in (weights, y)),
                columns=columns[few][:, used],
                start=np.zeros(used.sum()),
                tolerance=tolerance,
                threads=1,
            ).coefficients

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fit_few, range(0, len(columns), _LANES)))
        return coefficients
