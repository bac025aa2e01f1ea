"""What `segment_responders` returns."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import call_arguments, number, one_of
from pyitr._data.columns import Floats
from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, declared
from pyitr._data.overlap import Roster
from pyitr._data.roles import Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.result import Finding, Result, with_estimate
from pyitr._output.settings import plain_settings
from pyitr._run import start_work
from pyitr._stats.levels import LEVEL
from pyitr.responders._aft import DISTRIBUTIONS
from pyitr.responders._evaluation import Score, evaluate
from pyitr.responders._evaluation_result import ResponderEvaluation
from pyitr.responders._learning import FEWEST_TO_JUDGE
from pyitr.responders._response import Response
from pyitr.responders._scoring import Scorecard


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ResponderResult(Result):
    """A score for response, and the probability above which a patient is called a responder."""

    cutoff: float
    """The mean of the training trials' cutoffs."""
    schemes: pd.DataFrame
    """A row per trial and scheme: its F1-best cutoff, and out-of-fold measures at that cutoff."""
    coefficients: pd.DataFrame
    """Log odds per unit of each term: the mean over trials, and each trial's own."""
    trials: pd.DataFrame
    """Each trial's size and chosen scheme."""
    p_value: float
    """Of the permutation test that nothing in the model is related to response."""
    stability: pd.DataFrame | None = None
    """A row per bootstrap resample: its `cutoff`, and the share of the patients whose call it
    `changed`. None with resamples=0."""
    _roster: Roster | None = None
    _card: Scorecard
    _response: Response
    _curves: tuple[Floats, ...]
    _notes: tuple[str, ...]

    @property
    def finding(self) -> Finding:
        """Is "supported" if the covariates and early sizes predict response."""
        responders = int(self.trials["responders"].sum())
        if min(responders, self.n - responders) < FEWEST_TO_JUDGE:
            return "undetermined"
        return "supported" if self.p_value <= LEVEL else "none"

    @property
    def table(self) -> pd.DataFrame:
        """The main table: `coefficients`, with their mean as `estimate`."""
        return with_estimate(self.coefficients, "coefficient")

    @property
    def scoring(self) -> pd.DataFrame:
        """The score to apply by hand: points per unit, and the value to use for a missing one."""
        fills = [np.nan if t.kind == "missing" else t.fill for t in self._card.terms.design.terms]
        table = {"points": self._card.points, "if_missing": [np.nan, *fills]}
        return pd.DataFrame(table, self.coefficients.index)

    @property
    def components(self) -> pd.DataFrame:
        """Each principal component's share of the variance, and its loading on each visit."""
        terms, encoding = self._card.terms, self._card.encoding
        return pd.DataFrame(
            np.column_stack([encoding.variance_shares, encoding.loadings]),
            pd.RangeIndex(1, len(encoding.loadings) + 1, name="component"),
            ["variance_share", *(terms.design.names[at] for at in terms.visits)],
        )

    @documented
    def predict(self, data: pd.DataFrame, *, na: Missing = None, as_is: Names = ()) -> pd.DataFrame:
        """Each patient's `probability` of response, and `responder`: is it above the cutoff?

        Parameters
        ----------
        data
            New patients, with the covariates and sizes under the same names.

        Examples
        --------
        >>> score = pyitr.segment_responders(
        ...     pyitr.simulate.lung_trials(), response="response", positive=["CR", "PR"],
        ...     covariates=["age"], sizes=["baseline", "size_1"], schemes="kfold_5",
        ... )
        >>> score.predict(pyitr.simulate.lung_trials(5, trials=1, seed=1)).shape
        (5, 2)
        """
        return self._card.predict(declared(data, na, as_is))

    @documented
    def evaluate(
        self,
        test: pd.DataFrame,
        *,
        time: Hashable,
        landmark: float,
        event: Hashable | None = None,
        censored: Hashable | None = None,
        adjust: Names | None = None,
        adjust_components: bool = False,
        aft: str = "weibull",
        positive: Any = None,
        negative: Any = None,
        id: Hashable | None = None,
        nominal: Names = (),
        na: Missing = None,
        as_is: Names = (),
        labels: Mapping[Hashable, str] | None = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> ResponderEvaluation:
        """Check the score against response and survival, beside the standard cutoff of 0.5.

        Patients that the score was learned from are recognised, and each is called by a score and
        cutoff learned without them. So one trial can serve for both steps. A score that was saved,
        or made in R, does not know who is who: give it all of those patients or none.

        Parameters
        ----------
        test
            An unseen trial or the training trial, with a row per patient. An unseen one may lack
            the response column, and then only survival is compared.
        time
            The column of time to the event, such as overall survival.
        landmark
            Survival is compared from this time on, among patients still at risk. Every scan that
            the score uses must have been taken by then.
        adjust
            Baseline columns that the Cox and AFT models adjust for. By default the score's
            covariates; an empty list for none.
        adjust_components
            Also adjust for the principal components of tumour change, as the paper does. What is
            left to test is then only a jump in survival at the cutoff.
        aft
            The distribution of the accelerated failure time model: "weibull", "lognormal" or
            "loglogistic".

        Returns
        -------
        ResponderEvaluation
            With `.metrics`, `.medians`, `.cox`, `.aft`, `.cox_terms` and `.aft_terms`.

        Examples
        --------
        >>> trial = pyitr.simulate.lung_trials(200, trials=1, hazard_ratio=0.3)
        >>> score = pyitr.segment_responders(
        ...     trial, response="response", positive=["CR", "PR"], covariates=["age"],
        ...     sizes=["baseline", "size_1", "size_2", "size_3"], schemes="kfold_5",
        ... )
        >>> checked = score.evaluate(trial, time="weeks", event="died", landmark=18)
        >>> checked.cross_fitted, checked.finding
        (200, 'supported')
        """
        arguments = call_arguments(locals())
        test = declared(test, na, as_is, self.settings)
        specs = self._card.terms.specs
        adjust = [spec.name for spec in specs] if adjust is None else arguments["adjust"]
        codes = [spec.name for spec in specs if spec.kind == "nominal" and spec.name in adjust]
        roles = Roles.of(arguments, "time", adjust=adjust, nominal=arguments["nominal"] + codes)
        if event is None and censored is None:
            raise InputError(
                "Survival needs either event= (1 is an event) or censored= (0 is an event)."
            )
        settings = plain_settings(
            arguments,
            landmark=number("landmark", landmark, 0),
            adjust=adjust,
            adjust_components=bool(adjust_components),
            aft=one_of("aft", aft, tuple(DISTRIBUTIONS)),
        )
        score = Score(
            self._card, self._response, self._roster, self.n, self.settings, self._study.naming
        )
        with start_work("Cross-fitting", threads, progress) as work:
            return evaluate(score, test, roles, settings, work)
