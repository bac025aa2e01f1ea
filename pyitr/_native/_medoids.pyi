"""`values` is covariates by patients: numbers scaled to [0, 1], nominal codes, NaN for missing."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

TIE: float

def distances(
    values: NDArray[np.float64], point: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each patient's dissimilarity from the point, and the number of covariates that both have."""

def split(
    values: NDArray[np.float64], nominal: NDArray[np.bool_], good: NDArray[np.bool_]
) -> tuple[NDArray[np.uint8], tuple[int, int], bool]:
    """Each patient's side (0 for E, 1 for I), the rows of the medoids, and whether they settled."""

def score_subsets(
    values: NDArray[np.float64],
    nominal: NDArray[np.bool_],
    good: NDArray[np.bool_],
    subsets: NDArray[np.uint32],
    followed: NDArray[np.uint32],
    relapses: NDArray[np.uint64],
    min_group: int,
    threads: int,
    progress: Callable[[float], None] | None,
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.float64], NDArray[np.float64]]:
    """By subset: GI's followed patients, their relapses and the gap. By shuffle: the best gap."""
