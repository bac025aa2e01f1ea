"""The check of a finished score on an unseen trial."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles, number, one_of
from pyitr._data.arms import Exclusions
from pyitr._data.columns import Floats, Mask, check_patients, column, labels, numbers
from pyitr._data.covariates import Covariates, Names, read_covariates
from pyitr._data.matrix import ModelMatrix
from pyitr._data.outcomes import read_survival
from pyitr._errors import InputError
from pyitr._output.events import events_in_words
from pyitr._output.settings import plain_settings
from pyitr.responders._cutoffs import STANDARD_CUTOFF, Sweep, agreement
from pyitr.responders._findings import GROUPS, ResponderEvaluation
from pyitr.responders._response import Response
from pyitr.responders._scoring import Scorecard, Terms
from pyitr.responders._survival import AFT_FITTERS, Cohort
from pyitr.responders.scans import scan_time_column

_NOT_SETTINGS = ("card", "response", "test")


def evaluate(
    card: Scorecard,
    response: Response,
    test: pd.DataFrame,
    *,
    time: Hashable,
    landmark: float,
    event: Hashable | None,
    censored: Hashable | None,
    adjust: Names | None,
    adjust_components: bool,
    aft: str,
    positive: Any,
    id: Hashable | None,
    nominal: Names,
) -> ResponderEvaluation:
    """See `ResponderResult.evaluate`."""
    arguments = {name: value for name, value in locals().items() if name not in _NOT_SETTINGS}
    check_patients(test, id)
    terms = card.terms
    adjust = [spec.name for spec in terms.specs] if adjust is None else as_list(adjust)
    distinct_roles(time=time, event=event, censored=censored, adjust=adjust, id=id)
    one_of("aft", aft, tuple(AFT_FITTERS))
    landmark = number("landmark", landmark, 0)
    survival = read_survival(test, time, event, censored, positive, "time")
    exclusions = Exclusions(len(test))
    exclusions.drop(np.isnan(survival.time + survival.event), "missing time or event")
    exclusions.drop((survival.time <= landmark) & (survival.event == 1), "event by the landmark")
    exclusions.drop(survival.time <= landmark, "censored by the landmark")
    kept = exclusions.kept
    if not kept.any():
        raise InputError(
            f"No patient is still at risk after landmark={landmark:g}. Give it in the unit of "
            f"column {time!r}."
        )
    _check_landmark(test, terms, landmark, kept)

    patients = terms.read(test)
    matrix = terms.matrix(patients)
    probability = card.probability(matrix)
    codes = [spec.name for spec in terms.specs if spec.kind == "nominal" and spec.name in adjust]
    others = read_covariates(test, adjust, [*as_list(nominal), *codes], "adjust").take(kept)
    adjusters = ModelMatrix.learn(others).matrix(others)
    if adjust_components:
        adjusters = np.hstack([adjusters, card.encoding.component_scores(matrix[kept])])
    cohort = Cohort.of(survival.time[kept] - landmark, survival.event[kept], adjusters)

    cutoffs = {"cross-validated": card.cutoff, "standard": STANDARD_CUTOFF}
    calls = {rule: probability[kept] > cutoff for rule, cutoff in cutoffs.items()}
    rules = pd.Index(cutoffs, name="rule")
    risk_times = _round_times(float(cohort.time.max()))
    groups = {
        (rule, group): cohort.kaplan_meier(rows, risk_times)
        for rule, called in calls.items()
        for group, rows in zip(GROUPS, (called, ~called), strict=True)
    }
    followed = ~np.isnan(survival.time + survival.event)
    flags = test[event if censored is None else censored][followed]
    as_read = {"landmark": landmark, "adjust": adjust, "adjust_components": bool(adjust_components)}
    return ResponderEvaluation(
        n=len(cohort.time),
        excluded=exclusions.table(),
        settings=plain_settings(arguments | as_read | {"nominal": as_list(nominal)}),
        metrics=_metrics(probability, response.read(test), cutoffs).set_axis(rules),
        medians=pd.DataFrame(
            [row for row, _ in groups.values()],
            pd.MultiIndex.from_tuples(groups, names=["rule", "group"]),
        ).reset_index(),
        cox=pd.DataFrame([cohort.compare(called, "cox") for called in calls.values()], rules),
        aft=pd.DataFrame([cohort.compare(called, aft) for called in calls.values()], rules),
        log_rank=pd.Series([cohort.log_rank(called) for called in calls.values()], rules, name="p"),
        _card=card,
        _response=response.in_words(),
        _events=events_in_words(flags, survival.event[followed] == 1),
        _curves=tuple(curve for _, curve in groups.values()),
        _risk_times=risk_times,
        _terms=cohort.terms,
        _notes=terms.unscanned_note(patients) + _unseen_levels(test, terms, patients),
    )


def _metrics(probability: Floats, responded: Floats, cutoffs: dict[str, float]) -> pd.DataFrame:
    known = ~np.isnan(responded)
    probability, responded = probability[known], responded[known]
    both_kinds = 0 < responded.sum() < len(responded)
    shared = {
        "auc": Sweep.of(probability, responded).auc if both_kinds else np.nan,
        "brier": np.mean((probability - responded) ** 2) if known.any() else np.nan,
    }
    return pd.DataFrame(
        {"cutoff": cutoff, "n": len(responded)}
        | agreement(probability > cutoff, responded)
        | shared
        for cutoff in cutoffs.values()
    )


def _check_landmark(test: pd.DataFrame, terms: Terms, landmark: float, at_risk: Mask) -> None:
    """A scan after the landmark shows that the patient lived to have it, which biases the test."""
    if landmark == 0 and terms.visits:
        raise InputError(
            "landmark=0 compares survival from before the early scans, which favours those who "
            "lived to have them. Set it to the time of the last scan that the score uses."
        )
    used = (*(spec.name for spec in terms.specs), *terms.sizes, *terms.changes)
    for name in reversed(used):
        scan_time = scan_time_column(name)
        if scan_time is None or scan_time not in test.columns:
            continue
        times = numbers(column(test, scan_time, "test"))[at_risk]
        if late := int(np.sum(times > landmark)):
            raise InputError(
                f"{name!r} was measured after landmark={landmark:g} in {late:,} patient(s), up to "
                f"{scan_time}={np.nanmax(times):g}, which favours those who lived to have the "
                "scan. Give tumor_sizes the landmark as until=, or set a later landmark; scan "
                "times and survival must be in one unit."
            )


def _unseen_levels(test: pd.DataFrame, terms: Terms, patients: Covariates) -> tuple[str, ...]:
    notes = []
    for spec, values in zip(terms.specs, patients.columns, strict=False):
        if spec.kind != "numeric":
            unseen = np.sum(np.isnan(values) & (labels(test[spec.name])[0] >= 0))
            if unseen:
                notes.append(
                    f"{unseen:,} patient(s) have a level of {spec.name!r} that the training data "
                    "did not, and are scored as if it were missing."
                )
    return tuple(notes)


def _round_times(longest: float) -> Floats:
    """About five round times from 0 on, for the numbers at risk."""
    steps = 10 ** np.floor(np.log10(longest / 6)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(longest / steps <= 7)]
    return np.round(step * np.arange(longest // step + 1), 12)
