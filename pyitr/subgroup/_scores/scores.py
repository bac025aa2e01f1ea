"""Scores: for each patient and arm, a number whose mean is the outcome under that arm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyitr._data.arguments import is_number, number, one_of
from pyitr._data.columns import Floats, find_level
from pyitr._errors import InputError
from pyitr._run import Progress, Work
from pyitr._stats.nuisance.crossfit import cross_fit, deal_folds
from pyitr.subgroup._scores.gain import Comparators
from pyitr.subgroup._scores.outcome_model import (
    LinearModel,
    constant_effect_model,
    least_squares,
    no_model,
    stratum_effects,
    with_interactions,
)
from pyitr.subgroup._scores.trial import Trial

_LEAST_CAP = 4.0  # times the typical weight: above any that unequal randomisation gives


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
    event_free: Floats | None = None
    """As `robust`, for the time free of any event. Set only if a competing event, by preventing
    the event of interest, could pass for a benefit."""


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
            effects = trial.averaging.mean((scores - scores[:, :1]).T)
            # A shade less, so that a tie among single arms goes to the one that is better.
            # Never negative: to harm less than most is no reason to treat.
            return cls(np.maximum(effects, 0) * (1 - 1e-9), True)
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

    def comparators(self, single_arms: Sequence[int], budget: bool = False) -> Comparators:
        """Under a budget, or a margin that ties the single arms, also random allocation."""
        tied = bool(self.average and self.costs[1:].all())
        return Comparators(() if tied else tuple(single_arms), random_allocation=tied or budget)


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
    event_free = None
    if trial.event_free is not None and trial.endpoint.sign > 0:
        event_free = robust_scores(trial, trial.event_free)
    progress(1.0)
    return Scores(
        search=_augmented(model, expected, weights),
        robust=robust,
        residuals=trial.seen * (constant.centred - pooled[np.arange(trial.n), trial.arms.codes]),
        model=model,
        weights=weights,
        terms=constant.shared[:, 1:],
        penalties=constant.penalties[1 : constant.shared.shape[1]],
        event_free=event_free,
    )


def robust_scores(trial: Trial, outcome: Floats) -> Floats:
    """Doubly robust scores of another outcome of the same patients."""
    model = constant_effect_model(replace(trial, benefit=outcome))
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
    if hasattr(outcome_model, "predict_proba") and trial.endpoint.kind != "binary":
        raise InputError(
            "outcome_model is a classifier but the outcome is not 0/1. Use a regressor."
        )
    candidates, sign = trial.candidates, trial.endpoint.sign
    matrix = candidates.basis.design.matrix(candidates.covariates)
    folds = deal_folds(2 * trial.arms.codes + trial.seen, trial.averaging.clusters, seed)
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
    expected = sign * np.column_stack(by_arm)
    residuals = trial.benefit - expected[np.arange(trial.n), trial.arms.codes]
    return expected + stratum_effects(residuals, trial)[:, None]
