from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Int32 = NDArray[np.int32]
_Int64 = NDArray[np.int64]
_Slots = NDArray[np.uint16]
_Progress = Callable[[float], None]

VALUE_BOUND: int

def resolution(n: int, /) -> float: ...
def bin_by_quantiles(
    values: _Floats, ordered: _Floats, count: int, slots: _Slots, /
) -> tuple[list[float], list[float], bool]: ...
def bin_by_cuts(values: _Floats, cuts: Sequence[float], slots: _Slots, /) -> None: ...

class Problem:
    def __init__(
        self,
        slots: _Slots,
        axes: Sequence[tuple[int, int, bool]],
        arms: int,
        depth: int,
        min_size: int,
        max_treated: int,
        min_per_arm: int,
        inside: int,
        received: _Int64,
    ) -> None: ...
    def best_rules(
        self, scores: _Floats, top: int, part: int, parts: int, threads: int, progress: _Progress
    ) -> tuple[_Int32, _Floats, _Int64]: ...
    def rank_rules(
        self, scores: _Floats, rules: _Int32, top: int
    ) -> tuple[_Int32, _Floats, _Int64]: ...
    def tally(
        self,
        scores: _Floats,
        low: int,
        high: int,
        wanted: int,
        count_all: bool,
        part: int,
        parts: int,
        threads: int,
        progress: _Progress,
    ) -> tuple[_Int64, _Int64, _Int64, int]: ...
    def box_extremes(
        self,
        differences: NDArray[np.float32],
        arm: int,
        other: int,
        threads: int,
        progress: _Progress,
    ) -> tuple[_Floats, _Int32]: ...
    def best_trees(
        self, scores: _Floats, top: int, threads: int, progress: _Progress
    ) -> tuple[_Int32, _Floats]: ...
    def replicate_trees(
        self, scores: _Floats, threads: int, progress: _Progress
    ) -> tuple[_Int32, _Floats]: ...
    def members(self, boxes: _Int32, /) -> NDArray[np.uint8]: ...
    def tree_arms(self, trees: _Int32, /) -> NDArray[np.uint8]: ...
