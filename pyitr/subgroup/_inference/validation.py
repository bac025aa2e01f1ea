"""Sequential validation: learn on the first folds, score the next, over many random orders.

Each rule is judged only on patients who come after those that it was learned on, so the terms of
the gain form a martingale, and its interval holds even when the best rule is not unique (Luedtke
and van der Laan, 2016, Annals of Statistics 44:713).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyitr._data.columns import Floats
from pyitr._run import Work
from pyitr._stats.levels import Z
from pyitr._stats.resampling import SETTLED_ERRORS, Batches, Units, batch_size
from pyitr._trial.averaging import Averaging
from pyitr._trial.outcome_model import LinearModel
from pyitr.subgroup._policy.gain import Comparators, Gain, least_gain
from pyitr.subgroup._policy.margins import Margins
from pyitr.subgroup._search.learning import Learner, noise_in

FOLD_ENDS = np.array([0.4, 0.55, 0.7, 0.85, 1.0])
"""Shares of the patients, or of the clusters. The first fold is only ever learned from."""
STEPS = len(FOLD_ENDS) - 1
FIRST_ORDERS = 16
_MOST_ORDERS = {"box": 2.0, "tree": 0.25}  # times `resamples`: a tree takes far longer to learn

Training = Callable[[np.ndarray], Floats]
"""From orders by patients of fold numbers, to (order, step) by arms by patients of scores. Those
of step k owe nothing to the outcomes after fold k."""


@dataclass(frozen=True)
class Validation:
    gain: Gain
    assigned: Floats
    """Arms by patients: how often a rule that had not seen the patient chose that arm."""
    orders: int


class _Orders(NamedTuple):
    estimates: Floats
    """Orders by comparators, as are the errors."""
    errors: Floats
    assigned: Floats


@dataclass(frozen=True)
class RefittedScores:
    """The `Training` of doubly robust scores: the outcome model is fitted again for each step."""

    model: LinearModel
    weights: Floats
    """Arms by patients."""

    def __call__(self, folds: np.ndarray) -> Floats:
        model, design = self.model, self.model.design()
        coefficients = []
        for fold_of in folds:
            parts = [np.flatnonzero(fold_of == fold) for fold in range(STEPS)]
            rows = [design.take(part, axis=0) for part in parts]
            grams = np.cumsum([block.T @ block for block in rows], axis=0)
            products = [
                model.centred[part] @ block for part, block in zip(parts, rows, strict=True)
            ]
            coefficients.append(model.solve(grams, np.cumsum(products, axis=0)))
        scores = model.predict(np.vstack(coefficients))
        scores *= 1 - self.weights
        scores += self.weights * model.centred
        return scores


@dataclass(frozen=True)
class FixedScores:
    """The `Training` of a user's own scores, which are taken to be cross-fitted already."""

    scores: Floats
    """Arms by patients."""

    def __call__(self, folds: np.ndarray) -> Floats:
        return np.tile(self.scores, (len(folds) * STEPS, 1, 1))


@dataclass(frozen=True)
class Validator:
    learner: Learner
    training: Training
    held_out_scores: Floats
    """Arms by patients, net of the margins."""
    margins: Margins
    comparators: Comparators
    averaging: Averaging

    def validate(self, resamples: int, seed: int, work: Work) -> Validation:
        """One order's verdict depends on the seed, so orders are added until it no longer does."""
        size = min(batch_size(self.held_out_scores.size) // STEPS, FIRST_ORDERS)
        batches = Batches(self._run, size, seed, "validation")
        most = int(resamples * _MOST_ORDERS["tree" if self.learner.engine.trees else "box"])
        found = batches.draw(FIRST_ORDERS, work.stage(0, 0.5))
        while True:
            estimates = np.vstack([batch.estimates for batch in found])
            assigned = np.sum([batch.assigned for batch in found], axis=0)
            errors = self._error_of_mean(np.vstack([batch.errors for batch in found]), assigned)
            lower, done = estimates.mean(axis=0) - Z * errors, batches.drawn
            monte_carlo_error = SETTLED_ERRORS * estimates.std(axis=0) / np.sqrt(done)
            if (
                done >= most
                or np.any(lower + monte_carlo_error <= 0)
                or np.all(lower - monte_carlo_error > 0)
            ):
                return Validation(least_gain(estimates.mean(axis=0), errors), assigned, done)
            more = min(done, most - done)
            stage = work.stage(0.5 + done / most / 2, 0.5 + (done + more) / most / 2)
            found += batches.draw(more, stage)

    def training_scores(self, folds: np.ndarray) -> Floats:
        """What each step's search is given: weighted, net of the margins, and 0 after its folds."""
        scores = self.training(folds)
        training = (folds[:, None] <= np.arange(STEPS)[:, None]).reshape(len(scores), 1, -1)
        weights = training if self.averaging.weights is None else training * self.averaging.weights
        if self.margins.average:
            sums = np.sum(scores * weights, axis=2, keepdims=True)
            scores -= np.maximum(sums - sums[:, :1], 0) / weights.sum(axis=2, keepdims=True)
        elif self.margins.costs.any():
            scores -= self.margins.costs[:, None]
        scores *= weights
        return scores

    def average_gain(self, scores: Floats, assigned: Floats) -> tuple[Floats, Floats]:
        """Of the fixed policy that gives each arm as often as the held-out rules did."""
        times = assigned.sum(axis=0)
        rows = times > 0
        policy = assigned[:, rows] / times[rows]
        return self.comparators.compare(scores[:, rows], policy, self.averaging.take(rows))

    def _run(self, orders: int, generator: np.random.Generator, work: Work) -> _Orders:
        arms, n = self.held_out_scores.shape
        units = Units(n, self.averaging.clusters)
        in_order = np.searchsorted(FOLD_ENDS * units.count, np.arange(units.count), side="right")
        folds = units.shuffle(units.spread(in_order.astype(np.uint8)), orders, generator)
        scores = self.training_scores(folds)
        noise = np.zeros(len(scores))
        if self.learner.auto:
            noise = noise_in(scores, np.tile(np.ceil(FOLD_ENDS[:-1] * n), orders))
        learned = self.learner.learn(scores, noise, work)[0].reshape(orders, STEPS, n)
        # A patient of fold k gets the rule of step k - 1. The first fold gets no arm at all.
        assigned = np.full(folds.shape, arms, np.uint8)
        for step in range(STEPS):
            assigned -= (folds == step + 1) * (arms - learned[:, step])
        policies = assigned[:, None] == np.arange(arms, dtype=np.uint8)[:, None]
        compared = [
            self.comparators.compare(
                self.held_out_scores.compress(rows, axis=1),
                policy.compress(rows, axis=1),
                self.averaging.take(rows),
            )
            for policy, rows in zip(policies, folds > 0, strict=True)
        ]
        estimates, errors = map(np.array, zip(*compared, strict=True))
        return _Orders(estimates, errors, policies.sum(axis=0, dtype=np.float64))

    def _error_of_mean(self, errors: Floats, assigned: Floats) -> Floats:
        """The variance of the mean over orders is at most that of one order. It is about that of
        a fixed policy with the same chances, or a little more. This takes the midpoint."""
        fixed = self.average_gain(self.held_out_scores, assigned)[1]
        return np.sqrt((np.mean(errors**2, axis=0) + fixed**2) / 2)
