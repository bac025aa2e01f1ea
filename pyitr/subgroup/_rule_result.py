"""What the results of finding a rule and of confirming one have in common."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pyitr._output.result import Result
from pyitr._stats.scales import Scale
from pyitr._stats.survival import Curve
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._scores.confounding import Confounding
from pyitr.subgroup._scores.endpoint import Endpoint
from pyitr.subgroup._scores.fingerprint import Fingerprint
from pyitr.subgroup._scores.gain import Comparators, Gain
from pyitr.subgroup._scores.trial import Population


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RuleResult(Result):
    """A result that was saved in format 1 has no scale, so its `contrasts` are empty."""

    rule: Rule
    """Who gets which arm. It is applied exactly as it is printed."""
    value: float
    """The estimated mean outcome if everyone followed the rule. Apparent, if a search chose it."""
    gain: Gain | None
    """What such rules gain over the best single arm, in held-out patients. None if resamples=0."""
    contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Each arm against control on `scale`, in all patients and in each of the rule's groups."""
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
    _comparators: Comparators
    _scale: Scale | None = None
    _model: str = ""
    """Sentences on the model behind `contrasts`."""
    _curves: dict[str, dict[str, Curve]] = field(default_factory=dict)
    """By group and arm, for a time to an event."""
    _confounding: Confounding | None = None
    _fingerprint: Fingerprint | None = None
    """Of the patients that a search found the rule in."""

    @property
    def overall(self) -> pd.DataFrame | None:
        """For observational data, the overall effect both crude and adjusted. Otherwise None."""
        return None if self._confounding is None else self._confounding.overall.copy()

    @property
    def _acting_rule(self) -> Rule:
        return self.rule

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """Each patient's recommended arm; missing for those who could not have had every arm."""
        arms = self._acting_rule.assign(data)
        if self._population is None:
            return arms
        inside = self._population.holds(data, np.ones(len(data), dtype=np.bool_))
        return arms if inside.all() else arms.convert_dtypes().where(inside)
