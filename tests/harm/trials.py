"""Small trials and shorthand for the tests."""

import numpy as np
import pandas as pd

from pyitr import find_harm


def harm(data, **options):
    usual = {"outcome": "y", "treatment": "z", "better": "lower", "scale": "odds_ratio"}
    return find_harm(data, **usual | {"threshold": 2, "resamples": 200, "threads": 1} | options)


def counts(*cells):
    """From (events, patients, control events, control patients) for each level of `g`."""
    rows = [
        (f"g{index}", z, *cell[at : at + 2])
        for index, cell in enumerate(cells)
        for z, at in ((1, 0), (0, 2))
    ]
    return pd.DataFrame(rows, columns=["g", "z", "y", "n"])


def from_counts(*cells, **options):
    return harm(counts(*cells), totals="n", covariates=["g"], **options)


def patient_rows(table):
    rows = table.loc[table.index.repeat(table["n"])]
    y = (rows.groupby(level=0).cumcount() < rows["y"]).astype(int)
    return rows.assign(y=y.to_numpy()).drop(columns="n").sample(frac=1, random_state=0)


def mixed(n=600, seed=0):
    """Every kind of outcome, each harmed by `z` where `marker` is 1."""
    rng = np.random.default_rng(seed)
    z, marker, age = rng.integers(0, 2, n), rng.integers(0, 2, n), rng.normal(60, 10, n).round(1)
    eta = 1.5 * z * marker + 0.03 * (age - 60) - 1.5
    years, failure = rng.uniform(0.5, 2, n), rng.exponential(np.exp(-eta))
    return pd.DataFrame(
        {
            "z": z,
            "marker": marker,
            "age": age,
            "y": rng.binomial(1, 1 / (1 + np.exp(-eta))),
            "years": years,
            "episodes": rng.poisson(years * np.exp(eta)),
            "time": np.minimum(failure, 3).round(1),
            "failed": (failure < 3).astype(int),
            "lab": rng.gamma(4, np.exp(eta)),
        }
    )


SCALES = {
    "odds_ratio": {},
    "risk_difference": {"threshold": 0.15},
    "risk_ratio": {"threshold": 1.6},
    "rate_ratio": {"outcome": "episodes", "exposure": "years"},
    "hazard_ratio": {"outcome": "time", "event": "failed", "better": "higher"},
    "mean_difference": {"outcome": "lab", "threshold": 1},
    "mean_ratio": {"outcome": "lab"},
    "risk": {"treatment": None, "threshold": 0.27},
    "mean": {"treatment": None, "outcome": "lab", "threshold": 1.7},
}
