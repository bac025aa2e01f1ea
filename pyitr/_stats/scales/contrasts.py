"""The table of effects in groups of patients, which is every result's `.contrasts`."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Mask
from pyitr._data.naming import Naming
from pyitr._stats.scales.effect import Effect
from pyitr._stats.scales.sample import Sample
from pyitr._stats.scales.scale import Scale
from pyitr._stats.survival import Curve, aalen_johansen, kaplan_meier

_REPORTED = ("estimate", "lower", "upper", "p", "sparse")


def contrast_table(scale: Scale, sample: Sample, groups: Mapping[Any, Mask]) -> pd.DataFrame:
    """A row for each group and each arm but control, indexed by `group`. See `contrast_rows`."""
    names: list[Hashable] = []
    rows = []
    for name, members in groups.items():
        part = sample.take(members & sample.outcome.seen)
        rows += contrast_rows(scale, part, scale.effects(part))
        names += [name] * (len(rows) - len(names))
    return pd.DataFrame(rows, pd.Index(names, name="group", tupleize_cols=False))


def contrast_rows(scale: Scale, sample: Sample, effects: list[Effect]) -> list[dict[str, Any]]:
    """For patients who all have an outcome. Counts are of patients, and are never weighted.

    The columns are arm, n, n_control, events, events_control (NaN if the outcome has no events),
    estimate, lower, upper, p, sparse and se (on the link scale). Then, each also with `_control`:
    mean for a number; exposure for a count; median, median_lower and median_upper for a time to
    event (NaN if not reached). Under competing risks come competing and competing_control, and
    that event's own competing_estimate, competing_lower, competing_upper, competing_p and
    competing_sparse.
    """
    labels, rival = sample.arms.labels, None
    described = [_describe(sample, sample.arms.codes == arm) for arm in range(len(labels))]
    if sample.outcome.competing is not None:
        rival = scale.effects(sample.for_competing_event())
    rows = []
    for arm, effect in enumerate(effects, start=1):
        both: dict[str, Any] = {}
        for name, value in described[arm].items():
            both |= {name: value, f"{name}_control": described[0][name]}
        row = {"arm": labels[arm]}
        row |= {name: both.pop(name) for name in ("n", "n_control", "events", "events_control")}
        row |= {name: getattr(effect, name) for name in (*_REPORTED, "se")} | both
        if rival is not None:
            row |= {f"competing_{name}": getattr(rival[arm - 1], name) for name in _REPORTED}
        rows.append(row)
    return rows


def model_sentences(
    scale: Scale, sample: Sample, naming: Naming, adjust: Sequence[Hashable]
) -> str:
    """How the contrasts are made, for a report's methods. `adjust` names that matrix's columns."""
    clauses = [f"Each {scale.words} is from {scale.model_words(sample)}"]
    for verb, names in (("stratified by", sample.design.strata_names), ("adjusted for", adjust)):
        if names:
            clauses.append(f"{verb} {', '.join(map(naming, names))}")
    if sample.is_weighted:
        clauses.append("with weights")
    errors = "robust standard errors" if scale.is_robust(sample) else "the model's standard errors"
    if (units := scale.units(sample)) is not None:
        kind = "clusters" if units is sample.design.clusters else "strata"
        errors += f" over {kind}, corrected for their number, and t quantiles"
    return (
        f"{', '.join(clauses)}, fitted within each subgroup with the arm as a factor. Intervals "
        f"use {errors}. Tests of interaction are {scale.test_words(sample)}."
    )


def arm_curves(sample: Sample) -> dict[str, Curve]:
    """By arm, control first: Kaplan-Meier, or the cumulative incidence under competing risks."""
    arms, seen = sample.arms, sample.outcome.seen
    members = {str(label): seen & (arms.codes == at) for at, label in enumerate(arms.labels)}
    return {label: _curve(sample, rows) for label, rows in members.items() if rows.any()}


def _curve(sample: Sample, rows: Mask) -> Curve:
    outcome = sample.outcome.take(rows)
    weights = sample.weights[rows] if sample.is_weighted or sample.counts is not None else None
    assert outcome.event is not None
    if outcome.competing is None:
        return kaplan_meier(outcome.values, outcome.event, weights)
    return aalen_johansen(outcome.values, outcome.event, outcome.competing, weights)


def _describe(sample: Sample, rows: Mask) -> dict[str, Any]:
    outcome, n = sample.outcome, int(rows.sum())
    if outcome.event is not None:
        median = _curve(sample, rows).median()
        found = {"n": n, "events": int(outcome.event[rows].sum()), "median": median.estimate}
        found |= {"median_lower": median.lower, "median_upper": median.upper}
        if outcome.competing is not None:
            found["competing"] = int(outcome.competing[rows].sum())
        return found
    values = outcome.values[rows]
    if outcome.exposure is not None:
        return {"n": n, "events": round(values.sum()), "exposure": outcome.exposure[rows].sum()}
    if outcome.kind == "binary":
        return {"n": n, "events": round(values.sum())}
    if outcome.kind == "ordered":  # its values may be only positions
        return {"n": n, "events": np.nan}
    weights = sample.weights[rows]
    mean = weights @ values / weights.sum() if weights.any() else np.nan
    return {"n": n, "events": np.nan, "mean": mean}
