"""When a trial is too small for its tests, which all rest on large samples, to give a verdict."""

import numpy as np

from pyitr._stats.scales.sample import Sample

FEWEST_PER_ARM = 10
"""Patients with an outcome in each arm, and events for each arm."""
FEWEST_CLUSTERS_PER_ARM = 5


def shortage(sample: Sample) -> str:
    """What is lacking, such as "too few events (7, where 20 are needed)". Empty if nothing is."""
    sample = sample.take(sample.outcome.seen)
    outcome, arms = sample.outcome, sample.arms
    if arms.counts().min() < FEWEST_PER_ARM:
        return f"too few patients (an arm has under {FEWEST_PER_ARM} outcomes)"
    events, needed = sample.n, FEWEST_PER_ARM * len(arms.labels)
    if outcome.event is not None:
        events = int(outcome.event.sum())
    elif outcome.kind != "continuous" or len(np.unique(outcome.values)) <= 2:
        # Those who differ from the commonest value: for yes or no, the rarer of the two.
        events -= int(np.unique(outcome.values, return_counts=True)[1].max())
    if events < needed:
        return f"too few events ({events}, where {needed} are needed)"
    return cluster_shortage(sample)


def cluster_shortage(sample: Sample) -> str:
    arms, clusters = sample.arms, sample.design.clusters
    if clusters is None:
        return ""
    fewest = min(len(np.unique(clusters[arms.codes == at])) for at in range(len(arms.labels)))
    if fewest >= FEWEST_CLUSTERS_PER_ARM:
        return ""
    return f"too few clusters ({fewest} in an arm, where {FEWEST_CLUSTERS_PER_ARM} are needed)"
