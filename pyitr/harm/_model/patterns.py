"""What the model is fitted to: each distinct pattern of arm, covariates and outcome, counted."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.covariates import Covariate, Covariates
from pyitr._data.hashes import distinct_rows
from pyitr._stats.regression.model import group_sums

CUT = "outcome above level"
"""The confounder that gives each cut of an ordered outcome its own intercept."""


@dataclass(frozen=True, kw_only=True)
class Patterns:
    """Each array has an entry for each row."""

    patient: Integers
    """The position in the trial of one patient who has the pattern."""
    covariates: Covariates
    confounders: Covariates
    arm: Integers
    y: Floats
    exposure: Floats
    """The time observed, on the scales of rates and hazards. Otherwise 1."""
    count: Floats
    """How many times the row occurs."""
    patients: Floats
    """How many patients it stands for: `count`, unless it sums up a group's person-time."""
    weight: Floats
    competing: Floats | None = None
    """1 for a competing event."""
    stratum: Integers | None = None
    unit: Integers | None = None
    """Rows of one unit are not independent: a cluster, or one patient's cuts."""
    clustered: bool = False
    robust: bool = False
    """Whether the design calls for a sandwich variance."""

    @property
    def copies(self) -> Floats:
        """How many independent copies there are of each unit, or of each row if it has none."""
        if self.unit is None:
            return self.count
        copies = np.ones(self.unit.max() + 1)
        if not self.clustered:
            copies[self.unit] = self.count
        return copies

    def by_unit(self, values: Floats) -> Floats:
        """Sums of rows of `values` (which include `count`), whose squares add up to a variance."""
        if self.unit is not None:
            order = np.argsort(self.unit, kind="stable")
            starts = np.searchsorted(self.unit[order], np.arange(self.unit.max() + 1))
            values = np.add.reduceat(values[order], starts)
        return values / np.sqrt(self.copies)[:, None]

    def take(self, rows: Mask | Integers) -> "Patterns":
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        taken: dict[str, Any]
        taken = {name: it[rows] for name, it in parts.items() if isinstance(it, np.ndarray)}
        if self.unit is not None:
            taken["unit"] = np.unique(taken["unit"], return_inverse=True)[1]
        covariates, confounders = self.covariates.take(rows), self.confounders.take(rows)
        return replace(self, covariates=covariates, confounders=confounders, **taken)

    def merge_alike(self, survival: bool = False) -> "Patterns":
        """By arm and cell, which lets the solver skip zeros, or for Cox's model by falling time."""
        keys = [self.arm, *self.covariates.columns, *self.confounders.columns]
        keys += [self.y, self.exposure, self.weight]
        keys += [it for it in (self.competing, self.unit) if it is not None]
        if survival:  # Efron's method counts the tied rows, so each event keeps its own.
            ended = self.y + (0 if self.competing is None else self.competing)
            keys.append(np.arange(1, len(ended) + 1) * ended)
        first, pattern = distinct_rows(keys)
        merged = replace(
            self.take(first),
            count=group_sums(self.count, pattern),
            patients=group_sums(self.patients, pattern),
        )
        if survival:
            return merged.take(np.argsort(-merged.exposure, kind="stable"))
        ranked = merged.covariates.by_rank()
        cells = (
            values if spec.kind == "nominal" or spec.pair else np.isnan(values)
            for spec, values in zip(ranked.specs, ranked.columns, strict=True)
        )
        # Numbered as they first occur, so that the levels' names have no say.
        codes = [pd.factorize(it)[0] for it in (merged.arm, *cells)]
        return merged.take(np.lexsort(codes[::-1]))

    def stack_cuts(self) -> "Patterns":
        """An ordered outcome as a yes-or-no row for each cut (Stram, Wei and Ware, 1988)."""
        rows, cuts = len(self.y), np.unique(self.y)[:-1] if np.ptp(self.y) else self.y[:1]
        whole = self if self.unit is not None else replace(self, unit=np.arange(rows))
        stacked = whole.take(np.repeat(np.arange(rows), len(cuts)))
        cut = np.tile(np.arange(len(cuts)), rows)
        spec = Covariate(CUT, "nominal", tuple(range(1, len(cuts) + 1)))
        return replace(
            stacked,
            y=(stacked.y > cuts[cut]).astype(np.float64),
            patients=stacked.patients / len(cuts),
            confounders=stacked.confounders
            + Covariates((spec,), (cut.astype(np.float64),), len(cut)),
            robust=True,
        )
