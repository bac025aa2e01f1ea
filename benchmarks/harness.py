"""Timing, tables and the command line that the benchmarks share."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def median_seconds(call: Callable[[], object], budget: float = 1.0) -> float:
    """The median wall time of calls repeated for `budget` seconds, or of one that takes longer."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "not installed"
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def ratio(slow: float | None, fast: float) -> str:
    if slow is None:
        return "-"
    return f"{slow / fast:,.0f}" if slow >= 10 * fast else f"{slow / fast:.1f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """As Markdown, each row as soon as it is ready."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def run(main: Callable[[bool], object]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true", help="small sizes and few replicates")
    main(parser.parse_args().quick)
