"""The table of effects in groups of patients, which every method reports from."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Mask
from pyitr._stats.scales.effect import Effect
from pyitr._stats.scales.sample import Sample
from pyitr._stats.scales.scale import Scale
from pyitr._stats.survival import Curve, aalen_johansen, kaplan_meier
from pyitr._trial.trial import Trial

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


def with_e_values(table: pd.DataFrame, trial: Trial) -> pd.DataFrame:
    """For observational data, the table with the columns e_value and e_value_limit."""
    if (confounding := trial.weighting.confounding) is None:
        return table
    limits = table[["estimate", "lower", "upper"]].to_numpy()
    point, limit = np.array([confounding.e_values(trial.scale, *row) for row in limits]).T
    return table.assign(e_value=point, e_value_limit=limit)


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


def arm_curves(sample: Sample) -> dict[str, Curve]:
    """By arm, control first: Kaplan-Meier, or the cumulative incidence under competing risks."""
    arms, seen = sample.arms, sample.outcome.seen
    members = {str(label): seen & (arms.codes == at) for at, label in enumerate(arms.labels)}
    return {label: _curve(sample, rows) for label, rows in members.items() if rows.any()}


def _curve(sample: Sample, rows: Mask) -> Curve:
    outcome, weights = sample.outcome, sample.weights[rows] if sample.is_weighted else None
    assert outcome.event is not None
    time, event = outcome.values[rows], outcome.event[rows]
    if outcome.competing is None:
        return kaplan_meier(time, event, weights)
    return aalen_johansen(time, event, outcome.competing[rows], weights)


def _describe(sample: Sample, rows: Mask) -> dict[str, Any]:
    outcome, copies = sample.outcome, sample.copies[rows]
    n = round(copies.sum())
    if outcome.event is not None:
        median = _curve(sample, rows).median()
        found = {"n": n, "events": int(outcome.event[rows].sum()), "median": median.estimate}
        found |= {"median_lower": median.lower, "median_upper": median.upper}
        if outcome.competing is not None:
            found["competing"] = int(outcome.competing[rows].sum())
        return found
    values = outcome.values[rows]
    if outcome.exposure is not None or outcome.kind == "binary":
        time = {} if outcome.exposure is None else {"exposure": copies @ outcome.exposure[rows]}
        return {"n": n, "events": round(float(copies @ values)), **time}
    if outcome.kind == "ordered":  # its values may be only positions
        return {"n": n, "events": np.nan}
    weights = sample.weights[rows]
    mean = weights @ values / weights.sum() if weights.any() else np.nan
    return {"n": n, "events": np.nan, "mean": mean}
