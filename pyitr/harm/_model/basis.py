"""How the outcome may depend on the covariates: freely across cells, or through terms."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np

from pyitr._data.arguments import as_list, listing
from pyitr._data.columns import Floats, Integers, Label, plain
from pyitr._data.covariates import Covariate, Covariates
from pyitr._data.hashes import distinct_rows
from pyitr._data.matrix import ModelMatrix
from pyitr._errors import InputError
from pyitr._stats.regression.model import independent_columns

MAX_COEFFICIENTS = 500
MAX_CANDIDATES = 2000
MAX_ENTRIES = 200_000_000
_FEW_CELLS = 24


def check_candidates(terms: int) -> None:
    if terms > MAX_CANDIDATES:
        raise InputError(
            f"The covariates make {terms:,} terms and the limit is {MAX_CANDIDATES:,}. "
            "Name fewer covariates or interactions, or group their levels."
        )


def check_entries(rows: int, what: str, terms: int) -> None:
    if rows * terms > MAX_ENTRIES:
        raise InputError(
            f"{rows:,} {what} by {terms:,} terms is past the limit of {MAX_ENTRIES:,} entries. "
            f"Use fewer {what} or covariates."
        )


@dataclass(frozen=True)
class Cells:
    """The saturated model: a column for each combination of levels that occurs."""

    specs: tuple[Covariate, ...]
    values: Floats
    """Cells by covariates. Missing is a level, coded as infinity."""

    @classmethod
    def learn(cls, covariates: Covariates) -> "Cells":
        found = np.nan_to_num(_distinct(covariates)[0], nan=np.inf)
        return cls(covariates.specs, found[np.lexsort(found.T[::-1])] if found.size else found)

    @property
    def size(self) -> int:
        return len(self.values)

    def locate(self, covariates: Covariates) -> Integers:
        """Each patient's cell, or -1 if the analysis had no such patient."""
        found, kind = _distinct(covariates)
        cell_of = {tuple(values): cell for cell, values in enumerate(self.values.tolist())}
        cells = [cell_of.get(tuple(it), -1) for it in np.nan_to_num(found, nan=np.inf).tolist()]
        return np.array(cells, np.intp)[kind]

    def matrix(self, covariates: Covariates) -> Floats:
        return np.eye(self.size)[self.locate(covariates)]

    def levels(self) -> dict[Hashable, list[Label]]:
        pairs = zip(self.specs, self.values.T, strict=True)
        return {spec.name: [level_label(spec, value) for value in column] for spec, column in pairs}

    def factorial(self) -> tuple[list[str], Floats]:
        """The usual main effects and interactions, each as a combination of the columns."""
        raised = self.values > self.values.min(axis=0)
        order = np.argsort(raised.sum(axis=1), kind="stable")
        names = [
            ":".join(
                f"{spec.name}[{level_label(spec, value)}]"
                for spec, value, shown in zip(self.specs, self.values[at], raised[at], strict=True)
                if shown
            )
            for at in order
        ]
        has_term = ((self.values[:, None] == self.values[order]) | ~raised[order]).all(axis=2)
        return names, np.linalg.inv(has_term.astype(float))


def _distinct(covariates: Covariates) -> tuple[Floats, Integers]:
    """The combinations that occur, by covariates, and each patient's."""
    first, kind = distinct_rows(covariates.columns or [np.zeros(covariates.n)])
    return np.reshape(
        [values[first] for values in covariates.columns], (len(covariates.specs), len(first))
    ).T, kind


def level_label(spec: Covariate, value: float) -> Label:
    if not math.isfinite(value):
        return "missing"
    return plain(value) if spec.kind == "numeric" else spec.levels[int(value)]


