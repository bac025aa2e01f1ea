"""The gain and the absolute effects of a rule that was fixed in advance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Mask
from pyitr._stats.nuisance.groups import intraclass_correlation
from pyitr._trial.trial import Trial
from pyitr.subgroup._policy.gain import Comparators, Gain, least_gain
from pyitr.subgroup._policy.tables import Group

_FEWEST_IN_AN_ARM = 2  # outcomes, for a variance


@dataclass(frozen=True)
class FixedRule:
    """Each standard error is the larger of two: that of the scores, and the pooled one.

    With few events an arm's own variance is smallest just when its estimate is most wrong. The
    pooled variance of Σ s_i Σ_a c_ia Γ_ia, had the arms been drawn again, is Σ s_i² r_i² Σ_a
    c_ia² / π_ia, for shares s of the weight and residuals r of the constant-effect model.
    """

    trial: Trial
    groups: Sequence[Group]
    residuals: Floats

    @property
    def policy(self) -> Floats:
        """Arms by patients: 1 for the arm that the rule gives."""
        policy = np.zeros((len(self.trial.arms.labels), self.trial.n))
        for group in self.groups:
            policy[group.arm] += group.members
        return policy

    def gain(self, scores: Floats, comparators: Comparators) -> Gain:
        """`scores` are patients by arms, net of any margin."""
        policy, averaging = self.policy, self.trial.averaging
        estimates, errors = comparators.compare(scores.T, policy, averaging)
        for at, arm in enumerate(comparators.single_arms):
            contrast = policy.copy()
            contrast[arm] -= 1
            # Only those to whom the rule gives another arm bear on this comparison.
            differ = policy[arm] == 0
            widening = averaging.take(differ).widening if differ.any() else 1.0
            own = errors[at] / averaging.widening
            errors[at] = widening * max(own, self._pooled_error(contrast * averaging.shares))
        return least_gain(estimates, errors)

    def effect(self, scores: Floats, group: Group) -> tuple[float, float]:
        """The benefit of the group's arm, and its standard error times the widening for few
        units. Both are NaN if the group has too few outcomes in either arm."""
        trial, rows = self.trial, group.members
        had = trial.arms.take(rows & trial.seen & trial.compared).counts()
        if min(had[group.arm], had[group.versus]) < _FEWEST_IN_AN_ARM or self._one_cluster(rows):
            return np.nan, np.nan
        averaging = trial.averaging.take(rows)
        benefits = (scores[:, group.arm] - scores[:, group.versus])[rows]
        contrast = np.zeros((len(had), trial.n))
        contrast[group.arm, rows], contrast[group.versus, rows] = (
            averaging.shares,
            -averaging.shares,
        )
        error = max(float(averaging.standard_error(benefits)), self._pooled_error(contrast))
        return float(averaging.mean(benefits)), error * averaging.widening

    def _one_cluster(self, rows: Mask) -> bool:
        clusters = self.trial.averaging.clusters
        return clusters is not None and np.ptp(clusters[rows]) == 0

    def _pooled_error(self, contrast: Floats) -> float:
        squares = (self.residuals * self.trial.outcome_weights) ** 2
        if (clusters := self.trial.averaging.clusters) is not None:
            # Arms that are compared within a cluster do not carry the variance that it shares.
            seen = self.trial.seen.astype(float)
            squares *= 1 - intraclass_correlation(self.residuals, seen, clusters)
        return float(np.sqrt(np.sum(contrast**2 / self.trial.chances.T @ squares)))
