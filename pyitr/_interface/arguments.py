"""The arguments that several functions take. Each has one meaning, and this is its one text."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from pyitr._interface.docstrings import read_parameters, split_sections

Function = TypeVar("Function", bound=Callable[..., Any])

SHARED = {
    "data": "A table with a row per patient.",
    "outcome": "The column of a measurement, a yes/no or ordered outcome, a count of events, or "
    "a time to an event.",
    "treatment": "The column of arms.",
    "control": "The control arm. Required unless the arms are 0/1, boolean or an ADaM flag.",
    "better": '"higher" or "lower": which way the outcome is good. For a time to an event it '
    "applies to the time.",
    "event": "For a time to an event, the column that is 1 for an event and 0 for censoring (or "
    "R's 2 and 1).",
    "censored": "In place of `event`: a column that is 0 for an event, as CDISC's CNSR is.",
    "competing": "The level or levels of the event column that are competing events.",
    "exposure": "For a count of events, the column of time at risk.",
    "positive": "The level or levels that count as 1 in a text outcome, or in the event column.",
    "negative": "The level or levels that count as 0, or as censored in `event`. Beside "
    '`positive`, a level in neither is missing. "" names a blank.',
    "scale": 'The measure of effect. By default "hazard_ratio" for a time, "odds_ratio" for a '
    'yes/no or ordered outcome, "rate_ratio" with `exposure`, and else "mean_difference". Also '
    '"risk_ratio", "risk_difference" and "restricted_mean_difference".',
    "horizon": "The time up to which the restricted mean is taken. By default it is chosen from "
    "the follow-up, and the summary states it.",
    "strata": "The columns that the randomisation was stratified by.",
    "cluster": "The column of the randomised or sampled unit, if that is not the patient. Several "
    "columns if it is numbered within the others.",
    "weights": "The column of sampling weights.",
    "adjust": "Baseline columns to adjust for, such as confounders, the site or the study. They "
    "enter the models, and define no subgroup.",
    "propensity": '"estimate", "randomized", a number or column for each arm as {arm: p}, or a '
    "scikit-learn classifier. With two arms also one number or column: the chance of the treated "
    "arm.",
    "estimator": '"aipw" (doubly robust), "residual" (the paper\'s) or "ipw" (raw weighting).',
    "outcome_model": 'A scikit-learn estimator for "aipw", cross-fitted within each arm.',
    "missing": 'For missing outcomes: "weight" similar patients up, "drop" them, or raise an '
    '"error".',
    "overlap": "Patients whose chance of some arm is below this are left out and counted.",
    "margin": "The benefit over control that treatment must exceed, on the difference scale: a "
    'number, {arm: number}, or "average" to find whom to enrol in an enriched trial.',
    "shape": '"box" for one arm inside a subgroup and another outside, or "tree" for an arm in '
    "each leaf.",
    "inside": 'The only arm allowed inside the subgroup, or "any".',
    "cuts": 'A number of quantiles, a list of cuts, "all", or a dict of those by column.',
    "min_share": "The least share of patients on each side of a subgroup, or in each leaf.",
    "max_share": "The greatest share of patients not given the control. Not for trees.",
    "top": "How many of the best rules to list.",
    "id": "The column that names the patient. Repeated patients are refused.",
    "nominal": "Number columns that are really codes.",
    "na": 'Values that mean missing, as {column: codes}, such as 999 or "Unknown".',
    "as_is": "Columns whose names and values mean just what they say: 99 is a number, and "
    '"Unknown" is a level. It answers the refusals that doubt them.',
    "labels": "What to call columns in summaries and figures, as {column: text}. By default the "
    "file's own variable labels.",
    "seed": "Seeds all that is drawn at random.",
    "threads": "How many threads to use. By default all. The result does not depend on it.",
    "progress": "Whether to show a bar. By default, for long work in a terminal.",
}


def documented(function: Function) -> Function:
    """Completes the docstring's Parameters: what it does not describe gets its SHARED text."""
    if function.__doc__ is None:  # python -OO
        return function
    description, sections = split_sections(inspect.cleandoc(function.__doc__))
    own = {
        name: text for name, (_, text) in read_parameters(sections.pop("Parameters", "")).items()
    }
    texts = SHARED | own
    entries = [
        f"{name}\n{textwrap.indent(textwrap.fill(texts[name], 92), '    ')}"
        for name in inspect.signature(function).parameters
        if name != "self"
    ]
    sections = {"Parameters": "\n".join(entries), **sections}
    parts = (f"{title}\n{'-' * len(title)}\n{text.rstrip()}" for title, text in sections.items())
    function.__doc__ = "\n\n".join([description, *parts])
    return function
