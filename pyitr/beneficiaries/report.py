"""A split and its evaluation in words, tables and charts. They describe groups, never a patient."""

import numpy as np

from pyitr._output.charts import Histogram
from pyitr._output.document import Block, Document, Section, captioned
from pyitr._output.numbers import format_p
from pyitr._output.result import describe
from pyitr._output.text import in_a_list
from pyitr._stats.levels import LEVEL
from pyitr.beneficiaries import _sections as sections
from pyitr.beneficiaries._groups import LatentGroups
from pyitr.beneficiaries._stability import RIVAL_SUBSETS
from pyitr.beneficiaries.result import BeneficiariesEvaluation, BeneficiariesResult

_UNSTABLE = 0.2
"""The split is called unstable if one refit in ten relabels at least this share."""
_TESTS = (
    "Profiles were compared by Pearson's test without continuity correction and by Welch's test."
)
_GAP_TESTS = (
    " Gaps in relapse were tested by Pearson's test, or by Fisher's if an expected count was below "
    "5, and have Newcombe's intervals."
)


@describe.register
def _describe_split(result: BeneficiariesResult) -> Document:
    selected = result._search is not None and result._search.eligible > 0
    exploratory = "The split is exploratory until it is evaluated on a second trial."
    return Document(
        "Whose good response is likely to last?",
        _verdict(result, selected),
        (
            sections.groups(result),
            sections.relapse(result, selected),
            _selection(result),
            sections.profile(result, "GE", "GI"),
            _stability(result, selected),
            sections.profile(result, "G", "P"),
        ),
        _methods(result, selected),
        key_points=(*_who(result), *_how_stable(result), exploratory)
        if result.counts["GI"]
        else (),
        population=sections.population(result),
    )


@describe.register
def _describe_evaluation(result: BeneficiariesEvaluation) -> Document:
    return Document(
        "Whose good response lasts? A split checked on a second trial",
        _verdict(result, selected=False),
        (sections.groups(result), sections.relapse(result), sections.profile(result, "GE", "GI")),
        "The covariates, their ranges and the two medoids were fixed on the first trial. Each "
        "patient of this trial who had a good outcome joined the medoid nearer by Gower's "
        f"dissimilarity. {_TESTS}{_GAP_TESTS}",
        key_points=(
            *_who(result),
            "The split was fixed on the first trial, and applied unchanged.",
        ),
        population=sections.population(result),
    )


def _verdict(result: LatentGroups, selected: bool) -> str:
    counts, reference = result.counts, sections.reference_words(result)
    good = counts["GE"] + counts["GI"]
    if not counts["GI"]:
        return (
            f"No split was found: GI is empty, because none of the {good:,} patients with a good "
            f"outcome resembles {reference}."
        )
    relapse, gaps, p = result.relapse, result.gaps, result.p_relapse
    if relapse is None or gaps is None or p is None or np.isnan(gaps["gap"].iloc[0]):
        return (
            f"Of {good:,} patients with a good outcome, {counts['GI']:,} resemble {reference} (GI) "
            f"and {counts['GE']:,} do not (GE); any data can be split this way, and without "
            "relapse known in both groups nothing shows that this split matters."
        )
    in_ge, in_gi = relapse["rate"].iloc[:2]
    rates = f"{in_gi:.1%} of GI and {in_ge:.1%} of GE relapsed"
    if np.isnan(p):
        return f"No verdict: {rates}, but the covariates were chosen for that gap and resamples=0."
    figures = f"{rates}, {format_p(p)}" + " allowing for the choice of covariates" * selected
    if result.finding == "supported":
        return (
            f"Responses lasted more often in GE than in GI, the patients who at baseline resembled "
            f"{reference} ({figures}); that does not show that the treatment is the cause"
            f"{_control_clause(gaps['gap'].to_numpy(), selected)}."
        )
    if p <= LEVEL and not selected:
        return f"The split points the wrong way: responses lasted more often in GI ({figures})."
    return f"There is no evidence that the split tells whose response lasts ({figures})."


def _control_clause(gaps: np.ndarray, selected: bool) -> str:
    if len(gaps) < 2 or np.isnan(gaps[1]):
        return ""
    treated, control = 100 * gaps[:2]
    here = "here, inflated by that choice," if selected else "here"
    return f": the gap is {treated:.0f} points {here} and {control:z.0f} in the control arm"


