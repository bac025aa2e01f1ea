import numpy as np
from numpy.typing import NDArray

def cell_sums(
    bins: NDArray[np.uint8],
    covariates: NDArray[np.int32],
    stride: int,
    cells: int,
    values: NDArray[np.float32],
    threads: int = 1,
) -> NDArray[np.float32]:
    """Tables by cells by replicates: see native/tables/cell_sums.hpp."""

def exponential_totals(
    bins: NDArray[np.uint8],
    covariates: NDArray[np.int32],
    sides: NDArray[np.float32],
    factors: NDArray[np.float32],
    weights: NDArray[np.float32],
    values: NDArray[np.float32],
    threads: int = 1,
) -> NDArray[np.float64]:
    """For each replicate, the total over boxes of weight * exp(factor * sum ** 2)."""
