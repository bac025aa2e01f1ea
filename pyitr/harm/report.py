"""A result in words, tables and charts."""

from typing import TYPE_CHECKING

import pandas as pd

from pyitr._output.charts import Bars, Chart, Forest
from pyitr._output.document import Block, Document, Section
from pyitr._output.text import format_number, format_p_cell
from pyitr.harm import _comparator as comparator
from pyitr.harm import _selection as selection
from pyitr.harm._basis import Cells
from pyitr.harm._evidence import MIN_EVENTS, MIN_PATIENTS
from pyitr.harm._false_flags import TRIALS
from pyitr.harm._model import AT_RISK, TOO_FEW
from pyitr.harm._scales import Scale

if TYPE_CHECKING:
    from pyitr.harm.result import HarmResult


def document(result: "HarmResult") -> Document:
    sections = [
        Section("Who is at risk", _groups(result)),
        Section("False flags and tests", _checks(result)),
        Section("Question", (_question(result),)),
    ]
    if result.settings["select"]:
        note = "'selected' is the share of resamples that chose the term."
        sections.append(Section("Selected terms", (result.coefficients, note)))
    return Document("Who is at risk of harm", _verdict(result), tuple(sections), _methods(result))


def charts(result: "HarmResult") -> list[Chart]:
    table, scale = result.table, result._model.scale
    table.index = _row_names(result)
    observed, factor = _observed(scale), 100 if scale.of_rates else 1
    arms = {"": "treated"} if scale.single_arm else {"": "treated", "control_": "control"}
    absolute = Bars(
        title=f"Observed {observed} by group",
        x_label="events per 100 units of time" if scale.of_rates else observed,
        labels=list(table.index),
        series={name: factor * table[key + observed].to_numpy() for key, name in arms.items()},
    )
    judged = table[table["status"] != TOO_FEW]
    if judged.empty:
        return [absolute]
    omitted = f", without {len(table) - len(judged)} with {TOO_FEW}" * (len(judged) < len(table))
    effects = Forest(
        title=f"Effect by group{omitted}",
        x_label=f"{scale.words} with its 95% interval (larger is worse)",
        x_marks={"threshold": scale.threshold},
        labels=list(judged.index),
        estimate=judged["effect"].to_numpy(),
        lower=judged["lower"].to_numpy(),
        upper=judged["upper"].to_numpy(),
        log_scale=scale.link == "log",
    )
    votes = Bars(
        title=f"Vote by group{omitted}",
        x_label="share of resamples at or past the threshold",
        x_marks={"at risk from 0.5": 0.5},
        labels=list(judged.index),
        series={"vote": judged["vote"].to_numpy()},
    )
    return [effects, votes, absolute]


def _observed(scale: Scale) -> str:
    return "mean" if scale.of_means else "rate" if scale.of_rates else "risk"


def _row_names(result: "HarmResult") -> list[str]:
    table, several = result.table, len(result._arms) > 2
    return [
        f"{arm}: " * several + group + f" ({TOO_FEW})" * (status == TOO_FEW)
        for arm, group, status in table[["arm", "group", "status"]].to_numpy()
    ]


def _verdict(result: "HarmResult") -> str:
    table, patients, scale = result.table, result.patients, result._model.scale
    if (table["status"] == TOO_FEW).all() and patients[TOO_FEW].min() == result.n:
        return "There are too few events to say who is at risk, or that anyone is not."
    past = f"{scale.words} {scale.threshold:g} or more"
    if scale.family == "cox" and scale.turned:
        # "lower" is an easy slip for the time to an adverse event, and would clear a harmful drug.
        past += f", INVERTED because a shorter {result.settings['outcome']} was called better"
    flagged = table[table["status"] == AT_RISK]
    if flagged.empty and not patients[AT_RISK].any():
        thin = int((table["status"] == TOO_FEW).sum())
        open_ended = int((table["upper"] >= scale.threshold).sum())
        caveats = [f"{thin} of {len(table)} have too few events to tell"] if thin else []
        caveats += [f"such harm is within the interval of {open_ended}"] if open_ended else []
        return f"No group is flagged at risk ({past})" + (
            f", but {' and '.join(caveats)}." if caveats else ", and every interval excludes that."
        )
    shares = " and ".join(
        f"{share:.0%} of patients" + (f" under {arm}" if len(patients) > 1 else "")
        for arm, share in patients["share"].items()
    )
    rows = "groups" if len(patients) == 1 else "comparisons"
    found = f"Flagged at risk ({past}): {shares}, and {len(flagged)} of {len(table)} {rows}"
    if len(flagged):
        firm = int((flagged["lower"] >= scale.threshold).sum()) or "none"
        found += f" ({firm} with the whole 95% interval past the threshold)"
    if result.false_flag_rate is None:
        return f"{found}."
    return (
        f"{found}; {_harmless(scale)} would have some group flagged {_often(result)} of the time."
    )


