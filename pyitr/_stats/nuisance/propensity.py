"""The `propensity` argument: each patient's chance of each arm."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.arms import Arms
from pyitr._data.chances import StatedChances
from pyitr._data.columns import Floats, Mask
from pyitr._data.covariates import Covariate, Covariates, read_like
from pyitr._errors import InputError
from pyitr._stats.nuisance.assignment import AssignmentModel, fit_assignment
from pyitr._stats.nuisance.crossfit import cross_fit, deal_folds
from pyitr._stats.nuisance.terms import Candidates

_LEAST_CHANCE = 1e-3
_LEAST_CLASSIFIER_CHANCE = 0.01


@dataclass(frozen=True)
class Overlap:
    """Tells, for new patients too, the chance of the least likely arm."""

    source: AssignmentModel | StatedChances
    specs: tuple[Covariate, ...] = ()

    def least_chance(self, data: pd.DataFrame, rows: Mask) -> Floats:
        if isinstance(self.source, StatedChances):
            return self.source.read(data, rows).min(axis=1)
        return self.source.predict(read_like(data, self.specs).take(rows)).min(axis=1)


@dataclass(frozen=True)
class Propensity:
    chances: Floats
    """Patients by arms, the control first. Never zero."""
    description: str
    overlap: Overlap | None = None
    """None if the data look randomised, so that no one can lie outside the population."""


def read_propensity(
    propensity: Any,
    data: pd.DataFrame,
    kept: Mask,
    arms: Arms,
    covariates: Covariates | Candidates,
    seed: int = 0,
) -> Propensity:
    """`arms` and `covariates` hold only the `kept` rows of `data`, and so does the result."""
    counts = arms.counts()
    if not counts.all():
        empty = [label for label, count in zip(arms.labels, counts, strict=True) if count == 0]
        raise InputError(
            f"No patient is left to analyse in arm {listing(empty)} of {arms.name!r}. "
            "Remove that arm's rows, or fill in what is missing."
        )
    if isinstance(propensity, str) and propensity in ("randomized", "randomised"):
        return Propensity(np.tile(counts / counts.sum(), (counts.sum(), 1)), "the arms' shares")
    if hasattr(propensity, "fit") or (isinstance(propensity, str) and propensity == "estimate"):
        ready = covariates if isinstance(covariates, Candidates) else Candidates(covariates)
        return _estimate(propensity, arms, ready, seed)

    unknown_word = isinstance(propensity, str) and propensity not in data.columns
    if unknown_word or propensity is None or not isinstance(propensity, Hashable | Mapping):
        shown = repr(propensity) if unknown_word else f"<{type(propensity).__name__}>"
        raise InputError(
            f'propensity={shown} is not valid. Use "estimate", "randomized", a number, the name '
            "of a column in the data, {arm: number or column}, or a scikit-learn classifier."
        )
    stated = StatedChances.of(propensity, arms)
    chances = stated.read(data, kept)
    varies = not stated.constant and np.ptp(chances, axis=0).any()
    gaps = (counts - chances.sum(axis=0)) ** 2 / np.sum(chances * (1 - chances), axis=0)
    doubt = ", though the sizes of the arms contradict them" * bool(gaps.max() > 16)
    return Propensity(chances, "as given" + doubt, Overlap(stated) if varies else None)


def _estimate(propensity: Any, arms: Arms, candidates: Candidates, seed: int) -> Propensity:
    # The built-in model decides who is in the population even beside a user's classifier, because
    # it can be saved for new patients and does not see confounding in a randomised trial.
    model, chances = fit_assignment(candidates, arms.codes, len(arms.labels))
    overlap = Overlap(model, candidates.covariates.specs) if model.confounded else None
    description, least = "estimated by shrunk logistic regression", _LEAST_CHANCE
    if not isinstance(propensity, str):
        if not hasattr(propensity, "predict_proba"):
            raise InputError(
                f"propensity: {type(propensity).__name__} gives no probabilities. "
                "Pass a classifier with predict_proba."
            )
        codes, everyone = arms.codes.astype(np.float64), np.ones(len(arms.codes), np.bool_)
        matrix = candidates.basis.design.matrix(candidates.covariates)
        folds = deal_folds(arms.codes, seed)
        chances = cross_fit(propensity, matrix, codes, everyone, folds, seed, "propensity")
        description, least = (
            f"cross-fitted by {type(propensity).__name__}",
            _LEAST_CLASSIFIER_CHANCE,
        )
    chances = np.maximum(chances, np.minimum(least, arms.counts() / len(arms.codes)))
    return Propensity(chances / chances.sum(axis=1, keepdims=True), description, overlap)
