"""The public function."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import call_arguments, gather, one_of, whole_number
from pyitr._data.columns import Label
from pyitr._data.covariates import Covariates, Names
from pyitr._data.declared import Missing, declared
from pyitr._data.levels import Levels
from pyitr._data.overlap import Roster
from pyitr._data.roles import Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._run import read_seed, start_work
from pyitr._stats.tests import pearson
from pyitr.beneficiaries._clustering import Split, split_good
from pyitr.beneficiaries._cohort import REFERENCES, Cohort, Columns, check_groups, read_cohort
from pyitr.beneficiaries._groups import group_fields
from pyitr.beneficiaries._selection import select_covariates
from pyitr.beneficiaries._stability import stability
from pyitr.beneficiaries.result import BeneficiariesResult

MAX_RESAMPLES = 100_000


@documented
def find_beneficiaries(
    data: pd.DataFrame,
    *,
    outcome: Hashable,
    covariates: Names,
    better: str,
    treatment: Hashable | None = None,
    arm: Label | None = None,
    control: Label | None = None,
    reference: str = "poor",
    relapse: Hashable | None = None,
    select: bool = False,
    min_group: int | None = None,
    resamples: int = 2000,
    positive: Label | Sequence[Label] | None = None,
    negative: Label | Sequence[Label] | None = None,
    relapsed: Label | Sequence[Label] | None = None,
    not_relapsed: Label | Sequence[Label] | None = None,
    id: Hashable | None = None,
    nominal: Names = (),
    na: Missing = None,
    as_is: Names = (),
    labels: Mapping[Hashable, str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> BeneficiariesResult:
    """Find whose good response is likely to last.

    Splits the patients of one arm who had a good outcome into those who resemble a reference
    group (GI: the treatment was probably ineffective) and the rest (GE), by latent group
    effectiveness modelling. Later relapse checks the split. It does not show that the treatment
    is the cause.

    Parameters
    ----------
    outcome
        The column of early outcomes: 0/1, or any levels with `positive`.
    covariates
        The baseline columns to compare patients on. A missing value is skipped.
    better
        "higher" if 1 is the good outcome, "lower" if 0 is.
    treatment
        The column of arms. Without it, all patients form one arm.
    arm
        The arm to split; by default the one that is not the control. It may be the control itself.
    control
        The control arm. Not needed if the arms are 0/1 or boolean, or to analyse `arm` alone.
    reference
        Whom GI resembles: "poor" for the arm's poor outcomes, or "control" for the control arm's
        good outcomes.
    relapse
        The column that is 1 for a later relapse. It is read for good outcomes only.
    select
        Try every subset of two or more covariates (at most 22), and keep the one with the largest
        gap in relapse between GI and GE.
    min_group
        With `select`, the fewest patients with known relapse that GE and GI may each have. By
        default a tenth of them, and at least 5.
    resamples
        With `select`, the shuffles of relapse that give the adjusted p-value. Up to 30 refits
        also show how stable the split is. 0 for neither.
    positive
        The level or levels of `outcome` that count as 1.
    relapsed
        The level or levels of `relapse` that mean a relapse.
    not_relapsed
        Those that mean none. Beside `relapsed`, a level in neither is missing.

    Returns
    -------
    BeneficiariesResult
        With `.labels`, `.profiles`, `.relapse`, `.gaps`, `.p_relapse`, `.stability`, `.predict`
        and `.evaluate`.

    Examples
    --------
    >>> trial = pyitr.simulate.substance_use_trial(600, 600, gap=0.6)
    >>> result = pyitr.find_beneficiaries(
    ...     trial, outcome="abstinent", better="higher", treatment="arm", control="CAU",
    ...     covariates=["ethnicity", "confidence", "days_troubled"], relapse="relapse",
    ... )
    >>> result.finding
    'supported'
    """
    arguments = call_arguments(locals())
    data = declared(data, na, as_is)
    names, seed = arguments["covariates"], read_seed(seed)
    one_of("reference", reference, tuple(REFERENCES))
    _check_options(
        names, relapse, not_relapsed if relapsed is None else relapsed, select, min_group
    )
    resamples = whole_number("resamples", resamples, 0, MAX_RESAMPLES)
    min_group = None if min_group is None else whole_number("min_group", min_group, 1, 10**9)
    roles = Roles(covariates=names, nominal=arguments["nominal"], id=id, labels=labels)
    cohort = read_cohort(data, gather(Columns, arguments), roles)
    check_groups(cohort, reference)

    with start_work("Trying subsets" if select else "Refitting", threads, progress) as work:
        used, selection = cohort.covariates, None
        if select:
            searching, work = work.stage(0, 0.9), work.stage(0.9, 1)
            selection = select_covariates(cohort, reference, min_group, resamples, seed, searching)
            used = cohort.covariates.only(selection.chosen)
        split = split_good(used, cohort.groups["G"], cohort.clustered(reference))
        refits = stability(cohort, reference, split, selection, resamples, seed, work)

    search = None if selection is None else selection.search
    selected = search is not None and search.eligible > 0
    fields = group_fields(data, cohort, used, split.medoids, selected)
    if search is not None and selected:
        fields["p_relapse"] = search.p_value()
    medoids = split.medoids.table()
    patients = (data.index if id is None else data[id]).take(
        cohort.patients.rows[split.medoid_rows]
    )
    return BeneficiariesResult(
        **fields,
        **_compare_references(cohort, used, reference, split),
        settings=plain_settings(arguments, arm=cohort.arm, control=cohort.control),
        medoids=medoids,
        medoid_patients=pd.Series(patients.tolist(), medoids.index, name="patient"),
        converged=split.converged,
        p_naive=_naive_p(fields["relapse"]),
        subsets=None if selection is None else selection.table,
        stability=refits,
        _search=search,
        _levels={
            role: Levels.of(data, name, role).found
            for role, name in (("outcome", outcome), ("relapse", relapse))
            if name is not None
        },
        _roster=Roster.of(
            data,
            cohort.patients.rows,
            [*used.by_rank().names, *cohort.covariates.by_rank().names],
            id,
            [outcome, relapse],
        ),
    )


def _check_options(
    names: list[Hashable], relapse: Any, relapsed: Any, select: Any, min_group: Any
) -> None:
    if not names:
        raise InputError("covariates= is empty. Name the baseline columns to compare patients on.")
    if not isinstance(select, bool | np.bool_):
        raise InputError(f"select={select!r} is not valid. Use True or False.")
    if relapse is None and (select or relapsed is not None):
        needs = "select=True" if select else "relapsed="
        raise InputError(f"{needs} needs the column of later relapses. Name it in relapse=.")
    if min_group is not None and not select:
        raise InputError("min_group= limits the choice among subsets. Use it with select=True.")


def _compare_references(
    cohort: Cohort, used: Covariates, reference: str, split: Split
) -> dict[str, Any]:
    second = cohort.second_reference(reference)
    if second is None:
        return {"agreement": None, "references": None}
    good = cohort.groups["G"]
    other = split_good(used, good, cohort.clustered(second))
    cells = np.bincount(2 * split.ineffective[good] + other.ineffective[good], minlength=4)
    table = pd.DataFrame(
        cells.reshape(2, 2),
        pd.Index(["GE", "GI"], name=reference),
        [f"{second}: GE", f"{second}: GI"],
    )
    return {"agreement": float((cells[0] + cells[3]) / cells.sum()), "references": table}


def _naive_p(relapse: pd.DataFrame | None) -> float | None:
    if relapse is None:
        return None
    own = relapse.loc[["GE", "GI"]]
    return pearson(np.column_stack([own["relapsed"], own["n"] - own["relapsed"]])).p