@dataclass(frozen=True)
class LinearTerms:
    """An intercept, then standardised products of the design's columns."""

    specs: tuple[Covariate, ...]
    design: ModelMatrix
    factors: tuple[tuple[int, ...], ...]
    centre: Floats
    spread: Floats
    seen: tuple[Floats, ...] = ()
    """The levels that occur, for each covariate that has levels."""

    @classmethod
    def learn(
        cls,
        covariates: Covariates,
        patients: Floats,
        products: Sequence[Sequence[int]] = (),
        as_listed: bool = False,
    ) -> "LinearTerms":
        """A resample may leave a term undetermined, and which one follows from the terms' order and
        reference levels. So those are the canonical ones, unless `as_listed`."""
        terms = []
        for term in ModelMatrix.learn(covariates, by_precedence=not as_listed).terms:
            values = covariates.columns[term.covariate]
            mean = np.average(term.compute(values), weights=patients * ~np.isnan(values))
            terms.append(replace(term, fill=float(mean)))
        owned: list[list[int]] = [[] for _ in covariates.specs]
        for index, term in enumerate(terms):
            owned[term.covariate].append(index)
        wanted = len(terms) + sum(math.prod(len(owned[at]) for at in group) for group in products)
        check_candidates(wanted)
        check_entries(covariates.n, "rows", wanted)
        factors = [(), *((index,) for index in range(len(terms)))]
        factors += [found for group in products for found in product(*(owned[at] for at in group))]
        if not as_listed:
            ranks = [(covariates.specs[it.covariate].rank, at) for at, it in enumerate(terms)]
            factors.sort(key=lambda it: (len(it), sorted(ranks[at] for at in it)))
        size = len(factors)
        raw = cls(
            covariates.specs, ModelMatrix(tuple(terms)), (*factors,), np.zeros(size), np.ones(size)
        )
        matrix = raw.matrix(covariates)
        varies = np.ptp(matrix, axis=0) > 0
        centre = np.where(varies, patients @ matrix / patients.sum(), 0)
        spread = np.sqrt(patients @ (matrix - centre) ** 2 / patients.sum())
        seen = tuple(
            np.unique(values[~np.isnan(values) & (spec.kind != "numeric")])
            for spec, values in zip(covariates.specs, covariates.columns, strict=True)
        )
        return replace(raw, centre=centre, spread=np.where(varies, spread, 1), seen=seen)

    @property
    def size(self) -> int:
        return len(self.factors)

    def matrix(self, covariates: Covariates) -> Floats:
        columns = self.design.matrix(covariates)
        raw = np.array([columns[:, list(factors)].prod(axis=1) for factors in self.factors]).T
        return (raw - self.centre) / self.spread

    def factorial(self) -> tuple[list[str], Floats]:
        """Each term in its own units, as a combination of the columns."""
        names = self.design.names
        contrasts = np.diag(1 / self.spread)
        contrasts[0, 1:] = -self.centre[1:] / self.spread[1:]
        return [":".join(names[at] for at in factors) for factors in self.factors], contrasts

    def listed(self, covariates: Covariates, patients: Floats) -> tuple[list[str], Floats]:
        """As `factorial`, but in the user's order and against first levels, if none is aliased."""
        owners = (sorted(self.design.terms[at].covariate for at in it) for it in self.factors)
        products = sorted({tuple(it) for it in owners if len(it) > 1}, key=lambda it: (len(it), it))
        usual = LinearTerms.learn(covariates, patients, products, as_listed=True)
        columns = usual.matrix(covariates)
        gram = columns.T @ columns
        if usual.size != self.size or len(independent_columns(gram)) < self.size:
            return self.factorial()
        names, contrasts = usual.factorial()
        change = np.linalg.solve(gram, columns.T @ self.matrix(covariates))
        return names, contrasts @ np.where(np.abs(change) < 1e-9, 0, change)

    def covariates_in(self, columns: Integers) -> list[int]:
        terms = self.design.terms
        return sorted({terms[at].covariate for column in columns for at in self.factors[column]})


def choose_basis(
    covariates: Covariates, patients: Floats, interactions: Any, select: bool
) -> Cells | LinearTerms:
    """Saturated if asked for, or by default if the covariates make only a few cells."""
    levels = [len(np.unique(values[~np.isnan(values)])) for values in covariates.columns]
    pairs = zip(covariates.specs, levels, strict=True)
    if not select and all(spec.kind != "numeric" or count <= 2 for spec, count in pairs):
        few = len(levels) <= 1 or math.prod(max(count, 1) for count in levels) <= _FEW_CELLS
        if interactions is True or (interactions is None and few):
            return Cells.learn(covariates)
    return LinearTerms.learn(covariates, patients, _products(interactions, covariates.names))


def _products(interactions: Any, names: list[Hashable]) -> list[tuple[int, ...]]:
    if interactions is True:
        return list(combinations(range(len(names)), 2))
    found: set[tuple[int, ...]] = set()
    for entry in as_list(interactions or None):
        group = entry.split(":") if isinstance(entry, str) else as_list(entry)
        if any(name not in names for name in group) or len(set(group)) < 2:
            raise InputError(
                f"interactions: {entry!r} is not a product of covariates. Give True, False, or a "
                f'list such as ["a:b"] or [("a", "b")] with names from {listing(names)}.'
            )
        members = sorted({names.index(name) for name in group})
        for size in range(2, len(members) + 1):
            found.update(combinations(members, size))
    return sorted(found, key=lambda group: (len(group), group))
