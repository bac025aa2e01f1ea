"""Harm in events over time: rates and hazards."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import chdtrc

from pyitr._data.columns import Floats, Mask
from pyitr._data.outcomes import Outcome
from pyitr._stats.glm import Family
from pyitr._stats.levels import LEVEL, critical_value
from pyitr._stats.scales.totals import HALF
from pyitr._stats.survival import log_rank
from pyitr.harm._measures.measure import Fitted, Measure, lacks_events, totals, whole
from pyitr.harm._model.patterns import Patterns
from pyitr.harm._numerics import divide

NO_PATIENTS = 1e-3
"""An effective number of patients below this is rounding error."""


@dataclass(frozen=True)
class OverTime(Measure):
    observed: ClassVar[str] = "rate"

    def describe(self, patients: Floats, total: Floats, size: Floats) -> dict[str, np.ndarray]:
        counts = {"n": whole(patients), "events": whole(total)}
        return counts | {"exposure": size, "rate": divide(total, size)}

    def excess_variance(self, y: Floats, mean: Floats, dispersion: float) -> Floats:
        return dispersion * y

    def effective_counts(
        self, eta: Floats, patients: Floats, information: Floats
    ) -> tuple[Floats, Floats]:
        """The information is the fitted count, which is the events and Firth's half."""
        return information - HALF, information * np.exp(-eta)

    def simulate(
        self, patterns: Patterns, mean: Floats, fitted: Fitted, rng: np.random.Generator, size: int
    ) -> Floats:
        return draw_events(rng, mean, patterns.count, fitted.dispersion, size)


@dataclass(frozen=True)
class Rates(OverTime):
    family: ClassVar[Family] = "poisson"
    model_words: ClassVar[str] = "log-linear"
    test_words: ClassVar[str] = "the exact Poisson test"
    takes_totals: ClassVar[bool] = True
    rows_may_be_groups: ClassVar[bool] = True

    def too_few(self, patients: Floats, events: Floats, size: Floats) -> Mask:
        return (patients < NO_PATIENTS).any(axis=0) | lacks_events(events, size)

    def test(self, patterns: Patterns, sides: list[Mask], dispersion: float) -> float:
        """Given the total, the drug's events are binomial in its share of the time."""
        from scipy.stats import binomtest

        events, time = totals(patterns, sides)
        total, chance = events.sum(), time[0] / time.sum()
        if total == 0:
            return 1.0
        if dispersion > 1:
            variance = dispersion * total * chance * (1 - chance)
            return float(chdtrc(1, (events[0] - total * chance) ** 2 / variance))
        return float(binomtest(round(events[0]), round(total), chance).pvalue)

    def dispersion(self, patterns: Patterns, fitted: Floats, leverages: Floats) -> float:
        """1 unless Dean and Lawless' (1989) test finds that counts vary beyond Poisson's law.

        Its statistic is Σ((y - μ)² - y + hμ) / √(2Σμ²), where h is the leverage.
        """
        excess = patterns.count @ ((patterns.y - fitted) ** 2 - patterns.y) + leverages @ fitted
        if excess <= critical_value(LEVEL) * np.sqrt(2 * patterns.count @ fitted**2):
            return 1.0
        return 1 + float(excess / (patterns.count @ fitted))

    def selection_dispersion(self, residual_variance: Floats) -> Floats:
        return np.maximum(residual_variance, 1)


@dataclass(frozen=True)
class Hazards(OverTime):
    """With competing events it is cause-specific: they end the time at risk."""

    family: ClassVar[Family] = "cox"
    model_words: ClassVar[str] = "Cox"
    test_words: ClassVar[str] = "the log-rank test"

    @property
    def printed(self) -> str:
        return "risk"

    def arrange(self, patterns: Patterns, outcome: Outcome) -> Patterns:
        assert outcome.event is not None
        competing = None if outcome.competing is None else outcome.competing.astype(np.float64)
        timed = replace(
            patterns, y=outcome.event.astype(np.float64), exposure=patterns.y, competing=competing
        )
        return timed.merge_alike(survival=True)

    def too_few(self, patients: Floats, events: Floats, size: Floats) -> Mask:
        return super().too_few(patients, events, size) | lacks_events(events, size)

    def test(self, patterns: Patterns, sides: list[Mask], dispersion: float) -> float:
        own = patterns.take(sides[0] | sides[1])
        p = log_rank(own.exposure, own.y == 1, own.arm > 0, counts=own.count).p
        return 1.0 if np.isnan(p) else p


def draw_events(
    rng: np.random.Generator, mean: Floats, count: Floats, dispersion: float, size: int
) -> Floats:
    """Each row's events per copy, with `dispersion` times the variance of a Poisson count."""
    drawn, rows = np.zeros((size, len(mean))), np.flatnonzero(mean)
    step = dispersion / count[rows]
    drawn[:, rows] = step * rng.poisson(mean[rows] / step, (size, len(rows)))
    return drawn
