"""The search against its peers, in one run on simulated trials.

python -m benchmarks.search_speed [--quick] [--grf RSCRIPT]
"""

import argparse
import math
import statistics
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import pyitr
from benchmarks.harness import duration, median_seconds, print_table, ratio
from benchmarks.instruction_sets import headings, on_each
from benchmarks.peers import (
    SimulatedTrial,
    authors_package,
    causal_forest,
    plain_scan,
    pystreed_tree,
)

THREADS = 2
SECONDS_EACH = 0.5
SIZE = "Patients x covariates"


def search(n: int, p: int, threads: int = THREADS, **options: Any) -> partial[float]:
    """From a DataFrame to the table of the ten best rules."""
    trial = SimulatedTrial.draw(n, p)

    def best(scores: object) -> float:
        found = pyitr.search_rules(trial.covariates, scores, depth=3, threads=threads, **options)
        return float(found.top["value"].iloc[0])

    return partial(best, trial.scores)


def search_seconds(n: int, p: int, budget: float, **options: Any) -> float:
    search(50, 3)()  # imports
    return median_seconds(search(n, p, **options), budget)


def analysis_seconds(n: int, p: int, seed: int, budget: float, **options: Any) -> float:
    """The whole default analysis."""

    def analysis(trial: SimulatedTrial) -> partial[object]:
        roles = {"outcome": "Y", "treatment": "A", "covariates": trial.covariates.columns}
        roles |= {"better": "higher", "threads": THREADS}
        return partial(pyitr.find_subgroup, trial.table, **roles, **options)

    analysis(SimulatedTrial.draw(100, 3))()  # imports
    return median_seconds(analysis(SimulatedTrial.draw(n, p, seed)), budget)


@cache
def authors_seconds(n: int, p: int) -> float | None:
    trial = SimulatedTrial.draw(n, p)
    runs = [authors_package(trial, 3, THREADS) for _ in range(3 if 1000 <= n < 5000 else 1)]
    if runs[0] is None:
        return None
    assert math.isclose(runs[0].value, search(n, p, inside=1)(), rel_tol=0.02)
    return statistics.median(timed.seconds for timed in runs)


def beside(peer: float | None, ours: list[float]) -> list[str]:
    return [duration(peer), *(cell for it in ours for cell in (duration(it), ratio(peer, it)))]


def boxes(sizes: list[tuple[int, int]], budget: float) -> Iterator[list[str]]:
    for n, p in sizes:
        plain = plain_scan(SimulatedTrial.draw(n, p), 3, THREADS, 1e9)
        assert math.isnan(plain.value) or plain.value <= search(n, p, inside=1)() + 1e-12
        timings = beside(authors_seconds(n, p), on_each(search_seconds, n, p, budget))
        yield [f"{n:,} x {p}", duration(plain.seconds), *timings]


def trees(n: int, p: int, budget: float) -> Iterator[list[str]]:
    peer = pystreed_tree(SimulatedTrial.draw(n, p), 3)
    assert peer is None or math.isclose(peer.value, search(n, p, shape="tree")(), rel_tol=1e-9)
    for threads in (1, THREADS):
        ours = on_each(search_seconds, n, p, budget, shape="tree", threads=threads)
        yield [f"{n:,} x {p}", str(threads), *beside(peer and peer.seconds, ours)]


def analyses(
    n: int, p: int, seeds: range, depth: int, peer: float | None, budget: float
) -> Iterator[list[str]]:
    """A trial whose verdict is close is resampled for longer, so one trial would mislead."""
    timed = [on_each(analysis_seconds, n, p, seed, budget / 2, depth=depth) for seed in seeds]
    for name, pick in (("fastest", min), ("median", statistics.median), ("slowest", max)):
        ours = [pick(seconds) for seconds in zip(*timed, strict=True)]
        yield [f"{n:,} x {p}", f"{name} of {len(seeds)}", *beside(peer, ours)]


def costliest(cases: list[tuple[int, int, dict[str, Any]]]) -> Iterator[list[str]]:
    for n, p, options in cases:
        named = ", ".join(f"{name}={value!r}" for name, value in options.items()) or "defaults"
        ours = on_each(analysis_seconds, n, p, 0, 1e-9, **options)
        yield [f"{n:,} x {p}", named, *map(duration, ours)]


def growth(sizes: list[tuple[int, int]], budget: float) -> Iterator[list[str]]:
    for n, p in sizes:
        cells = [
            (duration(seconds), f"{1e12 * seconds / n / math.comb(p, 3):.0f}")
            for seconds in on_each(search_seconds, n, p, budget)
        ]
        yield [f"{n:,} x {p}", *(cell for pair in cells for cell in pair)]


def main(quick: bool, rscript_with_grf: str = "Rscript") -> None:
    headline = [(300, 8)] if quick else [(1000, 30), (1184, 22), (10_000, 30)]
    (n, p), seeds = headline[0], range(1 if quick else 21)
    budget, ours = 1e-9 if quick else SECONDS_EACH, headings("Ratio")
    print_table(
        f"Boxes of depth 3 on {THREADS} threads. Ratios are to the authors' package",
        [SIZE, "Plain scan", "Authors' ITR", *ours],
        boxes(headline, budget),
    )
    print_table("Trees of depth 3", [SIZE, "Threads", "pystreed", *ours], trees(n, p, budget))
    print_table(
        "The whole default analysis at depth 3, against one bare search",
        [SIZE, "Trial", "Authors' ITR", *ours],
        analyses(n, p, seeds, 3, authors_seconds(n, p), budget),
    )
    forest = causal_forest(SimulatedTrial.draw(n, p), THREADS, rscript_with_grf)
    print_table(
        "The whole default analysis at depth 2, against a causal forest and its calibration test",
        [SIZE, "Trial", "grf", *ours],
        analyses(n, p, seeds, 2, forest, budget),
    )
    cases = [(n, p, {"depth": 3, "shape": "tree"}), (n, p, {"depth": "auto"})]
    cases += [(1000, 200, {}), (100_000, 10, {})]
    print_table(
        "The costliest analyses",
        [SIZE, "Options", *headings()],
        costliest(cases[: 1 if quick else 4]),
    )
    large = [(100_000, 30), (1_000_000, 30), (1000, 100), (1000, 300)]
    print_table(
        "Growth of the search at depth 3",
        [SIZE, *headings("Picoseconds per patient and triple")],
        growth([(3000, 8)] if quick else large, budget),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true", help="small sizes and few replicates")
    parser.add_argument("--grf", default="Rscript", help="an Rscript that has the package grf")
    given = parser.parse_args()
    main(given.quick, given.grf)
