"""The paper's four steps and its appendix, written directly on a matrix of dissimilarities."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from pyitr._data.roles import Roles
from pyitr.beneficiaries._cohort import Columns, read_cohort


def gower(table: pd.DataFrame, exact: bool = False) -> np.ndarray:
    """With `exact`, in fractions of the decimals as printed, so that a tie is a tie."""
    n = len(table)
    total, shared = np.zeros((2, n, n), dtype=object if exact else float)
    for _, series in table.items():
        known = series.notna().to_numpy()
        if not known.any():
            continue
        seen = series[known]
        if isinstance(seen.dtype, pd.CategoricalDtype) and seen.cat.ordered:
            seen = seen.cat.codes.astype(float)
        if seen.dtype.kind in "fiu":
            x = np.array([Fraction(str(value)) for value in seen]) if exact else seen.to_numpy()
            differences = abs(x[:, None] - x) / (x.max() - x.min() or 1)
        else:
            x = seen.to_numpy(dtype=object)
            differences = (x[:, None] != x).astype(int).astype(total.dtype)
        total[np.ix_(known, known)] += differences
        shared[np.ix_(known, known)] += Fraction(1) if exact else 1
    return np.where(shared == 0, 1, total / np.where(shared == 0, 1, shared))


def four_steps(distances: np.ndarray, good: np.ndarray) -> tuple[np.ndarray, tuple, bool]:
    """Who is in E, the two medoids, and whether they settled."""
    tie = 0 if distances.dtype == object else 1e-11

    def medoid(members):
        rows = np.flatnonzero(members)
        totals = distances[np.ix_(rows, rows)].sum(axis=1)
        return int(rows[np.argmax(totals <= totals.min() + tie * len(rows))])

    def in_e(medoids):
        return good & (distances[medoids[0]] <= distances[medoids[1]] + tie)

    history = [(medoid(good), medoid(~good))]
    while True:
        effective = in_e(history[-1])
        medoids = medoid(effective), medoid(~effective)
        if medoids in history:
            return in_e(medoids), medoids, medoids == history[-1]
        history.append(medoids)


def subsets_of(names):
    """Largest first, and then in column order."""
    return [list(s) for size in range(len(names), 1, -1) for s in combinations(names, size)]


def ineffective_by_subset(table: pd.DataFrame, good: np.ndarray, subsets) -> np.ndarray:
    """Subsets by good patients."""
    return np.array([~four_steps(gower(table[names]), good)[0][good] for names in subsets])


def gap(ineffective: np.ndarray, relapse: np.ndarray, min_group: int) -> Fraction:
    """-2 if a group is too small."""
    known = ~np.isnan(relapse)
    gi, ge = relapse[known & ineffective], relapse[known & ~ineffective]
    if min(len(gi), len(ge)) < min_group:
        return Fraction(-2)
    return Fraction(int(gi.sum()), len(gi)) - Fraction(int(ge.sum()), len(ge))


def mixed_table(rng, n: int, p: int, levels: int, gaps: float) -> pd.DataFrame:
    """Numbers in tenths, ordered and nominal covariates; few levels make many ties."""
    columns = {}
    for index in range(p):
        kind = rng.integers(3)
        count = levels if kind == 0 else min(levels, 5)
        codes = np.where(rng.random(n) < gaps * rng.integers(2), -1, rng.integers(count, size=n))
        if kind == 0:
            columns[f"x{index}"] = np.where(codes < 0, np.nan, (codes + 7) / 10)
        else:
            columns[f"x{index}"] = pd.Categorical.from_codes(codes, list("vwxyz"), kind == 1)
    return pd.DataFrame(columns)


@st.composite
def trials(draw, rows=(2, 24), width=(1, 5)):
    """Covariates, and who had a good outcome. Both outcomes occur."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p = draw(st.integers(*rows)), draw(st.integers(*width))
    levels = draw(st.sampled_from([1, 2, 3, 6, 1000]))
    table = mixed_table(rng, n, p, levels, draw(st.sampled_from([0, 0.05, 0.3, 0.7])))
    return table, rng.permutation(np.arange(n) < rng.integers(1, n))


def in_own_order(data, **arguments):
    """The rows in the order in which find_beneficiaries breaks ties and makes random draws."""
    unnamed = dict.fromkeys(vars(Columns)["__dataclass_fields__"])
    roles = Roles(covariates=arguments.pop("covariates"))
    return read_cohort(data, Columns(**unnamed | arguments), roles).patients.rows
