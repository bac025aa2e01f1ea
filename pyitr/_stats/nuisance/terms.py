"""The terms that a nuisance model may use: covariates, steps in them and products of two."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.covariates import Covariates
from pyitr._data.matrix import ModelMatrix
from pyitr._errors import InputError
from pyitr._stats.resampling import random_stream

MAX_TERMS = 5000
MOST_COMPONENTS = 1000
"""Shrunk terms enter through at most so many principal directions: a fit costs their cube."""
_STEP_QUANTILES = np.arange(1, 20) / 20
_BINS = len(_STEP_QUANTILES) + 1
_CLIP = 5.0  # in standard deviations, so that one wild value cannot steer a fit
_FEWEST_PATIENTS = 10  # on each side of an unshrunk indicator
_MOST_TERMS_TO_PAIR = 100  # beyond that, the products would cost more than all the rest
_VALUES_IN_CACHE = 2**16


@dataclass(frozen=True)
class Basis:
    """Standardised design columns, indicators of `covariate <= cut`, and products of columns."""

    design: ModelMatrix
    centre: Floats
    scale: Floats
    steps: tuple[tuple[int, float], ...] = ()
    pairs: tuple[tuple[int, int], ...] = ()

    def matrix(self, covariates: Covariates) -> Floats:
        linear = np.clip((self.design.matrix(covariates) - self.centre) / self.scale, -_CLIP, _CLIP)
        return np.column_stack([linear, *self.derived(linear, covariates)])

    def derived(self, linear: Floats, covariates: Covariates) -> list[Floats]:
        """The steps, then the products."""
        steps = [(covariates.columns[at] <= cut).astype(float) for at, cut in self.steps]
        return steps + [linear[:, a] * linear[:, b] for a, b in self.pairs]


class CandidateTerms:
    """Prepared once for all models of the same patients.

    Candidates are numbered: the linear terms, then the steps, then the products.
    """

    def __init__(self, covariates: Covariates) -> None:
        self.covariates = covariates = covariates.by_rank()
        design = ModelMatrix.learn(covariates, by_precedence=True)
        if len(design.terms) > MAX_TERMS:
            raise InputError(
                f"The covariates expand to {len(design.terms):,} model terms and the limit is "
                f"{MAX_TERMS:,}. Use fewer covariates, or group their levels."
            )
        values = design.matrix(covariates)
        lowest, highest = values.min(axis=0), values.max(axis=0)
        above, below = _count(values > lowest), _count(values < highest)
        centre = values.mean(axis=0)
        values -= centre
        scale = np.maximum(np.sqrt(np.einsum("ij,ij->j", values, values) / len(values)), 1e-300)
        values /= scale
        self.basis = Basis(design, centre, scale)
        self.standardised = values
        wild = np.any(np.maximum(highest - centre, centre - lowest) > _CLIP * scale)
        self.linear = np.clip(values, -_CLIP, _CLIP) if wild else values
        self._steps = _Steps(covariates)
        self._paired = self.linear[:, : values.shape[1] * (values.shape[1] <= _MOST_TERMS_TO_PAIR)]
        squares = self._paired**2
        second, fourth = squares.T @ squares, np.square(squares, out=squares).T @ squares
        # A product that rests on a few patients would fit them and no one else. Kish's effective
        # number of patients behind z is (Σz²)² / Σz⁴.
        spread = np.triu(second**2 > 2 * _FEWEST_PATIENTS * fourth)
        # The square of an indicator is the same term again, but so small that any ridge loses it.
        spread[np.diag_indices(len(spread))] &= (above + below > len(values))[: len(spread)]
        self._pairs = np.nonzero(spread)
        self._pair_squares = second[self._pairs]
        derived = np.ones(len(self._steps.cuts) + len(self._pair_squares), np.bool_)
        self.common: Mask = np.concatenate([np.minimum(above, below) >= _FEWEST_PATIENTS, derived])
        """The candidates that rest on enough patients to be fitted without shrinkage."""

    def products(self, vector: Floats) -> Floats:
        """The inner product of each candidate with `vector`. No candidate is built."""
        width = self._paired.shape[1]
        gram, step = np.zeros((width, width)), max(_VALUES_IN_CACHE // max(width, 1), 1000)
        for start in range(0, len(vector), step):
            block = self._paired[start : start + step]
            gram += (block * vector[start : start + step, None]).T @ block
        return np.concatenate(
            [vector @ self.linear, self._steps.products(vector), gram[self._pairs]]
        )

    def sums_of_squares(self, used: Floats) -> Floats:
        """Of each candidate, over the patients for whom `used` is 1."""
        if used.all():
            linear = np.einsum("ij,ij->j", self.linear, self.linear)
            return np.concatenate([linear, self._steps.counts, self._pair_squares])
        squares = self._paired**2 * used[:, None]
        pairs = (squares.T @ squares)[self._pairs]
        return np.concatenate([used @ self.linear**2, self._steps.products(used), pairs])

    def column(self, candidate: int) -> Floats:
        if candidate < self.linear.shape[1]:
            return self.linear[:, candidate]
        return self.basis_with([candidate]).derived(self.linear, self.covariates)[0]

    def basis_with(self, chosen: list[int]) -> Basis:
        """All linear terms, and the steps and products among `chosen`."""
        first_step = self.linear.shape[1]
        first_pair = first_step + len(self._steps.cuts)
        steps = [at - first_step for at in chosen if first_step <= at < first_pair]
        pairs = [at - first_pair for at in chosen if at >= first_pair]
        left, right = self._pairs
        return replace(
            self.basis,
            steps=tuple(
                (int(self._steps.covariate[at]), float(self._steps.cuts[at])) for at in steps
            ),
            pairs=tuple((int(left[at]), int(right[at])) for at in pairs),
        )

    @cached_property
    def rotation(self) -> Floats | None:
        """For a wide table X, orthonormal columns Q such that X Q can stand for X in a ridge fit.

        A ridge solution lies in the span of the rows of X, so with more terms than patients the
        fit is exactly that on n columns (Hastie and Tibshirani, 2004). If both exceed the limit, Q
        spans the leading principal directions (Halko, Martinsson and Tropp, 2011, algorithm 4.3).
        """
        n, width = self.linear.shape
        if width <= min(n, MOST_COMPONENTS):
            return None
        span = self.linear.T
        if n > MOST_COMPONENTS:
            start = random_stream(0, "principal directions").normal(size=(width, MOST_COMPONENTS))
            span = span @ (self.linear @ start)
        return np.asarray(np.linalg.qr(span)[0], np.float64)

    @cached_property
    def components(self) -> Floats:
        return self.linear if self.rotation is None else self.linear @ self.rotation


class _Steps:
    """Indicators of `covariate <= cut` at its twentieths, held as the bin of each patient."""

    def __init__(self, covariates: Covariates) -> None:
        ordered = [at for at, spec in enumerate(covariates.specs) if spec.kind != "nominal"]
        self._width = max(1, min(_VALUES_IN_CACHE // max(covariates.n, 1), len(ordered)))
        self._blocks: list[Integers] = []
        cuts, seen = [np.empty((0, _BINS - 1))], [np.empty(0, np.intp)]
        for start in range(0, len(ordered), self._width):
            values = np.array([covariates.columns[at] for at in ordered[start:][: self._width]])
            seen.append(covariates.n - _count(np.isnan(values).T))
            places = (seen[-1][:, None] * _STEP_QUANTILES).astype(np.intp)
            cuts.append(np.take_along_axis(np.sort(values), places, axis=1))
            met = np.zeros(values.shape, np.uint8)
            for cut in cuts[-1].T:
                met += (values <= cut[:, None]).view(np.uint8)
            last_bins = _BINS * np.arange(1, len(values) + 1) - 1
            self._blocks.append((last_bins[:, None] - met).ravel())
        every_cut, below = np.vstack(cuts), self._sums_below(None)
        self._kept = np.minimum(below, np.concatenate(seen)[:, None] - below) >= _FEWEST_PATIENTS
        self._kept[:, 1:] &= every_cut[:, 1:] > every_cut[:, :-1]
        self.covariate = np.array(ordered, np.intp)[np.nonzero(self._kept)[0]]
        self.cuts, self.counts = every_cut[self._kept], below[self._kept]

    def products(self, vector: Floats) -> Floats:
        return self._sums_below(np.tile(vector, self._width))[self._kept]

    def _sums_below(self, tiled: Floats | None) -> Floats:
        """Covariates by cuts: the sum of `tiled`, or else the count, at or below each cut."""
        sums: list[np.ndarray] = [np.empty(0)]
        for bins in self._blocks:
            length = (bins[-1] // _BINS + 1) * _BINS
            sums.append(np.bincount(bins, None if tiled is None else tiled[: len(bins)], length))
        return np.concatenate(sums).reshape(-1, _BINS).cumsum(axis=1)[:, :-1]


def _count(flags: Mask) -> Integers:
    """By column. Summing bytes is several times quicker than summing booleans."""
    return flags.view(np.uint8).sum(axis=0, dtype=np.uint32).astype(np.intp)
