"""An evaluation in words: does the arm work in the group, better than elsewhere, and does the rule
beat one arm for all?"""

import math
from functools import partial

import numpy as np
import pandas as pd

from pyitr._output.document import Document, Section, captioned
from pyitr._output.numbers import CI, IntervalText, format_p
from pyitr._output.result import describe
from pyitr._stats.levels import LEVEL
from pyitr.subgroup import _sections as sections
from pyitr.subgroup import _value_words as values
from pyitr.subgroup._evaluation import Evaluation

_CAUTION = "The intervals hold only if the rule was fixed before these data were seen."


@describe.register
def _document(result: Evaluation) -> Document:
    margin = values.margin_words(result)
    points = (
        *sections.key_points(result),
        margin * values.is_about_enrolment(result),
        *_does_it_work(result),
        _is_it_better_there(result),
        _does_the_rule_gain(result),
    )
    notes = filter(None, [margin * (not values.is_about_enrolment(result)), _CAUTION])
    parts = (
        Section("The rule", (*sections.rule_blocks(result), *notes)),
        sections.groups_section(result, "Effect overall and by subgroup"),
        _absolute_effects(result),
        values.value_section(result, "estimated"),
        sections.confounding_section(result),
    )
    methods = (
        f"The rule was fixed in advance. {sections.methods(result)} Intervals for absolute effects "
        "and for the gain use the larger of the scores' own variance and that pooled over the arms."
    )
    return Document(
        "A treatment rule on a confirming trial",
        _verdict(result),
        tuple(filter(None, parts)),
        methods,
        key_points=tuple(filter(None, points)),
        population=sections.population(result),
    )


def _verdict(result: Evaluation) -> str:
    comparator = values.comparator(result)
    if result.finding == "undetermined":
        return f"No verdict: there are {result._trial.shortage} to judge the rule."
    if result._claim_holds and result._owed_to_competing_events:
        return (
            "The rule is not confirmed: there were fewer events of interest, but competing events "
            "took their place, and patients stayed no longer free of any event."
        )
    if group := result._only_group:
        arm = result._arm(result.effects["arm"][group])
        opening = "this trial enrolled only the subgroup, and"
        if result.finding == "supported":
            return f"The rule is confirmed: {opening} {arm} worked there."
        failed = "to exceed the margin" if result._works_in(group) else "to work there"
        return f"The rule is not confirmed: {opening} {arm} was not shown {failed}."
    if result.finding == "supported":
        return f"The rule is confirmed: in this trial it did better than {comparator}."
    if not result.rule.box:
        return "The rule names no subgroup, so there is none to confirm."
    differs = ", though the effect differs between its groups" * (result.finding == "varies")
    return f"The rule is not confirmed: it was not shown to do better than {comparator}{differs}."


def _treated_groups(result: Evaluation) -> list[str]:
    arms = result.effects["arm"]
    return list(arms.index[arms != result._trial.arms[0]])


def _does_it_work(result: Evaluation) -> list[str]:
    answers = []
    for group in _treated_groups(result):
        row = result._row(group)
        if math.isnan(row["lower"]) or result._trial.shortage:
            answer = "Too few data to tell"
        elif result._works_in(group):
            answer = "On the event of interest, yes" if result._trial.competing else "Yes"
        elif max(result._benefit(group, "lower"), result._benefit(group, "upper")) < 0:
            answer = "No, it did worse than control"
        else:
            answer = "Not shown"
        answers.append(
            f"Does {result._arm(row['arm'])} work {sections.where(result, group)}? {answer}: "
            f"{result._words.phrase(row)}."
        )
    return answers


