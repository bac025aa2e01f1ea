"""Allows for the number of tests with jointly normal statistics, gaining from their correlation.

It is Westfall and Young's (1993) step-down minimum p, with weights (Hothorn, Bretz and Westfall,
2008). Tests are ranked by p / weight. Let A_k be the event that test k, of those from rank j on,
reaches test j's p / weight by chance. Then test j's adjusted p is

    P(any A_k) = Σ P(A_k) · #(any A_k) / Σ #(A_k).

The first factor is Bonferroni's and is exact, so the draws estimate only the tests' overlap.
"""

import numpy as np
from scipy import special

from pyitr._data.columns import Floats, Integers

DRAWS = 10_000
"""An adjusted p-value near 0.05 is then within about 0.001."""
_AS_GOOD_AS_ONE = 0.9995


def adjusted_p(
    p: Floats,
    correlation: Floats,
    generator: np.random.Generator,
    *,
    weights: Floats | None = None,
    test_of: Integers | None = None,
) -> Floats:
    """`correlation` is that of standard normal statistics under the null.

    Each is a one-sided test. Or `test_of` says which test each belongs to, and a test is then the
    chi-square of its own, which must be independent.
    """
    if len(p) < 2:
        return p.copy()
    weights = np.ones(len(p)) if weights is None else weights
    order = np.argsort(p / weights, kind="stable")
    p, weights = p[order], weights[order]
    # Drawn in the order of the ranks, so that the order in which the tests were given has no say.
    rank_of = np.argsort(order) if test_of is None else np.argsort(order)[test_of]
    ranked = np.argsort(rank_of, kind="stable")
    statistics = _normal_draws(correlation[np.ix_(ranked, ranked)], generator)
    if test_of is not None:
        freedom = np.bincount(rank_of)
        statistics = np.eye(len(p), dtype=np.float32)[rank_of[ranked]].T @ statistics**2

    adjusted, largest = np.ones(len(p)), 0.0
    for rank, at in enumerate(order):
        chances, overlap = np.minimum(p[rank] * weights[rank:] / weights[rank], 1), 1.0
        if chances.sum() * DRAWS >= 1:
            critical = (
                -special.ndtri(chances)
                if test_of is None
                else special.chdtri(freedom[rank:], chances)
            )
            beyond = statistics[rank:] >= critical.astype(np.float32)[:, None]
            if total := np.count_nonzero(beyond):
                overlap = float(np.count_nonzero(beyond.any(axis=0)) / total)
        largest = max(largest, p[rank], chances.sum() * overlap)
        if largest >= _AS_GOOD_AS_ONE:
            break
        adjusted[at] = largest
    return adjusted


def _normal_draws(correlation: Floats, generator: np.random.Generator) -> np.ndarray:
    """By the symmetric root, which a singular matrix has too."""
    values, vectors = np.linalg.eigh(correlation)
    root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
    return root.astype(np.float32) @ generator.standard_normal((len(root), DRAWS), np.float32)
