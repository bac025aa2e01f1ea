"""The exact null distribution of a 2 by 2 table with its margins fixed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri_exp

from pyitr._data.columns import Floats

_TIE = 1e-7  # tables this close in probability are equally likely, as in R's fisher.test
_MOST_TABULATED = 10_000  # events; for more, SciPy's search for the tails is quicker


class NullTable(NamedTuple):
    """By the count under the drug, from 0 to the total."""

    normal_scores: Floats
    """z such that 1 - Φ(z) is the one-sided mid-p value (Lancaster, 1961)."""
    fisher: Floats
    """The two-sided p of Fisher's exact test."""


def null_table(total: int, treated: int, n: int) -> NullTable:
    """For `total` events among `n` patients, of whom `treated` had the drug."""
    k = np.arange(max(0, total - (n - treated)), min(total, treated) + 1)
    j = k[1:].astype(np.float64)
    # P(K = j) / P(K = j - 1)
    ratios = (treated - j + 1) * (total - j + 1) / (j * (n - treated - total + j))
    log_chance = np.append(0, np.log(ratios).cumsum())
    log_chance -= log_chance.max()
    log_chance -= np.log(np.exp(log_chance).sum())
    # mid-p = P(K >= k) - P(K = k) / 2, taken from the nearer tail, where it is accurate.
    upper, lower = (
        tail + np.log1p(-np.exp(log_chance - tail) / 2)
        for tail in (
            np.logaddexp.accumulate(log_chance[::-1])[::-1],
            np.logaddexp.accumulate(log_chance),
        )
    )
    scores, fisher = np.zeros(total + 1), np.ones(total + 1)
    scores[k] = np.sign(upper - lower) * ndtri_exp(np.minimum(upper, lower))
    ranked = np.sort(log_chance)
    as_likely = np.searchsorted(ranked, log_chance + _TIE) - 1
    fisher[k] = np.minimum(np.exp(ranked).cumsum()[as_likely], 1)
    return NullTable(scores, fisher)


def fisher(counts: ArrayLike) -> float:
    """The two-sided p-value of Fisher's exact test. Rows are groups, and events come first."""
    table = np.rint(counts).astype(np.int64)
    total = int(table[:, 0].sum())
    if total <= _MOST_TABULATED:
        return float(null_table(total, int(table[0].sum()), int(table.sum())).fisher[table[0, 0]])
    from scipy.stats import fisher_exact

    return float(fisher_exact(table).pvalue)
