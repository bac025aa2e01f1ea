"""The `propensity` argument: each patient's chance of each arm."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyitr._data.arms import Arms
from pyitr._data.chances import StatedChances
from pyitr._data.columns import Floats, Integers
from pyitr._data.covariates import Covariate, Covariates, read_like
from pyitr._data.design import Design
from pyitr._errors import InputError
from pyitr._stats.nuisance.assignment import (
    AssignmentModel,
    fit_assignment,
    shares_of_arms,
    within_strata,
)
from pyitr._stats.nuisance.crossfit import cross_fit, deal_folds
from pyitr._stats.nuisance.groups import design_effect
from pyitr._stats.nuisance.terms import CandidateTerms
from pyitr._stats.regression.model import group_sums

_LEAST_CHANCE = 1e-3
_LEAST_CLASSIFIER_CHANCE = 0.01  # a forest says 0 of patients who are merely unusual
_CONTRADICTION = 4.0  # standard errors between an arm's size and what stated chances imply


@dataclass(frozen=True)
class Positivity:
    """Tells, for new patients too, the chance of the least likely arm."""

    source: AssignmentModel | StatedChances
    specs: tuple[Covariate, ...] = ()

    def least_chance(self, data: pd.DataFrame, rows: Integers) -> Floats:
        if isinstance(self.source, StatedChances):
            return self.source.read(data, rows).min(axis=1)
        return self.source.predict(read_like(data, self.specs).take(rows)).min(axis=1)


@dataclass(frozen=True)
class Propensity:
    chances: Floats
    """Patients by arms, the control first. Never zero."""
    description: str
    positivity: Positivity | None = None
    """None if the data look randomised, so that no one can lie outside the population."""
    observational: bool = False
    """Whether the chances clearly differ between patients of the same stratum."""
    by_stratum: bool = False
    """Whether they were estimated in each stratum, so that one that lacks an arm says nothing."""
    source: Literal["estimate", "classifier", "stated"] = "estimate"
    uses_covariates: bool = False
    """Whether the built-in model found any term worth having."""
    of_clusters: bool = False
    """Whether whole clusters were allocated, so that the chances are theirs."""


def stated_chances(propensity: Any, data: pd.DataFrame, arms: Arms) -> StatedChances | None:
    """None if the `propensity` argument asks for an estimate."""
    word = propensity if isinstance(propensity, str) else None
    if word in ("randomized", "randomised", "estimate") or hasattr(propensity, "fit"):
        return None
    unknown_word = word is not None and word not in data.columns
    if unknown_word or propensity is None or not isinstance(propensity, Hashable | Mapping):
        shown = repr(propensity) if unknown_word else f"<{type(propensity).__name__}>"
        raise InputError(
            f'propensity={shown} is not valid. Use "estimate", "randomized", a number, the name '
            "of a column in the data, {arm: number or column}, or a scikit-learn classifier."
        )
    return StatedChances.of(propensity, arms)


def estimate_propensity(
    propensity: Any, arms: Arms, candidates: CandidateTerms, seed: int, design: Design
) -> Propensity:
    """Every arm must have a patient."""
    if design.clusters is not None and is_constant_in(arms.codes, design.clusters):
        return _of_clusters(propensity, arms, candidates.covariates, seed, design)
    return _estimate(propensity, arms, candidates, seed, design)


def given_propensity(
    stated: StatedChances, chances: Floats, arms: Arms, design: Design
) -> Propensity:
    """`chances` are those stated, for these patients."""
    varies = not stated.constant and np.ptp(chances, axis=0).any()
    misses = arms.indicators() - chances
    if design.weights is not None:
        misses *= design.weights[:, None]
    variance = np.sum(chances * (1 - chances), axis=0) * design_effect(misses, design)
    contradicted = np.any(misses.sum(axis=0) ** 2 > _CONTRADICTION**2 * variance)
    words = "as given" + ", though the sizes of the arms contradict them" * bool(contradicted)
    if not varies:
        return Propensity(chances, words, source="stated")
    by_design = design.strata is not None and is_constant_in(chances, design.strata)
    return Propensity(
        chances, words, Positivity(stated), observational=not by_design, source="stated"
    )


def is_constant_in(values: np.ndarray, groups: Integers) -> bool:
    """Whether all patients of a group have the same value. Missing equals missing."""
    return bool(np.array_equal(values, values[_one_of_each(groups)][groups], equal_nan=True))


def _one_of_each(groups: Integers) -> Integers:
    patients = np.empty(groups.max() + 1, np.intp)
    patients[groups] = np.arange(len(groups))
    return patients


def _of_clusters(
    propensity: Any, arms: Arms, known: Covariates, seed: int, design: Design
) -> Propensity:
    """Whole clusters were allocated, so the model has a row for each, and what describes it."""
    clusters = design.clusters
    assert clusters is not None
    pairs = zip(known.names, known.columns, strict=True)
    known = known.without([name for name, x in pairs if not is_constant_in(x, clusters)])
    rows, weights = _one_of_each(clusters), design.weights
    nested = design.strata is not None and is_constant_in(design.strata, clusters)
    if weights is not None:
        weights = group_sums(weights, clusters) / np.bincount(clusters)
    upper = Design(
        strata=design.take(rows).strata if nested else None,
        weights=None if weights is None else weights / weights.mean(),
    )
    found = _estimate(propensity, arms.take(rows), CandidateTerms(known.take(rows)), seed, upper)
    words = f"{found.description}, with whole clusters as the units"
    return replace(found, chances=found.chances[clusters], description=words, of_clusters=True)


def _estimate(
    propensity: Any, arms: Arms, candidates: CandidateTerms, seed: int, design: Design
) -> Propensity:
    stratified, classes = design.strata is not None, len(arms.labels)
    where = " within strata" * stratified
    if not candidates.covariates.specs or (
        isinstance(propensity, str) and propensity != "estimate"
    ):
        chances = _at_least(_LEAST_CHANCE, shares_of_arms(arms.indicators(), design), arms)
        return Propensity(chances, "the arms' shares" + where, by_stratum=stratified)

    # The built-in model decides who is in the population even beside a user's classifier, because
    # it can be saved for new patients and does not see confounding in a randomised trial. New
    # patients come from new strata, so for that it is fitted without them.
    model, chances = fit_assignment(candidates, arms.codes, classes, replace(design, strata=None))
    positivity = Positivity(model, candidates.covariates.specs) if model.confounded else None
    if stratified:
        model, chances = fit_assignment(candidates, arms.codes, classes, design)
    words, least = "estimated by shrunk logistic regression", _LEAST_CHANCE
    if not isinstance(propensity, str):
        chances = _classify(propensity, arms, candidates, seed, design)
        words, least = f"cross-fitted by {type(propensity).__name__}", _LEAST_CLASSIFIER_CHANCE
    chances = _at_least(least, chances, arms)
    return Propensity(
        chances,
        words + where,
        positivity,
        observational=model.confounded,
        by_stratum=stratified,
        source="estimate" if isinstance(propensity, str) else "classifier",
        uses_covariates=bool(model.coefficients[1:].any()),
    )


def _classify(
    classifier: Any, arms: Arms, candidates: CandidateTerms, seed: int, design: Design
) -> Floats:
    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            f"propensity: {type(classifier).__name__} gives no probabilities. "
            "Pass a classifier with predict_proba."
        )
    codes, everyone = arms.codes.astype(np.float64), np.ones(len(arms.codes), np.bool_)
    matrix = candidates.basis.design.matrix(candidates.covariates)
    folds = deal_folds(arms.codes, design.clusters, seed)
    chances = cross_fit(classifier, matrix, codes, everyone, folds, seed, "propensity")
    if design.strata is None and design.weights is None:
        return chances
    return within_strata(np.maximum(chances, _LEAST_CLASSIFIER_CHANCE), arms.indicators(), design)


def _at_least(least: float, chances: Floats, arms: Arms) -> Floats:
    chances = np.maximum(chances, np.minimum(least, arms.counts() / len(arms.codes)))
    return chances / (chances @ np.ones(len(arms.labels)))[:, None]
