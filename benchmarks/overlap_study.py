"""How small a share of a result's own patients is seen in another table, on simulated trials.

python -m benchmarks.overlap_study [--quick]
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.harness import print_table, run
from pyitr._data.overlap import Roster

SHARES = (0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8)
KINDS = {"3 measurements": None, "3 yes/no, numbered from 1": 2}


def patients(rng: np.random.Generator, n: int, levels: int | None) -> pd.DataFrame:
    values = rng.normal(size=(n, 3)) if levels is None else rng.integers(levels, size=(n, 3))
    return pd.DataFrame(values, columns=["a", "b", "c"]).assign(id=np.arange(1, n + 1))


def detected(n: int, levels: int | None, runs: int) -> np.ndarray:
    """In memory and after saving, by the share of a second table of n that is from the first."""
    rng, found = np.random.default_rng(n), np.zeros((2, len(SHARES)))
    for _ in range(runs):
        old, new = patients(rng, n, levels), patients(rng, n, levels)
        exact = Roster.of(old, np.arange(n), ["a", "b", "c"], "id", [])
        for at, share in enumerate(SHARES):
            table = pd.concat([old[: round(share * n)], new[round(share * n) :]])
            found[:, at] += [
                bool(it.overlap(table)) for it in (exact, replace(exact, records=None))
            ]
    return found / runs


def main(quick: bool) -> None:
    runs = 5 if quick else 200
    rows = (
        [kind, f"{n:,}", form, *(f"{it:.0%}" for it in shares)]
        for kind, levels in KINDS.items()
        for n in (200, 1_000)
        for form, shares in zip(("in memory", "saved"), detected(n, levels, runs), strict=True)
    )
    header = ["Covariates", "Patients", "Result", *(f"{share:.0%}" for share in SHARES)]
    print_table(f"Overlap detected, by the share in common ({runs} pairs of trials)", header, rows)


if __name__ == "__main__":
    run(main)
