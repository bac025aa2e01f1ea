"""Runs the replicates of a simulation through joblib."""

from collections.abc import Callable
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

Value = TypeVar("Value")

# Enough to even out batches of unequal cost, and few enough that sending them costs little.
_BATCHES_PER_WORKER = 8


def simulate(function: Callable[[int], Value], runs: int) -> list[Value]:
    """`function(seed)` for each seed below `runs`, in order. Give the function one thread.

    All cores are used, unless `joblib.parallel_config` names a number of jobs or a cluster.
    """
    jobs = get_active_backend()[1] or -1
    size = max(1, runs // (_BATCHES_PER_WORKER * effective_n_jobs(jobs)))
    batches = (range(start, min(start + size, runs)) for start in range(0, runs, size))
    done = Parallel(n_jobs=jobs)(delayed(_run_batch)(function, seeds) for seeds in batches)
    return [value for batch in done for value in batch]


def _run_batch(function: Callable[[int], Value], seeds: range) -> list[Value]:
    # Or each small analysis would itself be spread over the cluster.
    with parallel_config("sequential"):
        return [function(seed) for seed in seeds]
