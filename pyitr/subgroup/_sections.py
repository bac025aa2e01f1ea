"""The parts of a summary that finding a rule and confirming one share.

A result that was saved in format 1 has no scale. What needs one is then empty or None.
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._output.charts import Chart
from pyitr._output.document import Block, Section, captioned
from pyitr._output.effects import EffectWords, curves_chart
from pyitr._output.text import in_a_list
from pyitr._stats.scales import DEFAULT_HORIZON
from pyitr.subgroup import _observational as observational
from pyitr.subgroup._rule_result import RuleResult
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._scores.tables import group_names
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


def effect_words(result: RuleResult) -> EffectWords:
    assert result._scale is not None
    return EffectWords(result._scale, result._endpoint.arms[0], result._endpoint.sign, result._arm)


def group_labels(result: RuleResult) -> dict[str, str]:
    """What readers call each group of `contrasts` and `effects`."""
    rule = result.rule
    if rule._subtrees():
        return _LABELS | {name: name.capitalize() for name in group_names(rule)}
    words = rule._in_words(result._naming)
    return _LABELS | {"inside": words if len(words) <= _LONGEST_LABEL else _LONG_RULE}


def population(result: RuleResult) -> tuple[Block, ...]:
    """For `Document.population`."""
    endpoint, lines = result._endpoint, []
    better = "higher" if endpoint.sign > 0 else "lower"
    if endpoint.kind == "survival":
        lines.append(f"A {'longer' if endpoint.sign > 0 else 'shorter'} time is better.")
        chosen = f", a horizon chosen as {DEFAULT_HORIZON}" * endpoint.default_horizon
        lines += [f"Restricted means run to {endpoint.horizon:,g}{chosen}.", endpoint.events]
        if endpoint.competing and result._scale is not None and result._scale.is_ratio:
            lines.append("Hazard ratios are cause-specific.")
    elif endpoint.kind == "binary":
        lines += [f"A {better} share is better.", endpoint.events]
    else:
        lines.append(f"{better.capitalize()} is better.")
    if endpoint.levels:
        counted = in_a_list([f"{level} as {number:g}" for level, number in endpoint.levels])
        own = all(str(level) == f"{number:g}" for level, number in endpoint.levels)
        lines.append("" if own else f"The mean level counts {counted}.")
    if endpoint.missing:
        where = "the rule's value and gain. The table of subgroups is of complete cases"
        lines.append(
            f"For the {endpoint.missing:,} with no outcome, similar patients are weighted up in "
            f"{'every estimate' if _is_reweighted(result) else where}."
        )
    if endpoint.not_compared:
        lines.append(
            f"Strata that lack an arm: {endpoint.incomplete_strata:,}, with "
            f"{endpoint.not_compared:,} of the patients. They are counted, but carry no "
            "information on that arm's effect."
        )
    return (" ".join(filter(None, lines)),)


def key_points(result: RuleResult) -> tuple[str, ...]:
    """What a reader must know before any estimate: who is left out, and what is assumed."""
    points = (
        observational.left_out_point(result),
        observational.confounding_point(result),
        competing_point(result),
    )
    return tuple(filter(None, points))


def competing_point(result: RuleResult) -> str:
    """Warns of each arm under which the competing event is clearly more frequent."""
    if "competing_lower" not in result.contrasts or result._scale is None:
        return ""
    scale, labels, rows = result._scale, group_labels(result), result.contrasts
    sooner = scale.link(rows[["competing_lower", "competing_upper"]]) * scale.benefit_sign(1) < 0
    raised = rows[sooner.all(axis=1).to_numpy()].reset_index().to_dict("records")
    if not raised:
        return ""
    row = raised[0]
    where = "" if row["group"] == "all" else f" in the group '{labels[row['group']]}'"
    return (
        f"The competing event was more frequent on {result._arm(row['arm'])}{where} "
        f"({effect_words(result).phrase(row, 'competing')}). Whoever has it cannot have the event "
        "of interest, so fewer events of interest need not be a benefit."
    )


def overall_sentence(result: RuleResult) -> str:
    """Each arm against control in all patients, with the crude effect if weights changed it."""
    if result._scale is None:
        return ""
    words, confounding = effect_words(result), result._confounding
    weighted = confounding is not None and confounding.weighted
    rows = result.contrasts.loc[["all"]].to_dict("records")
    sentences = [words.sentence(row, "in all patients" + ", adjusted" * weighted) for row in rows]
    if confounding is not None:
        name, beside = ("crude", "Crude") if weighted else ("weighted", "Weighted for confounding")
        for at, row in enumerate(confounding.overall.loc[[name]].to_dict("records")):
            sentences[at] += f" {beside}: {words.interval(row)}."
    for at, row in enumerate(result._endpoint.complete_cases):
        sentences[at] += (
            " That is weighted for missing outcomes; in complete cases it is "
            f"{words.interval(row)}."
        )
    return " ".join(sentences)


def groups_section(
    result: RuleResult,
    heading: str,
    *,
    second: tuple[str, str] | None = None,
    after: tuple[Block, ...] = (),
) -> Section | None:
    """The table of all patients and each group, then `after`, the forest plot and the curves.

    `second` is the column and name of another estimate to draw, such as the corrected one.
    """
    if result._scale is None:
        return None
    words, names, rows = effect_words(result), group_labels(result), result.contrasts
    rows = rows[(rows["n"] + rows["n_control"] > 0).to_numpy()]
    labels = [names[group] for group in rows.index]
    table, *rest = words.blocks(rows, labels)
    title = f"{result._scale.words.capitalize()} by subgroup"
    assert not isinstance(table, str)
    charts: list[Chart] = [words.forest(rows, labels, title, second=second)]
    if "competing" in rows:
        adverse = replace(words, direction=1)
        charts.append(adverse.forest(_for_competing_event(rows), labels, "The competing event"))
    shown = [name for name in dict.fromkeys(rows.index) if name not in ("all", "missing")]
    time, note = result._naming(result._endpoint.name), _curves_note(result)
    if names.get("inside") == _LONG_RULE:
        note += f" The subgroup is: {result.rule._in_words(result._naming)}."
    for name in (shown or ["all"]) if result._curves else []:
        chart = curves_chart(result._curves[name], f"{time}: {names[name]}", time, result._arm)
        charts.append(replace(chart, note=note))
    return Section(heading, (captioned(table, title), *rest, *after, *charts))


def _for_competing_event(contrasts: pd.DataFrame) -> pd.DataFrame:
    own = {"events": contrasts["competing"], "events_control": contrasts["competing_control"]}
    for name in ("estimate", "lower", "upper", "sparse"):
        own[name] = contrasts.get(f"competing_{name}", False)
    return contrasts.assign(**own)


def _curves_note(result: RuleResult) -> str:
    kind = "Aalen-Johansen curves of the event of interest"
    note = f"{kind if result._endpoint.competing else 'Kaplan-Meier curves'} by arm."
    weighted = _is_reweighted(result) or result.settings["weights"] is not None
    return note + " They are weighted, and the numbers at risk are not." * weighted


def confounding_section(result: RuleResult) -> Section | None:
    if result._scale is None:
        return None
    return observational.confounding_section(result, effect_words(result))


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
    return (words, f"As text: {rule}", *[gaps] * _may_lack_a_value(result, rule))


def methods(result: RuleResult) -> str:
    """The sentences on how effects and values were estimated."""
    endpoint, settings = result._endpoint, result.settings
    sentences = [
        result._model,
        f"The {measure(result)} under a rule was estimated from "
        f"{_ESTIMATORS[settings['estimator']]}, and the chances of the arms were "
        f"{endpoint.propensity}.",
    ]
    if adjust := [result._naming(name) for name in as_list(settings["adjust"])]:
        sentences.append(f"Beside the covariates, those models adjusted for {in_a_list(adjust)}.")
    if endpoint.kind == "survival":
        sentences.append(
            "Censoring was corrected by augmented inverse-probability weighting within each arm."
        )
    if endpoint.competing:
        sentences.append(
            "The time lost to the event of interest is the area under its cumulative incidence. "
            "A gain counts only if the time free of any event is longer too."
        )
    if endpoint.missing:
        sentences.append("Missing outcomes were assumed missing at random.")
    if settings.get("cluster") is not None:
        sentences.append("Clusters were kept whole in every fit and standard error.")
    if result._confounding is None:
        sentences.append(
            "Unless the arms were randomised, the analysis assumes no unmeasured confounding."
        )
        sentences.append(observational.balance_words(result))
    else:
        sentences.append(
            "The analysis assumes no unmeasured confounding. E-values are those of VanderWeele "
            "and Ding (2017)."
        )
    return " ".join(filter(None, sentences))


def _is_reweighted(result: RuleResult) -> bool:
    """Whether `contrasts` are weighted for confounding or for missing outcomes."""
    confounded = result._confounding is not None and result._confounding.weighted
    return confounded or bool(result._endpoint.complete_cases)


def _may_lack_a_value(result: RuleResult, rule: Rule) -> bool:
    if result._study is None:
        return True
    return any(name in rule._covariates() for name, _ in result._study.missing)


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