def _is_it_better_there(result: Evaluation) -> str:
    if not result.rule.box:
        return ""
    p, treated = result.p_interaction, _treated_groups(result)
    one_group = len(treated) == 1 and not result.rule._subtrees()
    question = "Does the effect differ between the groups?"
    if one_group:
        question = "Does it work better there than elsewhere?"
    compared = result.contrasts["estimate"].drop("all").dropna().index.nunique()
    if compared < 2 or result._only_group:
        return f"{question} This trial cannot tell, as it compares the arms in one group only."
    if p is None:
        return f"{question} There is no test of interaction."
    if result._trial.shortage:
        return f"{question} Too few data to tell."
    answer, evidence = "Yes" if p <= LEVEL else "Not shown", f"test of interaction {format_p(p)}"
    if one_group:
        own, rows = result._row(treated[0]), result.contrasts
        rows = rows.loc[["outside" if treated[0] == "inside" else "inside"]]
        other = rows[rows["arm"] == own["arm"]].to_dict("records")[0]
        sign = result._trial.scale.benefit_sign(result._trial.sign)
        if p <= LEVEL and not sign * (own["estimate"] - other["estimate"]) > 0:
            answer = "No, it works less well there"
        evidence += " (over all arms)" * (len(result._trial.arms) > 2)
        evidence += f"; elsewhere, {result._words.phrase(other)}"
    return f"{question} {answer}: {evidence}."


def _does_the_rule_gain(result: Evaluation) -> str:
    if not result.rule.box:
        return ""
    question, beside = f"Does the rule beat {values.comparator(result)}?", ""
    for free in result._guard_gains:
        whose = "subgroup's" if result._only_group else "rule's"
        beside = f" In time free of any event, the {whose} gain is {values.interval(result, free)}."
    if result._only_group:
        return f"{question} This trial cannot tell, for the same reason.{beside}"
    answer = "No" if result.gain.upper < 0 else "Not shown"
    if result._trial.shortage:
        answer = "Too few data to tell"
    elif result.gain.lower > 0:
        answer = "Only through competing events" if result._owed_to_competing_events else "Yes"
    gain = values.interval(result, result.gain)
    return f"{question} {answer}: its gain is {gain} in the {values.measure(result)}.{beside}"


def _absolute_effects(result: Evaluation) -> Section:
    """Every row is an arm less control, whichever of the two the rule gives."""
    trial, names, effects = result._trial, sections.group_labels(result), result.effects
    effects, control = effects[effects["n"] > 0], trial.arms[0]
    treats = (effects["arm"] != control).to_numpy()
    arms = np.where(treats, effects["arm"], effects["versus"])
    turn = trial.sign * np.where(treats, 1, -1)
    estimate = turn * effects["estimate"].to_numpy()
    lower, upper = np.sort(turn * effects[["lower", "upper"]].to_numpy().T, axis=0)
    labels = [names[group] for group in effects.index]
    rows = effects.to_dict("records")
    columns = {"Subgroup": labels, "N": [f"{row['n']:,}" for row in rows]}
    treated = result._arm(trial.arms[1])
    if len(trial.arms) > 2:
        columns["Arm"], treated = [result._arm(arm) for arm in arms], "Treatment"
    means = np.array(
        [(row[f"mean_{arm}"], row[f"mean_{control}"]) for row, arm in zip(rows, arms, strict=True)]
    )
    for heading, side in zip(
        (treated, result._arm(control)), np.clip(means, *trial.bounds).T, strict=True
    ):
        columns[heading] = [values.amount(result, mean) for mean in side]
    columns[f"Difference ({CI})"] = [
        IntervalText.of(ends, partial(values.difference, result)).cell
        for ends in zip(estimate, lower, upper, strict=True)
    ]
    unit = values.difference_unit(result)
    note = f"The {values.measure(result)}, adjusted for the covariates."
    note += f" Differences are in{unit}." * bool(unit)
    if "missing" in result.contrasts.index:
        note += " Patients who lack a value are counted where the rule sends them."
    table = captioned(pd.DataFrame(columns), "Absolute effects by subgroup")
    return Section("Absolute effects", (note, table))
