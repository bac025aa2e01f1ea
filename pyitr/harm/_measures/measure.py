"""How harm is modelled on one scale. Effects are computed as scores, on which larger is worse."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from pyitr._data.columns import Floats, Mask
from pyitr._data.outcomes import Outcome
from pyitr._errors import InputError
from pyitr._stats.glm import Family
from pyitr._stats.levels import Z
from pyitr._stats.scales import Sample, Scale
from pyitr._stats.scales.effect import t_quantile
from pyitr._trial.averaging import Averaging
from pyitr.harm._model.patterns import Patterns

MIN_EVENTS = 3
MIN_PATIENTS = 5
_LARGEST_LOG = 700  # beyond it the exponential overflows

Intervals = Callable[[Floats], tuple[Floats, Floats]]
"""The 95% limits of linear combinations of the coefficients."""


class Uncertainty(NamedTuple):
    """What a scale needs of a fit to give limits."""

    beta: Floats
    covariance: Floats
    intervals: Intervals
    freedom: float
    patients: Callable[[Floats], Floats]
    """The effective number behind rows of the design."""
    scatter: Floats
    """Equally likely shifts of the log odds by confounders, over which a risk is averaged."""


class Fitted(NamedTuple):
    """The model's fit to the rows of a trial."""

    mean: Floats
    dispersion: float
    coefficients: int


@dataclass(frozen=True)
class Measure(ABC):
    """`sides` is always the drug's rows, then the control's if there is one."""

    scale: Scale
    threshold: float
    turned: bool
    """Whether a larger outcome (or hazard) is the better one."""

    family: ClassVar[Family]
    observed: ClassVar[str]
    """What the table shows of each arm: "risk", "rate" or "mean"."""
    model_words: ClassVar[str]
    test_words: ClassVar[str]
    turned_words: ClassVar[str] = "So the {words} is inverted."
    single_arm: ClassVar[bool] = False
    takes_totals: ClassVar[bool] = False
    is_likelihood: ClassVar[bool] = True
    """If not, there is no Firth's penalty or profile, and the variance is from the residuals."""
    rows_may_be_groups: ClassVar[bool] = False
    """If so, the bootstrap redraws events and not rows."""
    averages_risks: ClassVar[bool] = False
    widest: ClassVar[float] = np.inf
    """The largest score there can be."""

    @property
    def printed(self) -> str:
        """What a report shows of each arm."""
        return self.observed

    @property
    def sign(self) -> int:
        """Turns the linear predictor so that larger is worse."""
        return -1 if self.turned else 1

    @property
    def cut(self) -> float:
        """The threshold as a score."""
        return float(self.scale.link(self.threshold))

    @property
    def harmless(self) -> float:
        """The score of no harm: no effect, or for a single arm the threshold."""
        return self.cut if self.single_arm else 0.0

    def effect(self, score: Floats) -> Floats:
        if self.scale.is_ratio:
            score = np.where(np.isinf(score), score, np.minimum(score, _LARGEST_LOG))
        return self.scale.natural(score)

    def check_threshold(self) -> None:
        if self.scale.is_ratio and self.threshold <= 0:
            raise InputError(
                f"threshold={self.threshold:g} is not a ratio. Give a number above 0 and not its "
                "logarithm: 1.2 is a rise of 20%."
            )

    # The data

    def as_harm(self, outcome: Outcome) -> Outcome:
        """The outcome that is modelled. A measure turns either this or, by `sign`, the effect."""
        return outcome

    def arrange(self, patterns: Patterns, outcome: Outcome) -> Patterns:
        """The rows to fit, from a row for each patient with the values of `outcome` as `y`."""
        return patterns.merge_alike()

    @abstractmethod
    def describe(self, patients: Floats, total: Floats, size: Floats) -> dict[str, np.ndarray]:
        """An arm's columns of the table, from its sums of patients, `y` and exposure."""

    def too_few(self, patients: Floats, events: Floats, size: Floats) -> Mask:
        """The first axis is the sides. `size` is the patients or person-time at risk.

        A model's effective counts are not whole, so each is rounded.
        """
        return np.asarray((patients < MIN_PATIENTS - 0.5).any(axis=0))

    def crude(self, sample: Sample) -> Floats:
        """Arms compared by the score and its limits. The sample's outcome is `as_harm`."""
        effects = self.scale.effects(sample)
        link, se, freedom = np.array([(it.link, it.se, it.freedom) for it in effects]).T
        return with_limits(self.sign * link, se * t_quantile(freedom))

    @abstractmethod
    def test(self, patterns: Patterns, sides: list[Mask], dispersion: float) -> float:
        """The paper's comparator, `test_words`: two-sided, for independent rows on each side."""

    # The model

    def mean(self, eta: Floats) -> Floats:
        """Per unit of exposure."""
        return np.exp(eta)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def third_cumulant(self, mean: Floats) -> Floats:
        return mean

    def dispersion(self, patterns: Patterns, fitted: Floats, leverages: Floats) -> float:
        """What the likelihood's variance is multiplied by."""
        return 1.0

    def selection_dispersion(self, residual_variance: Floats) -> Floats:
        """The same for the score tests of selection, from squared residuals over `variance`."""
        return np.ones_like(residual_variance)

    def excess_variance(self, y: Floats, mean: Floats, dispersion: float) -> Floats:
        """By row, an unbiased stand-in for the variance that does not trust the fitted mean."""
        return (y - mean) ** 2

    def unit(self, y: Floats) -> float:
        """The size of a score that is negligible beside 1."""
        return 1.0

    @abstractmethod
    def effective_counts(
        self, eta: Floats, patients: Floats, information: Floats
    ) -> tuple[Floats, Floats]:
        """The events and the size that a cell with this fit and information would have."""

    @abstractmethod
    def simulate(
        self, patterns: Patterns, mean: Floats, fitted: Fitted, rng: np.random.Generator, size: int
    ) -> Floats:
        """Trials by rows, around `mean`. Each is the average over the row's copies."""

    # The effect

    def contrast(self, sides: Floats) -> Floats:
        return self.sign * (sides[0] - sides[1:].sum(axis=0))

    def score(self, sides: Floats, coefficients: Floats, scatter: Floats) -> Floats:
        """Rows by fits."""
        return self.contrast(sides) @ coefficients.T

    def limits(self, sides: Floats, fit: Uncertainty) -> tuple[Floats, Floats]:
        return fit.intervals(self.contrast(sides))

    def averaging(self, shares: Floats, eta: Floats, exposure: Floats) -> Floats:
        """Groups by rows: the weights at whose mean row the effect is the whole group's.

        For a ratio, they are the information on it. `eta` is sides by rows.
        """
        return shares / (1 / self.variance(exposure * self.mean(eta))).sum(axis=0)


