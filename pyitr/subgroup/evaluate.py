"""`evaluate_rule`: a rule that was fixed in advance, on a confirming trial."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import call_arguments
from pyitr._data.arms import Arms, read_arms
from pyitr._data.columns import Label, Mask, find_level
from pyitr._data.conditions import MISSING, NOT_MISSING
from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, declared
from pyitr._data.patients import Patients, read_patients
from pyitr._data.roles import Roles
from pyitr._data.rule import Branch, Rule
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._run import start_work
from pyitr._stats.levels import LEVEL, Z, critical_value
from pyitr._trial.scores import Scores, make_scores
from pyitr._trial.trial import Estimation, Trial, prepare_trial
from pyitr.subgroup._evaluation import Evaluation
from pyitr.subgroup._policy import tables
from pyitr.subgroup._policy.fixed_rule import FixedRule
from pyitr.subgroup._policy.gain import Gain
from pyitr.subgroup._policy.margins import Margins
from pyitr.subgroup._policy.tables import Group
from pyitr.subgroup._rule_result import RuleResult

_ENROLLED_IN_ERROR = 0.02
"""An enriched trial may have this share of patients from outside its group, as real ones do."""


@documented
def evaluate_rule(
    data: pd.DataFrame,
    rule: Rule | str | RuleResult,
    *,
    outcome: Hashable,
    treatment: Hashable,
    better: str,
    covariates: Names = (),
    control: Label | None = None,
    event: Hashable | None = None,
    censored: Hashable | None = None,
    horizon: float | None = None,
    competing: Any = None,
    exposure: Hashable | None = None,
    scale: str | None = None,
    strata: Names = (),
    cluster: Names | None = None,
    weights: Hashable | None = None,
    propensity: Any = "estimate",
    estimator: str = "aipw",
    outcome_model: Any = None,
    adjust: Names = (),
    margin: Any = 0,
    missing: str = "weight",
    overlap: float = 0.01,
    positive: Any = None,
    negative: Any = None,
    id: Hashable | None = None,
    nominal: Names = (),
    na: Missing = None,
    as_is: Names = (),
    labels: Mapping[Hashable, str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Evaluation:
    """Judge a rule that was fixed before these data were seen, with ordinary intervals.

    Three questions are answered apart: does the arm work in the subgroup, does it work better
    there than elsewhere, and does the rule beat one arm for all?

    Parameters
    ----------
    rule
        A Rule, its text, or the result of find_subgroup on other patients. Conditions alone mean
        the treated arm inside and control outside.
    covariates
        Baseline columns for the models, beside those in the rule.
    seed
        Seeds the folds of any model that is cross-fitted.
    threads
        Has no effect, as there is no search.

    Returns
    -------
    Evaluation
        With `finding`, `contrasts`, `p_interaction`, `gain`, `value`, `effects`, `arms` and
        `balance`.

    Examples
    --------
    >>> trial = pyitr.simulate.randomized_trial(600, theta=1)  # simulated
    >>> result = pyitr.evaluate_rule(
    ...     trial, "x1 <= 0.7 and x3 > 0.3", outcome="outcome", treatment="treatment",
    ...     better="higher")
    >>> result.finding, list(result.contrasts.index)
    ('supported', ['all', 'inside', 'outside'])
    """
    arguments = call_arguments(locals())
    given = _rule_of(rule)
    codes = {
        it.covariate: it._reading.na for it in given.conditions if it._reading and it._reading.na
    }
    data = declared(data, na, as_is, {"na": codes})
    fixed = _in_trial(given, data, read_arms(data, treatment, control))
    arguments["covariates"] += [
        it for it in fixed._covariates() if it not in arguments["covariates"]
    ]
    by_level = [it.covariate for it in fixed.conditions if it.op in ("in", "not in")]
    arguments["nominal"] = list(dict.fromkeys(arguments["nominal"] + by_level))
    estimation, patients = Estimation.of(arguments), read_patients(data, Roles.of(arguments))
    if isinstance(rule, RuleResult):
        _refuse_same_data(rule, data, patients)
    with start_work("Evaluating the rule", threads, progress) as work:
        trial = prepare_trial(data, patients, estimation, work.stage(0, 0.5).progress)
        scores = make_scores(
            trial, estimator, outcome_model, estimation.seed, work.stage(0.5, 1).progress
        )
    settings = plain_settings(
        arguments, rule=str(fixed), control=trial.arms.labels[0], scale=trial.scale.name
    )
    return _evaluate(fixed, data, trial, scores, estimator, margin, settings)


def _evaluate(
    rule: Rule,
    data: pd.DataFrame,
    trial: Trial,
    made: Scores,
    estimator: str,
    margin: Any,
    settings: dict[str, Any],
) -> Evaluation:
    scores = made.robust if estimator == "aipw" else made.search
    margins = Margins.read(margin, trial, scores)
    comparators = margins.comparators(range(scores.shape[1]))
    leaf_of = rule._leaf_of(data)[trial.patients.rows]
    groups = tables.find_groups(rule, leaf_of, trial, scores)
    fixed = FixedRule(trial, groups, made.residuals)

    lacking = _lacking_a_value(rule, groups, data, trial)
    members = {name: rows & ~lacking for name, rows in tables.named_members(rule, groups).items()}
    only = _only_group(members, groups)
    guard_gains = []
    for guard in tables.guarding_scores(trial, made):
        if only is None:
            guard_gains.append(fixed.gain(guard, comparators))
        else:
            estimate, error = fixed.effect(guard, groups[list(members).index(only)])
            guard_gains.append(Gain(estimate, estimate - Z * error, estimate + Z * error))
    p = trial.scale.interaction(trial.sample, np.where(lacking, -1, leaf_of))
    if lacking.any():
        members["missing"] = lacking

    estimates, errors = np.array([fixed.effect(scores, group) for group in groups]).T
    effects = tables.effects_table(
        rule,
        groups,
        trial,
        scores,
        clipped=False,
        apparent=estimates,
        validated=estimates,
        lower_bound=estimates - critical_value(LEVEL) * errors,
        estimate=estimates,
        lower=estimates - Z * errors,
        upper=estimates + Z * errors,
    )
    value = trial.averaging.mean(np.einsum("ai,ia->i", fixed.policy, scores))
    return Evaluation(
        settings=settings,
        rule=rule,
        value=trial.endpoint.sign * float(value),
        gain=fixed.gain(scores - margins.costs, comparators),
        p_interaction=None if np.isnan(p) else float(p),
        effects=effects,
        _only_group=only,
        _guard_gains=tuple(guard_gains),
        **tables.rule_fields(trial, scores, made.further, margins, comparators, members),
    )


def _rule_of(given: Rule | str | RuleResult) -> Rule:
    if not isinstance(given, RuleResult):
        return Rule.parse(given)
    return given._acting_rule if given._acting_rule.box else given.rule


def _refuse_same_data(found: RuleResult, data: pd.DataFrame, patients: Patients) -> None:
    if found._fingerprint is None:
        return
    if found._fingerprint.is_whole(data, patients):
        raise InputError(
            "rule: these are the very data that the rule was found in, so they cannot confirm it: "
            "the search chose it for looking good in them. Give the data of another trial, or "
            "read that result's own corrected estimates and gain, which allow for the search."
        )
    if overlap := found._fingerprint.overlap(data, patients):
        raise InputError(
            f"rule: the rule was found in {overlap.in_words(data)}, so they cannot confirm it: "
            "the search chose it for looking good in them. Give only patients that the search "
            "did not see. To describe the rule in these all the same, give it as text."
        )


def _lacking_a_value(rule: Rule, groups: Sequence[Group], data: pd.DataFrame, trial: Trial) -> Mask:
    """Who lacks a covariate on their way through the rule, unless it asks just that."""
    lacking = np.zeros(trial.n, np.bool_)
    for (path, _), group in zip(rule._leaves(), groups, strict=True):
        conditions = [condition for box, _ in path for condition in box]
        asked = {it.covariate for it in conditions if it.op in (MISSING, NOT_MISSING)}
        for condition in (it for it in conditions if it.covariate not in asked):
            lacking |= group.members & condition.lacks(data)[trial.patients.rows]
    return lacking


def _only_group(members: Mapping[str, Mask], groups: Sequence[Group]) -> str | None:
    """The group that the rule treats, if the trial is enriched: it enrolled no other."""
    sizes = [np.count_nonzero(rows) for rows in members.values()]
    for name, size, group in zip(members, sizes, groups, strict=False):
        if group.arm and size and size >= (1 - _ENROLLED_IN_ERROR) * sum(sizes):
            return name
    return None


def _in_trial(rule: Rule, data: pd.DataFrame, arms: Arms) -> Rule:
    """The rule with this trial's columns, levels and arms."""

    def branch(given: Branch, otherwise: int) -> Branch:
        if isinstance(given, Rule):
            return _in_trial(given, data, arms)
        if given is not None:
            return arms.labels[find_level(given, arms.labels, "rule", arms.name)]
        if len(arms.labels) > 2:
            raise InputError(
                f"rule: with {len(arms.labels)} arms, say which each side gets: "
                f"if {rule} then <arm> else <arm>."
            )
        return arms.labels[otherwise]

    box = tuple(condition.bind(data, strict=True) for condition in rule.box)
    return Rule(box, branch(rule.inside, 1), branch(rule.outside, int(not box)))
