"""The commands that any saved result takes."""

import inspect
from collections.abc import Hashable

import pandas as pd

from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, column
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.result import Result


def show(result: Result) -> Result:
    """Print, plot or report a saved result."""
    return result


@documented
def predict(
    result: Result,
    data: pd.DataFrame,
    *,
    id: Hashable | None = None,
    arm: str | None = None,
    na: Missing = None,
    as_is: Names = (),
) -> pd.DataFrame:
    """Apply a saved result to new patients.

    Parameters
    ----------
    result
        The saved result.
    id
        The column that names each row. By default, the one in the analysis.
    arm
        With a result of 'pyitr harm': the dose to judge. By default, each patient's worst.
    """
    apply = getattr(result, "predict", None)
    if apply is None:
        raise InputError(
            "This result describes a trial, and holds no rule or score to apply to new patients. "
            "Print it with 'pyitr show', or name another, such as one from 'pyitr subgroup'."
        )
    if arm is not None and "arm" not in inspect.signature(apply).parameters:
        raise InputError("arm= applies only to a result of 'pyitr harm'. Leave it out.")
    if id is None and result.settings.get("id") in data.columns:
        id = result.settings["id"]
    dose = {} if arm is None else {"arm": arm}
    return by_patient(apply(data, na=na, as_is=as_is, **dose), data, id)


def by_patient(
    values: pd.Series | pd.DataFrame, data: pd.DataFrame, id: Hashable | None
) -> pd.DataFrame:
    """Each row is led by its patient, or failing that by its number among the patients."""
    numbers = pd.Series(range(1, len(data) + 1), data.index, name="row")
    return pd.concat([numbers if id is None else column(data, id, "id"), values], axis=1)
