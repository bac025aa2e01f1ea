"""The result of `find_subgroup`, in the order of a study report."""

import math

import pandas as pd

from pyitr._data.rule import Rule
from pyitr._output.charts import Chart
from pyitr._output.document import Block, Document, Section, captioned
from pyitr._output.numbers import CI, format_chance, format_effect, format_rough_p
from pyitr._output.result import describe
from pyitr._output.text import in_a_list
from pyitr._stats.levels import LEVEL
from pyitr.subgroup import _figures as figures
from pyitr.subgroup import _search_words as words
from pyitr.subgroup import _sections as sections
from pyitr.subgroup import _value_words as values
from pyitr.subgroup._inference.heterogeneity import POWER
from pyitr.subgroup.result import SubgroupResult

_RULES_SHOWN = 5
_NAMED_FROM = 0.5  # the probability from which a covariate is named as a modifier


@describe.register
def _document(result: SubgroupResult) -> Document:
    points = (
        *sections.key_points(result),
        _heterogeneity_point(result),
        _subgroup_point(result),
        values.margin_words(result) * values.is_about_enrolment(result),
        f"Recommendation: {_recommendation(result)}" * (result.gain is not None),
    )
    modifiers = (*words.modifier_blocks(result), *figures.modifier_charts(result))
    confounding = sections.confounding_section(result) or Section("", ())
    is_uncorrected = bool(
        result.gain and result.rule.box and result.contrasts["corrected"].isna().all()
    )
    parts = (
        _overall(result),
        _without_figures(confounding),
        Section("Evidence that the effect varies", _heterogeneity(result)),
        Section("Effect modifiers", modifiers),
        Section("Best rule found (exploratory)", _best_rule(result)),
        _subgroups(result),
        Section("Recommendation", _advice(result)),
        # These come late so that the first figures hold the answer.
        _figures_of(Section("Overlap and balance", confounding.blocks)),
        _unprinted(values.value_section(result, "apparent")),
        Section("Absolute benefit in the rule's groups", _benefits(result), is_uncorrected),
        Section("Other rules", (*_other_rules(result), *figures.map_charts(result)), False),
    )
    return Document(
        f"Exploratory subgroup analysis: {result._study.endpoint}",
        _verdict(result),
        tuple(part for part in parts if part and part.blocks),
        _methods(result),
        key_points=tuple(filter(None, points)),
        population=sections.population(result),
    )


def _unprinted(section: Section) -> Section:
    return Section(section.heading, section.blocks, printed=False)


def _verdict(result: SubgroupResult) -> str:
    if result.gain is None:
        return words.UNTESTED
    if result.finding == "undetermined":
        shortage = result._trial.shortage
        return f"No verdict: there are {shortage} to tell a real subgroup from chance."
    if result._search.fails_a_guard:
        return (
            "The subgroup is not supported: the rule prevents the event of interest, but competing "
            "events take its place, and patients stay no longer free of any event."
        )
    if result.finding == "supported" and values.is_about_enrolment(result):
        return (
            "The subgroup is supported, as a choice of whom to enrol: in patients kept out of the "
            "search, groups found this way gained more from treatment than the average."
        )
    return words.verdict(result, result.rule, values.comparator(result))


def _overall(result: SubgroupResult) -> Section:
    rows = result.contrasts.loc[["all"]]
    blocks = result._words.blocks(rows, ["All patients"] * len(rows))
    return Section("Overall effect", blocks)


def _only_absolute(result: SubgroupResult) -> bool:
    relative, absolute = result.p_heterogeneity, result.p_absolute
    return relative is not None and absolute is not None and absolute <= LEVEL < relative


def _heterogeneity_point(result: SubgroupResult) -> str:
    p, ranking, effect = result.p_heterogeneity, result.ranking, result._trial.scale.words
    if p is None or result.finding == "undetermined":
        return ""
    if p > LEVEL:
        point = f"No evidence that the {effect} varies between patients ({format_rough_p(p)})."
        if _only_absolute(result):
            point += (
                f" The absolute effect does ({format_rough_p(result.p_absolute or 0)}): at the "
                f"same {effect}, treatment makes more difference to those at higher risk."
            )
        return point
    point = f"The {effect} varies between patients ({format_rough_p(p)})."
    if ranking is not None:
        likely = ranking["probability"].head(max((ranking["probability"] >= _NAMED_FROM).sum(), 1))
        names = [f"{result._naming(name)} ({format_chance(it)})" for name, it in likely.items()]
        point += f" Most probable modifier{'s' * (len(names) > 1)}: {in_a_list(names)}."
    return point


