"""Weights that make the arms alike."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers
from pyitr._stats.nuisance.propensity import read_propensity
from pyitr.harm._model.rows import ModelRows
from pyitr.harm._reading import Rows

_MOST_PATIENTS = 200_000  # published counts are scaled down to this for a propensity model


def overlap_weights(
    propensity: Any, data: pd.DataFrame, rows: Rows, select: bool, seed: int
) -> tuple[Floats | None, str | None]:
    """A weight for each row and where the propensity came from, or None if it does not vary.

    For arm a it is (1 / e_a) / Σ_k (1 / e_k) (Li and Li, 2019). That is bounded, so that no patient
    has to be left out.
    """
    patients, sizes = rows.patients, rows.sizes
    default = isinstance(propensity, str) and propensity == "estimate"
    if default and not (select or patients.adjust.specs):
        # All that the propensity could depend on is in the outcome model already.
        propensity, default = "randomized", False
    copies = np.ones(patients.n, dtype=np.intp)
    if default or hasattr(propensity, "fit"):
        # An estimate needs a row for each patient.
        copies = np.ceil(min(1.0, _MOST_PATIENTS / sizes.sum()) * sizes).astype(np.intp)
    each = np.repeat(np.arange(patients.n), copies)
    known = patients.covariates + patients.adjust.without(patients.covariates.names)
    # Strata are terms of the outcome model, or are balanced exactly by `balance_strata`.
    arms, design = patients.arms.take(each), replace(patients.design, strata=None).take(each)
    found = read_propensity(propensity, data, patients.kept, arms, known.take(each), seed, design)
    inverse = 1 / found.chances
    if not np.ptp(inverse, axis=0).any():
        return None, None
    weights = inverse[np.arange(len(each)), arms.codes] / inverse.sum(axis=1)
    return np.bincount(each, weights) / copies, found.description


def balance_strata(trial: ModelRows, strata: Integers) -> ModelRows:
    """Gives every arm of a stratum the same total weight, 1 / Σ_k (1 / n_k).

    That adjusts for any number of strata without a term for each. With two arms these are Mantel
    and Haenszel's weights, and give their risk ratio and the fixed-effects mean difference.
    """
    sizes = np.zeros((strata.max() + 1, trial.arm.max() + 1))
    np.add.at(sizes, (strata, trial.arm), trial.patients * trial.weight)
    factors = 1 / sizes / (1 / sizes).sum(axis=1, keepdims=True)
    return replace(trial, weight=trial.weight * factors[strata, trial.arm])


def rescale(trial: ModelRows, cells: Integers) -> ModelRows:
    """Makes the weights average 1 in each cell, so that Firth's penalty keeps its strength."""
    mean = np.bincount(cells, trial.count * trial.weight) / np.bincount(cells, trial.count)
    return replace(trial, weight=trial.weight / mean[cells])
