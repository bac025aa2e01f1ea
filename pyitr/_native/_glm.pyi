import enum
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Bytes = NDArray[np.uint8]

class Family(enum.Enum):
    gaussian = 0
    binomial = 1
    poisson = 2
    cox = 3

def fit(
    family: Family,
    fits: int,
    x: _Floats,
    y: _Floats,
    weights: _Floats,
    columns: _Bytes,
    start: _Floats,
    ridge: _Floats,
    offset: _Floats | None = None,
    time: _Floats | None = None,
    strata: _Floats | None = None,
    left_out_starts: NDArray[np.int64] | None = None,
    left_out: NDArray[np.int64] | None = None,
    cold_start: _Floats | None = None,
    held: _Floats | None = None,
    firth: bool = False,
    tolerance: float = 1e-9,
    covariance: bool = False,
    threads: int = 1,
    progress: Callable[[float], None] | None = None,
) -> tuple[_Floats, _Floats, _Bytes, _Bytes, _Floats]: ...
def refit(
    family: Family,
    fits: int,
    x: _Floats,
    y: _Floats,
    weights: _Floats,
    start: _Floats,
    information: _Floats,
    inverse: _Floats,
    leverages: _Floats,
    offset: _Floats | None,
    firth: bool,
    tolerance: float,
    threads: int,
    progress: Callable[[float], None] | None,
) -> tuple[_Floats, _Bytes]: ...
