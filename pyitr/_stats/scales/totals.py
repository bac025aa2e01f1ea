"""The effect of an arm that no stratum, cluster or covariate complicates: a two-by-two table.

The regression then has a closed form in each arm's totals, and thousands of outcomes take one pass.
With weights w, events y and times at risk t (1 for a risk), an arm has

    the mean μ = Σwy / Σwt,    the information I = v(μ) Σwt,
    and on the link scale the variance 1 / I, or the sandwich Σw²(y - μt)² / I²,

where v is the model's variance function. These are Woolf's, Katz's and Wald's textbook errors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from pyitr._data.columns import Floats, Mask
from pyitr._stats.scales.robust import survey_factor
from pyitr._stats.scales.sample import Sample

HALF = 0.5
"""What Firth's penalty adds to each cell of such a table."""
ROUND_OFF = 1e-12


class CanonicalLink(NamedTuple):
    link: Callable[[Floats], Floats]
    variance: Callable[[Floats], Floats]
    is_bounded: bool
    """Whether the mean is at most 1, so that an arm's non-events are a cell too."""


LOGIT = CanonicalLink(logit, lambda mean: mean * (1 - mean), True)
LOG = CanonicalLink(np.log, lambda mean: mean, False)
IDENTITY = CanonicalLink(lambda mean: mean, np.ones_like, True)


class TableFit(NamedTuple):
    """Outcomes by arms after control, but for `means`, which has control too."""

    values: Floats
    variances: Floats
    sparse: Mask
    means: Floats


@dataclass(frozen=True)
class ArmTotals:
    """Each array is outcomes by arms, or only arms."""

    family: CanonicalLink
    events: Floats
    """Σwy."""
    at_risk: Floats
    """Σwt, and NaN for an arm without patients."""
    squares: tuple[Floats, Floats, Floats]
    """Σw²y², Σw²yt and Σw²t²."""

    @classmethod
    def of(cls, family: CanonicalLink, sample: Sample, outcomes: Any) -> "ArmTotals":
        """`outcomes` is outcomes by patients, and may be sparse."""
        time, arms = time_at_risk(sample), np.arange(len(sample.patients))[:, None]
        weights = (sample.arms.codes == arms) * sample.weights
        squared = weights * (sample.weights / sample.copies * survey_factor(sample))
        squares = outcomes**2 @ squared.T, outcomes @ (squared * time).T, squared @ time**2
        at_risk = np.where(sample.patients > 0, weights @ time, np.nan)
        return cls(family, outcomes @ weights.T, at_risk, squares)

    @property
    def is_extreme(self) -> Mask:
        """Whether the arm has no events, or nothing else."""
        mean = self.means()
        return (mean == 0) | (self.family.is_bounded & (mean > 1 - ROUND_OFF))

    def means(self, added: float = 0.0) -> Floats:
        """With so much added to each cell."""
        return (self.events + added) / (self.at_risk + 2 * added * self.family.is_bounded)

    def contrasts(self, means: Floats) -> tuple[Floats, Floats, Floats]:
        """Each arm against control on the link scale, with the model's and the robust variance."""
        squares, products, times = self.squares
        residuals = squares - 2 * means * products + means**2 * times
        residuals = np.where(residuals <= ROUND_OFF * squares, 0, residuals)
        with np.errstate(divide="ignore", invalid="ignore"):
            links, information = self.family.link(means), self.family.variance(means) * self.at_risk
            model, robust = 1 / information, residuals / information**2
            return links[..., 1:] - links[..., :1], with_control(model), with_control(robust)

    def influence(self, sample: Sample, means: Floats) -> Floats:
        """Patients by arms after control: w (y - μt) / I, for the one outcome of `sample`."""
        codes, information = sample.arms.codes, self.family.variance(means) * self.at_risk
        residuals = sample.outcome.values - means[codes] * time_at_risk(sample)
        by_arm = (
            sample.arms.indicators() * (sample.weights * residuals / information[codes])[:, None]
        )
        return by_arm[:, 1:] - by_arm[:, :1]


def time_at_risk(sample: Sample) -> Floats:
    exposure = sample.outcome.exposure
    return np.ones(sample.n) if exposure is None else exposure


def with_control(by_arm: np.ndarray) -> Any:
    """Each later arm's value plus the first's. For truth values that is "or"."""
    return by_arm[..., 1:] + by_arm[..., :1]
