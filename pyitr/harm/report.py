"""A `find_harm` result as tables and charts. Its sentences are in `_sentences`."""

from collections.abc import Callable

import pandas as pd

from pyitr._output import observational, trial_words
from pyitr._output.charts import Bars, Chart, Forest
from pyitr._output.document import Block, Document, Section, captioned
from pyitr._output.effects import curves_chart
from pyitr._output.numbers import CI, format_p_cell, format_share
from pyitr._output.result import describe
from pyitr.harm import _sentences as words
from pyitr.harm._findings.tables import TEST_LEVEL
from pyitr.harm._measures.measure import MIN_EVENTS, MIN_PATIENTS
from pyitr.harm._model.basis import Cells
from pyitr.harm._model.model import AT_RISK, MAJORITY, NOT_AT_RISK, NOT_FLAGGED, TOO_FEW
from pyitr.harm.result import HarmResult

_ROWS_IN_A_FIGURE = 24
_EVENTS_PER_COEFFICIENT = 10  # the usual rule (Peduzzi et al., 1996)
_WEIGHTED = (
    "The overall effect has these weights. The subgroups' observed and crude figures do not, and "
    "the model has the covariates as terms."
)
_OBSERVED = {
    "mean": "the observed mean (patients)",
    "rate": "events/time observed (events per 100 units of time)",
    "risk": "events/patients (%)",
}


@describe.register
def _(result: HarmResult) -> Document:
    table = words.labelled(result)
    sections = [] if result.overall is None else [Section("Overall effect", _overall(result))]
    sections.append(Section("Observed harm by subgroup", _observed(result, table)))
    if "competing" in table:
        sections.append(Section("The competing event by subgroup", _competing(result, table)))
    sections.append(Section("Who is at risk, by the model", _votes(result, table)))
    sections.append(Section("False flags and tests", _checks(result, table), printed=False))
    if result.settings["select"]:
        note = "'selected' is the share of resamples that chose the term."
        sections.append(Section("Selected terms", (result.coefficients, note)))
    overall = [] if result.overall is None else result.overall.to_dict("records")
    claims = [("in all patients", row) for row in overall]
    sections += filter(None, [observational.confounding_section(result, claims, used=_WEIGHTED)])
    return Document(
        title=f"Who is at risk of harm: {words.endpoint(result)}",
        verdict=words.verdict(result),
        key_points=(*trial_words.cautions(result), *words.key_points(result)),
        population=(words.question(result),),
        sections=tuple(sections),
        methods=words.methods(result),
    )


def _overall(result: HarmResult) -> tuple[Block, ...]:
    overall, measure = result.overall, result._model.measure
    assert overall is not None
    blocks = result._words.blocks(overall, ["All patients"] * len(overall))
    if result._trial.is_reweighted:
        blocks += (" ".join(trial_words.overall_sentences(result, overall)),)
    if measure.turned:
        blocks += ("This is as a textbook gives it. Below, it is turned so that larger is worse.",)
    if result._curves:
        name = words.endpoint(result)
        blocks += (curves_chart(result._curves, f"{name} by arm", name, result._arm),)
    return blocks


def _by_arm(
    result: HarmResult,
    table: pd.DataFrame,
    title: str,
    show: Callable[[pd.DataFrame], pd.DataFrame],
) -> list[Block]:
    if len(result._trial.arms) <= 2:
        return [show(table)]
    control = result._arm(result._trial.arms[0])
    return [
        captioned(show(rows), f"{title}: {result._arm(arm)} against {control}")
        for arm, rows in table.groupby("arm", sort=False)
    ]


def _arm_columns(result: HarmResult, rows: pd.DataFrame) -> dict[str, list[str]]:
    sides = {"Observed": ""}
    if not result._model.measure.single_arm:
        sides = {
            result._arm(rows["arm"].iloc[0]): "",
            result._arm(result._trial.arms[0]): "control_",
        }
    return {
        name: [words.arm_cell(result, row, prefix) for _, row in rows.iterrows()]
        for name, prefix in sides.items()
    }


def _effects(result: HarmResult, rows: pd.DataFrame, crude: bool) -> dict[str, list[str]]:
    heading = f"{'Crude' if crude else 'Model-based'} {result._model.measure.scale.words}"
    cells = [words.effect_text(result, row, crude).cell for _, row in rows.iterrows()]
    return {f"{heading} ({CI})": cells}