def _heterogeneity(result: SubgroupResult) -> tuple[Block, ...]:
    p, scale, detectable = result.p_heterogeneity, result._trial.scale, result.detectable
    if p is None:
        return ()
    lines = [f"Test that the {scale.words} is the same for everyone: {format_rough_p(p)}."]
    if scale.is_ratio and result.p_absolute is not None:
        lines.append(
            f"The same test for the difference in the {values.measure(result)}: "
            f"{format_rough_p(result.p_absolute)}."
        )
    if result.modifier and p <= LEVEL:
        lines.append(f"It differs most for {result.modifier._in_words(result._naming)}.")
    if detectable is not None and math.isfinite(detectable):
        by = "a factor of " * scale.is_ratio + format_effect(scale, detectable)
        lines.append(
            f"This analysis had {POWER:.0%} power if the {scale.words} differs by {by} between two "
            "halves of the patients."
        )
        lines += ["A smaller difference may well have been missed."] * (p > LEVEL)
    return (" ".join(lines),)


def _subgroup_point(result: SubgroupResult) -> str:
    rule = result.rule
    if not rule.box:
        return ""
    if rule._subtrees():
        names = in_a_list([result._naming(name) for name in rule._covariates()])
        return f"Best rule found (exploratory): a tree of {len(result.effects)} groups, on {names}."
    group, effects = result.effects.loc["inside"], result._words
    arm = group["versus" if group["arm"] == effects.control else "arm"]
    row = next(it for it in result.contrasts.loc[["inside"]].to_dict("records") if it["arm"] == arm)
    against = f" for {result._arm(arm)}" * (len(result._trial.arms) > 2)
    corrected = f", and {effects.interval(row, 'corrected')} once the search is allowed for"
    corrected *= result.gain is not None and math.isfinite(row["corrected_lower"])
    return (
        f"Best subgroup found (exploratory): {rule._in_words(result._naming)}, with "
        f"{group['n']:,.0f} patients ({group['share']:.1%}). Its {effects.scale.words}{against} "
        f"is {effects.number(row['estimate'])} as observed{corrected}."
    )


def _best_rule(result: SubgroupResult) -> tuple[Block, ...]:
    notes = [values.margin_words(result) * (not values.is_about_enrolment(result))]
    if result.gain is not None:
        notes.append(
            f"The search was repeated on part of the patients, and its rule judged in the others. "
            f"Against {values.comparator(result)}, following the rule gained "
            f"{values.interval(result, result.gain)} in the {values.measure(result)}; a negative "
            "gain is a loss."
        )
    notes += [words.stability_words(result, result.rule), *result._search.remarks]
    note = " ".join(filter(None, notes))
    rule = sections.rule_blocks(result)
    if values.is_about_enrolment(result) and result.rule.box and not result.rule._subtrees():
        who = result.rule._in_words(result._naming)
        passed_over = result.rule.inside == result._trial.arms[0]
        rule = (f"Enrol {'all but ' * passed_over}those with {who}.", *rule[1:])
    return (*rule, *[note] * bool(note))


def _subgroups(result: SubgroupResult) -> Section:
    heading = "Effect in the rule's groups (exploratory)" if result.rule.box else "Figures"
    if result.contrasts["corrected"].isna().all() or not result.rule.box:
        caution = ("The search chose these groups, so their effects are exaggerated.",)
        section = sections.groups_section(result, heading, after=caution * bool(result.rule.box))
        # With no subgroup, the tables would repeat those of the overall effect.
        return section if result.rule.box else _figures_of(section)
    effects, names = result._words, sections.group_labels(result)
    rows = result.contrasts.drop(index="all").reset_index().to_dict("records")
    columns = {"Subgroup": [names[row["group"]] for row in rows]}
    if len(result._trial.arms) > 2:
        columns["Arm"] = [result._arm(row["arm"]) for row in rows]
    columns["Observed"] = [effects.number(row["estimate"]) for row in rows]
    columns[f"Corrected ({CI})"] = [effects.interval(row, "corrected") for row in rows]
    title = f"{effects.scale.words.capitalize()}, corrected for the search"
    note = (
        "The search chose these groups, so the observed effects and their p-values are "
        "exaggerated. Report the corrected ones, and plan a confirming trial on them."
    )
    after = (note, captioned(pd.DataFrame(columns), title))
    second = ("corrected", "Corrected for the search")
    return sections.groups_section(result, heading, second=second, after=after)


