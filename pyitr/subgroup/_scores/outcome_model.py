"""Linear models of the outcome under each arm, which can be refitted cheaply on any folds."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._stats.nuisance.terms import best_penalty
from pyitr.subgroup._scores.trial import Trial

_BARELY = 1e-6  # keeps a fit defined when a fold lacks an arm or a level
_STRONG_PENALTY = 1e-2
_EVIDENCE_FOR_INTERACTIONS = 3.0
_MOST_INTERACTIONS = 1000


@dataclass(frozen=True)
class LinearModel:
    """A ridge regression on `shared` terms and on a copy of `by_arm` terms for each arm."""

    shared: Floats
    by_arm: Floats
    penalties: Floats
    arms: int
    codes: Integers
    seen: Mask
    centre: float
    centred: Floats
    """The outcome less `centre`, and 0 where it is missing."""

    @classmethod
    def of(
        cls, trial: Trial, shared: Floats, by_arm: Floats, penalties: Floats, centre: float
    ) -> "LinearModel":
        centred = np.where(trial.seen, trial.benefit - centre, 0)
        arms = trial.arms
        return cls(
            shared, by_arm, penalties, len(arms.labels), arms.codes, trial.seen, centre, centred
        )

    def design(self) -> Floats:
        """Each patient's terms under their own arm, and zeros where the outcome is missing."""
        own = (self.by_arm * (self.codes == arm)[:, None] for arm in range(self.arms))
        return np.ascontiguousarray(np.hstack([self.shared, *own]) * self.seen[:, None])

    def solve(self, grams: Floats, products: Floats) -> Floats:
        """Coefficients for each of several sets of normal equations."""
        solved = np.linalg.solve(grams + np.diag(self.penalties), products[..., None])
        return np.asarray(solved[..., 0], dtype=np.float64)

    def predict(self, coefficients: Floats) -> Floats:
        """Fits by arms by patients, less `centre`."""
        width, fits = self.shared.shape[1], len(coefficients)
        own = coefficients[:, width:].reshape(fits * self.arms, self.by_arm.shape[1])
        shared = coefficients[:, :width] @ self.shared.T
        return shared[:, None] + np.dot(own, self.by_arm.T).reshape(fits, self.arms, -1)

    def fitted(self) -> Floats:
        """Patients by arms, from all patients, less `centre`."""
        design = self.design()
        return self.predict(self.solve(design.T @ design, self.centred @ design)[None])[0].T

    def cross_fitted(self) -> Floats:
        """Patients by arms, each from all other patients, less `centre`."""
        design = self.design()
        pull = design @ np.linalg.inv(design.T @ design + np.diag(self.penalties))
        fitted = self.fitted()
        leverage = np.einsum("ij,ij->i", pull, design)
        residuals = self.seen * (self.centred - fitted[np.arange(len(fitted)), self.codes])
        width = self.shared.shape[1]
        own = pull[:, width:].reshape(len(pull), self.arms, self.by_arm.shape[1])
        reach = np.einsum("ij,ij->i", pull[:, :width], self.shared)[:, None]
        reach = reach + np.einsum("iaj,ij->ia", own, self.by_arm)
        return fitted - reach * (residuals / np.maximum(1 - leverage, 1e-9))[:, None]


def no_model(trial: Trial) -> LinearModel:
    nothing = np.empty((trial.n, 0))
    return LinearModel.of(trial, nothing, nothing, np.empty(0), 0.0)


def least_squares(trial: Trial) -> LinearModel:
    """The paper's model: the outcome on the covariates, whatever the arm."""
    candidates = trial.candidates
    raw = candidates.basis.design.matrix(candidates.covariates)
    shared = np.column_stack(
        [np.ones(trial.n), (raw - candidates.basis.centre) / candidates.basis.scale]
    )
    penalties = np.full(shared.shape[1], _BARELY)
    return LinearModel.of(trial, shared, shared[:, :0], penalties, _mean(trial))


def shrunk_models(trial: Trial) -> tuple[LinearModel, LinearModel]:
    """One with a constant effect of each arm, and one that adds interactions if they help."""
    centre, ones, arms = _mean(trial), np.ones((trial.n, 1)), len(trial.arms.labels)
    centred = np.where(trial.seen, trial.benefit - centre, 0)
    terms = trial.candidates.choose(centred[:, None], trial.arms.codes, trial.seen, evidence=0)
    penalties = np.where(terms.strong, _STRONG_PENALTY, terms.penalty)
    used = np.isfinite(penalties)
    shared = np.hstack([ones, terms.matrix[:, used]])
    penalties = np.append(_BARELY, penalties[used])
    intercept = np.array([1000 * _BARELY])
    constant = LinearModel.of(
        trial, shared, ones, np.append(penalties, np.tile(intercept, arms)), centre
    )

    linear = trial.candidates.linear
    if not 0 < linear.shape[1] * arms <= _MOST_INTERACTIONS:
        return constant, constant
    by_arm = np.hstack([ones, linear])
    slopes = LinearModel.of(trial, shared[:, :0], linear, np.empty(0), centre).design()
    design = constant.design()
    solved = np.linalg.solve(design.T @ design + np.diag(constant.penalties), design.T @ slopes)
    residuals = trial.seen * (centred - constant.fitted()[np.arange(trial.n), trial.arms.codes])
    penalty = best_penalty(
        slopes.T @ slopes - (design.T @ slopes).T @ solved,
        slopes.T @ residuals[:, None],
        residuals[:, None],
        int(trial.seen.sum() - arms - terms.strong.sum()),
        _EVIDENCE_FOR_INTERACTIONS,
    )
    if np.isinf(penalty):
        return constant, constant
    own = np.tile(np.append(intercept, np.full(linear.shape[1], penalty)), arms)
    return constant, LinearModel.of(trial, shared, by_arm, np.append(penalties, own), centre)


def _mean(trial: Trial) -> float:
    seen = trial.benefit[trial.seen]
    # The mean of equal numbers can miss them by a rounding error, which a search would then find.
    return float(seen.mean() if np.ptp(seen) > 0 else seen[0])
