"""The study report's forest plot: the effect in subgroups that were fixed in advance."""

from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing
from pyitr._data.columns import Floats, Integers, Label, Mask
from pyitr._data.covariates import Names
from pyitr._data.outcomes import direction
from pyitr._data.patients import read_patients
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._output.study import Study
from pyitr._run import Work, read_seed, start_work
from pyitr._stats.levels import Z
from pyitr._stats.scales import (
    Effect,
    Sample,
    Scale,
    choose_scale,
    contrast_rows,
    model_sentences,
    shortage,
)
from pyitr.subgroup._compare.estimates import JointEstimates
from pyitr.subgroup._compare.factors import Factor, as_settings, columns_of, divide, read_by
from pyitr.subgroup._compare.multiplicity import adjusted_p
from pyitr.subgroup._compare.result import SubgroupComparison
from pyitr.subgroup._compare.shrinkage import shrunken

Value = TypeVar("Value")

MOST_ROWS = 200
"""Subgroups times arms other than control. The joint law's cost grows as their cube."""
_THREADS_FROM = 20_000
"""Patients. With fewer, the fits spend their time in Python, where threads only wait."""


@documented
def compare_subgroups(
    data: pd.DataFrame,
    *,
    outcome: Hashable,
    treatment: Hashable,
    better: str,
    by: Any,
    control: Label | None = None,
    event: Hashable | None = None,
    censored: Hashable | None = None,
    competing: Any = None,
    exposure: Hashable | None = None,
    positive: Any = None,
    scale: str | None = None,
    horizon: float | None = None,
    adjust: Names = (),
    strata: Names = (),
    cluster: Hashable | None = None,
    weights: Hashable | None = None,
    id: Hashable | None = None,
    nominal: Names = (),
    labels: Mapping[Hashable, str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> SubgroupComparison:
    """Estimate the effect in subgroups that were fixed in advance, and draw their forest plot.

    It gives counts and effects, tests of interaction with and without allowance for their number,
    and shrunken estimates. Patients who lack the outcome are left out and counted.

    Parameters
    ----------
    by
        The subgroups: columns, {column: cuts}, rules as text such as "nodes > 3", or a list of
        those. A column of more than six different numbers is divided at its median unless it has
        cuts. A value equal to a cut is in the lower subgroup, unless the cut is written ">= 65".
        Missing values have a subgroup of their own.

    Examples
    --------
    >>> trial = pyitr.read_trial("example:gbsg2")
    >>> result = pyitr.compare_subgroups(
    ...     trial, outcome="time", event="cens", better="higher", treatment="horTh", control="no",
    ...     by=["menostat", "tgrade", {"age": [50, 60]}, "pnodes > 3"],
    ... )
    >>> result.finding
    'none'
    >>> result.table.loc[:2, ["covariate", "level", "estimate", "lower", "upper"]].round(2)
      covariate level  estimate  lower  upper
    0       all   all      0.69   0.54   0.89
    1  menostat  Post      0.67   0.49   0.90
    2  menostat   Pre      0.69   0.43   1.10
    """
    sign, seed, wanted = direction(better), read_seed(seed), read_by(data, by)
    roles = Roles(
        outcome=OutcomeRoles(outcome, event, censored, competing, exposure, positive),
        treatment=treatment,
        control=control,
        covariates=columns_of(wanted),
        covariates_argument="by",
        adjust=adjust,
        nominal=nominal,
        design=DesignRoles(strata, cluster, weights),
        id=id,
        labels=labels,
    )
    patients = read_patients(data, roles)
    patients = patients.leave_out(~patients.outcome.seen, "missing outcome")
    arms = patients.arms
    if empty := [arm for arm, count in zip(arms.labels, arms.counts(), strict=True) if not count]:
        raise InputError(f"Arm {listing(empty)} of {arms.name!r} has no outcomes. Remove its rows.")
    chosen, sample = choose_scale(scale, patients.outcome, horizon, arms), Sample.of(patients)
    divisions = [divide(item, data, patients) for item in wanted]
    factors = tuple(factor for factor, _ in divisions)
    _check_size(factors, len(arms.labels) - 1)
    with start_work("Comparing subgroups", threads, progress) as work:
        table = _table(chosen, sample, divisions, seed, work)
    settings = {
        "outcome": outcome,
        "treatment": treatment,
        "better": better,
        "by": as_settings(wanted),
        "control": arms.labels[0],
        "event": event,
        "censored": censored,
        "competing": competing,
        "exposure": exposure,
        "positive": positive,
        "scale": chosen.name,
        "horizon": horizon,
        "adjust": as_list(adjust),
        "strata": as_list(strata),
        "cluster": cluster,
        "weights": weights,
        "id": id,
        "nominal": as_list(nominal),
        "labels": labels,
        "seed": seed,
    }
    return SubgroupComparison(
        n=patients.n,
        excluded=patients.exclusions.table(),
        settings=plain_settings(settings),
        table=table,
        _study=Study.of(patients),
        _scale=chosen,
        _factors=factors,
        _control=arms.labels[0],
        _direction=sign,
        _shortage=shortage(sample),
        _model=model_sentences(chosen, sample, patients.naming, patients.adjust.names),
    )


def _check_size(factors: tuple[Factor, ...], arms: int) -> None:
    count = sum(len(factor.levels) for factor in factors)
    if count * arms > MOST_ROWS:
        widest = max(factors, key=lambda factor: len(factor.levels))
        raise InputError(
            f"by= gives {count:,} subgroups ({len(widest.levels):,} from {widest.name!r}), and the "
            f"limit with {arms + 1} arms is {MOST_ROWS // arms}. Group levels or name fewer "
            "columns; find_subgroup searches among many."
        )


@dataclass(frozen=True)
class _Subgroup:
    rows: list[dict[str, Any]]
    effects: list[Effect]
    influence: Floats
    """Its own patients by arms."""


def _fit(scale: Scale, sample: Sample, members: Mask) -> _Subgroup:
    part = sample.take(members)
    found = scale.coefficients(part, influence=True)
    assert found.influence is not None
    effects = scale.as_effects(found)
    return _Subgroup(contrast_rows(scale, part, effects), effects, found.influence)


def _table(
    scale: Scale, sample: Sample, divisions: list[tuple[Factor, Integers]], seed: int, work: Work
) -> pd.DataFrame:
    names: list[tuple[Hashable, Label]] = [("all", "all")]
    members, places, tested, groups = [np.ones(sample.n, np.bool_)], [], [], []
    for factor, codes in divisions:
        known = len(factor.levels) - factor.has_gaps
        places.append(len(names) + np.arange(len(factor.levels)))
        tested.append(places[-1][:known])
        groups.append(np.where(codes < known, codes, -1))
        names += [(factor.name, level) for level in factor.levels]
        members += [codes == at for at in range(len(factor.levels))]

    fits = _each(partial(_fit, scale, sample), members, sample.n, work.stage(0, 0.5))
    tests = _each(partial(scale.interaction_test, sample), groups, sample.n, work.stage(0.5, 1))
    p, cautious_p = np.array(tests).T
    estimates = _joint(scale, sample, fits, np.array(members), places)
    arms, sizes = len(estimates.values), [1, *map(len, places)]
    shrunk = np.array([shrunken(estimates, arm, sample, scale.is_ratio) for arm in range(arms)])
    mean, lower, upper = scale.natural(shrunk.transpose(1, 2, 0).reshape(3, -1))

    def by_row(by_factor: Floats) -> Floats:
        return np.append(np.nan, by_factor).repeat(sizes).repeat(arms)

    rows = [row for fit in fits for row in fit.rows]
    contrasts = {name: [row[name] for row in rows] for name in rows[0]}
    leading = list(contrasts)[: list(contrasts).index("p") + 1]
    return pd.DataFrame(
        {
            "covariate": pd.array([it[0] for it in names for _ in range(arms)], dtype=object),
            "level": pd.array([it[1] for it in names for _ in range(arms)], dtype=object),
            **{name: contrasts.pop(name) for name in leading},
            "shrunk": mean,
            "shrunk_lower": lower,
            "shrunk_upper": upper,
            "p_interaction": by_row(p),
            "p_adjusted": by_row(adjusted_p(cautious_p, estimates, tested, seed)),
            **contrasts,
        }
    )


def _joint(
    scale: Scale, sample: Sample, fits: list[_Subgroup], members: Mask, places: list[Integers]
) -> JointEstimates:
    values = np.array([[effect.link for effect in fit.effects] for fit in fits]).T
    # The error that would give the same interval with a normal quantile in place of t.
    errors = np.array([[it.se * it.quantile / Z for it in fit.effects] for fit in fits]).T
    influence = np.zeros((*values.shape, sample.n))
    for at, fit in enumerate(fits):
        influence[:, at, members[at]] = fit.influence.T
    return JointEstimates.of(members, places, values, errors, influence, scale.units(sample))


def _each(
    function: Callable[[Any], Value], items: list[Any], patients: int, work: Work
) -> list[Value]:
    found = []
    with ThreadPoolExecutor(work.threads) as pool:
        for value in (pool.map if patients >= _THREADS_FROM else map)(function, items):
            found.append(value)
            work.progress(len(found) / len(items))
    return found
