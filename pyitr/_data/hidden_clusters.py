"""Notices that whole groups were assigned to an arm, when no cluster is named."""

from collections.abc import Hashable

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._errors import InputError

_PROBES = 7
_LEAST_SHARE_IN_GROUPS = 0.8
_BY_CHANCE = 1e-6  # per column, so that thousands of columns in a small trial raise no alarm
_MOST_COUNTED = 10  # of one group's patients: a value at which nobody is treated is poor overlap


def refuse_hidden_clusters(
    name: Hashable, values: Floats, is_number: bool, arms: Integers, outcome: Floats | None
) -> None:
    """Refuses a column within each of whose values all patients have the same arm."""
    if _ruled_out_quickly(values, arms):
        return
    known = ~np.isnan(values)
    values, arms = values[known], arms[known]
    _, first, group, sizes = np.unique(values, True, True, True)
    if np.any(arms != arms[first][group]):
        return
    shared = sizes > 1
    groups_by_arm = np.bincount(arms[first][shared])
    if np.count_nonzero(groups_by_arm > 1) < 2 or shared[group].mean() < _LEAST_SHARE_IN_GROUPS:
        return
    # Were patients assigned one by one, m of them would share an arm with chance sum(share^m).
    shares = np.bincount(arms) / len(arms)
    chances = (shares ** np.minimum(sizes, _MOST_COUNTED)[:, None]).sum(axis=1)
    if np.log(chances).sum() > np.log(_BY_CHANCE):
        return
    # Treatment that follows a threshold changes arm once or twice along the column, and that of
    # clusters about as often as a coin does.
    changes, by_coin = np.count_nonzero(np.diff(arms[first])), len(sizes) * (1 - shares @ shares)
    if is_number and changes < max(2, float(by_coin) / 3):
        return
    if outcome is not None and np.array_equal(outcome[known], outcome[known][first][group], True):
        return  # rows copied whole, as frequency weights, are no clusters
    raise InputError(
        f"Within each of the {len(sizes):,} values of {name!r}, all patients have the same arm, so "
        "groups were assigned and not patients. To treat the patients as independent would give "
        "false findings. Name the column of the assigned unit, such as the site, in cluster=. "
        f"If patients were assigned one by one, give as_is={name!r}."
    )


def _ruled_out_quickly(values: Floats, arms: Integers) -> bool:
    """A few patients show that nearly any column is shared across arms, or not shared at all."""
    alone = 0
    for row in range(0, len(values), max(1, len(values) // _PROBES)):
        alike = arms[values == values[row]]
        alone += len(alike) == 1
        if alone > _PROBES // 2 or (len(alike) > 1 and np.any(alike != arms[row])):
            return True
    return len(values) == 0
