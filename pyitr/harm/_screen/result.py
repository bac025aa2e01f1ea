"""What `screen_harms` returns."""

from dataclasses import dataclass

import pandas as pd

from pyitr._output.result import Finding, Result
from pyitr._stats.levels import LEVEL
from pyitr._stats.scales import Scale
from pyitr.harm._screen.events import EventCounts


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class HarmScreen(Result):
    """Which adverse events are more frequent than on control, allowing for all that were tried."""

    table: pd.DataFrame
    """A row for each term and arm, signals first: the counts, `estimate` with its 95% limits, `p`,
    `p_adjusted` (family-wise), `fdr`, `signal` and `in_whom`."""
    groups: pd.DataFrame
    """The same for each group of terms, such as an organ class, and for any event."""
    subgroups: pd.DataFrame
    """Each signal and the ten leading terms within each subgroup, with `p_interaction`. `term` is
    empty for a group of terms."""
    p_harm: float
    """The smallest adjusted p-value: is anything more frequent, in any arm or subgroup?"""
    _scale: Scale
    _model: str
    """Sentences on how the effects were estimated."""
    _counts: EventCounts
    _tests: int
    _obstacle: str
    """Why there can be no verdict, or empty."""

    @property
    def finding(self) -> Finding:
        """The verdict in a word: "supported", "none" or "undetermined"."""
        if self._obstacle:
            return "undetermined"
        return "supported" if self.p_harm <= LEVEL else "none"
