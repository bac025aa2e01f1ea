"""What a split and its evaluation share: the groups that two medoids make, and their relapses."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Label
from pyitr._data.covariates import Covariates, Names, read_like
from pyitr._data.declared import Missing, declared
from pyitr._interface.arguments import documented
from pyitr._output.result import PER_PATIENT, Finding, Result, with_estimate
from pyitr._output.study import Study
from pyitr._stats.levels import LEVEL
from pyitr.beneficiaries._clustering import MedoidPair
from pyitr.beneficiaries._cohort import Cohort
from pyitr.beneficiaries._profiles import profiles
from pyitr.beneficiaries._relapse import gap_table, relapse_table, sides


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LatentGroups(Result):
    labels: pd.Series | None = field(default=None, metadata=PER_PATIENT)
    """For each row of the data: GE, GI, PI, CG or CP, or missing if the patient was left out."""
    arm: Label | None
    """The arm that was split. None without `treatment`."""
    control: Label | None
    """The arm that it is compared with, if any."""
    counts: dict[str, int]
    """The number of patients with each label."""
    covariates: tuple[Hashable, ...]
    """Those that the split uses."""
    profiles: pd.DataFrame
    """Each covariate in "G vs P" and in "GE vs GI"; `first` and `second` follow that order."""
    relapse: pd.DataFrame | None
    """Relapses by group. The control arm's good outcomes are placed by the same medoids."""
    gaps: pd.DataFrame | None
    """GI's relapse rate less GE's, in each arm. These tests take no account of `select`."""
    p_relapse: float | None
    """The p-value of the gap, allowing for `select`. NaN if the gap cannot be tested."""
    _pair: MedoidPair
    _unplaced: int
    _good_means: str
    _relapse_coding: str | None

    @property
    def finding(self) -> Finding:
        """Is "supported" if GI relapsed more often than GE, beyond chance."""
        if self.gaps is None or self.p_relapse is None or np.isnan(self.p_relapse):
            return "undetermined"
        gap = self.gaps["gap"].iloc[0]
        return "supported" if self.p_relapse <= LEVEL and gap > 0 else "none"

    @property
    def table(self) -> pd.DataFrame:
        """The main table: `gaps`, with the gap as `estimate`. Without relapse it is `profiles`."""
        return self.profiles if self.gaps is None else with_estimate(self.gaps, "gap")

    @documented
    def predict(self, data: pd.DataFrame, *, na: Missing = None, as_is: Names = ()) -> pd.Series:
        """The group, "GE" or "GI", that each patient would join given a good outcome.

        It is missing for a patient who shares no covariate with either medoid.

        Examples
        --------
        >>> split = pyitr.find_beneficiaries(
        ...     pyitr.simulate.substance_use_trial(), outcome="abstinent", better="higher",
        ...     treatment="arm", control="CAU", covariates=["age", "confidence"],
        ... )
        >>> sorted(set(split.predict(pyitr.simulate.substance_use_trial(50, 0, seed=1))))
        ['GE', 'GI']
        """
        data = declared(data, na, as_is)
        ineffective, unplaced = self._pair.place(read_like(data, self._pair.scale.specs))
        groups = np.array(["GE", "GI", None], dtype=object)[np.where(unplaced, 2, ineffective)]
        return pd.Series(groups, index=data.index, name="group")


def group_fields(
    data: pd.DataFrame, cohort: Cohort, used: Covariates, pair: MedoidPair, selected: bool
) -> dict[str, Any]:
    """The fields of `LatentGroups`. `used` are the pair's covariates, in the cohort's order."""
    like_gi, unplaced = pair.place(used)
    groups, labelled = cohort.groups, cohort.labelled(like_gi)
    labels = np.full(len(data), None, object)
    for label, members in labelled.items():
        labels[cohort.patients.rows[members]] = label
    relapse = gaps = None
    if cohort.relapse is not None:
        control_good = None if cohort.control is None else groups["CG"]
        relapse = relapse_table(cohort.relapse, sides(groups["G"], control_good, like_gi))
        gaps = gap_table(relapse, selected)
    compared = {"G vs P": (groups["G"], groups["P"]), "GE vs GI": (labelled["GE"], labelled["GI"])}
    return {
        "n": cohort.patients.n,
        "excluded": cohort.patients.exclusions.table(),
        "labels": pd.Series(labels, data.index, name="group"),
        "arm": cohort.arm,
        "control": cohort.control,
        "counts": {label: int(members.sum()) for label, members in labelled.items()},
        "covariates": tuple(used.names),
        "profiles": profiles(used, compared),
        "relapse": relapse,
        "gaps": gaps,
        "p_relapse": None if gaps is None else float(gaps["p"].iloc[0]),
        "_study": Study.of(cohort.patients),
        "_pair": pair,
        "_unplaced": int((unplaced & (groups["G"] | groups["CG"])).sum()),
        "_good_means": cohort.good_means,
        "_relapse_coding": cohort.relapse_coding,
    }
