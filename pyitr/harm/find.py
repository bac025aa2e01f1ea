"""`find_harm`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import call_arguments, whole_number
from pyitr._data.columns import Floats
from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, declared
from pyitr._data.roles import Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._run import start_work
from pyitr._stats.resampling import MAX_RESAMPLES
from pyitr._trial.trial import Estimation, Trial, prepare_trial
from pyitr.harm._analysis import Options, analyse, refuse_early
from pyitr.harm._measures import measure_of, offered_scales
from pyitr.harm._model.basis import check_candidates
from pyitr.harm._reading import read_counts, read_harm_patients
from pyitr.harm.result import HarmResult


@documented
def find_harm(
    data: pd.DataFrame,
    *,
    outcome: Hashable,
    covariates: Names,
    better: str,
    threshold: float,
    scale: str | None = None,
    treatment: Hashable | None = None,
    control: Any = None,
    totals: Hashable | None = None,
    exposure: Hashable | None = None,
    event: Hashable | None = None,
    censored: Hashable | None = None,
    competing: Any = None,
    strata: Names = (),
    cluster: Names | None = None,
    weights: Hashable | None = None,
    adjust: Names = (),
    propensity: Any = "estimate",
    missing: str = "weight",
    overlap: float = 0.01,
    interactions: bool | Sequence[Any] | None = None,
    select: bool = False,
    resamples: int = 2000,
    firth: bool = True,
    positive: Any = None,
    negative: Any = None,
    id: Hashable | None = None,
    nominal: Names = (),
    na: Missing = None,
    as_is: Names = (),
    labels: Mapping[Hashable, str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> HarmResult:
    """Test whether a drug harms any group of patients, and find who is at risk.

    The verdict allows for every group that was looked at. A patient is flagged at risk if, in at
    least half of the bootstrap resamples, the effect for such a patient is at or past `threshold`:
    the bagged individual treatment effect. Flags favour sensitivity, and are leads.

    Parameters
    ----------
    data
        A table with a row per patient or, with `totals` or `exposure`, a row per group of patients.
    covariates
        Baseline columns that may mark who is at risk.
    threshold
        The smallest harm that matters, in the units of `scale` turned so that larger is worse.
        An odds ratio of 1.2 is always 20% higher odds of the bad outcome.
    scale
        By default "odds_ratio" for a yes/no or ordered outcome, "hazard_ratio" for a time,
        "rate_ratio" with `exposure`, and else "mean_difference". Also "risk_ratio",
        "risk_difference" and "mean_ratio". Without `treatment`, "risk" or "mean".
    treatment
        The column of arms. Each is compared with `control`. Leave it out for a single-arm study.
    totals
        For published counts, the column of patients in each row. `outcome` then counts events.
    interactions
        Products of covariates, such as ["ckd:diabetes"]. True is all of them (all pairs if a
        covariate is continuous) and False is none. By default, all if the covariates are
        categories that make at most 24 cells. Every term always interacts with the arm.
    select
        Choose among many covariates by forward selection, repeated inside each resample.
    resamples
        The number of bootstrap resamples that vote.
    firth
        Use Firth's penalty, which keeps estimates finite where a group has no events. False is
        plain maximum likelihood. Means are never penalised.

    Returns
    -------
    HarmResult
        With `.p_harm`, `.table`, `.overall`, `.patients`, `.coefficients`, `.false_flag_rate`,
        `.predict` and `.evaluate`.

    Examples
    --------
    >>> result = pyitr.find_harm(
    ...     pyitr.simulate.contrast_media_trial(), outcome="nephropathy", better="lower",
    ...     treatment="medium", control="IOCM", covariates=["ckd"], threshold=2,
    ... )
    >>> result.finding, result.table["status"].tolist()[1]
    ('supported', 'at risk')
    """
    arguments = call_arguments(locals())
    data = declared(data, na, as_is)
    estimation, roles = Estimation.of(arguments), Roles.of(arguments)
    options = Options(
        interactions=interactions,
        select=_switch("select", select),
        firth=_switch("firth", firth),
        resamples=whole_number("resamples", resamples, 1, MAX_RESAMPLES),
        seed=estimation.seed,
        grouped=totals is not None,
    )
    if treatment is None and (roles.adjust or roles.design.strata or control is not None):
        raise InputError(
            "adjust=, strata= and control= are for comparing arms, and a single-arm study has none "
            "to compare. Leave them out, and name in covariates= what the risk depends on."
        )
    check_candidates(len(arguments["covariates"]))
    if totals is None:
        patients, sizes = read_harm_patients(data, roles, scale), None
    else:
        patients, sizes = read_counts(data, roles, totals, scale)
    if treatment is None and scale is None:
        scale = "risk" if patients.outcome.kind == "binary" else "mean"
    scales = offered_scales(scale, treatment is not None, options.grouped)
    refuse_early(patients, options.select)
    with start_work("Resampling", threads, progress) as work:
        trial = prepare_trial(
            data,
            patients,
            replace(estimation, scale=scale),
            work.stage(0, 0).progress,
            scales=scales,
        )
        control = None if treatment is None else trial.arms.labels[0]
        settings = plain_settings(arguments, control=control, scale=trial.scale.name)
        result = analyse(trial, measure_of(trial.endpoint, threshold), options, settings, work)
    return result if sizes is None else _counting_patients(result, trial, sizes)


def _counting_patients(result: HarmResult, trial: Trial, sizes: Floats) -> HarmResult:
    """A table of counts describes no patient's baseline, and a row without a total counts once."""
    sample, seen = trial.sample, trial.seen
    events, n = sample.copies[seen] @ sample.outcome.values[seen], round(sample.copies.sum())
    rows = len(np.unique(trial.patients.rows))
    study = replace(
        result._study,
        sizes=tuple(round(it) for it in sample.patients.tolist()),
        endpoint_words=f"Endpoint: {result._study.endpoint}. By the counts in {rows:,} rows, there "
        f"are {events:,.0f} events among {sample.copies[seen].sum():,.0f} patients.",
        covariates=0,
        missing=(),
        baseline=(),
    )
    excluded = trial.patients.exclusions.table(np.nan_to_num(sizes, nan=1))
    return replace(result, n=n, excluded=excluded, _study=study)


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name}={value!r} is not valid. Give True or False.")
    return bool(value)
