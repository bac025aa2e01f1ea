"""How the trial was randomised and sampled: strata, clusters and weights."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing
from pyitr._data.columns import Floats, Integers, Mask, check_spelling, column, labels, numbers
from pyitr._data.roles import DesignRoles
from pyitr._errors import InputError

_MOST_ALONE = 0.5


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
    strata = clusters = weights = None
    unplaced = {}
    for name in names:
        codes, levels = labels(column(data, name, "strata"))
        check_spelling(name, levels)
        strata = np.unique(
            codes + (0 if strata is None else strata * (len(levels) + 1)), return_inverse=True
        )[1]
    if strata is not None and np.mean(np.bincount(strata)[strata] == 1) > _MOST_ALONE:
        raise InputError(
            f"Most patients are alone in their stratum of {listing(names)}, with nobody to be "
            "compared with. Stratify by fewer columns, or group their values."
        )
    if roles.cluster is not None:
        clusters = labels(column(data, roles.cluster, "cluster"))[0]
        unplaced["missing cluster"] = clusters < 0
    if roles.weights is not None:
        weights = numbers(column(data, roles.weights, "weights"))
        if (weights < 0).any():
            raise InputError(
                f"Column {roles.weights!r} has {(weights < 0).sum():,} negative weight(s). "
                "Correct them: a sampling weight is the number of people that a patient stands for."
            )
        unplaced |= {"missing weight": np.isnan(weights), "weight of zero": weights == 0}
    return Design(strata, clusters, weights, names), unplaced


def _without_gaps(codes: Integers) -> Integers:
    return np.cumsum(np.bincount(codes) > 0)[codes] - 1
