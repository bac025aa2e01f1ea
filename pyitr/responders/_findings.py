"""What `evaluate` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats
from pyitr._output.charts import Chart, Forest, SurvivalCurves
from pyitr._output.document import Document, Section
from pyitr._output.result import Result
from pyitr._output.text import format_number, format_p
from pyitr.responders._scoring import Scorecard
from pyitr.responders._survival import Curve

GROUPS = ("responder", "non-responder")
_FEW_EVENTS = 10
_EVENTS_PER_TERM = 2


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ResponderEvaluation(Result):
    """A score on an unseen trial. Each table has the "cross-validated" and "standard" cutoffs.

    `n` counts the patients at risk at the landmark.
    """

    metrics: pd.DataFrame
    """Agreement with the response, among all patients in whom it is known."""
    medians: pd.DataFrame
    """Kaplan-Meier median time from the landmark with its 95% interval; inf if not reached."""
    cox: pd.DataFrame
    """The adjusted hazard ratio of predicted responders, its 95% interval, p and partial AIC.

    `p_wald` is lifelines' own p-value, which is too small when events are few.
    """
    aft: pd.DataFrame
    """Their adjusted ratio of survival times, its 95% interval, p and AIC."""
    log_rank: pd.Series
    """The unadjusted p-value."""
    _card: Scorecard
    _response: str
    _events: str
    _curves: tuple[Curve | None, ...]
    """One for each row of `medians`."""
    _risk_times: Floats
    _terms: int
    _notes: tuple[str, ...]

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """The same as `predict` of the score that was evaluated.

        Parameters
        ----------
        data : DataFrame
            New patients, with the covariates and sizes under the same names.
        """
        return self._card.predict(data)

    def _document(self) -> Document:
        sections = (self._response_section(), self._curve_section(), self._model_section())
        methods = (
            "The score and its cutoff were fixed on the training trials and applied unchanged. "
            "Survival of predicted responders and non-responders was compared from the landmark, "
            "among patients still at risk, by Kaplan-Meier curves, the log-rank test, a Cox model "
            f"(Efron's ties) and a {self.settings['aft']} accelerated failure time model, with "
            "Wald intervals whose variance was multiplied by events / (events - terms). The same "
            "was done at the standard cutoff of 0.5."
        )
        return Document("Early responders in an unseen trial", self._verdict(), sections, methods)

    def _verdict(self) -> str:
        cox = self.cox.iloc[0]
        events = int(self.medians["events"].iloc[:2].sum())
        if np.isnan(cox["p"]):
            log_rank = self.log_rank.iloc[0]
            aside = "" if np.isnan(log_rank) else f" (unadjusted log-rank {format_p(log_rank)})"
            return f"There is no adjusted comparison of survival, because {cox['note']}{aside}."
        if events < max(_FEW_EVENTS, _EVENTS_PER_TERM * self._terms):
            return (
                f"With {events} events after the landmark and {self._terms} term(s) in the Cox "
                "model, there are too few events for a verdict on survival."
            )
        ratio, lower, upper = map(format_number, cox[["hazard_ratio", "lower", "upper"]])
        figures = f"hazard ratio {ratio}, 95% interval {lower} to {upper}, {format_p(cox['p'])}"
        if cox["p"] >= 0.05:
            return (
                "There is no evidence that predicted responders fare differently from the rest "
                f"after the landmark ({figures})."
            )
        side = "lower" if cox["hazard_ratio"] < 1 else "HIGHER"
        return (
            f"After the landmark, predicted responders have a {side} risk of the event than the "
            f"rest ({figures})."
        )

    def _response_section(self) -> Section:
        metrics = self.metrics
        first = metrics.iloc[0]
        if first["n"] == 0:
            return Section("Response", ("No patient's response is known.", *self._notes))
        lead = (
            f"{self._response} "
            f"Among all {first['n']:,.0f} patients with a known response, the probabilities have "
            f"an AUC of {format_number(first['auc'])} and a Brier score of "
            f"{format_number(first['brier'])}."
        )
        table = metrics.drop(columns=["n", "auc", "brier"])
        return Section("Response", (lead, table, *self._notes))

    def _curve_section(self) -> Section:
        table = self.medians
        for name in ("median", "lower", "upper"):
            table[name] = ["not reached" if np.isinf(time) else time for time in table[name]]
        tests = ", ".join(f"{rule} {format_p(p)}" for rule, p in self.log_rank.dropna().items())
        lead = (
            f"Median {self.settings['time']} counted from the landmark at "
            f"{self.settings['landmark']:g}, with its 95% interval, by predicted group."
        )
        unadjusted = (f"Log-rank test, unadjusted: {tests}.",) if tests else ()
        return Section("Survival from the landmark", (self._events, lead, table, *unadjusted))

    def _model_section(self) -> Section:
        settings = self.settings
        names = [*map(str, settings["adjust"])]
        names += ["the components of tumour change"] * settings["adjust_components"]
        return Section(
            "Predicted responders against the rest",
            (
                f"Cox model, adjusted for {', '.join(names) or 'nothing'}:",
                _for_print(self.cox),
                f"Accelerated failure time model ({settings['aft']}), adjusted alike:",
                _for_print(self.aft),
                "The intervals and p allow for the number of events per term, and p_wald does not. "
                "A hazard ratio below 1 or a time ratio above 1 favours responders. The lower AIC "
                "fits better, within one table only. A difference shows prognosis: it does not "
                "show that responding causes it, or that changing treatment would help.",
            ),
        )

    def _charts(self) -> list[Chart]:
        charts: list[Chart] = []
        for at, (rule, cutoff) in enumerate(self.metrics["cutoff"].items()):
            pair = zip(GROUPS, self._curves[2 * at : 2 * at + 2], strict=True)
            curves = {f"predicted {group}": curve for group, curve in pair if curve is not None}
            charts.append(
                SurvivalCurves(
                    title=f"Survival at the {rule} cutoff of {cutoff:.3g}",
                    x_label=f"{self.settings['time']} since the landmark",
                    y_label="Share without the event",
                    series={name: (curve.times, curve.survival) for name, curve in curves.items()},
                    risk_times=self._risk_times.tolist(),
                    at_risk={name: curve.at_risk for name, curve in curves.items()},
                )
            )
        cox = self.cox.dropna(subset="p")
        if len(cox):
            charts.append(
                Forest(
                    title="Predicted responders against the rest",
                    x_label="Adjusted hazard ratio",
                    x_marks={"": 1.0},
                    labels=[f"{rule} cutoff" for rule in cox.index],
                    estimate=cox["hazard_ratio"].to_numpy(),
                    lower=cox["lower"].to_numpy(),
                    upper=cox["upper"].to_numpy(),
                    log_scale=True,
                )
            )
        return charts


def _for_print(models: pd.DataFrame) -> pd.DataFrame:
    """AICs are read by their difference, so they keep a decimal however large they are."""
    table = models.assign(aic=["-" if np.isnan(aic) else f"{aic:.1f}" for aic in models["aic"]])
    return table if (table["note"] != "").any() else table.drop(columns="note")
