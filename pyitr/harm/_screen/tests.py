"""One-sided tests of many terms at once, on the data and on permutations.

Each gives normal scores: z such that 1 - Φ(z) is the term's mid-p value. Putting all terms on that
footing is what lets rare terms, which cannot reach a small p, cost the others next to nothing.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtr

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._native import _draws
from pyitr._stats.fisher import null_table
from pyitr.harm._numerics import divide, normal_score
from pyitr.harm._screen.pair import Pair, indicators
from pyitr.harm._screen.shuffle import Shuffle

Singles = NDArray[np.float32]

_NO_VARIANCE = 1e-9  # of the sum of squares: what is left when all of it cancels
_RATE_STEPS = 50  # the error of the rate falls by about its share of patients in each
_TERMS_AT_ONCE = 64
_TIME_POINTS = 32  # quantiles that stand for an arm's times at risk


class PermutationTest(Protocol):
    @property
    def observed(self) -> Floats:
        """Each term's normal score."""

    @property
    def p(self) -> Floats:
        """Two-sided, for the table."""

    def permuted(self, dealt: np.ndarray) -> Singles:
        """Terms by permutations, from units by permutations."""


@dataclass(frozen=True)
class ExactTest:
    """The hypergeometric mid-p value of the count under the drug (Lancaster, 1961)."""

    observed: Floats
    p: Floats
    """Fisher's exact test."""
    lists: tuple[NDArray[np.int32], NDArray[np.int32]]
    """Where each term's patients begin, and all of them."""
    scores: Singles
    """For each total that occurs, the normal scores of the counts 0, 1, ..., total."""
    starts: Integers
    """Where each term's own begin."""

    @classmethod
    def of(cls, pair: Pair) -> "ExactTest":
        treated = int(pair.treated.sum())
        counts = (pair.had @ pair.treated).astype(np.intp)
        totals, which = np.unique(np.diff(pair.had.indptr), return_inverse=True)
        tables = [null_table(total, treated, pair.n) for total in totals.tolist()]
        scores, fisher = (np.concatenate(part) for part in zip(*tables, strict=True))
        starts = (np.cumsum(totals + 1) - totals - 1)[which]
        cell = starts + counts
        lists = pair.had.indptr.astype(np.int32), pair.had.indices.astype(np.int32)
        return cls(scores[cell], fisher[cell], lists, scores.astype(np.float32), starts)

    def permuted(self, dealt: np.ndarray) -> Singles:
        counts = _draws.overlaps(*self.lists, dealt)
        scores = counts.view(
            np.float32
        )  # in place and in pieces: fresh memory would double the time
        for first in range(0, len(counts), _TERMS_AT_ONCE):
            terms = slice(first, first + _TERMS_AT_ONCE)
            self.scores.take(
                counts[terms] + self.starts[terms, None], out=scores[terms], mode="clip"
            )
        return scores


@dataclass(frozen=True)
class ScoreTest:
    """S = Σ (aᵢ - āₛ) uᵢ over units, standardised by its permutation moments within strata s.

    The residual is u = v - λ b: v is the weighted event, b the weighted exposure (1 without one)
    and λ the pooled risk or rate. Without weights, clusters or exposure, S is the numerator of the
    Cochran-Mantel-Haenszel test. Only v differs between terms, and it is sparse.
    """

    observed: Floats
    v: sparse.csr_array
    b: Singles
    rate: Singles
    mean: Singles
    precision: Singles
    """One over the standard deviation, or 0 if S cannot vary."""
    skewness: Singles

    @classmethod
    def of(cls, pair: Pair, shuffle: Shuffle, members: Mask) -> "ScoreTest":
        """Among the patients in `members`. The others are permuted too, with a residual of 0."""
        v, rate = _residuals(pair, members)
        v = v @ indicators(shuffle.unit)
        stratum, b = shuffle.stratum, np.bincount(shuffle.unit, pair.at_risk * members)
        centred = b - (np.bincount(stratum, b) / shuffle.sizes)[stratum]
        variance, third = _moments(v, rate, centred, shuffle)
        precision = divide(np.ones(1), np.sqrt(variance))
        skewness = third * precision**3

        contrast = shuffle.treated - shuffle.share[stratum]
        z = (v @ contrast - rate * (b @ contrast)) * precision
        if shuffle.by_time:
            z /= np.sqrt(_saturation(pair, members, rate))
        mean = v @ (shuffle.dealt / shuffle.sizes)[stratum]
        singles = (
            part.astype(np.float32) for part in (v, centred, rate, mean, precision, skewness)
        )
        return cls(normal_score(z, skewness), *singles)

    @property
    def p(self) -> Floats:
        return 2 * ndtr(-np.abs(self.observed))

    def permuted(self, dealt: np.ndarray) -> Singles:
        """Give it single precision to save a copy."""
        arms = dealt.astype(np.float32, copy=False)
        z = self.v @ arms
        z -= self.mean[:, None] + np.outer(self.rate, self.b @ arms)
        z *= self.precision[:, None]
        return normal_score(z, self.skewness[:, None])


