"""Scores: for each patient and arm, a number whose mean is the outcome under that arm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyitr._data.arguments import is_number, number, one_of
from pyitr._data.columns import Floats, find_level
from pyitr._errors import InputError
from pyitr._stats.nuisance.crossfit import cross_fit, deal_folds
from pyitr.subgroup._scores.gain import Rivals
from pyitr.subgroup._scores.outcome_model import LinearModel, least_squares, no_model, shrunk_models
from pyitr.subgroup._scores.trial import Trial

_LEAST_CAP = 4.0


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


@dataclass(frozen=True)
class Margins:
    """The benefit over control that each arm must exceed."""

    costs: Floats
    average: bool = False

    @classmethod
    def read(cls, margin: Any, trial: Trial, scores: Floats) -> "Margins":
        arms = trial.arms
        costs = np.zeros(len(arms.labels))
        if isinstance(margin, str) and margin == "average":
            # A shade less, so that a tie among single arms goes to the one that is better.
            # Never negative: to harm less than most is no reason to treat.
            return cls(np.maximum((scores - scores[:, :1]).mean(axis=0), 0) * (1 - 1e-9), True)
        if isinstance(margin, Mapping):
            for arm, cost in margin.items():
                costs[find_level(arm, arms.labels, "margin", arms.name)] = number("margin", cost)
        elif is_number(margin):
            costs[1:] = margin
        else:
            raise InputError(
                f'margin={margin!r} is not valid. Give a number, {{arm: number}} or "average".'
            )
        return cls(costs)

    def rivals(self, single_arms: Sequence[int], budget: bool = False) -> Rivals:
        """Under a budget, or a margin that ties the single arms, a rule must beat a lottery."""
        tied = self.average and self.costs[1:].all()
        return Rivals(() if tied else tuple(single_arms), lottery=bool(tied) or budget)


def make_scores(trial: Trial, estimator: str, outcome_model: Any, seed: int) -> Scores:
    one_of("estimator", estimator, ("aipw", "residual", "ipw"))
    if outcome_model is not None and (estimator != "aipw" or not hasattr(outcome_model, "predict")):
        raise InputError(
            'outcome_model must be a scikit-learn estimator, and goes with estimator="aipw" only.'
        )
    constant, model = shrunk_models(trial)
    weights, own = trial.weights, (np.arange(trial.n), trial.arms.codes)

    def score(linear: LinearModel, expected: Floats, weights: Floats) -> Floats:
        corrected = expected + weights * (linear.centred[:, None] - expected)
        return np.ascontiguousarray(linear.centre + corrected)

    pooled = constant.cross_fitted()
    if outcome_model is not None:
        expected = _users_predictions(trial, outcome_model, seed) - model.centre
    else:
        expected = pooled if model is constant else model.cross_fitted()
    robust = score(model, expected, weights)
    if estimator == "aipw":
        weights = _capped(weights)
    else:
        model = least_squares(trial) if estimator == "residual" else no_model(trial)
        expected = model.fitted()
    residuals = trial.seen * (constant.centred - pooled[own])
    return Scores(score(model, expected, weights), robust, residuals, model, weights)


def _capped(weights: Floats) -> Floats:
    """A few heavy weights would decide the search, so there the outcome model stands in for them.

    The cap is a multiple of the arm's typical weight, so a randomised trial never meets it, and it
    grows with n (7 at 500, 17 at 2,000), so its bias vanishes.
    """
    n = len(weights)
    typical = n / np.count_nonzero(weights, axis=0)
    return np.minimum(weights, typical * max(np.sqrt(n) * np.log(n) / 20, _LEAST_CAP))


def _users_predictions(trial: Trial, outcome_model: Any, seed: int) -> Floats:
    """One model for each arm, fitted to the outcome as the user coded it."""
    if hasattr(outcome_model, "predict_proba") and trial.endpoint.kind != "binary":
        raise InputError(
            "outcome_model is a classifier but the outcome is not 0/1. Use a regressor."
        )
    candidates, sign = trial.candidates, trial.endpoint.sign
    matrix = candidates.basis.design.matrix(candidates.covariates)
    folds = deal_folds(2 * trial.arms.codes + trial.seen, seed)
    by_arm = [
        cross_fit(
            outcome_model,
            matrix,
            sign * trial.benefit,
            trial.seen & (trial.arms.codes == arm),
            folds,
            seed,
            "outcome_model",
        )[:, -1]
        for arm in range(len(trial.arms.labels))
    ]
    return sign * np.column_stack(by_arm)
