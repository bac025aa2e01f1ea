"""What every comparison of arms says of its trial: its patients, weights and overall effect."""

import pandas as pd

from pyitr._output import observational
from pyitr._output.text import in_a_list
from pyitr._output.trial_result import TrialResult
from pyitr._stats.scales import DEFAULT_HORIZON

_NOTABLE_SHARE = 0.01  # a continuous covariate's far tail nearly always leaves a few unmatched


def cautions(result: TrialResult) -> tuple[str, ...]:
    """What a reader must know before any estimate: who is left out, and what is assumed."""
    points = observational.left_out_point(result), observational.confounding_point(result)
    return tuple(filter(None, (*points, _unmatched_point(result))))


def _unmatched_point(result: TrialResult) -> str:
    count = result._trial.unmatched
    return (
        f"{count:,} patients lack the outcome, as do nearly all like them in their arm. No weights "
        "can stand for them, so the effects may be biased."
    ) * (count >= _NOTABLE_SHARE * result.n)


def overall_sentences(result: TrialResult, overall: pd.DataFrame) -> list[str]:
    """Each arm against control in all patients, with what it would be without the weights."""
    words, confounding = result._words, result._trial.confounding
    weighted = confounding is not None and confounding.weighted
    where = "in all patients" + ", adjusted" * weighted
    sentences = [words.sentence(row, where) for row in overall.to_dict("records")]
    if confounding is not None:
        crude = "Crude" + ", in the same patients" * (result._trial.population is not None)
        name, beside = ("crude", crude) if weighted else ("weighted", "Weighted for confounding")
        for at, row in enumerate(confounding.overall.loc[[name]].to_dict("records")):
            sentences[at] += f" {beside}: {words.interval(row)}."
    for at, complete in enumerate(result._trial.complete_cases):
        sentences[at] += (
            " That is weighted for missing outcomes; in complete cases it is "
            f"{words.interval(complete)}."
        )
    return sentences


def horizon_sentence(result: TrialResult) -> str:
    scale = result._trial.scale
    chosen = f", a horizon chosen as {DEFAULT_HORIZON}" * scale.default_horizon
    return f"Restricted means run to {scale.horizon:,g}{chosen}."


def design_sentences(result: TrialResult) -> list[str]:
    """On competing events, missing outcomes and strata that lack an arm."""
    trial, sentences = result._trial, []
    if trial.competing and trial.scale.is_ratio:
        sentences.append("Hazard ratios are cause-specific: either event ends the time at risk.")
    if trial.missing and len(trial.missing_by_arm) > 1:
        pairs = zip(trial.missing_by_arm, trial.arms, strict=True)
        counts = [f"{count:,} on {result._arm(arm)}" for count, arm in pairs]
        sentences.append(f"The outcome is missing for {in_a_list(counts)}.")
    if trial.missing and trial.is_reweighted:
        sentences.append(
            f"For the {trial.missing:,} with no outcome, similar patients are weighted up in "
            "every estimate."
        )
    elif trial.missing:
        sentences.append(
            f"Weights for the {trial.missing:,} with no outcome would hardly move the overall "
            "effect, so the effects are those of complete cases."
        )
    if trial.not_compared:
        sentences.append(
            f"Strata that lack an arm: {trial.incomplete_strata:,}, with {trial.not_compared:,} of "
            "the patients. They are counted, but carry no information on that arm's effect."
        )
    return sentences


def assumptions(result: TrialResult) -> str:
    """For the methods paragraph."""
    trial = result._trial
    sentences = [f"The chances of the arms were {trial.propensity}."]
    if trial.missing:
        sentences.append("Missing outcomes were assumed missing at random.")
    if trial.confounding is None:
        sentences.append(
            "Unless the arms were randomised, the analysis assumes no unmeasured confounding."
        )
        sentences.append(observational.balance_words(result))
    else:
        sentences.append(
            "The analysis assumes no unmeasured confounding. E-values are those of VanderWeele "
            "and Ding (2017)."
        )
    return " ".join(filter(None, sentences))
