"""How a call runs: its threads, progress bar and seed, and the joblib backend if one is set."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pyitr._data.arguments import whole_number

Progress = Callable[[float], None]
"""Called with the share of the work that is done."""

Value = TypeVar("Value")

_QUIET_SECONDS = 0.5
_LARGEST_SEED = 2**63 - 1


def read_seed(seed: int) -> int:
    return whole_number("seed", seed, 0, _LARGEST_SEED)


def thread_count(threads: int | None) -> int:
    """The number asked for, or all that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, 1024)
    return _cores()


@cache
def _cores() -> int:
    from joblib import cpu_count  # It heeds the affinity, and a container's quota.

    return cpu_count()


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """Progress of one stage, which spans `start` to `stop` of the whole."""
    return lambda share: progress(start + share * (stop - start))


@contextmanager
def progress_bar(progress: bool | None, label: str) -> Iterator[Progress]:
    """A bar on stderr: always if True, never if False, and for long work in a terminal if None."""
    wanted = sys.stderr is not None and sys.stderr.isatty() if progress is None else progress
    appears_at = time.monotonic() + (0 if progress else _QUIET_SECONDS)
    bar: Any = None

    def advance(share: float) -> None:
        nonlocal bar
        if not wanted or time.monotonic() < appears_at:
            return
        if bar is None:
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            bar = tqdm(total=1.0, desc=label, bar_format=layout, leave=bool(progress))
        bar.update(max(0.0, min(share, 1.0) - bar.n))

    try:
        yield advance
        if progress:
            advance(1.0)
    finally:
        if bar is not None:
            bar.close()


def _silent(share: float) -> None:
    """Progress that no one watches."""


@dataclass(frozen=True)
class Work:
    """The means that a piece of work may use."""

    threads: int = 1
    progress: Progress = _silent
    workers: int = 1
    """Above 1 inside `joblib.parallel_config`, as on a Dask cluster."""

    @classmethod
    def start(cls, threads: int, progress: Progress) -> "Work":
        # No one can have configured joblib without importing it.
        joblib = sys.modules.get("joblib")
        return cls(threads, progress, joblib.effective_n_jobs(None) if joblib else 1)

    def stage(self, start: float, stop: float) -> "Work":
        return Work(self.threads, part_of(self.progress, start, stop), self.workers)

    def share(self, index: int, count: int) -> "Work":
        return self.stage(index / count, (index + 1) / count)

    def map(self, function: Callable[[Any], Value], items: Sequence[Any]) -> list[Value]:
        """Each item's value, in order, on this work's threads."""
        values = []
        with ThreadPoolExecutor(self.threads) as pool:
            apply = pool.map if min(self.threads, len(items)) > 1 else map
            for value in apply(function, items):
                values.append(value)
                self.progress(len(values) / len(items))
        return values

    def spread(self, pieces: Sequence[Callable[["Work"], Value]]) -> list[Value]:
        """Each piece's value, in order. On a joblib backend each piece gets one thread."""
        running: Iterable[Value]
        if self.workers == 1 or len(pieces) == 1:
            running = (piece(self.share(at, len(pieces))) for at, piece in enumerate(pieces))
        else:
            running = _on_backend(pieces)
        values = []
        for value in running:
            values.append(value)
            self.progress(len(values) / len(pieces))
        return values


def _on_backend(pieces: Sequence[Callable[[Work], Value]]) -> Iterable[Value]:
    from joblib import Parallel, delayed, wrap_non_picklable_objects
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend()
    if backend.supports_return_generator:
        return Parallel(return_as="generator")(delayed(piece)(Work()) for piece in pieces)
    # The multiprocessing backend answers only at the end, and its plain pickle takes no closure.
    sendable = (wrap_non_picklable_objects(piece, keep_wrapper=False) for piece in pieces)
    return Parallel()(delayed(_call)(piece) for piece in sendable)


def _call(piece: Callable[[Work], Value]) -> Value:
    return piece(Work())


@contextmanager
def start_work(label: str, threads: int | None, progress: bool | None) -> Iterator[Work]:
    """The `threads` and `progress` arguments, as the means for the block's work."""
    count = thread_count(threads)
    with progress_bar(progress, label) as advance:
        yield Work.start(count, advance)
