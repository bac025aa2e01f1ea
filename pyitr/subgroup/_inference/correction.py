"""The effect in a group that the search chose, allowing for the choice."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._stats.levels import Z
from pyitr.subgroup._inference.pairs import ArmPair

_LEAST_RELATIVE_ERROR = 0.35
"""The correction's own standard error, as a share of it, when none of the departure is kept.

The correction is right for a subgroup that is noise and too strong for one that is real. So this
error widens only the side towards the apparent estimate, and rises to 1 with the share kept."""


@dataclass(frozen=True)
class Correction:
    """How much of a chosen group's departure from the overall effect is to be believed.

    Two estimates of the departure err in opposite ways. The apparent one less the bootstrap's
    optimism corrects noise too little. That in held-out patients corrects a real subgroup too
    much, since its rules were learned on fewer patients. Their mean is better than either.
    """

    assigned: Integers
    """Each patient's arm under the rule."""
    held_out: Floats
    """Arms by patients: how often a rule that had not seen the patient chose that arm."""

    def kept_share(self, arm: int, comparison: ArmPair, optimism: float) -> float:
        """From 0 to 1, among those whom the rule gives `arm`."""
        members = self.assigned == arm
        apparent = comparison.departure(members)
        if members.all() or abs(apparent) < 1e-300:
            return 1.0
        information = members @ comparison.information
        outside = 1 - information / comparison.information.sum()
        bootstrapped = apparent - optimism * np.sqrt(outside / information)
        validated = comparison.departure(self.held_out[arm])
        return float(np.clip((bootstrapped + validated) / 2 / apparent, 0, 1))


def corrected_interval(
    apparent: Floats, overall: Floats, kept_share: Floats, half_width: Floats
) -> tuple[Floats, Floats, Floats]:
    """The estimate and its limits, on the link scale. `half_width` is that of the ordinary
    95% interval."""
    removed = (1 - kept_share) * (apparent - overall)
    relative_error = _LEAST_RELATIVE_ERROR + (1 - _LEAST_RELATIVE_ERROR) * kept_share
    corrected, wider = apparent - removed, np.hypot(half_width, Z * relative_error * removed)
    below, above = (
        np.where(removed < 0, wider, half_width),
        np.where(removed > 0, wider, half_width),
    )
    return corrected, corrected - below, corrected + above
