"""What the results of finding a rule and of confirming one have in common."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr.output.result import Result
from pyitr.subgroup.gain import Gain, Rivals
from pyitr.subgroup.rule import Rule
from pyitr.subgroup.trial import Endpoint, Population


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RuleResult(Result):
    rule: Rule
    value: float
    """The estimated mean outcome if everyone followed the rule. Apparent, if a search chose it."""
    gain: Gain | None
    arms: pd.DataFrame
    effects: pd.DataFrame
    balance: pd.DataFrame
    _endpoint: Endpoint
    _population: Population | None
    _as_treated: float
    _costs: tuple[float, ...]
    _rivals: Rivals

    @property
    def verdict(self) -> str:
        """The sentence that opens the summary."""
        return self._document().verdict

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """Each patient's recommended arm; missing for those who could not have had every arm."""
        arms = self.rule.assign(data)
        if self._population is None:
            return arms
        inside = self._population.holds(data, np.ones(len(data), dtype=np.bool_))
        return arms if inside.all() else arms.convert_dtypes().where(inside)
