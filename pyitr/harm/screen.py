"""`screen_harms`."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import call_arguments, distinct_roles, gather, one_of, whole_number
from pyitr._data.columns import Floats, check_table
from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, column, declared_in_both
from pyitr._data.missing_codes import amounts
from pyitr._data.naming import read_naming
from pyitr._data.outcomes import Outcome
from pyitr._data.patients import Patients, read_patients
from pyitr._data.roles import OutcomeRoles, Roles
from pyitr._data.times import without_round_off
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._output.study import Study
from pyitr._run import start_work
from pyitr._stats.resampling import MAX_RESAMPLES
from pyitr._stats.scales.shortage import cluster_shortage
from pyitr._trial.refusals import require_patients
from pyitr._trial.summary import model_sentence
from pyitr._trial.trial import Estimation, prepare_trial
from pyitr.harm._screen.events import ANY_EVENT, EventRoles, read_incidence
from pyitr.harm._screen.result import HarmScreen
from pyitr.harm._screen.tables import LEAST_EVENTS, run_screen

_LEAST_PERMUTATIONS = 99  # with fewer, the smallest p-value is too near the level
_MOST_COVARIATES = 100
_SCALES = ("odds_ratio", "risk_ratio", "risk_difference", "rate_ratio")


@documented
def screen_harms(
    patients: pd.DataFrame,
    events: pd.DataFrame,
    *,
    id: Hashable,
    treatment: Hashable,
    control: Any = None,
    term: Hashable,
    group: Hashable | None = None,
    covariates: Names = (),
    scale: str | None = None,
    exposure: Hashable | None = None,
    strata: Names = (),
    cluster: Names | None = None,
    weights: Hashable | None = None,
    resamples: int = 10_000,
    nominal: Names = (),
    na: Missing = None,
    as_is: Names = (),
    labels: Mapping[Hashable, str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> HarmScreen:
    """Screen every adverse event of a randomised trial, and say which excesses are real.

    Each patient counts once for a term. Permuting the patients holds the chance of any false
    signal at 5%, over all terms, arms and subgroups.

    Parameters
    ----------
    patients
        A table with a row for every patient, with or without an event, such as ADSL. The arms,
        covariates and design are read from it.
    events
        A table with a row per adverse event, such as ADAE. If it has a column TRTEMFL, only the
        rows marked "Y" are screened, and the others are counted.
    id
        The column that names the patient, in both tables.
    term
        The column of `events` that names the event, such as AEDECOD.
    group
        The column of `events` that terms roll up to, such as AEBODSYS.
    covariates
        Baseline columns that may mark who is harmed. Their levels or thirds are the subgroups.
    scale
        "odds_ratio" (the default), "risk_ratio" or "risk_difference"; with `exposure`,
        "rate_ratio".
    exposure
        The column of each patient's time at risk, such as TRTDUR.
    resamples
        The number of permutations.

    Returns
    -------
    HarmScreen
        With `.table`, `.groups`, `.subgroups` and `.p_harm`.

    Examples
    --------
    >>> patients, events = pyitr.simulate.safety_database()
    >>> screen = pyitr.screen_harms(
    ...     patients, events, id="patient", treatment="arm", control="Placebo",
    ...     term="term", group="organ_class", covariates=["sex", "age"],
    ... )
    >>> screen.table.loc[screen.table["signal"], "term"].tolist()
    ['Rash', 'Dizziness']
    """
    arguments = call_arguments(locals())
    check_table(patients, "patients")
    check_table(events, "events")
    patients, events = declared_in_both(patients, events, na, as_is)
    scale = _scale_name(scale, exposure)
    resamples = whole_number("resamples", resamples, _LEAST_PERMUTATIONS, MAX_RESAMPLES)
    estimation = Estimation.of(arguments, better="lower", scale=scale, propensity="randomized")
    covariates = arguments["covariates"]
    if len(covariates) > _MOST_COVARIATES:
        raise InputError(
            f"There are {len(covariates):,} covariates and the limit is {_MOST_COVARIATES}. Name "
            "those that could plausibly mark who is harmed."
        )
    for argument, name in (("id", id), ("treatment", treatment)):
        column(patients, name, argument)
    distinct_roles(id=id, term=term, group=group)
    distinct_roles(id=id, treatment=treatment, exposure=exposure, covariates=covariates)
    at_risk, time = _at_risk(patients, Roles.of(arguments, None), exposure)
    incidence = read_incidence(patients, events, gather(EventRoles, arguments), at_risk.rows)
    any_event = Outcome(
        ANY_EVENT,
        "binary" if time is None else "count",
        incidence.had[[-1]].toarray()[0],
        exposure=time,
    )
    with start_work("Permuting", threads, progress) as work:
        trial = prepare_trial(
            patients,
            at_risk.with_outcome(any_event),
            estimation,
            memberships=[incidence.membership()],
        )
        incidence = incidence.take(np.searchsorted(at_risk.rows, trial.patients.rows))
        found = run_screen(trial, incidence, resamples, estimation.seed, work)

    shortage = cluster_shortage(trial.sample)
    obstacle = shortage and f"there are {shortage}"
    if any_event.values.sum() < LEAST_EVENTS:
        obstacle = f"fewer than {LEAST_EVENTS} patients had any event"
    tables = (found.terms, found.groups, found.subgroups)
    if obstacle:
        for table in tables[:2]:
            table["signal"], table["in_whom"] = False, ""
    return HarmScreen(
        n=trial.n,
        excluded=trial.patients.exclusions.table(),
        settings=plain_settings(arguments, control=trial.arms.labels[0], scale=scale),
        table=found.terms,
        groups=found.groups,
        subgroups=found.subgroups,
        p_harm=float(np.nanmin(np.concatenate([table["p_adjusted"] for table in tables]))),
        _scale=trial.scale,
        _model=model_sentence(trial),
        _counts=incidence.counts,
        _tests=found.tests,
        _obstacle=obstacle,
        _study=_study(trial.patients.with_outcome(None), events),
    )


def _study(patients: Patients, events: pd.DataFrame) -> Study:
    """Its source names both tables."""
    sources = (patients.naming.source, read_naming(events, Roles()).source)
    naming = replace(patients.naming, source="; ".join(filter(None, sources)))
    return Study.of(replace(patients, naming=naming))


def _scale_name(scale: str | None, exposure: Hashable | None) -> str:
    usual = "odds_ratio" if exposure is None else "rate_ratio"
    name = usual if scale is None else one_of("scale", scale, _SCALES)
    if (name == "rate_ratio") != (exposure is not None):
        raise InputError(
            'scale="rate_ratio" and exposure= go together: name the column of time at risk in '
            "exposure= and leave scale= out, or use another scale without exposure=."
        )
    return name


def _at_risk(
    data: pd.DataFrame, roles: Roles, exposure: Hashable | None
) -> tuple[Patients, Floats | None]:
    """Without those who have no time at risk, and the others' times."""
    patients, time = read_patients(data, roles), None
    if exposure is not None:
        time = without_round_off(amounts(data, exposure, "exposure"))
        if (time < 0).any():
            raise InputError(
                f"Column {exposure!r} has {(time < 0).sum():,} negative time(s). Correct them, or "
                "set them to missing."
            )
        patients = patients.leave_out(np.isnan(time[patients.rows]), "missing time at risk")
        patients = patients.leave_out(time[patients.rows] == 0, "no time at risk")
        time = time[patients.rows]
        named = replace(roles, outcome=OutcomeRoles(exposure))
        patients = replace(patients, naming=read_naming(data, named))
    require_patients(patients.arms, 1, "left to analyse")
    return patients, time
