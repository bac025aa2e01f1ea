"""The tables of a rule's result: its groups and the arms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.rule import Rule
from pyitr._output.trial_result import trial_fields
from pyitr._stats.levels import Z
from pyitr._stats.scales.shortage import shortage
from pyitr._trial.contrasts import arm_curves, contrast_table, with_e_values
from pyitr._trial.scores import Scores
from pyitr._trial.trial import Trial
from pyitr.subgroup._policy.gain import Comparators
from pyitr.subgroup._policy.margins import Margins


@dataclass(frozen=True)
class Group:
    """A leaf of a rule: its patients, its arm, and the arm that this is set against."""

    members: Mask
    arm: int
    versus: int


@dataclass(frozen=True, kw_only=True)
class PolicySummary:
    """What a rule's value is set against."""

    costs: tuple[float, ...]
    """Each arm's margin."""
    comparators: Comparators
    as_treated: float
    """The mean outcome under the arms that the patients really had."""
    early_events: int | None = None
    """For a time to event, the events before the horizon."""


def rule_fields(
    trial: Trial,
    scores: Floats,
    further: Sequence[Floats],
    margins: Margins,
    comparators: Comparators,
    groups: Mapping[str, Mask],
) -> dict[str, Any]:
    """The fields of a `RuleResult` that do not depend on how the rule was come by.

    `groups` get their rows in `contrasts`, after "all". `named_members` gives those of a rule.
    """
    endpoint, sample = trial.endpoint, trial.sample
    groups = {"all": np.ones(trial.n, np.bool_), **groups}
    weights = (trial.averaging.shares / endpoint.seen_chance)[trial.seen]
    curves, events, informative = {}, None, sample
    if (event := endpoint.outcome.event) is not None:
        curves = {name: arm_curves(sample.take(rows)) for name, rows in groups.items()}
        early = event & (endpoint.outcome.values < endpoint.bounds[1])
        events = int(np.count_nonzero(early))
        informative = replace(sample, outcome=replace(endpoint.outcome, event=early))
    fields = trial_fields(trial)
    # A rule's value rests only on the events before the horizon, in strata that have every arm.
    fields["_trial"] = replace(
        fields["_trial"], shortage=shortage(informative.take(trial.compared))
    )
    return fields | {
        "contrasts": with_e_values(contrast_table(trial.scale, sample, groups), trial),
        "arms": _arms_table(trial, scores, further),
        "_curves": curves,
        "_policy": PolicySummary(
            costs=tuple(margins.costs.tolist()),
            comparators=comparators,
            as_treated=float(weights @ endpoint.values[trial.seen] / weights.sum()),
            early_events=events,
        ),
    }


def guarding_scores(trial: Trial, scores: Scores) -> tuple[Floats, ...]:
    """Those of the outcomes in which a gain must show too.

    Where a longer time is better, a competing event could pass for a benefit by preventing the
    event of interest.
    """
    return scores.further if trial.endpoint.sign > 0 else ()


def find_groups(rule: Rule, leaf_of: Integers, trial: Trial, scores: Floats) -> list[Group]:
    """Each leaf with the arm that its effect is set against: the control, or else the next best."""
    groups = []
    for leaf, (_, label) in enumerate(rule._leaves()):
        members, arm = leaf_of == leaf, trial.arms.labels.index(label)
        next_best = 1 + int(np.argmax((members * trial.averaging.shares) @ scores[:, 1:]))
        groups.append(Group(members, arm, 0 if arm else next_best))
    return groups


def group_names(rule: Rule) -> list[str]:
    if not rule._subtrees():
        return ["inside", "outside"] if rule.box else ["everyone"]
    return [f"leaf {leaf + 1}" for leaf, _ in enumerate(rule._leaves())]


def named_members(rule: Rule, groups: Sequence[Group]) -> dict[str, Mask]:
    """Empty if the rule has no condition, since its one group is "all"."""
    pairs = zip(group_names(rule), groups, strict=True)
    return {name: group.members for name, group in pairs if rule.box}


def effects_table(
    rule: Rule,
    groups: Sequence[Group],
    trial: Trial,
    scores: Floats,
    clipped: bool = True,
    **known: Floats,
) -> pd.DataFrame:
    """`apparent` is the benefit of `arm` over `versus`, so positive is good. `known` are further
    columns, or better values of these."""
    labels, sign = trial.arms.labels, trial.endpoint.sign
    weights = np.array([group.members for group in groups]) * trial.averaging.shares
    shares = weights.sum(axis=1)
    means = sign * (weights @ scores) / np.where(shares > 0, shares, np.nan)[:, None]
    means = np.clip(means, *trial.endpoint.bounds) if clipped else means
    columns = {
        "arm": [labels[group.arm] for group in groups],
        "versus": [labels[group.versus] for group in groups],
        "n": [np.count_nonzero(group.members) for group in groups],
        "share": shares,
        **{f"mean_{label}": means[:, arm] for arm, label in enumerate(labels)},
        "apparent": [
            sign * (row[group.arm] - row[group.versus])
            for row, group in zip(means, groups, strict=True)
        ],
    }
    return pd.DataFrame(columns | known, index=pd.Index(group_names(rule), name="group"))


def _arms_table(trial: Trial, scores: Floats, further: Sequence[Floats]) -> pd.DataFrame:
    """The mean outcome if everyone got each arm."""
    endpoint, averaging, by_arm = trial.endpoint, trial.averaging, np.ascontiguousarray(scores.T)
    values, errors = endpoint.sign * averaging.mean(by_arm) + 0.0, averaging.standard_error(by_arm)
    reach = Z * averaging.widening * errors
    lower, upper = np.clip([values - reach, values + reach], *endpoint.bounds)
    columns = {
        "n": trial.arms.counts(),
        "value": values,
        "se": errors,
        "lower": lower,
        "upper": upper,
    }
    if endpoint.outcome.competing is not None:
        free = endpoint.sign * averaging.mean(further[0].T)
        columns |= {"time_lost": endpoint.bounds[1] - values, "event_free": free}
        columns |= {"time_lost_competing": values - free}
    return pd.DataFrame(columns, index=pd.Index(trial.arms.labels, name="arm"))
