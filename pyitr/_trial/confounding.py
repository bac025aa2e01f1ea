"""What a reviewer asks of observational data: what weighting did, and what could undo it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Integers
from pyitr._stats.scales import Effect, Sample, Scale

OVERLAP_BINS = 25
_RARE_OUTCOME = 0.15  # below it, odds and hazard ratios are taken as risk ratios
_LOG_RISK_RATIO_PER_SD = 0.91  # half of Chinn's (2000) π / √3 for the log odds ratio


@dataclass(frozen=True, kw_only=True)
class Confounding:
    stated: bool
    """Whether the user gave the chances of each arm."""
    weighted: bool
    """Whether `.contrasts` are weighted. If not, weighting made no difference worth having."""
    overall: pd.DataFrame
    """Each arm's overall effect by analysis: "crude", "regression" on `adjust`, and "weighted"."""
    effective_sizes: tuple[float, ...]
    """By arm, (Σw)² / Σw² (Kish, 1965)."""
    overlap: Integers
    """Arms by equal bins from 0 to 1 of the chance of not getting control, before any exclusion."""
    risk: float
    """The share with an event in the control arm, or 1 if the outcome has no events."""
    spread: float
    """The standard deviation of the outcome."""

    @classmethod
    def of(
        cls,
        weighted: Sample,
        effects: dict[str, list[Effect]],
        *,
        stated: bool,
        is_used: bool,
        overlap: Integers,
        values: Floats,
    ) -> "Confounding":
        """`weighted` has the balancing weights, and `values` are the absolute outcomes."""
        return cls(
            stated=stated,
            weighted=is_used,
            overall=_overall_table(effects, weighted.arms),
            effective_sizes=tuple(weighted.effective_sizes.tolist()),
            overlap=overlap,
            risk=_control_risk(weighted),
            spread=max(float(np.nanstd(values)), 1e-300),
        )

    def e_values(
        self, scale: Scale, estimate: float, lower: float, upper: float
    ) -> tuple[float, float]:
        """For the estimate, and for the limit nearer to no effect: RR + √(RR (RR - 1)).

        A confounder needs risk ratios this large with both arm and outcome to explain the effect
        away (VanderWeele and Ding, 2017; the conversions to a risk ratio are their table 2).
        """
        ratios = np.abs(np.log(self._risk_ratios(scale, np.array([estimate, lower, upper]))))
        nearer = 0.0 if lower <= scale.no_effect <= upper else np.min(ratios[1:])
        ratio = np.exp([ratios[0], nearer])
        point, limit = ratio + np.sqrt(ratio * (ratio - 1))
        return float(point), float(limit)

    def _risk_ratios(self, scale: Scale, effects: Floats) -> Floats:
        if scale.name == "risk_difference":
            return np.maximum(1 + effects / max(self.risk, 1e-3), 1e-3)
        if not scale.is_ratio:
            return np.exp(np.clip(_LOG_RISK_RATIO_PER_SD * effects / self.spread, -100, 100))
        effects = np.clip(effects, 1e-12, 1e12)
        if self.risk < _RARE_OUTCOME or scale.name in ("risk_ratio", "rate_ratio", "mean_ratio"):
            return effects
        if scale.name == "hazard_ratio":
            return (1 - 0.5 ** np.sqrt(effects)) / (1 - 0.5 ** np.sqrt(1 / effects))
        return np.sqrt(effects)


def overlap_counts(chances: Floats, arms: Arms) -> Integers:
    bins = np.minimum((1 - chances[:, 0]) * OVERLAP_BINS, OVERLAP_BINS - 1).astype(np.intp)
    counts = np.bincount(arms.codes * OVERLAP_BINS + bins, None, len(arms.labels) * OVERLAP_BINS)
    return counts.reshape(-1, OVERLAP_BINS)


def _overall_table(effects: dict[str, list[Effect]], arms: Arms) -> pd.DataFrame:
    rows = [
        (analysis, label, effect.estimate, effect.lower, effect.upper, effect.p)
        for analysis, each in effects.items()
        for label, effect in zip(arms.labels[1:], each, strict=True)
    ]
    columns = ["analysis", "arm", "estimate", "lower", "upper", "p"]
    return pd.DataFrame(rows, columns=columns).set_index("analysis")


def _control_risk(sample: Sample) -> float:
    outcome = sample.outcome
    events = outcome.values if outcome.kind == "binary" else outcome.event
    rows = outcome.seen & (sample.arms.codes == 0)
    return 1.0 if events is None else float(events[rows].mean())
