"""The search against its peers, in one run on simulated trials."""

import math
import statistics
from collections.abc import Iterator
from functools import partial

import pyitr
from benchmarks.harness import duration, median_seconds, print_table, ratio, run
from benchmarks.peers import SimulatedTrial, authors_package, plain_scan, pystreed_tree

THREADS = 2


def search(trial: SimulatedTrial, threads: int = THREADS, **options: object) -> partial[float]:
    """From a DataFrame to the table of the ten best rules."""

    def best(scores: object) -> float:
        found = pyitr.search_rules(trial.covariates, scores, depth=3, threads=threads, **options)
        return float(found.top["value"].iloc[0])

    return partial(best, trial.scores)


def authors_seconds(trial: SimulatedTrial, repeats: int) -> float | None:
    runs = [authors_package(trial, 3, THREADS) for _ in range(repeats)]
    if runs[0] is None:
        return None
    assert math.isclose(runs[0].value, search(trial, inside=1)(), rel_tol=0.02)
    return statistics.median(timed.seconds for timed in runs)


def boxes(sizes: list[tuple[int, int]], repeats: int) -> Iterator[list[str]]:
    for n, p in sizes:
        trial = SimulatedTrial.draw(n, p)
        ours, plain = median_seconds(search(trial)), plain_scan(trial, 3, THREADS)
        assert math.isnan(plain.value) or plain.value <= search(trial, inside=1)() + 1e-12
        theirs = authors_seconds(trial, repeats)
        timings = [duration(ours), duration(theirs), ratio(theirs, ours)]
        yield [f"{n:,} x {p}", *timings, duration(plain.seconds), ratio(plain.seconds, ours)]


def trees(n: int, p: int) -> Iterator[list[str]]:
    trial = SimulatedTrial.draw(n, p)
    peer = pystreed_tree(trial, 3)
    assert peer is None or math.isclose(peer.value, search(trial, shape="tree")(), rel_tol=1e-9)
    theirs = peer and peer.seconds
    for threads in (1, THREADS):
        ours = median_seconds(search(trial, threads, shape="tree"))
        yield [f"{n:,} x {p}", str(threads), duration(ours), duration(theirs), ratio(theirs, ours)]


def analyses(n: int, p: int, seeds: range) -> Iterator[list[str]]:
    for seed in seeds:
        trial = SimulatedTrial.draw(n, p, seed)
        roles = {"outcome": "Y", "treatment": "A", "covariates": trial.covariates.columns}
        call = partial(
            pyitr.find_subgroup, trial.table, **roles, better="higher", depth=3, threads=THREADS
        )
        ours, theirs = median_seconds(call), authors_seconds(trial, 1)
        yield [
            f"{n:,} x {p}",
            call().finding,
            duration(ours),
            duration(theirs),
            ratio(theirs, ours),
        ]


def growth(sizes: list[tuple[int, int]]) -> Iterator[list[str]]:
    for n, p in sizes:
        seconds = median_seconds(search(SimulatedTrial.draw(n, p)))
        yield [f"{n:,} x {p}", duration(seconds), f"{1e12 * seconds / n / math.comb(p, 3):.0f}"]


def main(quick: bool) -> None:
    headline = [(300, 8)] if quick else [(1000, 30), (1184, 22), (10_000, 30)]
    print_table(
        f"Boxes of depth 3 on {THREADS} threads",
        ["Patients x covariates", "pyitr", "Authors' ITR", "Ratio", "Plain scan", "Ratio"],
        boxes(headline, 1 if quick else 3),
    )
    print_table(
        "Trees of depth 3", ["Size", "Threads", "pyitr", "pystreed", "Ratio"], trees(*headline[0])
    )
    print_table(
        "The whole default analysis at depth 3, against one bare search",
        ["Size", "Finding", "find_subgroup", "Authors' ITR", "Ratio"],
        analyses(*headline[0], range(1 if quick else 4)),
    )
    large = [(10_000, 30), (100_000, 30), (1_000_000, 30), (1000, 100), (1000, 300), (1000, 1000)]
    print_table(
        "Growth",
        ["Size", "pyitr", "Picoseconds per patient and triple"],
        growth([(3000, 8)] if quick else large),
    )


if __name__ == "__main__":
    run(main)
