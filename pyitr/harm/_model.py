"""The fitted model with its resamples: all that is needed to judge a new patient."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, stdtrit

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._stats.levels import critical_value
from pyitr.harm._evidence import Evidence, quadratic
from pyitr.harm._layout import Layout
from pyitr.harm._scales import Scale

AT_RISK, NOT_AT_RISK, TOO_FEW = STATUSES = ("at risk", "not at risk", "too few events")
TAIL = 0.025
Z = critical_value(TAIL)
_CHUNK_ENTRIES = 1 << 18

Intervals = Callable[[Floats], tuple[Floats, Floats]]
"""The 95% limits of linear combinations of the chosen coefficients."""


@dataclass(frozen=True)
class Draws:
    """Coefficients of many fits. After selection most are zero, and those are not stored."""

    present: Integers | None
    values: Floats
    shape: tuple[int, int]

    @classmethod
    def of(cls, dense: Floats, sparse: bool) -> "Draws":
        present = np.flatnonzero(dense) if sparse else None
        return cls(present, dense[dense != 0] if sparse else dense, (len(dense), dense.shape[1]))

    def dense(self) -> Floats:
        if self.present is None:
            return self.values
        dense = np.zeros(self.shape)
        dense.flat[self.present] = self.values
        return dense


@dataclass(frozen=True)
class Model:
    scale: Scale
    layout: Layout
    chosen: Integers
    """The columns in the model. `beta`, `covariance` and `evidence` cover only these."""
    beta: Floats
    covariance: Floats
    evidence: Evidence
    draws: Draws
    scatter: Floats
    """Equally likely shifts of the log odds by confounders, over which a risk is averaged."""
    slack: float
    """A score this far below the threshold is at it, but for rounding."""

    def assess(self, basis: Floats, arm: int, intervals: Intervals | None = None) -> pd.DataFrame:
        """Effect, lower, upper, vote and status for each row; by default with Wald intervals."""
        sides = np.array(self.layout.sides(basis, arm))[..., self.chosen]
        score = self._score(sides, self.beta[None])[:, 0]
        lower, upper = self._limits(sides, intervals)
        vote = self.share_flagged(basis, arm, self.draws.dense())
        if self.layout.shared:
            lower, upper = self.widen(lower, upper, self._scores(basis, arm, self.draws.dense()))
        few = self.evidence.too_few(self.scale, sides)
        if self.scale.of_means:
            few |= upper - lower <= self.slack
        blank = self.evidence.unspanned(sides)
        return self.answers(score, lower, upper, vote, few, blank)

    @staticmethod
    def widen(lower: Floats, upper: Floats, draws: Iterable[Floats]) -> tuple[Floats, Floats]:
        """Limits that ignore the selection are too close, so the resamples' are taken in too."""
        ends = np.hstack([np.quantile(part, [TAIL, 1 - TAIL], axis=1) for part in draws])
        return np.minimum(lower, ends[0]), np.maximum(upper, ends[1])

    def answers(
        self, score: Floats, lower: Floats, upper: Floats, vote: Floats, few: Mask, blank: Mask
    ) -> pd.DataFrame:
        """In the user's units. A `blank` row is one about which the data say nothing at all."""
        scale = self.scale
        neutral = scale.cut if scale.single_arm else 0.0
        status = np.where(few | blank, 2, np.where(vote >= 0.5, 0, 1))
        return pd.DataFrame(
            {
                "effect": scale.effect(np.where(blank, neutral, score)),
                "lower": scale.effect(np.where(blank, -scale.widest, lower)),
                "upper": scale.effect(np.where(blank, scale.widest, upper)),
                "vote": np.where(blank, 0.5, vote),
                "status": np.array(STATUSES, dtype=object)[status],
            }
        )

    def unknown(self) -> pd.DataFrame:
        """The one-row answer for a patient unlike any in the analysis."""
        zero, yes = np.zeros(1), np.ones(1, dtype=np.bool_)
        return self.answers(zero, zero, zero, zero, yes, yes)

    def flags(self, basis: Floats, arm: int, coefficients: Floats) -> Iterator[Mask]:
        """Rows by fits, a few rows at a time: whether the effect is at or past the threshold."""
        least = self.scale.cut - self.slack
        return (scores >= least for scores in self._scores(basis, arm, coefficients))

    def share_flagged(self, basis: Floats, arm: int, coefficients: Floats) -> Floats:
        counts = [np.count_nonzero(part, axis=1) for part in self.flags(basis, arm, coefficients)]
        return np.concatenate(counts) / len(coefficients)

    def wald(self, contrasts: Floats, critical: Floats | float = Z) -> tuple[Floats, Floats]:
        reach = critical * np.sqrt(np.maximum(quadratic(contrasts, self.covariance), 0))
        return contrasts @ self.beta - reach, contrasts @ self.beta + reach

    def _scores(self, basis: Floats, arm: int, coefficients: Floats) -> Iterator[Floats]:
        step = max(1, _CHUNK_ENTRIES // len(coefficients))
        for first in range(0, max(len(basis), 1), step):
            sides = self.layout.sides(basis[first : first + step], arm)
            yield self._score(np.array(sides), coefficients)

    def _score(self, sides: Floats, coefficients: Floats) -> Floats:
        if self.scale.name == "risk_difference":
            return self._risk(sides[0] @ coefficients.T) - self._risk(sides[1] @ coefficients.T)
        return self._contrast(sides) @ coefficients.T

    def _contrast(self, sides: Floats) -> Floats:
        return self.scale.sign * (sides[0] - sides[1:].sum(axis=0))

    def _risk(self, eta: Floats) -> Floats:
        return sum((expit(eta + shift) for shift in self.scatter), np.zeros(1)) / len(self.scatter)

    def _limits(self, sides: Floats, intervals: Intervals | None) -> tuple[Floats, Floats]:
        variances = np.maximum(quadratic(sides, self.covariance), 1e-150)
        if self.scale.of_means:  # Welch's interval
            freedom = np.maximum(self.evidence.patients(sides) - 1, 1)
            welch = 1 / ((variances / variances.sum(axis=0)) ** 2 / freedom).sum(axis=0)
            return self.wald(self._contrast(sides), stdtrit(welch, 1 - TAIL))
        intervals = intervals or self.wald
        if self.scale.name != "risk_difference":
            return intervals(self._contrast(sides))
        # Newcombe's way to join the intervals of two risks.
        risks = self._risk(sides @ self.beta)
        lows, highs = (self._risk(end).reshape(2, -1) for end in intervals(np.vstack([*sides])))
        shared = quadratic(sides[0], self.covariance, sides[1]) / np.sqrt(variances.prod(axis=0))
        down, up = (
            np.sqrt(np.maximum(treated**2 + control**2 - 2 * shared * treated * control, 0))
            for treated, control in (
                (risks[0] - lows[0], highs[1] - risks[1]),
                (highs[0] - risks[0], risks[1] - lows[1]),
            )
        )
        return np.maximum(risks[0] - risks[1] - down, -1), np.minimum(risks[0] - risks[1] + up, 1)
