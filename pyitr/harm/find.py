"""`find_harm`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles, whole_number
from pyitr._data.arms import read_arms
from pyitr._data.columns import check_patients
from pyitr._data.covariates import Names, read_covariates
from pyitr._errors import InputError
from pyitr._output.settings import plain_settings
from pyitr._run import Work, progress_bar, thread_count
from pyitr.harm._basis import MAX_COEFFICIENTS, Cells, Terms, check_entries, choose_basis
from pyitr.harm._confounding import overlap_weights, rescale
from pyitr.harm._estimate import estimate
from pyitr.harm._false_flags import TRIALS, simulate_harmless
from pyitr.harm._fitting import Fitter
from pyitr.harm._groups import make_groups
from pyitr.harm._layout import Layout
from pyitr.harm._resampling import Replicates
from pyitr.harm._scales import Scale, read_scale
from pyitr.harm._tables import coefficient_table, group_table, patient_table
from pyitr.harm._trial import OutcomeColumns, Trial, read_rows
from pyitr.harm.result import HarmResult

MAX_RESAMPLES = 1_000_000


def find_harm(
    data: pd.DataFrame,
    *,
    outcome: Hashable,
    covariates: Names,
    better: str,
    threshold: float,
    scale: str,
    treatment: Hashable | None = None,
    control: Any = None,
    totals: Hashable | None = None,
    exposure: Hashable | None = None,
    event: Hashable | None = None,
    censored: Hashable | None = None,
    adjust: Names = (),
    propensity: Any = "estimate",
    interactions: bool | Sequence[Any] | None = None,
    select: bool = False,
    resamples: int = 2000,
    firth: bool = True,
    positive: Any = None,
    id: Hashable | None = None,
    nominal: Names = (),
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> HarmResult:
    """Find who is at risk of harm, by the bagged individual treatment effect.

    A patient is at risk if, in at least half of the resamples, the treatment's effect for such a
    patient is at or past `threshold`. That favours sensitivity, so the result also says how often
    a harmless drug would be flagged.

    Parameters
    ----------
    data : DataFrame
        A row per patient or, with `totals` or `exposure`, a row per group of patients.
    outcome : str
        The column of the adverse event (0/1, or text with `positive`), of a number of events, of
        a measurement, or of the time to an event.
    covariates : list of str
        Baseline columns that may mark who is at risk.
    better : {"higher", "lower"}
        Which way the outcome is good: "lower" for an adverse event, "higher" for the time to one.
    threshold : float
        The smallest harm that matters, in the units of `scale` turned so that larger is worse.
        An odds ratio of 1.2 is always 20% higher odds of the bad outcome.
    scale : str
        "odds_ratio", "risk_difference", "rate_ratio", "hazard_ratio", "mean_difference" or
        "mean_ratio"; without `treatment`, "risk" or "mean".
    treatment : str, optional
        The column of arms. Each is compared with `control`. Leave it out for a single-arm study.
    control : str or number, optional
        The control arm. Required unless the arms are 0/1 or boolean.
    totals : str, optional
        For published counts, the column of patients in each row. `outcome` then counts events.
    exposure : str, optional
        The column of person-time, for "rate_ratio". By default each patient counts as one unit.
    event : str, optional
        For "hazard_ratio", the column that is 1 for an event and 0 for censoring.
    censored : str, optional
        In place of `event`, a column that is 0 for an event, such as CDISC's CNSR.
    adjust : list of str, optional
        Confounders, or the study in pooled trials. They enter the outcome and propensity models,
        but do not define who is at risk.
    propensity : str, number, dict or classifier, default "estimate"
        "estimate", "randomized", {arm: probability or column}, or a scikit-learn classifier;
        with two arms also a number or column, the chance of treatment.
    interactions : bool or list of str, optional
        Products of covariates, such as ["ckd:diabetes"]. True is all of them (all pairs if a
        covariate is continuous) and False is none. By default, all if the covariates are
        categories that make at most 24 cells. Every term always interacts with the arm.
    select : bool, default False
        Choose among many covariates by forward selection, repeated inside each resample.
    resamples : int, default 2000
        The number of bootstrap resamples that vote.
    firth : bool, default True
        Use Firth's penalty, which keeps estimates finite where a group has no events. False is
        plain maximum likelihood. Means are never penalised.
    positive : str or list of str, optional
        The levels of a text outcome (or of `event` or `censored`) that count as 1.
    id : str, optional
        The patient column. Repeated patients are refused.
    nominal : list of str, optional
        Covariates or confounders whose numbers are really codes.
    seed : int, default 0
        Fixes the resamples.
    threads : int, optional
        By default, all that the process may use. The result does not depend on it.
    progress : bool, optional
        Show a progress bar. By default, only for long work in a terminal.

    Returns
    -------
    HarmResult
        With `.table`, `.patients`, `.coefficients`, `.false_flag_rate`, `.predict` and `.evaluate`.
    """
    arguments = dict(locals())
    check_patients(data, id)
    covariates, adjust, nominal = as_list(covariates), as_list(adjust), as_list(nominal)
    measure = read_scale(scale, better, threshold, treatment is not None)
    resamples = whole_number("resamples", resamples, 1, MAX_RESAMPLES)
    seed, threads = whole_number("seed", seed, 0, 2**32 - 1), thread_count(threads)
    _check_switches(select=select, firth=firth)
    roles = {"outcome": outcome, "totals": totals, "exposure": exposure}
    roles |= {"event": event, "censored": censored}
    distinct_roles(**roles, treatment=treatment, covariates=covariates, adjust=adjust, id=id)
    if treatment is None and (adjust or control is not None):
        raise InputError(
            "adjust= and control= are for comparing arms, and a single-arm study has none to "
            "compare. Leave them out, and name in covariates= what the risk depends on."
        )

    arms = None if treatment is None else read_arms(data, treatment, control)
    where = OutcomeColumns(**roles, positive=positive)
    trial, kept, excluded = read_rows(
        data,
        measure,
        where,
        arms,
        read_covariates(data, covariates, nominal),
        read_covariates(data, adjust, nominal, "adjust"),
    )
    events = where.in_words(data, kept, measure, trial)
    weighting = None
    if arms is not None:
        weights, weighting = overlap_weights(propensity, data, kept, arms, trial, select, seed)
        trial = replace(trial, weight=weights)
    if measure.family == "binomial":
        trial = trial.split_counts()
    trial = trial.merge_alike(survival=measure.family == "cox")

    labels = ("all",) if arms is None else arms.labels
    basis = choose_basis(trial.covariates, trial.patients, interactions, select)
    confounders = Terms.learn(trial.confounders, trial.patients)
    _check_size(measure, trial, len(labels), basis, confounders, select, resamples)
    cell = basis.locate(trial.covariates) if isinstance(basis, Cells) else 0
    strata = np.unique(cell * len(labels) + trial.arm, return_inverse=True)[1]
    trial = rescale(trial, strata)
    layout, x = Layout.learn(trial, len(labels), basis, confounders, shared=select)
    penalised = firth and not measure.of_means
    fitter = Fitter(measure, measure.family, trial, layout, x, penalised, select, threads)

    with progress_bar(progress, "Resampling") as advance:
        work = Work.start(threads, advance)
        found = estimate(fitter, strata, Replicates(resamples, (seed, "votes"), work.stage(0, 0.8)))
        groups = make_groups(basis, trial, layout.terms_in(found.model.chosen))
        trials = Replicates(TRIALS, (seed, "harmless trials"), work.stage(0.8, 1))
        harmless = simulate_harmless(fitter, found, groups, trials)
    table, false_flag_rate = group_table(fitter, found, groups, labels, harmless)
    cells = table if isinstance(basis, Cells) else None
    arm_names = [f"{treatment}[{label}]" for label in labels]
    return HarmResult(
        n=int(trial.patients.sum()),
        excluded=excluded,
        settings=plain_settings(
            arguments | {"covariates": covariates, "adjust": adjust, "nominal": nominal}
        ),
        table=table,
        patients=patient_table(fitter, found.model, cells, labels, harmless),
        coefficients=coefficient_table(fitter, found, basis, confounders, arm_names),
        false_flag_rate=false_flag_rate,
        _arms=labels,
        _basis=basis,
        _model=found.model,
        _weighting=weighting,
        _dispersion=found.dispersion,
        _events=events,
    )


def _check_switches(**switches: Any) -> None:
    for name, value in switches.items():
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name}={value!r} is not valid. Give True or False.")


def _check_size(
    scale: Scale,
    trial: Trial,
    arms: int,
    basis: Cells | Terms,
    confounders: Terms,
    select: bool,
    resamples: int,
) -> None:
    columns = arms * basis.size + confounders.size - 1
    fitted = arms + confounders.size - 1 if select else columns
    patients = int(trial.patients.sum())
    remedy = "Name fewer columns or group their levels" + (
        "" if select else ", or pass select=True"
    )
    if fitted > MAX_COEFFICIENTS:
        raise InputError(
            f"The model has {fitted:,} coefficients and the limit is {MAX_COEFFICIENTS}. {remedy}."
        )
    if fitted > patients and isinstance(basis, Terms) and scale.name != "rate_ratio":
        raise InputError(
            f"The model has {fitted:,} coefficients for {patients} patients. {remedy}."
        )
    check_entries(len(trial.y), "rows", columns)
    check_entries(resamples, "resamples", columns)
