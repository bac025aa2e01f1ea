"""What a scale's fit gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pyitr._data.columns import Floats, Mask
from pyitr._stats.levels import LEVEL, Z
from pyitr._stats.regression.model import independent_columns


class Effect(NamedTuple):
    """An arm against control. All is NaN if the two cannot be compared, as when one is empty.

    For many outcomes or arms at once, each field is an array.
    """

    estimate: Any
    lower: Any
    upper: Any
    p: Any
    link: Any
    """The estimate on the scale of the model: the logarithm of a ratio."""
    se: Any
    """Of `link`."""
    sparse: Any
    """An arm has no events (or nothing else), so the estimate or its error is a penalised one."""
    freedom: Any
    """The degrees of freedom of the interval's t quantile."""


def t_quantile(freedom: ArrayLike) -> Any:
    """The half-width of an interval, in standard errors."""
    return np.where(np.isinf(freedom), Z, special.stdtrit(freedom, 1 - LEVEL / 2))[()]


class ArmEffects(NamedTuple):
    effects: list[Effect]
    """Of each arm but control."""
    influence: Floats | None
    """Patients by those arms: how far each patient moves each effect, to first order."""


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
