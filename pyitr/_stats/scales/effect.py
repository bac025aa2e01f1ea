"""What a scale's fit gives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from pyitr._data.columns import Floats, Mask
from pyitr._stats.levels import LEVEL, Z
from pyitr._stats.regression.model import independent_columns


@dataclass(frozen=True)
class Effect:
    """An arm against control. All is NaN if the two cannot be compared, as when one is empty."""

    estimate: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    p: float = np.nan
    link: float = np.nan
    """The estimate on the scale of the model: the logarithm of a ratio."""
    se: float = np.nan
    """Of `link`."""
    sparse: bool = False
    """An arm has no events (or nothing else), so the estimate or its error is a penalised one."""
    freedom: float = np.inf
    """The degrees of freedom of the interval's t quantile."""

    @property
    def quantile(self) -> float:
        """The interval's half-width, in standard errors."""
        return t_quantile(self.freedom)


def t_quantile(freedom: float) -> float:
    return Z if np.isinf(freedom) else float(special.stdtrit(freedom, 1 - LEVEL / 2))


class Interaction(NamedTuple):
    p: float
    cautious_p: float
    """For use far in the tail. With few events the likelihood ratio test is too liberal there, so
    this is then the larger of its p-value and the score test's."""


@dataclass(frozen=True)
class Coefficients:
    """Some of a model's coefficients, on the link scale. NaN for one that is aliased."""

    values: Floats
    covariance: Floats
    freedom: Floats
    sparse: Mask
    influence: Floats | None = None
    """Patients by coefficients: how far each patient moves each, to first order."""

    def wald_p(self) -> float:
        """Of all being 0. With finite freedom v it is Hotelling's F, on q and v - q + 1."""
        known = np.flatnonzero(np.isfinite(self.values) & (np.diag(self.covariance) > 0))
        errors = np.sqrt(np.diag(self.covariance)[known])
        correlation = self.covariance[np.ix_(known, known)] / errors / errors[:, None]
        count, z = len(known), self.values[known] / errors
        if count == 0 or len(independent_columns(correlation)) < count:
            return np.nan
        statistic = z @ np.linalg.solve(correlation, z)
        freedom = self.freedom[known].mean()
        if np.isinf(freedom):
            return float(special.chdtrc(count, statistic))
        left = freedom - count + 1
        if left <= 0:
            return np.nan
        return float(special.fdtrc(count, left, statistic * left / (freedom * count)))


@dataclass(frozen=True)
class ScoreResiduals:
    """From a model with a constant effect. Rows are 0 where the outcome is missing."""

    scores: Floats
    """Patients by arms: the efficient score of the arm's effect. Not multiplied by weights."""
    information: Floats
    """Patients by arms. With two arms, effect + sum(scores) / sum(information) over a group is
    the one-step estimate in it."""
    residuals: Floats
    """The outcome less its fitted mean, or the martingale residual."""
    effects: Floats
    """By arm, on the link scale: 0 for control."""