def _legend(result: HarmResult) -> str:
    measure = result._model.measure
    is_ordered = measure.observed == "mean" and measure.is_likelihood
    steps = ", in steps from the best level" * is_ordered
    weighted = " The crude estimate is weighted for missing outcomes."
    weighted *= result._trial.weighted_for_missing
    return f"Each arm shows {_OBSERVED[measure.printed]}{steps}.{weighted}"


def _observed(result: HarmResult, table: pd.DataFrame) -> tuple[Block, ...]:
    def show(rows: pd.DataFrame) -> pd.DataFrame:
        adjusted = rows["p_adjusted"].map(format_p_cell).where(rows["status"] != TOO_FEW, "-")
        columns = {"Subgroup": rows["group"], **_arm_columns(result, rows)}
        return pd.DataFrame(columns | _effects(result, rows, True) | {"Adjusted p": adjusted})

    note = "The adjusted p is for any harm in the subgroup, and allows for all that were tested."
    return (*_by_arm(result, table, "Observed harm", show), f"{_legend(result)} {note}")


def _competing(result: HarmResult, table: pd.DataFrame) -> tuple[Block, ...]:
    def show(rows: pd.DataFrame) -> pd.DataFrame:
        columns = {"Subgroup": rows["group"]}
        for arm, prefix in ((rows["arm"].iloc[0], ""), (result._trial.arms[0], "control_")):
            cells = map(format_share, rows[f"{prefix}competing"], rows[f"{prefix}n"])
            columns[result._arm(arm)] = list(cells)
        columns["Crude hazard ratio"] = rows["competing_crude"].map(result._words.number)
        return pd.DataFrame(columns)

    note = "A patient who has the competing event can no longer have the event of interest."
    return (*_by_arm(result, table, "The competing event", show), note)


def _votes(result: HarmResult, table: pd.DataFrame) -> tuple[Block, ...]:
    measure, one_table = result._model.measure, words.is_one_table(result)

    def show(rows: pd.DataFrame) -> pd.DataFrame:
        columns = {"Subgroup": rows["group"]}
        crude = rows["crude"].map(result._words.number)
        columns["Crude"] = crude.where(rows["status"] != TOO_FEW, "-")
        columns |= {} if one_table else _effects(result, rows, False)
        vote = rows["vote"].map("{:.1%}".format).where(rows["status"] != TOO_FEW, "-")
        return pd.DataFrame(columns | {"Vote": vote, "Status": rows["status"]})

    notes = [
        f"The vote is the share of resamples at or past the threshold, and '{AT_RISK}' is a vote "
        f"of {MAJORITY:.0%} or more."
    ]
    if result._model.clears_below == measure.cut:
        which = f"crude {CI} and the model's own both rule" if one_table else f"{CI} rules"
        notes.append(
            f"'{NOT_AT_RISK}' means that the {which} the threshold out; '{NOT_FLAGGED}' does not."
        )
    if not isinstance(result._basis, Cells):
        notes.append(
            "The subgroups overlap, and each row averages the model over its subgroup, so it "
            "borrows from other patients."
        )
        if not (result.settings["adjust"] or result._summary.overlap_weights):
            notes.append("A subgroup is cleared only if its crude CI rules the threshold out too.")
        notes += _shrinkage(result, table)
    if (table["status"] == TOO_FEW).any():
        events = f"under {MIN_EVENTS} events, or " * measure.is_likelihood
        notes.append(
            f"'{TOO_FEW}' ({events}too little in one arm, such as under {MIN_PATIENTS} patients) "
            "does not mean safe."
        )
    return (
        *_by_arm(result, table, "Who is at risk", show),
        " ".join(notes),
        *_figures(result, table),
    )


def _shrinkage(result: HarmResult, table: pd.DataFrame) -> list[str]:
    """The first row of each arm is all patients."""
    if "control_events" not in table or not result.settings["firth"]:
        return []
    events = table.groupby("arm")["events"].first().sum() + table["control_events"].iloc[0]
    if events >= _EVENTS_PER_COEFFICIENT * (count := len(result._model.chosen)):
        return []
    return [
        f"With {events:,} events for {count} coefficients, Firth's penalty pulls the model's "
        "estimates towards no effect: read the crude ones too."
    ]


