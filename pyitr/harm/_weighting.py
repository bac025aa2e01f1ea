"""From the trial to the patterns that the model is fitted to, with their weights."""

from dataclasses import replace

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.covariates import Covariate, Covariates
from pyitr._data.hashes import distinct_rows
from pyitr._data.patients import MOST_LEVELS_AS_TERMS
from pyitr._stats.regression.model import group_sums
from pyitr._trial.refusals import require_whole_strata
from pyitr._trial.trial import Trial
from pyitr.harm._measures import Measure
from pyitr.harm._model.patterns import Patterns

STRATUM = "stratum"


def has_sites(trial: Trial) -> bool:
    """Whether there are too many strata for each to be a term of the model."""
    strata = trial.patients.design.strata
    return strata is not None and strata.max() >= MOST_LEVELS_AS_TERMS


def modelled_patients(trial: Trial) -> Mask:
    """Those with an outcome, but for any at a site where some arm has none."""
    strata = trial.patients.design.strata
    if strata is None or not has_sites(trial):
        return trial.seen
    return trial.seen & (_balancing_sites(trial, strata, trial.seen.astype(np.float64)) > 0)


def confounding_weights(trial: Trial, select: bool) -> Floats | None:
    """Overlap weights, unless all that an estimated propensity rests on is in the model already."""
    has_all_terms = not (select or trial.patients.adjust.specs)
    return (
        None if has_all_terms and trial.propensity.source == "estimate" else trial.overlap_weights
    )


def observed_patterns(
    trial: Trial, measure: Measure, overlap: Floats | None, grouped: bool
) -> Patterns:
    """Of the patients with an outcome. Those at a site that lacks an arm have a weight of 0."""
    patients, design = trial.patients, trial.patients.design
    for_missing = trial.weighting.for_missing
    outcome, ones = measure.as_harm(patients.outcome), np.ones(trial.n)
    counts, weights = ones if patients.counts is None else patients.counts, ones
    for part in (design.weights, overlap, for_missing):
        weights = weights if part is None else weights * part
    confounders, strata = patients.adjust, design.strata
    is_a_term = len(design.strata_names) == 1 and design.strata_names[0] in patients.baseline.names
    if strata is not None and has_sites(trial):
        factors = _balancing_sites(trial, strata, weights * counts * trial.seen)
        require_whole_strata(patients, factors > 0)
        weights, strata = weights * factors, None
    elif strata is not None and not is_a_term:
        spec = Covariate(STRATUM, "nominal", tuple(range(1, strata.max() + 2)))
        confounders += Covariates((spec,), (strata.astype(np.float64),), patients.n)
    patterns = Patterns(
        patient=np.arange(trial.n),
        covariates=patients.covariates,
        confounders=confounders,
        arm=trial.arms.codes,
        y=outcome.values,
        exposure=ones if outcome.exposure is None else outcome.exposure,
        count=counts,
        patients=counts,
        weight=weights,
        stratum=strata,
        unit=design.clusters,
        clustered=design.clusters is not None,
        robust=has_sites(trial)
        or any(it is not None for it in (design.clusters, design.weights, for_missing)),
    )
    if not trial.seen.all():
        patterns, outcome = patterns.take(trial.seen), outcome.take(trial.seen)
    if grouped and measure.rows_may_be_groups:
        patterns = _as_published(patterns, patients.rows[patterns.patient])
    return measure.arrange(patterns, outcome)


def _balancing_sites(trial: Trial, strata: Integers, weights: Floats) -> Floats:
    """Factors that give every arm of a stratum the same total weight, 1 / Σ_k (1 / n_k).

    That adjusts for any number of strata without a term for each. With two arms these are Mantel
    and Haenszel's weights, and give their risk ratio and the fixed-effects mean difference.
    """
    sizes = np.zeros((strata.max() + 1, len(trial.arms.labels)))
    np.add.at(sizes, (strata, trial.arms.codes), weights)
    inverse = 1 / np.where(sizes > 0, sizes, 1)
    factors = inverse / inverse.sum(axis=1, keepdims=True) * sizes.all(axis=1, keepdims=True)
    return factors[strata, trial.arms.codes]


def _as_published(patterns: Patterns, rows: Integers) -> Patterns:
    """Each row's events and time in one pattern again, as only their totals are known."""
    first, row = distinct_rows([rows])
    sizes, groups = group_sums(patterns.count, row), patterns.take(first)
    return replace(
        groups,
        y=np.rint(groups.y * sizes),
        exposure=groups.exposure * sizes,
        count=np.ones(len(first)),
        patients=sizes,
    )


def rescale(patterns: Patterns, cells: Integers) -> Patterns:
    """Makes the weights average 1 in each cell, so that Firth's penalty keeps its strength."""
    mean = np.bincount(cells, patterns.count * patterns.weight) / np.bincount(cells, patterns.count)
    return replace(patterns, weight=patterns.weight / mean[cells])
