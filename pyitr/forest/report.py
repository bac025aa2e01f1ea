"""A `SubgroupComparison` in words, tables and forest plots."""

import math
from dataclasses import dataclass, replace

import pandas as pd

from pyitr._output import observational, trial_words
from pyitr._output.charts import Forest
from pyitr._output.document import Block, Document, Section, captioned
from pyitr._output.effects import EffectWords
from pyitr._output.numbers import format_p, format_p_cell
from pyitr._output.result import describe
from pyitr._output.text import in_a_list
from pyitr._stats.levels import LEVEL
from pyitr._stats.scales import RestrictedMeanDifference
from pyitr._trial.subgroups import FEWEST_TESTED, Factor
from pyitr.forest.result import SubgroupComparison

_ALL = "All patients"
_METHODS = (
    "A test of interaction is over all arms, and leaves out patients whose value is missing. "
    "Adjusted p-values are Westfall and Young's step-down minimum p under the tests' joint normal "
    "law, which holds the chance of any false interaction to 5%; with few events they take the "
    "larger of the likelihood ratio and score tests' p-values. Shrunken estimates are posterior "
    "means, with 95% credible intervals, from one model in which every "
    "subgroup may modify the effect but few are expected to, averaged over each subgroup's "
    "patients (after Wolbers et al., 2025)."
)
_READING = (
    "An interval that crosses no effect does not show that the treatment fails in that subgroup: "
    "compare it with the line for all patients. Shrunken estimates discount the variation that "
    "chance alone would give."
)
_SHRUNKEN = (
    "Shrunken estimates come from one model of all the subgroups. It adjusts for their factors, so "
    "its estimate for all patients can differ from the observed one."
)


@dataclass(frozen=True)
class _FactorRows:
    """A factor and its rows of the table."""

    factor: Factor
    rows: pd.DataFrame

    @property
    def p(self) -> float:
        return self.rows["p_interaction"].iloc[0]

    @property
    def adjusted(self) -> float:
        return self.rows["p_adjusted"].iloc[0]

    def labels(self) -> list[str]:
        return [
            f"{self.factor.title}: {self.factor.in_words(level)}" for level in self.rows["level"]
        ]


@describe.register
def _describe(result: SubgroupComparison) -> Document:
    words, table = result._words, result.table
    arms = len(table) // (1 + sum(len(factor.levels) for factor in result._factors))
    overall, parts, start = table.iloc[:arms], [], arms
    for factor in result._factors:
        parts.append(_FactorRows(factor, table.iloc[start : start + arms * len(factor.levels)]))
        start += len(parts[-1].rows)
    labels = [_ALL] * arms + [label for part in parts for label in part.labels()]
    tested = sorted((it for it in parts if not math.isnan(it.p)), key=lambda it: it.p)
    blocks: list[Block] = []
    medians: list[Block] = []
    for arm in (slice(at, None, arms) for at in range(arms)):
        blocks += _forests(words, overall, parts, arm, result._study.endpoint)
        blocks += _tables(words, table.iloc[arm], labels[arm], shrunk=bool(parts))
        if (found := words.medians(table.iloc[arm], labels[arm])) is not None:
            medians.append(found)
    blocks += [_SHRUNKEN] * bool(parts)
    effects = trial_words.overall_sentences(result, overall)
    claims = [("in all patients", row) for row in overall.to_dict("records")]
    sections = (
        Section("Effect by subgroup" if parts else "Overall effect", tuple(blocks)),
        Section("Tests of interaction", _tests(parts)) if parts else None,
        Section("Medians", tuple(medians), printed=False) if medians else None,
        observational.confounding_section(result, claims),
    )
    if parts:
        title, verdict = "Treatment effect by subgroup", _verdict(result, words, tested)
        points = (*effects, *_key_points(result, words, tested))
    else:
        title, verdict = "Overall treatment effect", " ".join(effects)
        points = _overall_points(result)
    return Document(
        title=title,
        verdict=verdict,
        key_points=(*trial_words.cautions(result), *points),
        population=_population(result),
        sections=tuple(filter(None, sections)),
        methods=" ".join(
            [
                result._trial.model,
                *[_METHODS] * bool(parts),
                trial_words.assumptions(result),
            ]
        ),
    )


def _overall_points(result: SubgroupComparison) -> tuple[str, ...]:
    shortage = result._trial.shortage
    return (f"There are {shortage} for the interval and the test to be trusted.",) * bool(shortage)


def _verdict(result: SubgroupComparison, words: EffectWords, tested: list[_FactorRows]) -> str:
    if result.finding == "undetermined":
        reason = result._trial.shortage
        reason = reason or "no two subgroups of a factor in which arms can be compared"
        return f"No verdict on whether the effect differs between subgroups: there are {reason}."
    allowing = f", allowing for {len(tested)} tests" * (len(tested) > 1)
    if result.finding == "varies":
        found = [it for it in tested if it.adjusted <= LEVEL]
        named = in_a_list([f"{it.factor.title} ({format_p(it.adjusted)})" for it in found])
        return f"The {words.scale.words} differs by {named}{allowing}."
    least = "smallest " * (len(tested) > 1)
    return (
        f"No evidence that the {words.scale.words} differs between these subgroups "
        f"({least}interaction {format_p(tested[0].adjusted)}{allowing})."
    )


