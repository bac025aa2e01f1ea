"""What a rule gains over the best simpler policy, among patients who did not shape it."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats
from pyitr._stats.levels import LEVEL, Z, critical_value
from pyitr._trial.averaging import Averaging


@dataclass(frozen=True)
class Gain:
    """On the outcome's scale, and positive is good. The interval is 95%."""

    estimate: float
    """The gain in mean outcome."""
    lower: float
    """The lower limit. Only if it is above 0 is the rule endorsed."""
    upper: float
    """The upper limit."""


@dataclass(frozen=True)
class Comparators:
    """The policies that a rule must beat."""

    single_arms: tuple[int, ...]
    """Each of these given to everyone."""
    random_allocation: bool
    """The rule's own shares of the arms, given out at random."""

    def compare(
        self, scores: Floats, policy: np.ndarray, averaging: Averaging | None = None
    ) -> tuple[Floats, Floats]:
        """The gain over each comparator, and its standard error times `averaging.widening`.

        Scores Γ and the policy d are arms by patients. For a rule, d is 0 or 1. The gain over arm
        b is the mean of Σ_a d_a Γ_a - Γ_b (Athey and Wager, 2021). That over random allocation is
        Σ_a cov(d_a, Γ_a), the population average prescriptive effect of Imai and Li (2023).
        """
        averaging = averaging or Averaging(scores.shape[1])
        given = np.einsum("ai,ai->i", scores, policy)
        gains = [given - scores[arm] for arm in self.single_arms]
        if self.random_allocation:
            shares, means = averaging.mean(policy), averaging.mean(scores)
            gains.append(given - means @ policy - shares @ scores + shares @ means)
        each = np.array(gains)
        return averaging.mean(each), averaging.standard_error(each) * averaging.widening


def least_gain(estimates: Floats, errors: Floats) -> Gain:
    """Its lower limit is positive only if the rule beats every comparator.

    That is an intersection-union test (Berger, 1982), which needs no allowance for their number.
    But among tied comparators each may pull the upper limit too low, so there they share the 5%.
    """
    above = critical_value(LEVEL / max(len(estimates), 2))
    return Gain(
        float(estimates.min()),
        float(np.min(estimates - Z * errors)),
        float(np.min(estimates + above * errors)),
    )
