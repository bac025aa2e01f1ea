"""Runs independent pieces of work here, or on the joblib backend that the user has set."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pyitr.runtime import Progress, part_of

Value = TypeVar("Value")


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

    def spread(self, pieces: Sequence[Callable[["Work"], Value]]) -> list[Value]:
        """Each piece's value, in order. On a joblib backend each piece gets one thread."""
        if self.workers == 1 or len(pieces) == 1:
            running = (piece(self.share(at, len(pieces))) for at, piece in enumerate(pieces))
        else:
            from joblib import Parallel, delayed

            running = Parallel(return_as="generator")(delayed(piece)(Work()) for piece in pieces)
        values = []
        for value in running:
            values.append(value)
            self.progress(len(values) / len(pieces))
        return values
