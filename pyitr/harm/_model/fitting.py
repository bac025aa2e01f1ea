"""Fits a trial's model to the data, or to a batch of resamples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from pyitr._data.columns import Floats, Mask
from pyitr._run import Work
from pyitr._stats.glm import Fits, fit_glm
from pyitr._stats.refit import Refitter
from pyitr._stats.regression.cox import Cox
from pyitr._stats.regression.model import Contributions
from pyitr.harm._measures import Measure
from pyitr.harm._model.layout import Layout
from pyitr.harm._model.patterns import Patterns
from pyitr.harm._model.selection import SelectionProblem, choose_columns

_LANES = 8  # fits in the solver's widest vector
_FEW_ROWS = 1000
_TOLERANCE_OF_A_TIE, _TOLERANCE_OF_A_VOTE = 1e-6, 1e-3
"""A vote needs few digits, unless it may tie with the threshold."""

Refit = Callable[[Floats, Floats, Work], Floats]
"""From weights and outcomes, each one row or a row for each fit, to fits by coefficients."""


@dataclass(frozen=True)
class Fitter:
    """For a generalised linear model. `fitter_class` gives the class for a scale."""

    measure: Measure
    patterns: Patterns
    layout: Layout
    x: Floats
    firth: bool
    select: bool
    threads: int

    @property
    def family(self) -> Any:
        return self.measure.family

    @cached_property
    def weights(self) -> Floats:
        return self.patterns.count * self.patterns.weight

    @cached_property
    def exposure(self) -> Floats:
        """Scaled so that a linear predictor of 0 gives about the overall rate."""
        if self.family != "poisson":
            return np.ones(len(self.x))
        time = self.patterns.exposure
        time = np.maximum(time, time[time > 0].min() / 2) if time.any() else time + 1
        return time * (self.weights @ self.patterns.y or 1) / (self.weights @ time)

    @cached_property
    def spanned(self) -> Mask:
        """Leaving the other columns out from the start lets every fit keep its warm start."""
        return ~fit_glm(self.x, np.zeros(len(self.x)), "gaussian", intercept=False).aliased[0]

    @property
    def shift(self) -> float:
        """What that scaling takes from the intercept."""
        return float(np.log(self.exposure[0] / self.patterns.exposure[0]))

    def as_glm(self) -> "Fitter":
        """What gives a fitted mean for each row."""
        return self

    def take(self, rows: Mask) -> "Fitter":
        return (
            self if rows.all() else replace(self, patterns=self.patterns.take(rows), x=self.x[rows])
        )

    def mean(self, eta: Floats) -> Floats:
        return self.exposure * self.measure.mean(eta)

    def expected(self, x: Floats, beta: Floats) -> Floats:
        """Each row's outcome under this fit."""
        return self.mean(x @ beta)

    def contributions(self, x: Floats, beta: Floats) -> Contributions:
        mean = self.expected(x, beta)
        residuals = self.weights * (self.patterns.y - mean)
        return Contributions(x * residuals[:, None], x, self.weights * self.measure.variance(mean))

    def solve(
        self, x: Floats, weights: Floats | None = None, y: Floats | None = None, **options: Any
    ) -> Fits:
        weights = self.weights if weights is None else weights
        if not self.measure.is_likelihood:
            # The solver judges convergence by the information, which has the outcome's units.
            weights = weights / self.exposure[0]
        options = {"firth": self.firth, "threads": self.threads} | self._times() | options
        y = self.patterns.y if y is None else y
        return fit_glm(x, y, self.family, intercept=False, weights=weights, **options)

    def _times(self) -> dict[str, Floats]:
        return {} if self._offset is None else {"offset": self._offset}

    @cached_property
    def _offset(self) -> Floats | None:
        return np.log(self.exposure) if self.family == "poisson" else None

    def choose(self, weights: Floats, y: Floats) -> Mask:
        """The columns of each fit's model. Both arguments have one row or a row for each fit."""
        if not self.select:
            return np.ones((1, self.layout.size), dtype=np.bool_)
        exposure = self.as_glm().exposure
        candidates = SelectionProblem(
            self.measure, self.layout, self.x, self.patterns.arm, exposure
        )
        return choose_columns(candidates, weights, y)

    def identified(self, columns: Mask) -> Mask:
        return columns

    def refitter(self, start: Floats | None) -> Refit:
        """What fits batches of resamples that scatter around `start`."""
        if self.select:
            return self._select_and_fit
        suits = self.measure.is_likelihood and self.family != "cox" and not self._may_tie
        if start is None or not suits:
            return partial(self.refit, start=start)
        used = self.spanned
        quick = Refitter(
            self.x[:, used], self.family, self.weights, start[used], self._offset, self.firth
        )

        def refit(weights: Floats, y: Floats, work: Work) -> Floats:
            coefficients = np.zeros((max(len(weights), len(y)), len(used)))
            coefficients[:, used] = quick.refit(y, weights, work.threads, work.progress)
            return coefficients

        return refit

    def refit(self, weights: Floats, y: Floats, work: Work, start: Floats | None = None) -> Floats:
        """Coefficients for each fit, without selection."""
        options: dict[str, Any] = {"columns": self.identified(self.spanned), "start": start}
        options |= {
            "tolerance": self._tolerance,
            "threads": work.threads,
            "progress": work.progress,
        }
        return self.solve(self.x, weights, y, **options).coefficients

    @property
    def _tolerance(self) -> float:
        return _TOLERANCE_OF_A_TIE if self._may_tie else _TOLERANCE_OF_A_VOTE

    @cached_property
    def _may_tie(self) -> bool:
        """A saturated model's effects are ratios of counts, and selection may leave one."""
        saturated = self.select or bool(np.isin(self.x, (0, 1)).all())
        return len(self.x) <= _FEW_ROWS and saturated

    def _select_and_fit(self, weights: Floats, y: Floats, work: Work) -> Floats:
        columns = self.identified(self.choose(weights, y))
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
                tolerance=self._tolerance,
                threads=1,
            ).coefficients

        Work(work.threads).map(fit_few, range(0, len(columns), _LANES))
        return coefficients


