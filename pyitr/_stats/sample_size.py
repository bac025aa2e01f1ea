"""The events and patients that a trial of two arms needs, from a row of an earlier one's contrasts.

In every formula r is the treated patients for each control, θ the effect on the link scale, and
z = z_alpha + z_power.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from scipy.special import expit, logit

from pyitr._errors import InputError
from pyitr._stats.scales import Scale

Row = Mapping[Any, Any]
TreatedRisk = Callable[[float, float], float]
"""From the control arm's risk and θ."""

_TREATED_RISK: dict[str, TreatedRisk] = {
    "odds_ratio": lambda risk, link: float(expit(logit(risk) + link)),
    "risk_ratio": lambda risk, link: risk * math.exp(link),
    "risk_difference": lambda risk, link: risk + link,
    "hazard_ratio": lambda risk, link: 1 - (1 - risk) ** math.exp(link),
}
_BISECTIONS, _ROUND_OFF = 50, 1e-9


class Sizing(Protocol):
    @property
    def method(self) -> str:
        """In words."""

    def needed(self, link: float, z_alpha: float, z_power: float, r: float) -> tuple[float, float]:
        """Events (NaN if the outcome has none) and patients in both arms."""


@dataclass(frozen=True)
class _Schoenfeld:
    """Events = z² (1 + r)² / (r θ²) (Schoenfeld, 1983, Biometrics 39:499)."""

    control_risk: float
    design_effect: float
    method = "Schoenfeld's formula for the log-rank test"

    def needed(self, link: float, z_alpha: float, z_power: float, r: float) -> tuple[float, float]:
        events = self.design_effect * (z_alpha + z_power) ** 2 * (1 + r) ** 2 / (r * link**2)
        treated = _TREATED_RISK["hazard_ratio"](self.control_risk, link)
        return events, events * (1 + r) / (self.control_risk + r * treated)


@dataclass(frozen=True)
class _Proportions:
    """Controls = (z_alpha √(p̄ q̄ (1 + 1/r)) + z_power √(p₀ q₀ + p₁ q₁ / r))² / (p₁ - p₀)²

    (Fleiss, Levin and Paik, 2003, chapter 4, without the continuity correction).
    """

    control_risk: float
    treated_risk: TreatedRisk
    design_effect: float
    method = "the normal approximation for two proportions"

    def needed(self, link: float, z_alpha: float, z_power: float, r: float) -> tuple[float, float]:
        control, treated = self.control_risk, self.treated_risk(self.control_risk, link)
        if not -_ROUND_OFF <= treated <= 1 + _ROUND_OFF:
            raise InputError(
                f"With a control risk of {control:.1%}, the effect would give a risk of "
                f"{treated:.1%}. Give a smaller one with effect=, and a risk difference as a "
                "share: 0.05 is 5 in 100."
            )
        pooled = (control + r * treated) / (1 + r)
        null = z_alpha * math.sqrt(pooled * (1 - pooled) * (1 + 1 / r))
        other = z_power * math.sqrt(control * (1 - control) + treated * (1 - treated) / r)
        patients = self.design_effect * (1 + r) * ((null + other) / (treated - control)) ** 2
        return patients * pooled, patients


@dataclass(frozen=True)
class _EventRates:
    """Controls = z² φ (1/m₀ + 1/(r m₁)) / θ², for m events a patient and the dispersion φ."""

    control_events: float
    dispersion: float
    method = "the Wald test of a rate ratio, with this trial's overdispersion"

    def needed(self, link: float, z_alpha: float, z_power: float, r: float) -> tuple[float, float]:
        control, treated = self.control_events, r * self.control_events * math.exp(link)
        controls = (
            (z_alpha + z_power) ** 2 * self.dispersion * (1 / control + 1 / treated) / link**2
        )
        return controls * (control + treated), controls * (1 + r)


@dataclass(frozen=True)
class _Normal:
    """Patients = z² σ² (1 + r)² / (r θ²) + z_alpha² / 2. The last term is for the t test (Guenther,
    1981)."""

    variance: float
    event_share: float
    method = "the normal approximation, with this trial's variance"

    def needed(self, link: float, z_alpha: float, z_power: float, r: float) -> tuple[float, float]:
        patients = (z_alpha + z_power) ** 2 * self.variance * (1 + r) ** 2 / (r * link**2)
        patients += z_alpha**2 / 2
        return patients * self.event_share, patients


def sizing_for(scale: Scale, row: Row, link: float, clustered: bool) -> Sizing:
    """`link` is the effect that the row's patients are believed to have had.

    In a chosen subgroup the control arm did badly by chance, so its risk is taken from that of
    both arms together and this effect.
    """
    treated, controls, variance = row["n"], row["n_control"], row["se"] ** 2
    events, patients = row["events"] + row["events_control"], treated + controls
    counts = [row["events"] + 0.5, row["events_control"] + 0.5]  # a half, in case there are none
    if scale.name == "rate_ratio":
        dispersion = max(variance / sum(1 / count for count in counts), 1)
        return _EventRates(events / (controls + treated * math.exp(link)), dispersion)
    if scale.name not in _TREATED_RISK or math.isnan(events):
        return _Normal(variance / (1 / treated + 1 / controls), events / patients)

    treated_risk = _TREATED_RISK[scale.name]
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        risk = (low + high) / 2
        other = treated_risk(risk, link)
        too_few = other < 0 or (other <= 1 and controls * risk + treated * other < events)
        low, high = (risk, high) if too_few else (low, risk)
    # Of clusters: the robust variance over that of as many independent patients.
    design_effect = (
        max(variance / _plain_variance(scale, counts, [treated, controls]), 1) if clustered else 1
    )
    if scale.name == "hazard_ratio":
        return _Schoenfeld(risk, design_effect)
    return _Proportions(risk, treated_risk, design_effect)


def _plain_variance(scale: Scale, events: list[float], sizes: list[float]) -> float:
    arms = [(count, size + 1 - count, size + 1) for count, size in zip(events, sizes, strict=True)]
    return {
        "hazard_ratio": sum(1 / yes for yes, _, _ in arms),
        "odds_ratio": sum(1 / yes + 1 / no for yes, no, _ in arms),
        "risk_ratio": sum(1 / yes - 1 / size for yes, _, size in arms),
        "risk_difference": sum(yes * no / size**3 for yes, no, size in arms),
    }[scale.name]
