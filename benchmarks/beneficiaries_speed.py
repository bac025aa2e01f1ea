"""Times the subset search against an R loop over `cluster::daisy`, and fits as trials grow."""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.beneficiaries_study import MODEL, with_gaps
from pyitr import find_beneficiaries
from pyitr.beneficiaries import BeneficiariesResult
from pyitr.simulate.beneficiaries import SUBSTANCE_USE_COVARIATES, substance_use_trial

# Prints its CPU time, and then the size of GI for each subset.
R_LOOP = """
trial <- read.csv("trial.csv", stringsAsFactors = TRUE)
trial$confidence <- ordered(trial$confidence)
good <- trial$abstinent == 1
medoid <- function(d, members) {
  rows <- which(members)
  rows[which.min(round(colSums(d[rows, rows, drop = FALSE]), 9))]
}
count_ineffective <- function(names) {
  d <- as.matrix(cluster::daisy(trial[names], metric = "gower", warnType = FALSE))
  effective <- good
  last <- NULL
  repeat {
    medoids <- c(medoid(d, effective), medoid(d, !effective))
    if (identical(medoids, last)) return(sum(good & !effective))
    effective <- good & d[, medoids[1]] <= d[, medoids[2]] + 1e-11
    last <- medoids
  }
}
subsets <- strsplit(readLines("subsets.txt"), ", ")
seconds <- system.time(sizes <- sapply(subsets, count_ineffective))
cat(seconds[[1]] + seconds[[2]], sizes)
"""


def timed(data: pd.DataFrame, repeats: int, **options: Any) -> tuple[float, BeneficiariesResult]:
    """The least CPU time of the whole call, on one thread."""
    options = {"covariates": SUBSTANCE_USE_COVARIATES, "threads": 1} | options
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = find_beneficiaries(data, **MODEL, **options)
        seconds.append(time.process_time() - start)
    return min(seconds), result


def r_loop(data: pd.DataFrame, subsets: pd.DataFrame) -> tuple[float, float]:
    """Its CPU time, with no permutations, and the share of subsets on which it agrees."""
    arm = data[data["arm"] == "MET"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arm.assign(confidence=arm["confidence"].cat.codes).to_csv(folder / "trial.csv", index=False)
        (folder / "subsets.txt").write_text("\n".join(subsets["covariates"]) + "\n")
        (folder / "loop.R").write_text(R_LOOP)
        printed = subprocess.check_output(["Rscript", "loop.R"], cwd=folder, text=True)
    seconds, *sizes = map(float, printed.split())
    return seconds, float(np.mean(subsets["n_GI"] == sizes))


def against_r(quick: bool) -> None:
    data = substance_use_trial()
    seconds, result = timed(data, 5, select=True)
    if not shutil.which("Rscript"):
        print(f"All subsets: {seconds:.3f} s. R is not installed, so there is no comparison.")
        return
    sample = result.subsets.sample(200 if quick else 4000, random_state=0)
    sampled, agreement = r_loop(data, sample)
    loop = sampled * len(result.subsets) / len(sample)
    print("| subsets | pyitr, 2,000 permutations | R, from a sample | ratio | same size of GI |")
    print("|---|---|---|---|---|")
    times = f"{seconds:.3f} s | {loop:.0f} s ({len(sample):,} subsets run) | {loop / seconds:.0f}"
    print(f"| {len(result.subsets):,} | {times} | {agreement:.1%} |")


def searches(quick: bool) -> None:
    print("\n| patients | covariates | missing | select=True |\n|---|---|---|---|")
    cases = [(142, 15, 0.1), (1420, 15, 0), (142, 20, 0)]
    for n, width, missing in cases[:1] if quick else cases:
        data = with_gaps(substance_use_trial(n), missing)
        rng = np.random.default_rng(0)
        extra = {f"extra_{index}": rng.normal(size=len(data)) for index in range(width - 15)}
        names = [*SUBSTANCE_USE_COVARIATES, *extra]
        seconds = timed(data.assign(**extra), 1, covariates=names, select=True)[0]
        print(f"| {n:,} | {width} | {missing:.0%} | {seconds:.2f} s |")


def single_fits(quick: bool) -> None:
    print("\n| patients per arm | one fit, both references | with 10% missing |\n|---|---|---|")
    for n in (1000, 10_000) if quick else (1000, 10_000, 100_000, 1_000_000):
        data = substance_use_trial(n, n)
        seconds = [timed(table, 2)[0] for table in (data, with_gaps(data, 0.1))]
        print(f"| {n:,} | {seconds[0]:.3f} s | {seconds[1]:.3f} s |")


def main(quick: bool = False) -> None:
    against_r(quick)
    searches(quick)
    single_fits(quick)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    main(parser.parse_args().quick)
