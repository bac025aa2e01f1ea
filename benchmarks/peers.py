"""Other implementations of the search, to time and to check against.

The plain scan is compiled here. The others are used only where they are already installed.
"""

import ctypes
import itertools
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

DECILES = np.arange(1, 10) / 10
_AUTHORS = """
suppressMessages(library(ITR))
given <- commandArgs(TRUE)
data <- register_data(given[1])
start <- Sys.time()
search <- new(CompSearch, as.integer(given[2]), as.integer(given[3]))
search$preprocess(data)
search$run()
best <- search$score(10)[1]
cat(sprintf("%.17g %.17g", as.numeric(Sys.time() - start, units = "secs"), best))
"""
_GRF = """
suppressMessages(library(grf))
given <- commandArgs(TRUE)
data <- read.csv(given[1])
x <- as.matrix(data[startsWith(names(data), "Cont")])
start <- Sys.time()
forest <- causal_forest(x, data$Y, data$A, W.hat = 0.5, num.threads = as.integer(given[2]))
test <- test_calibration(forest)
cat(as.numeric(Sys.time() - start, units = "secs"))
"""


@dataclass(frozen=True)
class Timed:
    seconds: float
    value: float


@dataclass(frozen=True)
class SimulatedTrial:
    """Uniform covariates, two equal arms, and an effect in a box of two conditions."""

    covariates: pd.DataFrame
    treated: np.ndarray
    outcome: np.ndarray

    @classmethod
    def draw(cls, n: int, p: int, seed: int = 0) -> "SimulatedTrial":
        generator = np.random.default_rng(seed)
        x, treated = generator.random((n, p)), generator.integers(2, size=n)
        box = (x[:, p // 3] <= 0.7) & (x[:, -1] > 0.3)
        outcome = 0.25 * (treated == box) + generator.normal(size=n)
        return cls(pd.DataFrame(x).add_prefix("Cont"), treated, outcome)

    @property
    def scores(self) -> np.ndarray:
        return 2 * self.outcome[:, None] * (self.treated[:, None] == [0, 1])

    @property
    def table(self) -> pd.DataFrame:
        return self.covariates.assign(A=self.treated, Y=self.outcome)


def plain_scan(trial: SimulatedTrial, depth: int, threads: int, budget: float = 2e9) -> Timed:
    """Past `budget` visits to a patient, only some sets of covariates are scanned: the time is
    scaled to all, and the value is NaN."""
    x = np.ascontiguousarray(trial.covariates.to_numpy().T)
    (p, n), scores = x.shape, trial.scores
    cuts = np.ascontiguousarray(np.quantile(x, DECILES, axis=1, method="inverted_cdf").T)
    sets = np.array(list(itertools.combinations(range(p), depth)), dtype=np.intc)
    used = min(len(sets), threads * int(1 + budget / threads / (n * len(DECILES) ** depth)))
    gains, scan = scores[:, 1] - scores[:, 0], _compiled_scan()
    start = time.perf_counter()
    best = scan(x, cuts, gains, n, len(DECILES), sets, used, depth, threads)
    seconds = (time.perf_counter() - start) * len(sets) / used
    return Timed(seconds, (scores[:, 0].sum() + best) / n if used == len(sets) else np.nan)


def authors_package(trial: SimulatedTrial, depth: int, threads: int) -> Timed | None:
    """The R package ITR, from loaded data to the ten best values. None if it is not installed."""
    printed = _run_r("Rscript", "ITR", _AUTHORS, trial, depth, threads)
    return None if printed is None else Timed(*map(float, printed.split()))


def causal_forest(trial: SimulatedTrial, threads: int, rscript: str) -> float | None:
    """Seconds for grf's default forest and its calibration test. None if it is not installed."""
    printed = _run_r(rscript, "grf", _GRF, trial, threads)
    return None if printed is None else float(printed)


def pystreed_tree(trial: SimulatedTrial, depth: int) -> Timed | None:
    """pystreed's exact tree on the same cuts, given as ready 0/1 columns. It uses one thread."""
    if find_spec("pystreed") is None:
        return None
    from pystreed import STreeDInstanceCostSensitiveClassifier

    x, scores = trial.covariates.to_numpy(), trial.scores
    cuts = np.quantile(x, DECILES, axis=0, method="inverted_cdf")
    tests = (x[:, :, None] <= cuts.T).reshape(len(x), -1).astype(np.intc)
    model = STreeDInstanceCostSensitiveClassifier(max_depth=depth, time_limit=3600)
    start = time.perf_counter()
    model.fit(tests, scores.max() - scores)
    seconds = time.perf_counter() - start
    return Timed(seconds, scores[np.arange(len(x)), model.predict(tests)].mean())


def _run_r(
    rscript: str, package: str, script: str, trial: SimulatedTrial, *arguments: int
) -> str | None:
    """What the script prints, given the trial's file and the arguments."""
    if not _has_package(rscript, package):
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trial.csv")
        trial.table.assign(P=0.5).rename_axis("ID").to_csv(path)
        command = [
            rscript,
            "-e",
            "; ".join(script.strip().splitlines()),
            path,
            *map(str, arguments),
        ]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def _has_package(rscript: str, package: str) -> bool:
    if shutil.which(rscript) is None:
        return False
    return not subprocess.run(
        [rscript, "-e", f"library({package})"], capture_output=True
    ).returncode


@cache
def _compiled_scan() -> Callable[..., float]:
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "plain_scan.so"), Path(__file__).with_name("plain_scan.cpp")
        flags = ["-std=c++20", "-O3", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread"]
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", library], check=True)
        scan = ctypes.CDLL(str(library)).plain_scan
    floats, whole = np.ctypeslib.ndpointer(np.float64, flags="C"), ctypes.c_int
    sets = np.ctypeslib.ndpointer(np.intc, flags="C")
    scan.argtypes = [floats, floats, floats, whole, whole, sets, whole, whole, whole]
    scan.restype = ctypes.c_double
    return scan
