"""The test of interaction of each factor, and the allowance for their number."""

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._stats.multiplicity import adjusted_p
from pyitr._stats.regression.model import independent_columns
from pyitr._stats.resampling import random_stream
from pyitr.forest._joint import JointEstimates


def adjusted_interactions(
    p: Floats, estimates: JointEstimates, tested: list[Integers], seed: int
) -> Floats:
    """`tested` has the subgroups that each p-value compares. Those that are NaN stay so."""
    adjusted, known = p.copy(), np.flatnonzero(~np.isnan(p))
    if len(known) > 1:
        whitened = [whitened_contrasts(estimates, tested[at]) for at in known]
        # A row of zeros stands for a test that is independent of all others.
        whitened = [it if len(it) else np.zeros((1, it.shape[1])) for it in whitened]
        contrasts = np.vstack(whitened)
        test_of = np.repeat(np.arange(len(known)), list(map(len, whitened)))
        correlation = estimates.steadied(contrasts @ estimates.covariance @ contrasts.T, test_of)
        np.fill_diagonal(correlation, 1)
        generator = random_stream(seed, "interaction tests")
        adjusted[known] = adjusted_p(p[known], correlation, generator, test_of=test_of)
    return adjusted


def whitened_contrasts(estimates: JointEstimates, rows: Integers) -> Floats:
    """Differences between these subgroups' effects, recombined to be independent with variance 1.

    Arms and subgroups go in the order of their estimates, in which their names have no say.
    """
    count, covariance, differences = estimates.members.count, estimates.covariance, []
    for arm in np.argsort(estimates.values[:, 0] + estimates.errors[:, 0]):
        values, errors = estimates.values[arm, rows], estimates.errors[arm, rows]
        ranked = np.argsort(values + errors)[: np.count_nonzero(~np.isnan(values))]
        known = arm * count + rows[ranked]
        places = (known[:, None] == np.arange(len(covariance))).astype(np.float64)
        differences.append(places[1:] - places[:1])
    contrasts = np.vstack(differences)
    variances = np.sum(contrasts @ covariance * contrasts, axis=1, keepdims=True)
    contrasts /= np.sqrt(variances).clip(1e-300)
    contrasts = contrasts[independent_columns(contrasts @ covariance @ contrasts.T)]
    return np.linalg.solve(np.linalg.cholesky(contrasts @ covariance @ contrasts.T), contrasts)
