"""Allows for the number of interaction tests, gaining from their correlation."""

import numpy as np
from scipy import special

from pyitr._data.columns import Floats, Integers
from pyitr._stats.resampling import random_stream
from pyitr.subgroup._compare.estimates import JointEstimates

_DRAWS = 10_000
"""With the ratio below, an adjusted p-value near 0.05 is then within about 0.001."""


def adjusted_p(p: Floats, estimates: JointEstimates, tested: list[Integers], seed: int) -> Floats:
    """Westfall and Young's (1993) step-down minimum p, under the tests' joint normal law.

    `tested` has the subgroups that each p-value compares. If A_j is the event that test j is at
    least as small by chance, P(any A_j) = sum of P(A_j) * #(any A_j) / sum of #(A_j). The first
    factor is Bonferroni's and is exact, so the draws estimate only the overlap.
    """
    adjusted, largest = np.full(len(p), np.nan), 0.0
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    if len(order) < 2:
        return p.copy()
    statistics, freedom = _null_statistics(estimates, [tested[at] for at in order], seed)
    for rank, at in enumerate(order):
        critical = special.chdtri(freedom[rank:], p[at])
        beyond = statistics[rank:] >= critical[:, None]
        hits = np.count_nonzero(beyond)
        share = np.count_nonzero(beyond.any(axis=0)) / hits if hits else 1.0
        adjusted[at] = largest = min(1.0, max(largest, p[at] * len(beyond) * share, p[at]))
    return adjusted


def _null_statistics(
    estimates: JointEstimates, tested: list[Integers], seed: int
) -> tuple[Floats, Floats]:
    """Draws of each test's chi-square (tests by draws), and its degrees of freedom."""
    covariance = estimates.covariance(slice(None))
    whitened = [_whitened_contrasts(estimates, rows, covariance) for rows in tested]
    sizes = np.array([len(part) for part in whitened])
    contrasts, blocks = np.vstack(whitened), np.repeat(np.arange(len(tested)), sizes)
    correlation = estimates.steadied(contrasts @ covariance @ contrasts.T, blocks)
    np.fill_diagonal(correlation, 1)
    normal = random_stream(seed, "interaction tests").standard_normal((len(blocks), _DRAWS))
    squares = (np.linalg.cholesky(correlation) @ normal) ** 2
    return (blocks == np.arange(len(tested))[:, None]) @ squares, sizes.astype(np.float64)


def _whitened_contrasts(estimates: JointEstimates, rows: Integers, covariance: Floats) -> Floats:
    """Differences between these subgroups' effects, recombined to be independent with variance 1.

    If there are none, a row of zeros stands for a test that is independent of all others.
    """
    count, differences = estimates.values.shape[1], []
    for arm, values in enumerate(estimates.values):
        known = arm * count + rows[~np.isnan(values[rows])]
        places = (known[:, None] == np.arange(len(covariance))).astype(np.float64)
        differences.append(places[1:] - places[:1])
    contrasts = np.vstack(differences)
    variances, directions = np.linalg.eigh(contrasts @ covariance @ contrasts.T)
    kept = variances > 1e-10 * variances.max(initial=0)
    whitened = (directions[:, kept] / np.sqrt(variances[kept])).T @ contrasts
    return whitened if kept.any() else np.zeros((1, len(covariance)))
