"""The estimates in overlapping subgroups, and how they vary together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._stats.regression.model import group_sums

_ENTRIES_AT_ONCE = 2**19
"""Of subgroups by patients. Whole, that table would outgrow the data when levels are many."""


@dataclass(frozen=True)
class SubgroupMembers:
    """Subgroup 0 is all patients, and each factor's levels follow.

    A value for each patient in each of their subgroups is held as factors by patients, where the
    first factor is that of all patients.
    """

    places: Integers
    """Factors by patients: the patient's subgroup."""
    count: int

    def blocks(self) -> Iterator[slice]:
        step = max(_ENTRIES_AT_ONCE // self.count, 1)
        return (slice(start, start + step) for start in range(0, self.places.shape[1], step))

    def spread(self, values: Floats | float, patients: slice) -> Floats:
        """Subgroups by these patients, with 0 for those who are not in the subgroup."""
        places = self.places[:, patients]
        table = np.zeros((self.count, places.shape[1]))
        values = np.broadcast_to(values, self.places.shape)
        table[places, np.arange(places.shape[1])] = values[:, patients]
        return table

    def totals(self, values: Floats, groups: Integers | None = None) -> Floats:
        """Subgroups by `groups`, such as clusters, or else by the one group of everyone."""
        width = 1 if groups is None else int(groups.max()) + 1
        cells = self.places if groups is None else self.places * width + groups
        values = np.broadcast_to(values, cells.shape)
        return group_sums(values.ravel(), cells.ravel(), self.count * width).reshape(-1, width)


@dataclass(frozen=True)
class JointEstimates:
    """On the link scale."""

    members: SubgroupMembers
    factors: list[Integers]
    """The subgroups of each factor but the first."""
    values: Floats
    """Arms by subgroups, without control. NaN where there is no estimate or no error."""
    errors: Floats
    influence: Floats
    """Arms by factors by patients. A subgroup's squares, by independent unit, sum to errors²."""
    clusters: Integers | None
    covariance: Floats
    """Of all the estimates, one arm after another."""

    @classmethod
    def of(
        cls,
        members: SubgroupMembers,
        factors: list[Integers],
        values: Floats,
        errors: Floats,
        influence: Floats,
        clusters: Integers | None,
    ) -> "JointEstimates":
        """Takes the correlations from the influence, and the variances from the reported errors."""
        if clusters is None:
            blocks = (
                np.vstack([members.spread(it, rows) for it in influence])
                for rows in members.blocks()
            )
            products = sum((block @ block.T for block in blocks), np.zeros(1))
        else:
            by_unit = np.vstack([members.totals(it, clusters) for it in influence])
            products = by_unit @ by_unit.T
        known = np.isfinite(values + errors)
        own = np.sqrt(products.diagonal()).reshape(values.shape)
        # Under a thousandth of the error it is round-off, as in a subgroup with no events.
        usable = known & (own > 1e-3 * errors)
        stretch = np.where(usable, errors / np.where(usable, own, 1), 0)
        covariance = products * np.outer(stretch, stretch)
        np.fill_diagonal(covariance, np.nan_to_num(errors**2).ravel())
        influence = influence * stretch[:, members.places]
        values = np.where(known, values, np.nan)
        return cls(members, factors, values, errors, influence, clusters, covariance)

    def covariance_of(self, arm: int) -> Floats:
        own = slice(arm * self.members.count, (arm + 1) * self.members.count)
        return self.covariance[own, own]

    def steadied(self, covariance: Floats, blocks: Integers) -> Floats:
        """Draws covariances between factors towards 0, by the share dimensions / (that + units).

        From few clusters they are mostly noise, and two factors may even be the same.
        """
        units = self.influence.shape[2] if self.clusters is None else int(self.clusters.max()) + 1
        kept = min(units / (units + len(blocks)), 0.999)
        return covariance * np.where(blocks[:, None] == blocks, 1, kept)
