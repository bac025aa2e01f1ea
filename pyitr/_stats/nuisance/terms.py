"""Chooses the terms of a nuisance model: strong effects are kept whole and the rest are shrunk.

Shrinking everything alike would leave part of a strong confounder in the estimate, and shrinking
nothing fails with 200 patients and 30 covariates.
"""

from dataclasses import dataclass, replace

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.covariates import Covariates
from pyitr._data.matrix import ModelMatrix
from pyitr._errors import InputError

MAX_TERMS = 5000
_STEP_QUANTILES = np.arange(1, 20) / 20
_CLIP = 5.0  # in standard deviations, so that one wild value cannot steer a fit
_FEWEST_PATIENTS = 10  # on each side of an unshrunk indicator
_MOST_TERMS_TO_PAIR = 100
_FALSE_SELECTION = 0.02
_MOST_STRONG_TERMS = 40


@dataclass(frozen=True)
class Basis:
    """Standardised design columns, indicators of `covariate <= cut`, and products of columns."""

    design: ModelMatrix
    centre: Floats
    scale: Floats
    steps: tuple[tuple[int, float], ...] = ()
    pairs: tuple[tuple[int, int], ...] = ()

    def matrix(self, covariates: Covariates) -> Floats:
        linear = _standardise(self.design.matrix(covariates), self.centre, self.scale)
        return self.extend(linear, covariates)

    def extend(self, linear: Floats, covariates: Covariates) -> Floats:
        steps = [covariates.columns[at] <= cut for at, cut in self.steps]
        pairs = [linear[:, a] * linear[:, b] for a, b in self.pairs]
        return np.column_stack([linear, *steps, *pairs]) if steps or pairs else linear


@dataclass(frozen=True)
class Terms:
    basis: Basis
    matrix: Floats
    strong: Mask
    """The columns that are not shrunk."""
    penalty: float
    """The ridge penalty of the others, in least squares; infinite if they carry nothing."""