def with_limits(score: Floats, half_width: Floats) -> Floats:
    """What is unknown gets a score of 0 and limits that rule nothing out."""
    half_width = np.where(np.isnan(score + half_width), np.inf, half_width)
    score = np.where(np.isnan(score), 0, score)
    return np.column_stack([score, score - half_width, score + half_width])


def own_mean(sample: Sample) -> tuple[float, float, float]:
    """In a single arm: the mean, its standard error under the design, and the t quantile."""
    weights, values = sample.weights, sample.outcome.values
    averaging = Averaging(sample.n, weights, sample.design.clusters)
    error = float(averaging.standard_error(values)) if averaging.units > 1 + 1e-9 else np.nan
    return float(averaging.mean(values)), error, Z * averaging.widening


def lacks_events(events: Floats, size: Floats) -> Mask:
    total = events.sum(axis=0)
    # Where an arm could hardly have had an event, its lack of one says nothing.
    silent = (events < 0.5) & (total * size < (1 - 1e-6) * size.sum(axis=0))
    return np.asarray((silent | (total < MIN_EVENTS - 0.5)).any(axis=0))


def totals(patterns: Patterns, sides: list[Mask]) -> tuple[Floats, Floats]:
    """Each side's events, and its patients or time."""
    events = np.array([patterns.count[rows] @ patterns.y[rows] for rows in sides])
    return events, np.array([patterns.count[rows] @ patterns.exposure[rows] for rows in sides])


def whole(values: Floats) -> np.ndarray:
    return np.rint(values).astype(np.int64)


def quadratic(rows: Floats, matrix: Floats, other: Floats | None = None) -> Floats:
    return np.einsum("...j,...j->...", rows @ matrix, rows if other is None else other)
