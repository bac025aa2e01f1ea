"""What a rule gains over the best simpler policy, among patients who did not shape it."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats
from pyitr._stats.levels import LEVEL, critical_value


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
class Rivals:
    """The policies that a rule must beat."""

    arms: tuple[int, ...]
    """Each of these given to everyone."""
    lottery: bool
    """The rule's own shares of the arms, given out at random."""

    def compare(self, scores: Floats, chances: np.ndarray) -> tuple[Floats, Floats]:
        """The gain over each rival and its standard error.

        Both arguments are arms by patients. `chances` is the policy: for a rule, 0 or 1.
        """
        count = scores.shape[1]
        given = np.einsum("ai,ai->i", scores, chances)
        gains = [given - scores[arm] for arm in self.arms]
        if self.lottery:
            shares, means = chances.mean(axis=1), scores.mean(axis=1)
            gains.append(given - means @ chances - shares @ scores + shares @ means)
        each = np.array(gains)
        estimates = each.sum(axis=1) / count
        each -= estimates[:, None]
        return estimates, np.sqrt(np.einsum("ri,ri->r", each, each) / count / max(count - 1, 1))


def over_best_rival(estimates: Floats, errors: Floats) -> Gain:
    """The least gain. Its lower limit is positive only if the rule beats every rival.

    Among tied rivals the lower limit hardly ever misses and each may pull the upper one too low,
    so there they share the 5%.
    """
    below, above = critical_value(LEVEL / 2), critical_value(LEVEL / max(len(estimates), 2))
    return Gain(
        float(estimates.min()),
        float(np.min(estimates - below * errors)),
        float(np.min(estimates + above * errors)),
    )
