"""The fitted model with its resamples: all that is needed to judge a new patient."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._stats.levels import LEVEL
from pyitr._stats.scales.effect import t_quantile
from pyitr.harm._measures import Measure
from pyitr.harm._measures.measure import Intervals, Uncertainty, quadratic
from pyitr.harm._model.evidence import Evidence
from pyitr.harm._model.layout import Layout

STATUSES = ("at risk", "not flagged", "not at risk", "too few events")
AT_RISK, NOT_FLAGGED, NOT_AT_RISK, TOO_FEW = STATUSES
MAJORITY = 0.5
_ROWS_AT_ONCE = 1024
_CHUNK_ENTRIES = 1 << 17  # rows by fits at a time: they stay in the cache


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


@dataclass(frozen=True, kw_only=True)
class HarmModel:
    measure: Measure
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
    freedom: float = np.inf
    """Of `covariance`, if it is from clusters."""
    clears_below: float
    """A patient who is not flagged is "not at risk" if the score's upper limit is at most this."""

    def assess(self, basis: Floats, arm: int, intervals: Intervals | None = None) -> pd.DataFrame:
        """Effect, lower, upper, vote and status for each row; by default with Wald intervals."""
        sides = np.array(self.layout.sides(basis, arm))[..., self.chosen]
        score = self.measure.score(sides, self.beta[None], self.scatter)[:, 0]
        fit = Uncertainty(
            self.beta,
            self.covariance,
            intervals or self.wald,
            self.freedom,
            self.evidence.patients,
            self.scatter,
        )
        lower, upper = self.measure.limits(sides, fit)
        vote = self.share_flagged(basis, arm, self.draws.dense())
        if self.layout.shared:
            lower, upper = self.widen(lower, upper, self._scores(basis, arm, self.draws.dense()))
        few = self.evidence.too_few(self.measure, sides)
        if not self.measure.is_likelihood:  # a measurement that does not vary
            few |= upper - lower <= self.slack
        return self.answers(score, lower, upper, vote, few, self.evidence.unspanned(sides))

    @staticmethod
    def widen(lower: Floats, upper: Floats, draws: Iterable[Floats]) -> tuple[Floats, Floats]:
        """Limits that ignore the selection are too close, so the resamples' are taken in too."""
        ends = np.hstack([np.quantile(part, [LEVEL / 2, 1 - LEVEL / 2], axis=1) for part in draws])
        return np.minimum(lower, ends[0]), np.maximum(upper, ends[1])

    def answers(
        self, score: Floats, lower: Floats, upper: Floats, vote: Floats, few: Mask, blank: Mask
    ) -> pd.DataFrame:
        """In the user's units. A `blank` row is one about which the data say nothing at all."""
        measure = self.measure
        rules = {
            TOO_FEW: few | blank,
            AT_RISK: vote >= MAJORITY,
            NOT_AT_RISK: upper <= self.clears_below,
            NOT_FLAGGED: np.ones_like(few),
        }
        first = np.argmax(list(rules.values()), axis=0)
        return pd.DataFrame(
            {
                "effect": measure.effect(np.where(blank, measure.harmless, score)),
                "lower": measure.effect(np.where(blank, -measure.widest, lower)),
                "upper": measure.effect(np.where(blank, measure.widest, upper)),
                "vote": np.where(blank, MAJORITY, vote),
                "status": np.array(list(rules), dtype=object)[first],
            }
        )

    def unknown(self) -> pd.DataFrame:
        """The one-row answer for a patient unlike any in the analysis."""
        zero, yes = np.zeros(1), np.ones(1, dtype=np.bool_)
        return self.answers(zero, zero, zero, zero, yes, yes)

    def flags(self, basis: Floats, arm: int, coefficients: Floats) -> Iterator[Mask]:
        """Rows by fits, a few rows at a time: whether the effect is at or past the threshold."""
        least = self.measure.cut - self.slack
        return (scores >= least for scores in self._scores(basis, arm, coefficients))

    def share_flagged(self, basis: Floats, arm: int, coefficients: Floats) -> Floats:
        parts = self.flags(basis, arm, coefficients)
        counts = [part.view(np.uint8).sum(axis=1, dtype=np.uint32) for part in parts]
        return np.concatenate(counts) / len(coefficients)

    def wald(self, contrasts: Floats) -> tuple[Floats, Floats]:
        reach = t_quantile(self.freedom) * np.sqrt(
            np.maximum(quadratic(contrasts, self.covariance), 0)
        )
        return contrasts @ self.beta - reach, contrasts @ self.beta + reach

    def _scores(self, basis: Floats, arm: int, coefficients: Floats) -> Iterator[Floats]:
        step = max(1, _CHUNK_ENTRIES // len(coefficients))
        for first in range(0, max(len(basis), 1), _ROWS_AT_ONCE):
            sides = np.array(self.layout.sides(basis[first : first + _ROWS_AT_ONCE], arm))
            for part in range(0, max(sides.shape[1], 1), step):
                yield self.measure.score(sides[:, part : part + step], coefficients, self.scatter)
