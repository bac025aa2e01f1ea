"""What `compare_subgroups` gives."""

from dataclasses import dataclass

import pandas as pd

from pyitr._output.result import Finding
from pyitr._output.trial_result import TrialResult
from pyitr._stats.levels import LEVEL
from pyitr._trial.subgroups import Factor


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubgroupComparison(TrialResult):
    """The effect in subgroups that were fixed in advance. `.plot()` is their forest plot."""

    table: pd.DataFrame
    """A row for "all" and for each level, and for each arm but control: covariate, level, arm, n,
    n_control, events, events_control, estimate, lower, upper and p; shrunk, shrunk_lower and
    shrunk_upper; the covariate's p_interaction, and p_adjusted for the number of covariates;
    `sparse` marks an arm without events. A time to event also has each arm's median."""
    _factors: tuple[Factor, ...]

    @property
    def finding(self) -> Finding:
        """It is "varies" if an interaction test is significant after allowing for their number, and
        "undetermined" if there is none to trust, as with by=()."""
        p = self.table["p_adjusted"]
        if self._trial.shortage or p.isna().all():
            return "undetermined"
        return "varies" if p.min() <= LEVEL else "none"