def _figures_of(section: Section) -> Section:
    return Section(section.heading, tuple(it for it in section.blocks if isinstance(it, Chart)))


def _without_figures(section: Section) -> Section:
    blocks = tuple(it for it in section.blocks if not isinstance(it, Chart))
    return Section(section.heading, blocks)


def _recommendation(result: SubgroupResult) -> str:
    rule = result.recommended
    if not rule.box:
        return f"{result._arm(rule.inside)} for all patients."
    standing = (
        "It should be confirmed in a new trial."
        if result.finding == "supported" and rule == result.rule
        else "This is a best guess, and was not shown to do better than one arm for all."
    )
    return f"{_in_a_line(result, rule)} {standing}"


def _in_a_line(result: SubgroupResult, rule: Rule) -> str:
    if rule._subtrees():
        return "the tree below." if rule == result.recommended else str(rule)
    return str(sections.rule_blocks(result, rule)[0])


def _advice(result: SubgroupResult) -> tuple[Block, ...]:
    if result.gain is None:
        return ()
    if result.recommended == result.rule and result.rule.box:
        shown = "held up" if result.finding == "supported" else "was not shown to gain"
        return (f"Predictions follow the best rule found, which {shown} in held-out patients.",)
    why = "Predictions follow this."
    if result.recommended != result.rule:
        why = (
            "Predictions follow this and not the best rule found: it is what is expected to do "
            "best once chance differences between patients are discounted."
        )
    if result._trial.competing:
        why += " The arms are judged by the time free of any event."
    return (*sections.rule_blocks(result, result.recommended), why)


def _benefits(result: SubgroupResult) -> tuple[Block, ...]:
    effects, names = result.effects, sections.group_labels(result)
    columns = {
        "Subgroup": [names[group] for group in effects.index],
        "Rule's arm": [result._arm(arm) for arm in effects["arm"]],
        "Against": [result._arm(arm) for arm in effects["versus"]],
    }
    shown = {"Observed": "apparent", "Held out": "validated", "Lower bound": "lower_bound"}
    for heading, column in list(shown.items())[: 3 if result.gain else 1]:
        columns[heading] = [values.difference(result, it) for it in effects[column]]
    unit = values.difference_unit(result)
    note = f"In the {values.measure(result)}{f', in{unit}' * bool(unit)}; positive is good."
    if result.gain is not None:
        note += (
            " Held out: among patients whom searches that had not seen them gave that arm. The "
            "one-sided 95% lower bound allows for the search."
        )
    return pd.DataFrame(columns), note


def _other_rules(result: SubgroupResult) -> tuple[Block, ...]:
    top = result.top.head(_RULES_SHOWN)
    net = "net_value" in top
    columns = {
        "Rule": [str(rule) for rule in top["rule"]],
        "Apparent value" + ", net of the margin" * net: [
            values.amount(result, it) for it in top["net_value" if net else "value"]
        ],
    }
    return (captioned(pd.DataFrame(columns), f"The best rules, by the {values.measure(result)}"),)


def _methods(result: SubgroupResult) -> str:
    settings = result.settings
    kind = (
        "tree of up to {} levels"
        if settings["shape"] == "tree"
        else "subgroup of up to {} conditions"
    )
    chosen = ", a number chosen by penalised value," if settings["depth"] == "auto" else ""
    sentences = [
        "This analysis is exploratory.",
        sections.methods(result),
        f"Every {kind.format(result.depth)}{chosen} was searched exactly.",
        result._search.methods,
    ]
    if result.contrasts["corrected"].notna().any():
        sentences.append(
            "A subgroup's departure from the overall effect was corrected for the search by the "
            "mean of its bootstrap bias-corrected estimate and its estimate in held-out patients."
        )
    return " ".join(filter(None, sentences))
