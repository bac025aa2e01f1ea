"""The ways in which a covariate might modify the effect: slopes, cuts, levels and two-way boxes.

Each term is a function of a patient's cell in a small table, so its sum over any replicate comes
from that table's sums, which the core adds up for many replicates at once.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.covariates import Covariates
from pyitr._native import _tables

Singles = NDArray[np.float32]
Bins = NDArray[np.uint8]

_QUANTILES = np.arange(1, 20) / 20
_CLASSES_FOR_AT_MOST = {6: 10, 15: 6, math.inf: 4}
"""Boxes are cut at deciles, sextiles or quartiles: coarser as the covariates grow in number."""
_WIDTH = len(_QUANTILES) + 2  # the bins of an ordered covariate, and one for missing values
_CLIP = 3.0  # standard deviations, so that one wild value cannot steer a slope
_NEGLIGIBLE = 0.01
FEWEST_PATIENTS = 10
"""On each side of a cut or box. With fewer, its z is too far from normal to be compared."""


def as_singles(values: ArrayLike) -> Singles:
    """Replicates are in single precision, which halves their cost."""
    return np.asarray(values, dtype=np.float32)


@dataclass(frozen=True)
class TermTables:
    """Tables of one shape, each with the same number of terms."""

    bins: Bins
    """Rows by patients."""
    tables: NDArray[np.int32]
    """Two rows of `bins` for each table. A patient's cell is stride * first + second."""
    stride: int
    coding: Singles
    """Tables by terms by cells: the term's value for a patient in that cell."""
    covariates: Integers
    """For each table, the positions of the one or two covariates that it is made of."""
    sides: Singles | None = None
    """For boxes, of which `coding` is the products: covariates by sides of a split by bins."""

    def sums(self, values: np.ndarray, threads: int = 1, squared: bool = False) -> Singles:
        """Σ g(x) · value for each term g, or its square: tables by terms by replicates.

        `values` is replicates by patients.
        """
        rows = np.ascontiguousarray(values, dtype=np.float32)
        cells = self.coding.shape[2]
        by_cell = _tables.cell_sums(self.bins, self.tables, self.stride, cells, rows, threads)
        return (self.coding**2 if squared else self.coding) @ by_cell

    def combine(self, coefficients: np.ndarray) -> Floats:
        """Σ coefficient · g(x) for each patient. Tables that add next to nothing are skipped."""
        size, total = np.abs(coefficients).sum(axis=1), np.zeros(self.bins.shape[1])
        for table in np.flatnonzero(size > _NEGLIGIBLE * size.max(initial=0)):
            first, second = self.bins[self.tables[table]]
            total += (coefficients[table] @ self.coding[table]).take(self.stride * first + second)
        return total

    @cached_property
    def usable(self) -> Mask:
        """Tables by terms: those with enough patients on both sides."""
        n = self.bins.shape[1]
        indicators = self if self.stride else replace(self, coding=as_singles(self.coding > 0))
        inside = indicators.sums(np.ones((1, n)))[..., 0]
        return np.minimum(inside, n - inside) >= min(FEWEST_PATIENTS, max(n // 10, 1))


@dataclass(frozen=True)
class Binned:
    """Covariates in bins, with the terms of each. Term 0 is the slope, and the rest are cuts."""

    single: TermTables
    nominal: Mask
    """A category of three or more levels has no slope, and an indicator for each level."""
    classes: Bins
    """Covariates by patients: the coarse bin that boxes use, or a level's place by frequency."""
    class_count: int

    @classmethod
    def of(cls, covariates: Covariates) -> "Binned":
        count = len(covariates.specs)
        nominal = np.array([it.kind == "nominal" and len(it.levels) > 2 for it in covariates.specs])
        levels = (len(it.levels) for it in covariates.specs if it.kind == "nominal")
        width = max(_WIDTH, max(levels, default=0) + 1)
        class_count = next(it for most, it in _CLASSES_FOR_AT_MOST.items() if count <= most)
        bins, classes = np.empty((2, count, covariates.n), np.uint8)
        coding = np.zeros((count, width + 1, width), np.float32)
        for at, (spec, values) in enumerate(zip(covariates.specs, covariates.columns, strict=True)):
            if spec.precedence:
                places = np.full(len(spec.levels) + 1, np.nan)
                places[list(spec.precedence)] = range(len(spec.precedence))
                values = places[np.fmin(values, len(spec.levels)).astype(np.intp)]
            code = _code_levels if nominal[at] else _code_ordered
            bins[at], class_of_bin = code(values, coding[at], class_count)
            classes[at] = class_of_bin.take(bins[at])
        positions = np.arange(count)
        tables = np.column_stack([positions, positions]).astype(np.int32)
        family = TermTables(bins, tables, 0, coding, positions[:, None])
        return cls(family, nominal, classes, class_count)

    def slopes(self, chosen: Integers) -> Singles:
        """Covariates by patients."""
        coding, bins = self.single.coding, self.single.bins
        return np.take_along_axis(coding[chosen, 0], bins[chosen], axis=1)

    def boxes(self, chosen: Integers) -> TermTables:
        """For each pair of these covariates, each side of each split of one with the other's."""
        pairs = np.array(list(combinations(chosen, 2)), np.intp).reshape(-1, 2)
        classes, splits = np.arange(self.class_count), np.arange(self.class_count - 1)[:, None]
        sides = np.array([np.vstack([it, ~it]) for it in (classes <= splits, classes == splits)])
        # A covariate with fewer classes has fewer splits: the others hold everyone, or no one.
        highest = self.classes.max(axis=1) + self.nominal
        real = np.tile(highest[:, None] > splits.T, 2)
        sides = as_singles(sides[self.nominal.astype(np.intp)] & real[..., None])
        first, second = sides[pairs.T]
        both = first[:, :, None, :, None] * second[:, None, :, None, :]
        coding = both.reshape(len(pairs), real.shape[1] ** 2, self.class_count**2)
        return TermTables(
            self.classes, pairs.astype(np.int32), self.class_count, coding, pairs, sides
        )


def _code_ordered(values: Floats, coding: Singles, classes: int) -> tuple[Integers, Integers]:
    """Fills `coding`, and gives each patient's bin and each bin's class. Missing is the last."""
    missing, width = np.isnan(values), coding.shape[1]
    ordered = np.sort(values[~missing])
    # Each quantile moves to the nearest gap between values, so that a tie at either end has a cut.
    gaps = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    below = gaps if len(gaps) <= len(_QUANTILES) else _nearest(gaps, _QUANTILES * len(ordered))
    bins = np.searchsorted(ordered[below - 1], values)
    bins[missing] = width - 1
    count, class_of_bin = len(below) + 1, np.zeros(width, np.intp)
    if len(below):
        starts = np.append(0, below)
        standard = np.clip((ordered - ordered.mean()) / ordered.std(), -_CLIP, _CLIP)
        coding[0, :count] = np.add.reduceat(standard, starts) / np.diff(starts, append=len(ordered))
        coding[1:count, :count] = np.tri(count - 1, count)
        evenly = np.arange(1, classes) / classes * len(ordered)
        coarse = below if count <= classes else _nearest(below, evenly)
        class_of_bin[:count] = np.searchsorted(coarse, starts, side="right")
        class_of_bin[-1] = min(len(coarse) + 1, classes - 1)
    coding[-1, -1] = 1
    return bins, class_of_bin


def _nearest(candidates: Integers, targets: Floats) -> Integers:
    return np.unique(candidates[np.searchsorted((candidates[1:] + candidates[:-1]) / 2, targets)])


def _code_levels(values: Floats, coding: Singles, classes: int) -> tuple[Integers, Integers]:
    width = coding.shape[1]
    bins = np.fmin(values, width - 1).astype(np.intp)
    coding[1:] = np.eye(width)
    commonest_first = np.argsort(-np.bincount(bins, minlength=width), kind="stable")
    return bins, np.minimum(np.argsort(commonest_first), classes - 1)
