"""Scores: for each patient and arm, a number whose mean is the outcome under that arm."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyitr._data.arguments import one_of
from pyitr._data.columns import Floats
from pyitr._errors import InputError
from pyitr._run import Progress, Work
from pyitr._stats.nuisance.crossfit import cross_fit, deal_folds
from pyitr._trial.outcome_model import (
    LinearModel,
    constant_effect_model,
    least_squares,
    no_model,
    stratum_effects,
    with_interactions,
)
from pyitr._trial.refusals import require_patients, require_whole_strata
from pyitr._trial.trial import Trial

_LEAST_CAP = 4.0  # times the typical weight: above any that unequal randomisation gives
_LARGEST_OUTCOME = 1e15  # beyond it, a float no longer holds whole numbers


@dataclass(frozen=True)
class Scores:
    """Patients by arms, turned so that higher is better."""

    search: Floats
    """By the chosen estimator."""
    robust: Floats
    """Cross-fitted and doubly robust. All inference uses these, whatever the estimator."""
    residuals: Floats
    """Cross-fitted, from a model in which each arm has one effect for all. 0 where missing."""
    model: LinearModel
    weights: Floats
    """The model and weights behind `search`, from which validation scores its training folds."""
    terms: Floats
    """Patients by the prognostic terms of the model behind `residuals`, without an intercept."""
    penalties: Floats
    """Their ridge penalties, in least squares."""
    further: tuple[Floats, ...]
    """As `robust`, for each of the trial's endpoints after the first."""


def make_scores(
    trial: Trial,
    estimator: str,
    outcome_model: Any,
    seed: int,
    progress: Progress = Work.progress,
) -> Scores:
    """Γ_a = m_a(x) + 1(A = a) (Y - m_a(x)) / π_a(x) (Robins, Rotnitzky and Zhao, 1994).

    It is unbiased if either the outcome model m or the chances π are right. "residual" has one
    least-squares m for all arms, and "ipw" has m = 0.
    """
    one_of("estimator", estimator, ("aipw", "residual", "ipw"))
    if outcome_model is not None and (estimator != "aipw" or not hasattr(outcome_model, "predict")):
        raise InputError(
            'outcome_model must be a scikit-learn estimator, and goes with estimator="aipw" only.'
        )
    _check_scorable(trial)
    weights, clusters = trial.weights, trial.averaging.clusters
    constant = constant_effect_model(trial)
    progress(0.4)
    model = with_interactions(constant, trial)
    progress(0.7)
    pooled = constant.cross_fitted(clusters)
    if outcome_model is not None:
        expected = _users_predictions(trial, outcome_model, seed) - model.centre[:, None]
    else:
        expected = pooled if model is constant else model.cross_fitted(clusters)
    robust = _augmented(model, expected, weights)
    if estimator == "aipw":
        weights = _capped(weights)
    else:
        model = least_squares(trial) if estimator == "residual" else no_model(trial)
        expected = model.fitted()
    further = tuple(_robust_scores(trial.on(endpoint)) for endpoint in trial.endpoints[1:])
    progress(1.0)
    return Scores(
        search=_augmented(model, expected, weights),
        robust=robust,
        residuals=trial.seen * (constant.centred - pooled[np.arange(trial.n), trial.arms.codes]),
        model=model,
        weights=weights,
        terms=constant.shared[:, 1:],
        penalties=constant.penalties[1 : constant.shared.shape[1]],
        further=further,
    )


def _check_scorable(trial: Trial) -> None:
    outcome = trial.endpoint.outcome
    if np.any(np.abs(outcome.values) > _LARGEST_OUTCOME):
        raise InputError(
            f"Column {outcome.name!r} has values beyond {_LARGEST_OUTCOME:g}. Rescale it."
        )
    require_patients(trial.arms.take(trial.seen), 2, "with an outcome")
    require_whole_strata(trial.patients, trial.compared)


def _robust_scores(trial: Trial) -> Floats:
    model = constant_effect_model(trial)
    return _augmented(model, model.cross_fitted(trial.averaging.clusters), trial.weights)


def _augmented(model: LinearModel, expected: Floats, weights: Floats) -> Floats:
    """`expected` is m less the model's centre."""
    by_arm = zip(expected.T, weights.T, strict=True)
    return np.column_stack([model.centre + (m + w * (model.centred - m)) for m, w in by_arm])


def _capped(weights: Floats) -> Floats:
    """A few heavy weights would decide the search, so there the outcome model stands in for them.

    The cap is a multiple of the arm's typical weight, so a randomised trial never meets it, and it
    grows with n (7 at 500, 17 at 2,000), so its bias vanishes.
    """
    n = len(weights)
    typical = n / np.array([np.count_nonzero(arm) for arm in weights.T])
    caps = typical * max(np.sqrt(n) * np.log(n) / 20, _LEAST_CAP)
    return weights if weights.max() <= caps.min() else np.minimum(weights, caps)


def _users_predictions(trial: Trial, outcome_model: Any, seed: int) -> Floats:
    """One model for each arm, fitted to the outcome as the user coded it."""
    if hasattr(outcome_model, "predict_proba") and trial.endpoint.outcome.kind != "binary":
        raise InputError(
            "outcome_model is a classifier but the outcome is not 0/1. Use a regressor."
        )
    candidates, sign = trial.endpoint.candidates, trial.endpoint.sign
    matrix = candidates.basis.design.matrix(candidates.covariates)
    folds = deal_folds(2 * trial.arms.codes + trial.seen, trial.averaging.clusters, seed)
    by_arm = [
        cross_fit(
            outcome_model,
            matrix,
            sign * trial.endpoint.benefit,
            trial.seen & (trial.arms.codes == arm),
            folds,
            seed,
            "outcome_model",
        )[:, -1]
        for arm in range(len(trial.arms.labels))
    ]
    expected = sign * np.column_stack(by_arm)
    residuals = trial.endpoint.benefit - expected[np.arange(trial.n), trial.arms.codes]
    return expected + stratum_effects(residuals, trial)[:, None]