def _often(result: "HarmResult") -> str:
    rate = result.false_flag_rate or 0.0
    return "under 1%" if rate < 0.01 else f"about {rate:.0%}"


def _harmless(scale: Scale) -> str:
    return f"a drug with one {scale.words} for everyone" if scale.single_arm else "a harmless drug"


def _by_arm(result: "HarmResult", shown: pd.DataFrame) -> list[Block]:
    if len(result._arms) <= 2:
        return [shown]
    blocks: list[Block] = []
    for arm in result._arms[1:]:
        blocks += [f"{arm} against {result._arms[0]}:", shown[result.table["arm"] == arm]]
    return blocks


def _groups(result: "HarmResult") -> tuple[Block, ...]:
    table, scale = result.table, result._model.scale
    shown = {"group": table["group"], "treated": _arm_cells(table, scale, "")}
    if not scale.single_arm:
        shown["control"] = _arm_cells(table, scale, "control_")
    judged = table["status"] != TOO_FEW
    effects = [
        "{} ({} to {})".format(*map(format_number, row))
        for row in table[["effect", "lower", "upper"]].to_numpy().tolist()
    ]
    shown[f"{scale.words} (95%)"] = pd.Series(effects).where(judged, "-")
    shown["vote"] = table["vote"].map("{:.3f}".format).where(judged, "-")
    shown["status"] = table["status"]
    legend = {
        "mean": "the observed mean (patients)",
        "rate": "events/time observed (events per 100 units of time)",
        "risk": "events/patients (risk)",
    }[_observed(scale)]
    notes = f"Each arm shows {legend}. A group is at risk if its vote is 0.5 or more."
    if not isinstance(result._basis, Cells):
        notes += (
            " The groups overlap, and each row averages the model over its group; .predict judges "
            "each patient by all the covariates."
        )
    if not judged.all():
        events = "" if scale.of_means else f"under {MIN_EVENTS} events, or "
        notes += (
            f" '{TOO_FEW}' ({events}too little in one arm, such as under {MIN_PATIENTS} patients) "
            "does not mean safe."
        )
    return (*_by_arm(result, pd.DataFrame(shown)), notes)


def _arm_cells(table: pd.DataFrame, scale: Scale, prefix: str) -> list[str]:
    n, value = table[f"{prefix}n"], table[prefix + _observed(scale)]
    if scale.of_means:
        cells = [f"{format_number(mean)} ({size})" for mean, size in zip(value, n, strict=True)]
    elif scale.of_rates:
        rows = zip(table[f"{prefix}events"], table[f"{prefix}exposure"], value, strict=True)
        cells = [f"{k}/{format_number(t)} ({format_number(100 * rate)})" for k, t, rate in rows]
    else:
        rows = zip(table[f"{prefix}events"], n, value, strict=True)
        cells = [f"{events}/{size} ({risk:.1%})" for events, size, risk in rows]
    return [cell if size else "no patients" for cell, size in zip(cells, n, strict=True)]


