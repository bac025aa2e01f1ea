"""Scales for events over time: rate ratios and hazard ratios."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import chdtrc

from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Mask
from pyitr._data.design import Design
from pyitr._data.outcomes import Outcome
from pyitr._stats import scales
from pyitr._stats.glm import Family
from pyitr._stats.levels import LEVEL, critical_value
from pyitr._stats.survival import log_rank
from pyitr.harm._model.rows import ModelRows
from pyitr.harm._numerics import HALF, divide
from pyitr.harm._scales.scale import (
    NO_COMPARISON,
    Comparison,
    Fitted,
    HarmScale,
    lacks_events,
    totals,
    whole,
)

NO_PATIENTS = 1e-3
"""An effective number of patients below this is rounding error."""


@dataclass(frozen=True)
class OverTime(HarmScale):
    observed: ClassVar[str] = "rate"

    @classmethod
    def suits(cls, outcome: Outcome) -> bool:
        return cls.units.suits(outcome)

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
        self, trial: ModelRows, mean: Floats, fitted: Fitted, rng: np.random.Generator, size: int
    ) -> Floats:
        return draw_events(rng, mean, trial.count, fitted.dispersion, size)


@dataclass(frozen=True)
class RateRatio(OverTime):
    name: ClassVar[str] = "rate_ratio"
    units: ClassVar[scales.Scale] = scales.RateRatio()
    needs: ClassVar[str] = "a count of events"
    family: ClassVar[Family] = "poisson"
    model_words: ClassVar[str] = "log-linear"
    test_words: ClassVar[str] = "the exact Poisson test"
    takes_totals: ClassVar[bool] = True
    rows_may_be_groups: ClassVar[bool] = True

    def arrange(self, trial: ModelRows, outcome: Outcome) -> ModelRows:
        """Without an exposure, each patient counts as one unit of time."""
        time = trial.patients if outcome.exposure is None else outcome.exposure
        return replace(trial, exposure=time).merge_alike()

    def too_few(self, patients: Floats, events: Floats, size: Floats) -> Mask:
        return (patients < NO_PATIENTS).any(axis=0) | lacks_events(events, size)

    def compare(self, trial: ModelRows, sides: list[Mask], dispersion: float) -> Comparison:
        """Given the total, the drug's events are binomial in its share of the time."""
        from scipy.stats import binomtest

        events, time = totals(trial, sides)
        total, chance = events.sum(), time[0] / time.sum()
        if total == 0:
            return NO_COMPARISON
        p = binomtest(round(events[0]), round(total), chance).pvalue
        if dispersion > 1:
            variance = dispersion * total * chance * (1 - chance)
            p = chdtrc(1, (events[0] - total * chance) ** 2 / variance)
        events += HALF * (events.min() == 0)
        score = self.sign * np.log(events[0] / time[0] * time[1] / events[1])
        return Comparison(float(score), float(np.sqrt(dispersion * np.sum(1 / events))), float(p))

    def dispersion(self, trial: ModelRows, fitted: Floats, leverages: Floats) -> float:
        """1 unless Dean and Lawless' (1989) test finds that counts vary beyond Poisson's law.

        Its statistic is Σ((y - μ)² - y + hμ) / √(2Σμ²), where h is the leverage.
        """
        excess = trial.count @ ((trial.y - fitted) ** 2 - trial.y) + leverages @ fitted
        if excess <= critical_value(LEVEL) * np.sqrt(2 * trial.count @ fitted**2):
            return 1.0
        return 1 + float(excess / (trial.count @ fitted))

    def selection_dispersion(self, residual_variance: Floats) -> Floats:
        return np.maximum(residual_variance, 1)


@dataclass(frozen=True)
class HazardRatio(OverTime):
    """With competing events it is cause-specific: they end the time at risk."""

    name: ClassVar[str] = "hazard_ratio"
    units: ClassVar[scales.Scale] = scales.HazardRatio()
    needs: ClassVar[str] = "a time to event, with event= or censored="
    family: ClassVar[Family] = "cox"
    model_words: ClassVar[str] = "Cox"
    test_words: ClassVar[str] = "the log-rank test"

    @property
    def printed(self) -> str:
        return "risk"

    def arrange(self, trial: ModelRows, outcome: Outcome) -> ModelRows:
        assert outcome.event is not None
        competing = None if outcome.competing is None else outcome.competing.astype(np.float64)
        timed = replace(
            trial, y=outcome.event.astype(np.float64), exposure=trial.y, competing=competing
        )
        return timed.merge_alike(survival=True)

    def too_few(self, patients: Floats, events: Floats, size: Floats) -> Mask:
        return super().too_few(patients, events, size) | lacks_events(events, size)

    def compare(self, trial: ModelRows, sides: list[Mask], dispersion: float) -> Comparison:
        rows = sides[0] | sides[1]
        time, event, count = trial.exposure[rows], trial.y[rows] == 1, trial.count[rows]
        p = log_rank(time, event, sides[0][rows], counts=count).p
        if np.isnan(p):
            return NO_COMPARISON
        arms = Arms("", (0, 1), sides[0][rows].astype(np.intp))
        outcome, nothing = Outcome("", "survival", time, event), np.empty((len(time), 0))
        (found,) = self.units.effects(scales.Sample(outcome, arms, Design(), nothing, counts=count))
        if np.isnan(found.se):
            return NO_COMPARISON._replace(p=p)
        return Comparison(self.sign * found.link, found.se, p)


def draw_events(
    rng: np.random.Generator, mean: Floats, count: Floats, dispersion: float, size: int
) -> Floats:
    """Each row's events per copy, with `dispersion` times the variance of a Poisson count."""
    drawn, rows = np.zeros((size, len(mean))), np.flatnonzero(mean)
    step = dispersion / count[rows]
    drawn[:, rows] = step * rng.poisson(mean[rows] / step, (size, len(rows)))
    return drawn
