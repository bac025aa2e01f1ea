"""What the resampling steps share: their level, batch size and bootstrap counts."""

import numpy as np

LEVEL = 0.05
SETTLED_ERRORS = 3.0
"""Resampling goes on while a verdict lies within this many Monte Carlo errors of changing."""

_LANES = 32
_MOST_REPLICATES = 256
_MOST_VALUES = 2**23


def batch_size(values_per_replicate: int) -> int:
    """Whole vectors of lanes, as many as fit in a modest amount of memory."""
    fitting = _MOST_VALUES // values_per_replicate // _LANES * _LANES
    return int(np.clip(fitting, _LANES // 2, _MOST_REPLICATES))


def bootstrap_counts(count: int, n: int, generator: np.random.Generator) -> np.ndarray:
    """Replicates by patients: how often each patient is drawn."""
    counts = np.empty((count, n), dtype=np.float32)
    for row, drawn in zip(
        counts, generator.integers(n, size=(count, n), dtype=np.int32), strict=True
    ):
        row[:] = np.bincount(drawn, minlength=n)
    return counts
