"""What `evaluate` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, declared
from pyitr._interface.arguments import documented
from pyitr._output.result import Finding, Result, with_estimate
from pyitr._stats.levels import LEVEL
from pyitr._stats.survival import Curve
from pyitr.responders._learning import FEWEST_TO_JUDGE
from pyitr.responders._scoring import Scorecard

GROUPS = ("responder", "non-responder")
_FEWEST_EVENTS, _EVENTS_PER_TERM = 10, 2
"""Below these, a Wald test of a Cox model cannot be trusted even with its correction."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ResponderEvaluation(Result):
    """A score against response and survival, at the "cross-validated" and "standard" cutoffs.

    `n` counts the patients at risk at the landmark.
    """

    metrics: pd.DataFrame
    """Agreement with the response, among all patients in whom it is known."""
    medians: pd.DataFrame
    """Kaplan-Meier median time from the landmark with its 95% interval; inf if not reached."""
    cox: pd.DataFrame
    """The adjusted hazard ratio of predicted responders, its 95% interval, p and partial AIC.

    `p_wald` is the plain Wald p-value, as R prints it, which is too small when events are few.
    """
    aft: pd.DataFrame
    """Their adjusted ratio of survival times, its 95% interval, p and AIC."""
    cox_terms: pd.DataFrame
    """Every term of the Cox models, per unit of its column. NaN if it has no finite estimate."""
    aft_terms: pd.DataFrame
    """Every term of the accelerated failure time models, with the intercept and log scale."""
    log_rank: pd.Series
    """The unadjusted p-value."""
    cross_fitted: int
    """How many patients were among those that the score was learned from, and were therefore
    called by a score learned without them. 0 for an unseen trial."""
    _card: Scorecard
    _response: str
    _curves: tuple[Curve | None, ...]
    """One for each row of `medians`."""
    _terms: int
    _notes: tuple[str, ...]

    @property
    def finding(self) -> Finding:
        """Is "supported" if predicted responders have the lower risk of the event."""
        cox = self.cox.iloc[0]
        if np.isnan(cox["p"]) or self._too_little():
            return "undetermined"
        return "supported" if cox["p"] < LEVEL and cox["hazard_ratio"] < 1 else "none"

    @property
    def table(self) -> pd.DataFrame:
        """The main table: `cox`, with the hazard ratio as `estimate`."""
        return with_estimate(self.cox, "hazard_ratio")

    def _too_little(self) -> str:
        """Why there is too little for a verdict, if there is."""
        groups = self.medians.iloc[: len(GROUPS)]
        events, smallest = int(groups["events"].sum()), groups.loc[groups["n"].idxmin()]
        if events < max(_FEWEST_EVENTS, _EVENTS_PER_TERM * self._terms):
            return (
                f"there are too few events after the landmark ({events}, for {self._terms} "
                "term(s) in the Cox model)"
            )
        if smallest["n"] < FEWEST_TO_JUDGE:
            return (
                f"only {smallest['n']} patient(s) at risk are predicted {smallest['group']}s, and "
                f"each group needs {FEWEST_TO_JUDGE}"
            )
        return ""

    @documented
    def predict(self, data: pd.DataFrame, *, na: Missing = None, as_is: Names = ()) -> pd.DataFrame:
        """The same as `predict` of the score that was evaluated.

        Parameters
        ----------
        data
            New patients, with the covariates and sizes under the same names.
        """
        return self._card.predict(declared(data, na, as_is))
