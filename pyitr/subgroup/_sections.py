"""The parts of a summary that finding a rule and confirming one share."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._data.rule import Rule
from pyitr._output import observational, trial_words
from pyitr._output.charts import Chart
from pyitr._output.document import Block, Section, captioned
from pyitr._output.effects import curves_chart
from pyitr._output.text import in_a_list
from pyitr.subgroup._policy.tables import group_names
from pyitr.subgroup._rule_result import RuleResult
from pyitr.subgroup._value_words import measure

_ESTIMATORS = {
    "aipw": "cross-fitted doubly robust scores",
    "residual": "inverse-probability weighted residuals from a linear model",
    "ipw": "inverse-probability weighted outcomes",
}
_LABELS = {
    "all": "All patients",
    "everyone": "All patients",
    "outside": "All others",
    "missing": "Not classified (missing value)",
}
_LONG_RULE = "The subgroup"
_LONGEST_LABEL = 45  # characters that leave a table or a forest plot room for its numbers


def group_labels(result: RuleResult) -> dict[str, str]:
    """What readers call each group of `contrasts` and `effects`."""
    rule = result.rule
    if rule._subtrees():
        return _LABELS | {name: name.capitalize() for name in group_names(rule)}
    words = rule._in_words(result._naming)
    return _LABELS | {"inside": words if len(words) <= _LONGEST_LABEL else _LONG_RULE}


def population(result: RuleResult) -> tuple[Block, ...]:
    """For `Document.population`."""
    trial, lines = result._trial, []
    better = "higher" if trial.sign > 0 else "lower"
    if trial.kind == "survival":
        lines.append(f"A {'longer' if trial.sign > 0 else 'shorter'} time is better.")
        lines.append(trial_words.horizon_sentence(result))
        if result._policy.early_events is not None:
            lines.append(f"Events before the horizon: {result._policy.early_events:,}.")
    elif trial.kind == "binary":
        lines.append(f"A {better} share is better.")
    else:
        lines.append(f"{better.capitalize()} is better.")
    if trial.levels:
        counted = in_a_list([f"{level} as {number:g}" for level, number in trial.levels])
        own = all(str(level) == f"{number:g}" for level, number in trial.levels)
        lines.append("" if own else f"The mean level counts {counted}.")
    lines += trial_words.design_sentences(result)
    if trial.missing and not trial.is_reweighted:
        lines.append("The rule's value and gain are weighted.")
    return (" ".join(filter(None, lines)),)


def key_points(result: RuleResult) -> tuple[str, ...]:
    """The cautions, and then the overall effect."""
    overall = " ".join(trial_words.overall_sentences(result, result.contrasts.loc[["all"]]))
    return (*trial_words.cautions(result), competing_point(result), overall)


def competing_point(result: RuleResult) -> str:
    """Warns of each arm under which the competing event is clearly more frequent."""
    if "competing_lower" not in result.contrasts:
        return ""
    scale, labels, rows = result._trial.scale, group_labels(result), result.contrasts
    sooner = scale.link(rows[["competing_lower", "competing_upper"]]) * scale.benefit_sign(1) < 0
    raised = rows[sooner.all(axis=1).to_numpy()].reset_index().to_dict("records")
    if not raised:
        return ""
    row = raised[0]
    where = "" if row["group"] == "all" else f" in the group '{labels[row['group']]}'"
    return (
        f"The competing event was more frequent on {result._arm(row['arm'])}{where} "
        f"({result._words.phrase(row, 'competing')}). Whoever has it cannot have the event "
        "of interest, so fewer events of interest need not be a benefit."
    )


def groups_section(
    result: RuleResult,
    heading: str,
    *,
    second: tuple[str, str] | None = None,
    after: tuple[Block, ...] = (),
) -> Section:
    """The table of all patients and each group, then `after`, the forest plot and the curves.

    `second` is the column and name of another estimate to draw, such as the corrected one.
    """
    words, names, rows = result._words, group_labels(result), result.contrasts
    rows = rows[(rows["n"] + rows["n_control"] != 0).to_numpy()]
    labels = [names[group] for group in rows.index]
    table, *rest = words.blocks(rows, labels)
    title = f"{result._trial.scale.words.capitalize()} by subgroup"
    assert not isinstance(table, str)
    charts: list[Chart] = [words.forest(rows, labels, title, second=second)]
    charts += words.competing_forest(rows, labels, "The competing event")
    shown = [name for name in dict.fromkeys(rows.index) if name not in ("all", "missing")]
    time, note = result._naming(result._trial.outcome), _curves_note(result)
    if names.get("inside") == _LONG_RULE:
        note += f" The subgroup is: {result.rule._in_words(result._naming)}."
    for name in (shown or ["all"]) if result._curves else []:
        chart = curves_chart(result._curves[name], f"{time}: {names[name]}", time, result._arm)
        charts.append(replace(chart, note=note))
    return Section(heading, (captioned(table, title), *rest, *after, *charts))


def _curves_note(result: RuleResult) -> str:
    kind = "Aalen-Johansen curves of the event of interest"
    note = f"{kind if result._trial.competing else 'Kaplan-Meier curves'} by arm."
    weighted = result._trial.is_reweighted or result.settings["weights"] is not None
    return note + " They are weighted, and the numbers at risk are not." * weighted


def confounding_section(result: RuleResult) -> Section | None:
    """E-values are for all patients and each group that the rule treats: corrected, if searched."""
    given, claims = result.effects["arm"], []
    for row in result.table.to_dict("records") if result._trial.confounding else []:
        if row["group"] == "all" or given.get(row["group"]) == row["arm"]:
            if pd.notna(row.get("corrected")):
                row |= {
                    "estimate": row["corrected"],
                    "lower": row["corrected_lower"],
                    "upper": row["corrected_upper"],
                }
            claims.append((where(result, row["group"]), row))
    note = "The rule's value and gain are weighted." * (not result._trial.is_reweighted)
    return observational.confounding_section(result, claims, note, plotted=True)


def where(result: RuleResult, group: str) -> str:
    places = {"inside": "in the subgroup", "outside": "outside the subgroup"}
    is_part = result.rule.box and group != "all"
    return places.get(group, f"in {group}") if is_part else "in all patients"


def rule_blocks(result: RuleResult, rule: Rule | None = None) -> tuple[Block, ...]:
    """The result's own rule, or another, in words and then as text that can be passed back."""
    rule = rule or result.rule
    if not rule.box:
        return (f"Everyone gets {result._arm(rule.inside)}.",)
    if rule._subtrees():
        words = "\n".join(_tree_lines(result, rule, iter(group_names(rule))))
    else:
        words = (
            f"{result._arm(rule.inside)} if {rule._in_words(result._naming)}; otherwise "
            f"{result._arm(rule.outside)}."
        )
    gaps = "A patient who lacks a value does not meet a condition on it."
    may_lack = any(name in rule._covariates() for name, _ in result._study.missing)
    return (
        words,
        f"As text: {rule}",
        *[gaps] * (may_lack or any(it._gaps for it in rule.conditions)),
    )


