"""What a reviewer of observational data asks for, in words, tables and charts."""

import numpy as np
import pandas as pd

from pyitr._output.charts import Lines, Points
from pyitr._output.document import Block, Section, captioned
from pyitr._output.effects import EffectWords
from pyitr._output.study import Study
from pyitr._output.text import format_p_cell, format_percent, in_a_list
from pyitr.subgroup._rule_result import RuleResult
from pyitr.subgroup._scores.confounding import OVERLAP_BINS, Confounding

_MOST_TERMS_DRAWN = 20
_BALANCED = 0.1  # in standard deviations (Austin, 2009)
_ANALYSES = {
    "crude": "Crude",
    "regression": "Adjusted by regression",
    "weighted": "Adjusted by weighting",
}


def left_out_point(result: RuleResult) -> str:
    """Who lies outside the population. Empty if no one does."""
    if result._population is None:
        return ""
    excluded = result.excluded
    count = int(excluded["n"][excluded["reason"].str.startswith("chance of some arm")].sum())
    total = result.n + int(excluded["n"].sum())
    return (
        f"{count:,} of {total:,} patients ({format_percent(count / total)}) were left out, because "
        f"patients like them had a chance below {result._population.least * 100:g}% of one of the "
        "arms. The results do not apply to them, and they get no recommendation."
    )


def confounding_point(result: RuleResult) -> str:
    """The assumption that everything rests on. Empty in a randomised trial."""
    confounding = result._confounding
    if confounding is None:
        return ""
    if confounding.stated:
        return (
            "The chances of the arms differ between patients, so effects are weighted by those "
            "given. This assumes no unmeasured confounding: that they are the true chances."
        )
    return (
        "The arms differ at baseline by more than randomisation explains. The results assume no "
        "unmeasured confounding: that nothing but the covariates affected both arm and outcome."
    )


def confounding_section(result: RuleResult, words: EffectWords) -> Section | None:
    confounding = result._confounding
    if confounding is None:
        return None
    blocks: list[Block] = [
        _overall_table(confounding, words),
        _which_is_used(confounding),
        f"{_sizes(result, confounding)} {balance_words(result)}".strip(),
        *filter(None, [_e_values(result, confounding)]),
        _overlap_chart(result, confounding),
    ]
    if len(result.balance):
        blocks.append(_balance_chart(result))
    return Section("Confounding", tuple(blocks))


def balance_words(result: RuleResult) -> str:
    balance = result.balance
    if balance.empty:
        return ""
    before, after = balance["before"].max(), balance["after"].max()
    return (
        f"The largest standardised difference between arms is {before:.2f}, and {after:.2f} after "
        "weighting."
    )


def _overall_table(confounding: Confounding, words: EffectWords) -> pd.DataFrame:
    overall = confounding.overall
    rows = overall.to_dict("records")
    columns = {"Overall effect": [_ANALYSES[name] for name in overall.index]}
    if overall["arm"].nunique() > 1:
        columns["Arm"] = [words.arm(row["arm"]) for row in rows]
    columns[words.heading] = [words.interval(row) for row in rows]
    columns["p"] = [format_p_cell(row["p"]) for row in rows]
    return captioned(pd.DataFrame(columns), "The overall effect, crude and adjusted")


def _which_is_used(confounding: Confounding) -> str:
    if confounding.weighted:
        return "Effects, means, medians and curves elsewhere are weighted. Counts are not."
    return (
        "Weighting moves the overall effect by under half a standard error, so the table of "
        "subgroups and the curves are not weighted. The rule's value and gain are."
    )


def _sizes(result: RuleResult, confounding: Confounding) -> str:
    counts = zip(result.arms["n"].items(), confounding.effective_sizes, strict=True)
    sizes = [f"{size:,.0f} of {n:,} on {result._arm(arm)}" for (arm, n), size in counts]
    return f"The effective sample size after weighting is {in_a_list(sizes)}."


def _e_values(result: RuleResult, confounding: Confounding) -> str:
    """For all patients, and for each group that the rule treats: corrected, if it was searched."""
    scale, given, claims = result._scale, result.effects["arm"], []
    assert scale is not None
    for row in result.contrasts.reset_index().to_dict("records"):
        group = row["group"]
        if group != "all" and given.get(group) != row["arm"]:
            continue
        ends = [row["estimate"], row["lower"], row["upper"]]
        if group != "all" and pd.notna(row.get("corrected")):
            ends = [row["corrected"], row["corrected_lower"], row["corrected_upper"]]
        if np.isfinite(ends).all():
            point, limit = confounding.e_values(scale, *ends)
            where = {"all": "in all patients", "inside": "in the subgroup"}.get(group)
            where = where or ("outside the subgroup" if group == "outside" else f"in {group}")
            arm = f" for {result._arm(row['arm'])}" * (len(result._endpoint.arms) > 2)
            claims.append(f"{point:.2f} ({limit:.2f} for its confidence limit){arm} {where}")
    if not claims:
        return ""
    return (
        f"The E-value is {in_a_list(claims)}. To explain an effect away, an unmeasured confounder "
        "would need risk ratios this large with both the arm and the outcome."
    )


def _overlap_chart(result: RuleResult, confounding: Confounding) -> Lines:
    arms, edges = result._endpoint.arms, np.linspace(0, 1, OVERLAP_BINS + 1)
    treated = (
        result._arm(arms[1]) if len(arms) == 2 else f"an arm other than {result._arm(arms[0])}"
    )
    return Lines(
        title="Overlap of the arms",
        note="Where one arm has patients and the other almost none, the effect rests on a few "
        "heavy weights. Patients who were left out are drawn too.",
        x_label=f"Propensity score: the chance of {treated}",
        y_label="Share of the arm",
        percent=True,
        series={
            result._arm(arm): (edges.repeat(2), np.pad(counts.repeat(2), 1) / counts.sum())
            for arm, counts in zip(arms, confounding.overlap, strict=True)
        },
    )


def _balance_chart(result: RuleResult) -> Points:
    balance = result.balance
    shown = balance.iloc[np.argsort(-balance.max(axis=1).to_numpy())[:_MOST_TERMS_DRAWN]]
    shown, rows = shown.sort_values("before", ascending=False), np.arange(len(shown))
    known = {str(name): text for name, text in (result._study or Study()).naming.labels.items()}

    def label(term: str) -> str:
        name, _, level = term.partition("[")
        return known.get(term) or known.get(name, name) + f": {level[:-1]}" * bool(level)

    cut = f" The {len(shown)} least balanced of {len(balance):,} terms are drawn."
    return Points(
        title="Balance of the covariates",
        note=f"Differences under {_BALANCED} are usually taken as balanced."
        + cut * (len(shown) < len(balance)),
        x_label="Absolute standardised difference from control",
        x_marks={"": _BALANCED},
        series={
            "Before weighting": (shown["before"].to_numpy(), rows),
            "After weighting": (shown["after"].to_numpy(), rows),
        },
        y_ticks=[label(term) for term in shown.index],
    )
