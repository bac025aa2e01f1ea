"""The table of baseline characteristics by arm, as a study report prints it (ICH E3, 11.2)."""

import math
from collections.abc import Iterator

import numpy as np

from pyitr._data.columns import Floats, Integers, fold
from pyitr._data.covariates import Covariate
from pyitr._data.levels import reading_order
from pyitr._data.outcomes import is_binary

Row = tuple[str, ...]

MOST_LEVELS = 10
"""The commonest levels of a category that get a row each. The rest share one."""
_MOST_GRADES = 5
FEWEST_DESCRIBED = 3
"""The mean and SD of one or two patients give away their values, so those are not shown."""
NO_AND_YES = (("no", "yes"), ("n", "y"), ("false", "true"))


def baseline_rows(
    name: str, spec: Covariate, values: Floats, groups: Integers, sizes: Integers
) -> Iterator[Row]:
    """One covariate: (characteristic, level or statistic, a cell for each of `sizes`' groups).

    `groups` gives each patient's position in `sizes`. A last cell covers all groups, if there
    are several. Percentages are of all the group's patients, so with "Missing" they add to 100.
    """
    missing = np.isnan(values)
    seen, their_groups = values[~missing], groups[~missing]
    rows: list[Row] = []
    grades = _grades(seen) if spec.kind == "numeric" else range(len(spec.levels))
    if grades is None:
        rows.append(("Mean (SD)", *_means(seen, their_groups, len(sizes))))
    else:
        levels, seen = tuple(map(str, spec.levels or grades)), seen - grades.start
        cell = seen.astype(np.intp) * len(sizes) + their_groups
        counts = np.bincount(cell, minlength=len(levels) * len(sizes)).reshape(-1, len(sizes))
        rows += [(level, *_shares(n, sizes)) for level, n in _shown_levels(levels, counts)]
    if missing.any():
        lacking = np.bincount(groups[missing], minlength=len(sizes))
        rows.append(("Missing", *_shares(lacking, sizes)))
    for at, row in enumerate(rows):
        yield ("" if at else name, *row)


def _grades(values: Floats) -> range | None:
    """The range of a number that is really a flag or a short scale, such as ECOG status."""
    if is_binary(values):
        return range(2)
    low, high = values.min(), values.max()
    if 0 < high - low < _MOST_GRADES and 0 <= low <= 1 and not np.any(values % 1):
        return range(int(low), int(high) + 1)
    return None


def _shown_levels(levels: tuple[str, ...], counts: Integers) -> list[tuple[str, Integers]]:
    folded = [fold(level) for level in levels]
    for no, yes in NO_AND_YES:
        if sorted(folded) == [no, yes]:
            return [("Yes", counts[folded.index(yes)])]
    if len(levels) <= MOST_LEVELS + 1:
        return [(levels[at], counts[at]) for at in reading_order(levels)]
    commonest = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_LEVELS])
    rest = counts.sum(axis=0) - counts[commonest].sum(axis=0)
    others = f"{len(levels) - MOST_LEVELS} other levels"
    return [*((levels[at], counts[at]) for at in commonest), (others, rest)]


def _shares(counts: Integers, sizes: Integers) -> list[str]:
    pairs = list(zip(counts.tolist(), sizes.tolist(), strict=True))
    if len(pairs) > 1:
        pairs.append((int(counts.sum()), int(sizes.sum())))
    return [f"{n:,} ({n / size:.1%})" if size >= FEWEST_DESCRIBED else "-" for n, size in pairs]


def _means(values: Floats, groups: Integers, count: int) -> list[str]:
    if len(values) < FEWEST_DESCRIBED:
        return ["-"] * (count + (count > 1))
    centre = float(values.mean())
    apart = values - centre
    totals = np.array([np.bincount(groups, it, count) for it in (None, apart, apart**2)]).T.tolist()
    everyone = [len(values), 0.0, sum(it[2] for it in totals)]
    # Every cell of a row has the decimals that give the overall SD three significant digits.
    spread = math.sqrt(everyone[2] / len(values)) or abs(centre) or 1.0
    decimals = max(0, 2 - math.floor(math.log10(spread))) if math.isfinite(spread) else 0
    form = f",.{decimals}f" if decimals <= 6 and spread < 1e9 else ".3g"

    def cell(n: float, total: float, squares: float) -> str:
        if n < FEWEST_DESCRIBED:
            return "-"
        deviation = math.sqrt(max(squares - total * total / n, 0) / (n - 1))
        return f"{centre + total / n:{form}} ({deviation:{form}})"

    return [cell(*it) for it in (*totals * (count > 1), everyone)]
