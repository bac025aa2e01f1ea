"""Covariates as a model matrix, in which a missing value never costs a patient."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pyitr._data.columns import Floats
from pyitr._data.covariates import Covariate, Covariates


@dataclass(frozen=True)
class Term:
    """One column of the matrix."""

    name: str
    covariate: int
    kind: Literal["value", "level", "missing"]
    level: int = 0
    fill: float = 0.0
    """The mean among the patients analysed. It stands in for a missing or unseen value."""

    def compute(self, values: Floats) -> Floats:
        missing = np.isnan(values)
        if self.kind == "missing":
            return missing.astype(np.float64)
        return np.where(
            missing, self.fill, values == self.level if self.kind == "level" else values
        )


@dataclass(frozen=True)
class ModelMatrix:
    """Numbers as they are, an indicator for each level but the first, and one for gaps.

    It has no intercept and no constant column.
    """

    terms: tuple[Term, ...]

    @classmethod
    def learn(cls, covariates: Covariates) -> "ModelMatrix":
        pairs = enumerate(zip(covariates.specs, covariates.columns, strict=True))
        return cls(tuple(term for at, (spec, values) in pairs for term in _terms(at, spec, values)))

    @property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    def matrix(self, covariates: Covariates) -> Floats:
        """Patients by terms, in column-major order."""
        matrix = np.empty((covariates.n, len(self.terms)), order="F")
        for index, term in enumerate(self.terms):
            matrix[:, index] = term.compute(covariates.columns[term.covariate])
        return matrix


def _terms(index: int, spec: Covariate, values: Floats) -> list[Term]:
    seen = values[~np.isnan(values)]
    if len(seen) == 0:
        return []
    terms = []
    if spec.kind != "numeric":
        shares = np.bincount(seen.astype(np.intp)) / len(seen)
        terms = [
            Term(f"{spec.name}[{spec.levels[level]}]", index, "level", level, float(shares[level]))
            for level in np.flatnonzero(shares)[1:].tolist()
        ]
    elif seen.min() < seen.max():
        terms = [Term(str(spec.name), index, "value", fill=float(seen.mean()))]
    if len(seen) < len(values):
        terms.append(Term(f"{spec.name}[missing]", index, "missing"))
    return terms
