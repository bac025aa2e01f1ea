"""`find_harm`."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, whole_number
from pyitr._data.covariates import Names
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._run import read_seed, start_work
from pyitr.harm._analysis import Options, analyse
from pyitr.harm._limits import MAX_RESAMPLES
from pyitr.harm._model.basis import check_candidates
from pyitr.harm._reading import read_rows
from pyitr.harm._scales import choose_scale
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
    cluster: Hashable | None = None,
    weights: Hashable | None = None,
    adjust: Names = (),
    propensity: Any = "estimate",
    interactions: bool | Sequence[Any] | None = None,
    select: bool = False,
    resamples: int = 2000,
    firth: bool = True,
    positive: Any = None,
    id: Hashable | None = None,
    nominal: Names = (),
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
    covariates, adjust, nominal = as_list(covariates), as_list(adjust), as_list(nominal)
    options = Options(
        propensity=propensity,
        interactions=interactions,
        select=_switch("select", select),
        firth=_switch("firth", firth),
        resamples=whole_number("resamples", resamples, 1, MAX_RESAMPLES),
        seed=read_seed(seed),
    )
    if treatment is None and (adjust or as_list(strata) or control is not None):
        raise InputError(
            "adjust=, strata= and control= are for comparing arms, and a single-arm study has none "
            "to compare. Leave them out, and name in covariates= what the risk depends on."
        )
    check_candidates(len(covariates))
    roles = Roles(
        outcome=OutcomeRoles(outcome, event, censored, competing, exposure, positive),
        treatment=treatment,
        control=control,
        covariates=covariates,
        adjust=adjust,
        nominal=nominal,
        design=DesignRoles(as_list(strata), cluster, weights),
        id=id,
        labels=labels,
    )
    rows = read_rows(data, roles, totals, scale)
    measure = choose_scale(
        scale, rows.patients.outcome, better, threshold, treatment is not None, totals is not None
    )
    settings: dict[str, Any]
    settings = {"outcome": outcome, "covariates": covariates, "better": better}
    settings |= {"threshold": threshold, "scale": measure.name, "treatment": treatment}
    settings |= {"control": control, "totals": totals, "exposure": exposure, "event": event}
    settings |= {"censored": censored, "competing": competing, **vars(roles.design)}
    settings |= {"adjust": adjust, **vars(options), "positive": positive, "id": id}
    settings |= {"nominal": nominal, "labels": labels}
    with start_work("Resampling", threads, progress) as work:
        return analyse(data, rows, measure, options, plain_settings(settings), work)


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name}={value!r} is not valid. Give True or False.")
    return bool(value)
