"""Everything that tells whether a rule is real, from one round of resampling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers
from pyitr._run import Work
from pyitr.subgroup._inference.bounds import Bounds
from pyitr.subgroup._inference.heterogeneity import Heterogeneity, HeterogeneityTest
from pyitr.subgroup._inference.stability import Stability, bootstraps_in, measure_stability
from pyitr.subgroup._inference.validation import FIRST_ORDERS, STEPS, Validation, Validator
from pyitr.subgroup._scores.gain import Comparators
from pyitr.subgroup._scores.scores import Margins, Scores
from pyitr.subgroup._scores.tables import Group
from pyitr.subgroup._scores.trial import Trial
from pyitr.subgroup._search.cost import REPLICATE_COST
from pyitr.subgroup._search.engine import Engine
from pyitr.subgroup._search.learning import Learner


@dataclass(frozen=True)
class Inference:
    heterogeneity: Heterogeneity
    validation: Validation
    stability: Stability
    validated: Floats
    lower_bounds: Floats


def inference_cost(engine: Engine, resamples: int) -> float:
    """In single searches."""
    if resamples == 0:
        return 0
    learned = FIRST_ORDERS * STEPS + bootstraps_in(resamples)
    return (
        learned if engine.trees else REPLICATE_COST * 2 * learned
    ) + REPLICATE_COST * 3 * resamples


def comparators_of(engine: Engine, margins: Margins) -> Comparators:
    return margins.comparators(engine.single_arms(), budget=engine.max_treated is not None)


def infer(
    trial: Trial,
    scores: Scores,
    margins: Margins,
    learner: Learner,
    groups: Sequence[Group],
    assigned: Integers,
    patients: pd.Index,
    resamples: int,
    seed: int,
    work: Work,
) -> Inference:
    engine = learner.engine
    test = HeterogeneityTest(
        engine, scores.residuals / trial.seen_chance, trial.chances, trial.arms.codes
    )
    heterogeneity = test.run(resamples, seed, work.stage(0, 0.45))
    bounds = Bounds(engine, scores.robust)
    lower_bounds = bounds.lower(groups, resamples, seed, work.stage(0.45, 0.65))
    net = scores.search - margins.costs
    stability = measure_stability(
        learner, net, assigned, patients, resamples, seed, work.stage(0.65, 0.8)
    )
    validation = Validator(
        learner,
        scores.model,
        np.ascontiguousarray(scores.weights.T),
        np.ascontiguousarray((scores.robust - margins.costs).T),
        margins,
        comparators_of(engine, margins),
    ).validate(resamples, seed, work.stage(0.8, 1))

    def validated(group: Group) -> float:
        chosen = validation.assigned[group.arm]
        effects = scores.robust[:, group.arm] - scores.robust[:, group.versus]
        return float(np.average(effects, weights=chosen)) if chosen.any() else np.nan

    return Inference(
        heterogeneity, validation, stability, np.array([*map(validated, groups)]), lower_bounds
    )
