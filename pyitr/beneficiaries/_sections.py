"""The sections on the groups and their relapses, which a split and its evaluation share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyitr._output.charts import Bars, Forest
from pyitr._output.document import Block, Section, captioned
from pyitr._output.numbers import (
    CI,
    IntervalText,
    format_decimals,
    format_number,
    format_p,
    format_p_cell,
    format_points,
    format_share,
)
from pyitr._stats.tests import pearson
from pyitr.beneficiaries._groups import LatentGroups
from pyitr.beneficiaries._profiles import standardised_differences

_REFERENCES = {"poor": "the poor outcomes", "control": "the control arm's good outcomes"}
_MOST_BARS = 15
_MOST_NAMED = 3
_SMALL_DIFFERENCE = 0.2
"""In standard deviations: Cohen's "small", below which a covariate is not worth naming."""
_FEW = 0.1
"""Nor is a level whose shares differ by less, as a rare one's do."""
_LARGEST_BAR = 5.0
"""In standard deviations. A covariate that parts the groups completely would have no end."""


def reference_words(result: LatentGroups, other: bool = False) -> str:
    names = (name for name in _REFERENCES if (name != result.settings["reference"]) == other)
    return _REFERENCES[next(names)]


def population(result: LatentGroups) -> tuple[Block, ...]:
    text = f"The outcome is good when {result._good_means}."
    if result.arm is not None:
        text += f" The good outcomes on {result._arm(result.arm)} are split."
    return (text, *filter(None, [result._relapse_coding]))


def who_is_in_gi(result: LatentGroups) -> tuple[str, ...]:
    rows = standardised_differences(result.profiles)
    rows = rows[rows["difference"].abs() >= _SMALL_DIFFERENCE]
    rows = rows[(rows["test"] == "Welch") | ((rows["second"] - rows["first"]).abs() >= _FEW)]
    # Of two levels that mirror each other, the one that GI has more of.
    rows = rows[(rows["test"] == "Welch") | (rows["difference"] > 0) | (rows["level"] == "1")]
    parts = []
    for row in rows.drop_duplicates("covariate")[:_MOST_NAMED].to_dict("records"):
        write = format_number if row["test"] == "Welch" else "{:.0%}".format
        mean = "mean " * (row["test"] == "Welch")
        parts.append(
            f"{_name(result, row)} ({mean}{write(row['second'])} against {write(row['first'])})"
        )
    return (f"GI differs most from GE in {'; '.join(parts)}.",) if parts else ()


def groups(result: LatentGroups) -> Section:
    counts = result.counts
    meanings = {
        "GE": "Good outcome; treatment presumed effective",
        "GI": f"Good outcome, but resembles {reference_words(result)}",
        "PI": "Poor outcome",
        "CG": "Control arm, good outcome",
        "CP": "Control arm, poor outcome",
    }
    rows = [(label, meanings[label], f"{count:,}") for label, count in counts.items()]
    blocks: list[Block] = [pd.DataFrame(rows, columns=["Group", "Meaning", "Patients"])]
    if counts.get("CG") or counts.get("CP"):
        table = [(counts["GE"] + counts["GI"], counts["PI"]), (counts["CG"], counts["CP"])]
        treated, control = (format_share(good, good + poor) for good, poor in table)
        chi2, _, p = pearson(table)
        test = "" if np.isnan(p) else f"; chi-square {chi2:.2f}, {format_p(p)}"
        arms = f"{treated} on {result._arm(result.arm)} against {control} in the control arm"
        blocks.insert(0, f"Good outcomes: {arms}{test}.")
    if result._unplaced:
        blocks.append(
            f"{result._unplaced:,} good outcome(s) share no covariate with either medoid. Like "
            "any tie, they are counted on the side of GE."
        )
    if result.relapse is None or not counts["GI"]:
        series = {"Patients": list(counts.values())}
        labels = [f"{label}: {meanings[label].lower()}" for label in counts]
        blocks.append(Bars(title="The groups", x_label="Patients", labels=labels, series=series))
    return Section("Groups", tuple(blocks))


