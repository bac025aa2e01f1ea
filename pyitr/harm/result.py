"""What `find_harm` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Label, Mask, blanks, find_level
from pyitr._data.covariates import Covariates, Names, read_like
from pyitr._data.declared import Missing, declared
from pyitr._data.outcomes import read_binary
from pyitr._data.roles import OutcomeRoles
from pyitr._interface.arguments import documented
from pyitr._output.result import Finding
from pyitr._output.trial_result import TrialResult
from pyitr._stats.levels import LEVEL
from pyitr._stats.survival import Curve
from pyitr.harm._model.basis import Cells, LinearTerms
from pyitr.harm._model.model import AT_RISK, NOT_AT_RISK, NOT_FLAGGED, TOO_FEW, HarmModel
from pyitr.harm._model.prediction import answers_under

_BY_CONCERN = (NOT_AT_RISK, NOT_FLAGGED, TOO_FEW, AT_RISK)


@dataclass(frozen=True)
class StrongestSignal:
    """Where the evidence of harm is strongest."""

    arm: Label
    group: str
    """As readers call it."""
    p: float
    """Allowing for every group and arm."""
    tests: int


@dataclass(frozen=True, kw_only=True)
class HarmSummary:
    """What a result keeps of how it was made, beside its model."""

    labels: tuple[str, ...]
    """What readers call the groups of each arm's rows in the table."""
    strongest: StrongestSignal | None
    competing: StrongestSignal | None = None
    """The same for the competing event."""
    obstacle: str = ""
    """Why there can be no verdict, as a clause."""
    dispersion: float = 1.0
    overlap_weights: bool = False
    balanced_strata: bool = False
    sandwich: bool = False


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class HarmResult(TrialResult):
    """Whether the drug harms anyone, and who is at risk."""

    table: pd.DataFrame
    """A row for each arm and group: counts, the model's effect and the crude one, the vote and
    status, the group's own test, and `p_adjusted`."""
    patients: pd.DataFrame
    """For each arm, how many of the patients analysed would have each status under it."""
    coefficients: pd.DataFrame
    """On the scale of the model's link, with 95% limits."""
    false_flag_rate: float | None
    """The chance that a harmless drug would have at least one row of `table` flagged."""
    p_harm: float | None = None
    """Is any group harmed, allowing for all that were looked at? One-sided. None if the data
    cannot say."""
    overall: pd.DataFrame | None = None
    """The effects in all patients, as `compare_subgroups` gives them. None in a single arm."""
    _basis: Cells | LinearTerms
    _model: HarmModel
    _summary: HarmSummary
    _curves: dict[str, Curve] | None = None

    @property
    def finding(self) -> Finding:
        """The verdict in a word: "supported", "none" or "undetermined"."""
        if self.p_harm is None:
            return "undetermined"
        return "supported" if self.p_harm <= LEVEL else "none"

    @documented
    def predict(
        self, data: pd.DataFrame, arm: Any = None, *, na: Missing = None, as_is: Names = ()
    ) -> pd.DataFrame:
        """Each patient's effect, lower, upper, vote and status.

        With several doses these are for `arm`. By default they are for the dose with the worst
        status and then the highest vote, which a further column, `arm`, names.

        Parameters
        ----------
        arm
            The dose to judge.
        """
        data = declared(data, na, as_is)
        covariates = read_like(data, self._basis.specs)
        doses = list(self._model.layout.compared())
        if arm is not None:
            names = [self._trial.arms[dose] for dose in doses]
            doses = [doses[find_level(arm, names, "arm", self.settings["treatment"])]]
        inside = True if self._trial.population is None else self._trial.population.holds(data)
        each = [self._under(dose, data, covariates, inside) for dose in doses]
        if len(each) == 1:
            return each[0].set_axis(data.index)
        every = pd.concat(
            answers.assign(arm=self._trial.arms[dose])
            for dose, answers in zip(doses, each, strict=True)
        )
        concern = 2 * pd.Index(_BY_CONCERN).get_indexer(every["status"]) + every["vote"].to_numpy()
        worst = concern.reshape(len(doses), len(data)).argmax(axis=0)
        return every.iloc[worst * len(data) + np.arange(len(data))].set_axis(data.index)

    @documented
    def evaluate(
        self,
        data: pd.DataFrame,
        *,
        harmed: Hashable,
        positive: Any = None,
        negative: Any = None,
        arm: Any = None,
        na: Missing = None,
        as_is: Names = (),
    ) -> pd.DataFrame:
        """Sensitivity, specificity and predictive values against known labels, with exact limits.

        Use patients who were not in the analysis. "Not flagged" counts as a negative, and "too few
        events" as neither.

        Parameters
        ----------
        harmed
            The column that is 1 for patients who are truly harmed.
        positive
            The level or levels of `harmed` that count as 1.
        arm
            The dose to judge. By default, each patient's worst.
        """
        from scipy.stats import binomtest

        data = declared(data, na, as_is)
        status = self.predict(data, arm)["status"].to_numpy()
        truth = read_binary(
            data, OutcomeRoles(harmed, positive=positive, negative=negative, argument="harmed")
        )
        known, flagged, cleared = (
            ~np.isnan(truth),
            status == AT_RISK,
            np.isin(status, (NOT_AT_RISK, NOT_FLAGGED)),
        )
        rows = {}
        for name, among, right in (
            ("sensitivity", truth == 1, flagged),
            ("specificity", truth == 0, cleared),
            ("negative predictive value", known & cleared, truth == 0),
            ("positive predictive value", known & flagged, truth == 1),
            ("too few events", known, ~flagged & ~cleared),
            ("missing label", np.ones_like(known), ~known),
        ):
            count, of = int((among & right).sum()), int(among.sum())
            limits = binomtest(count, of).proportion_ci() if of else (0.0, 1.0)
            rows[name] = (count / of if of else np.nan, *limits, count, of)
        columns = ["estimate", "lower", "upper", "count", "of"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("measure")

    def _under(
        self, arm: int, data: pd.DataFrame, covariates: Covariates, inside: Mask | bool
    ) -> pd.DataFrame:
        table = self.table
        cells = table[table["arm"] == self._trial.arms[arm]]
        return answers_under(
            arm,
            self._model,
            self._basis,
            cells,
            covariates,
            lambda at: ~blanks(covariates.specs[at].column(data)),
            inside,
        )
