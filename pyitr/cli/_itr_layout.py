"""The layout of the ITR package's input, in which a column's name gives its role."""

import re
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.columns import numbers
from pyitr._data.declared import column
from pyitr._errors import InputError

_LAYOUT = "ID, Cont*, Ord*, Nom*, A (0/1), Y, and last the probability of the arm received"


def itr_layout(data: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The file is laid out as for the ITR package: ID, Cont*, Ord*, Nom*, A, Y, and the
    probability of the arm received. Higher is better. No column need be named.

    Returns the table with the probability of treatment in its last column, and the arguments.
    """

    def named(pattern: str) -> list[str]:
        return [name for name in data.columns[:-1] if re.fullmatch(pattern, name, re.IGNORECASE)]

    roles = {"id": named("id"), "treatment": named(r"a\d*"), "outcome": named(r"y\d*")}
    covariates = named("(cont|ord|nom).*")
    if any(len(names) != 1 for names in roles.values()) or len(covariates) != data.shape[1] - 4:
        raise InputError(
            f"--itr-layout expects {_LAYOUT}, but the file has {listing(data.columns, 20)}. "
            "Leave the flag out and name the columns."
        )
    arguments: dict[str, Any] = {role: names[0] for role, names in roles.items()}
    last = data.columns[-1]
    arm = numbers(column(data, arguments["treatment"], "treatment"))
    if not np.isin(arm[~np.isnan(arm)], (0, 1)).all():
        raise InputError(
            f"--itr-layout expects 0 and 1 in column {arguments['treatment']!r}. "
            "For other arms, leave the flag out and name the columns."
        )
    # The header says P(A=1|X), but that package reads it as the chance of the arm received.
    received = numbers(column(data, last, "propensity"))
    return data.assign(**{last: np.where(arm == 0, 1 - received, received)}), arguments | {
        "covariates": covariates,
        "nominal": named("nom.*"),
        "better": "higher",
        "propensity": last,
    }
