"""Gower's scale, and the two medoids that split the good outcomes.

The dissimilarity of two patients is the mean, over the covariates that both have, of |x - y| /
range for a number or ordered level, and of 0 or 1 for equal or unequal levels (Gower, 1971).
A group's medoid is its member of least total dissimilarity (Kaufman and Rousseeuw, 1990).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.covariates import Covariate, Covariates
from pyitr._native import _medoids


@dataclass(frozen=True)
class GowerScale:
    """Each covariate's range among the patients who are clustered."""

    specs: tuple[Covariate, ...]
    low: Floats
    high: Floats

    @classmethod
    def learn(cls, covariates: Covariates) -> "GowerScale":
        values = np.array(covariates.columns)
        return cls(covariates.specs, np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1))

    @property
    def nominal(self) -> Mask:
        return np.array([spec.kind == "nominal" for spec in self.specs])

    def apply(self, columns: tuple[Floats, ...] | Floats) -> Floats:
        """Covariates by patients. A value beyond the range counts as the end of the range."""
        values, nominal = np.array(columns, dtype=np.float64, order="C"), self.nominal[:, None]
        low, high = self.low[:, None], self.high[:, None]
        np.clip(
            values, np.where(nominal, -np.inf, low), np.where(nominal, np.inf, high), out=values
        )
        values -= np.where(nominal, 0, low)
        values /= np.where(nominal | (high == low), 1, high - low)
        return values


@dataclass(frozen=True)
class MedoidPair:
    """All that is needed to place a new patient."""

    scale: GowerScale
    values: Floats
    """Covariates by side: E, then I."""

    def place(self, covariates: Covariates) -> tuple[Mask, Mask]:
        """Who is nearer to the medoid of I, and who shares no covariate with either medoid."""
        patients = self.scale.apply(covariates.columns)
        (to_e, shared_e), (to_i, shared_i) = (
            _medoids.distances(patients, medoid)
            for medoid in self.scale.apply(self.values).T.copy()
        )
        return to_e > to_i + _medoids.TIE, shared_e + shared_i == 0

    def table(self) -> pd.DataFrame:
        columns = {
            spec.name: values
            if spec.kind == "numeric"
            else [None if np.isnan(code) else spec.levels[int(code)] for code in values]
            for spec, values in zip(self.scale.specs, self.values, strict=True)
        }
        return pd.DataFrame(columns, index=pd.Index(["E", "I"], name="medoid"))


@dataclass(frozen=True)
class Split:
    medoids: MedoidPair
    medoid_rows: Integers
    ineffective: Mask
    """GI, among all the patients."""
    converged: bool


def split_good(covariates: Covariates, good: Mask, clustered: Mask) -> Split:
    """The paper's four steps. The clustered patients who are not good are the reference."""
    members = covariates.take(clustered)
    scale = GowerScale.learn(members)
    sides, medoids, converged = _medoids.split(
        scale.apply(members.columns), scale.nominal, good[clustered]
    )
    ineffective = np.zeros_like(good)
    ineffective[clustered] = sides
    rows = np.flatnonzero(clustered)[list(medoids)]
    pair = MedoidPair(scale, np.array(covariates.take(rows).columns))
    return Split(pair, rows, ineffective & good, converged)
