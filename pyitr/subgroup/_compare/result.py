"""What `compare_subgroups` gives."""

from dataclasses import dataclass

import pandas as pd

from pyitr._data.columns import Label
from pyitr._output.result import Finding, Result
from pyitr._stats.levels import LEVEL
from pyitr._stats.scales import Scale
from pyitr.subgroup._compare.factors import Factor


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubgroupComparison(Result):
    """The effect in subgroups that were fixed in advance. `.plot()` is their forest plot."""

    table: pd.DataFrame
    """A row for "all" and for each level, and for each arm but control: covariate, level, arm, n,
    n_control, events, events_control, estimate, lower, upper and p; shrunk, shrunk_lower and
    shrunk_upper; the covariate's p_interaction, and p_adjusted for the number of covariates;
    `sparse` marks an arm without events. A time to event also has each arm's median."""
    _scale: Scale
    _factors: tuple[Factor, ...]
    _control: Label
    _direction: int
    _shortage: str
    _model: str
    """In words."""

    @property
    def finding(self) -> Finding:
        """It is "varies" if an interaction test is significant after allowing for their number."""
        p = self.table["p_adjusted"]
        if self._shortage or p.isna().all():
            return "undetermined"
        return "varies" if p.min() <= LEVEL else "none"
