"""Everything that tells whether a rule is real, for a trial's scores or a user's own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import whole_number
from pyitr._data.columns import Floats
from pyitr._data.covariates import Covariates
from pyitr._data.patients import Patients
from pyitr._data.rule import Rule
from pyitr._errors import InputError
from pyitr._output.result import Finding
from pyitr._run import Work
from pyitr._stats.levels import LEVEL
from pyitr._stats.resampling import MAX_RESAMPLES
from pyitr._trial.averaging import Averaging
from pyitr.subgroup._inference.bootstrap import Stability, bootstrap, samples_in
from pyitr.subgroup._inference.correction import Correction
from pyitr.subgroup._inference.heterogeneity import Heterogeneity, HeterogeneityTest
from pyitr.subgroup._inference.pairs import ArmPairs
from pyitr.subgroup._inference.prior import CandidateModifiers
from pyitr.subgroup._inference.recommendation import recommend
from pyitr.subgroup._inference.validation import (
    FIRST_ORDERS,
    STEPS,
    Training,
    Validation,
    Validator,
)
from pyitr.subgroup._policy.gain import Comparators
from pyitr.subgroup._policy.margins import Margins
from pyitr.subgroup._search.cost import REPLICATE_COST
from pyitr.subgroup._search.engine import Engine
from pyitr.subgroup._search.learning import BestRule, Learner

_UNSMOOTHED = 0.25
"""The share of each patient's own score that is kept once the effect is shown to vary, in case
the model's terms miss its shape."""
_FEWEST_RESAMPLES = 20


def read_resamples(resamples: Any) -> int:
    count = whole_number("resamples", resamples, 0, MAX_RESAMPLES)
    if 0 < count < _FEWEST_RESAMPLES:
        raise InputError(
            f"resamples={count} is too few for a 5% test. Use at least {_FEWEST_RESAMPLES}, or 0 "
            "for the search alone."
        )
    return count


def inference_cost(engine: Engine, resamples: int) -> float:
    """In single searches."""
    learned = FIRST_ORDERS * STEPS + samples_in(resamples) if resamples else 0
    return (1 if engine.trees else 2) * REPLICATE_COST * learned


def comparators_of(engine: Engine, margins: Margins) -> Comparators:
    return margins.comparators(engine.single_arms(), budget=engine.max_treated is not None)


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """Scores are patients by arms, and higher is better."""

    patients: Patients
    learner: Learner
    searched: Floats
    """As the search had them: weighted, and net of the margins."""
    robust: Floats
    """Cross-fitted, unweighted and gross."""
    training: Training
    margins: Margins
    averaging: Averaging
    absolute: ArmPairs
    """On the difference scale, which a rule's value is on."""
    relative: ArmPairs | None = None
    """On the reported scale, if that is a ratio."""
    outcome: Floats | None = None
    """Net of its arm's mean, to tell which covariates are prognostic."""
    guards: tuple[Floats, ...] = ()
    """As `robust`, for further outcomes: a gain counts only if it shows in each of them too."""


@dataclass(frozen=True)
class Inference:
    finding: Finding
    recommended: Rule
    heterogeneity: Heterogeneity
    """On the reported scale, as is `test`."""
    absolute: ArmPairs
    test: HeterogeneityTest
    p_absolute: float
    ranking: pd.DataFrame
    validation: Validation
    stability: Stability
    kept: Floats
    """The arm that a group is given, by each arm against control: the share of its departure
    from the overall effect that is left once the search is allowed for."""
    kept_absolute: Floats
    """The same on the difference scale, by each of the pairs of arms."""
    fails_a_guard: bool
    """Whether the gain is gone in a further outcome, such as the time free of any event."""


