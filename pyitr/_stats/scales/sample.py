"""The patients among whom an effect is estimated."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.design import Design
from pyitr._data.matrix import ModelMatrix
from pyitr._data.outcomes import Outcome
from pyitr._data.patients import MOST_LEVELS_AS_TERMS, Patients
from pyitr._stats.regression.model import group_sums

_SMALL_STRATUM = 50
"""An intercept for every m patients inflates a log odds ratio by about 1 / m: here 2%."""


@dataclass(frozen=True)
class Sample:
    outcome: Outcome
    arms: Arms
    design: Design
    adjust: Floats
    """Patients by terms, without an intercept."""
    balancing: Floats | None = None
    """One over the chance of the patient's arm, or of having an outcome. Errors are then robust."""
    counts: Floats | None = None
    """How many identical patients each row stands for."""
    small_strata: bool = False
    """Whether the whole trial has many small strata. Its subgroups keep its method."""

    @classmethod
    def of(cls, patients: Patients) -> "Sample":
        adjusted = patients.adjust.by_rank()
        adjust = ModelMatrix.learn(adjusted, by_precedence=True).matrix(adjusted)
        strata = patients.design.strata
        count = 0 if strata is None else int(strata.max(initial=0)) + 1
        return cls(
            patients.outcome,
            patients.arms,
            patients.design,
            adjust if adjust.size else np.empty((patients.n, 0)),
            counts=patients.counts,
            small_strata=count > max(MOST_LEVELS_AS_TERMS, patients.n / _SMALL_STRATUM),
        )

    @property
    def n(self) -> int:
        return len(self.arms.codes)

    @property
    def is_weighted(self) -> bool:
        return self.design.weights is not None or self.balancing is not None

    @cached_property
    def copies(self) -> Floats:
        return np.ones(self.n) if self.counts is None else self.counts

    @cached_property
    def patients(self) -> Floats:
        """By arm."""
        return group_sums(self.copies, self.arms.codes, len(self.arms.labels))

    @cached_property
    def weights(self) -> Floats:
        """Sampling and balancing weights together, with a mean of 1, times the counts."""
        weights = self.copies
        for part in (self.design.weights, self.balancing):
            if part is not None and self.n:
                weights = weights * part
                weights *= self.patients.sum() / weights.sum()
        return weights

    @property
    def effective_sizes(self) -> Floats:
        """By arm, (Σw)² / Σw² over the patients with an outcome (Kish, 1965)."""
        weights, codes, arms = self.weights * self.outcome.seen, self.arms.codes, self.arms.labels
        squares = np.bincount(codes, weights**2 / np.maximum(self.copies, 1e-300), len(arms))
        return np.bincount(codes, weights, len(arms)) ** 2 / np.maximum(squares, 1e-300)

    @property
    def usable(self) -> Mask:
        """Who has an outcome and a weight above 0."""
        usable = self.outcome.seen
        for part in (self.balancing, self.counts):
            if part is not None:
                usable &= part > 0
        return usable

    def take(self, rows: Mask | Integers) -> "Sample":
        if rows.dtype == np.bool_:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return Sample(
            self.outcome.take(rows),
            self.arms.take(rows),
            self.design.take(rows),
            self.adjust[rows],
            None if self.balancing is None else self.balancing[rows],
            None if self.counts is None else self.counts[rows],
            self.small_strata,
        )

    def for_competing_event(self) -> "Sample":
        """With the event of interest and the competing event exchanged."""
        outcome = self.outcome
        swapped = replace(outcome, event=outcome.competing, competing=outcome.event)
        return replace(self, outcome=swapped)
