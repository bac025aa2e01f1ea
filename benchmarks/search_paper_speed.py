"""The search paper's Figure 3: time against covariates, depth and patients."""

from pathlib import Path

import pyitr
from benchmarks.harness import duration, median_seconds, print_table
from benchmarks.peers import SimulatedTrial, authors_package, plain_scan
from benchmarks.plots import draw_lines, panels

THREADS = 2
_SEARCHES = ("pyitr", "Authors' ITR", "Plain scan")
_AXES = {"n": "Patients", "p": "Covariates", "depth": "Depth"}


def seconds(n: int, p: int, depth: int, budget: float) -> tuple[float, float | None, float]:
    """For each of `_SEARCHES`, or None for one that is not installed."""
    trial = SimulatedTrial.draw(n, p)
    covariates, scores = trial.covariates, trial.scores

    def search() -> object:
        return pyitr.search_rules(covariates, scores, depth=depth, threads=THREADS).top

    search()  # The first call imports.
    ours = median_seconds(search, budget)
    theirs = authors_package(trial, depth, THREADS)
    return ours, theirs and theirs.seconds, plain_scan(trial, depth, THREADS).seconds


def figure_3(quick: bool, folder: Path) -> None:
    usual = {"n": 1000, "p": 30, "depth": 3}
    varied = {"p": (5, 10, 15, 20, 25, 30), "depth": (1, 2, 3), "n": (250, 500, 1000, 2000, 4000)}
    if quick:
        usual, varied = {"n": 200, "p": 5, "depth": 3}, {"p": (4, 5), "depth": (2, 3), "n": (200,)}
    settings = {
        name: [tuple((usual | {name: value}).values()) for value in values]
        for name, values in varied.items()
    }
    distinct = sorted({setting for panel in settings.values() for setting in panel})
    timed = {setting: seconds(*setting, 0.01 if quick else 0.3) for setting in distinct}
    print_table(
        f"Figure 3: one search over nine cuts of each covariate, on {THREADS} threads",
        [*_AXES.values(), *_SEARCHES],
        ([*setting, *map(duration, times)] for setting, times in timed.items()),
    )
    with panels(folder / "figure_3.png", "Figure 3: the time of one search", 3) as row:
        for (name, panel), axes in zip(settings.items(), row, strict=True):
            lines = zip(_SEARCHES, zip(*map(timed.get, panel), strict=True), strict=True)
            draw_lines(axes, varied[name], {who: line for who, line in lines if None not in line})
            fixed = ", ".join(f"{other} = {at:,}" for other, at in usual.items() if other != name)
            axes.set(title=fixed, xlabel=_AXES[name], yscale="log")
            axes.locator_params(axis="x", integer=True, nbins=5)
        row[0].set_ylabel("Seconds")
