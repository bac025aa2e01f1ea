"""What the results of finding a rule and of confirming one have in common."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._output.result import Result
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._scores.gain import Gain, Rivals
from pyitr.subgroup._scores.trial import Endpoint, Population


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RuleResult(Result):
    rule: Rule
    """Who gets which arm. It is applied exactly as it is printed."""
    value: float
    """The estimated mean outcome if everyone followed the rule. Apparent, if a search chose it."""
    gain: Gain | None
    """What such rules gain over the best single arm, in held-out patients. None if resamples=0."""
    arms: pd.DataFrame
    """For each arm, the estimated mean outcome if everyone got it, with a 95% interval."""
    effects: pd.DataFrame
    """For each group, its size, its mean under each arm, and the benefit of `arm` over `versus`."""
    balance: pd.DataFrame
    """Each term's largest standardised difference between arms, before and after weighting."""
    _endpoint: Endpoint
    _population: Population | None
    _as_treated: float
    _costs: tuple[float, ...]
    _rivals: Rivals

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """Each patient's recommended arm; missing for those who could not have had every arm."""
        arms = self.rule.assign(data)
        if self._population is None:
            return arms
        inside = self._population.holds(data, np.ones(len(data), dtype=np.bool_))
        return arms if inside.all() else arms.convert_dtypes().where(inside)
