"""The tables of a rule's result: its groups, the arms, and the balance of the covariates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._output.study import Study
from pyitr._stats.levels import Z
from pyitr._stats.scales import arm_curves, contrast_table, model_sentences
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._scores.scores import Margins, robust_scores
from pyitr.subgroup._scores.trial import Trial


@dataclass(frozen=True)
class Group:
    """A leaf of a rule: its patients, its arm, and the arm that this is set against."""

    members: Mask
    arm: int
    versus: int


def trial_fields(
    trial: Trial, scores: Floats, margins: Margins, groups: Mapping[str, Mask]
) -> dict[str, Any]:
    """The fields of a `RuleResult` that do not depend on how the rule was come by.

    `groups` get their rows in `contrasts`, after "all". `named_members` gives those of a rule.
    """
    seen, groups = trial.seen, {"all": np.ones(trial.n, np.bool_), **groups}
    weights = (trial.averaging.shares / trial.seen_chance)[seen]
    curves = {}
    if trial.endpoint.kind == "survival":
        curves = {name: arm_curves(trial.sample.take(rows)) for name, rows in groups.items()}
    return {
        "n": trial.n,
        "excluded": trial.excluded,
        "contrasts": _contrasts(trial, groups),
        "arms": _arms_table(trial, scores),
        "balance": _balance_table(trial),
        "_study": Study.of(trial.patients),
        "_endpoint": trial.endpoint,
        "_scale": trial.scale,
        "_model": model_sentences(
            trial.scale, trial.sample, trial.patients.naming, trial.patients.adjust.names
        ),
        "_curves": curves,
        "_population": trial.population,
        "_confounding": trial.confounding,
        "_as_treated": trial.endpoint.sign * float(weights @ trial.benefit[seen] / weights.sum()),
        "_costs": tuple(margins.costs.tolist()),
    }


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
    rule: Rule, groups: Sequence[Group], trial: Trial, scores: Floats, clipped: bool = True
) -> pd.DataFrame:
    """`apparent` is the benefit of `arm` over `versus`, so positive is good."""
    labels, sign = trial.arms.labels, trial.endpoint.sign
    weights = np.array([group.members for group in groups]) * trial.averaging.shares
    shares = weights.sum(axis=1)
    means = sign * (weights @ scores) / np.where(shares > 0, shares, np.nan)[:, None]
    means = trial.endpoint.clip(means) if clipped else means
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
    return pd.DataFrame(columns, index=pd.Index(group_names(rule), name="group"))


def _contrasts(trial: Trial, groups: Mapping[str, Mask]) -> pd.DataFrame:
    table = contrast_table(trial.scale, trial.sample, groups)
    if trial.confounding is not None:
        limits = table[["estimate", "lower", "upper"]].to_numpy()
        found = [trial.confounding.e_values(trial.scale, *row) for row in limits]
        table[["e_value", "e_value_limit"]] = found
    return table


def _arms_table(trial: Trial, scores: Floats) -> pd.DataFrame:
    """The mean outcome if everyone got each arm."""
    endpoint, averaging, by_arm = trial.endpoint, trial.averaging, np.ascontiguousarray(scores.T)
    values, errors = endpoint.sign * averaging.mean(by_arm) + 0.0, averaging.standard_error(by_arm)
    reach = Z * averaging.widening * errors
    columns = {"n": trial.arms.counts(), "value": values, "se": errors}
    columns |= {"lower": endpoint.clip(values - reach), "upper": endpoint.clip(values + reach)}
    if trial.event_free is not None and endpoint.horizon is not None:
        free = averaging.mean(robust_scores(trial, trial.event_free).T)
        columns |= {"time_lost": endpoint.horizon - values, "event_free": free}
        columns |= {"time_lost_competing": values - free}
    return pd.DataFrame(columns, index=pd.Index(trial.arms.labels, name="arm"))


def _balance_table(trial: Trial) -> pd.DataFrame:
    """Each term's largest standardised difference from control, before and after weighting: by
    the weights of `contrasts` if they have any, and else by those of the scores."""
    balancing = trial.sample.balancing
    weights = trial.compared / trial.chances.T
    if balancing is not None and trial.confounding and trial.patients.design.strata is None:
        weights = balancing * trial.seen_chance
    candidates = trial.candidates
    before = (
        trial.arms.codes == np.arange(len(trial.arms.labels))[:, None]
    ) * trial.averaging.shares

    def largest_difference(weights: Floats) -> Floats:
        means = weights @ candidates.standardised / weights.sum(axis=1, keepdims=True)
        return np.abs(means[1:] - means[0]).max(axis=0)

    return pd.DataFrame(
        {
            "before": largest_difference(before),
            "after": largest_difference(before * weights),
        },
        index=pd.Index(candidates.basis.design.names, name="term"),
    )