def relapse(result: LatentGroups, selected: bool = False) -> Section:
    counts, gaps, heading = result.relapse, result.gaps, "Relapse after a good outcome"
    if counts is None or gaps is None:
        return Section(heading, ())
    arms = ["All patients" if result.arm is None else result._arm(result.arm)]
    arms += [] if result.control is None else [f"{result._arm(result.control)} (control)"]
    names = [*arms, "Difference between arms"][: len(gaps)]
    shares = list(map(format_share, counts["relapsed"], counts["n"]))
    blank = [""] * (len(gaps) - len(arms))
    sides = {"GE, relapsed/N": shares[0::2] + blank, "GI, relapsed/N": shares[1::2] + blank}
    rows = gaps.to_dict("records")
    gap = {f"Gap in points ({CI})": list(map(_points, rows))}
    tests = {
        "Chi-square": [format_decimals(it, 2) for it in gaps["chi2"]],
        "Naive p" if selected else "p": list(map(format_p_cell, gaps["p"])),
    }
    table = pd.DataFrame({"Arm": names} | sides | gap | tests)
    blocks: list[Block] = [
        "The gap is the percentage of GI who relapsed less that of GE.",
        captioned(table, "Relapse in each group"),
    ]
    if counts["unknown"].any():
        unknown = (f"{n:,} in {group}" for group, n in counts["unknown"].items() if n)
        blocks.append(f"Relapse is unknown, and left out of these rates, for {', '.join(unknown)}.")
    blocks.append(_caution(result, selected))
    if result.counts["GI"]:
        rates = counts["rate"].to_numpy()
        series = {"GE, or like GE": rates[0::2], "GI, or like GI": rates[1::2]}
        note = "The covariates were chosen to make the first gap large." if selected else ""
        label = "Patients who relapsed"
        blocks.append(
            Bars(title=heading, note=note, x_label=label, labels=arms, series=series, percent=True)
        )
    if gaps["lower"].notna().all():
        blocks.append(
            Forest(
                title="The gap in relapse",
                x_label="Relapse in GI less relapse in GE",
                percent=True,
                labels=names,
                estimate=gaps["gap"].to_numpy(),
                lower=gaps["lower"].to_numpy(),
                upper=gaps["upper"].to_numpy(),
                right=gap,
                favours=("More in GE", "More in GI"),
            )
        )
    return Section(heading, tuple(blocks))


def _caution(result: LatentGroups, selected: bool) -> str:
    caution = "A prognostic covariate gives a gap even when the treatment does nothing."
    if result.control is None:
        return f"{caution} Without a control arm the two cannot be told apart."
    caution += (
        " The control arm's good outcomes (CG) are sorted into GE and GI by the same rule: a like "
        "gap there points to prognosis, not to the treatment."
    )
    return (
        caution + " A smaller one proves nothing, since only the other gap was selected." * selected
    )


def profile(result: LatentGroups, first: str, second: str) -> Section:
    is_split = first == "GE"
    heading = "How GE and GI differ" if is_split else "How good (G) and poor (P) outcomes differ"
    table = result.profiles
    table = table[table["comparison"] == f"{first} vs {second}"]
    if table["second"].isna().all():
        return Section(heading, ())
    rows, previous = [], None
    for row in table.to_dict("records"):
        cells = [_cell(row, side) for side in ("first", "second")]
        test = [format_decimals(row["statistic"], 2), format_p_cell(row["p"])]
        name, *test = (
            ["", "", ""]
            if row["covariate"] == previous
            else [result._naming(row["covariate"]), *test]
        )
        rows.append(
            [name, "Mean (SD)" if row["test"] == "Welch" else _level(result, row), *cells, *test]
        )
        previous = row["covariate"]
    counts = result.counts | {
        "G": result.counts["GE"] + result.counts["GI"],
        "P": result.counts["PI"],
    }
    sizes = [f"{group} (N = {counts[group]:,})" for group in (first, second)]
    shown = pd.DataFrame(rows, columns=["Characteristic", "Level", *sizes, "t or chi-square", "p"])
    blocks: list[Block] = [captioned(shown, "Baseline characteristics, among those with a value")]
    if is_split:
        note = (
            "The groups were built from these covariates, so the p-values describe and do not test."
        )
        blocks += [note, _differences(result)]
    return Section(heading, tuple(blocks), printed=is_split)


def _differences(result: LatentGroups) -> Bars:
    rows = standardised_differences(result.profiles)[:_MOST_BARS]
    return Bars(
        title="The largest differences between GI and GE",
        note=f"A bar to the right is higher, or commoner, in GI. Bars end at {_LARGEST_BAR:g}.",
        x_label="Standardised difference, GI less GE",
        x_marks={"": 0},
        labels=[_name(result, row) for row in rows.to_dict("records")],
        series={"GI less GE": rows["difference"].clip(-_LARGEST_BAR, _LARGEST_BAR).to_numpy()},
    )


def _name(result: LatentGroups, row: Mapping[Any, Any]) -> str:
    name = result._naming(row["covariate"])
    return name if row["test"] == "Welch" else f"{name}: {_level(result, row)}"


def _level(result: LatentGroups, row: Mapping[Any, Any]) -> str:
    if pd.isna(row["level"]):
        return ""
    is_flag = not result._pair.scale.specs[result.covariates.index(row["covariate"])].levels
    return "Yes" if is_flag else row["level"]


def _cell(row: Mapping[Any, Any], side: str) -> str:
    if np.isnan(row[side]):
        return "-"
    if row["test"] == "Welch":
        return f"{format_number(row[side])} ({format_number(row[f'{side}_sd'])})"
    return f"{row[side]:.1%}"


def _points(row: Mapping[Any, Any]) -> str:
    return IntervalText.of((row[name] for name in ("gap", "lower", "upper")), format_points).cell
