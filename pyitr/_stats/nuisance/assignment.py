"""A shrunk multinomial logistic model of who got which arm, or of whose outcome was seen."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.covariates import Covariates
from pyitr._data.design import Design
from pyitr._stats.nuisance.groups import design_effect
from pyitr._stats.nuisance.multinomial import class_shares, fit_multinomial, softmax
from pyitr._stats.nuisance.selection import NO_DESIGN, choose_terms
from pyitr._stats.nuisance.terms import Basis, CandidateTerms

# Keeps a strong coefficient finite, yet lets "no one here had this arm" give a chance near zero.
_STRONG_PENALTY = 1e-3
_EVIDENCE = 1.0
# What a chosen term can explain by luck: as much as one variable five standard errors from 0.
_CLEAR_DEVIANCE = 25.0


@dataclass(frozen=True)
class AssignmentModel:
    basis: Basis
    coefficients: Floats
    """An intercept and a row for each column of the basis, by classes after the first."""
    confounded: bool
    """Whether the covariates predict the class far beyond what randomisation could give."""

    def predict(self, covariates: Covariates) -> Floats:
        """Only for a model without strata."""
        logits = self.coefficients[0] + self.basis.matrix(covariates) @ self.coefficients[1:]
        return softmax(logits)


def fit_assignment(
    candidates: CandidateTerms,
    codes: Integers,
    classes: int,
    design: Design = NO_DESIGN,
    rows: Mask | None = None,
    shrunk: bool = True,
) -> tuple[AssignmentModel, Floats]:
    """The model and its fitted chances (patients by classes), among `rows` if they are given.

    Every class must occur. Each stratum has its own intercepts, and the fit is weighted by the
    sampling weights, so that the chances are those in the population.
    """
    received = 1.0 * (codes[:, None] == np.arange(classes))
    responses = received[:, 1:] if classes == 2 else received
    forced = range(0 if shrunk else candidates.linear.shape[1])
    terms = choose_terms(candidates, responses, _EVIDENCE, rows=rows, design=design, forced=forced)
    matrix = terms.matrix
    if rows is not None:
        matrix, received, design = matrix[rows], received[rows], design.take(rows)
    counts, strata = _counts_and_strata(received, design)
    shares = class_shares(counts, strata).take(strata, axis=0)
    ridge = terms.ridge(_STRONG_PENALTY, float(np.mean(shares * (1 - shares))))
    fit = fit_multinomial(matrix, counts, ridge, strata)
    confounded = False
    if matrix.size:
        # In a stratum of m patients, its own intercept inflates the deviance by about m / (m - 1)
        # (Andersen, 1973). It inflates the slopes alike, but those are what balance the sample.
        deflation = 1 - strata.max() / len(strata)
        deviance = 2 * deflation * np.vdot(counts, np.log(fit.chances / shares))
        deviance /= design_effect(received - fit.chances, design)
        confounded = deviance > _CLEAR_DEVIANCE + fit.freedom + 3 * np.sqrt(2 * fit.freedom)
    coefficients = np.vstack([fit.intercepts[0], terms.in_basis(fit.slopes)])
    return AssignmentModel(terms.basis, coefficients, bool(confounded)), fit.chances


def shares_of_arms(received: Floats, design: Design) -> Floats:
    """Patients by arms: each arm's weighted share of the patient's stratum."""
    counts, strata = _counts_and_strata(received, design)
    return class_shares(counts, strata).take(strata, axis=0)


def within_strata(chances: Floats, received: Floats, design: Design) -> Floats:
    """These chances, moved on the logit scale until they add up to each stratum's own counts."""
    counts, strata = _counts_and_strata(received, design)
    logits = np.log(np.maximum(chances, 1e-12))
    offset = logits[:, 1:] - logits[:, :1]
    return fit_multinomial(offset[:, :0], counts, np.empty(0), strata, offset).chances


def _counts_and_strata(received: Floats, design: Design) -> tuple[Floats, Integers]:
    counts = received if design.weights is None else received * design.weights[:, None]
    return counts, np.zeros(len(counts), np.intp) if design.strata is None else design.strata
