"""The terms of the score, one encoding and one PCA for all trials, and the finished scorecard."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from pyitr._data.columns import Floats
from pyitr._data.covariates import Covariate, Covariates, read_like
from pyitr._data.matrix import ModelMatrix, Term
from pyitr.responders.scans import percent_change, read_changes, read_sizes

_VARIANCE_KEPT = 0.95
"""The share of the changes' variance that the components keep, unless `components=` is given."""


def read_visits(
    data: pd.DataFrame, sizes: Sequence[Hashable], changes: Sequence[Hashable]
) -> Covariates:
    """Percent change from baseline at each early visit. `sizes` starts with the baseline."""
    if sizes:
        start, *later = (read_sizes(data, name, "sizes") for name in sizes)
        columns = tuple(percent_change(start, np.column_stack(later)).T)
        names: Sequence[Hashable] = [f"% change at {name}" for name in sizes[1:]]
    else:
        columns, names = tuple(read_changes(data, name, "changes") for name in changes), changes
    return Covariates(tuple(Covariate(name, "numeric") for name in names), columns, len(data))


def term_in_words(term: Term, name: str, specs: Sequence[Covariate]) -> str:
    if term.kind == "level":
        return f"{name}: {specs[term.covariate].levels[term.level]}"
    return f"{name}: missing" if term.kind == "missing" else name


@dataclass(frozen=True)
class Predictors:
    """What is measured on a patient, each in its own units."""

    specs: tuple[Covariate, ...]
    sizes: tuple[Hashable, ...]
    changes: tuple[Hashable, ...]
    design: ModelMatrix
    """Over the covariates, followed by the visits."""

    @property
    def visits(self) -> list[int]:
        """Positions of the terms that are percent changes."""
        return [
            at
            for at, term in enumerate(self.design.terms)
            if term.covariate >= len(self.specs) and term.kind == "value"
        ]

    def read(self, data: pd.DataFrame) -> Covariates:
        return read_like(data, self.specs) + read_visits(data, self.sizes, self.changes)

    def readable(self, naming: Callable[[Hashable], str]) -> list[str]:
        """The terms' names for a reader."""
        visits = [f"% change at {naming(name)}" for name in self.sizes[1:]]
        names = [
            *(naming(spec.name) for spec in self.specs),
            *(visits or map(naming, self.changes)),
        ]
        return [
            term_in_words(term, names[term.covariate], self.specs) for term in self.design.terms
        ]

    def unscanned_note(self, patients: Covariates) -> tuple[str, ...]:
        visits = patients.columns[len(self.specs) :]
        count = int(np.isnan(visits).all(axis=0).sum()) if visits else 0
        note = (
            f"{count:,} patient(s) have no tumour change at any early visit, for want of a scan or "
            "of a baseline above 0. Their change is imputed."
        )
        return (note,) if count else ()

    def matrix(self, patients: Covariates) -> Floats:
        """A missed visit takes the patient's last change, which says more than the mean does."""
        matrix = self.design.matrix(patients)
        last = np.full(patients.n, np.nan)
        for at in self.visits:
            term = self.design.terms[at]
            seen = patients.columns[term.covariate]
            last = np.where(np.isnan(seen), last, seen)
            matrix[:, at] = term.compute(last)
        return matrix


@dataclass(frozen=True)
class Encoding:
    """The linear map from the terms to the columns on which the ridge penalty is even."""

    center: Floats
    basis: Floats
    """Terms by model columns. The principal components are the last columns."""
    loadings: Floats
    """Components by visits."""
    variance_shares: Floats

    @classmethod
    def learn(cls, terms: Predictors, matrix: Floats, components: int | None) -> "Encoding":
        visits = terms.visits
        basis = np.eye(matrix.shape[1])
        levels: dict[int, list[int]] = {}
        for at, term in enumerate(terms.design.terms):
            if term.kind == "value":
                basis[at, at] = 1 / matrix[:, at].std()
            elif term.kind == "level":
                levels.setdefault(term.covariate, []).append(at)
        for group in levels.values():
            # As if every level had an indicator, so the fit does not depend on which comes first.
            basis[np.ix_(group, group)] = np.linalg.cholesky(np.eye(len(group)) + 1)
        loadings, spreads, shares = _principal_components(matrix[:, visits], components)
        scores = np.zeros((len(basis), len(loadings)))
        scores[visits] = loadings.T / spreads
        basis = np.hstack([np.delete(basis, visits, axis=1), scores])
        return cls(matrix.mean(axis=0), basis, loadings, shares)

    def columns(self, matrix: Floats) -> Floats:
        return (matrix - self.center) @ self.basis

    def component_scores(self, matrix: Floats) -> Floats:
        return self.columns(matrix)[:, self.basis.shape[1] - len(self.loadings) :]

    def points(self, coefficients: Floats) -> Floats:
        """The same model as an intercept and points per unit of each term."""
        slopes = self.basis @ coefficients[1:]
        return np.append(coefficients[0] - self.center @ slopes, slopes)


@dataclass(frozen=True)
class Scorecard:
    terms: Predictors
    encoding: Encoding
    points: Floats
    cutoff: float

    def probability(self, matrix: Floats) -> Floats:
        return expit(self.points[0] + matrix @ self.points[1:])

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        probability = self.probability(self.terms.matrix(self.terms.read(data)))
        calls = {"probability": probability, "responder": probability > self.cutoff}
        return pd.DataFrame(calls, index=data.index)


def _principal_components(changes: Floats, count: int | None) -> tuple[Floats, Floats, Floats]:
    """Loadings, standard deviations and shares of the variance."""
    if changes.shape[1] == 0:
        return np.empty((0, 0)), np.empty(0), np.empty(0)
    _, singular, loadings = np.linalg.svd(changes - changes.mean(axis=0), full_matrices=False)
    # A component's sign is arbitrary: its largest loading is made positive.
    loadings *= np.sign(np.take_along_axis(loadings, np.abs(loadings).argmax(1)[:, None], 1))
    shares = singular**2 / np.sum(singular**2)
    if count is None:
        count = int(np.searchsorted(np.cumsum(shares), _VARIANCE_KEPT)) + 1
    count = min(count, int(np.sum(shares > 1e-12)))
    spreads = singular[:count] / np.sqrt(len(changes))
    return loadings[:count], spreads, shares[:count]