def infer(analysis: Analysis, found: BestRule, resamples: int, seed: int, work: Work) -> Inference:
    learner, margins = analysis.learner, analysis.margins
    covariates = analysis.patients.covariates.by_rank()
    candidates = CandidateModifiers.of(covariates, analysis.outcome)
    reported = absolute = Heterogeneity(candidates, analysis.absolute, seed)
    test = absolute_test = absolute.test(resamples, work.stage(0, 0.15))
    pairs, arms = analysis.absolute.pairs, analysis.robust.shape[1]
    if analysis.relative is not None:
        reported = Heterogeneity(candidates, analysis.relative, seed)
        test = reported.test(resamples, work.stage(0.15, 0.3))
        pairs += analysis.relative.pairs[: arms - 1]

    units = analysis.absolute.units
    count, stage = samples_in(resamples), work.stage(0.3, 0.65)
    resampled = bootstrap(
        learner,
        analysis.searched,
        found.assigned,
        analysis.patients,
        pairs,
        units,
        count,
        seed,
        stage,
    )
    validator = Validator(
        learner,
        analysis.training,
        np.ascontiguousarray((analysis.robust - margins.costs).T),
        margins,
        comparators_of(learner.engine, margins),
        analysis.averaging,
    )
    validation = validator.validate(resamples, seed, work.stage(0.65, 0.98))
    gains = validation.gain.lower > 0 and bool(found.rule.box)
    guarded = (validator.average_gain(it.T, validation.assigned)[0] for it in analysis.guards)
    fails_a_guard = gains and any(it.min() <= 0 for it in guarded)

    kept = np.ones((arms, len(pairs)))
    # With one way to split the patients, both groups were as good as fixed in advance.
    if sum(axis.splits for axis in learner.engine.grid.axes) > 1:
        correction = Correction(found.assigned, validation.assigned)
        for arm, at in np.ndindex(kept.shape):
            kept[arm, at] = correction.kept_share(arm, pairs[at], resampled.optimism.item(arm, at))

    finding: Finding = "varies" if test.p <= LEVEL else "none"
    finding = "supported" if gains and not fails_a_guard else finding
    recommended = found.rule
    if finding != "supported" or margins.average:
        varies = min(test.p, absolute_test.p) <= LEVEL
        recommended = _recommend(analysis, reported, absolute, found, varies, work.stage(0.98, 1))
    return Inference(
        finding=finding,
        recommended=recommended,
        heterogeneity=reported,
        absolute=analysis.absolute,
        test=test,
        p_absolute=absolute_test.p,
        ranking=_ranking(covariates, reported, test),
        validation=validation,
        stability=resampled.stability,
        kept=kept[:, : arms - 1] if analysis.relative is None else kept[:, 1 - arms :],
        kept_absolute=kept[:, : len(analysis.absolute.pairs)],
        fails_a_guard=fails_a_guard,
    )


def _recommend(
    analysis: Analysis,
    reported: Heterogeneity,
    absolute: Heterogeneity,
    found: BestRule,
    varies: bool,
    work: Work,
) -> Rule:
    """A margin of "average" is about whom to enrol, so it plays no part in whom to treat.

    The model on a ratio scale knows that a constant ratio never harms anyone, where one of
    differences would run through zero at low risk. But margins and competing events are absolute.
    """
    averaging, learner, margins = analysis.averaging, analysis.learner, analysis.margins
    costs = margins.costs * (not margins.average)
    model = reported if not (analysis.guards or costs.any()) else absolute
    comparisons, arms = model.comparisons, range(1, len(costs))
    common = comparisons.effects
    if analysis.guards:
        # No arm is recommended because its patients die before they can have the event.
        common = averaging.mean((analysis.guards[0] - analysis.guards[0][:, :1]).T)
    departures = np.column_stack([np.zeros(averaging.n), *map(model.departures, arms)])
    stakes = comparisons.slopes * averaging.shares * averaging.n
    expected = (departures + common - costs) * stakes[:, None]
    if varies:
        for arm in arms:
            pair = comparisons.against_control(arm)
            raw = pair.scores * stakes.sum() / pair.information.sum()
            expected[:, arm] += _UNSMOOTHED * (raw - departures[:, arm] * stakes)
    everyone = np.ones(averaging.n)
    error = stakes.mean() * np.mean(
        [comparisons.against_control(it).error(everyone) for it in arms]
    )
    if margins.average:
        learner = replace(learner, engine=replace(learner.engine, max_treated=None))
    return recommend(learner, expected, found, float(error), varies, work)


def _ranking(covariates: Covariates, model: Heterogeneity, test: HeterogeneityTest) -> pd.DataFrame:
    probability = model.probabilities()
    # Among covariates that are all but certain, the one with the most evidence of its own leads.
    order = np.lexsort((-model.by_pair[:, 1:].max(axis=0), -probability.round(6)))
    index = pd.Index(covariates.names, name="covariate", tupleize_cols=False)
    columns = {"probability": probability.round(6), "p_adjusted": test.p_adjusted}
    return pd.DataFrame(columns, index).iloc[order]


def most_different(engine: Engine, model: Heterogeneity, work: Work) -> Rule | None:
    """The box in which the summed scores depart furthest from a constant effect."""
    scores = model.leading.scores
    rule = engine.all_boxes().search(np.column_stack([0 * scores, scores]), 1, work).rules[0]
    return Rule(rule.box) if rule.box else None
