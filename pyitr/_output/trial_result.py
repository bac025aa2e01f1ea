"""What the results of all methods that compare arms have in common."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyitr._output.effects import EffectWords
from pyitr._output.result import Result
from pyitr._output.study import Study
from pyitr._trial.balance import balance_table
from pyitr._trial.summary import TrialSummary
from pyitr._trial.trial import Trial


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TrialResult(Result):
    balance: pd.DataFrame
    """Each term's largest standardised difference between arms, before and after weighting."""
    _trial: TrialSummary

    @property
    def overall(self) -> pd.DataFrame | None:
        """For observational data, the overall effect both crude and adjusted. Otherwise None."""
        confounding = self._trial.confounding
        return None if confounding is None else confounding.overall.copy()

    @property
    def _words(self) -> EffectWords:
        trial = self._trial
        return EffectWords(trial.scale, trial.arms[0], trial.sign, self._arm)


def trial_fields(trial: Trial) -> dict[str, Any]:
    """All the fields of a `TrialResult` but its settings."""
    return {
        "n": trial.n,
        "excluded": trial.patients.exclusions.table(),
        "balance": balance_table(trial),
        "_study": Study.of(trial.patients),
        "_trial": TrialSummary.of(trial),
    }
