"""The weights of the reported effects: for confounding, and for missing outcomes."""

from dataclasses import dataclass, replace

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._stats.nuisance.assignment import fit_assignment, shares_of_arms
from pyitr._stats.nuisance.groups import WithinTransform
from pyitr._stats.nuisance.propensity import Propensity
from pyitr._stats.nuisance.selection import choose_terms
from pyitr._stats.scales import Sample
from pyitr._trial.confounding import Confounding, overlap_counts
from pyitr._trial.endpoint import Endpoint

_NEGLIGIBLE_SHIFT = 0.5
"""In standard errors. A bias of this size leaves a 95% interval 92% coverage."""
_CLEAR_IMBALANCE = 3.5  # standard errors, which randomisation gives in 1 trial of 2,000
_PATIENTS_PER_TERM = 5  # in the smallest arm (Vittinghoff and McCulloch, 2007)
_LEAST_CHANCE = 0.01
_STRONG_PENALTY = 1e-2


@dataclass(frozen=True)
class Weighting:
    sample: Sample
    """With the weights that matter, if any do."""
    for_missing: Floats | None = None
    """Their part that is for missing outcomes: one over the chance of having an outcome."""
    confounding: Confounding | None = None
    """None unless the data are observational."""

    @property
    def crude(self) -> Sample:
        """Under the trial's design, but neither adjusted nor weighted for confounding."""
        return replace(self.sample, adjust=self.sample.adjust[:, :0], balancing=self.for_missing)


def weigh(endpoint: Endpoint, propensity: Propensity, overlap: Integers | None) -> Weighting:
    """Inverse probability weights (Robins, Hernán and Brumback, 2000; Seaman and White, 2013).

    If estimated weights hardly move the effect, overall or in subgroups, the textbook estimate is
    kept, which a reader can reproduce.
    """
    patients, scale, chance = endpoint.patients, endpoint.scale, endpoint.seen_chance
    plain, codes = Sample.of(patients), patients.arms.codes
    is_selective = any(np.ptp(chance[codes == arm]) for arm in np.unique(codes[~endpoint.seen]))
    for_missing = 1 / chance if is_selective else None
    if not _is_observational(endpoint, propensity):
        if for_missing is None:
            return Weighting(plain)
        weighted = replace(plain, balancing=for_missing)
        matters = len(patients.arms.labels) == 1 or _matter(endpoint, weighted)
        return Weighting(weighted, for_missing) if matters else Weighting(plain)

    weighted = replace(plain, balancing=_balancing_weights(endpoint, propensity) / chance)
    matters = propensity.source != "estimate" or _matter(endpoint, weighted)
    chosen = Weighting(weighted, for_missing) if matters else Weighting(plain)
    samples = {"crude": chosen.crude, "regression": plain, "weighted": weighted}
    if not plain.adjust.size:
        del samples["regression"]
    confounding = Confounding.of(
        weighted,
        {name: scale.effects(sample) for name, sample in samples.items()},
        stated=propensity.source == "stated",
        is_used=matters,
        overlap=overlap_counts(propensity.chances, patients.arms) if overlap is None else overlap,
        values=endpoint.values,
    )
    return replace(chosen, confounding=confounding)


def _is_observational(endpoint: Endpoint, propensity: Propensity) -> bool:
    """True if the chances clearly differ between patients, or the arms differ in prognosis.

    A test of all covariates can miss confounding that would bias a crude effect by several
    standard errors. The one direction that biases it is the prognostic score (Hansen, 2008), so
    where the covariates seem to bear on the arm, that is tested by itself.
    """
    patients, candidates, seen = endpoint.patients, endpoint.candidates, endpoint.seen
    design, codes = patients.design, patients.arms.codes
    independent = design.clusters is None and design.weights is None
    if propensity.observational or not (propensity.uses_covariates and independent):
        return propensity.observational
    outcome = np.where(seen, endpoint.values, 0)[:, None]
    terms = choose_terms(candidates, outcome, 0, rows=seen, arms=codes, design=design)
    if terms.matrix.size == 0:
        return False
    within, received = (
        WithinTransform(seen.astype(float), design.strata),
        patients.arms.indicators(),
    )
    columns = within(np.hstack([terms.matrix, received]))
    ridge = np.append(terms.ridge(_STRONG_PENALTY), np.full(received.shape[1], 1e-6))
    fitted = np.linalg.solve(columns.T @ columns + np.diag(ridge), columns.T @ outcome)
    score, arms = terms.matrix @ fitted[: terms.matrix.shape[1]], columns[:, -received.shape[1] :]
    score = within(score)[seen, 0]
    score, arms = score - score.mean(), arms[seen] - arms[seen].mean(axis=0)
    freedom = len(score) - max(within.intercepts, 1)
    variances = (score @ score) * np.sum(arms**2, axis=0) / freedom
    return bool(np.any((score @ arms) ** 2 > _CLEAR_IMBALANCE**2 * variances))


def _balancing_weights(endpoint: Endpoint, propensity: Propensity) -> Floats:
    """The arm's share of the stratum over the patient's chance of it: stabilised weights.

    Shrinkage leaves some confounding in the chances. The outcome model removes that from the
    scores, but nothing would from a weighted ratio. So the built-in model is fitted again without
    shrinkage, if the patients are enough for that.
    """
    patients, candidates, chances = endpoint.patients, endpoint.candidates, propensity.chances
    arms, design = patients.arms, patients.design
    shares = shares_of_arms(arms.indicators(), design)
    affordable = candidates.linear.shape[1] * _PATIENTS_PER_TERM <= arms.counts().min()
    if propensity.source == "estimate" and affordable and not propensity.of_clusters:
        chances = fit_assignment(candidates, arms.codes, len(arms.labels), design, shrunk=False)[1]
        chances = np.maximum(chances, np.minimum(_LEAST_CHANCE, shares))
    own = np.arange(patients.n), arms.codes
    return shares[own] / chances[own]


def _matter(endpoint: Endpoint, weighted: Sample) -> bool:
    """Whether the balancing weights move an overall effect, or its slope along some covariate.

    Biases in subgroups can cancel overall. With u a patient's influence on the plain effect, w the
    weight over its arm's mean and z a centred term, weighting moves the slope by Σ z u (w - 1),
    where its standard error is √Σ (z u)². Among many terms some move by chance, so the move must
    also be clear beside its own error.
    """
    assert weighted.balancing is not None
    plain = endpoint.scale.fit(replace(weighted, balancing=None), influence=True)
    pairs = zip(plain.effects, endpoint.scale.effects(weighted), strict=True)
    if not all(abs(a.link - b.link) < _NEGLIGIBLE_SHIFT * a.se for a, b in pairs):
        return True
    assert plain.influence is not None
    terms, codes, seen = endpoint.candidates.linear, weighted.arms.codes, endpoint.seen
    means = np.bincount(codes, weighted.balancing * seen) / np.bincount(codes, seen)
    moves = plain.influence * (weighted.balancing / means[codes] - 1)[:, None]
    squares = terms**2
    least = np.maximum(
        _NEGLIGIBLE_SHIFT**2 * plain.influence.T**2 @ squares,
        _CLEAR_IMBALANCE**2 * moves.T**2 @ squares,
    )
    return bool(np.any((moves.T @ terms) ** 2 > least))
