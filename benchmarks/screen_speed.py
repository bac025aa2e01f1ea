"""Times `screen_harms` against Westfall and Young's method as a loop in R."""

import shutil
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.harness import duration, print_table, ratio, run
from pyitr import screen_harms
from pyitr.simulate.harm import safety_database

NAMES = {"id": "patient", "treatment": "arm", "control": "Placebo", "term": "term", "threads": 1}

# Prints the CPU seconds for one permutation, for three ways to write the loop's body.
R_LOOPS = """
patients <- read.csv("patients.csv")
events <- unique(read.csv("events.csv")[2:3])
who <- match(events$patient, patients$patient); term <- as.integer(factor(events$term))
drug <- patients$arm == "Drug"; n1 <- sum(drug); n0 <- sum(!drug)
total <- tabulate(term); terms <- length(total)
had <- matrix(0, length(drug), terms); had[cbind(who, term)] <- 1
tail_p <- function(k) phyper(k - 1, n1, n0, total, lower.tail = FALSE)
observed <- tail_p(tabulate(term[drug[who]], terms))
rank <- order(observed, decreasing = TRUE)
timed <- function(count, p_of) {
  beaten <- numeric(terms)
  spent <- system.time(for (b in seq_len(count))
    beaten <- beaten + (cummin(p_of(sample(drug))[rank]) <= observed[rank]))
  cat(sum(spent[1:2]) / count, "")
}
timed(1, function(a) mapply(function(k, m) fisher.test(
  matrix(c(k, n1 - k, m - k, n0 - m + k), 2), conf.int = FALSE)$p.value, drop(a %*% had), total))
timed(20, function(a) tail_p(drop(a %*% had)))
timed(300, function(a) tail_p(tabulate(term[a[who]], terms)))
"""
R_NAMES = ("fisher.test on each term", "matrix product and phyper", "tabulate and phyper")


def timed(patients: pd.DataFrame, events: pd.DataFrame, **options: Any) -> float:
    start = time.process_time()
    screen_harms(patients, events, **NAMES, **options)
    return time.process_time() - start


def r_seconds(patients: pd.DataFrame, events: pd.DataFrame) -> list[float]:
    if shutil.which("Rscript") is None:
        return []
    with tempfile.TemporaryDirectory() as folder:
        patients.to_csv(Path(folder, "patients.csv"))
        events.to_csv(Path(folder, "events.csv"))
        Path(folder, "loops.R").write_text(R_LOOPS, encoding="utf-8")
        printed = subprocess.check_output(["Rscript", "loops.R"], cwd=folder, text=True)
    return [float(word) for word in printed.split()]


def main(quick: bool = False) -> None:
    n, terms, resamples = (500, 50, 200) if quick else (20_000, 2000, 10_000)
    patients, events = safety_database(n, terms=terms)
    ours = min(timed(patients, events, resamples=resamples) for _ in range(3))
    tracemalloc.start()
    timed(patients, events, resamples=resamples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print_table(
        f"{n:,} patients, {terms:,} terms, {len(events):,} events, {resamples:,} permutations: "
        f"{duration(ours)} on one thread, with {peak / 1e6:.0f} MB allocated",
        ["loop in R", "scaled from a sample", "ratio"],
        (
            [name, duration(each * resamples), ratio(each * resamples, ours)]
            for name, each in zip(R_NAMES, r_seconds(patients, events), strict=False)
        ),
    )
    sites = patients.assign(site=patients["patient"] // 10)
    options = {
        "organ classes": {"group": "organ_class"},
        "time at risk": {"exposure": "days"},
        "strata of ten": {"strata": "site"},
        "five subgroups": {"covariates": ["sex", "age"]},
    }
    print_table(
        "The same with",
        ["option", "time"],
        (
            [name, duration(timed(sites, events, resamples=resamples, **option))]
            for name, option in options.items()
        ),
    )


if __name__ == "__main__":
    run(main)
