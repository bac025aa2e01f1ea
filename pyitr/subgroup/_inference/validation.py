"""Sequential validation: learn on the first folds, score the next, over many random orders."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats
from pyitr._run import Work
from pyitr._stats.levels import LEVEL, critical_value
from pyitr._stats.resampling import Batches, batch_size
from pyitr.subgroup._inference.resampling import SETTLED_ERRORS
from pyitr.subgroup._scores.gain import Comparators, Gain, least_gain
from pyitr.subgroup._scores.outcome_model import LinearModel
from pyitr.subgroup._scores.scores import Margins
from pyitr.subgroup._search.cost import patience
from pyitr.subgroup._search.learning import Learner, noise_in

FOLD_ENDS = np.array([0.4, 0.55, 0.7, 0.85, 1.0])
"""Shares of the patients. The first fold is only ever learned from."""
STEPS = len(FOLD_ENDS) - 1
FIRST_ORDERS = 32
_STREAM = "validation"


@dataclass(frozen=True)
class Validation:
    gain: Gain
    assigned: Floats
    """Arms by patients: how often a rule that had not seen the patient chose that arm."""
    orders: int


@dataclass(frozen=True)
class Validator:
    learner: Learner
    model: LinearModel
    weights: Floats
    """Arms by patients, as are `held_out_scores`."""
    held_out_scores: Floats
    margins: Margins
    comparators: Comparators

    def validate(self, resamples: int, seed: int, work: Work) -> Validation:
        """One order's verdict depends on the seed, so orders are added until it no longer does."""
        size = batch_size(self.weights.size) // STEPS
        batches = Batches(self._run, min(size, FIRST_ORDERS), seed, _STREAM)
        most = resamples // 2 * patience(self.learner.engine)
        found = batches.draw(min(FIRST_ORDERS, most), work.stage(0, 0.5))
        while True:
            estimates, errors = (np.vstack([batch[part] for batch in found]) for part in (0, 1))
            assigned = np.sum([batch[2] for batch in found], axis=0)
            typical = self._error_of_mean(errors, assigned)
            lower = estimates.mean(axis=0) - critical_value(LEVEL / 2) * typical
            doubt = SETTLED_ERRORS * estimates.std(axis=0) / np.sqrt(len(estimates))
            done = batches.drawn
            if done >= most or np.any(lower + doubt <= 0) or np.all(lower - doubt > 0):
                break
            more = min(done, most - done)
            found += batches.draw(
                more, work.stage(0.5 + done / most / 2, 0.5 + (done + more) / most / 2)
            )
        gain = least_gain(estimates.mean(axis=0), typical)
        return Validation(gain, assigned, done)

    def training_scores(self, folds: np.ndarray) -> Floats:
        """For orders by patients of fold numbers: (order, step) by arms by patients.

        Step k has the scores of folds 0 to k, from a model fitted to them alone, and 0 elsewhere.
        """
        model, design = self.model, self.model.design()
        coefficients = []
        for fold_of in folds:
            parts = [np.flatnonzero(fold_of == fold) for fold in range(STEPS)]
            rows = [design[part] for part in parts]
            grams = np.cumsum([block.T @ block for block in rows], axis=0)
            products = [
                model.centred[part] @ block for part, block in zip(parts, rows, strict=True)
            ]
            coefficients.append(model.solve(grams, np.cumsum(products, axis=0)))
        scores = model.predict(np.vstack(coefficients))
        scores *= 1 - self.weights
        scores += self.weights * model.centred
        training = (folds[:, None] <= np.arange(STEPS)[:, None]).reshape(len(scores), 1, -1)
        if self.margins.average:
            sums = np.sum(scores * training, axis=2, keepdims=True)
            scores -= np.maximum(sums - sums[:, :1], 0) / training.sum(axis=2, keepdims=True)
        else:
            scores -= self.margins.costs[:, None]
        scores *= training
        return scores

    def _run(
        self, orders: int, generator: np.random.Generator, work: Work
    ) -> tuple[Floats, Floats, Floats]:
        arms, n = self.weights.shape
        in_order = np.searchsorted(FOLD_ENDS * n, np.arange(n), side="right").astype(np.uint8)
        folds = generator.permuted(np.tile(in_order, (orders, 1)), axis=1)
        scores = self.training_scores(folds)
        noise = np.zeros(len(scores))
        if self.learner.auto:
            noise = noise_in(scores, np.tile(np.ceil(FOLD_ENDS[:-1] * n), orders))
        learned = self.learner.learn(scores, noise, work)[0].reshape(orders, STEPS, n)
        assigned = np.take_along_axis(learned, np.maximum(folds, 1)[:, None] - 1, axis=1)[:, 0]
        policies = (assigned[:, None] == np.arange(arms)[:, None]) & (folds > 0)[:, None]
        compared = [
            self.comparators.compare(
                self.held_out_scores.compress(rows, axis=1), policy.compress(rows, axis=1)
            )
            for policy, rows in zip(policies, folds > 0, strict=True)
        ]
        estimates, errors = map(np.array, zip(*compared, strict=True))
        return estimates, errors, policies.sum(axis=0, dtype=np.float64)

    def _error_of_mean(self, errors: Floats, assigned: Floats) -> Floats:
        """The variance of the mean over orders is at most that of one order. It is about that of
        a fixed policy with the same chances, or a little more. This takes the midpoint."""
        held_out = assigned.sum(axis=0)
        rows = held_out > 0
        fixed = self.comparators.compare(
            self.held_out_scores[:, rows], assigned[:, rows] / held_out[rows]
        )[1]
        return np.sqrt((np.mean(errors**2, axis=0) + fixed**2) / 2)
