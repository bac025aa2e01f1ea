"""Redraws the figures and tables of the four papers: python -m benchmarks.reproduce [--quick]."""

import time
from pathlib import Path

from benchmarks import beneficiaries_study, harm_study, responders_study, search_paper
from benchmarks.harness import run
from benchmarks.plots import RESULTS
from benchmarks.search_paper_speed import figure_3
from benchmarks.search_paper_trial import two_steps


def main(quick: bool, folder: Path | None = None) -> None:
    start = time.perf_counter()
    # A quick run must not replace the figures of a full one.
    folder = folder or (RESULTS / "quick" if quick else RESULTS)
    runs = 10 if quick else search_paper.RUNS

    print("# Paper 1: the comprehensive search")
    figure_3(quick, folder)
    search_paper.figure_4(runs, folder)
    search_paper.figure_5(runs, folder)
    search_paper.table_1(runs)
    search_paper.figure_6(runs, folder)
    two_steps(runs // 5, folder)
    for title, study in (
        ("Paper 2: the bagged individual treatment effect", harm_study),
        ("Paper 3: latent group effectiveness modelling", beneficiaries_study),
        ("Paper 4: the cross-validated cutoff", responders_study),
    ):
        print(f"\n# {title}", flush=True)
        study.main(quick)
    print(f"\nDone in {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    run(main)
