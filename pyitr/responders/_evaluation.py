"""The check of a score against survival: on unseen patients, or cross-fitted on its own."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, Mask, commonest_first, labels, numbers
from pyitr._data.covariates import Covariates, read_covariates
from pyitr._data.declared import column
from pyitr._data.matrix import ModelMatrix
from pyitr._data.naming import Naming
from pyitr._data.overlap import Roster, SharedPatients
from pyitr._data.patients import Patients, read_patients
from pyitr._data.roles import Roles
from pyitr._data.times import as_observed
from pyitr._errors import InputError
from pyitr._output.study import Study
from pyitr._run import Work
from pyitr._stats.survival import log_rank
from pyitr._trial.order import Membership, in_canonical_order
from pyitr.responders._cutoffs import STANDARD_CUTOFF, Sweep, agreement
from pyitr.responders._evaluation_result import GROUPS, ResponderEvaluation
from pyitr.responders._learning import FEWEST_TO_JUDGE, Recipe, cross_fit
from pyitr.responders._response import Response
from pyitr.responders._scoring import Predictors, Scorecard, term_in_words
from pyitr.responders._survival import AdjustedRatio, LandmarkCohort
from pyitr.responders.scans import scan_time_column

_RULES = pd.Index(["cross-validated", "standard"], name="rule")


@dataclass(frozen=True)
class Score:
    """What an evaluation needs of a `ResponderResult`."""

    card: Scorecard
    response: Response
    roster: Roster | None
    n: int
    settings: Mapping[str, Any]
    naming: Naming


def evaluate(
    score: Score, test: pd.DataFrame, roles: Roles, settings: dict[str, Any], work: Work
) -> ResponderEvaluation:
    """See `ResponderResult.evaluate`."""
    card, everyone = score.card, read_patients(test, roles)
    landmark = as_observed(settings["landmark"], everyone.outcome.values)
    naming = replace(everyone.naming, labels={**score.naming.labels, **everyone.naming.labels})
    measured, responded = card.terms.read(test), score.response.read(test)
    matrix, trials = card.terms.matrix(measured), _trials(test, score.settings["trial"])
    probability, cutoffs = card.probability(matrix), np.full(len(test), card.cutoff)
    ordered = in_canonical_order(replace(everyone, covariates=measured))
    everyone = replace(ordered, covariates=ordered.covariates.only([]), naming=naming)
    patients = _at_risk(everyone, landmark)
    _check_landmark(test, card.terms, landmark, patients.exclusions.kept)

    seen = _to_cross_fit(score, test, _overlap(score, test, matrix, responded, trials), responded)
    if len(seen):
        rows, by_trial = ordered.rows, Membership(trials[ordered.rows] + 1)
        rows = in_canonical_order(ordered, numbers=[responded[rows]], memberships=[by_trial]).rows
        seen = rows[np.isin(rows, seen)]
        probability[seen], cutoffs[seen] = cross_fit(
            card.encoding.columns(matrix[seen]),
            responded[seen],
            commonest_first(trials[seen])[0],
            Recipe.read(score.settings),
            work,
        )
    calls = [probability > cutoffs, probability > STANDARD_CUTOFF]

    components = card.encoding.component_scores(matrix[patients.rows])
    cohort = _cohort(test, patients, landmark, components, settings["adjust_components"])
    at_risk = [called[patients.rows] for called in calls]
    groups = {
        (rule, group): cohort.describe(rows)
        for rule, called in zip(_RULES, at_risk, strict=True)
        for group, rows in zip(GROUPS, (called, ~called), strict=True)
    }
    cox, aft = ([cohort.compare(it, model) for it in at_risk] for model in ("cox", settings["aft"]))
    return ResponderEvaluation(
        n=patients.n,
        excluded=patients.exclusions.table(),
        settings=settings,
        metrics=_metrics(probability, responded, calls, card.cutoff),
        medians=pd.DataFrame(
            [row for row, _ in groups.values()],
            pd.MultiIndex.from_tuples(groups, names=["rule", "group"]),
        ).reset_index(),
        cox=pd.DataFrame([it.responders for it in cox], _RULES),
        aft=pd.DataFrame([it.responders for it in aft], _RULES),
        cox_terms=_every_term(cox, "hazard_ratio"),
        aft_terms=_every_term(aft, "time_ratio"),
        log_rank=pd.Series(
            [log_rank(cohort.time, cohort.event, it).p for it in at_risk], _RULES, name="p"
        ),
        cross_fitted=len(seen),
        _study=Study.of(patients),
        _card=card,
        _response=score.response.in_words(),
        _curves=tuple(curve for _, curve in groups.values()),
        _terms=cohort.terms,
        _notes=card.terms.unscanned_note(measured) + _unseen_levels(test, card.terms, measured),
    )


def _at_risk(patients: Patients, landmark: float) -> Patients:
    patients = patients.leave_out(~patients.outcome.seen, "missing time or event")
    outcome = patients.outcome
    assert outcome.event is not None
    if not np.any(outcome.values > landmark):
        raise InputError(
            f"No patient is still at risk after landmark={landmark:g}. Give it in the unit of "
            f"column {outcome.name!r}."
        )
    early = (outcome.values <= landmark) & outcome.event
    patients = patients.leave_out(early, "event by the landmark")
    return patients.leave_out(patients.outcome.values <= landmark, "censored by the landmark")


def _overlap(
    score: Score, test: pd.DataFrame, matrix: Floats, responded: Floats, trials: Integers
) -> SharedPatients | None:
    """The very table is known by its means, which a saved result has too."""
    known, encoding = ~np.isnan(responded), score.card.encoding
    for rows in (known & (trials >= 0), known, np.ones_like(known)):
        if rows.sum() == score.n and np.allclose(
            encoding.columns(matrix[rows]).mean(0), 0, atol=1e-6
        ):
            return SharedPatients(score.n, rows)
    return score.roster.overlap(test) if score.roster else None


def _to_cross_fit(
    score: Score, test: pd.DataFrame, overlap: SharedPatients | None, responded: Floats
) -> Integers:
    """The rows of the training patients. Refuses them if they cannot be cross-fitted."""
    if overlap is None:
        return np.zeros(0, np.intp)
    obstacle = "A score that was saved, or made in R, does not know which they are"
    if overlap.rows is not None:
        responders, others = (int(np.sum(responded[overlap.rows] == it)) for it in (1, 0))
        if min(responders, others) >= FEWEST_TO_JUDGE:
            return np.flatnonzero(overlap.rows)
        obstacle = (
            f"To learn it again without each takes {FEWEST_TO_JUDGE} responders and "
            f"{FEWEST_TO_JUDGE} non-responders among them, and there are {responders} and {others}"
        )
    remedy = "Evaluate on patients that it has not seen"
    if score.response.name not in test.columns:
        remedy = f"Add the column {score.response.name!r}"
    elif overlap.rows is None:
        remedy = "Pass the whole table that it was learned from, unchanged, or only new patients"
    elif overlap.count < score.n:
        remedy = "Pass all the patients that it was learned from, or none of them"
    raise InputError(
        f"The score was learned from {overlap.in_words(test)}, so it would flatter itself on "
        f"them. {obstacle}. {remedy}."
    )


def _trials(test: pd.DataFrame, name: Hashable | None) -> np.ndarray:
    if name is None or name not in test.columns:
        return np.zeros(len(test), np.intp)
    return labels(column(test, name, "trial"))[0]


def _cohort(
    test: pd.DataFrame, patients: Patients, landmark: float, components: Floats, with_them: bool
) -> LandmarkCohort:
    # The accelerated failure time model has no strata, so many sites are terms like any others.
    sites = patients.design.strata_names
    others = patients.adjust + read_covariates(test, sites, sites, "adjust").take(patients.rows)
    design = ModelMatrix.learn(others)
    names = []
    for term in design.terms:
        spec, values = others.specs[term.covariate], others.columns[term.covariate]
        against = f" vs {spec.levels[int(np.nanmin(values))]}" if term.kind == "level" else ""
        names.append(term_in_words(term, patients.naming(spec.name), others.specs) + against)
    adjusters = design.matrix(others)
    if with_them:
        adjusters = np.hstack([adjusters, components])
        names += [f"Component {at + 1} of tumour change" for at in range(components.shape[1])]
    assert patients.outcome.event is not None
    return LandmarkCohort.of(
        patients.outcome.values - landmark, patients.outcome.event, adjusters, names
    )


def _every_term(models: list[AdjustedRatio], ratio: str) -> pd.DataFrame:
    rows = [
        {"rule": rule} | it for rule, one in zip(_RULES, models, strict=True) for it in one.terms
    ]
    return _term_table(rows, ratio)


def _term_table(rows: list[dict[str, Any]], ratio: str) -> pd.DataFrame:
    columns = ["rule", "term", "coefficient", "se", ratio, "lower", "upper", "p", "p_wald"]
    return pd.DataFrame(rows, columns=columns)


def _metrics(
    probability: Floats, responded: Floats, calls: list[Mask], cutoff: float
) -> pd.DataFrame:
    known = ~np.isnan(responded)
    probability, responded = probability[known], responded[known]
    both_kinds = 0 < responded.sum() < len(responded)
    shared = {
        "auc": Sweep.of(probability, responded).auc if both_kinds else np.nan,
        "brier": np.mean((probability - responded) ** 2) if known.any() else np.nan,
    }
    rows = [
        {"cutoff": value, "n": len(responded)} | agreement(called[known], responded) | shared
        for value, called in zip((cutoff, STANDARD_CUTOFF), calls, strict=True)
    ]
    return pd.DataFrame(rows, _RULES)


def _check_landmark(test: pd.DataFrame, terms: Predictors, landmark: float, at_risk: Mask) -> None:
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


def _unseen_levels(test: pd.DataFrame, terms: Predictors, patients: Covariates) -> tuple[str, ...]:
    notes = []
    for spec, values in zip(terms.specs, patients.columns, strict=False):
        if spec.kind != "numeric":
            unseen = np.sum(np.isnan(values) & (labels(spec.column(test))[0] >= 0))
            if unseen:
                notes.append(
                    f"{unseen:,} patient(s) have a level of {spec.name!r} that the training data "
                    "did not, and are scored as if it were missing."
                )
    return tuple(notes)
