"""Chooses the terms of a nuisance model: strong effects are kept whole and the rest are shrunk.

Shrinking everything alike would leave part of a strong confounder in the estimate, and shrinking
nothing fails with 200 patients and 30 covariates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.design import Design
from pyitr._stats.nuisance.groups import WithinTransform, intraclass_correlation
from pyitr._stats.nuisance.terms import Basis, CandidateTerms

NO_DESIGN = Design()
_FALSE_SELECTION = 0.02  # Bonferroni's bound on the chance of a strong term in pure noise
_MOST_STRONG_TERMS = 40
_PATIENTS_PER_STRONG_TERM = 10
_COLLINEAR = 1e-8  # the share of its sum of squares below which a term adds only round-off
_PENALTY_GRID = 40


@dataclass(frozen=True)
class SelectedTerms:
    """The columns of one model. It has no intercept."""

    matrix: Floats
    penalties: Floats
    """Each column's ridge penalty in least squares, and 0 for a strong one.

    In a model with variance function V, the same shrinkage takes this times the mean of V.
    """
    basis: Basis
    _places: Integers
    """Where in the basis each column is, but for the trailing ones that `_rotation` gives."""
    _rotation: Floats | None

    def ridge(self, strong: float, variance: float = 1.0) -> Floats:
        """The penalties for a model of this variance, with a small one for the strong terms."""
        return np.where(self.penalties == 0, strong, self.penalties * variance)

    def in_basis(self, coefficients: Floats) -> Floats:
        """Coefficients of `matrix` as those of `basis`, which new patients can be put in."""
        width = len(self.basis.centre)
        rows = width + len(self.basis.steps) + len(self.basis.pairs)
        whole = np.zeros((rows, coefficients.shape[1]))
        whole[self._places] = coefficients[: len(self._places)]
        if self._rotation is not None:
            whole[:width] += self._rotation @ coefficients[len(self._places) :]
        return whole


def choose_terms(
    candidates: CandidateTerms,
    responses: Floats,
    evidence: float,
    *,
    rows: Mask | None = None,
    arms: Integers | None = None,
    design: Design = NO_DESIGN,
    forced: Sequence[int] = (),
) -> SelectedTerms:
    """The terms that predict `responses` (patients by responses) among `rows`.

    Each arm and each stratum has an intercept. Strong terms are found by forward selection. The
    other linear terms share one ridge penalty, and are used only if that raises the log marginal
    likelihood by `evidence`. `forced` linear terms are strong whatever the data say.
    """
    used = np.ones(len(responses)) if rows is None else rows.astype(np.float64)
    intercepts = used[:, None] if arms is None else 1.0 * (arms[:, None] == np.unique(arms))
    within = WithinTransform(used, design.strata)
    fit = _ForwardSelection(candidates, responses, intercepts, within)
    if design.clusters is not None:
        # Noise terms that describe clusters would hide the correlation, and real terms that
        # describe patients reveal it: so it is measured both before and after they are chosen.
        correlation = intraclass_correlation(fit.residuals, used, design.clusters)
        fit.run()
        correlation = max(correlation, intraclass_correlation(fit.residuals, used, design.clusters))
        within = replace(within, clusters=design.clusters, correlation=correlation)
        fit = _ForwardSelection(candidates, responses, intercepts, within)
    fit.run()

    width, basis = candidates.linear.shape[1], candidates.basis_with(fit.chosen)
    strong = np.zeros(width, np.bool_)
    strong[[at for at in (*fit.chosen, *forced) if at < width]] = True
    derived = basis.derived(candidates.linear, candidates.covariates)
    places = np.append(np.flatnonzero(strong), width + np.arange(len(derived)))
    matrix = np.column_stack([candidates.linear[:, strong], *derived])
    weak = candidates.components
    if candidates.rotation is None and strong.any():
        weak = weak[:, ~strong]
    penalties = fit.penalties(weak, evidence)
    if penalties is None:
        return SelectedTerms(matrix, np.zeros(len(places)), basis, places, None)
    penalties = np.append(np.zeros(len(places)), penalties)
    if candidates.rotation is None:
        places = np.append(places, np.flatnonzero(~strong))
    return SelectedTerms(np.hstack([matrix, weak]), penalties, basis, places, candidates.rotation)


class _ForwardSelection:
    """Adds the candidate with the largest squared t statistic, (x'r)² / (σ² x̃'x̃), while it passes
    the risk inflation criterion (Foster and George, 1994). x̃ is x less its projection on the
    terms so far, and both x'r and x̃'x̃ are updated by Gram-Schmidt without building x."""

    def __init__(
        self,
        candidates: CandidateTerms,
        responses: Floats,
        intercepts: Floats,
        within: WithinTransform,
    ) -> None:
        self.candidates, self.within = candidates, within
        self.chosen: list[int] = []
        self.directions = np.empty((0, len(responses)))
        """An orthonormal basis of the terms so far."""
        self.residuals = within(responses)
        self.remaining = candidates.sums_of_squares(within.used)
        """x̃'x̃. With strata or clusters it is an upper bound for the steps and products."""
        self._least = _COLLINEAR * self.remaining + 1e-12
        if not within.is_identity:
            linear = within(candidates.linear)
            self.remaining[: linear.shape[1]] = np.einsum("ij,ij->j", linear, linear)
        self._products = np.zeros((len(self.remaining), responses.shape[1]))
        for column in intercepts.T:
            self._add(column)
        self._products = np.column_stack([self._products_with(it) for it in self.residuals.T])

    def run(self) -> None:
        count, patients = self._products.size, self.within.used.sum() - self.within.intercepts
        threshold = 2 * np.log(max(count, 1) / _FALSE_SELECTION)
        most = min(_MOST_STRONG_TERMS, patients // _PATIENTS_PER_STRONG_TERM)
        round_off = 1e-20 * np.sum(self.residuals**2, axis=0) + 1e-300
        while count and len(self.chosen) < most:
            variance = np.maximum(np.sum(self.residuals**2, axis=0), round_off) / patients
            explained = np.max(self._products**2 / variance, axis=1)
            eligible = self.candidates.common & (self.remaining > self._least)
            score = np.where(eligible, explained, 0) / np.maximum(self.remaining, self._least)
            best = int(np.argmax(score))
            if score[best] < threshold:
                break
            if self._add(self.candidates.column(best)):
                self.chosen.append(best)
            self.remaining[best] = 0

    def penalties(self, weak: Floats, evidence: float) -> Floats | None:
        """The ridge penalty of each of these columns, or None if they carry nothing."""
        plain = self.within.is_identity
        columns = weak if plain and self.within.used.all() else self.within(weak)
        gram, fitted = columns.T @ columns, self.directions @ columns
        freedom = int(self.within.used.sum()) - self.within.intercepts - len(self.directions)
        penalty = best_penalty(
            gram - fitted.T @ fitted, columns.T @ self.residuals, self.residuals, freedom, evidence
        )
        if np.isinf(penalty):
            return None
        if self.within.correlation == 0:
            return np.full(len(gram), penalty)
        # The model is fitted as if patients were independent. A term then seems to have more
        # information than it has, by its design effect, and its penalty must grow alike.
        apparent = np.sum(replace(self.within, correlation=0.0)(weak) ** 2, axis=0)
        return penalty * (apparent + 1e-12) / (np.diag(gram) + 1e-12)

    def _products_with(self, vector: Floats) -> Floats:
        return self.candidates.products(self.within.transposed(vector[:, None])[:, 0])

    def _add(self, column: Floats) -> bool:
        """False if the terms so far explain it."""
        direction = self.within(column[:, None])[:, 0]
        direction -= (self.directions @ direction) @ self.directions
        squares = direction @ direction
        if squares <= _COLLINEAR * (column @ column):
            return False
        direction /= np.sqrt(squares)
        products, slopes = self._products_with(direction), direction @ self.residuals
        self.directions = np.vstack([self.directions, direction])
        self.remaining -= products**2
        self._products -= np.outer(products, slopes)
        self.residuals -= np.outer(direction, slopes)
        return True


def best_penalty(
    gram: Floats, products: Floats, residuals: Floats, freedom: int, evidence: float
) -> float:
    """The likeliest ridge penalty λ, or infinity if its log likelihood gains under `evidence`.

    With coefficients N(0, σ²/λ) and σ² profiled out, the restricted log likelihood gains
    -f/2 log(1 - u'(G + λ)⁻¹u / r'r) - 1/2 log det(1 + G/λ), for G = X'X and u = X'r (Harville,
    1977).
    """
    total = np.sum(residuals**2, axis=0)
    if len(gram) == 0 or freedom < 2 or not np.all(total > 1e-200):
        return np.inf
    # The gain is about z²/2, with z the score test of no variance (Goeman and others, 2004).
    # Where z is short of that by a whole standard deviation, the eigenvalues are not worth having.
    excess = freedom * np.mean(np.sum(products**2, axis=0) / total) - np.trace(gram)
    spread = 2 * (np.sum(gram**2) - np.trace(gram) ** 2 / freedom)
    if excess < (np.sqrt(2 * evidence) - 1) * np.sqrt(max(spread, 0)):
        return np.inf
    eigenvalues, axes = np.linalg.eigh(gram)
    penalties = 0.1 * (1000 * freedom) ** np.linspace(0, 1, _PENALTY_GRID)
    inflated = np.maximum(eigenvalues, 0) + penalties[:, None]
    unexplained = 1 - (1 / inflated) @ (axes.T @ products) ** 2 / total
    gain = -freedom * np.log(np.maximum(unexplained, 1e-12)).mean(axis=1) / 2
    gain -= np.log(inflated / penalties[:, None]).sum(axis=1) / 2
    return float(penalties[np.argmax(gain)]) if gain.max() > evidence else np.inf
