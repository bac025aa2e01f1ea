"""The results of `find_subgroup`, `search_rules` and `plan_trial`."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, Label
from pyitr._data.covariates import Names
from pyitr._data.declared import Missing
from pyitr._data.rule import Rule
from pyitr._data.scores import as_table
from pyitr._interface.arguments import documented
from pyitr._output.result import PER_PATIENT, Finding, Result, with_estimate
from pyitr._stats.scales import Scale
from pyitr.subgroup._inference.bootstrap import Stability
from pyitr.subgroup._inference.profiles import Profile
from pyitr.subgroup._inference.summary import SearchSummary
from pyitr.subgroup._policy.gain import Comparators, Gain
from pyitr.subgroup._rule_map import RuleMap
from pyitr.subgroup._rule_result import RuleResult


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Searched(Result):
    """What a search gives. With resamples=0 there is no inference, and its fields are None."""

    recommended: Rule
    """The rule to act on, which `predict` applies: `rule` if that is supported, and otherwise the
    best once noise is shrunk away, which is usually one arm for all."""
    p_heterogeneity: float | None = None
    """Tests that the effect of treatment, on `scale`, is the same for everyone."""
    ranking: pd.DataFrame | None = None
    """By covariate, best first: the `probability` that it modifies the effect, and `p_adjusted`
    for all the covariates."""
    importance: pd.Series | None
    """For each covariate, the share of the top subgroups that use it, evened out for its cuts."""
    stability: Stability | None = None
    """How much of the rule recurs in bootstrap samples."""
    _search: SearchSummary

    @property
    def finding(self) -> Finding:
        """The verdict in a word: "supported", "varies", "none" or "undetermined"."""
        return self._search.finding


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubgroupResult(Searched, RuleResult):
    """The best rule for a trial, and whether it is real."""

    p_absolute: float | None = None
    """The same test as `p_heterogeneity`, on the difference scale."""
    detectable: float | None = None
    """The smallest difference in effect between two halves of the patients that the test would
    find 80% of the time, on `scale`: a ratio of ratios, or a difference of differences."""
    modifier: Rule | None = None
    """The subgroup whose effect differs most from that of the rest. Often it is not the rule."""
    depth: int
    """The depth that was searched, or that depth="auto" chose."""
    top: pd.DataFrame
    """The best rules, best first: rule, apparent value and size."""
    _map: RuleMap | None
    _enriched: pd.DataFrame | None = None
    """The rows of `contrasts` that a confirming trial is planned on."""
    _profiles: tuple[Profile, ...] = ()
    _by_level: dict[Hashable, pd.DataFrame] = field(default_factory=dict)
    _held_out: Floats | None = field(default=None, metadata=PER_PATIENT)

    @property
    def finding(self) -> Finding:
        """The verdict in a word: "supported", "varies", "none" or "undetermined"."""
        return "undetermined" if self._trial.shortage else self._search.finding

    @property
    def _acting_rule(self) -> Rule:
        return self.recommended


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SearchResult(Searched):
    """The best rules for the given scores."""

    rule: Rule
    """The rule of highest mean score."""
    value: float
    """The mean score under the rule. It is apparent: flattered by the search."""
    gain: Gain | None = None
    """What such rules gain over the best single arm, in held-out patients."""
    _comparators: Comparators | None = None
    _rules: tuple[Rule, ...]
    _values: Floats
    _sizes: Integers

    @property
    def top(self) -> pd.DataFrame:
        """The best rules, best first: rule, value and size."""
        rules = np.fromiter(self._rules, object)
        columns = {"rule": rules, "value": self._values.copy(), "size": self._sizes.copy()}
        return pd.DataFrame(columns, copy=False)

    @property
    def table(self) -> pd.DataFrame:
        """The main table: `top`, with the value as `estimate`."""
        return with_estimate(self.top, "value")

    @documented
    def predict(self, data: pd.DataFrame, *, na: Missing = None, as_is: Names = ()) -> pd.Series:
        """Each patient's arm under the recommended rule."""
        return self.recommended.assign(as_table(data, "data"), na=na, as_is=as_is)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TrialPlan(Result):
    """The size of a confirming trial, in the subgroup alone or in all comers."""

    designs: pd.DataFrame
    """For "enriched" and "all_comers": the `effect` planned for, the `events` needed, patients
    `randomised` and `screened`, and the `assurance`, or chance of success. Sizes are infinite if
    the effect is no benefit."""
    apparent: pd.DataFrame
    """The same for an enriched trial that was sized on the uncorrected effect."""
    _finding: Finding
    _rule: Rule
    _arms: tuple[Label, Label]
    """The arm to be tried, and the control."""
    _scale: Scale
    _estimates: pd.DataFrame
    _method: str

    @property
    def table(self) -> pd.DataFrame:
        """The main table: `designs`, with the effect as `estimate`."""
        return with_estimate(self.designs, "effect")

    @property
    def finding(self) -> Finding:
        """That of the analysis that it rests on."""
        return self._finding
