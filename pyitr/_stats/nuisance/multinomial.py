"""Ridge multinomial logistic regression with an intercept for each of any number of strata."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._stats.regression.model import group_sums

_MOST_STEPS = 100
_MOST_HALVINGS = 30
_CONVERGED = 1e-8  # twice the gain in log likelihood that one more step would bring
_ABSENT = 1e-10  # stands for the count of a class that a stratum lacks, whose logit is infinite


@dataclass(frozen=True)
class MultinomialFit:
    """Logits are of each class after the first, against the first."""

    intercepts: Floats
    """Strata by logits."""
    slopes: Floats
    """Columns by logits."""
    chances: Floats
    """Patients by classes."""
    freedom: float
    """The slopes' effective degrees of freedom, tr(H (H + Λ)⁻¹)."""


def softmax(logits: Floats) -> Floats:
    odds = np.exp(np.clip(logits, -300, 300))
    return np.column_stack([np.ones(len(odds)), odds]) / (1 + odds.sum(axis=1, keepdims=True))


def class_shares(counts: Floats, strata: Integers) -> Floats:
    """Strata by classes, from each patient's weight in each class. Never quite zero."""
    totals = group_sums(counts, strata) + _ABSENT
    return totals / totals.sum(axis=1, keepdims=True)


def fit_multinomial(
    matrix: Floats,
    counts: Floats,
    penalties: Floats,
    strata: Integers,
    offset: Floats | None = None,
) -> MultinomialFit:
    """`counts` is patients by classes: a patient's weight in their class, and 0 in the others.

    Newton's method with step halving. The intercepts' block of the information is block diagonal
    and is eliminated first (Prentice and Gloeckler, 1978), so the cost is linear in the strata.
    """
    shares, weights = class_shares(counts, strata), counts.sum(axis=1)
    intercepts = np.log(shares[:, 1:] / shares[:, :1])
    slopes = np.zeros((matrix.shape[1], intercepts.shape[1]))
    if slopes.size == 0 and offset is None:
        return MultinomialFit(intercepts, slopes, shares.take(strata, axis=0), 0.0)

    def evaluate(intercepts: Floats, slopes: Floats) -> tuple[Floats, float]:
        logits = intercepts.take(strata, axis=0) + matrix @ slopes
        chances = softmax(logits if offset is None else logits + offset)
        likelihood = np.vdot(counts, np.log(chances))
        return chances, float(likelihood - np.sum(penalties @ slopes**2) / 2)

    ridge = np.tile(penalties, slopes.shape[1])
    chances, objective = evaluate(intercepts, slopes)
    for _ in range(_MOST_STEPS):
        residuals = (counts - weights[:, None] * chances)[:, 1:]
        by_stratum = group_sums(residuals, strata)
        by_slope = (matrix.T @ residuals - penalties[:, None] * slopes).T.ravel()
        among_slopes, across, among_intercepts = _information(matrix, chances, weights, strata)
        within = np.linalg.inv(among_intercepts)
        absorbed = within @ across
        flat = (by_stratum.size, len(ridge))
        profile = among_slopes - across.reshape(flat).T @ absorbed.reshape(flat)
        inverse = np.linalg.inv(profile + np.diag(ridge + 1e-10))
        slope_step = inverse @ (by_slope - by_stratum.ravel() @ absorbed.reshape(flat))
        intercept_step = np.einsum("sab,sb->sa", within, by_stratum) - absorbed @ slope_step
        if slope_step @ by_slope + np.vdot(intercept_step, by_stratum) < _CONVERGED:
            break
        for length in 0.5 ** np.arange(_MOST_HALVINGS):
            moved = slopes + length * slope_step.reshape(slopes.T.shape).T
            chances, reached = evaluate(intercepts + length * intercept_step, moved)
            if reached >= objective:
                break
        intercepts, slopes, objective = intercepts + length * intercept_step, moved, reached
    return MultinomialFit(intercepts, slopes, chances, float(len(ridge) - ridge @ np.diag(inverse)))


def _information(
    matrix: Floats, chances: Floats, weights: Floats, strata: Integers
) -> tuple[Floats, Floats, Floats]:
    """Its blocks: slopes by slopes, and for each stratum logits by slopes and logits by logits."""
    width, logits, count = matrix.shape[1], chances.shape[1] - 1, strata.max() + 1
    slopes = np.empty((logits, width, logits, width))
    across = np.empty((count, logits, logits, width))
    intercepts = np.empty((count, logits, logits))
    for a in range(logits):
        for b in range(a + 1):
            covariance = weights * chances[:, a + 1] * ((a == b) - chances[:, b + 1])
            weighted = matrix * covariance[:, None]
            slopes[a, :, b] = slopes[b, :, a] = matrix.T @ weighted
            across[:, a, b] = across[:, b, a] = group_sums(weighted, strata)
            intercepts[:, a, b] = intercepts[:, b, a] = group_sums(covariance, strata)
    return (
        slopes.reshape(logits * width, logits * width),
        across.reshape(count, logits, logits * width),
        intercepts + 1e-8 * np.eye(logits),
    )
