"""Differences of means, risks and restricted mean times."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import special

from pyitr._data.columns import Floats, Integers
from pyitr._data.outcomes import Outcome
from pyitr._stats.regression.linear import Linear
from pyitr._stats.regression.model import Fit, Model
from pyitr._stats.scales.effect import Coefficients
from pyitr._stats.scales.sample import Sample
from pyitr._stats.scales.scale import Scale
from pyitr._stats.scales.totals import (
    IDENTITY,
    ROUND_OFF,
    ArmTotals,
    CanonicalLink,
    TableFit,
    with_control,
)
from pyitr._stats.survival import restricted_pseudo_values


@dataclass(frozen=True)
class Difference(Scale):
    is_ratio: ClassVar[bool] = False

    def model(self, sample: Sample, x: Floats) -> Model:
        return Linear(x, sample.outcome.values, sample.weights, sample.design.strata)


@dataclass(frozen=True)
class MeanDifference(Difference):
    """Analysis of covariance, with t intervals and F tests as R's lm."""

    name: ClassVar[str] = "mean_difference"
    needs: ClassVar[str] = "a number, without event=, censored= or exposure="

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return outcome.kind in ("continuous", "binary", "ordered")

    def model_words(self, sample: Sample) -> str:
        return "linear regression"

    def test_words(self, sample: Sample) -> str:
        return super().test_words(sample) if self.is_robust(sample) else "F tests"

    def dispersion(self, fit: Fit, sample: Sample) -> tuple[float, float]:
        strata = sample.design.strata
        used = len(fit.free) + (0 if strata is None else int(strata.max()) + 1)
        freedom = max(round(sample.weights.sum()) - used, 0)
        return (-2 * fit.objective / freedom if freedom else 0.0), float(freedom)

    def nested_p(self, full: Fit, reduced: Fit, sample: Sample) -> float:
        variance, freedom = self.dispersion(full, sample)
        if variance <= 0:
            return np.nan
        count = len(full.free) - len(reduced.free)
        explained = max(2 * (full.objective - reduced.objective), 0)
        return float(special.fdtrc(count, freedom, explained / count / variance))


@dataclass(frozen=True)
class BoundedDifference(Difference):
    """Of an outcome between 0 and `widest`, whose variance follows its mean: errors are robust."""

    is_likelihood: ClassVar[bool] = False

    @property
    def widest(self) -> float:
        return 1.0

    def unseen_variance(self, sample: Sample, cells: Integers) -> Floats:
        variances = np.zeros(sample.n)
        for rows in (cells == cell for cell in np.unique(cells)):
            if np.ptp(sample.outcome.values[rows]) <= ROUND_OFF * self.widest:
                n = float(sample.copies[rows].sum())
                variances[rows] = n * self.widest**2 * _variance_of_extreme_risk(n)
        return variances

    def estimate(self, sample: Sample, nuisance: Floats, influence: bool) -> Coefficients:
        found, arms = super().estimate(sample, nuisance, influence), sample.arms
        unseen = self.unseen_variance(sample, arms.codes) * sample.copies
        added = np.bincount(arms.codes, unseen, len(arms.labels)) / sample.patients.clip(1) ** 2
        covariance = found.covariance + added[0] + np.diag(added[1:])
        values = np.where(np.abs(found.values) <= ROUND_OFF * self.widest, 0.0, found.values)
        sparse = added[0] + added[1:] > 0
        return replace(found, values=values, covariance=covariance, sparse=sparse)


@dataclass(frozen=True)
class RiskDifference(BoundedDifference):
    """Linear regression with robust errors.

    Unadjusted that is the textbook Wald interval, and with strata Mantel and Haenszel's estimate.
    """

    name: ClassVar[str] = "risk_difference"
    is_share: ClassVar[bool] = True
    family: ClassVar[CanonicalLink] = IDENTITY
    needs: ClassVar[str] = "a yes-or-no outcome"

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return outcome.kind == "binary"

    def of_totals(self, sample: Sample, totals: ArmTotals) -> TableFit:
        means = totals.means()
        values, _, robust = totals.contrasts(means)
        added = with_control(totals.is_extreme * _variance_of_extreme_risk(sample.patients))
        values[np.abs(values) <= ROUND_OFF] = 0
        return TableFit(values, robust + added, added > 0, means)

    def model_words(self, sample: Sample) -> str:
        return "linear regression of the risk"


@dataclass(frozen=True)
class Risk(RiskDifference):
    """In a single arm, where there is no effect to fit. It says how a risk is read and printed."""

    name: ClassVar[str] = "risk"


@dataclass(frozen=True)
class Mean(MeanDifference):
    """Likewise for a measurement."""

    name: ClassVar[str] = "mean"


@dataclass(frozen=True)
class RestrictedMeanDifference(BoundedDifference):
    """Of the mean time without the event up to the horizon.

    It is linear regression of pseudo-values (Andersen, Hansen and Klein, 2004), which are made
    within each arm and group. Unadjusted, that is the difference of the areas under the
    Kaplan-Meier curves, with Greenwood's error.
    """

    name: ClassVar[str] = "restricted_mean_difference"
    needs: ClassVar[str] = "a time to event, with event= or censored="

    @property
    def widest(self) -> float:
        assert self.horizon is not None
        return self.horizon

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return outcome.kind == "survival"

    def model_words(self, sample: Sample) -> str:
        curve = "Kaplan-Meier" if sample.outcome.competing is None else "Aalen-Johansen"
        return f"linear regression of {curve} pseudo-values up to time {self.widest:g}"

    def prepared(self, sample: Sample, groups: Integers | None = None) -> Sample:
        cells = sample.arms.codes + (0 if groups is None else groups * len(sample.arms.labels))
        values, weights = np.empty(sample.n), sample.weights
        for cell in np.unique(cells):
            rows = cells == cell
            part = sample.outcome.take(rows)
            assert part.event is not None
            values[rows] = restricted_pseudo_values(
                part.values, part.event, self.widest, part.competing, weights[rows]
            )
        return replace(sample, outcome=replace(sample.outcome, values=values))


def _variance_of_extreme_risk(n: Any) -> Any:
    """Of none or all of n, with one more patient at each extreme (Agresti and Caffo, 2000)."""
    return (n + 1) / (n + 2) ** 3
