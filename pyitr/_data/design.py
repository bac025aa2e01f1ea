"""How the trial was randomised and sampled: strata, clusters and weights."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing
from pyitr._data.columns import Floats, Integers, Mask, check_spelling, labels
from pyitr._data.declared import column, is_as_is
from pyitr._data.missing_codes import amounts
from pyitr._data.roles import DesignRoles
from pyitr._errors import InputError

_MOST_ALONE = 0.5
_FEW_CLUSTERS = 10


@dataclass(frozen=True)
class Design:
    """Each array is None if the trial has no such thing. Codes run 0, 1, ... without gaps."""

    strata: Integers | None = None
    clusters: Integers | None = None
    weights: Floats | None = None
    """Sampling weights, scaled to a mean of 1."""
    strata_names: tuple[Hashable, ...] = ()

    def take(self, rows: Mask | Integers) -> "Design":
        weights = None
        if self.weights is not None and len(taken := self.weights[rows]):
            # Sorted, they have the same mean to the last digit in any order of rows.
            weights = taken / np.nanmean(np.sort(taken))
        return Design(
            None if self.strata is None else _without_gaps(self.strata[rows]),
            None if self.clusters is None else _without_gaps(self.clusters[rows]),
            weights,
            self.strata_names,
        )


def read_design(
    data: pd.DataFrame, roles: DesignRoles, sites: Sequence[Hashable] = ()
) -> tuple[Design, dict[str, Mask]]:
    """The design of every row, and the rows that it cannot place, by reason.

    `sites` are further columns to stratify by. A missing value is a stratum of its own.
    """
    names = tuple(dict.fromkeys([*as_list(roles.strata), *sites]))
    strata = _combined(data, names, "strata")[0]
    clusters, lacking = _combined(data, as_list(roles.cluster), "cluster")
    weights, unplaced = None, {"missing cluster": lacking}
    if strata is not None and np.mean(np.bincount(strata)[strata] == 1) > _MOST_ALONE:
        raise InputError(
            f"Most patients are alone in their stratum of {listing(names)}, with nobody to be "
            "compared with. Stratify by fewer columns, or group their values."
        )
    if roles.weights is not None:
        weights = amounts(data, roles.weights, "weights")
        if (weights < 0).any():
            raise InputError(
                f"Column {roles.weights!r} has {(weights < 0).sum():,} negative weight(s). "
                "Correct them: a sampling weight is the number of people that a patient stands for."
            )
        unplaced |= {"missing weight": np.isnan(weights), "weight of zero": weights == 0}
    return Design(strata, clusters, weights, names), unplaced


def refuse_renumbered_clusters(
    data: pd.DataFrame, roles: DesignRoles, rows: Integers, design: Design, arms: Integers
) -> None:
    """Cluster 1 of one stratum may or may not be cluster 1 of the next.

    To take them for one is valid but wasteful. It is refused where few clusters would be left, or
    where arms were plainly assigned to the parts.
    """
    named, clusters = as_list(roles.cluster), design.clusters
    apart = [name for name in as_list(roles.strata) if name not in named]
    if clusters is None or not apart or any(is_as_is(data, name) for name in named):
        return
    strata = _combined(data, as_list(roles.strata), "strata")[0]
    assert strata is not None
    strata = strata[rows]
    count, layers, parts = _kinds(clusters), _kinds(strata), _kinds(clusters, strata)
    if parts in (count, layers) or 2 * parts > len(rows):
        return
    mixes_arms = _kinds(clusters, arms) > count
    by_part = _kinds(clusters, strata, arms) == parts
    if count <= layers or (mixes_arms and (by_part or count < _FEW_CLUSTERS)):
        raise InputError(
            f"The {count:,} values of {listing(named)} recur in the strata of {listing(apart)}. If "
            f"they are numbered afresh in each, there are {parts:,} clusters: give "
            f"cluster={[*apart, *named]!r}. If each is one cluster throughout, give "
            f"as_is={named[-1]!r}."
        )


def _kinds(*codes: Integers) -> int:
    """How many combinations occur."""
    combined = np.zeros(len(codes[0]), np.int64)
    for part in codes:
        combined = combined * (int(part.max(initial=0)) + 1) + part
    return len(pd.unique(combined))


def _combined(
    data: pd.DataFrame, names: Sequence[Hashable], argument: str
) -> tuple[Integers | None, Mask]:
    """A code for each combination of these columns' values, and who lacks one of them."""
    combined, lacking = None, np.zeros(len(data), np.bool_)
    for name in names:
        codes, levels = labels(column(data, name, argument))
        if argument == "strata" and not is_as_is(data, name):
            check_spelling(name, levels, "as_is")
        lacking |= codes < 0
        earlier = 0 if combined is None else combined * (len(levels) + 1)
        combined = np.unique(codes + earlier, return_inverse=True)[1]
    return combined, lacking


def _without_gaps(codes: Integers) -> Integers:
    return np.cumsum(np.bincount(codes) > 0)[codes] - 1
