"""A safety screen in words, tables and charts."""

import numpy as np
import pandas as pd

from pyitr._output.charts import Chart, Forest, Points
from pyitr._output.document import Block, Document, Section, captioned
from pyitr._output.effects import Row
from pyitr._output.numbers import (
    CI,
    IntervalText,
    format_number,
    format_p,
    format_p_cell,
    format_share,
)
from pyitr._output.result import describe
from pyitr._output.text import counted, in_a_list
from pyitr._stats.levels import LEVEL
from pyitr._trial.subgroups import ALL_PATIENTS
from pyitr.harm._screen import sentences
from pyitr.harm._screen.events import ANY_EVENT
from pyitr.harm._screen.result import HarmScreen
from pyitr.harm._screen.tables import LEADING

_NAMED_IN_VERDICT = 3
_KEY_POINTS = 6
_MOST_ROWS = 40  # of a printed table or a figure: about a page
_MOST_LISTED = 500
_LABELLED_POINTS = 6
_SUBGROUP_FORESTS = 3


@describe.register
def _(result: HarmScreen) -> Document:
    table, groups = result.table, result.groups
    sections = []
    if len(table):
        sections.append(Section("Adverse events, strongest evidence first", _terms(result, table)))
    heading = ANY_EVENT if len(groups["group"].unique()) == 1 else "Groups of terms"
    sections.append(Section(heading, _groups(result, groups)))
    if result.finding == "supported" and len(result.subgroups):
        sections.append(Section("Signals by subgroup", _subgroups(result), printed=False))
    if len(table):
        sections.append(Section("All groups and terms", _listing(result), printed=False))
    return Document(
        title="Screen of adverse events",
        verdict=_verdict(result),
        key_points=_key_points(result),
        population=sentences.population(result),
        sections=tuple(sections),
        methods=sentences.methods(result),
    )


def _signals(result: HarmScreen) -> pd.DataFrame:
    """The terms that are signals, then the groups that are, with `name` for either."""
    terms, groups = result.table, result.groups
    both = [terms.assign(name=terms["term"]), groups.assign(name=groups["group"], term="")]
    return pd.concat([part for part in both if len(part)], ignore_index=True).query("signal")


def _verdict(result: HarmScreen) -> str:
    if result._obstacle:
        return f"The screen can give no verdict, because {result._obstacle}."
    table, control = result.table, result._arm(_control(result))
    looked_at = f"allowing for all {counted(table['term'].nunique(), 'term')}"
    looked_at += " and their subgroups" * bool(result.settings["covariates"])
    p = format_p(result.p_harm)
    if result.finding == "none":
        return (
            f"No adverse event is shown to be more frequent than on {control} ({p}, {looked_at})."
        )
    terms = table.loc[table["signal"], "term"].unique()
    names = [str(name) for name in (terms if len(terms) else _signals(result)["name"].unique())]
    if len(names) > _NAMED_IN_VERDICT + 1:
        names[_NAMED_IN_VERDICT:] = [f"{len(names) - _NAMED_IN_VERDICT} more"]
    return (
        f"Harm is supported (smallest {p}, {looked_at}): {in_a_list(names)} "
        f"{'is' if len(names) == 1 else 'are'} more frequent than on {control}."
    )


def _key_points(result: HarmScreen) -> tuple[str, ...]:
    signals, table, subgroups = _signals(result), result.table, result.subgroups
    points = []
    for _, row in signals.head(_KEY_POINTS).iterrows():
        shown, where = row, ""
        if row["in_whom"] != ALL_PATIENTS and row["p_adjusted"] > LEVEL:
            levels = _levels_of(subgroups, row)
            shown = levels[levels["subgroup"] == row["in_whom"]].iloc[0]
            where = f", in patients with {row['in_whom']}"
        points.append(
            f"{row['name']}{where}: {_arm_cell(shown, '')} on {result._arm(row['arm'])} against "
            f"{_arm_cell(shown, '_control')}; {result._scale.words} "
            f"{_effect(result, shown).labelled()}, "
            f"adjusted {format_p(shown['p_adjusted'])}."
            + f" The excess is largest in patients with {row['in_whom']}."
            * (not where and row["in_whom"] != ALL_PATIENTS)
        )
    if len(signals) > _KEY_POINTS:
        points.append(f"The tables mark {counted(len(signals) - _KEY_POINTS, 'more signal')}.")
    leads = table[~table["signal"] & (table["fdr"] <= LEVEL)]
    if len(leads) and not result._obstacle:
        points.append(
            f"A false discovery rate of {LEVEL:.0%} would add {counted(len(leads), 'comparison')}."
        )
    if result._counts.of_unknown_patients:
        points.append(
            f"{counted(result._counts.of_unknown_patients, 'event')} of "
            f"{counted(result._counts.unknown_patients, 'patient')} who are not in the patients' "
            "table could not be screened."
        )
    points.append("The screen is exploratory. No signal does not mean safe: see each interval.")
    return tuple(points)


