"""Weights that make the arms alike."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Integers, Mask
from pyitr._stats.nuisance.propensity import read_propensity
from pyitr.harm._trial import Trial

_MOST_PATIENTS = 200_000


def overlap_weights(
    propensity: Any,
    data: pd.DataFrame,
    kept: Mask,
    arms: Arms,
    trial: Trial,
    select: bool,
    seed: int,
) -> tuple[Floats, str | None]:
    """A weight for each row of `trial`, and where the propensity came from if it matters.

    Overlap weights (Li and Li, 2019) are bounded, so that no patient has to be left out.
    """
    default = isinstance(propensity, str) and propensity == "estimate"
    if default and not (select or trial.confounders.specs):
        # All that the propensity could depend on is in the outcome model already.
        propensity, default = "randomized", False
    copies = np.ones(len(trial.arm), dtype=np.intp)
    if default or hasattr(propensity, "fit"):
        # An estimate needs a row for each patient.
        share = min(1.0, _MOST_PATIENTS / trial.patients.sum())
        copies = np.ceil(share * trial.patients).astype(np.intp)
    rows = np.repeat(np.arange(len(copies)), copies)
    known = (trial.covariates + trial.confounders).take(rows)
    found = read_propensity(
        propensity, data, kept, replace(arms, codes=trial.arm[rows]), known, seed
    )
    inverse = 1 / found.chances
    if not np.ptp(inverse, axis=0).any():
        return trial.weight, None
    weights = inverse[np.arange(len(rows)), trial.arm[rows]] / inverse.sum(axis=1)
    return np.bincount(rows, weights) / copies, found.description


def rescale(trial: Trial, strata: Integers) -> Trial:
    """Makes the weights average 1 in each stratum, so that Firth's penalty keeps its strength."""
    mean = np.bincount(strata, trial.count * trial.weight) / np.bincount(strata, trial.count)
    return replace(trial, weight=trial.weight / mean[strata])