def _residuals(pair: Pair, members: Mask) -> tuple[sparse.csr_array, Floats]:
    """v and λ.

    With exposure t, P(event) = 1 - exp(-λt), whose score for log λ is y λt / (1 - exp(-λt)) - λt.
    Its first part, v, returns the time after the event, when the patient was no longer at risk.
    Without that, a common event would seem more frequent in the arm with the shorter follow-up.
    """
    v = sparse.csr_array(pair.had * (pair.weights * members))
    v.eliminate_zeros()
    at_risk = np.full(1, pair.at_risk @ members)
    rate = divide(v.sum(axis=1), at_risk)
    if pair.exposure is None:
        return v, rate
    term, weights = np.repeat(np.arange(len(rate)), np.diff(v.indptr)), v.data
    time = pair.exposure[v.indices]
    for _ in range(_RATE_STEPS):
        expected = rate[term] * time
        v.data = weights * expected / -np.expm1(-expected)
        last, rate = rate, divide(v.sum(axis=1), at_risk)
        if np.allclose(last, rate, rtol=1e-4, atol=0):
            break
    return v, rate


def _saturation(pair: Pair, members: Mask, rate: Floats) -> Floats:
    """The variance of S under that model, over that of the permutations, which go by time alone.

    A patient's information is μ² / (exp(μ) - 1) with μ = λt. For a rare term it is μ.
    """
    arms = [members & pair.treated, members & ~pair.treated]
    if pair.exposure is None or not all(arm.any() for arm in arms):
        return np.ones(len(rate))
    information = []
    for arm in arms:
        points = np.quantile(pair.exposure[arm], (np.arange(_TIME_POINTS) + 0.5) / _TIME_POINTS)
        mean = np.outer(rate, points)
        each = divide(mean**2 * np.exp(-mean), -np.expm1(-mean))
        information.append(pair.at_risk[arm].sum() * each.sum(axis=1) / points.sum())
    # S = (1 - τ) Σ₁u - τ Σ₀u with Σu = 0, so its variance is I₁ I₀ / (I₁ + I₀).
    by_model = divide(information[0] * information[1], sum(information) ** 2)
    share = np.average(pair.treated, weights=pair.at_risk)
    return np.where(by_model > 0, by_model / (share * (1 - share)), 1)


def _moments(
    v: sparse.csr_array, rate: Floats, b: Floats, shuffle: Shuffle
) -> tuple[Floats, Floats]:
    """The variance and third central moment of a sum of u = v - λb, with b centred in strata.

    For m of n values drawn without replacement they are Σ(u - ū)² m(n - m) / (n(n - 1)) and
    Σ(u - ū)³ m(n - m)(n - 2m) / (n(n - 1)(n - 2)), and they add over strata.
    """
    stratum, n, m = shuffle.stratum, shuffle.sizes.astype(np.float64), shuffle.dealt
    second = divide(m * (n - m), n * (n - 1))
    third = second * divide(n - 2 * m, n - 2)
    by_stratum, squares = indicators(stratum), v.power(2)
    mean = v @ indicators(stratum, 1 / n[stratum])

    factor = second[stratum]
    whole = squares @ factor + rate**2 * (factor @ b**2)
    variance = whole - 2 * rate * (v @ (factor * b)) - mean.power(2) @ (second * n)

    # Σ(u - ū)³ = Σu³ - 3ū Σu² + 2nū³
    factor = third[stratum]
    cubes = v.power(3) @ factor - 3 * rate * (squares @ (factor * b))
    cubes += 3 * rate**2 * (v @ (factor * b**2)) - rate**3 * (factor @ b**3)
    mixed = (mean * (squares @ by_stratum)) @ third
    mixed -= 2 * rate * ((mean * (v @ indicators(stratum, b))) @ third)
    mixed += rate**2 * (mean @ (third * np.bincount(stratum, b**2)))
    third_moment = cubes - 3 * mixed + 2 * (mean.power(3) @ (third * n))
    return np.where(variance > _NO_VARIANCE * whole, variance, 0), third_moment
