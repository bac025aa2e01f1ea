"""What the results of finding a rule and of confirming one have in common."""

from dataclasses import dataclass, field

import pandas as pd

from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, declared
from pyitr._data.rule import Rule
from pyitr._interface.arguments import documented
from pyitr._output.trial_result import TrialResult
from pyitr._stats.survival import Curve
from pyitr.subgroup._policy.fingerprint import Fingerprint
from pyitr.subgroup._policy.gain import Gain
from pyitr.subgroup._policy.tables import PolicySummary


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RuleResult(TrialResult):
    rule: Rule
    """Who gets which arm. It is applied exactly as it is printed."""
    value: float
    """The estimated mean outcome if everyone followed the rule. Apparent, if a search chose it."""
    gain: Gain | None
    """What such rules gain over the best single arm, in held-out patients. None if resamples=0."""
    contrasts: pd.DataFrame
    """Each arm against control on `scale`, in all patients and in each of the rule's groups."""
    arms: pd.DataFrame
    """For each arm, the estimated mean outcome if everyone got it, with a 95% interval."""
    effects: pd.DataFrame
    """For each group, its size, its mean under each arm, and the benefit of `arm` over `versus`."""
    _policy: PolicySummary
    _curves: dict[str, dict[str, Curve]] = field(default_factory=dict)
    """By group and arm, for a time to an event."""
    _fingerprint: Fingerprint | None = None
    """Of the patients that a search found the rule in."""

    @property
    def table(self) -> pd.DataFrame:
        """The main table: `contrasts`, with `group` as a column."""
        return self.contrasts.reset_index()

    @property
    def _acting_rule(self) -> Rule:
        return self.rule

    @documented
    def predict(self, data: pd.DataFrame, *, na: Missing = None, as_is: Names = ()) -> pd.Series:
        """Each patient's recommended arm; missing for those who could not have had every arm."""
        data = declared(data, na, as_is)
        arms = self._acting_rule.assign(data)
        if self._trial.population is None:
            return arms
        inside = self._trial.population.holds(data)
        return arms if inside.all() else arms.convert_dtypes().where(inside)
