"""The paper's tables of profiles: each covariate in two groups, with Welch's or Pearson's test."""

from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Mask
from pyitr._data.covariates import Covariate, Covariates
from pyitr._data.outcomes import is_binary
from pyitr._output.baseline import FEWEST_DESCRIBED
from pyitr._stats.tests import NO_TEST, pearson, welch

_PROFILE_COLUMNS = [
    *("comparison", "covariate", "level", "first", "first_sd", "second", "second_sd"),
    *("test", "statistic", "df", "p"),
]


def profiles(covariates: Covariates, comparisons: dict[str, tuple[Mask, Mask]]) -> pd.DataFrame:
    """A row for each number (means) and for each level (shares), among those who have a value.

    If a group has only one or two values, neither group is described: with the figures for all
    patients, the other group's would give those values away too.
    """
    rows = []
    for comparison, groups in comparisons.items():
        for spec, values in zip(covariates.specs, covariates.columns, strict=True):
            first, second = (values[group & ~np.isnan(values)] for group in groups)
            numeric = spec.kind == "numeric" and not is_binary(values)
            if any(0 < len(group) < FEWEST_DESCRIBED for group in (first, second)):
                found = [(None, *[np.nan] * 4, None, *NO_TEST)]
            else:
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


def standardised_differences(profiles: pd.DataFrame) -> pd.DataFrame:
    """The rows of GE against GI, largest first: (GI - GE) / root mean variance (Austin, 2009)."""
    rows = profiles[profiles["comparison"] == "GE vs GI"]
    variances = [
        (rows[f"{side}_sd"] ** 2).where(rows["test"] == "Welch", rows[side] * (1 - rows[side]))
        for side in ("first", "second")
    ]
    # A covariate that parts the groups completely has no spread within them, and comes first.
    rows = rows.assign(difference=(rows["second"] - rows["first"]) / np.sqrt(sum(variances) / 2))
    return rows.dropna(subset="difference").sort_values(
        "difference", key=abs, ascending=False, kind="stable"
    )