def methods(result: RuleResult) -> str:
    """The sentences on how effects and values were estimated."""
    trial, settings = result._trial, result.settings
    sentences = [
        trial.model,
        f"The {measure(result)} under a rule was estimated from "
        f"{_ESTIMATORS[settings['estimator']]}.",
    ]
    if adjust := [result._naming(name) for name in as_list(settings["adjust"])]:
        sentences.append(f"Beside the covariates, those models adjusted for {in_a_list(adjust)}.")
    if trial.kind == "survival":
        sentences.append(
            "Censoring was corrected by augmented inverse-probability weighting within each arm."
        )
    if trial.competing:
        sentences.append(
            "The time lost to the event of interest is the area under its cumulative incidence. "
            "A gain counts only if the time free of any event is longer too."
        )
    if settings["cluster"] is not None:
        sentences.append("Clusters were kept whole in every fit and standard error.")
    return " ".join([*sentences, trial_words.assumptions(result)])


def _tree_lines(
    result: RuleResult, rule: Rule, leaves: Iterator[str], indent: str = ""
) -> list[str]:
    lines, condition = [], Rule(rule.box)._in_words(result._naming)
    for word, branch in ((f"If {condition}", rule.inside), ("Otherwise", rule.outside)):
        if isinstance(branch, Rule):
            lines += [indent + word, *_tree_lines(result, branch, leaves, indent + "    ")]
        else:
            lines.append(f"{indent}{word}, {result._arm(branch)} ({next(leaves)})")
    return lines
