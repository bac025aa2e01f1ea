"""What `segment_responders` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from pyitr._data.columns import Floats
from pyitr._data.covariates import Names
from pyitr._output.charts import Bars, Chart, Lines
from pyitr._output.document import Block, Document, Section
from pyitr._output.result import Result
from pyitr._output.text import format_p
from pyitr.responders._crossval import PERMUTATIONS
from pyitr.responders._cutoffs import CURVE_CUTOFFS, STANDARD_CUTOFF
from pyitr.responders._evaluation import evaluate
from pyitr.responders._findings import ResponderEvaluation
from pyitr.responders._response import Response
from pyitr.responders._scoring import Scorecard

_FEW_OF_A_KIND = 10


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
    _card: Scorecard
    _response: Response
    _curves: tuple[Floats, ...]
    _notes: tuple[str, ...]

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

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """Each patient's `probability` of response, and `responder`: is it above the cutoff?

        Parameters
        ----------
        data : DataFrame
            New patients, with the covariates and sizes under the same names.
        """
        return self._card.predict(data)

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
        id: Hashable | None = None,
        nominal: Names = (),
    ) -> ResponderEvaluation:
        """Check the score on an unseen trial, beside the standard cutoff of 0.5.

        Parameters
        ----------
        test : DataFrame
            The unseen trial, with a row per patient. Nothing is learned from it. Without the
            response column, only survival is compared.
        time : str
            The column of time to the event, such as overall survival.
        landmark : float
            Survival is compared from this time on, among patients still at risk. Every scan that
            the score uses must have been taken by then.
        event : str, optional
            The column in which 1 is an event.
        censored : str, optional
            In place of `event`, the column in which 0 is an event (CDISC's CNSR).
        adjust : list of str, optional
            Columns that the Cox and AFT models adjust for. By default the score's covariates;
            an empty list for none.
        adjust_components : bool, default False
            Also adjust for the principal components of tumour change, as the paper does. What is
            left to test is then only a jump in survival at the cutoff.
        aft : {"weibull", "lognormal", "loglogistic"}, default "weibull"
            The distribution of the accelerated failure time model.
        positive : str or list of str, optional
            The levels that count as 1 in a text `event` or `censored` column.
        id : str, optional
            The patient column. Repeated patients are refused.
        nominal : list of str, optional
            Columns of `adjust` whose numbers are really codes.

        Returns
        -------
        ResponderEvaluation
            With `.metrics`, `.medians`, `.cox` and `.aft`.
        """
        return evaluate(
            self._card,
            self._response,
            test,
            time=time,
            landmark=landmark,
            event=event,
            censored=censored,
            adjust=adjust,
            adjust_components=adjust_components,
            aft=aft,
            positive=positive,
            id=id,
            nominal=nominal,
        )

    def _document(self) -> Document:
        sections = [self._cutoff_section(), self._score_section(), self._scheme_section()]
        if len(self._card.encoding.loadings):
            sections.append(Section("Principal components of tumour change", (self.components,)))
        return Document("Early responders", self._verdict(), tuple(sections), self._methods())

    def _verdict(self) -> str:
        responders = int(self.trials["responders"].sum())
        test = f"permutation {format_p(self.p_value)}"
        if min(responders, self.n - responders) < _FEW_OF_A_KIND:
            return (
                f"With {responders:,} responders among {self.n:,} patients there is too little to "
                f"judge the score, so do not rely on its cutoff of {self.cutoff:.3g}."
            )
        if self.p_value > 0.05:
            return (
                f"There is no evidence that these data predict response ({test}), so do not rely "
                f"on the cutoff of {self.cutoff:.3g}."
            )
        return (
            f"These data predict response ({test}): call a patient a responder above a "
            f"probability of {self.cutoff:.3g}, and confirm that on an unseen trial."
        )

    def _cutoff_section(self) -> Section:
        trials = self.trials
        everyone = 2 * trials["responders"] / (trials["n"] + trials["responders"])
        rule = "best F1" if self.settings["choose"] == "f1" else "largest cutoff"
        mean = " The cutoff is the mean over trials." if len(trials) > 1 else ""
        families = set(self.schemes.dropna(subset="f1")["family"])
        if "holdout" in families and len(families) > 1:
            rule += ", other than the single holdout split,"
        return Section(
            "Cutoff",
            (
                f"{self._response.in_words()} The scheme with the {rule} is chosen.{mean}",
                trials.assign(f1_calling_everyone=everyone),
                "F1 and AUC are out of fold, but flatter the score: the same probabilities chose "
                "the cutoff and the scheme. Use evaluate on an unseen trial for fair figures.",
            ),
        )

    def _score_section(self) -> Section:
        how = (
            "Multiply each term by its points and add the intercept. A term in brackets is 1 if "
            "true and otherwise 0. A missing value or an unknown level counts as [missing] and "
            "takes the value under if_missing"
        )
        if len(self._card.terms.visits) > 1:
            how += ", but for a missed visit use the patient's last change if there is one"
        threshold = logit(self.cutoff)
        how += f". A responder has a total (log odds) above {threshold:.6g}."
        table = self.scoring.map(lambda value: "-" if np.isnan(value) else f"{value:.6g}")
        return Section("Score", (how, table, *self._notes))

    def _scheme_section(self) -> Section:
        schemes = self.schemes
        ranked = schemes.sort_values(
            ["chosen", self.settings["choose"]], ascending=False, kind="stable"
        )
        best = ranked.drop_duplicates(["trial", "family"]).sort_index()
        shown = ["trial"] * (len(self.trials) > 1) + ["scheme", "folds", "cutoff", "f1", "auc"]
        shown += ["note"] * bool((best["note"] != "").any())
        blocks: tuple[Block, ...] = (
            f"The best of each family. Over all {len(schemes)} rows of .schemes the cutoff runs "
            f"from {schemes['cutoff'].min():.3g} to {schemes['cutoff'].max():.3g}.",
            best[shown],
        )
        return Section("Cross-validation", blocks)

    def _methods(self) -> str:
        return (
            "Response was modelled in each training trial by logistic regression with a ridge "
            "penalty, on the baseline covariates and any principal components of percent change "
            "in tumour size. All trials shared one encoding and one set of components. Missing "
            "values were imputed, with an indicator. Under each cross-validation scheme the cutoff "
            "maximised F1 over the pooled out-of-fold probabilities. The coefficients of the "
            "whole-trial fits and the chosen cutoffs were averaged over trials. The p-value "
            f"compares the model's score statistic with {PERMUTATIONS:,} permutations of response "
            "within trials."
        )

    def _charts(self) -> list[Chart]:
        trials, schemes = self.trials, self.schemes
        names = [
            scheme if len(trials) == 1 else f"trial {trial}: {scheme}"
            for trial, scheme in trials["scheme"].items()
        ]
        marks = {"chosen cutoff": self.cutoff, "standard cutoff": STANDARD_CUTOFF}
        by_family = schemes.groupby(["family", "trial"], sort=False)["cutoff"].median()
        return [
            Lines(
                title="Out-of-fold F1 at each cutoff",
                x_label="Cutoff",
                y_label="F1",
                x_marks=marks,
                series={
                    name: (CURVE_CUTOFFS, f1) for name, f1 in zip(names, self._curves, strict=True)
                },
            ),
            Bars(
                title="Median cutoff in each family of cross-validation",
                x_label="Cutoff",
                x_marks=marks,
                labels=schemes["family"].unique().tolist(),
                series={f"trial {t}": by_family.xs(t, level=1).to_numpy() for t in trials.index},
            ),
        ]
