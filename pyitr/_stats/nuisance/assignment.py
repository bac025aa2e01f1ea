"""A shrunk multinomial logistic model of who got which arm, or of whose outcome was seen."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._data.covariates import Covariates
from pyitr._stats.nuisance.terms import Basis, Candidates

# Keeps a strong coefficient finite, yet lets "no one here had this arm" give a chance near zero.
_STRONG_PENALTY = 1e-3
_CLEAR_DEVIANCE = 25.0


@dataclass(frozen=True)
class AssignmentModel:
    basis: Basis
    coefficients: Floats
    """An intercept and a row for each column of the basis, by classes after the first."""
    confounded: bool
    """Whether the covariates predict the class far beyond what randomisation could give."""

    def predict(self, covariates: Covariates) -> Floats:
        return _softmax(
            self.coefficients[0] + self.basis.matrix(covariates) @ self.coefficients[1:]
        )


def fit_assignment(
    candidates: Candidates, codes: Integers, classes: int
) -> tuple[AssignmentModel, Floats]:
    """The model and its fitted chances (patients by classes). Every class must occur."""
    n = len(codes)
    received = (codes[:, None] == np.arange(classes)).astype(np.float64)
    shares = received.mean(axis=0)
    responses = received[:, 1:] if classes == 2 else received
    terms = candidates.choose(responses, np.zeros(n, np.intp), np.ones(n, np.bool_), evidence=1)
    # A logit moves by a change in chance over p(1 - p), which rescales the least-squares penalty.
    weak_penalty = terms.penalty * np.mean(shares * (1 - shares))
    penalties = np.append(0, np.where(terms.strong, _STRONG_PENALTY, weak_penalty))
    used = np.isfinite(penalties)
    matrix = np.column_stack([np.ones(n), terms.matrix[:, used[1:]]])

    start = np.zeros((matrix.shape[1], classes - 1))
    start[0] = np.log(shares[1:] / shares[0])
    fitted, chances, freedom = _newton(matrix, received, penalties[used], start)
    coefficients = np.zeros((len(penalties), classes - 1))
    coefficients[used] = fitted
    deviance = 2 * np.sum(np.log(chances[np.arange(n), codes] / shares[codes]))
    confounded = deviance > _CLEAR_DEVIANCE + freedom + 3 * np.sqrt(2 * freedom)
    return AssignmentModel(terms.basis, coefficients, bool(confounded)), chances


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(np.clip(logits, -300, 300))
    return np.column_stack([np.ones(len(odds)), odds]) / (1 + odds.sum(axis=1, keepdims=True))


def _newton(
    matrix: Floats, received: Floats, penalties: Floats, coefficients: Floats
) -> tuple[Floats, Floats, float]:
    """Coefficients, chances and effective degrees of freedom."""
    width, others = coefficients.shape
    ridge = np.tile(penalties, others)

    def evaluate(trial: Floats) -> tuple[Floats, float]:
        chances = _softmax(matrix @ trial)
        likelihood = np.log(np.einsum("ij,ij->i", chances, received)).sum()
        return chances, float(likelihood - np.sum(penalties @ trial**2) / 2)

    chances, objective = evaluate(coefficients)
    for _ in range(100):
        hessian = np.empty((others, width, others, width))
        for a in range(others):
            for b in range(a + 1):
                weight = chances[:, a + 1] * ((a == b) - chances[:, b + 1])
                hessian[a, :, b] = hessian[b, :, a] = matrix.T @ (matrix * weight[:, None])
        inverse = np.linalg.inv(hessian.reshape(len(ridge), -1) + np.diag(ridge + 1e-10))
        gradient = matrix.T @ (received - chances)[:, 1:] - penalties[:, None] * coefficients
        step = (inverse @ gradient.T.ravel()).reshape(others, width).T
        if np.sum(step * gradient) < 1e-8:
            break
        for length in 0.5 ** np.arange(30):
            chances, reached = evaluate(coefficients + length * step)
            if reached >= objective:
                break
        coefficients, objective = coefficients + length * step, reached
    return coefficients, chances, float(len(ridge) - ridge @ np.diag(inverse))
