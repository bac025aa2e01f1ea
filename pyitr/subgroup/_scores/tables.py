"""The tables of a rule's result: its groups, the arms, and the balance of the covariates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers
from pyitr._stats.levels import LEVEL, critical_value
from pyitr.subgroup._inference.bounds import Group
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._scores.scores import Margins
from pyitr.subgroup._scores.trial import Trial


def trial_fields(trial: Trial, scores: Floats, margins: Margins) -> dict[str, Any]:
    """The fields of a `RuleResult` that do not depend on the rule."""
    seen = trial.seen
    as_treated = np.average(trial.benefit[seen], weights=1 / trial.seen_chance[seen])
    return {
        "n": trial.n,
        "excluded": trial.excluded,
        "arms": _arms_table(trial, scores),
        "balance": _balance_table(trial),
        "_endpoint": trial.endpoint,
        "_population": trial.population,
        "_as_treated": trial.endpoint.sign * float(as_treated),
        "_costs": tuple(margins.costs.tolist()),
    }


def find_groups(rule: Rule, leaf_of: Integers, trial: Trial, scores: Floats) -> list[Group]:
    """Each leaf with the arm that its effect is set against: the control, or else the next best."""
    groups = []
    for leaf, (_, label) in enumerate(rule._leaves()):
        members, arm = leaf_of == leaf, trial.arms.labels.index(label)
        next_best = 1 + int(np.argmax(scores[members, 1:].sum(axis=0)))
        groups.append(Group(members, arm, 0 if arm else next_best))
    return groups


def group_names(rule: Rule) -> list[str]:
    if not rule._subtrees():
        return ["inside", "outside"] if rule.box else ["everyone"]
    return [f"leaf {leaf + 1}" for leaf, _ in enumerate(rule._leaves())]


def effects_table(
    rule: Rule, groups: Sequence[Group], trial: Trial, scores: Floats, clipped: bool = True
) -> pd.DataFrame:
    """`apparent` is the benefit of `arm` over `versus`, so positive is good."""
    labels, sign = trial.arms.labels, trial.endpoint.sign
    sizes = np.array([group.members.sum() for group in groups])
    sums = np.array([scores[group.members].sum(axis=0) for group in groups])
    means = sign * sums / np.where(sizes > 0, sizes, np.nan)[:, None]
    means = trial.endpoint.clip(means) if clipped else means
    columns = {
        "arm": [labels[group.arm] for group in groups],
        "versus": [labels[group.versus] for group in groups],
        "n": sizes,
        "share": sizes / trial.n,
        **{f"mean_{label}": means[:, arm] for arm, label in enumerate(labels)},
        "apparent": [
            sign * (row[group.arm] - row[group.versus])
            for row, group in zip(means, groups, strict=True)
        ],
    }
    return pd.DataFrame(columns, index=pd.Index(group_names(rule), name="group"))


def standard_error(values: Floats) -> Floats:
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))


def _arms_table(trial: Trial, scores: Floats) -> pd.DataFrame:
    """The mean outcome if everyone got each arm."""
    values, errors = trial.endpoint.sign * scores.mean(axis=0) + 0.0, standard_error(scores)
    reach = critical_value(LEVEL / 2) * errors
    lower, upper = trial.endpoint.clip(values - reach), trial.endpoint.clip(values + reach)
    return pd.DataFrame(
        {"n": trial.arms.counts(), "value": values, "se": errors, "lower": lower, "upper": upper},
        index=pd.Index(trial.arms.labels, name="arm"),
    )


def _balance_table(trial: Trial) -> pd.DataFrame:
    """Each term's largest standardised difference from control, before and after weighting."""
    candidates = trial.candidates
    matrix = candidates.basis.design.matrix(candidates.covariates)
    received = trial.arms.codes[:, None] == np.arange(len(trial.arms.labels))

    def largest_difference(weights: Floats) -> Floats:
        means = (weights / weights.sum(axis=0)).T @ matrix
        return np.abs(means[1:] - means[0]).max(axis=0) / candidates.basis.scale

    return pd.DataFrame(
        {
            "before": largest_difference(received * 1.0),
            "after": largest_difference(received / trial.chances),
        },
        index=pd.Index(candidates.basis.design.names, name="term"),
    )