def _key_points(
    result: SubgroupComparison, words: EffectWords, tested: list[_FactorRows]
) -> list[str]:
    if result.finding == "undetermined":
        return []
    points = []
    for part in tested:
        if part.adjusted <= LEVEL:
            points += _extremes(words, part)
    alone = [it for it in tested if it.p <= LEVEL < it.adjusted]
    if alone:
        named = in_a_list([f"{it.factor.title} ({format_p(it.p)})" for it in alone])
        allowance = "the number of tests" if len(tested) > 1 else "how few events its levels have"
        points.append(
            f"Taken alone, the test of {named} is significant, but not after allowing for "
            f"{allowance}."
        )
    if result.finding == "none":
        points.append(
            "The overall effect is the best guide in each subgroup. Tests of interaction have "
            "little power, so this does not show that the effect is the same in all."
        )
    return points


def _extremes(words: EffectWords, part: _FactorRows) -> list[str]:
    """Each arm's lowest and highest level."""
    sentences = []
    known = part.rows[part.rows["shrunk"].notna() & part.rows["level"].isin(part.factor.tested)]
    for arm, rows in known.groupby("arm", sort=False):
        ends = rows.sort_values("shrunk").iloc[[0, -1]].to_dict("records")
        observed = [
            f"{words.interval(row)} for {part.factor.in_words(row['level'])}" for row in ends
        ]
        shrunk = [words.number(row["shrunk"]) for row in ends]
        sentences.append(
            f"By {part.factor.title}, the {words.scale.words} of {words.arm(arm)} is "
            f"{in_a_list(observed)}. The shrunken estimates are {in_a_list(shrunk)}."
        )
    return sentences


def _population(result: SubgroupComparison) -> tuple[Block, ...]:
    is_restricted = isinstance(result._trial.scale, RestrictedMeanDifference)
    sentences = [trial_words.horizon_sentence(result)] if is_restricted else []
    sentences += trial_words.design_sentences(result)
    if split := [factor.title for factor in result._factors if factor.at_quantiles]:
        sentences.append(f"Divided at the median, since no cut was given: {in_a_list(split)}.")
    if rare := [f"{it.title}: {it.in_words(level)}" for it in result._factors for level in it.rare]:
        sentences.append(
            f"Listed, but with fewer than {FEWEST_TESTED} patients and so not in the test of "
            f"interaction: {in_a_list(rare)}."
        )
    return tuple(sentences)


def _tests(parts: list[_FactorRows]) -> tuple[Block, ...]:
    table = pd.DataFrame(
        {
            "Factor": [part.factor.title for part in parts],
            "Subgroups": [len(part.factor.tested) for part in parts],
            "p": [format_p_cell(part.p) for part in parts],
            "Adjusted p": [format_p_cell(part.adjusted) for part in parts],
        }
    )
    note = "The adjusted p-value allows for the number of tests and for their correlation."
    if any(math.isnan(part.p) for part in parts):
        note += " A factor has no test if too few of its patients or clusters can be compared."
    return captioned(table, "Tests of interaction"), note


def _tables(words: EffectWords, rows: pd.DataFrame, labels: list[str], shrunk: bool) -> list[Block]:
    """One arm's effects, and those on the competing event."""
    effects = words.table(rows, labels)
    if shrunk:
        cells = [words.interval(row, "shrunk") for row in rows.to_dict("records")]
        effects = effects.drop(columns="p").assign(**{"Shrunken (95% interval)": cells})
    blocks = (
        captioned(effects, words.against(rows["arm"].iloc[0]) + ", by subgroup" * shrunk),
        words.competing(rows, labels),
        words.footnote(rows) or None,
    )
    return [block for block in blocks if block is not None]


def _forests(
    words: EffectWords, overall: pd.DataFrame, parts: list[_FactorRows], arm: slice, endpoint: str
) -> list[Forest]:
    """One arm's forest, and that of the competing event."""
    rows, labels, tests = overall.iloc[arm].to_dict("records"), [_ALL], [""]
    headings, name = [True], rows[0]["arm"]
    for part in parts:
        levels = part.rows.iloc[arm].to_dict("records")
        rows += [{"arm": name}, *levels]
        labels += [part.factor.title, *(part.factor.in_words(row["level"]) for row in levels)]
        headings += [True] + [False] * len(levels)
        both = f"{format_p_cell(part.p)} ({format_p_cell(part.adjusted)})"
        tests += ["-" if math.isnan(part.p) else both] + [""] * len(levels)
    table, compared = pd.DataFrame(rows), words.against(name)
    joint = ",\nall arms" * (len(overall) > 1)
    title = f"{endpoint}: {compared}"
    if parts:
        tested = {f"p for\ninteraction{joint}\n(adjusted)": tests}
        forest = words.forest(
            table, labels, title, second=("shrunk", "Shrunken"), headings=headings, extra=tested
        )
        forest = replace(forest, note=f"{_READING} {forest.note}".strip())
    else:
        forest = words.forest(table, labels, title)
    return [
        forest,
        *words.competing_forest(table, labels, f"The competing event: {compared}", headings),
    ]
