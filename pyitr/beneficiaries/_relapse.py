"""The check of a split against later relapse, in its own arm and in the control arm."""

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Mask
from pyitr._stats.levels import critical_value
from pyitr.beneficiaries._comparisons import expected_counts, pearson

CONTROL_GROUPS = ("CG like GE", "CG like GI")
_Z = critical_value(0.025)
_LARGE_COUNT = 5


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
        gap, *interval = _contrast(relapsed[pair], n[pair], np.array([-1, 1]))
        lower, upper = (np.nan, np.nan) if selected and start == 0 else interval
        chi2 = pearson(counts)[0]
        rows["control" if start else "treated"] = (gap, lower, upper, chi2, *_test(counts))
    if "control" in rows and not selected:
        difference = _contrast(relapsed, n, np.array([-1, 1, 1, -1]))
        rows["difference"] = (*difference, np.nan, None, np.nan)
    columns = ["gap", "lower", "upper", "chi2", "test", "p"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="arm"), columns)


def _test(counts: Floats) -> tuple[str | None, float]:
    """Pearson's p-value is far too small with few patients, so Fisher's then stands in."""
    if not counts.any(axis=1).all():
        return None, np.nan
    if expected_counts(counts).min() >= _LARGE_COUNT:
        return "Pearson", pearson(counts)[2]
    from scipy.stats import fisher_exact

    return "Fisher", float(fisher_exact(counts).pvalue)


def _contrast(events: Floats, n: Floats, signs: Floats) -> tuple[float, float, float]:
    """A signed sum of rates, with Newcombe's 95% interval from each rate's Wilson limits."""
    if not n.all():
        return np.nan, np.nan, np.nan
    rates = events / n
    centres = (events + _Z**2 / 2) / (n + _Z**2)
    half_widths = _Z * np.sqrt(events * (1 - rates) + _Z**2 / 4) / (n + _Z**2)
    shifts = signs * (centres - rates)
    total = float(signs @ rates)
    below, above = np.linalg.norm([half_widths - shifts, half_widths + shifts], axis=1).tolist()
    return total, total - below, total + above
