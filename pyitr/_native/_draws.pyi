"""See native/draws/draws.hpp."""

import numpy as np
from numpy.typing import NDArray

def bootstrap(
    rows: NDArray[np.int32], sizes: NDArray[np.int32], width: int, replicates: int, seed: int
) -> NDArray[np.float64]: ...
def subsets(
    sizes: NDArray[np.int32], chosen: NDArray[np.int32], replicates: int, seed: int
) -> NDArray[np.uint8]: ...
def overlaps(
    starts: NDArray[np.int32], units: NDArray[np.int32], subsets: NDArray[np.uint8]
) -> NDArray[np.int32]: ...
