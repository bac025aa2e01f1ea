"""The cutoff of best F1, and how well a split into responders and others matches the truth."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Mask

STANDARD_CUTOFF = 0.5
CURVE_CUTOFFS = np.linspace(0, 1, 201)
_SAME_PROBABILITY = 1e-7
"""Closer probabilities differ only by the solver's rounding, so no cutoff goes between them."""


@dataclass(frozen=True)
class Sweep:
    """Every way to split the patients by `probability > cutoff`, from the highest cutoff down.

    F1 = 2 TP / (2 TP + FP + FN), and the AUC is the trapezoid under TP against FP, which is Mann
    and Whitney's statistic with ties counted as a half (Hanley and McNeil, 1982).
    """

    cutoffs: Floats
    lowest_called: Floats
    f1: Floats
    auc: float

    @classmethod
    def of(cls, probability: Floats, responded: Floats) -> "Sweep":
        """Needs a responder and a non-responder."""
        order = np.argsort(-probability)
        ranked = probability[order]
        below = np.append(ranked[1:], 0.0)
        ends = np.append(np.flatnonzero(ranked[:-1] - ranked[1:] > _SAME_PROBABILITY), -1)
        hits = np.cumsum(responded[order])[ends]
        called = ends % len(ranked) + 1
        false_alarms = called - hits
        area = np.diff(false_alarms, prepend=0) * (hits - np.diff(hits, prepend=0) / 2)
        return cls(
            cutoffs=(ranked[ends] + below[ends]) / 2,
            lowest_called=ranked[ends],
            f1=2 * hits / (called + hits[-1]),
            auc=float(area.sum() / (hits[-1] * false_alarms[-1])),
        )

    def curve(self) -> Floats:
        """F1 at each of `CURVE_CUTOFFS`."""
        return np.append(0.0, self.f1)[np.searchsorted(-self.lowest_called, -CURVE_CUTOFFS)]

    def best(self) -> tuple[float, float]:
        """The cutoff and its F1. Of tied cutoffs, the one nearest to the standard."""
        tied = self.cutoffs[self.f1 == self.f1.max()]
        return float(tied[np.argmin(np.abs(tied - STANDARD_CUTOFF))]), float(self.f1.max())


def agreement(called: Mask, responded: Floats) -> dict[str, float]:
    """The paper's measures, and F1. Its MSE is that of the 0/1 calls. NaN where undefined."""
    truth = responded == 1
    hits, right = np.sum(called & truth), np.sum(called == truth)
    return {
        "accuracy": _share(right, len(truth)),
        "mse": _share(len(truth) - right, len(truth)),
        "specificity": _share(right - hits, np.sum(~truth)),
        "precision": _share(hits, called.sum()),
        "recall": _share(hits, truth.sum()),
        "f1": _share(2 * hits, called.sum() + truth.sum()),
    }


def _share(part: float | np.integer, whole: float | np.integer) -> float:
    return float(part / whole) if whole else np.nan