def _figures(result: HarmResult, table: pd.DataFrame) -> list[Chart]:
    if (table["status"] == TOO_FEW).all():
        return [_observed_bars(result, table)]
    charts: list[Chart] = []
    for arm, rows in table.groupby("arm", sort=False):
        pages = -(-len(rows) // _ROWS_IN_A_FIGURE)
        step = -(-len(rows) // pages)
        for page in range(pages):
            title = f"{words.endpoint(result)} by subgroup"
            title += f": {result._arm(arm)}" * (len(result._trial.arms) > 2)
            title += f" ({page + 1} of {pages})" * (pages > 1)
            charts.append(_forest(result, rows.iloc[page * step : (page + 1) * step], title))
    return charts


def _forest(result: HarmResult, rows: pd.DataFrame, title: str) -> Forest:
    measure = result._model.measure

    def ends(*names: str) -> tuple:
        return tuple(rows[name].where(rows["status"] != TOO_FEW).to_numpy() for name in names)

    one_table, crude = words.is_one_table(result), ends("crude", "crude_lower", "crude_upper")
    estimate, lower, upper = crude if one_table else ends("effect", "lower", "upper")
    drug, control = result._arm(rows["arm"].iloc[0]), result._arm(result._trial.arms[0])
    (cells,) = _effects(result, rows, one_table).values()
    return Forest(
        title=title,
        note=_legend(result),
        x_label=f"{measure.scale.words.capitalize()} (larger is worse)",
        x_marks={"Threshold": measure.threshold},
        percent=measure.scale.is_share,
        labels=list(rows["group"]),
        estimate=estimate,
        lower=lower,
        upper=upper,
        log_scale=measure.scale.is_ratio,
        left=_arm_columns(result, rows),
        right={
            f"{'Crude' if one_table else 'Model-based'}\n({CI})": cells,
            "Status": list(rows["status"]),
        },
        second=None if one_table else crude,
        names=("", "") if one_table else ("Model-based", "Crude"),
        favours=None if measure.single_arm else (f"Favours {drug}", f"Favours {control}"),
    )


def _observed_bars(result: HarmResult, table: pd.DataFrame) -> Bars:
    measure, several = result._model.measure, len(result._trial.arms) > 2
    arms = {"": "Treated"} | ({} if measure.single_arm else {"control_": "Control"})
    named = zip(table["arm"], table["group"], strict=True)
    return Bars(
        title=f"Observed {measure.observed} by subgroup",
        x_label=measure.observed.capitalize(),
        percent=measure.observed == "risk",
        labels=[f"{result._arm(arm)}: " * several + group for arm, group in named],
        series={name: table[prefix + measure.observed].to_numpy() for prefix, name in arms.items()},
    )


def _checks(result: HarmResult, table: pd.DataFrame) -> tuple[Block, ...]:
    measure, patients, answer = result._model.measure, result.patients, {True: "flags", False: "no"}

    def show(rows: pd.DataFrame) -> pd.DataFrame:
        columns = {
            "Subgroup": rows["group"],
            "Vote": (rows["status"] == AT_RISK).map(answer),
            "Estimate alone": rows["point_flag"].map(answer),
            f"Test at {TEST_LEVEL:.0%}": rows["test_flag"].map(answer),
            "Unadjusted p": rows["p_value"].map(format_p_cell),
        }
        if "false_flag" in rows:
            columns["If harmless"] = rows["false_flag"].map("{:.0%}".format)
        return pd.DataFrame(columns)

    test = measure.test_words
    if result._summary.sandwich:
        test = "a score test that allows for the design"
    notes = f"The test is {test}, two-sided, within the subgroup."
    counts = patients.drop(columns=["share", "false_share"], errors="ignore")
    counts = counts.map("{:,}".format).rename(columns=str.capitalize, index=result._arm)
    counts.index.name = "Arm"
    counts["Flagged"] = patients["share"].map("{:.0%}".format).to_numpy()
    if "false_share" in patients:
        counts["If harmless"] = patients["false_share"].map("{:.0%}".format).to_numpy()
        notes += f" 'If harmless' is how often {words.harmless(result)} is flagged there."
    title = f"The status of all {result.n:,} patients, were they given the drug"
    return (*_by_arm(result, table, "Flags and tests", show), notes, captioned(counts, title))
