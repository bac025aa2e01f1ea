"""Power, ranking and regret on the benchtm scenarios, beside the max test and grf.

python -m benchmarks.benchtm_study FOLDER [--trials N] [--grf RSCRIPT]

FOLDER holds `scenarios.py` and its covariates. Every modifier of benchtm is also prognostic, so
five scenarios whose modifiers are not are run on the same covariates.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from functools import cache, partial
from importlib import import_module
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import pyitr
from benchmarks.harness import print_table
from benchmarks.simulation import simulate
from pyitr._stats.levels import LEVEL

PATIENTS, JUDGED, PERMUTATIONS = 500, 2000, 999
GRF_TRIALS, GRF_TREES = 80, 400
OTHERS = ("step", "box", "small harmed box", "chequerboard", "small slopes")

_GRF = f"""
files <- commandArgs(TRUE); new <- as.matrix(read.csv(files[1]))
for (file in files[-1]) {{
  d <- as.matrix(read.csv(file)); x <- d[, colnames(new)]
  forest <- grf::causal_forest(x, d[, "outcome"], d[, "treatment"], W.hat = 0.5,
                               num.trees = {GRF_TREES}, num.threads = 1, seed = 1)
  first <- colnames(x)[which.max(grf::variable_importance(forest))]
  treated <- as.integer(predict(forest, new)$predictions > 0)
  cat(grf::test_calibration(forest)[2, 4], first, paste(treated, collapse = ""), "\\n")
}}"""


class Trial(NamedTuple):
    data: pd.DataFrame
    effect: np.ndarray
    """For the first JUDGED of the population. A risk difference is divided by 0.5."""
    modifiers: set[str]


@cache
def _benchtm(folder: str) -> Any:
    sys.path.insert(0, folder)
    return import_module("scenarios")


def draw(folder: str, strength: int | None, seed: int) -> Trial:
    """Each seed takes the next scenario. With no `strength`, the next of OTHERS."""
    benchtm = _benchtm(folder)
    if strength is not None:
        kind = ("continuous", "binary")[seed % 2]
        trial = benchtm.trial(kind, 1 + seed // 2 % 4, strength, seed)
        return Trial(trial.data, trial.effect[:JUDGED] * (1 + seed % 2), trial.modifiers)
    effect, modifiers = _other_effects(folder)[OTHERS[seed % len(OTHERS)]]
    rng, population = np.random.default_rng(seed), benchtm.population()
    rows, arm = rng.choice(len(population), PATIENTS, False), rng.permutation(PATIENTS) % 2
    outcome = rng.normal(benchtm.means("continuous", 2, 0)[rows, 0] + arm * effect[rows])
    data = population.iloc[rows].reset_index(drop=True).assign(treatment=arm, outcome=outcome)
    return Trial(data, effect[:JUDGED], modifiers)


@cache
def _other_effects(folder: str) -> dict[str, tuple[np.ndarray, set[str]]]:
    rank = _benchtm(folder).population().select_dtypes("number").rank(pct=True)
    a, b, two, many = rank["X20"], rank["X25"], {"X20", "X25"}, rank.columns[-8:]
    effects = (
        (np.where(a > 0.6, 0.55, -0.05), {"X20"}),
        (np.where((a <= 0.7) & (b > 0.3), 0.4, -0.3), two),
        (np.where((a > 0.6) & (b > 0.6), -0.7, 0.3), two),
        (np.where((a > 0.5) ^ (b > 0.5), 0.5, -0.3), two),
        (0.1 + 0.25 * (rank[many] - 0.5).sum(axis=1).to_numpy(), set(many)),
    )
    return dict(zip(OTHERS, effects, strict=True))


def _regret(effect: np.ndarray, treated: Any) -> float:
    return 1000 * float(np.mean(np.maximum(effect, 0) - effect * np.asarray(treated, float)))


def _numbers(table: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    return pd.get_dummies(table, dtype=float).reindex(columns=like.columns, fill_value=0.0)


def max_test(x: pd.DataFrame, trial: pd.DataFrame, seed: int) -> tuple[float, str]:
    """The largest correlation of a covariate with doubly robust scores, against permutations."""
    from sklearn.linear_model import LassoCV

    z = ((x - x.mean()) / x.std()).dropna(axis=1)
    y, arm = trial["outcome"], trial["treatment"]
    y = y - y.groupby(arm).transform("mean")
    scores = ((2 * arm - 1) * (y - LassoCV(alphas=12, cv=3).fit(z, y).predict(z))).to_numpy()
    shuffled = np.random.default_rng(seed).permuted(np.tile(scores, (PERMUTATIONS, 1)), axis=1)
    observed, null = np.abs(scores @ z.to_numpy()), np.abs(shuffled @ z.to_numpy()).max(axis=1)
    return (1 + np.sum(null >= observed.max())) / (1 + PERMUTATIONS), z.columns[observed.argmax()]


def one_trial(folder: str, strength: int | None, first_seed: int, seed: int) -> dict[str, float]:
    trial, population = draw(folder, strength, first_seed + seed), _benchtm(folder).population()
    roles = {"outcome": "outcome", "treatment": "treatment", "better": "higher"}
    result = pyitr.find_subgroup(
        trial.data, covariates=population.columns, **roles, importance=0, top=1, threads=1
    )
    p, first = max_test(
        pd.get_dummies(trial.data[population.columns], dtype=float), trial.data, seed
    )
    return {
        "rejects": result.p_heterogeneity <= LEVEL,
        "first": result.ranking.index[0] in trial.modifiers,
        "regret": _regret(trial.effect, result.predict(population[:JUDGED])),
        "max rejects": p <= LEVEL,
        "max first": first.partition("_")[0] in trial.modifiers,
        "all treated": _regret(trial.effect, 1),
    }


def with_grf(folder: str, strength: int | None, first_seed: int, rscript: str) -> pd.Series:
    trials = [draw(folder, strength, first_seed + seed) for seed in range(GRF_TRIALS)]
    new = pd.get_dummies(_benchtm(folder).population()[:JUDGED], dtype=float)
    with TemporaryDirectory() as scratch:
        files = [Path(scratch, f"{at}.csv") for at in range(len(trials) + 1)]
        new.to_csv(files[0], index=False)
        for file, trial in zip(files[1:], trials, strict=True):
            table = _numbers(trial.data, new).join(trial.data[["outcome", "treatment"]])
            table.to_csv(file, index=False)
        printed = subprocess.check_output([rscript, "-e", _GRF, *files], text=True)
    rows = pd.read_csv(StringIO(printed), sep=r"\s+", header=None, dtype=str).to_numpy()
    found = [
        (
            float(p) <= LEVEL,
            first.partition("_")[0] in it.modifiers,
            _regret(it.effect, list(treated)),
        )
        for it, (p, first, treated) in zip(trials, rows, strict=True)
    ]
    return pd.DataFrame(found, columns=["grf rejects", "grf first", "grf regret"]).mean()


def rows(folder: str, trials: int, first_seed: int, rscript: str | None) -> Iterator[list[str]]:
    for strength in (0, 1, 2, None):
        found = pd.DataFrame(simulate(partial(one_trial, folder, strength, first_seed), trials))
        mean = found.mean()
        if rscript:
            mean = pd.concat([mean, with_grf(folder, strength, first_seed, rscript)])
        shares = ("rejects", "max rejects", "grf rejects", "first", "max first", "grf first")
        cells = [f"{mean.get(it, np.nan):.1%}" for it in shares]
        cells += [f"{mean.get(it, np.nan):.1f}" for it in ("regret", "grf regret", "all treated")]
        name = "not prognostic" if strength is None else f"strength {strength}"
        yield [name, *("-" if "nan" in cell else cell for cell in cells)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--trials", type=int, default=600, help="for each row")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--grf", metavar="RSCRIPT", help="an Rscript that has grf")
    given = parser.parse_args()
    header = ["Scenarios", "Rejects", "max test", "grf", "Modifier first", "max test", "grf"]
    print_table(
        f"{given.trials} simulated trials a row, and {GRF_TRIALS} for grf",
        [*header, "Regret", "grf", "treating all"],
        rows(given.folder, given.trials, given.first_seed, given.grf),
    )


if __name__ == "__main__":
    # Worker processes can unpickle a cached function only from a module that has a name.
    import_module("benchmarks.benchtm_study").main()
