"""The study report's forest plot: the effect in subgroups that were fixed in advance."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from pyitr._data.arguments import call_arguments
from pyitr._data.columns import Label
from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, column, declared
from pyitr._data.patients import read_patients
from pyitr._data.roles import Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._output.trial_result import trial_fields
from pyitr._run import start_work
from pyitr._stats.scales.scale import MOST_GROUPS_AS_TERMS, MOST_SPARSE_GROUPS
from pyitr._trial.contrasts import with_e_values
from pyitr._trial.subgroups import Factor
from pyitr._trial.trial import Estimation, prepare_trial
from pyitr.forest._by import as_settings, columns_of, division_of, listed_columns, read_by
from pyitr.forest._table import forest_table
from pyitr.forest.result import SubgroupComparison

MOST_ROWS = 200
"""Subgroups times arms other than control. The joint law's cost grows as their cube."""
_MANY_LEVELS = (
    f"Unless errors allow for clusters, a factor of more than {MOST_GROUPS_AS_TERMS} levels has a "
    f"robust score test, stratified by level. So has one of more than {MOST_SPARSE_GROUPS} with "
    "few events in each, in place of a likelihood ratio test."
)


@documented
def compare_subgroups(
    data: pd.DataFrame,
    *,
    outcome: Hashable,
    treatment: Hashable,
    better: str,
    by: Any = (),
    covariates: Names = (),
    control: Label | None = None,
    event: Hashable | None = None,
    censored: Hashable | None = None,
    competing: Any = None,
    exposure: Hashable | None = None,
    positive: Any = None,
    negative: Any = None,
    scale: str | None = None,
    horizon: float | None = None,
    adjust: Names = (),
    strata: Names = (),
    cluster: Names | None = None,
    weights: Hashable | None = None,
    propensity: Any = "estimate",
    missing: str = "weight",
    overlap: float = 0.01,
    id: Hashable | None = None,
    nominal: Names = (),
    na: Missing = None,
    as_is: Names = (),
    labels: Mapping[Hashable, str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> SubgroupComparison:
    """Estimate the effect in subgroups that were fixed in advance, and draw their forest plot.

    It gives counts and effects, tests of interaction with and without allowance for their number,
    and shrunken estimates. Confounding and missing outcomes are allowed for as in evaluate_rule.

    Parameters
    ----------
    by
        The subgroups: columns, {column: cuts}, rules as text such as "nodes > 3", or a list of
        those. A column of more than six different numbers is divided at its median unless it has
        cuts. A value equal to a cut is in the lower subgroup, unless the cut is written ">= 65".
        Missing values have a subgroup of their own. With none, the overall effect is given alone.
    covariates
        Baseline columns, beside those in `by`, that may explain who got which arm or whose outcome
        is missing. They enter the weights, and define no subgroup.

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
    arguments = call_arguments(locals())
    data = declared(data, na, as_is)
    estimation, wanted = Estimation.of(arguments), read_by(data, by)
    divided = columns_of(wanted)
    others = [name for name in arguments["covariates"] if name not in divided]
    for name in divided:
        column(data, name, "by")
    roles = Roles.of(
        arguments,
        covariates=divided + others,
        divided=listed_columns(wanted),
        covariates_argument="covariates" if others else "by",
    )
    with start_work("Comparing subgroups", threads, progress) as work:
        trial = prepare_trial(
            data, read_patients(data, roles), estimation, work.stage(0, 0.2).progress
        )
        is_declared = not (isinstance(propensity, str) and propensity == "estimate")
        divisions = [division_of(item, data, trial.patients, is_declared) for item in wanted]
        factors, arms = tuple(it.factor for it in divisions), trial.arms.labels
        _check_size(factors, len(arms) - 1)
        table = forest_table(trial, divisions, estimation.seed, work.stage(0.2, 1))
    fields = trial_fields(trial)
    if any(len(factor.known) > MOST_SPARSE_GROUPS for factor in factors):
        # Kept with the result, since a saved one must say what was run when it was made.
        summary = fields["_trial"]
        fields["_trial"] = replace(summary, model=f"{summary.model} {_MANY_LEVELS}")
    return SubgroupComparison(
        settings=plain_settings(
            arguments, by=as_settings(wanted), control=arms[0], scale=trial.scale.name
        ),
        table=with_e_values(table, trial),
        _factors=factors,
        **fields,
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
