"""Whether the arms must be made alike before the scale's model is fitted, and by what weights."""

from dataclasses import replace

import numpy as np

from pyitr._data.columns import Floats
from pyitr._data.patients import Patients
from pyitr._stats.nuisance.assignment import fit_assignment, shares_of_arms
from pyitr._stats.nuisance.groups import WithinTransform
from pyitr._stats.nuisance.propensity import Propensity
from pyitr._stats.nuisance.selection import choose_terms
from pyitr._stats.nuisance.terms import CandidateTerms
from pyitr._stats.scales import Effect, Sample, Scale

_NEGLIGIBLE_SHIFT = 0.5
"""In standard errors. A bias of this size leaves a 95% interval 92% coverage."""
_CLEAR_IMBALANCE = 3.5  # standard errors, which randomisation gives in 1 trial of 2,000
_PATIENTS_PER_TERM = 5  # in the smallest arm (Vittinghoff and McCulloch, 2007)
_LEAST_CHANCE = 0.01
_STRONG_PENALTY = 1e-2


def is_observational(
    patients: Patients, propensity: Propensity, candidates: CandidateTerms, values: Floats
) -> bool:
    """True if the chances clearly differ between patients, or the arms differ in prognosis.

    A test of all covariates can miss confounding that would bias a crude effect by several
    standard errors. The one direction that biases it is the prognostic score (Hansen, 2008), so
    where the covariates seem to bear on the arm, that is tested by itself.
    """
    design, seen, codes = patients.design, patients.outcome.seen, patients.arms.codes
    independent = design.clusters is None and design.weights is None
    if propensity.observational or not (propensity.uses_covariates and independent):
        return propensity.observational
    outcome = np.where(seen, values, 0)[:, None]
    terms = choose_terms(candidates, outcome, 0, rows=seen, arms=codes, design=design)
    if terms.matrix.size == 0:
        return False
    within, received = WithinTransform(seen.astype(float), design.strata), _received(patients)
    columns = within(np.hstack([terms.matrix, received]))
    ridge = np.append(terms.ridge(_STRONG_PENALTY), np.full(received.shape[1], 1e-6))
    fitted = np.linalg.solve(columns.T @ columns + np.diag(ridge), columns.T @ outcome)
    score, arms = terms.matrix @ fitted[: terms.matrix.shape[1]], columns[:, -received.shape[1] :]
    score = within(score)[seen, 0]
    score, arms = score - score.mean(), arms[seen] - arms[seen].mean(axis=0)
    freedom = len(score) - max(within.intercepts, 1)
    variances = (score @ score) * np.sum(arms**2, axis=0) / freedom
    return bool(np.any((score @ arms) ** 2 > _CLEAR_IMBALANCE**2 * variances))


def balancing_weights(
    patients: Patients, propensity: Propensity, candidates: CandidateTerms, chances: Floats
) -> Floats:
    """The arm's share of the stratum over the patient's chance of it: the stabilised weights of
    Robins, Hernán and Brumback (2000).

    Shrinkage leaves some confounding in the chances. The outcome model removes that from the
    scores, but nothing would from a weighted ratio. So the built-in model is fitted again without
    shrinkage, if the patients are enough for that.
    """
    arms, design = patients.arms, patients.design
    shares = shares_of_arms(_received(patients), design)
    affordable = candidates.linear.shape[1] * _PATIENTS_PER_TERM <= arms.counts().min()
    if propensity.source == "estimate" and affordable and not propensity.of_clusters:
        chances = fit_assignment(candidates, arms.codes, len(arms.labels), design, shrunk=False)[1]
        chances = np.maximum(chances, np.minimum(_LEAST_CHANCE, shares))
    own = np.arange(patients.n), arms.codes
    return shares[own] / chances[own]


def weighting_matters(unweighted: list[Effect], weighted: list[Effect]) -> bool:
    """If it does not, the textbook estimate is kept, which a reader can reproduce."""
    pairs = zip(unweighted, weighted, strict=True)
    return not all(abs(a.link - b.link) < _NEGLIGIBLE_SHIFT * a.se for a, b in pairs)


def for_missing_outcomes(
    sample: Sample, scale: Scale, seen_chance: Floats
) -> tuple[Sample, list[Effect]]:
    """The sample with weights of one over the chance of having an outcome (Seaman and White,
    2013), and the effects in complete cases. If weighting does not matter: itself, and none."""
    codes, seen = sample.arms.codes, sample.outcome.seen
    if seen.all() or all(np.ptp(seen_chance[codes == arm]) == 0 for arm in np.unique(codes)):
        return sample, []
    weighted, complete = replace(sample, balancing=1 / seen_chance), scale.effects(sample)
    matters = weighting_matters(complete, scale.effects(weighted))
    return (weighted, complete) if matters else (sample, [])


def _received(patients: Patients) -> Floats:
    return 1.0 * (patients.arms.codes[:, None] == np.arange(len(patients.arms.labels)))