def _who(result: LatentGroups) -> tuple[str, ...]:
    counts = result.counts
    groups = (
        f"Of the patients with a good outcome, GI are the {counts['GI']:,} who at baseline "
        f"resemble {sections.reference_words(result)}, and GE are the other {counts['GE']:,}."
    )
    return (groups, *sections.who_is_in_gi(result))


def _how_stable(result: BeneficiariesResult) -> tuple[str, ...]:
    if result.stability is None:
        return ()
    changed = result.stability["changed"]
    warning = "The split is unstable. " * bool(changed.quantile(0.9) >= _UNSTABLE)
    return (
        f"{warning}Dropping a tenth of the patients typically relabels {changed.median():.0%} of "
        f"the good outcomes, and at worst {changed.max():.0%}.",
    )


def _selection(result: BeneficiariesResult) -> Section:
    search, heading = result._search, "Choice of covariates"
    if search is None:
        return Section(heading, ())
    enough = f"at least {search.min_group:,} patients with known relapse in both GE and GI"
    if not search.eligible:
        text = (
            f"None of the {search.tried:,} subsets gave {enough}, so nothing was selected and all "
            "covariates are used. A lower min_group= admits more subsets."
        )
        return Section(heading, (text,))
    text = f"Of {search.tried:,} subsets, {search.eligible:,} gave {enough}."
    if search.tied > 1:
        by = "size" if result.agreement is None else "the other reference's gap, then size"
        text += f" {search.tied:,} tied for the largest gap, and were ranked by {by}."
    blocks: list[Block] = [
        f"{text} Chosen: {in_a_list(list(map(result._naming, result.covariates)))}."
    ]
    if len(search.chance_gaps):
        text = (
            f"The chosen gap, {100 * search.best_gap:.0f} points, overstates what new patients "
            f"will show. With relapse shuffled {len(search.chance_gaps):,} times, the same search "
            f"typically found {100 * np.median(search.chance_gaps):.0f}. Adjusted "
            f"{format_p(search.p_value())}."
        )
        if result.p_naive is not None and not np.isnan(result.p_naive):
            text += f" The naive {format_p(result.p_naive)} ignores the search: do not report it."
        chart = Histogram(
            title="What the same search finds by chance",
            note="The adjusted p-value is the share of shuffles at or to the right of the line.",
            x_label="Largest gap in points, with relapse shuffled",
            y_label="Shuffles",
            x_marks={"Chosen subset": 100 * search.best_gap},
            values=100 * search.chance_gaps,
        )
        blocks += [text, chart]
    return Section(heading, tuple(blocks))


def _stability(result: BeneficiariesResult, selected: bool) -> Section:
    blocks: list[Block] = []
    if result.stability is not None:
        changed = result.stability["changed"]
        again = (
            f" Each chose its covariates again, but only among the {RIVAL_SUBSETS} best subsets, "
            "so a whole new search could move more."
        )
        blocks.append(
            f"The split was made again {len(changed)} times, each without a random tenth of the "
            f"patients.{again * selected} The share of good outcomes that changed between GE and "
            f"GI had a median of {changed.median():.1%}, a 90th centile of "
            f"{changed.quantile(0.9):.1%} and a maximum of {changed.max():.1%}."
        )
    if not result.converged:
        blocks.append("The medoids went round in a cycle, which was stopped at its first repeat.")
    if (table := result.references) is not None:
        cells = table.to_numpy()
        chance = cells.sum(axis=0) @ cells.sum(axis=1) / cells.sum() ** 2
        blocks.append(
            f"With {sections.reference_words(result, other=True)} as the reference instead, "
            f"{result.agreement:.0%} of the good outcomes keep their label; {chance:.0%} would by "
            "chance."
        )
        table = table.set_axis(["GE by the other reference", "GI by the other reference"], axis=1)
        blocks.append(
            captioned(table.rename_axis("Group"), "Good outcomes under the two references")
        )
    return Section("Stability of the split", tuple(blocks))


def _methods(result: BeneficiariesResult, selected: bool) -> str:
    text = (
        "Patients with a good outcome were split by latent group effectiveness modelling: "
        "two-medoid clustering on Gower's dissimilarity, with "
        f"{sections.reference_words(result)} held in one cluster. {_TESTS}"
    )
    if selected:
        text += (
            " The covariates were the subset with the largest gap in relapse. Its one-sided "
            "p-value compares that gap with the largest of any subset in each of "
            f"{result.settings['resamples']:,} permutations of relapse among the good outcomes."
        )
    return text + _GAP_TESTS * (result.relapse is not None)
