"""The model's answer for any patient, whether or not it was fitted to them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pyitr._data.columns import Mask
from pyitr._data.covariates import Covariates
from pyitr.harm._model.basis import Cells, LinearTerms
from pyitr.harm._model.model import HarmModel


def answers_under(
    arm: int,
    model: HarmModel,
    basis: Cells | LinearTerms,
    cells: pd.DataFrame,
    covariates: Covariates,
    has_value: Callable[[int], Mask],
    inside: Mask | bool = True,
) -> pd.DataFrame:
    """A row for each patient. Those unlike any that the model has seen get no answer.

    `cells` are the arm's rows of the table of groups. `has_value` tells who has a value, known or
    not, in the covariate at a position. `inside` is false for those outside the population.
    """
    unknown = model.unknown()
    if isinstance(basis, Cells):
        known, rows = cells[unknown.columns], basis.locate(covariates)
    else:
        known, rows = model.assess(basis.matrix(covariates), arm), np.arange(covariates.n)
        for at in basis.covariates_in(model.layout.terms_in(model.chosen)):
            if basis.specs[at].kind != "numeric":
                rows[has_value(at) & ~np.isin(covariates.columns[at], basis.seen[at])] = -1
    return pd.concat([known, unknown]).iloc[np.where(inside, rows, -1)]
