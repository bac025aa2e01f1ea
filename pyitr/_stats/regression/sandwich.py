"""Robust errors: each unit's influence on some coefficients, whose squares sum to the variance."""

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._stats.regression.model import Contributions, group_sums

_MOST_LEVERAGE = 0.9
"""Keeps the correction finite for a unit that alone determines a coefficient."""


def stratum_correction(parts: Contributions, strata: Integers, copies: Floats) -> Floats:
    """By patient: a stratum's intercept takes 1 / m of the residual variance of its m patients."""
    totals = np.maximum(np.bincount(strata, parts.variances), 1e-300)
    return 1 / np.sqrt(1 - np.minimum(parts.variances / copies / totals[strata], _MOST_LEVERAGE))


def cluster_correction(
    parts: Contributions, columns: Integers, clusters: Integers, strata: Integers | None
) -> tuple[Floats, Floats]:
    """Factors for the clusters' influence (clusters by `columns`), and each column's freedom.

    A fit is drawn towards each cluster, so with few of them the plain sandwich is too small. The
    factor is (1 - h)^(-1/2), where h is the cluster's leverage in the direction that matters to
    the coefficient (Bell and McCaffrey, 2002; Kauermann and Carroll, 2001). The degrees of
    freedom are Satterthwaite's: the effective number of clusters (Carter, Schnepel and
    Steigerwald, 2017), less the share that the fit uses. G equal clusters in two arms have G - 2.
    """
    weighted = parts.centred * parts.variances[:, None]
    inverse = np.linalg.pinv(weighted.T @ parts.centred, hermitian=True)
    count = int(clusters.max()) + 1
    strata = np.zeros_like(clusters) if strata is None else strata
    cells, cell_of = np.unique(strata * count + clusters, return_inverse=True)
    stratum_totals = np.maximum(np.bincount(strata, parts.variances), 1e-300)[cells // count]
    factors, freedom = np.ones((count, len(columns))), np.zeros(len(columns))
    for place, column in enumerate(columns):
        direction = parts.centred @ inverse[column]
        shares = np.bincount(clusters, parts.variances * direction**2)
        if not shares.any():
            continue
        pull = group_sums(weighted * direction[:, None], clusters)
        on_intercepts = np.bincount(cell_of, parts.variances * direction) ** 2 / stratum_totals
        explained = (pull @ inverse * pull).sum(axis=1) + np.bincount(cells % count, on_intercepts)
        leverage = explained / np.maximum(shares, 1e-300)
        factors[:, place] = 1 / np.sqrt(1 - np.minimum(leverage, _MOST_LEVERAGE))
        freedom[place] = shares.sum() * (shares @ (1 - leverage)) / (shares @ shares)
    return factors, freedom
