"""A learned score in words, tables and charts."""

import numpy as np
import pandas as pd
from scipy.special import logit

from pyitr._output.charts import Bars, Histogram, Lines
from pyitr._output.document import Block, Document, Section, captioned
from pyitr._output.numbers import format_p, format_percent
from pyitr._output.result import describe
from pyitr.responders._crossval import BOOTSTRAP_FOLDS, PERMUTATIONS
from pyitr.responders._cutoffs import CURVE_CUTOFFS, STANDARD_CUTOFF
from pyitr.responders._schemes import GRID
from pyitr.responders.result import ResponderResult

_FAMILIES = {
    "leave_one_out": "Leave one out",
    "leave_pair_out": "Leave a pair out",
    "holdout": "Holdout",
    "kfold": "K-fold",
    "stratified_kfold": "Stratified K-fold",
    "repeated_kfold": "Repeated K-fold",
    "repeated_stratified_kfold": "Repeated stratified K-fold",
}
_SCHEMES = {
    it.name: f"{it.splits}-fold{', stratified' * it.stratified}"
    + f", {it.repeats} repeats" * (it.repeats > 1)
    if it.splits
    else _FAMILIES[it.family]
    for it in GRID
}
_MIDDLE_90 = (0.05, 0.95)


@describe.register
def _describe(result: ResponderResult) -> Document:
    sections = (_cutoff, _stability, _score, _schemes, _components)
    return Document(
        "Who will respond? An early score and its cutoff",
        _verdict(result),
        tuple(section(result) for section in sections),
        _methods(result),
        key_points=_key_points(result),
        population=result._notes,
    )


def _verdict(result: ResponderResult) -> str:
    test, cutoff = f"permutation {format_p(result.p_value)}", format_percent(result.cutoff)
    if result.finding == "undetermined":
        return (
            f"With {result.trials['responders'].sum():,} responders among {result.n:,} patients "
            f"there is too little to judge the score, so do not rely on its cutoff of {cutoff}."
        )
    if result.finding == "none":
        return (
            f"There is no evidence that these data predict response ({test}), so do not rely on "
            f"the cutoff of {cutoff}."
        )
    return (
        f"These data predict response ({test}): call a patient a responder if their predicted "
        f"chance of response is above {cutoff}."
    )


def _key_points(result: ResponderResult) -> tuple[str, ...]:
    trials, stability = result.trials, result.stability
    points = [
        f"Out of fold, the score has an AUC of {trials['auc'].mean():.2f} and its calls an F1 of "
        f"{trials['f1'].mean():.2f}, against {_f1_of_all(trials).mean():.2f} for calling everyone "
        "a responder."
    ]
    if stability is not None:
        low, high = map(format_percent, stability["cutoff"].quantile(_MIDDLE_90))
        points.append(
            f"In 9 of 10 resamples the cutoff lies between {low} and {high}, and a typical "
            f"resample changes the call for {stability['changed'].median():.1%} of the patients."
        )
    last = "The score is exploratory until it is evaluated, on an unseen trial or by cross-fitting."
    return (*points, last)


def _f1_of_all(trials: pd.DataFrame) -> pd.Series:
    return 2 * trials["responders"] / (trials["n"] + trials["responders"])


def _measures(table: pd.DataFrame) -> dict[str, list[str]]:
    def decimals(name: str) -> list[str]:
        return ["-" if np.isnan(value) else f"{value:.3f}" for value in table[name]]

    cutoffs = [format_percent(it) for it in table["cutoff"]]
    schemes = [_SCHEMES[name] for name in table["scheme"]]
    return {"Scheme": schemes, "Cutoff": cutoffs, "F1": decimals("f1"), "AUC": decimals("auc")}


def _marks(result: ResponderResult) -> dict[str, float]:
    return {"Chosen cutoff": result.cutoff, "Standard cutoff": STANDARD_CUTOFF}


def _cutoff(result: ResponderResult) -> Section:
    trials = result.trials
    rule = "best F1" if result.settings["choose"] == "f1" else "largest cutoff"
    families = set(result.schemes.dropna(subset="f1")["family"])
    if "holdout" in families and len(families) > 1:
        rule += ", other than the single holdout split,"
    mean = " The cutoff is the mean over trials." if len(trials) > 1 else ""
    counts = zip(trials["responders"], trials["n"], strict=True)
    table = pd.DataFrame(
        {"Trial": list(map(str, trials.index))}
        | {"Responders/N": [f"{yes:,}/{n:,} ({yes / n:.1%})" for yes, n in counts]}
        | _measures(trials)
    )
    chart = Lines(
        title="F1 at each cutoff, out of fold",
        x_label="Cutoff (predicted chance of response, %)",
        y_label="F1",
        x_marks={name: 100 * cutoff for name, cutoff in _marks(result).items()},
        note="Where the curve is flat, other cutoffs would do about as well as the chosen one.",
        series={
            f"Trial {trial}": (100 * CURVE_CUTOFFS, f1)
            for trial, f1 in zip(trials.index, result._curves, strict=True)
        },
    )
    return Section(
        "Cutoff",
        (
            f"The scheme of cross-validation with the {rule} is chosen.{mean}",
            captioned(table, "The chosen scheme and its cutoff"),
            "F1 is the harmonic mean of sensitivity and positive predictive value, and AUC the "
            "area under the ROC curve. Both are out of fold, but flatter the score: the same "
            "probabilities chose the cutoff and the scheme. An evaluation gives fair figures.",
            chart,
        ),
    )


