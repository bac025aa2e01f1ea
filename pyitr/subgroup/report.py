"""The summary of a rule's result, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pyitr._data.arguments import as_list, listing
from pyitr._data.conditions import label_text
from pyitr._output.document import Block, Document, Section
from pyitr._output.text import format_number, format_p
from pyitr.subgroup._rule_result import RuleResult
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._scores.endpoint import Endpoint
from pyitr.subgroup._scores.gain import Gain
from pyitr.subgroup.search import GAPS_FAIL

if TYPE_CHECKING:
    from pyitr.subgroup.result import SubgroupResult

EFFECTS_HEADING = "Benefit of each group's arm over the one it is set against"
_SHOWN = 5
_ESTIMATORS = {
    "aipw": "cross-fitted doubly robust scores",
    "residual": "inverse-probability weighted residuals from a linear model",
    "ipw": "inverse-probability weighted outcomes",
}


def subgroup_document(result: "SubgroupResult") -> Document:
    sections = [Section("Best rule found", (*rule_blocks(result), *result._remarks))]
    if result.gain is not None:
        sections.append(_evidence(result, result.gain))
    sections += [_effects(result), arms_section(result, "apparent"), _alternatives(result)]
    sections.append(analysis_section(result))
    return Document(
        "Who should get which treatment?", _verdict(result), tuple(sections), _methods(result)
    )


def measure(endpoint: Endpoint) -> str:
    if endpoint.kind == "survival":
        return f"mean {endpoint.name} without the event, up to {endpoint.horizon:g}"
    if endpoint.kind == "binary":
        return f"share with {endpoint.name} = {' or '.join(map(str, endpoint.positive or [1]))}"
    return f"mean {endpoint.name}"


def rival(result: RuleResult) -> str:
    if not result._comparators.random_allocation:
        return "giving everyone the best single arm"
    lottery = "giving out the same arms at random"
    return f"control for all and {lottery}" if result._comparators.single_arms else lottery


def interval(gain: Gain) -> str:
    estimate, lower, upper = map(format_number, (gain.estimate, gain.lower, gain.upper))
    return f"{estimate} (95% interval {lower} to {upper})"


def rule_blocks(result: RuleResult) -> tuple[Block, ...]:
    rule = result.rule
    lines = (
        "\n".join(_tree_lines(rule, iter(result.effects.index))) if rule._subtrees() else str(rule)
    )
    return (lines, GAPS_FAIL) if rule.box else (lines,)


def arms_section(result: RuleResult, kind: str) -> Section:
    compared = (
        f"As really treated: {format_number(result._as_treated)}. "
        f"Following the rule: {format_number(result.value)} ({kind}). With one arm for all:"
    )
    heading = measure(result._endpoint)
    return Section(heading[0].upper() + heading[1:], (compared, result.arms.drop(columns="se")))


def analysis_section(result: RuleResult) -> Section:
    endpoint, settings, balance = result._endpoint, result.settings, result.balance
    lines = [
        f"Arms are compared by the {measure(endpoint)}, and {settings['better']} is better.",
        endpoint.events,
        f"The arms are in column {endpoint.treatment}, with {label_text(endpoint.arms[0])} as "
        f"the control. Chances of each arm: {endpoint.propensity}.",
    ]
    if len(balance):
        lines.append(
            f"The largest imbalance between arms is {balance['before'].max():.2f} standard "
            f"deviations, and {balance['after'].max():.2f} after weighting."
        )
    if settings["adjust"]:
        lines.append(f"Also adjusted for {listing(as_list(settings['adjust']), 20)}.")
    if any(result._costs):
        costs = zip(endpoint.arms, result._costs, strict=True)
        margins = ", ".join(
            f"{label_text(arm)} {format_number(cost)}" for arm, cost in costs if cost
        )
        lines.append(f"The rule and its gain are net of a margin: {margins}.")
    if endpoint.missing:
        lines.append(
            f"{endpoint.missing:,} patients have no outcome; similar patients were weighted up."
        )
    if result._population:
        lines.append("Patients who could not have had every arm get no recommendation.")
    return Section("Analysis", (" ".join(filter(None, lines)),))


def scores_sentence(result: RuleResult) -> str:
    endpoint = result._endpoint
    censoring = (
        " Censoring was corrected by augmented inverse-probability weighting within each arm."
    )
    return (
        f"The {measure(endpoint)} under a rule was estimated from "
        f"{_ESTIMATORS[result.settings['estimator']]}. Chances of each arm: {endpoint.propensity}."
        + censoring
        * (endpoint.kind == "survival")
    )


def _verdict(result: "SubgroupResult") -> str:
    if result.gain is None:
        return "No verdict: with resamples=0 every value is apparent, and flattered by the search."
    return {
        "undetermined": f"No verdict: there are {result._endpoint.shortage} to tell a real "
        "subgroup from chance.",
        "supported": "The subgroup is supported: in patients kept out of the search, rules found "
        f"this way did better than {rival(result)}.",
        "varies": "The effect of treatment differs between patients, but no rule was shown to do "
        f"better than {rival(result)}.",
        "none": "There is no evidence of a real subgroup: "
        + (
            "the rule below may be an artefact of the search."
            if result.rule.box
            else "one arm for all did best."
        ),
    }[result.finding]


def _tree_lines(rule: Rule, leaves: Iterator[str], indent: str = "") -> list[str]:
    lines = []
    for word, branch in ((f"if {Rule(rule.box)} then", rule.inside), ("else", rule.outside)):
        if isinstance(branch, Rule):
            lines += [indent + word, *_tree_lines(branch, leaves, indent + "    ")]
        elif branch is not None:
            lines.append(f"{indent}{word} {label_text(branch)}  [{next(leaves)}]")
    return lines


def _evidence(result: "SubgroupResult", gain: Gain) -> Section:
    lines = [
        f"Gain of rules found this way over {rival(result)}, in held-out patients: "
        f"{interval(gain)}. Positive is good."
    ]
    if test := result._heterogeneity:
        line = f"Test that the effect is the same for everyone: {format_p(test.p)}."
        if test.modifier and result.finding in ("supported", "varies"):
            arm, other = (label_text(result._endpoint.arms[at]) for at in test.favours)
            line += f" It differs most where {test.modifier}: there arm {arm} does relatively "
            line += f"better against arm {other}."
        lines.append(line)
    if stability := result.stability:
        uses = [f"{name} {stability.covariates[name]:.0%}" for name in result.rule._covariates()]
        lines.append(
            f"Rules from resampled patients agree with {stability.agreement:.0%} of its "
            "recommendations." + f" Share that use its covariates: {', '.join(uses)}." * bool(uses)
        )
    return Section("Is it real?", tuple(lines))


def _effects(result: "SubgroupResult") -> Section:
    table, key = result.effects, "The means and the apparent benefit are flattered by the search."
    if result.gain is None:
        table = table.drop(columns=["validated", "lower_bound"])
    else:
        key += (
            " Validated is the benefit among held-out patients whom such rules gave that arm. The "
            "one-sided 95% lower bound allows for the search."
        )
        treated = table["arm"] != result._endpoint.arms[0]
        if result.finding == "supported" and (table["lower_bound"][treated] > 0).any():
            key += " Where it is positive, power a confirming trial on it."
    return Section(EFFECTS_HEADING, (table, key))


def _alternatives(result: "SubgroupResult") -> Section:
    top = result.top.head(_SHOWN)
    net = "net_value" in top
    values = top["net_value" if net else "value"]
    lines = [f"{format_number(it)}  {rule}" for it, rule in zip(values, top["rule"], strict=True)]
    blocks = ["\n".join(lines)]
    if result.importance is not None and result.importance.any():
        shares = [f"{name} {share:.0%}" for name, share in result.importance.head(_SHOWN).items()]
        blocks.append(
            f"Use in the top {100 * result.settings['importance']:g}% of boxes: "
            f"{', '.join(shares)}."
        )
    return Section("Best rules, by apparent value" + " net of the margin" * net, tuple(blocks))


def _methods(result: "SubgroupResult") -> str:
    settings = result.settings
    chosen = ", a depth chosen by penalised value," if settings["depth"] == "auto" else ""
    text = (
        f"{scores_sentence(result)} Every {settings['shape']} of depth up to "
        f"{result.depth}{chosen} was searched exactly."
    )
    if result.gain is None:
        return text
    return text + (
        f" The gain is from sequential validation over {result._orders} random orders of the "
        "patients. Heterogeneity was tested by the most extreme box, against redrawn arms and "
        "then flipped signs, keeping the larger p-value. Lower bounds are from the studentised "
        "bootstrap of the maximum over all boxes. Stability is from bootstrap samples."
    )
