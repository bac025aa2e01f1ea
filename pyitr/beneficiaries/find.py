"""The public function."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles, one_of, whole_number
from pyitr._data.columns import Label, Mask, check_patients
from pyitr._data.covariates import Covariates, read_covariates
from pyitr._errors import InputError
from pyitr._output.settings import plain_settings
from pyitr._run import Work, progress_bar, thread_count
from pyitr.beneficiaries._clustering import Split, split_good
from pyitr.beneficiaries._cohort import (
    REFERENCES,
    Cohort,
    check_groups,
    read_cohort,
    read_good,
    read_relapse,
)
from pyitr.beneficiaries._comparisons import pearson, profiles
from pyitr.beneficiaries._relapse import CONTROL_GROUPS, gap_table, relapse_table
from pyitr.beneficiaries._selection import Search, select_covariates
from pyitr.beneficiaries.result import BeneficiariesResult

MAX_RESAMPLES = 100_000


def find_beneficiaries(
    data: pd.DataFrame,
    *,
    outcome: Hashable,
    covariates: Sequence[Hashable],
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
    relapsed: Label | Sequence[Label] | None = None,
    id: Hashable | None = None,
    nominal: Sequence[Hashable] = (),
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
    data : DataFrame
        A row per patient.
    outcome : str
        The column of early outcomes: 0/1, or any levels with `positive`.
    covariates : list of str
        The baseline columns to compare patients on. A missing value is skipped.
    better : {"higher", "lower"}
        "higher" if 1 is the good outcome, "lower" if 0 is.
    treatment : str, optional
        The column of arms. Without it, all patients form one arm.
    arm : str or number, optional
        The arm to split; by default the one that is not the control. It may be the control itself.
    control : str or number, optional
        The control arm. Not needed if the arms are 0/1 or boolean, or to analyse `arm` alone.
    reference : {"poor", "control"}
        Whom GI resembles: the arm's poor outcomes, or the control arm's good outcomes.
    relapse : str, optional
        The column that is 1 for a later relapse. It is read for good outcomes only.
    select : bool
        Try every subset of two or more covariates (at most 22), and keep the one with the largest
        gap in relapse between GI and GE.
    min_group : int, optional
        With `select`, the fewest patients with known relapse that GE and GI may each have. By
        default a tenth of them, and at least 5.
    resamples : int
        With `select`, the shuffles of relapse that give the adjusted p-value; 0 for none.
    positive : str or list, optional
        The level or levels of `outcome` that count as 1.
    relapsed : str or list, optional
        The level or levels of `relapse` that mean a relapse.
    id : str, optional
        The column of patients. A repeated patient is refused.
    nominal : list of str
        Number columns that are really codes.
    seed : int
        Seeds the shuffles.
    threads : int, optional
        By default, all that the process may use. The result does not depend on it.
    progress : bool, optional
        Whether to show a progress bar. By default, on long work in a terminal.

    Returns
    -------
    BeneficiariesResult
        With `labels`, `medoids`, `profiles`, `relapse`, `gaps`, `p_relapse`, `covariates`,
        `agreement` and `subsets`.
    """
    arguments = dict(locals())
    check_patients(data, id)
    names = as_list(covariates)
    distinct_roles(outcome=outcome, treatment=treatment, relapse=relapse, id=id, covariates=names)
    one_of("reference", reference, tuple(REFERENCES))
    _check_options(names, relapse, relapsed, select, min_group)
    resamples = whole_number("resamples", resamples, 0, MAX_RESAMPLES)
    min_group = None if min_group is None else whole_number("min_group", min_group, 1, 10**9)
    seed, threads = whole_number("seed", seed), thread_count(threads)

    good, good_means = read_good(data, outcome, better, positive)
    relapses, relapse_means = (
        (None, None) if relapse is None else read_relapse(data, relapse, relapsed)
    )
    used = read_covariates(data, names, nominal)
    cohort = read_cohort(data, used, good, relapses, treatment, arm, control)
    check_groups(cohort, reference, good_means)

    subsets, search = None, None
    if select:
        with progress_bar(progress, "Trying subsets") as advance:
            used, subsets, search = select_covariates(
                cohort, reference, min_group, resamples, seed, Work.start(threads, advance)
            )
    groups = cohort.groups
    split = split_good(used, groups["G"], cohort.clustered(reference))
    labelled = {"GE": groups["G"] & ~split.ineffective, "GI": split.ineffective, "PI": groups["P"]}
    if cohort.control is not None:
        labelled |= {"CG": groups["CG"], "CP": groups["CP"]}
    counts = {label: int(members.sum()) for label, members in labelled.items()}
    codes = np.select(list(labelled.values()), list(range(len(labelled))), -1)
    like_gi, unplaced = split.medoids.place(used)
    patients = (data.index if id is None else data[id]).take(split.medoid_rows)
    medoids = split.medoids.table()
    as_read = {"covariates": cohort.covariates.names, "arm": cohort.arm, "control": cohort.control}

    return BeneficiariesResult(
        n=sum(counts.values()),
        excluded=cohort.excluded,
        settings=plain_settings(arguments | as_read | {"nominal": as_list(nominal)}),
        labels=pd.Series(np.array([*labelled, None], object)[codes], data.index, name="group"),
        medoid_patients=pd.Series(patients.tolist(), medoids.index, name="patient"),
        arm=cohort.arm,
        control=cohort.control,
        counts=counts,
        covariates=tuple(used.names),
        medoids=medoids,
        converged=split.converged,
        profiles=profiles(
            used,
            {"G vs P": (groups["G"], groups["P"]), "GE vs GI": (labelled["GE"], labelled["GI"])},
        ),
        subsets=subsets,
        **_compare_references(cohort, used, reference, split),
        **_check_relapse(cohort, like_gi, search),
        _pair=split.medoids,
        _search=search,
        _unplaced=int((unplaced & (groups["G"] | groups["CG"])).sum()),
        _good_means=good_means,
        _relapse_means=relapse_means,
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


def _check_relapse(cohort: Cohort, like_gi: Mask, search: Search | None) -> dict[str, Any]:
    if cohort.relapse is None:
        return dict.fromkeys(["relapse", "gaps", "p_relapse", "p_naive"])
    good, control_good = cohort.groups["G"], cohort.groups["CG"]
    groups = {"GE": good & ~like_gi, "GI": good & like_gi}
    if cohort.control is not None:
        groups |= zip(
            CONTROL_GROUPS, (control_good & ~like_gi, control_good & like_gi), strict=True
        )
    table = relapse_table(cohort.relapse, groups)
    selected = search is not None and search.eligible > 0
    gaps = gap_table(table, selected)
    relapsed, n = table["relapsed"].to_numpy()[:2], table["n"].to_numpy()[:2]
    return {
        "relapse": table,
        "gaps": gaps,
        "p_relapse": search.p_value() if search and selected else float(gaps.at["treated", "p"]),
        "p_naive": pearson(np.column_stack([relapsed, n - relapsed]))[2],
    }