def _stability(result: ResponderResult) -> Section:
    stability, heading = result.stability, "Stability"
    if stability is None:
        return Section(heading, ())
    middle = stability.quantile([0.5, *_MIDDLE_90]).T.map(format_percent)
    names = pd.Index(["Cutoff", "Patients whose call changes"], name="Over resamples")
    table = middle.set_axis(names).set_axis(["Median", "5th centile", "95th centile"], axis=1)
    chart = Histogram(
        title="The cutoff in each resample",
        x_label="Cutoff (predicted chance of response, %)",
        y_label="Resamples",
        x_marks={name: 100 * cutoff for name, cutoff in _marks(result).items()},
        values=100 * stability["cutoff"].to_numpy(),
    )
    lead = (
        f"The score and cutoff were learned again on each of {len(stability):,} bootstrap "
        "resamples, and applied to all the patients."
    )
    return Section(
        heading, (lead, captioned(table, "How far the cutoff and the calls move"), chart)
    )


def _score(result: ResponderResult) -> Section:
    terms = result._card.terms
    how = (
        "Multiply each term by its points and add the intercept. A term that names a level, or "
        '"missing", is 1 if that is true and otherwise 0. For a missing value or an unknown level, '
        "use the last column"
    )
    if len(terms.visits) > 1:
        how += ", but for a missed visit use the patient's last change if there is one"
    how += f". A responder has a total (log odds) above {logit(result.cutoff):.6g}."
    table = result.scoring.map(lambda value: "-" if np.isnan(value) else f"{value:.6g}")
    table = table.set_axis(pd.Index(["Intercept", *terms.readable(result._naming)], name="Term"))
    table = table.set_axis(["Points", "Value if missing"], axis=1)
    return Section("Score", (how, captioned(table, "The score, to apply by hand")))


def _schemes(result: ResponderResult) -> Section:
    schemes, trials = result.schemes, result.trials.index
    ranked = schemes.sort_values(
        ["chosen", result.settings["choose"]], ascending=False, kind="stable"
    )
    best = ranked.drop_duplicates(["trial", "family"]).sort_index()
    columns = {"Trial": list(map(str, best["trial"]))} if len(trials) > 1 else {}
    columns |= _measures(best)
    columns |= {"Note": best["note"].tolist()} if best["note"].ne("").any() else {}
    low, high = map(format_percent, schemes["cutoff"].agg(["min", "max"]))
    blocks: list[Block] = [
        f"Over all {len(schemes) // len(trials)} scheme(s) the cutoff runs from {low} to {high}.",
        captioned(pd.DataFrame(columns), "The best scheme of each family"),
    ]
    by_family = schemes.groupby(["family", "trial"], sort=False)["cutoff"].median()
    blocks.append(
        Bars(
            title="Median cutoff in each family of cross-validation",
            x_label="Cutoff (predicted chance of response)",
            x_marks=_marks(result),
            percent=True,
            labels=[_FAMILIES[family] for family in schemes["family"].unique()],
            series={f"Trial {it}": by_family.xs(it, level=1).to_numpy() for it in trials},
        )
    )
    return Section("Cross-validation", tuple(blocks))


def _components(result: ResponderResult) -> Section:
    heading, terms = "Principal components of tumour change", result._card.terms
    components = result.components
    if len(terms.visits) < 2:
        return Section(heading, ())
    names = terms.readable(result._naming)
    table = components.map("{:.2f}".format)
    table["variance_share"] = components["variance_share"].map(format_percent)
    table = table.set_axis(["Share of variance", *(names[at] for at in terms.visits)], axis=1)
    table = captioned(table.rename_axis("Component"), "Each component's loading on each visit")
    return Section(heading, (table,), printed=False)


def _methods(result: ResponderResult) -> str:
    text = (
        "Response was modelled in each training trial by logistic regression with a ridge "
        "penalty, on the baseline covariates and any principal components of percent change "
        "in tumour size. All trials shared one encoding and one set of components. Missing "
        "values were imputed, with an indicator. Under each cross-validation scheme the cutoff "
        "maximised F1 over the pooled out-of-fold probabilities. The coefficients of the "
        "whole-trial fits and the chosen cutoffs were averaged over trials. The p-value "
        f"compares the model's score statistic with {PERMUTATIONS:,} permutations of response "
        "within trials."
    )
    if result.stability is None:
        return text
    return (
        f"{text} Stability was assessed by the bootstrap, within trials and response, with each "
        f"resample's cutoff from {BOOTSTRAP_FOLDS}-fold cross-validation."
    )