class _ConstantHazard(Fitter):
    """Stands in for Cox's model wherever a fitted mean is needed."""

    @property
    def family(self) -> Any:
        return "poisson"


class _CoxFitter(Fitter):
    @property
    def shift(self) -> float:
        return 0.0

    def as_glm(self) -> Fitter:
        parts = (
            self.measure,
            self.patterns,
            self.layout,
            self.x,
            self.firth,
            self.select,
            self.threads,
        )
        return _ConstantHazard(*parts)

    def expected(self, x: Floats, beta: Floats) -> Floats:
        return np.maximum(self._model(x).expected_events(beta), 0)

    def contributions(self, x: Floats, beta: Floats) -> Contributions:
        return self._model(x).contributions(beta)

    def identified(self, columns: Mask) -> Mask:
        """There is no intercept, so the first column is the reference."""
        return columns & (np.arange(columns.shape[-1]) > 0)

    def refitter(self, start: Floats | None) -> Refit:
        """The arms' intercepts go first. Else an indicator that no patient of the control has in a
        resample would be kept in place of one, and would carry that arm's effect."""
        if self.select:
            return super().refitter(start)
        layout, places = self.layout, np.arange(self.layout.size)
        is_intercept = (places % layout.width == 0) & (places < layout.arms * layout.width)
        order = np.argsort(~is_intercept, kind="stable")
        moved, back = replace(self, x=self.x[:, order]), np.argsort(order)
        start = None if start is None else start[order]
        return lambda weights, y, work: moved.refit(weights, y, work, start)[:, back]

    def _model(self, x: Floats) -> Cox:
        return Cox(x, self.patterns.exposure, self.patterns.y == 1, self.weights)

    def _times(self) -> dict[str, Floats]:
        return {"time": self.patterns.exposure}


def fitter_class(measure: Measure) -> type[Fitter]:
    return _CoxFitter if measure.family == "cox" else Fitter
