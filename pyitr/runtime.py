"""The `threads` and `progress` arguments that every function takes."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pyitr.data.arguments import whole_number

Progress = Callable[[float], None]
"""Called with the share of the work that is done."""

_QUIET_SECONDS = 0.5


def thread_count(threads: int | None) -> int:
    """The number asked for, or all that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, 1024)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
