"""`find_subgroup`: the best rule for a trial, and whether it is real."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import call_arguments, whole_number
from pyitr._data.columns import Floats, Label
from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, declared
from pyitr._data.patients import Patients, read_patients
from pyitr._data.roles import Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._run import Work, start_work
from pyitr._trial.scores import make_scores
from pyitr._trial.trial import Estimation, Trial, prepare_trial
from pyitr.subgroup._inference import for_trial
from pyitr.subgroup._inference.inference import (
    comparators_of,
    infer,
    inference_cost,
    most_different,
    read_resamples,
)
from pyitr.subgroup._inference.summary import search_fields
from pyitr.subgroup._policy import tables
from pyitr.subgroup._policy.fingerprint import Fingerprint
from pyitr.subgroup._policy.margins import Margins
from pyitr.subgroup._rule_map import RuleMap
from pyitr.subgroup._search.cost import refuse_if_too_large
from pyitr.subgroup._search.engine import MOST_TOP, Engine
from pyitr.subgroup._search.grid import make_grid
from pyitr.subgroup._search.importance import COST_IN_SEARCHES, top_share, variable_importance
from pyitr.subgroup._search.learning import BestRule, Learner
from pyitr.subgroup.result import SubgroupResult

_WIDE = 500  # covariates, whose models take so long that a refusal should not wait for them
_MODELS_SHARE = 0.15  # of the progress bar


@documented
def find_subgroup(
    data: pd.DataFrame,
    *,
    outcome: Hashable,
    treatment: Hashable,
    covariates: Names,
    better: str,
    control: Label | None = None,
    event: Hashable | None = None,
    censored: Hashable | None = None,
    competing: Any = None,
    exposure: Hashable | None = None,
    scale: str | None = None,
    horizon: float | None = None,
    strata: Names = (),
    cluster: Names | None = None,
    weights: Hashable | None = None,
    depth: int | str = 2,
    shape: str = "box",
    inside: Label = "any",
    cuts: Any = 9,
    propensity: Any = "estimate",
    estimator: str = "aipw",
    outcome_model: Any = None,
    adjust: Names = (),
    margin: Any = 0,
    missing: str = "weight",
    overlap: float = 0.01,
    min_share: float = 0.05,
    max_share: float = 1,
    min_per_arm: int = 5,
    top: int = 100,
    importance: float | None = 0.01,
    resamples: int = 1000,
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
) -> SubgroupResult:
    """Find who should get which treatment, and say whether the finding is real.

    Parameters
    ----------
    covariates
        The baseline columns that may define a subgroup.
    depth
        The most conditions in a subgroup, or levels in a tree: 0 to 3, or "auto".
    min_per_arm
        A group is given an arm only if at least this many of its patients had that arm.
    importance
        The top share of all subgroups in which to count each covariate. 0 skips it.
    resamples
        Replicates for the inference. 0 gives the search alone, and no verdict.

    Returns
    -------
    SubgroupResult
        With `contrasts`, `p_heterogeneity`, `ranking`, `rule`, `gain` and `recommended`.

    Examples
    --------
    >>> trial = pyitr.simulate.randomized_trial(1000)
    >>> result = pyitr.find_subgroup(trial, outcome="outcome", treatment="treatment",
    ...     covariates=["x1", "x2", "x3", "x4"], better="higher")
    >>> result.finding, sorted(result.ranking.index[:2])
    ('supported', ['x1', 'x3'])
    """
    arguments = call_arguments(locals())
    data = declared(data, na, as_is)
    estimation, listed = Estimation.of(arguments), whole_number("top", top, 1, MOST_TOP)
    seed, share, resamples = estimation.seed, top_share(importance), read_resamples(resamples)

    with start_work("Finding a subgroup", threads, progress) as work:
        patients = read_patients(data, Roles.of(arguments))
        models = work.stage(0, _MODELS_SHARE)
        if len(patients.covariates.specs) > _WIDE:
            _affordable_costs(_learner(patients, arguments), share, resamples, work)
        trial = prepare_trial(data, patients, estimation, models.share(0, 2).progress)
        learner = _learner(trial.patients, arguments)
        costs = _affordable_costs(learner, share, resamples, work)
        searched, counted, _ = (_MODELS_SHARE + (1 - _MODELS_SHARE) * costs / costs[-1]).tolist()

        scores = make_scores(trial, estimator, outcome_model, seed, models.share(1, 2).progress)
        margins = Margins.read(margin, trial, scores.search)
        net = (scores.search - margins.costs) * (trial.averaging.shares * trial.n)[:, None]
        found = learner.find(net, listed, work.stage(_MODELS_SHARE, searched))
        counting = work.stage(searched, counted)
        shares = variable_importance(learner.engine, net, share, counting) if share else None
        inference = modifier = None
        if resamples:
            analysis = for_trial.analysis_of(trial, scores, margins, learner, net)
            inference = infer(analysis, found, resamples, seed, work.stage(counted, 1))
            modifier = most_different(learner.engine, inference.heterogeneity, work.stage(1, 1))

    rule, patients = found.rule, trial.patients
    groups = tables.find_groups(rule, rule._leaf_of(data)[patients.rows], trial, scores.search)
    comparators, members = comparators_of(found.engine, margins), tables.named_members(rule, groups)
    fields = tables.rule_fields(trial, scores.search, scores.further, margins, comparators, members)
    effects = tables.effects_table(rule, groups, trial, scores.search, clipped=estimator != "ipw")
    fields["contrasts"] = for_trial.with_corrections(fields["contrasts"], trial, groups, inference)
    best_rules = _top_table(found, trial, scores.search, margins.costs)
    arms = trial.arms.labels
    return SubgroupResult(
        settings=plain_settings(arguments, control=arms[0], scale=trial.scale.name),
        value=float(best_rules["value"].iloc[0]),
        effects=for_trial.with_bounds(effects, trial, scores, groups, inference),
        depth=found.engine.depth,
        top=best_rules,
        importance=shares,
        modifier=modifier,
        _fingerprint=Fingerprint.of(
            data, patients, [it.members for it in groups], rule._covariates(), id, event or censored
        ),
        _map=RuleMap.of(rule, patients.covariates, found.assigned, len(arms)) if rule.box else None,
        _enriched=for_trial.enriched_contrast(fields["contrasts"], trial, groups, inference),
        **fields,
        **search_fields(
            rule, found.engine, inference, resamples, "redrawing the arms as they were allocated"
        ),
        **(for_trial.inferred_fields(trial, inference) if inference else {}),
    )


def _affordable_costs(learner: Learner, share: float | None, resamples: int, work: Work) -> Floats:
    """In searches, up to the end of each stage: the search, importance and inference."""
    engine = learner.engine
    costs = np.cumsum([1.0, COST_IN_SEARCHES * bool(share), inference_cost(engine, resamples)])
    refuse_if_too_large(engine, costs[-1], work)
    return costs


def _learner(patients: Patients, arguments: Mapping[str, Any]) -> Learner:
    depth = arguments["depth"]
    if isinstance(depth, str) and depth != "auto":
        raise InputError(f'depth={depth!r} is not valid. Use 0, 1, 2, 3 or "auto".')
    grid = make_grid(patients.covariates.by_rank(), arguments["cuts"])
    engine = Engine.from_arguments(
        grid, patients.arms.labels, {**arguments, "depth": 3 if depth == "auto" else depth}
    )
    least = min(whole_number("min_per_arm", arguments["min_per_arm"]), patients.n + 1)
    # A patient without an outcome says nothing about their arm.
    received = np.where(patients.outcome.seen, patients.arms.codes, -1)
    engine = replace(engine, min_per_arm=least, received=received)
    return Learner(engine, auto=depth == "auto", joins_levels=True)


def _top_table(found: BestRule, trial: Trial, scores: Floats, costs: Floats) -> pd.DataFrame:
    """Values are on the outcome's scale. Rules are ranked net of any margin."""
    ranking, sign, mean = found.ranking, trial.endpoint.sign, trial.averaging.mean
    rules, values, sizes = list(ranking.rules), ranking.values.tolist(), ranking.sizes.tolist()
    spent = [mean(costs[found.engine.assign(code)]) for code in ranking.codes if costs.any()]
    if found.rule is not rules[0]:  # It joins levels, and so was not among those ranked.
        inside = found.assigned == trial.arms.labels.index(found.rule.inside)
        value = mean((scores - costs)[np.arange(trial.n), found.assigned])
        rules, sizes = [found.rule, *rules[:-1]], [int(inside.sum()), *sizes[:-1]]
        values, spent = [value, *values[:-1]], [mean(costs[found.assigned]), *spent[:-1]]
    table = pd.DataFrame({"rule": rules, "value": sign * np.array(values), "size": sizes})
    if costs.any():
        table["net_value"] = table["value"]
        table["value"] += sign * np.array(spent)
    return table
