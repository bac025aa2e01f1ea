"""Variable importance: how often each covariate is in the best share of all boxes."""

import math
from collections import Counter
from collections.abc import Hashable
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._data.arguments import number
from pyitr._data.columns import Floats
from pyitr._native import _search
from pyitr._run import Work
from pyitr.subgroup._search.cost import count_boxes
from pyitr.subgroup._search.engine import Engine

COST_IN_SEARCHES = 10
_USUAL_PASSES = 3

_Counts = NDArray[np.int64]


def top_share(importance: Any) -> float:
    """The `importance` argument, with 0 for none."""
    return 0.0 if importance is None else number("importance", importance, 0, 1)


def top_rule_shares(engine: Engine, scores: Floats, share: float, work: Work) -> pd.Series:
    """For each covariate, the share of the top rules that use it.

    Every allowed box counts, once for each pair of arms. Rules that tie at the edge of the top
    share each count for an equal fraction, so the answer does not depend on their order.
    """
    low, high = -_search.VALUE_BOUND, _search.VALUE_BOUND
    at_most = sum(count_boxes(engine)[1 : engine.depth + 1]) * 2 * len(engine.pairs)
    wanted = math.ceil(share * at_most) + 1
    uses = np.zeros(len(engine.grid.axes) + 1)
    passes, parts = 0, engine.parts(work)
    while wanted > 0:
        piece = partial(_tally, engine, scores, low, high, wanted, passes == 0, parts)
        stage = work.share(min(passes, _USUAL_PASSES - 1), _USUAL_PASSES)
        counts, least, greatest, admitted = zip(
            *stage.spread([partial(piece, part) for part in range(parts)]), strict=True
        )
        if passes == 0:
            wanted = math.ceil(share * sum(admitted) * (1 - 1e-12))
        passes += 1
        from_best = reduce(np.add, counts)[::-1]
        whole = int(np.searchsorted(from_best[:, -1].cumsum(), wanted, side="right"))
        uses += from_best[np.flatnonzero(from_best[:whole, -1])].sum(axis=0)  # most are empty
        wanted -= int(from_best[:whole, -1].sum())
        if wanted > 0:
            low = min(int(part[-1 - whole]) for part in least)
            high = max(int(part[-1 - whole]) for part in greatest)
            if low == high:
                uses += from_best[whole] * (wanted / from_best[whole, -1])
                wanted = 0
    return covariate_series(engine, uses[:-1] / max(uses[-1], 1), "importance")


def variable_importance(engine: Engine, scores: Floats, share: float, work: Work) -> pd.Series:
    """`top_rule_shares`, as if a box were weighted by one over its covariate's number of cuts.

    A covariate's odds of being in a box are in proportion to that number, so each share's odds are
    divided by it, relative to the mean. With equal numbers, the paper's shares are unchanged.
    """
    shares, cuts = top_rule_shares(engine, scores, share, work), Counter[Hashable]()
    for axis in engine.grid.axes:
        cuts[axis.spec.name] += axis.splits
    mean = cuts.total() / max(len(cuts), 1)
    relative = np.array([cuts[name] / mean if cuts[name] else 1 for name in shares.index])
    values = shares.to_numpy()
    evened = pd.Series(values / (values + (1 - values) * relative), shares.index, name=shares.name)
    return evened.sort_values(ascending=False, kind="stable")


def covariate_series(engine: Engine, by_axis: Floats, name: str) -> pd.Series:
    """Indexed by covariate, the highest first."""
    index = pd.Index(engine.grid.names, name="covariate", tupleize_cols=False)
    series = pd.Series(engine.grid.by_covariate(by_axis), index=index, name=name)
    return series.sort_values(ascending=False, kind="stable")


def _tally(
    engine: Engine,
    scores: Floats,
    low: int,
    high: int,
    wanted: int,
    count_all: bool,
    parts: int,
    part: int,
    work: Work,
) -> tuple[_Counts, _Counts, _Counts, int]:
    native = engine.native()
    return native.tally(
        scores, low, high, wanted, count_all, part, parts, work.threads, work.progress
    )