class Candidates:
    """The terms that a model may use. Prepared once for all models of the same patients."""

    def __init__(self, covariates: Covariates) -> None:
        self.covariates = covariates
        design = ModelMatrix.learn(covariates)
        if len(design.terms) > MAX_TERMS:
            raise InputError(
                f"The covariates expand to {len(design.terms):,} model terms and the limit is "
                f"{MAX_TERMS:,}. Use fewer covariates, or group their levels."
            )
        raw = design.matrix(covariates)
        self.basis = Basis(design, raw.mean(axis=0), np.maximum(raw.std(axis=0), 1e-300))
        off_mode = np.minimum((raw > raw.min(axis=0)).sum(0), (raw < raw.max(axis=0)).sum(0))
        self.linear = _standardise(raw, self.basis.centre, self.basis.scale)
        self.steps: list[tuple[int, float]] = []
        self._bins: list[tuple[Integers, int]] = []
        for index, spec in enumerate(covariates.specs):
            if spec.kind != "nominal":
                self._add_steps(index, covariates.columns[index])
        self._paired = self.linear[:, : raw.shape[1] * (raw.shape[1] <= _MOST_TERMS_TO_PAIR)]
        squares = self._paired**2
        # A product that rests on a few patients would fit them and no one else.
        spread = (squares.T @ squares) ** 2 > 2 * _FEWEST_PATIENTS * ((squares**2).T @ squares**2)
        self._pairs = np.nonzero(np.triu(spread))
        derived = np.ones(len(self.steps) + len(self._pairs[0]), np.bool_)
        self.common = np.concatenate([off_mode >= _FEWEST_PATIENTS, derived])

    def _add_steps(self, index: int, values: Floats) -> None:
        seen = np.sort(values[~np.isnan(values)])
        cuts = np.unique(seen[(_STEP_QUANTILES * len(seen)).astype(int)]) if len(seen) else seen
        below = np.searchsorted(seen, cuts, side="right")
        cuts = cuts[np.minimum(below, len(seen) - below) >= _FEWEST_PATIENTS]
        if len(cuts):
            self.steps += [(index, cut) for cut in cuts.tolist()]
            self._bins.append((np.searchsorted(cuts, values).astype(np.uint8), len(cuts)))

    def products(self, vector: Floats, squared: bool = False) -> Floats:
        """The inner product of each candidate, or its square, with `vector`. None is built."""
        linear, paired = (it**2 if squared else it for it in (self.linear, self._paired))
        pairs = ((paired * vector[:, None]).T @ paired)[self._pairs]
        steps = [np.bincount(bins, vector, cuts)[:cuts].cumsum() for bins, cuts in self._bins]
        return np.concatenate([vector @ linear, *steps, pairs])

    def choose(self, responses: Floats, groups: Integers, rows: Mask, evidence: float) -> Terms:
        """Forward selection for `responses` (patients by responses) among `rows`.

        Each of `groups` has an intercept. The weak terms are used only if that raises the log
        marginal likelihood by `evidence`.
        """
        width, used = self.linear.shape[1], rows.astype(np.float64)
        room = self.products(used, squared=True)
        least_room = 1e-8 * room + 1e-12
        residuals = responses * used[:, None]
        fitted: list[Floats] = []

        def absorb(direction: Floats) -> None:
            for earlier in fitted:
                direction = direction - earlier * (earlier @ direction)
            direction = direction / np.linalg.norm(direction)
            fitted.append(direction)
            room[:] -= self.products(direction) ** 2
            residuals[:] -= np.outer(direction, direction @ residuals)

        for group in np.unique(groups[rows]):
            absorb(used * (groups == group))
        exhausted = 1e-20 * np.sum(residuals**2, axis=0) + 1e-300
        threshold = 2 * np.log(max(len(room), 1) * responses.shape[1] / _FALSE_SELECTION)
        chosen: list[int] = []
        while len(room) and len(chosen) < min(_MOST_STRONG_TERMS, rows.sum() // 10):
            variance = np.maximum(np.sum(residuals**2, axis=0), exhausted) / rows.sum()
            explained = np.max([self.products(r) ** 2 for r in (residuals / variance**0.5).T], 0)
            score = np.where(self.common & (room > least_room), explained, 0)
            score /= np.maximum(room, least_room)
            best = int(np.argmax(score))
            if score[best] < threshold:
                break
            chosen.append(best)
            column = self._basis_with([best]).extend(self.linear, self.covariates)
            absorb(used * column[:, min(best, width)])

        basis = self._basis_with(chosen)
        matrix = basis.extend(self.linear, self.covariates)
        strong = np.isin(np.arange(matrix.shape[1]), chosen) | (np.arange(matrix.shape[1]) >= width)
        weak = self.linear[:, ~strong[:width]] * used[:, None]
        overlap = np.array(fitted) @ weak
        gram = weak.T @ weak - overlap.T @ overlap
        penalty = best_penalty(
            gram, weak.T @ residuals, residuals, rows.sum() - len(fitted), evidence
        )
        return Terms(basis, matrix, strong, penalty)

    def _basis_with(self, chosen: list[int]) -> Basis:
        first_step = self.linear.shape[1]
        first_pair = first_step + len(self.steps)
        steps = tuple(self.steps[at - first_step] for at in chosen if first_step <= at < first_pair)
        left, right = self._pairs
        paired = [at - first_pair for at in chosen if at >= first_pair]
        pairs = tuple((int(left[at]), int(right[at])) for at in paired)
        return replace(self.basis, steps=steps, pairs=pairs)


def best_penalty(
    gram: Floats, products: Floats, residuals: Floats, freedom: int, evidence: float
) -> float:
    """The likeliest ridge penalty, or infinity if its log likelihood gains under `evidence`."""
    total = np.sum(residuals**2, axis=0)
    if len(gram) == 0 or freedom < 2 or not np.all(total > 1e-200):
        return np.inf
    spread, axes = np.linalg.eigh(gram)
    penalties = np.geomspace(0.1, 100 * freedom, 40)
    inflated = np.maximum(spread, 0) + penalties[:, None]
    left = 1 - (1 / inflated) @ (axes.T @ products) ** 2 / total
    gain = -freedom * np.log(np.maximum(left, 1e-12)).mean(axis=1) / 2
    gain -= np.log(inflated / penalties[:, None]).sum(axis=1) / 2
    return float(penalties[np.argmax(gain)]) if gain.max() > evidence else np.inf


def _standardise(raw: Floats, centre: Floats, scale: Floats) -> Floats:
    raw -= centre
    raw /= scale
    return np.clip(raw, -_CLIP, _CLIP, out=raw)
