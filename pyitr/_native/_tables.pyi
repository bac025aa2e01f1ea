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
