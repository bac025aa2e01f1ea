"""How much of the rule recurs when the patients are resampled."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers
from pyitr._output.result import PER_PATIENT
from pyitr._run import Work
from pyitr._stats.resampling import Batches, Units, batch_size
from pyitr.subgroup._search.importance import covariate_series
from pyitr.subgroup._search.learning import Learner, noise_in

_STREAM = "stability"


@dataclass(frozen=True, eq=False)
class Stability:
    """How much of the rule recurs when the patients are resampled."""

    covariates: pd.Series
    """The share of bootstrap rules that use each covariate."""
    agreement: float
    """The mean of `patients`."""
    patients: pd.Series | None = field(default=None, repr=False, metadata=PER_PATIENT)
    """The share of bootstrap rules that give each patient the arm that the rule does."""


def bootstraps_in(resamples: int) -> int:
    return -(-resamples // 4)


def measure_stability(
    learner: Learner,
    scores: Floats,
    assigned: Integers,
    patients: pd.Index,
    resamples: int,
    seed: int,
    work: Work,
) -> Stability:
    by_arm = np.ascontiguousarray((scores - scores[:, :1]).T)
    batches = Batches(
        partial(_recur, learner, by_arm, assigned), batch_size(scores.size), seed, _STREAM
    )
    count = bootstraps_in(resamples)
    uses, agreeing = (
        np.sum(part, axis=0) / count for part in zip(*batches.draw(count, work), strict=True)
    )
    return Stability(
        covariate_series(learner.engine, uses, "stability"),
        float(agreeing.mean()),
        pd.Series(agreeing, index=patients, name="stability"),
    )


def _recur(
    learner: Learner,
    scores: Floats,
    assigned: Integers,
    count: int,
    generator: np.random.Generator,
    work: Work,
) -> tuple[Integers, Integers]:
    n = len(assigned)
    noise = np.repeat(noise_in(scores[None], np.array([n])), count)
    learned, covariates = learner.learn(
        Units(n).bootstrap(count, generator)[:, None] * scores, noise, work
    )
    uses = (covariates[..., None] == np.arange(len(learner.engine.grid.axes))).any(axis=1)
    return uses.sum(axis=0), (learned == assigned).sum(axis=0)
