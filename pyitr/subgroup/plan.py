"""`plan_trial`: the size of the trial that would confirm a subgroup."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pyitr._data.arguments import call_arguments, number
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._output.versions import current_versions
from pyitr._stats.levels import critical_value
from pyitr._stats.sample_size import Sizing, sizing_for
from pyitr._stats.scales import Scale
from pyitr.subgroup.result import SubgroupResult, TrialPlan

_COLUMNS = ["effect", "events", "randomised", "screened", "assurance"]


@documented
def plan_trial(
    result: SubgroupResult,
    *,
    power: float = 0.9,
    alpha: float = 0.025,
    ratio: float = 1,
    effect: float | None = None,
) -> TrialPlan:
    """Size a confirming trial: in the subgroup alone (enriched), and in all comers.

    The next trial is taken to have this one's kind of patients, follow-up and design.

    Parameters
    ----------
    result
        A result of `find_subgroup`.
    power
        The chance of success if the effect is as planned.
    alpha
        The one-sided level of the trial's test.
    ratio
        Treated patients for each control.
    effect
        The effect in the subgroup to plan for, on the result's scale. By default its corrected
        estimate, which allows for the search.

    Returns
    -------
    TrialPlan
        With `designs` and `apparent`.

    Examples
    --------
    >>> trial = pyitr.read_trial("example:gbsg2")
    >>> result = pyitr.find_subgroup(trial, outcome="time", event="cens", better="higher",
    ...     treatment="horTh", control="no", covariates=["age", "estrec"])
    >>> int(pyitr.plan_trial(result, effect=0.658).designs.loc["enriched", "events"])
    240
    """
    settings = plain_settings(call_arguments(locals()))
    if not isinstance(result, SubgroupResult):
        raise InputError(
            f"result has the type {type(result).__name__}. Pass a result of find_subgroup."
        )
    scale, rows = result._trial.scale, result._enriched
    if rows is None:
        raise InputError(
            "This result holds no estimates that are corrected for the search. Run find_subgroup "
            "again, and plan from the new result."
        )
    if effect is None and result.gain is None:
        raise InputError(
            "With resamples=0 the subgroup's effect is not corrected for the search. Run "
            "find_subgroup with resamples, or state the effect to plan for with effect=."
        )
    alpha = number("alpha", alpha, 1e-9, 0.25)
    z_alpha, z_power = (
        critical_value(alpha),
        critical_value(1 - number("power", power, 0.5, 0.9999)),
    )
    ratio, sign = number("ratio", ratio, 0.05, 20), scale.benefit_sign(result._trial.sign)
    everyone, subgroup = rows.to_dict("records")
    if not subgroup["se"] > 0 or subgroup["events"] + subgroup["events_control"] == 0:
        raise InputError(
            "The effect in the subgroup could not be estimated, so no trial can be planned on it. "
            "Raise min_share= or min_per_arm= in find_subgroup."
        )

    def design(row: Mapping[Any, Any], link: float, apparent: bool = False) -> list[float]:
        believed = row["estimate" if apparent or math.isnan(row["corrected"]) else "corrected"]
        clustered = result.settings["cluster"] is not None
        sizing = sizing_for(scale, row, float(scale.link(believed)), clustered)
        size = _size(sizing, link if sign * link > 0 else 0, z_alpha, z_power, ratio)
        # O'Hagan, Stevens and Campbell (2005): the power, averaged over the corrected estimate's
        # normal law. The new trial's standard error is the planned effect over z_alpha + z_power.
        error = abs(link) / (z_alpha + z_power)
        margin = sign * scale.link(row["corrected"]) - z_alpha * error
        assurance = ndtr(margin / math.hypot(error, row["se"])) if sign * link > 0 else np.nan
        return [scale.natural(link), *size, np.ceil(size[1] / row["share"] - 1e-9), assurance]

    planned, overall = scale.link(subgroup["corrected"]), scale.link(everyone["estimate"])
    if effect is not None:
        planned = _read_effect(effect, scale, sign)
        # The others keep the effect that they are believed to have.
        believed = subgroup["estimate" if result.gain is None else "corrected"]
        overall += subgroup["share"] * (planned - scale.link(believed))
    designs = {"enriched": design(subgroup, planned), "all_comers": design(everyone, overall)}
    return TrialPlan(
        n=result.n,
        excluded=result.excluded,
        settings=settings,
        designs=_table(designs),
        apparent=_table({"enriched": design(subgroup, scale.link(subgroup["estimate"]), True)}),
        _study=replace(result._study, baseline=(), versions=current_versions()),
        _finding=result.finding,
        _rule=result.rule,
        _arms=(subgroup["arm"], result._trial.arms[0]),
        _scale=scale,
        _estimates=rows,
        _method=sizing_for(scale, subgroup, 0.0, result.settings["cluster"] is not None).method,
    )


def _size(
    sizing: Sizing, link: float, z_alpha: float, z_power: float, ratio: float
) -> tuple[float, float]:
    """Events and patients, rounded up. Each arm has a whole number."""
    if link == 0:
        return np.inf, np.inf
    events, patients = sizing.needed(link, z_alpha, z_power, ratio)
    controls = np.ceil(patients / (1 + ratio))
    return np.ceil(events), controls + np.ceil(controls * ratio)


def _read_effect(effect: Any, scale: Scale, sign: int) -> float:
    value = number("effect", effect)
    if (scale.is_ratio and value <= 0) or sign * scale.link(value) <= 0:
        side = "above" if sign > 0 else "between 0 and" if scale.is_ratio else "below"
        raise InputError(
            f"effect={effect!r} is no benefit. Give the {scale.words} of the arm against control, "
            f"{side} {scale.no_effect:g}."
        )
    return float(scale.link(value))


def _table(rows: Mapping[str, list[float]]) -> pd.DataFrame:
    index = pd.Index(list(rows), name="design")
    return pd.DataFrame(list(rows.values()), index, _COLUMNS, dtype=float)
