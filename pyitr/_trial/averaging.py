"""Means over patients and their standard errors, under the trial's design."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.design import Design
from pyitr._stats.levels import Z
from pyitr._stats.regression.model import group_sums
from pyitr._stats.scales.effect import t_quantile

_MANY_STRATA = 30
"""From so many, a variance can be estimated with strata as the units."""


@dataclass(frozen=True)
class Averaging:
    """In every argument the last axis is patients."""

    n: int
    weights: Floats | None = None
    clusters: Integers | None = None
    """Codes may have gaps."""
    strata: Integers | None = None
    """Set only if they are many. A patient's score then rests on the few others in the stratum."""

    @classmethod
    def of(cls, n: int, design: Design) -> "Averaging":
        many = design.strata is not None and design.strata.max() + 1 >= _MANY_STRATA
        strata = design.strata if many and design.clusters is None else None
        return cls(n, design.weights, design.clusters, strata)

    def take(self, rows: Mask) -> "Averaging":
        weights, clusters, strata = self.weights, self.clusters, self.strata
        return Averaging(
            int(np.count_nonzero(rows)),
            None if weights is None else weights[rows],
            None if clusters is None else clusters[rows],
            None if strata is None else strata[rows],
        )

    @cached_property
    def shares(self) -> Floats:
        """Each patient's share s of the total weight."""
        if self.weights is None:
            return np.full(self.n, 1 / max(self.n, 1))
        return self.weights / self.weights.sum()

    def mean(self, values: np.ndarray) -> Floats:
        return np.asarray(values @ self.shares)

    def standard_error(self, values: np.ndarray) -> Floats:
        """Of `mean`: the root of Σ_g (Σ_{i in g} s_i (v_i - mean))² / (1 - s_g), over units g.

        That is the bias-reduced sandwich of Bell and McCaffrey (2002). For equal weights and no
        clusters it is the usual s / √n.
        """
        influence = (values - self.mean(values)[..., None]) * self.shares
        variance = self._variance(influence, self.clusters)
        if self.strata is not None:
            variance = np.maximum(variance, self._variance(influence, self.strata))
        return np.sqrt(variance)

    @cached_property
    def units(self) -> float:
        """The effective number of independent units, 1 / Σ s_g² (Kish, 1965)."""
        shares = self.shares if self.clusters is None else np.bincount(self.clusters, self.shares)
        return float(1 / (shares @ shares))

    @cached_property
    def widening(self) -> float:
        """Student's t over the normal's critical value: what an interval of few units needs."""
        if self.clusters is None and self.weights is None:
            return 1.0
        return float(t_quantile(max(self.units - 1, 1))) / Z

    def _variance(self, influence: Floats, units: Integers | None) -> Floats:
        shares = self.shares
        if units is not None:
            totals = group_sums(influence.reshape(-1, self.n).T, units).T
            influence, shares = (
                totals.reshape(*influence.shape[:-1], -1),
                group_sums(shares, units),
            )
        return np.asarray(influence**2 @ (1 / np.maximum(1 - shares, 1e-12)))
