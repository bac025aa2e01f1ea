"""The paper's two tests, and its tables of profiles."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from pyitr._data.columns import Floats, Mask
from pyitr._data.covariates import Covariate, Covariates
from pyitr._data.outcomes import is_binary

Test = tuple[float, float, float]
"""The statistic, its degrees of freedom and the two-sided p-value."""

_NO_TEST = (np.nan, np.nan, np.nan)
_PROFILE_COLUMNS = [
    *("comparison", "covariate", "level", "first", "first_sd", "second", "second_sd"),
    *("test", "statistic", "df", "p"),
]


def expected_counts(counts: ArrayLike) -> Floats:
    table = np.asarray(counts, dtype=np.float64)
    return np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)


def pearson(counts: ArrayLike) -> Test:
    """Two groups by levels, without continuity correction. A level that no one has is left out."""
    table = np.asarray(counts, dtype=np.float64)
    table = table[:, table.any(axis=0)]
    df = table.shape[1] - 1
    if df < 1 or not table.any(axis=1).all():
        return _NO_TEST
    expected = expected_counts(table)
    statistic = float(((table - expected) ** 2 / expected).sum())
    return statistic, df, float(special.chdtrc(df, statistic))


def welch(first: Floats, second: Floats) -> Test:
    """The sign is that of the second mean less the first, as in the paper."""
    sizes = np.array([len(first), len(second)])
    if sizes.min() < 2 or np.ptp(first) == np.ptp(second) == 0:
        return _NO_TEST
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    statistic = float((second.mean() - first.mean()) / np.sqrt(variances.sum()))
    df = float(1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum())
    return statistic, df, float(2 * special.stdtr(df, -abs(statistic)))


def profiles(covariates: Covariates, comparisons: dict[str, tuple[Mask, Mask]]) -> pd.DataFrame:
    """A row for each number (means) and for each level (shares), among those who have a value."""
    rows = []
    for comparison, groups in comparisons.items():
        for spec, values in zip(covariates.specs, covariates.columns, strict=True):
            first, second = (values[group & ~np.isnan(values)] for group in groups)
            numeric = spec.kind == "numeric" and not is_binary(values)
            found = _means(first, second) if numeric else _shares(spec, first, second)
            rows += [(comparison, spec.name, *row) for row in found]
    table = pd.DataFrame(rows, columns=_PROFILE_COLUMNS, dtype=object)
    return table.astype(dict.fromkeys([*_PROFILE_COLUMNS[3:7], *_PROFILE_COLUMNS[8:]], float))


def _means(first: Floats, second: Floats) -> list[tuple[Any, ...]]:
    return [(None, *_mean_and_sd(first), *_mean_and_sd(second), "Welch", *welch(first, second))]


def _mean_and_sd(values: Floats) -> tuple[float, float]:
    return (
        values.mean() if len(values) else np.nan,
        values.std(ddof=1) if len(values) > 1 else np.nan,
    )


def _shares(spec: Covariate, first: Floats, second: Floats) -> list[tuple[Any, ...]]:
    levels = spec.levels or (0, 1)
    counts = np.array(
        [np.bincount(codes.astype(np.intp), minlength=len(levels)) for codes in (first, second)]
    )
    shares = counts / np.array([[len(first) or np.nan], [len(second) or np.nan]])
    test = pearson(counts)
    shown = [1] if spec.kind == "numeric" else np.flatnonzero(counts.any(axis=0)).tolist()
    return [
        (str(levels[at]), shares[0, at], np.nan, shares[1, at], np.nan, "Pearson", *test)
        for at in shown
    ]
