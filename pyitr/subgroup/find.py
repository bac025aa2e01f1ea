"""`find_subgroup`: the best rule for a trial, and whether it is real."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import whole_number
from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Label
from pyitr._data.covariates import Covariates, Names
from pyitr._data.patients import read_patients
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._run import Work, progress_bar, read_seed, thread_count
from pyitr.subgroup._figures import RuleMap
from pyitr.subgroup._inference.inference import comparators_of, infer, inference_cost
from pyitr.subgroup._scores import tables
from pyitr.subgroup._scores.scores import Margins, make_scores
from pyitr.subgroup._scores.trial import Estimation, prepare_trial
from pyitr.subgroup._search.cost import refuse_if_too_large
from pyitr.subgroup._search.engine import MOST_TOP, Engine, Ranking
from pyitr.subgroup._search.grid import make_grid
from pyitr.subgroup._search.importance import COST_IN_SEARCHES, variable_importance
from pyitr.subgroup._search.learning import Learner
from pyitr.subgroup.result import SubgroupResult
from pyitr.subgroup.search import top_share

_FEWEST_RESAMPLES = 20
_MOST_RESAMPLES = 1_000_000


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
    horizon: float | None = None,
    competing: Any = None,
    exposure: Hashable | None = None,
    scale: str | None = None,
    strata: Names = (),
    cluster: Hashable | None = None,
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
    id: Hashable | None = None,
    nominal: Names = (),
    labels: Mapping[Hashable, str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> SubgroupResult:
    """Find who should get which treatment, and say whether the finding is real.

    Parameters
    ----------
    data
        A table with a row per patient.
    covariates
        The baseline columns that the rule may use.
    outcome
        The column of a number, a yes/no outcome, or a time to an event.
    treatment
        The column of arms.
    better
        "higher" or "lower". In survival it applies to the time.
    control
        The control arm. Required unless the arms are 0/1 or boolean.
    event
        For survival, the column that is 1 for an event and 0 for censoring (or R's 2 and 1).
    censored
        For survival, in place of event: a column that is 0 for an event, as CDISC's CNSR is.
    horizon
        For survival, the time up to which the mean time without the event is taken.
    propensity
        "estimate", "randomized", a number or column for each arm as {arm: p}, or a scikit-learn
        classifier. With two arms also one number or column: the chance of the treated arm.
    estimator
        "aipw" (doubly robust), "residual" (the paper's) or "ipw" (raw weighting).
    outcome_model
        A scikit-learn estimator for "aipw", cross-fitted within each arm.
    adjust
        Confounders, or the study in pooled trials. They enter the models, censoring included, and
        not the rule.
    missing
        For missing outcomes: "weight" similar patients up, "drop" them, or raise an "error".
    overlap
        Patients whose chance of some arm is below this are left out and counted.
    depth
        The most conditions in a box, or levels in a tree: 0 to 3, or "auto".
    shape
        "box" for one arm inside and another outside, or "tree" for an arm in each leaf.
    inside
        The only arm allowed inside a box, or "any".
    cuts
        A number of quantiles, a list of cuts, "all", or a dict of those by column.
    margin
        The benefit over control that treatment must exceed: a number, {arm: number}, or "average"
        to find those who gain more than most.
    min_share
        The least share of patients on each side of a box, or in each leaf.
    max_share
        The greatest share of patients not given the control. For boxes only.
    min_per_arm
        A group is given an arm only if at least this many of its patients had that arm.
    top
        How many of the best rules to list.
    importance
        The top share of all boxes in which to count each covariate. 0 skips it.
    resamples
        Replicates for the inference. 0 gives the search alone, and no verdict.
    positive
        The level or levels that count as 1 in a text outcome, or in the event column.
    id
        The column that names the patient. Repeated patients are refused.
    nominal
        Number columns that are really codes.
    seed
        Seeds the resampling and any scikit-learn model.
    threads
        How many threads to use. By default all. The result does not depend on it.
    progress
        Whether to show a bar. By default, for long work in a terminal.

    Returns
    -------
    SubgroupResult
        With `rule`, `value`, `gain`, `p_heterogeneity`, `modifier`, `effects`, `arms`, `top`,
        `importance`, `stability` and `balance`.
    """
    arguments = dict(locals())
    seed, listed = read_seed(seed), whole_number("top", top, 1, MOST_TOP)
    share, resamples = top_share(importance), _resample_count(resamples)
    with progress_bar(progress, "Finding a subgroup") as advance:
        work = Work.start(thread_count(threads), advance)

        def stages(engine: Engine) -> Floats:
            return np.cumsum([1, COST_IN_SEARCHES * bool(share), inference_cost(engine, resamples)])

        roles = Roles(
            outcome=OutcomeRoles(outcome, event, censored, competing, exposure, positive),
            treatment=treatment,
            control=control,
            covariates=covariates,
            adjust=adjust,
            nominal=nominal,
            design=DesignRoles(strata, cluster, weights),
            id=id,
            labels=labels,
        )
        estimation = Estimation(
            better=better,
            scale=scale,
            horizon=horizon,
            propensity=propensity,
            missing=missing,
            overlap=overlap,
            seed=seed,
        )
        read = read_patients(data, roles)
        planned = _learner(read.covariates, read.arms, arguments).engine
        refuse_if_too_large(planned, stages(planned)[-1], work)
        trial = prepare_trial(data, read, estimation, work.stage(0, 0).progress)
        # A patient without an outcome says nothing about their arm.
        informative = replace(trial.arms, codes=np.where(trial.seen, trial.arms.codes, -1))
        learner = _learner(trial.covariates, informative, arguments)
        costs = stages(learner.engine)
        searched, counted, _ = (costs / costs[-1]).tolist()

        scores = make_scores(trial, estimator, outcome_model, seed)
        margins = Margins.read(margin, trial, scores.search)
        net = scores.search - margins.costs
        engine = learner.final_engine(net, work.stage(0, 0))
        ranking = engine.search(net, listed, work.stage(0, searched))
        counting = work.stage(searched, counted)
        shares = variable_importance(learner.engine, net, share, counting) if share else None

        rule, assigned = ranking.rules[0], engine.assign(ranking.codes[0])
        groups = tables.find_groups(rule, rule._leaf_of(data)[trial.kept], trial, scores.search)
        found = None
        if resamples:
            patients, rest = data.index[trial.kept], work.stage(counted, 1)
            found = infer(
                trial, scores, margins, learner, groups, assigned, patients, resamples, seed, rest
            )

    effects = tables.effects_table(rule, groups, trial, scores.search, clipped=estimator != "ipw")
    effects["validated"] = found.validated if found else np.nan
    effects["lower_bound"] = (
        np.minimum(found.lower_bounds, effects["apparent"]) if found else np.nan
    )
    best_rules = _top_table(engine, ranking, margins.costs, trial.endpoint.sign)
    return SubgroupResult(
        settings=plain_settings(arguments | {"covariates": trial.covariates.names}),
        rule=rule,
        value=float(best_rules["value"].iloc[0]),
        gain=found.validation.gain if found else None,
        effects=effects,
        depth=engine.depth,
        top=best_rules,
        importance=shares,
        stability=found.stability if found else None,
        _comparators=comparators_of(engine, margins),
        _heterogeneity=found.heterogeneity if found else None,
        _orders=found.validation.orders if found else 0,
        _remarks=engine.grid.remarks(),
        _map=RuleMap.of(rule, trial.covariates, assigned, len(engine.arms)) if rule.box else None,
        _held_out=found.validation.assigned if found else None,
        **tables.trial_fields(trial, scores.search, margins, tables.named_members(rule, groups)),
    )


def _resample_count(resamples: Any) -> int:
    count = whole_number("resamples", resamples, 0, _MOST_RESAMPLES)
    if 0 < count < _FEWEST_RESAMPLES:
        raise InputError(
            f"resamples={count} is too few for a 5% test. Use at least {_FEWEST_RESAMPLES}, or 0 "
            "for the search alone."
        )
    return count


def _learner(covariates: Covariates, arms: Arms, arguments: dict[str, Any]) -> Learner:
    depth = arguments["depth"]
    if isinstance(depth, str) and depth != "auto":
        raise InputError(f'depth={depth!r} is not valid. Use 0, 1, 2, 3 or "auto".')
    auto = isinstance(depth, str)
    engine = Engine.from_arguments(
        make_grid(covariates, arguments["cuts"]),
        arms.labels,
        depth=3 if auto else depth,
        **{name: arguments[name] for name in ("shape", "inside", "min_share", "max_share")},
    )
    min_per_arm = min(whole_number("min_per_arm", arguments["min_per_arm"]), covariates.n + 1)
    return Learner(replace(engine, min_per_arm=min_per_arm, received=arms.codes), auto)


def _top_table(engine: Engine, ranking: Ranking, costs: Floats, sign: int) -> pd.DataFrame:
    """Values are on the outcome's scale. Rules are ranked net of any margin."""
    table = pd.DataFrame(
        {"rule": ranking.rules, "value": sign * ranking.values, "size": ranking.sizes}
    )
    if costs.any():
        table["net_value"] = table["value"]
        table["value"] += [sign * costs[engine.assign(code)].mean() for code in ranking.codes]
    return table
