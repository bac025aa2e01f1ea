"""A rule's value in words: the absolute measure, its amounts, and what it is compared with."""

import math
from dataclasses import astuple
from functools import partial

import pandas as pd

from pyitr._output.document import Section, captioned
from pyitr._output.numbers import (
    CI,
    IntervalText,
    format_decimals,
    format_number,
    format_percent,
    format_points,
)
from pyitr._output.text import in_a_list
from pyitr.subgroup._policy.gain import Comparators, Gain
from pyitr.subgroup._rule_result import RuleResult

_SMALLEST_ERROR = 1e-7  # below it, a fixed decimal place would be a row of zeros


def measure(result: RuleResult) -> str:
    """Such as "restricted mean survival time up to 1,825"."""
    trial = result._trial
    name = result._naming(trial.outcome)
    if trial.kind == "survival":
        event = "the event of interest" if trial.competing else "the event"
        return f"restricted mean time without {event}, up to {trial.scale.horizon:,g}"
    if trial.kind == "binary":
        return f"share of patients with {name}"
    if trial.kind == "count":
        return f"rate of {name} per unit of {result._naming(result.settings['exposure'])}"
    return f"mean level of {name}" if trial.kind == "ordered" else f"mean {name}"


def amount(result: RuleResult, value: float) -> str:
    """A mean outcome, with a risk as a percentage."""
    return format_percent(value) if result._trial.kind == "binary" else _rounded(result, value)


def difference(result: RuleResult, value: float) -> str:
    """A difference of mean outcomes, without `difference_unit`."""
    return format_points(value) if result._trial.kind == "binary" else _rounded(result, value)


def _rounded(result: RuleResult, value: float) -> str:
    """All to the same decimal place: that of the second digit of the arms' standard error."""
    error = float(result.arms["se"].min())
    if not (math.isfinite(value) and _SMALLEST_ERROR < error < math.inf):
        return format_number(value)
    return format_decimals(value, max(1 - math.floor(math.log10(error)), 0))


def difference_unit(result: RuleResult) -> str:
    return " percentage points" * (result._trial.kind == "binary")


def interval(result: RuleResult, gain: Gain) -> str:
    text = IntervalText.of(astuple(gain), partial(difference, result))
    return text.labelled(difference_unit(result))


def comparator(result: RuleResult) -> str:
    """What completes "the rule did better than"."""
    return comparator_words(result._policy.comparators)


def comparator_words(comparators: Comparators) -> str:
    if not comparators.random_allocation:
        return "giving everyone the best single arm"
    at_random = "giving out the same arms at random"
    return f"control for all and {at_random}" if comparators.single_arms else at_random


def value_section(result: RuleResult, kind: str) -> Section:
    """`kind` qualifies the rule's value: "apparent" if a search chose it, or else "estimated"."""
    arms, heading = result.arms, measure(result)
    policies = [f"{result._arm(arm)} for all" for arm in arms.index]
    ends = arms[["value", "lower", "upper"]].to_numpy()
    cells = [IntervalText.of(it, partial(amount, result)).cell for it in ends]
    if result.rule.box:
        policies.append(f"Following the rule ({kind})")
        cells.append(amount(result, result.value))
    policies.append("As really treated")
    cells.append(amount(result, result._policy.as_treated))
    table = pd.DataFrame({"Policy": policies, f"Estimate ({CI})": cells})
    blocks = [table]
    if "time_lost" in arms:
        columns = {
            "time_lost": "To the event of interest",
            "time_lost_competing": "To the competing event",
            "event_free": "Left free of any event",
        }
        lost = arms[list(columns)].rename(columns=columns).map(lambda time: amount(result, time))
        lost.insert(0, "Time lost", policies[: len(arms)])
        blocks.append(captioned(lost.reset_index(drop=True), "Mean time lost up to the horizon"))
    return Section(heading[0].upper() + heading[1:], tuple(blocks))


def margin_words(result: RuleResult) -> str:
    """Empty if there is no margin."""
    costs = zip(result._trial.arms, result._policy.costs, strict=True)
    margins = in_a_list(
        [
            f"{difference(result, cost)}{difference_unit(result)} for {result._arm(arm)}"
            for arm, cost in costs
            if cost
        ]
    )
    if not margins:
        return ""
    if not is_about_enrolment(result):
        return f"The rule and its gain are net of a margin: {margins}."
    return (
        'With margin="average" the rule says whom to enrol in an enriched trial, and not whom to '
        f"treat: it picks those who gain more than the average, which is {margins}. "
        + _whether_others_benefit(result)
    ).strip()


def is_about_enrolment(result: RuleResult) -> bool:
    return result.settings["margin"] == "average" and any(result._policy.costs)


def _whether_others_benefit(result: RuleResult) -> str:
    control, scale, effects = result._trial.arms[0], result._trial.scale, result.effects
    passed_over = effects[(effects["arm"] == control) & (effects["n"] > 0)]
    if not result.rule.box or passed_over.empty:
        return ""
    rows = result.contrasts[result.contrasts.index.isin(passed_over.index)]
    if len(rows):
        ends = scale.link(rows[["lower", "upper"]]) * scale.benefit_sign(result._trial.sign)
        if (ends > 0).all(axis=1).any():
            return "Patients whom it passes over benefit too, and should not be denied treatment."
        if (ends < 0).all(axis=None):
            return "Patients whom it passes over did worse on treatment than on control."
    if (passed_over["apparent"] < 0).any():
        return "Patients whom it passes over may benefit too: their estimate favours treatment."
    return "Patients whom it passes over were not shown to benefit, nor to be harmed."
