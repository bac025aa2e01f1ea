"""The check of a split against later relapse, in its own arm and in the control arm."""

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Mask
from pyitr._stats.fisher import fisher
from pyitr._stats.tests import expected_counts, newcombe, pearson

CONTROL_GROUPS = ("CG like GE", "CG like GI")
_LARGE_COUNT = 5
"""Cochran's (1954) least expected count for Pearson's test."""


def sides(good: Mask, control_good: Mask | None, like_gi: Mask) -> dict[str, Mask]:
    """The good outcomes of each arm, by the medoid that they are nearer to."""
    groups = {"GE": good & ~like_gi, "GI": good & like_gi}
    if control_good is not None:
        groups |= zip(
            CONTROL_GROUPS, (control_good & ~like_gi, control_good & like_gi), strict=True
        )
    return groups


def relapse_table(relapse: Floats, groups: dict[str, Mask]) -> pd.DataFrame:
    """`n` counts the patients whose relapse is known."""
    rows = []
    for members in groups.values():
        values = relapse[members]
        n, relapsed = int((~np.isnan(values)).sum()), int((values == 1).sum())
        rows.append((n, relapsed, relapsed / n if n else np.nan, len(values) - n))
    index = pd.Index(list(groups), name="group")
    return pd.DataFrame(rows, index=index, columns=["n", "relapsed", "rate", "unknown"])


def gap_table(relapse: pd.DataFrame, selected: bool) -> pd.DataFrame:
    """The relapse rate on the side of I less that on the side of E.

    A gap that was selected for being large gets no interval, and no contrast with control.
    """
    n, relapsed = relapse["n"].to_numpy(), relapse["relapsed"].to_numpy()
    rows = {}
    for start in range(0, len(n), 2):
        pair = slice(start, start + 2)
        counts = np.column_stack([relapsed[pair], n[pair] - relapsed[pair]])
        gap, *interval = newcombe(relapsed[pair], n[pair])
        lower, upper = (np.nan, np.nan) if selected and start == 0 else interval
        chi2 = pearson(counts).statistic
        rows["control" if start else "treated"] = (gap, lower, upper, chi2, *_test(counts))
    if "control" in rows and not selected:
        difference = newcombe(relapsed, n, (-1, 1, 1, -1))
        rows["difference"] = (*difference, np.nan, None, np.nan)
    columns = ["gap", "lower", "upper", "chi2", "test", "p"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="arm"), columns)


def _test(counts: Floats) -> tuple[str | None, float]:
    """Pearson's p-value is far too small with few patients, so Fisher's then stands in."""
    if not counts.any(axis=1).all():
        return None, np.nan
    if expected_counts(counts).min() >= _LARGE_COUNT:
        return "Pearson", pearson(counts).p
    return "Fisher", fisher(counts)
