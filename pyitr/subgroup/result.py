"""The result of `find_subgroup`."""

from dataclasses import dataclass, field

import pandas as pd

from pyitr._data.columns import Floats
from pyitr._output.charts import Chart
from pyitr._output.document import Document
from pyitr._output.result import PER_PATIENT, Finding
from pyitr._stats.levels import LEVEL
from pyitr.subgroup import _figures as figures
from pyitr.subgroup import report as wording
from pyitr.subgroup._figures import RuleMap
from pyitr.subgroup._inference.heterogeneity import Heterogeneity
from pyitr.subgroup._inference.stability import Stability
from pyitr.subgroup._rule_result import RuleResult
from pyitr.subgroup._rules.rule import Rule


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubgroupResult(RuleResult):
    """The best rule for a trial, and whether it is real."""

    depth: int
    """The depth that was searched, or that depth="auto" chose."""
    top: pd.DataFrame
    """The best rules, best first: rule, apparent value and size."""
    importance: pd.Series | None
    """For each covariate, the share of the top boxes that use it."""
    stability: Stability | None
    """How much of the rule recurs in bootstrap resamples. None if resamples=0."""
    _heterogeneity: Heterogeneity | None
    _orders: int
    _remarks: tuple[str, ...]
    _map: RuleMap | None
    _held_out: Floats | None = field(default=None, metadata=PER_PATIENT)

    @property
    def p_heterogeneity(self) -> float | None:
        """Tests that the effect of treatment is the same for everyone."""
        return self._heterogeneity.p if self._heterogeneity else None

    @property
    def modifier(self) -> Rule | None:
        """The box whose effect differs most from that of the rest. Often it is not the rule."""
        return self._heterogeneity.modifier if self._heterogeneity else None

    @property
    def finding(self) -> Finding:
        """The verdict in a word: "supported", "varies", "none" or "undetermined"."""
        if self.gain is None or self._heterogeneity is None or self._endpoint.shortage:
            return "undetermined"
        if self.gain.lower > 0 and self.rule.box:
            return "supported"
        return "varies" if self._heterogeneity.p <= LEVEL else "none"

    def _document(self) -> Document:
        return wording.subgroup_document(self)

    def _charts(self) -> list[Chart]:
        return figures.subgroup_charts(self)
