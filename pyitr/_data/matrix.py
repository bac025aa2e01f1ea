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
        own = (values == self.level).astype(np.float64) if self.kind == "level" else values
        return np.where(missing, self.fill, own) if missing.any() else own


@dataclass(frozen=True)
class ModelMatrix:
    """Numbers as they are, an indicator for each level but the first, and one for gaps.

    It has no intercept and no constant column.
    """

    terms: tuple[Term, ...]

    @classmethod
    def learn(cls, covariates: Covariates, by_precedence: bool = False) -> "ModelMatrix":
        """A penalised or selected fit depends on the reference level, and needs `by_precedence`."""
        pairs = enumerate(zip(covariates.specs, covariates.columns, strict=True))
        return cls(tuple(term for at, it in pairs for term in _terms(at, *it, by_precedence)))

    @property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    def matrix(self, covariates: Covariates) -> Floats:
        """Patients by terms, in column-major order."""
        matrix = np.empty((covariates.n, len(self.terms)), order="F")
        for index, term in enumerate(self.terms):
            matrix[:, index] = term.compute(covariates.columns[term.covariate])
        return matrix


def _terms(index: int, spec: Covariate, values: Floats, by_precedence: bool) -> list[Term]:
    missing = np.isnan(values)
    seen = values[~missing] if missing.any() else values
    if len(seen) == 0:
        return []
    terms = []
    if spec.kind != "numeric":
        shares = np.bincount(seen.astype(np.intp), minlength=len(spec.levels)) / len(seen)
        order = spec.precedence if by_precedence and spec.precedence else range(len(shares))
        terms = [
            Term(f"{spec.name}[{spec.levels[level]}]", index, "level", level, float(shares[level]))
            for level in [level for level in order if shares[level]][1:]
        ]
    elif seen.min() < seen.max():
        terms = [Term(str(spec.name), index, "value", fill=float(seen.mean()))]
    if len(seen) < len(values):
        terms.append(Term(f"{spec.name}[missing]", index, "missing"))
    return terms
