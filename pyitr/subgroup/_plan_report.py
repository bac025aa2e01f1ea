"""The result of `plan_trial`, in words and figures."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyitr._output.charts import Bars
from pyitr._output.document import Block, Document, Section, captioned
from pyitr._output.effects import EffectWords
from pyitr._output.numbers import format_chance, format_count, format_effect
from pyitr._output.result import describe
from pyitr.subgroup.result import TrialPlan

_CAUTIONS = {
    "none": "The analysis found no evidence of a real subgroup, so it gives no reason to enrich.",
    "undetermined": "The analysis gave no verdict on the subgroup.",
}


@describe.register
def _document(plan: TrialPlan) -> Document:
    settings, designs = plan.settings, plan.designs.to_dict("index")
    enriched, everyone = designs["enriched"], designs["all_comers"]
    promised = plan.apparent.to_dict("records")[0]
    estimates, (arm, control) = plan._estimates.to_dict("index"), plan._arms
    words, share = EffectWords(plan._scale, control, 1, plan._arm), estimates["enriched"]["share"]
    names = {"Enriched": enriched, "All comers": everyone}
    power = f"For {100 * settings['power']:g}% power,"
    if share > 1 - 1e-9:
        names = {"All comers": enriched}
        verdict = f"{power} a trial {_needs(enriched)}; the analysis chose no subgroup to enrich."
        points = []
    else:
        verdict = (
            f"{power} an enriched trial {_needs(enriched)}, and one in all comers "
            f"{_needs(everyone)}."
        )
        points = [
            _CAUTIONS.get(plan.finding, ""),
            f"Enrol: {_who(plan)} ({share:.1%} of patients).",
            "Effect there, corrected for the search: "
            f"{words.phrase(estimates['enriched'], 'corrected')}."
            * (not math.isnan(estimates["enriched"]["corrected"])),
            _promise(plan, promised),
        ]
        names["Enriched, on the apparent effect"] = promised
    stated = "the stated effect" if settings["effect"] is not None else "the corrected effect"
    note = (
        f"{plan._arm(arm)} against {plan._arm(control)}, allocated {settings['ratio']:g}:1, with a "
        f"one-sided test at {100 * settings['alpha']:g}%, and sized on {stated}. The chance of "
        "success (assurance) is the power averaged over the uncertainty in the corrected effect."
    )
    methods = (
        f"Sizes are from {plan._method}. The new trial was assumed to have the patients, follow-up "
        "and design of the analysed one, with no allowance for further drop-out or interim "
        "analyses. Assurance (O'Hagan, Stevens and Campbell, 2005) takes the true effect to be "
        "normal about its corrected estimate, with that estimate's standard error."
    )
    return Document(
        "The size of a confirming trial",
        verdict,
        (Section("Designs", (_table(plan, names), note, _chart(names))),),
        methods,
        key_points=tuple(filter(None, points)),
    )


def _needs(design: Mapping[Any, Any]) -> str:
    if math.isinf(design["randomised"]):
        return "is not expected to show a benefit at any size"
    return f"needs {format_count(design['randomised'])} patients"


def _who(plan: TrialPlan) -> str:
    rule, arm = plan._rule, plan._arms[0]
    if not rule._subtrees():
        subgroup = rule._in_words(plan._naming)
        return subgroup if rule.inside == arm else f"all but those with {subgroup}"
    groups = zip(rule._groups_in_words(plan._naming), rule._leaves(), strict=True)
    return "; or ".join(group for group, (_, given) in groups if given == arm)


def _promise(plan: TrialPlan, promised: Mapping[Any, Any]) -> str:
    if math.isinf(promised["randomised"]):
        return ""
    chance, effect = promised["assurance"], format_effect(plan._scale, promised["effect"])
    return (
        f"The apparent {plan._scale.words}, {effect}, would have promised that power with "
        f"{format_count(promised['randomised'])} patients"
        + ("." if math.isnan(chance) else f"; their chance of success is {format_chance(chance)}.")
    )


def _table(plan: TrialPlan, designs: Mapping[str, Mapping[Any, Any]]) -> Block:
    rows = designs.values()
    columns = {
        "Design": list(designs),
        plan._scale.words.capitalize(): [format_effect(plan._scale, it["effect"]) for it in rows],
        **{
            name.capitalize(): [format_count(it[name]) for it in rows]
            for name in ("events", "randomised", "screened")
        },
        "Chance of success": [format_chance(it["assurance"]) for it in rows],
    }
    if set(columns["Events"]) == {"-"}:
        del columns["Events"]
    return captioned(pd.DataFrame(columns), "Size of each design")


def _chart(designs: Mapping[str, Mapping[Any, Any]]) -> Bars:
    return Bars(
        title="Patients needed by each design",
        x_label="Patients",
        labels=list(designs),
        series={
            name.capitalize(): np.array([it[name] for it in designs.values()])
            for name in ("randomised", "screened")
        },
    )
