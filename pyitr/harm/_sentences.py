"""The sentences of a `find_harm` report: the verdict, the question and the methods."""

import pandas as pd

from pyitr._output import trial_words
from pyitr._output.numbers import IntervalText, format_number, format_p, format_share
from pyitr._output.text import counted, in_a_list
from pyitr._stats.levels import LEVEL
from pyitr._trial.subgroups import ALL_PATIENTS
from pyitr.harm._findings.false_flags import TRIALS
from pyitr.harm._findings.harm_test import WEIGHT_OF_ALL_PATIENTS
from pyitr.harm._model.basis import Cells
from pyitr.harm._model.model import AT_RISK, NOT_AT_RISK, NOT_FLAGGED, TOO_FEW
from pyitr.harm._model.selection import ENTRY_LEVEL, MAX_STEPS
from pyitr.harm.result import HarmResult, StrongestSignal

_RARELY = 0.01


def labelled(result: HarmResult) -> pd.DataFrame:
    """The table, with the groups as readers call them."""
    table = result.table
    table["group"] = list(result._summary.labels) * (len(table) // len(result._summary.labels))
    return table


def endpoint(result: HarmResult) -> str:
    return result._naming(result.settings["outcome"])


def arm_cell(result: HarmResult, row: pd.Series, prefix: str) -> str:
    n, shown = row[f"{prefix}n"], result._model.measure.printed
    if n and shown == "mean":
        return f"{format_number(row[f'{prefix}mean'])} ({n:,})"
    if n and shown == "rate":
        time, rate = format_number(row[f"{prefix}exposure"]), 100 * row[f"{prefix}rate"]
        return f"{row[f'{prefix}events']:,}/{time} ({format_number(rate)})"
    return format_share(row[f"{prefix}events"], n) if n else "no patients"


def effect_text(result: HarmResult, row: pd.Series, crude: bool = False) -> IntervalText:
    if row["status"] == TOO_FEW:
        return IntervalText("-")
    columns = ["crude", "crude_lower", "crude_upper"] if crude else ["effect", "lower", "upper"]
    return IntervalText.of_effect(result._trial.scale, row[columns])


def is_one_table(result: HarmResult) -> bool:
    """Whether the model's fit in each group is just that group's own table.

    A report then gives the crude interval alone, and not two intervals for the same counts.
    """
    is_adjusted = result._model.layout.typical.shape[1] > 0 or result._summary.overlap_weights
    return (
        isinstance(result._basis, Cells)
        and not is_adjusted
        and result.table["crude_lower"].notna().any()
    )


def verdict(result: HarmResult) -> str:
    measure, name, strongest = result._model.measure, endpoint(result), result._summary.strongest
    if (obstacle := result._summary.obstacle) == "there are too few events":
        return f"There are too few events to say who is at risk from {name}, or that anyone is not."
    if obstacle or strongest is None:
        return f"There is no verdict on harm in {name}, because {obstacle}{_inverted(result)}."
    p = format_p(strongest.p)
    p += f", allowing for {strongest.tests:,} comparisons" * (strongest.tests > 1)
    worse = f"worse than the threshold of {_threshold(result)}"
    if not measure.single_arm:
        drug = (
            strongest.arm if result.finding == "supported" or len(result._trial.arms) == 2 else None
        )
        worse = f"worse on {'any treatment' if drug is None else result._arm(drug)} than on "
        worse += result._arm(result._trial.arms[0])
    if result.finding == "supported":
        text = f"Harm is supported ({p}): {name} is {worse}{_where(strongest)}"
    else:
        text = f"No harm is shown ({p}): there is no group in which {name} is clearly {worse}"
    if (rival := result._summary.competing) and rival.p <= LEVEL:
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
    if not (is_time and result._model.measure.turned):
        return ""
    return f" (hazard ratios are INVERTED because a shorter {endpoint(result)} was called better)"


def _threshold(result: HarmResult) -> str:
    measure = result._model.measure
    return f"{100 * measure.threshold:g}%" if measure.scale.is_share else f"{measure.threshold:g}"


def key_points(result: HarmResult) -> tuple[str, ...]:
    table, patients, measure = labelled(result), result.patients, result._model.measure
    status, points = table["status"], []
    if (status == TOO_FEW).all() and patients[TOO_FEW].min() == result.n:
        return ()
    if (strongest := result._summary.strongest) and result.finding == "supported":
        own = table[(table["arm"] == strongest.arm) & (table["group"] == strongest.group)]
        points += [_counts_in_words(result, row) for _, row in own.head(1).iterrows()]

    past = f"{measure.scale.words} of {_threshold(result)} or more"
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

    cleared = (status == NOT_AT_RISK) & (table["upper"] < measure.threshold)
    unsure = int((status.isin((NOT_FLAGGED, NOT_AT_RISK)) & ~cleared).sum())
    where = f"{cleared.sum()} of {counted(len(table), noun)}" if cleared.any() else f"no {noun}"
    text = f"Harm of that size is ruled out in {where}"
    text += f"; {unsure} not flagged cannot rule it out" * bool(unsure)
    text += f"; {(status == TOO_FEW).sum()} with too few events" * bool((status == TOO_FEW).any())
    return (*points, f"{text}.")


def _percent(share: float, before: str = "") -> str:
    return f"under {_RARELY:.0%}" if 0 < share < _RARELY else f"{before}{share:.0%}"


def _counts_in_words(result: HarmResult, row: pd.Series) -> str:
    measure, counts = result._model.measure, arm_cell(result, row, "")
    if not measure.single_arm:
        counts += f" on {result._arm(row['arm'])} against {arm_cell(result, row, 'control_')}"
    crude, modelled = (effect_text(result, row, it).labelled() for it in (True, False))
    who = ALL_PATIENTS if row["group"] == ALL_PATIENTS else f"patients with {row['group']}"
    if row["status"] == TOO_FEW:
        return f"In {who}: {counts}."
    beside = "" if is_one_table(result) else f", model-based {modelled}"
    return f"In {who}: {counts}; crude {measure.scale.words} {crude}{beside}."


def harmless(result: HarmResult) -> str:
    measure = result._model.measure
    return (
        f"a drug with one {measure.scale.words} for everyone"
        if measure.single_arm
        else "a harmless drug"
    )


def question(result: HarmResult) -> str:
    settings, measure, name = result.settings, result._model.measure, endpoint(result)
    ways = ("Higher", "Lower")
    if settings["event"] is not None or settings["censored"] is not None:
        ways = ("A longer", "A shorter")
    sentences = [f"{ways[settings['better'] == 'lower']} {name} is better."]
    if measure.turned:
        sentences.append(measure.turned_words.format(words=measure.scale.words, outcome=name))
    sentences.append(f"The threshold for harm is {_threshold(result)}, and larger is worse.")
    if not measure.single_arm and measure.cut <= 0:
        sentences.append("At this threshold, no effect at all is flagged.")
    if measure.rows_may_be_groups and settings["totals"] is None:
        sentences.append(
            "Each row counts as a patient; if rows are groups, totals= gives their sizes."
        )
    if names := _adjusted_for(result):
        sentences.append(
            f"The model and verdict are adjusted for {names}; crude estimates are not."
        )
    if result._summary.overlap_weights:
        sentences.append(
            "They assume that nothing unmeasured affects both the arm and the outcome."
        )
    return " ".join([*sentences, *trial_words.design_sentences(result)])


def _adjusted_for(result: HarmResult) -> str:
    names = [result._naming(name) for name in result.settings["adjust"]]
    return in_a_list(names) or "the propensity" * result._summary.overlap_weights


def methods(result: HarmResult) -> str:
    settings, measure = result.settings, result._model.measure
    cells, clustered = isinstance(result._basis, Cells), settings["cluster"] is not None
    sentences = []
    if result._summary.strongest is not None:
        sentences.append(
            "Harm was tested by one-sided score tests, corrected for skewness, against "
            f"{'the threshold' if measure.single_arm else 'no effect'} in all patients and in each "
            f"{'cell' if cells else 'level or third of each covariate'}. The family-wise error was "
            f"held at {LEVEL:.0%} by their joint normal distribution, with "
            f"{WEIGHT_OF_ALL_PATIENTS:.0%} of the weight on all patients."
        )
    penalty = " with Firth's penalty" * (settings["firth"] and measure.is_likelihood)
    drawn = f"drawn within each arm{' and cell' * cells}"
    if clustered:
        drawn = "of whole clusters"
    elif measure.rows_may_be_groups:
        drawn = f"of the events, with {result._summary.dispersion:.2f} times the Poisson variance"
    sentences.append(
        f"The {measure.scale.words} for a patient's covariates came from a {'saturated ' * cells}"
        f"{'cause-specific ' * result._trial.competing}{measure.model_words} model{penalty}, "
        f"refitted to {int(settings['resamples']):,} bootstrap resamples {drawn}."
    )
    if settings["select"]:
        sentences.append(
            f"Up to {MAX_STEPS} terms were chosen by forward score tests at {ENTRY_LEVEL:.0%} with "
            "Bonferroni's correction, afresh in each resample."
        )
    if result._summary.overlap_weights:
        sentences.append(
            f"Patients had overlap weights, from a propensity {result._trial.propensity}."
        )
    if result._summary.balanced_strata:
        sentences.append("Strata were balanced between the arms by Mantel-Haenszel weights.")
    source = "were robust t intervals"
    if result._summary.sandwich:
        source = f"came from a {'cluster-robust ' * clustered}sandwich variance"
    elif measure.is_likelihood:
        source = "came from the profile likelihood"
    sentences.append(
        "The vote is the share of resamples at or past the threshold. The model's intervals "
        f"{source}, and are not adjusted for multiplicity."
    )
    if result.false_flag_rate is not None:
        sentences.append(
            f"False-flag rates are those of the estimate alone in up to {TRIALS} simulated trials "
            f"of these patients under {harmless(result)}."
        )
    if result.overall is not None:
        sentences += [
            f"In the table of overall effects: {result._trial.model}",
            trial_words.assumptions(result),
        ]
    return " ".join(sentences)
