"""What a reviewer of observational data asks for, in words, tables and charts."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pyitr._output.charts import Lines, Points
from pyitr._output.document import Block, Section, captioned
from pyitr._output.effects import EffectWords, Row
from pyitr._output.numbers import format_p_cell, format_percent, format_ratio
from pyitr._output.text import in_a_list
from pyitr._output.trial_result import TrialResult
from pyitr._trial.confounding import OVERLAP_BINS, Confounding

_MOST_TERMS_DRAWN = 20
_BALANCED = 0.1  # in standard deviations (Austin, 2009)
_TRIMMED = "Every row, the crude one too, is without the patients who were left out."
_ALL_WEIGHTED = "Effects, means, medians and curves elsewhere are weighted. Counts are not."
_UNWEIGHTED = (
    "Weighting moves the overall effect by under half a standard error, so the table of subgroups "
    "and the curves are not weighted."
)
_ANALYSES = {
    "crude": "Crude",
    "regression": "Adjusted by regression",
    "weighted": "Adjusted by weighting",
}


def left_out_point(result: TrialResult) -> str:
    """Who lies outside the population. Empty if no one does."""
    if (population := result._trial.population) is None:
        return ""
    excluded = result.excluded
    count = int(excluded["n"][excluded["reason"].str.startswith("chance of some arm")].sum())
    total = result.n + int(excluded["n"].sum())
    return (
        f"{count:,} of {total:,} patients ({format_percent(count / total)}) were left out, because "
        f"patients like them had a chance below {population.least * 100:g}% of one of the arms. "
        "The results do not apply to them."
    )


def confounding_point(result: TrialResult) -> str:
    """The assumption that everything rests on. Empty in a randomised trial."""
    confounding = result._trial.confounding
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


def confounding_section(
    result: TrialResult,
    claims: Iterable[tuple[str, Row]],
    note: str = "",
    used: str = _ALL_WEIGHTED,
    plotted: bool = False,
) -> Section | None:
    """`claims` are the effects that get an E-value, each after the words for where it is.

    `used` says what else in the report has the weights. Unless `plotted`, only reports have
    the charts, so that a forest plot saved for a paper is the forest plot alone.
    """
    confounding = result._trial.confounding
    if confounding is None:
        return None
    trimmed = _TRIMMED * (result._trial.population is not None)
    blocks: list[Block] = [
        _overall_table(confounding, result._words),
        " ".join(filter(None, (trimmed, used if confounding.weighted else _UNWEIGHTED, note))),
        f"{_sizes(result, confounding)} {balance_words(result)}".strip(),
        *filter(None, [_e_values(result, confounding, claims)]),
        _overlap_chart(result, confounding),
    ]
    if len(result.balance):
        blocks.append(_balance_chart(result))
    return Section("Confounding", tuple(blocks), plotted=plotted)


def balance_words(result: TrialResult) -> str:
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


def _sizes(result: TrialResult, confounding: Confounding) -> str:
    counts = zip(result._trial.arms, result._study.sizes, confounding.effective_sizes, strict=True)
    sizes = [f"{size:,.0f} of {n:,} on {result._arm(arm)}" for arm, n, size in counts]
    return f"The effective sample size after weighting is {in_a_list(sizes)}."


def _e_values(
    result: TrialResult, confounding: Confounding, effects: Iterable[tuple[str, Row]]
) -> str:
    claims = []
    for where, row in effects:
        if np.isfinite(ends := [row["estimate"], row["lower"], row["upper"]]).all():
            point, limit = map(format_ratio, confounding.e_values(result._trial.scale, *ends))
            arm = f" for {result._arm(row['arm'])}" * (len(result._trial.arms) > 2)
            claims.append(f"{point} ({limit} for its confidence limit){arm} {where}")
    if not claims:
        return ""
    return (
        f"The E-value is {in_a_list(claims)}. To explain an effect away, an unmeasured confounder "
        "would need risk ratios this large with both the arm and the outcome."
    )


def _overlap_chart(result: TrialResult, confounding: Confounding) -> Lines:
    arms, edges = result._trial.arms, np.linspace(0, 1, OVERLAP_BINS + 1)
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


def _balance_chart(result: TrialResult) -> Points:
    balance = result.balance
    shown = balance.iloc[np.argsort(-balance.max(axis=1).to_numpy())[:_MOST_TERMS_DRAWN]]
    shown, rows = shown.sort_values("before", ascending=False), np.arange(len(shown))
    known = {str(name): text for name, text in result._study.naming.labels.items()}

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
