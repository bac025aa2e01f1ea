"""Textbook tests and intervals for two groups. All tests are two-sided."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pyitr._data.columns import Floats
from pyitr._stats.levels import Z


class Test(NamedTuple):
    statistic: float
    df: float
    p: float


class Interval(NamedTuple):
    """With 95% limits."""

    estimate: float
    lower: float
    upper: float


NO_TEST = Test(np.nan, np.nan, np.nan)


def welch(first: Floats, second: Floats) -> Test:
    """Welch's t test. The sign is that of the second mean less the first."""
    sizes = np.array([len(first), len(second)])
    if sizes.min() < 2 or np.ptp(first) == np.ptp(second) == 0:
        return NO_TEST
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    statistic = float((second.mean() - first.mean()) / np.sqrt(variances.sum()))
    df = float(satterthwaite(variances, sizes - 1))
    return Test(statistic, df, float(2 * special.stdtr(df, -abs(statistic))))


def satterthwaite(variances: Floats, freedom: ArrayLike) -> Floats:
    """The degrees of freedom of a sum of independent variances, along the first axis."""
    return 1 / ((variances / variances.sum(axis=0)) ** 2 / freedom).sum(axis=0)


def expected_counts(counts: ArrayLike) -> Floats:
    table = np.asarray(counts, dtype=np.float64)
    return np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)


def pearson(counts: ArrayLike) -> Test:
    """Groups by levels, without continuity correction. A level that no one has is left out."""
    table = np.asarray(counts, dtype=np.float64)
    table = table[:, table.any(axis=0)]
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    if df < 1 or not table.any(axis=1).all():
        return NO_TEST
    expected = expected_counts(table)
    statistic = float(((table - expected) ** 2 / expected).sum())
    return Test(statistic, df, float(special.chdtrc(df, statistic)))


def cochran_q(links: Floats, variances: Floats) -> Floats:
    """The p-value that independent estimates, along the last axis, have one mean (Cochran, 1954).

    Q = Σ w (θ - θ̄)², with w = 1 / variance. Estimates that are NaN are left out.
    """
    known = np.isfinite(links + variances)
    weights, links = np.where(known, 1 / variances, 0), np.where(known, links, 0)
    mean = np.sum(weights * links, axis=-1) / np.maximum(weights.sum(axis=-1), 1e-300)
    q, freedom = np.sum(weights * (links - mean[..., None]) ** 2, axis=-1), known.sum(axis=-1) - 1
    return special.chdtrc(np.where(freedom > 0, freedom, np.nan), q)


def wilson(events: ArrayLike, n: ArrayLike) -> tuple[Floats, Floats]:
    """The 95% score limits of each proportion (Wilson, 1927)."""
    count, size = np.asarray(events, dtype=np.float64), np.asarray(n, dtype=np.float64)
    centre = (count + Z**2 / 2) / (size + Z**2)
    half = Z * np.sqrt(count * (1 - count / np.maximum(size, 1)) + Z**2 / 4) / (size + Z**2)
    return np.maximum(centre - half, 0), np.minimum(centre + half, 1)


def newcombe(events: ArrayLike, n: ArrayLike, signs: ArrayLike = (-1, 1)) -> Interval:
    """A signed sum of proportions, with limits from Wilson's (Newcombe, 1998, method 10)."""
    if not np.all(n):
        return Interval(np.nan, np.nan, np.nan)
    rates, added = np.divide(events, n), np.asarray(signs) > 0
    lower, upper = wilson(events, n)
    total = float(rates @ np.asarray(signs))
    below = float(np.linalg.norm(np.where(added, rates - lower, upper - rates)))
    above = float(np.linalg.norm(np.where(added, upper - rates, rates - lower)))
    return Interval(total, total - below, total + above)