def _checks(result: "HarmResult") -> tuple[Block, ...]:
    table, scale, patients = result.table, result._model.scale, result.patients
    answer = {True: "flags", False: "no"}
    shown = {
        "group": table["group"],
        "vote": (table["status"] == AT_RISK).map(answer),
        "estimate alone": table["point_flag"].map(answer),
        f"test at {comparator.LEVEL:.0%}": table["test_flag"].map(answer),
        "p": table["p_value"].map(format_p_cell),
    }
    notes = f"The test is {comparator.name_of_test(scale)}, two-sided, on the group's raw data."
    counts = patients.drop(columns=["share", "false_share"], errors="ignore")
    counts["flagged"] = patients["share"].map("{:.0%}".format)
    if result.false_flag_rate is None:
        notes += (
            f" The overall {scale.words} is past the threshold, so there is no false-flag rate."
        )
    else:
        shown["if harmless"] = table["false_flag"].map("{:.0%}".format)
        counts["if harmless"] = patients["false_share"].map("{:.0%}".format)
        notes += (
            f" 'if harmless' is how often {_harmless(scale)} is flagged there; it is flagged "
            f"somewhere {_often(result)} of the time. A flag is a lead, not proof."
        )
    lead = f"The status of all {result.n:,} patients, were they given the drug:"
    return (*_by_arm(result, pd.DataFrame(shown)), notes, lead, counts)


def _question(result: "HarmResult") -> str:
    settings, scale = result.settings, result._model.scale
    name = settings["outcome"]
    text = f"{'Higher' if settings['better'] == 'higher' else 'Lower'} {name} is better."
    if scale.family == "cox":
        text = f"A {'longer' if settings['better'] == 'higher' else 'shorter'} {name} is better."
    if scale.turned:
        text += {
            "binomial": f" So an event here is a patient without {name}.",
            "gaussian": f" So the {scale.words} has its sign reversed.",
        }.get(scale.family, f" So the {scale.words} is inverted.")
    if result._events:
        text += f" {result._events}"
    if not scale.single_arm:
        doses = ", ".join(map(str, result._arms[1:]))
        text += f" {settings['treatment']}: {doses} against the control, {result._arms[0]}."
    text += f" Larger is worse, and harm is {scale.threshold:g} or more."
    if not scale.single_arm and scale.cut <= 0:
        text += " At this threshold, no effect at all counts as harm."
    if scale.name == "rate_ratio" and settings["totals"] is None:
        text += " Each row counts as one patient; if rows are groups, totals= gives their sizes."
    if settings["adjust"] or result._weighting:
        names = ", ".join(map(str, settings["adjust"])) or "the propensity"
        text += f" Effects are adjusted for {names}; the counts and tests are not."
    return text


def _methods(result: "HarmResult") -> str:
    settings, scale = result.settings, result._model.scale
    cells = isinstance(result._basis, Cells)
    kind = {"binomial": "logistic", "poisson": "log-linear", "gaussian": "linear", "cox": "Cox"}
    penalty = " with Firth's penalty" if settings["firth"] and not scale.of_means else ""
    text = (
        f"The {scale.words} for a patient's covariates came from a {'saturated ' * cells}"
        f"{kind[scale.family]} model{penalty}, refitted to {int(settings['resamples']):,} "
        "bootstrap resamples"
    )
    if scale.name == "rate_ratio":
        text += f" of the events, with {result._dispersion:.2f} times the Poisson variance. "
    else:
        text += f" drawn within each arm{' and cell' * cells}. "
    if settings["select"]:
        text += (
            f"Up to {selection.MAX_STEPS} terms were chosen by forward score tests at "
            f"{selection.LEVEL:.0%} with Bonferroni's correction, afresh in each resample. "
        )
    if result._weighting:
        text += f"Patients had overlap weights, from a propensity {result._weighting}. "
    text += "The vote is the share of resamples at or past the threshold. Intervals "
    text += "are robust t intervals." if scale.of_means else "come from the profile likelihood."
    if result.false_flag_rate is not None:
        text += (
            f" False-flag rates are those of the estimate alone in {TRIALS} simulated trials of "
            f"these patients under {_harmless(scale)}."
        )
    return text
