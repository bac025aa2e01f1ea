"""The result in words and tables."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyitr._output.document import Block, Document, Section
from pyitr._output.text import format_number, format_p, format_p_cell
from pyitr.beneficiaries._comparisons import pearson

if TYPE_CHECKING:
    from pyitr.beneficiaries.result import BeneficiariesResult

_LEVEL = 0.05
_REFERENCES = {"poor": "the poor outcomes", "control": "the control arm's good outcomes"}


def document(result: "BeneficiariesResult") -> Document:
    sections = {
        "Groups": _groups(result),
        "Relapse": _relapse(result),
        "Choice of covariates": _selection(result),
        "Medoids": _medoids(result),
        "GE against GI": _profile(result, "GE", "GI"),
        "G against P": _profile(result, "G", "P"),
        "The other reference": _agreement(result),
    }
    return Document(
        "Whose good response is likely to last?",
        _verdict(result),
        tuple(Section(heading, tuple(blocks)) for heading, blocks in sections.items() if blocks),
        _methods(result),
    )


def _selected(result: "BeneficiariesResult") -> bool:
    return result._search is not None and result._search.eligible > 0


def _verdict(result: "BeneficiariesResult") -> str:
    counts, reference = result.counts, _REFERENCES[result.settings["reference"]]
    good = counts["GE"] + counts["GI"]
    if not counts["GI"]:
        return (
            f"No split was found: GI is empty, because none of the {good:,} patients with a good "
            f"outcome is nearer to the medoid of {reference}."
        )
    relapse, gaps, p = result.relapse, result.gaps, result.p_relapse
    if relapse is None or gaps is None or p is None or np.isnan(gaps.at["treated", "gap"]):
        return (
            f"Of {good:,} patients with a good outcome, {counts['GI']:,} resemble {reference} (GI) "
            f"and {counts['GE']:,} do not (GE); any data can be split this way, and without "
            "relapse known in both groups nothing shows that this split matters."
        )
    rates = (
        f"{relapse.at['GI', 'rate']:.1%} of GI and {relapse.at['GE', 'rate']:.1%} of GE relapsed"
    )
    if np.isnan(p):
        return f"No verdict: {rates}, but the covariates were chosen for that gap and resamples=0."
    figures = f"{rates}, {format_p(p)}"
    if _selected(result):
        figures += " allowing for the choice of covariates"
    if p > _LEVEL or (_selected(result) and gaps.at["treated", "gap"] <= 0):
        return f"There is no evidence that the split tells whose response lasts ({figures})."
    if gaps.at["treated", "gap"] < 0:
        return f"The split points the wrong way: responses lasted more often in GI ({figures})."
    return (
        f"Responses lasted more often in GE than in GI ({figures}), which does not show that the "
        f"treatment is the cause{_control_clause(gaps, _selected(result))}."
    )


def _control_clause(gaps: pd.DataFrame, selected: bool) -> str:
    if "control" not in gaps.index or np.isnan(gaps.at["control", "gap"]):
        return ""
    treated, control = 100 * gaps["gap"].to_numpy()[:2]
    here = "here, inflated by that choice," if selected else "here"
    return f": the gap is {treated:.0f} points {here} and {control:z.0f} in the control arm"


def _groups(result: "BeneficiariesResult") -> list[Block]:
    counts, reference = result.counts, _REFERENCES[result.settings["reference"]]
    meanings = {
        "GE": "good outcome; treatment presumed effective",
        "GI": f"good outcome, but resembles {reference}",
        "PI": "poor outcome",
        "CG": "control arm, good outcome",
        "CP": "control arm, poor outcome",
    }
    text = f"The outcome is good when {result._good_means}."
    if result.arm is not None:
        text += f" Arm {result.arm!r} is split"
        text += "." if result.control is None else f", and {result.control!r} is the control."
    rows = [(label, count, meanings[label]) for label, count in counts.items()]
    blocks: list[Block] = [text, pd.DataFrame(rows, columns=["group", "n", "meaning"])]
    if counts.get("CG") or counts.get("CP"):
        table = [(counts["GE"] + counts["GI"], counts["PI"]), (counts["CG"], counts["CP"])]
        shares = [f"{good:,}/{good + poor:,} ({good / (good + poor):.0%})" for good, poor in table]
        chi2, _, p = pearson(table)
        test = "" if np.isnan(p) else f"; chi-square {chi2:.2f}, {format_p(p)}"
        blocks.append(f"Good outcomes: {shares[0]} against {shares[1]} in the control arm{test}.")
    if result._unplaced:
        blocks.append(
            f"{result._unplaced:,} good outcome(s) share no covariate with either medoid. Like "
            "any tie, they are counted on the side of GE."
        )
    return blocks


def _relapse(result: "BeneficiariesResult") -> list[Block]:
    relapse, gaps = result.relapse, result.gaps
    if relapse is None or gaps is None:
        return []
    shown = gaps.assign(chi2=gaps["chi2"].map(_two_decimals), p=gaps["p"].map(format_p_cell))
    blocks: list[Block] = [
        f"A patient relapsed when {result._relapse_means}.",
        relapse if relapse["unknown"].any() else relapse.drop(columns="unknown"),
        "The gap is GI's rate less GE's, with a 95% interval.",
        shown.rename(columns={"p": "naive p"}) if _selected(result) else shown,
    ]
    caution = "A prognostic covariate gives a gap even when the treatment does nothing."
    if result.control is None:
        return [*blocks, f"{caution} Without a control arm the two cannot be told apart."]
    caution += (
        " The control arm's good outcomes (CG) are placed by the same medoids: a like gap there "
        "points to prognosis, not to the treatment."
    )
    if _selected(result):
        caution += " A smaller one proves nothing, since only the other gap was selected."
    return [*blocks, caution]


def _selection(result: "BeneficiariesResult") -> list[Block]:
    search, subsets = result._search, result.subsets
    if search is None or subsets is None:
        return []
    enough = f"at least {search.min_group:,} patients with known relapse in both GE and GI"
    if not search.eligible:
        return [
            f"None of the {search.tried:,} subsets gave {enough}, so nothing was selected and all "
            "covariates are used. A lower min_group= admits more subsets."
        ]
    text = f"Of {search.tried:,} subsets, {search.eligible:,} gave {enough}."
    if search.tied > 1:
        by = "size" if result.agreement is None else "the other reference's gap, then size"
        text += f" {search.tied:,} tied for the largest gap, and were ranked by {by}."
    blocks: list[Block] = [f"{text} Chosen: {subsets.at[0, 'covariates']}."]
    if len(search.chance_gaps):
        naive = result.p_naive
        blocks.append(
            f"The chosen gap, {search.best_gap:.2f}, overstates what new patients will show. With "
            f"relapse shuffled {len(search.chance_gaps):,} times, the same search typically found "
            f"{np.median(search.chance_gaps):.2f}. Adjusted {format_p(search.p_value())}."
            + (
                ""
                if naive is None or np.isnan(naive)
                else f" The naive {format_p(naive)} ignores the search: do not report it."
            )
        )
    return blocks


def _medoids(result: "BeneficiariesResult") -> list[Block]:
    medoids = result.medoids
    blocks: list[Block] = [
        "The most typical patient of GE (E), and of GI with the reference (I). A good outcome "
        "joins the nearer one.",
        medoids.astype(object).T.rename_axis(index="covariate", columns=None),
    ]
    if medoids.isna().any(axis=None):
        blocks.append("A covariate that a medoid lacks plays no part in the distance from it.")
    if not result.converged:
        blocks.append("The medoids went round in a cycle, which was stopped at its first repeat.")
    return blocks


def _profile(result: "BeneficiariesResult", first: str, second: str) -> list[Block]:
    table = result.profiles
    table = table[table["comparison"] == f"{first} vs {second}"]
    if table["second"].isna().all():
        return []
    rows, previous = [], None
    for row in table.to_dict("records"):
        numeric = row["test"] == "Welch"
        cells = [
            _profile_cell(row[side], row[f"{side}_sd"], numeric) for side in ("first", "second")
        ]
        test = [_two_decimals(row["statistic"]), format_p_cell(row["p"])]
        name = row["covariate"]
        heading = ["", "", ""] if name == previous else [name, *test]
        rows.append([heading[0], "" if numeric else row["level"], *cells, *heading[1:]])
        previous = name
    note = (
        "The groups were built from these covariates, so the p-values describe and do not test."
        if first == "GE"
        else "All good outcomes against the poor ones."
    )
    columns = ["covariate", "level", first, second, "t or chi2", "p"]
    return [f"Shares, or mean (SD). {note}", pd.DataFrame(rows, columns=columns)]


def _profile_cell(value: float, sd: float, numeric: bool) -> str:
    if np.isnan(value):
        return "-"
    return f"{format_number(value)} ({format_number(sd)})" if numeric else f"{value:.1%}"


def _agreement(result: "BeneficiariesResult") -> list[Block]:
    table = result.references
    if table is None:
        return []
    cells = table.to_numpy()
    chance = cells.sum(axis=0) @ cells.sum(axis=1) / cells.sum() ** 2
    (other,) = (text for name, text in _REFERENCES.items() if name != result.settings["reference"])
    return [
        f"With {other} as the reference, {result.agreement:.0%} of the good outcomes keep their "
        f"label; {chance:.0%} would by chance.",
        table,
    ]


def _methods(result: "BeneficiariesResult") -> str:
    text = (
        "Patients with a good outcome were split by latent group effectiveness modelling: "
        "two-medoid clustering on Gower's dissimilarity, with "
        f"{_REFERENCES[result.settings['reference']]} held in one cluster. Profiles were compared "
        "by Pearson's test without continuity correction and by Welch's test."
    )
    if _selected(result):
        text += (
            " The covariates were the subset with the largest gap in relapse. Its one-sided "
            "p-value compares that gap with the largest of any subset in each of "
            f"{result.settings['resamples']:,} permutations of relapse among the good outcomes."
        )
    if result.relapse is not None:
        text += (
            " Unadjusted gaps in relapse were tested by Pearson's test, or by Fisher's if an "
            "expected count was below 5, and have Newcombe's intervals."
        )
    return text


def _two_decimals(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:.2f}"
