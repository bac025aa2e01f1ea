"""Times the subset search against an R loop over `cluster::daisy`, and fits as trials grow."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.beneficiaries_study import MODEL, with_gaps
from benchmarks.harness import duration, median_seconds, print_table, ratio, run
from benchmarks.instruction_sets import headings, on_each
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


def analysis(data: pd.DataFrame, **options: Any) -> partial[BeneficiariesResult]:
    """The whole call, on one thread."""
    options = {"covariates": SUBSTANCE_USE_COVARIATES, "threads": 1} | options
    return partial(find_beneficiaries, data, **MODEL, **options)


def r_loop(data: pd.DataFrame, subsets: pd.DataFrame) -> tuple[float, float]:
    """Its CPU time, with no permutations, and the share of subsets on which it agrees."""
    # R takes the first of tied medoids, and pyitr the one with the lowest values.
    arm = data[data["arm"] == "MET"].sort_values([*SUBSTANCE_USE_COVARIATES, "abstinent"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arm.assign(confidence=arm["confidence"].cat.codes).to_csv(folder / "trial.csv", index=False)
        (folder / "subsets.txt").write_text("\n".join(subsets["covariates"]) + "\n")
        (folder / "loop.R").write_text(R_LOOP)
        printed = subprocess.check_output(["Rscript", "loop.R"], cwd=folder, text=True)
    seconds, *sizes = map(float, printed.split())
    return seconds, float(np.mean(subsets["n_GI"] == sizes))


def against_r(sampled: int) -> Iterator[list[str]]:
    data = substance_use_trial()
    search = analysis(data, select=True)
    subsets, ours, loop, agreement = search().subsets, median_seconds(search), None, "-"
    if shutil.which("Rscript"):
        seconds, same = r_loop(data, subsets.sample(sampled, random_state=0))
        loop, agreement = seconds * len(subsets) / sampled, f"{same:.1%}"
    yield [f"{len(subsets):,}", duration(ours), duration(loop), ratio(loop, ours), agreement]


def searches(cases: list[tuple[int, int, float]]) -> Iterator[list[str]]:
    for n, width, missing in cases:
        data = with_gaps(substance_use_trial(n), missing)
        rng = np.random.default_rng(0)
        extra = {f"extra_{index}": rng.normal(size=len(data)) for index in range(width - 15)}
        names = [*SUBSTANCE_USE_COVARIATES, *extra]
        search = analysis(data.assign(**extra), covariates=names, select=True)
        yield [
            f"{n:,}",
            str(width),
            f"{missing:.0%}",
            *map(duration, on_each(median_seconds, search)),
        ]


def single_fits(sizes: list[int]) -> Iterator[list[str]]:
    for n in sizes:
        data = substance_use_trial(n, n)
        seconds = (
            median_seconds(analysis(table, resamples=0), 0.3)
            for table in (data, with_gaps(data, 0.1))
        )
        yield [f"{n:,}", *map(duration, seconds)]


def main(quick: bool) -> None:
    sampled = 200 if quick else 4000
    print_table(
        f"All subsets on one thread, against an R loop scaled up from {sampled:,} of them",
        ["Subsets", "pyitr, 2,000 permutations", "R, no permutations", "Ratio", "Same size of GI"],
        against_r(sampled),
    )
    cases = [(142, 15, 0.1), (142, 15, 0), (1420, 15, 0.1), (1420, 15, 0), (142, 20, 0)]
    print_table(
        "Searches with select=True",
        ["Patients", "Covariates", "Missing", *headings()],
        searches(cases[:1] if quick else cases),
    )
    print_table(
        "One fit, under both references, without the refits for stability",
        ["Patients per arm", "Complete", "10% missing"],
        single_fits([1000] if quick else [1000, 10_000, 100_000, 1_000_000]),
    )


if __name__ == "__main__":
    run(main)