def _terms(result: HarmScreen, table: pd.DataFrame) -> tuple[Block, ...]:
    blocks: list[Block] = []
    for arm, own in _by_arm(result, table):
        found = int((own["signal"] | (own["fdr"] <= LEVEL)).sum())
        top = own.head(min(max(LEADING, found), _MOST_ROWS))
        lead = f"{_against(result, arm)}: the first {len(top)} of {counted(len(own), 'term')}"
        shown = _printed(result, top, "Term", top["term"]).assign(FDR=top["fdr"].map(format_p_cell))
        blocks += [captioned(shown, lead), *_dot_plot(result, top, arm)]
    rate = " and their number per 100 units of time at risk" * ("exposure" in table)
    blocks.append(
        f"Arms show the patients with the event{rate}. * marks a signal: an adjusted p of at most "
        f"{LEVEL:.0%}, in all patients or in a subgroup. The adjusted p and the false discovery "
        "rate (FDR) are for an excess, and allow for the whole screen; the intervals do not."
    )
    return (*blocks, *_volcano(result, table))


def _groups(result: HarmScreen, groups: pd.DataFrame) -> tuple[Block, ...]:
    blocks: list[Block] = []
    for arm, own in _by_arm(result, groups):
        is_any = own["group"] == ANY_EVENT
        rest = own[~is_any]
        top = rest.head(min(max(LEADING // 2, int(rest["signal"].sum())), _MOST_ROWS))
        shown = pd.concat([own[is_any], top])
        first = f": the first {len(top)} of {len(rest)} groups" * (len(top) < len(rest))
        printed = _printed(result, shown, "Group", shown["group"])
        blocks.append(captioned(printed, f"{_against(result, arm)}{first}"))
    return tuple(blocks)


def _listing(result: HarmScreen) -> tuple[Block, ...]:
    """As a study report lists them: each group, then its terms from the most frequent down."""
    groups, blocks = result.groups.assign(term=""), []
    for (arm, terms), (_, own) in zip(
        _by_arm(result, result.table), _by_arm(result, groups), strict=True
    ):
        terms = terms[terms["events"] + terms["events_control"] > 0]
        rows = pd.concat([own, terms.head(_MOST_LISTED)], ignore_index=True)
        order = pd.DataFrame(
            {
                "later": rows["group"] != ANY_EVENT,
                "group": rows["group"].astype(str),
                "is_term": rows["term"] != "",
                "rarity": -rows["events"] - rows["events_control"],
            }
        )
        rows = rows.loc[order.sort_values(list(order)).index]
        names = rows["term"].where(rows["term"] != "", rows["group"].astype(str) + " (all)")
        title = _against(result, arm)
        title += f": the first {_MOST_LISTED} of {len(terms):,} terms" * (len(terms) > _MOST_LISTED)
        blocks.append(captioned(_printed(result, rows, "Group or term", names), title))
    return tuple(blocks)


def _subgroups(result: HarmScreen) -> tuple[Block, ...]:
    signals, subgroups = _signals(result), result.subgroups
    telling = signals.sort_values("in_whom", key=lambda it: it == ALL_PATIENTS, kind="stable")
    blocks: list[Block] = [
        "A signal is placed in a subgroup if it is one there and not in all patients, or if the "
        "test of interaction, corrected for the number of covariates, shows that the effect "
        "differs.",
        pd.DataFrame(
            {
                "Signal": signals["name"],
                "Arm": signals["arm"].map(result._arm),
                "In whom": signals["in_whom"].replace(ALL_PATIENTS, "no subgroup stands out"),
            }
        ).head(_MOST_ROWS),
    ]
    for _, row in telling.head(_SUBGROUP_FORESTS).iterrows():
        levels = _levels_of(subgroups, row).head(_MOST_ROWS)
        first = ~levels["covariate"].duplicated()
        interaction = levels["p_interaction"].map(format_p_cell).where(first, "")
        title = f"{row['name']} by subgroup: {_against(result, row['arm'])}"
        blocks.append(
            _forest(result, levels, title, levels["subgroup"], {"Interaction p": list(interaction)})
        )
    return tuple(blocks)


def _levels_of(subgroups: pd.DataFrame, row: pd.Series) -> pd.DataFrame:
    keys = ["term", "group", "arm"]
    return subgroups[(subgroups[keys] == row[keys]).all(axis=1)]


def _printed(
    result: HarmScreen, rows: pd.DataFrame, heading: str, names: pd.Series
) -> pd.DataFrame:
    marked = [f"{name}{' *' * signal}" for name, signal in zip(names, rows["signal"], strict=True)]
    cells = {heading: marked, **_arm_columns(result, rows), **_effect_column(result, rows)}
    return pd.DataFrame(cells | {"Adjusted p": rows["p_adjusted"].map(format_p_cell)}, rows.index)


def _arm_columns(result: HarmScreen, rows: pd.DataFrame) -> dict[str, list[str]]:
    arms = {"": rows["arm"].iloc[0], "_control": _control(result)}
    return {
        result._arm(arm): [_arm_cell(row, suffix) for row in rows.to_dict("records")]
        for suffix, arm in arms.items()
    }


def _effect_column(result: HarmScreen, rows: pd.DataFrame) -> dict[str, list[str]]:
    heading = f"{result._scale.words.capitalize()} ({CI})"
    return {heading: [_effect(result, row).cell for row in rows.to_dict("records")]}


def _arm_cell(row: Row, suffix: str) -> str:
    events, n = row[f"events{suffix}"], row[f"n{suffix}"]
    if "exposure" in row and n:
        return f"{events:,}/{n:,} ({format_number(100 * events / row[f'exposure{suffix}'])})"
    return format_share(events, n) if n else "no patients"


def _effect(result: HarmScreen, row: Row) -> IntervalText:
    return IntervalText.of_effect(result._scale, (row["estimate"], row["lower"], row["upper"]))


def _forest(
    result: HarmScreen, rows: pd.DataFrame, title: str, names: pd.Series, more: dict[str, list[str]]
) -> Forest:
    scale = result._scale
    estimate, lower, upper = rows[["estimate", "lower", "upper"]].to_numpy().T * _unit(result)
    return Forest(
        title=title,
        x_label=_axis(result),
        labels=[str(name) for name in names],
        estimate=estimate,
        lower=lower,
        upper=upper,
        log_scale=scale.is_ratio,
        left=_arm_columns(result, rows),
        right={key.replace(" (", "\n("): it for key, it in _effect_column(result, rows).items()}
        | more,
        favours=("Fewer events", "More events"),
    )


def _dot_plot(result: HarmScreen, rows: pd.DataFrame, arm: object) -> list[Chart]:
    """Amit, Heiberger and Lane's (2008) pair: each arm's incidence, and the effect."""
    size, place = "exposure" if "exposure" in rows else "n", np.arange(len(rows))
    dots = Points(
        title=f"Leading adverse events: {_against(result, arm)}",
        x_label="Patients with the event " + ("(%)" if size == "n" else "per 100 units of time"),
        y_ticks=[str(term) for term in rows["term"]],
        series={
            result._arm(label): ((100 * rows[f"events{end}"] / rows[size + end]).to_numpy(), place)
            for end, label in (("", arm), ("_control", _control(result)))
        },
    )
    adjusted = {"Adjusted p": list(rows["p_adjusted"].map(format_p_cell))}
    title = f"{result._scale.words.capitalize()}s of the leading events: {_against(result, arm)}"
    return [dots, _forest(result, rows, title, rows["term"], adjusted)]


def _volcano(result: HarmScreen, table: pd.DataFrame) -> list[Chart]:
    table = table.dropna(subset="estimate")
    if table.empty:
        return []
    x, y = table["estimate"] * _unit(result), -np.log10(table["p"].clip(lower=1e-300))
    named = table[table["signal"]].drop_duplicates("term").head(_LABELLED_POINTS)
    return [
        Points(
            title="Volcano plot of all terms",
            note="Terms with equal counts coincide. Chance alone puts some above the line.",
            x_label=_axis(result),
            y_label="-log10 of the unadjusted p",
            x_marks={"": result._scale.no_effect},
            y_marks={f"p = {LEVEL}": float(-np.log10(LEVEL))},
            series={
                result._arm(arm): (x[own.index].to_numpy(), y[own.index].to_numpy())
                for arm, own in _by_arm(result, table)
            },
            notes=[(float(x[at]), float(y[at]), str(term)) for at, term in named["term"].items()],
            log_scale=result._scale.is_ratio,
        )
    ]


def _unit(result: HarmScreen) -> int:
    return 1 if result._scale.is_ratio else 100


def _axis(result: HarmScreen) -> str:
    return result._scale.words.capitalize() + " (percentage points)" * (not result._scale.is_ratio)


def _control(result: HarmScreen) -> object:
    return result._study.arms[0]


def _by_arm(result: HarmScreen, table: pd.DataFrame) -> list[tuple[object, pd.DataFrame]]:
    return [(arm, table[table["arm"] == arm]) for arm in result._study.arms[1:]]


def _against(result: HarmScreen, arm: object) -> str:
    return f"{result._arm(arm)} against {result._arm(_control(result))}"
