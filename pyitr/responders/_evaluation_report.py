"""The evaluation of a score in words, tables and charts."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyitr._output.charts import Forest
from pyitr._output.document import Block, Document, Section, captioned
from pyitr._output.effects import curves_chart
from pyitr._output.numbers import (
    CI,
    IntervalText,
    format_decimals,
    format_number,
    format_p,
    format_p_cell,
    format_percent,
    format_ratio,
)
from pyitr._output.result import describe
from pyitr._output.text import in_a_list
from pyitr._stats.levels import LEVEL
from pyitr.responders._evaluation_result import GROUPS, ResponderEvaluation
from pyitr.responders._learning import CROSS_FITTING_FOLDS

_DISTRIBUTIONS = {"weibull": "Weibull", "lognormal": "log-normal", "loglogistic": "log-logistic"}
_MEASURES = {
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Positive predictive value",
    "accuracy": "Accuracy",
}


@describe.register
def _describe(result: ResponderEvaluation) -> Document:
    where = "cross-fitted on the training patients" if result.cross_fitted else "in an unseen trial"
    time, landmark = result._naming(result.settings["time"]), result.settings["landmark"]
    return Document(
        f"Predicted responders and survival, {where}",
        _verdict(result),
        (_response(result), _survival(result), _models(result), _every_term(result)),
        _methods(result),
        key_points=_key_points(result),
        population=(
            f"Survival is compared from the landmark ({time} = {landmark:g}), among the patients "
            "still at risk then.",
            *result._notes,
        ),
    )


def _verdict(result: ResponderEvaluation) -> str:
    cox = result.cox.iloc[0]
    if np.isnan(cox["p"]):
        return f"There is no adjusted comparison of survival, because {cox['note']}."
    if why := result._too_little():
        return f"There is no verdict on survival, because {why}."
    ratio = IntervalText.of(cox[["hazard_ratio", "lower", "upper"]], format_ratio)
    figures = f"hazard ratio {ratio.phrase}, {format_p(cox['p'])}"
    figures = "cross-fitted " * bool(result.cross_fitted) + figures
    if cox["p"] >= LEVEL:
        return (
            "There is no evidence that predicted responders fare differently from the rest after "
            f"the landmark ({figures})."
        )
    side = "lower" if cox["hazard_ratio"] < 1 else "HIGHER"
    return (
        f"After the landmark, predicted responders have a {side} risk of the event than the rest "
        f"({figures})."
    )


def _key_points(result: ResponderEvaluation) -> tuple[str, ...]:
    points = []
    if result.cross_fitted:
        points.append(
            f"The score was learned from {result.cross_fitted:,} of the patients in this table, so "
            "each of those was called by a score and cutoff learned again from the others. That is "
            "an exploratory test of the method in this trial; only another can confirm the score."
        )
    if result.finding != "undetermined":
        responders, rest = result.medians.iloc[: len(GROUPS)].to_dict("records")
        points.append(
            f"Median time from the landmark ({CI}): {_median(responders)} in {responders['n']:,} "
            f"predicted responders, and {_median(rest)} in the other {rest['n']:,}."
        )
    metrics = result.metrics.iloc[0]
    if not np.isnan(metrics["auc"]):
        points.append(
            f"The calls find {metrics['recall']:.1%} of the responders and clear "
            f"{metrics['specificity']:.1%} of the others (AUC {metrics['auc']:.2f})."
        )
    return tuple(points)


def _cutoffs(result: ResponderEvaluation) -> dict[Any, str]:
    """What readers call each rule. Cross-fitting gives each fold its own cutoff."""
    own, standard = result.metrics["cutoff"].map(format_percent)
    names = [
        f"Cross-validated ({'by fold' if result.cross_fitted else own})",
        f"Standard ({standard})",
    ]
    return dict(zip(result.metrics.index, names, strict=True))


def _response(result: ResponderEvaluation) -> Section:
    metrics, heading = result.metrics, "Agreement with the response"
    first = metrics.iloc[0]
    if first["n"] == 0:
        return Section(heading, ("No patient's response is known.",))
    lead = (
        f"{result._response} Among all {first['n']:,.0f} patients with a known response, the "
        "predicted chances have an area under the ROC curve (AUC) of "
        f"{format_number(first['auc'])} and a Brier score of {format_number(first['brier'])}."
    )
    table = metrics[list(_MEASURES)].map(format_percent).rename(columns=_MEASURES)
    table = table.assign(F1=metrics["f1"]).rename(index=_cutoffs(result)).rename_axis("Cutoff")
    return Section(heading, (lead, captioned(table, "The calls against the observed response")))


def _median(row: Mapping[Any, Any]) -> str:
    if np.isnan(row["median"]):
        return "-"
    ends = (row[name] for name in ("median", "lower", "upper"))
    return IntervalText.of_median(ends, "not reached").cell


def _survival(result: ResponderEvaluation) -> Section:
    cutoffs, time = _cutoffs(result), result._naming(result.settings["time"])
    table = pd.DataFrame(
        {
            "Cutoff": "" if at % 2 else cutoffs[row["rule"]],
            "Predicted": row["group"].capitalize(),
            "Events/N": f"{row['events']:,}/{row['n']:,}",
            f"Median ({CI})": _median(row),
            "Log-rank p": "" if at % 2 else format_p_cell(result.log_rank[row["rule"]]),
        }
        for at, row in enumerate(result.medians.to_dict("records"))
    )
    blocks: list[Block] = [captioned(table, f"{time}, counted from the landmark; unadjusted")]
    for at, name in enumerate(cutoffs.values()):
        pair = zip(GROUPS, result._curves[2 * at : 2 * at + 2], strict=True)
        curves = {f"Predicted {group}": curve for group, curve in pair if curve is not None}
        title = f"Kaplan-Meier curves at the {name.lower().replace(' ', ' cutoff ', 1)}"
        blocks.append(curves_chart(curves, title, f"{time}, from the landmark"))
    return Section("Survival from the landmark", tuple(blocks))


def _interval(row: Mapping[Any, Any], ratio: str) -> str:
    # Per unit of a covariate a ratio is near 1, and needs more decimals to say anything.
    is_narrow = row["upper"] - row["lower"] < 0.03
    write = partial(format_decimals, decimals=4) if is_narrow else format_ratio
    return IntervalText.of((row[ratio], row["lower"], row["upper"]), write).cell


def _model_names(result: ResponderEvaluation) -> dict[str, str]:
    aft = f"Accelerated failure time model ({_DISTRIBUTIONS[result.settings['aft']]})"
    return {"hazard_ratio": "Cox model", "time_ratio": aft}


def _heading(ratio: str) -> str:
    return f"{ratio.replace('_', ' ').capitalize()} ({CI})"


def _models(result: ResponderEvaluation) -> Section:
    settings, cutoffs = result.settings, _cutoffs(result)
    names = [result._naming(name) for name in settings["adjust"]]
    names += ["the components of tumour change"] * settings["adjust_components"]
    blocks: list[Block] = [
        f"Both models adjust for {in_a_list(names)}." if names else "Neither model is adjusted."
    ]
    if why := result._too_little():
        blocks.append(f"Do not rely on these figures: {why}.")
    for (ratio, name), models in zip(
        _model_names(result).items(), (result.cox, result.aft), strict=True
    ):
        rows = models.to_dict("records")
        columns = {
            "Cutoff": list(cutoffs.values()),
            _heading(ratio): [_interval(row, ratio) for row in rows],
            "p": [format_p_cell(row["p"]) for row in rows],
            # AICs are read by their difference, so they keep a decimal however large they are.
            "AIC": ["-" if np.isnan(row["aic"]) else f"{row['aic']:.1f}" for row in rows],
        }
        columns |= {"Note": models["note"].tolist()} if models["note"].ne("").any() else {}
        blocks.append(captioned(pd.DataFrame(columns), name))
    blocks.append(
        "A hazard ratio below 1, or a ratio of survival times above 1, favours predicted "
        "responders. The lower AIC fits better, within one table only. A difference shows "
        "prognosis: it does not show that responding causes it, or that changing treatment would "
        "help."
    )
    if len(cox := result.cox.dropna(subset="p")):
        rows = cox.to_dict("records")
        blocks.append(
            Forest(
                title="Predicted responders against the rest, at each cutoff",
                x_label="Adjusted hazard ratio" if names else "Hazard ratio",
                labels=[cutoffs[rule] for rule in cox.index],
                estimate=cox["hazard_ratio"].to_numpy(),
                lower=cox["lower"].to_numpy(),
                upper=cox["upper"].to_numpy(),
                log_scale=True,
                right={_heading("hazard_ratio"): [_interval(row, "hazard_ratio") for row in rows]},
                favours=("Lower risk", "Higher risk"),
            )
        )
    return Section("Predicted responders against the rest", tuple(blocks))


def _every_term(result: ResponderEvaluation) -> Section:
    blocks: list[Block] = []
    tables = (result.cox_terms, result.aft_terms)
    for (ratio, name), terms in zip(_model_names(result).items(), tables, strict=True):
        columns: dict[str, list[str]] = {}
        for rule, own in terms.groupby("rule", sort=False):
            rows, prefix = own.to_dict("records"), str(rule).capitalize()
            columns["Term"] = [row["term"] for row in rows]
            columns[f"{prefix} cutoff: {ratio.replace('_', ' ')} ({CI})"] = [
                _coefficient(row) if np.isnan(row[ratio]) else _interval(row, ratio) for row in rows
            ]
            columns["p" + " " * len(columns)] = [format_p_cell(row["p"]) for row in rows]
        if columns:
            blocks.append(captioned(pd.DataFrame(columns).rename(columns=str.strip), name))
    if blocks:
        blocks.append(
            "A ratio is per unit of a number, or for a level against the one named. The intercept "
            "and the log scale are coefficients, with their standard errors. A dash marks a term "
            "with no finite estimate, such as a level without events."
        )
    return Section("Every term of the models", tuple(blocks))


def _coefficient(row: Mapping[Any, Any]) -> str:
    if np.isnan(row["coefficient"]):
        return "-"
    return f"{format_number(row['coefficient'])} ({format_number(row['se'])})"


def _methods(result: ResponderEvaluation) -> str:
    origin = "The score and its cutoff were fixed on the training trials and applied unchanged."
    if result.cross_fitted:
        origin = (
            f"Patients from whom the score had been learned were dealt into {CROSS_FITTING_FOLDS} "
            "folds, stratified by trial and response. Each fold was called by a score and cutoff "
            "that the whole procedure, including the choice of scheme, learned from the other "
            "folds (pre-validation). Any other patient was called by the final score."
        )
    return (
        f"{origin} Survival of predicted responders and non-responders was compared from the "
        "landmark, among patients still at risk, by Kaplan-Meier curves, the log-rank test, a Cox "
        f"model (Efron's ties) and a {_DISTRIBUTIONS[result.settings['aft']]} accelerated failure "
        "time model, with Wald intervals whose variance was multiplied by events / (events - "
        "terms). The same was done at the standard cutoff of 0.5."
    )
