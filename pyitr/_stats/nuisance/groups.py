"""Strata and clusters in a nuisance model, in time that is linear in the patients."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._data.design import Design
from pyitr._stats.regression.model import group_sums

_LARGEST_CORRELATION = 0.99  # at 1, nothing would be left of a response that clusters share


def intraclass_correlation(residuals: Floats, used: Floats, clusters: Integers) -> float:
    """Σ_g Σ_{i≠j} r_i r_j over σ² Σ_g m_g (m_g - 1) (Liang and Zeger, 1986, example 3).

    `residuals` are patients by responses, and 0 where `used` is 0.
    """
    sizes, squares = np.bincount(clusters, used), float(np.sum(residuals**2))
    pairs = sizes @ (sizes - 1)
    if pairs == 0 or squares == 0:
        return 0.0
    products = np.sum(group_sums(residuals, clusters) ** 2) - squares
    return float(np.clip(products / pairs / (squares / used.sum()), 0, _LARGEST_CORRELATION))


def design_effect(residuals: Floats, design: Design) -> float:
    """How much clusters and weights inflate the variance of a mean (Kish, 1965).

    It is 1 + (m - 1) ICC, with m the size of a patient's cluster, times n Σw² / (Σw)².
    """
    effect = 1.0 if design.weights is None else float(np.mean(design.weights**2))
    if design.clusters is not None:
        size = np.bincount(design.clusters)[design.clusters].mean()
        correlation = intraclass_correlation(residuals, np.ones(len(residuals)), design.clusters)
        effect *= 1 + (size - 1) * correlation
    return effect


@dataclass(frozen=True)
class WithinTransform:
    """A linear map T after which ordinary least squares allows for strata and clusters.

    It takes from each value its stratum's mean, which fits an intercept for each stratum (Frisch
    and Waugh, 1933), and then the share θ = 1 - 1 / √(1 + m ICC / (1 - ICC)) of its cluster's
    mean, which leaves the errors uncorrelated (Fuller and Battese, 1973).
    """

    used: Floats
    """1 for the patients in the fit, and 0 for the others."""
    strata: Integers | None = None
    clusters: Integers | None = None
    correlation: float = 0.0

    @property
    def intercepts(self) -> int:
        """The degrees of freedom that the strata take."""
        if self.strata is None:
            return 0
        return int(np.count_nonzero(np.bincount(self.strata, self.used)))

    @property
    def is_identity(self) -> bool:
        return self.strata is None and self.correlation == 0

    def __call__(self, columns: Floats) -> Floats:
        """T times a matrix of patients by columns."""
        return self._decorrelated(self._centred(columns * self.used[:, None]))

    def transposed(self, columns: Floats) -> Floats:
        """T' times columns that T gave, so that x'(T' v) is the product of T x with v."""
        return self._centred(self._decorrelated(columns))

    def _centred(self, columns: Floats) -> Floats:
        return columns if self.strata is None else self._less_means(columns, self.strata, 1.0)

    def _decorrelated(self, columns: Floats) -> Floats:
        if self.clusters is None or self.correlation == 0:
            return columns
        odds = self.correlation / (1 - self.correlation)
        theta = 1 - 1 / np.sqrt(1 + np.bincount(self.clusters, self.used) * odds)
        return self._less_means(columns, self.clusters, theta)

    def _less_means(self, columns: Floats, codes: Integers, share: Floats | float) -> Floats:
        factor = share / np.maximum(np.bincount(codes, self.used), 1)
        means = (group_sums(columns, codes) * factor[:, None]).take(codes, axis=0)
        return columns - means * self.used[:, None]
