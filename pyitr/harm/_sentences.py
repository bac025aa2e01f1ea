"""The sentences of a `find_harm` report: the verdict, the question and the methods."""

from typing import Any

import pandas as pd

from pyitr._output.text import format_number, format_p, in_a_list
from pyitr._stats.levels import LEVEL
from pyitr.harm._findings.false_flags import TRIALS
from pyitr.harm._findings.harm_test import WEIGHT_OF_ALL_PATIENTS
from pyitr.harm._model.basis import Cells
from pyitr.harm._model.model import AT_RISK, NOT_AT_RISK, NOT_FLAGGED, TOO_FEW
from pyitr.harm._model.selection import ENTRY_LEVEL, MAX_STEPS
from pyitr.harm._subgroups import ALL_PATIENTS
from pyitr.harm._wording import counted, interval_cell, risk_cell
from pyitr.harm.result import HarmResult, StrongestSignal

_RARELY = 0.01


def labelled(result: HarmResult) -> pd.DataFrame:
    """The table, with the groups as readers call them."""
    table = result.table
    if result._labels:
        table["group"] = list(result._labels) * (len(table) // len(result._labels))
    return table


def endpoint(result: HarmResult) -> str:
    return result._naming(result.settings["outcome"])


def arm_cell(result: HarmResult, row: pd.Series, prefix: str) -> str:
    n, shown = row[f"{prefix}n"], result._model.scale.printed
    if n and shown == "mean":
        return f"{format_number(row[f'{prefix}mean'])} ({n:,})"
    if n and shown == "rate":
        time, rate = format_number(row[f"{prefix}exposure"]), 100 * row[f"{prefix}rate"]
        return f"{row[f'{prefix}events']:,}/{time} ({format_number(rate)})"
    return risk_cell(row.get(f"{prefix}events", 0), n)


def effect_cell(result: HarmResult, row: pd.Series, crude: bool = False) -> str:
    show = result._model.scale.units.format
    if row["status"] == TOO_FEW:
        return "-"
    if not crude:
        return interval_cell(show, row["effect"], row["lower"], row["upper"])
    if "crude_lower" not in row:
        return show(row["crude"])
    return interval_cell(show, row["crude"], row["crude_lower"], row["crude_upper"])


def verdict(result: HarmResult) -> str:
    scale, name, strongest = result._model.scale, endpoint(result), result._strongest
    if result._obstacle == "there are too few events":
        return f"There are too few events to say who is at risk from {name}, or that anyone is not."
    if result._obstacle:
        return f"There can be no verdict on harm in {name}, because {result._obstacle}."
    if strongest is None:
        return (
            f"There is no verdict on harm in {name}: this result was saved before pyitr tested for "
            f"it, so run the analysis again{_inverted(result)}."
        )
    p = format_p(strongest.p)
    p += f", allowing for {strongest.tests:,} comparisons" * (strongest.tests > 1)
    worse = f"worse than the threshold of {_threshold(result)}"
    if not scale.single_arm:
        drug = strongest.arm if result.finding == "supported" or len(result._arms) == 2 else None
        worse = f"worse on {'any treatment' if drug is None else result._arm(drug)} than on "
        worse += result._arm(result._arms[0])
    if result.finding == "supported":
        text = f"Harm is supported ({p}): {name} is {worse}{_where(strongest)}"
    else:
        text = f"No harm is shown ({p}): there is no group in which {name} is clearly {worse}"
    if (rival := result._competing) and rival.p <= LEVEL:
        text += (
            f"; {'also' if result.finding == 'supported' else 'but'} the competing event comes "
            f"sooner on {result._arm(rival.arm)}{_where(rival)} ({format_p(rival.p)})"
        )
    return f"{text}{_inverted(result)}."


def _where(strongest: StrongestSignal) -> str:
    if strongest.group == ALL_PATIENTS:
        return " in the patients as a whole"
    return f", most clearly in patients with {strongest.group}"


def _inverted(result: HarmResult) -> str:
    """For the time to an adverse event "lower" is an easy slip, and would clear a harmful drug."""
    settings = result.settings
    is_time = settings["event"] is not None or settings["censored"] is not None
    if not (is_time and result._model.scale.turned):
        return ""
    return f" (hazard ratios are INVERTED because a shorter {endpoint(result)} was called better)"


def _threshold(result: HarmResult) -> str:
    scale = result._model.scale
    return f"{100 * scale.threshold:g}%" if scale.units.is_share else f"{scale.threshold:g}"


def key_points(result: HarmResult) -> tuple[str, ...]:
    table, patients, scale = labelled(result), result.patients, result._model.scale
    status, points = table["status"], []
    if (status == TOO_FEW).all() and patients[TOO_FEW].min() == result.n:
        return ()
    if (strongest := result._strongest) and result.finding == "supported":
        own = table[(table["arm"] == strongest.arm) & (table["group"] == strongest.group)]
        points += [_counts_in_words(result, row) for _, row in own.head(1).iterrows()]

    past = f"{scale.words} of {_threshold(result)} or more"
    noun = "group" if len(patients) == 1 else "comparison"
    if (status == AT_RISK).any() or patients[AT_RISK].any():
        shares = [
            f"{_percent(share)} of patients" + f" on {result._arm(arm)}" * (len(patients) > 1)
            for arm, share in patients["share"].items()
        ]
        text = (
            f"Flagged at risk by the vote ({past}): {(status == AT_RISK).sum()} of "
            f"{counted(len(table), noun)}; {in_a_list(shares)}. Flags are exploratory"
        )
        if result.false_flag_rate is not None:
            often = _percent(max(result.false_flag_rate, _RARELY / 2), "about ")
            text += f": {harmless(result)} would have some group flagged {often} of the time"
        points.append(f"{text}.")
    else:
        points.append(f"The vote flags no group at risk ({past}).")

    cleared = (status == NOT_AT_RISK) & (table["upper"] < scale.threshold)
    unsure = int((status.isin((NOT_FLAGGED, NOT_AT_RISK)) & ~cleared).sum())
    where = f"{cleared.sum()} of {counted(len(table), noun)}" if cleared.any() else f"no {noun}"
    text = f"Harm of that size is ruled out in {where}"
    text += f"; {unsure} not flagged cannot rule it out" * bool(unsure)
    text += f"; {(status == TOO_FEW).sum()} with too few events" * bool((status == TOO_FEW).any())
    return (*points, f"{text}.")


def _percent(share: float, before: str = "") -> str:
    return f"under {_RARELY:.0%}" if 0 < share < _RARELY else f"{before}{share:.0%}"


def _counts_in_words(result: HarmResult, row: pd.Series) -> str:
    scale, counts = result._model.scale, arm_cell(result, row, "")
    if not scale.single_arm:
        counts += f" on {result._arm(row['arm'])} against {arm_cell(result, row, 'control_')}"
    crude, modelled = (
        effect_cell(result, row, it).replace("(", "(95% CI ") for it in (True, False)
    )
    who = ALL_PATIENTS if row["group"] == ALL_PATIENTS else f"patients with {row['group']}"
    if row["status"] == TOO_FEW:
        return f"In {who}: {counts}."
    return f"In {who}: {counts}; crude {scale.words} {crude}, model-based {modelled}."


def harmless(result: HarmResult) -> str:
    scale = result._model.scale
    return f"a drug with one {scale.words} for everyone" if scale.single_arm else "a harmless drug"


def question(result: HarmResult) -> str:
    settings, scale, name = result.settings, result._model.scale, endpoint(result)
    ways = ("Higher", "Lower")
    if settings["event"] is not None or settings["censored"] is not None:
        ways = ("A longer", "A shorter")
    sentences = [result._events, f"{ways[settings['better'] == 'lower']} {name} is better."]
    if scale.turned:
        sentences.append(scale.turned_words.format(words=scale.words, outcome=name))
    sentences.append(f"The threshold for harm is {_threshold(result)}, and larger is worse.")
    if not scale.single_arm and scale.cut <= 0:
        sentences.append("At this threshold, no effect at all is flagged.")
    if scale.rows_may_be_groups and settings["totals"] is None:
        sentences.append(
            "Each row counts as a patient; if rows are groups, totals= gives their sizes."
        )
    if names := _adjusted_for(result):
        sentences.append(
            f"The model and verdict are adjusted for {names}; crude estimates are not."
        )
    if result._weighting:
        sentences.append(
            "They assume that nothing unmeasured affects both the arm and the outcome."
        )
    return " ".join(filter(None, sentences))


def _adjusted_for(result: HarmResult) -> str:
    columns: list[Any] = [*result.settings["adjust"], *result.settings.get("strata", ())]
    names = [result._naming(name) for name in dict.fromkeys(columns)]
    return in_a_list(names) or "the propensity" * bool(result._weighting)


def methods(result: HarmResult) -> str:
    settings, scale = result.settings, result._model.scale
    cells, clustered = isinstance(result._basis, Cells), settings.get("cluster") is not None
    sentences = []
    if result._strongest is not None:
        sentences.append(
            "Harm was tested by one-sided score tests, corrected for skewness, against "
            f"{'the threshold' if scale.single_arm else 'no effect'} in all patients and in each "
            f"{'cell' if cells else 'level or third of each covariate'}. The family-wise error was "
            f"held at {LEVEL:.0%} by their joint normal distribution, with "
            f"{WEIGHT_OF_ALL_PATIENTS:.0%} of the weight on all patients."
        )
    penalty = " with Firth's penalty" * (settings["firth"] and scale.is_likelihood)
    drawn = f"drawn within each arm{' and cell' * cells}"
    if clustered:
        drawn = "of whole clusters"
    elif scale.rows_may_be_groups:
        drawn = f"of the events, with {result._dispersion:.2f} times the Poisson variance"
    sentences.append(
        f"The {scale.words} for a patient's covariates came from a {'saturated ' * cells}"
        f"{'cause-specific ' * bool(result._competing)}{scale.model_words} model{penalty}, "
        "refitted "
        f"to {int(settings['resamples']):,} bootstrap resamples {drawn}."
    )
    if settings["select"]:
        sentences.append(
            f"Up to {MAX_STEPS} terms were chosen by forward score tests at {ENTRY_LEVEL:.0%} with "
            "Bonferroni's correction, afresh in each resample."
        )
    if result._weighting:
        sentences.append(f"Patients had overlap weights, from a propensity {result._weighting}.")
    if result._balanced_strata:
        sentences.append("Strata were balanced between the arms by Mantel-Haenszel weights.")
    source = (
        "came from the profile likelihood" if scale.is_likelihood else "were robust t intervals"
    )
    if result._sandwich:
        source = f"came from a {'cluster-robust ' * clustered}sandwich variance"
    sentences.append(
        "The vote is the share of resamples at or past the threshold. The model's intervals "
        f"{source}"
        ", and are not adjusted for multiplicity."
    )
    if result.false_flag_rate is not None:
        sentences.append(
            f"False-flag rates are those of the estimate alone in up to {TRIALS} simulated trials "
            f"of these patients under {harmless(result)}."
        )
    return " ".join(sentences)
