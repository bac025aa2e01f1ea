"""The estimates in overlapping subgroups, and how they vary together."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._stats.regression.model import group_sums


@dataclass(frozen=True)
class JointEstimates:
    """On the link scale. Subgroup 0 is all patients, and the factors' levels follow."""

    members: Mask
    """Subgroups by patients."""
    factors: list[Integers]
    """The subgroups of each factor."""
    values: Floats
    """Arms by subgroups, without control. NaN where there is no estimate or no error."""
    errors: Floats
    influence: Floats
    """Arms by subgroups by patients. Over independent units, its squares sum to errors^2."""
    clusters: Integers | None

    @classmethod
    def of(
        cls,
        members: Mask,
        factors: list[Integers],
        values: Floats,
        errors: Floats,
        influence: Floats,
        clusters: Integers | None,
    ) -> "JointEstimates":
        """Takes the correlations from the influence, and the variances from the reported errors."""
        known = np.isfinite(values + errors)
        found = cls(members, factors, np.where(known, values, np.nan), errors, influence, clusters)
        for arm, rows in enumerate(influence):
            own = np.linalg.norm(found.by_unit(rows), axis=1)
            # Under a thousandth of the error it is round-off, as in a subgroup with no events.
            usable = known[arm] & (own > 1e-3 * errors[arm])
            rows *= np.where(usable, errors[arm] / np.where(usable, own, 1), 0)[:, None]
        return found

    def by_unit(self, influence: Floats) -> Floats:
        return influence if self.clusters is None else group_sums(influence.T, self.clusters).T

    def covariance(self, arms: slice) -> Floats:
        """Of these arms' estimates, one arm after another."""
        by_unit = self.by_unit(self.influence[arms].reshape(-1, self.members.shape[1]))
        covariance = by_unit @ by_unit.T
        np.fill_diagonal(covariance, np.nan_to_num(self.errors[arms].ravel() ** 2))
        return covariance

    def steadied(self, covariance: Floats, blocks: Integers) -> Floats:
        """Draws covariances between factors towards 0, by the share dimensions / (that + units).

        From few clusters they are mostly noise, and two factors may even be the same.
        """
        units = self.members.shape[1] if self.clusters is None else int(self.clusters.max()) + 1
        kept = min(units / (units + len(blocks)), 0.999)
        return covariance * np.where(blocks[:, None] == blocks, 1, kept)
