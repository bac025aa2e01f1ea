"""What `find_beneficiaries` returns."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pyitr._data.columns import Label
from pyitr._data.covariates import read_like
from pyitr._output.charts import Chart
from pyitr._output.document import Document
from pyitr._output.result import PER_PATIENT, Result
from pyitr.beneficiaries import _figures as figures
from pyitr.beneficiaries import report as wording
from pyitr.beneficiaries._clustering import MedoidPair
from pyitr.beneficiaries._selection import Search


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BeneficiariesResult(Result):
    """The good outcomes of one arm, split into GE (effective) and GI (ineffective)."""

    labels: pd.Series | None = field(default=None, metadata=PER_PATIENT)
    """For each row of the data: GE, GI, PI, CG or CP, or missing if the patient was left out."""
    medoid_patients: pd.Series | None = field(default=None, metadata=PER_PATIENT)
    """The `id` of the two medoids, or else their labels in the index."""
    arm: Label | None
    """The arm that was split. None without `treatment`."""
    control: Label | None
    """The arm that it is compared with, if any."""
    counts: dict[str, int]
    """The number of patients with each label."""
    covariates: tuple[Hashable, ...]
    """Those that the split uses."""
    medoids: pd.DataFrame
    """The covariates of the most typical patient of E and of I."""
    converged: bool
    """False if the medoids went round in a cycle, which was stopped at its first repeat."""
    profiles: pd.DataFrame
    """Each covariate in "G vs P" and in "GE vs GI"; `first` and `second` follow that order."""
    agreement: float | None
    """The share of good outcomes that the other reference labels the same way."""
    references: pd.DataFrame | None
    """The counts behind `agreement`."""
    relapse: pd.DataFrame | None
    """Relapses by group. The control arm's good outcomes are placed by the same medoids."""
    gaps: pd.DataFrame | None
    """GI's relapse rate less GE's, in each arm. These tests take no account of `select`."""
    p_relapse: float | None
    """The p-value of the gap, allowing for `select`. NaN if the gap cannot be tested."""
    p_naive: float | None
    """The paper's p-value: Pearson's, as if the covariates had been fixed in advance."""
    subsets: pd.DataFrame | None
    """With `select`, the subsets of covariates, best first: all of them, up to 50,000."""
    _pair: MedoidPair
    _search: Search | None
    _unplaced: int
    _good_means: str
    _relapse_means: str | None

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """The group, "GE" or "GI", that each patient would join given a good outcome.

        It is missing for a patient who shares no covariate with either medoid.
        """
        ineffective, unplaced = self._pair.place(read_like(data, self._pair.scale.specs))
        groups = np.array(["GE", "GI", None], dtype=object)[np.where(unplaced, 2, ineffective)]
        return pd.Series(groups, index=data.index, name="group")

    def _document(self) -> Document:
        return wording.document(self)

    def _charts(self) -> list[Chart]:
        return figures.charts(self)
