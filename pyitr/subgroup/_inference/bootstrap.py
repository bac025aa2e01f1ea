"""The search repeated on bootstrap samples: how much recurs, and how much it flatters."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers
from pyitr._data.patients import Patients
from pyitr._output.result import PER_PATIENT
from pyitr._run import Work
from pyitr._stats.resampling import Batches, Units, batch_size
from pyitr.subgroup._inference.pairs import ArmPair
from pyitr.subgroup._inference.terms import as_singles
from pyitr.subgroup._search.importance import covariate_series
from pyitr.subgroup._search.learning import Learner, noise_in

_FEWEST_SAMPLES = 64


@dataclass(frozen=True, eq=False)
class Stability:
    """How much of the rule recurs when the patients are resampled."""

    covariates: pd.Series
    """The share of bootstrap rules that use each covariate."""
    agreement: float
    """The mean of `patients`."""
    patients: pd.Series | None = field(default=None, repr=False, metadata=PER_PATIENT)
    """The share of bootstrap rules that give each patient the arm that the rule does."""


@dataclass(frozen=True)
class Bootstrap:
    stability: Stability
    optimism: Floats
    """Arms by comparisons. Among those whom a rule gives the arm, the mean of

        (Σ* ψ - Σ ψ) / √(I (1 - f)),

    where Σ* is over the sample that the rule was learned on, Σ is over the data, I is the group's
    information and f its share of all (Efron, 1983; standardised, as the groups differ in size).
    """


def samples_in(resamples: int) -> int:
    return max(resamples // 8, _FEWEST_SAMPLES)


def bootstrap(
    learner: Learner,
    scores: Floats,
    assigned: Integers,
    patients: Patients,
    comparisons: Sequence[ArmPair],
    units: Units,
    count: int,
    seed: int,
    work: Work,
) -> Bootstrap:
    """`scores` are the search's, and `assigned` is the position of each patient's arm."""
    by_arm = np.ascontiguousarray((scores - scores[:, :1]).T)
    # Scores are net of their stratum, and drawing within small strata would understate the noise.
    draw = partial(_learn, learner, by_arm, assigned, comparisons, Units(units.n, units.clusters))
    batches = Batches(draw, min(batch_size(scores.size), _FEWEST_SAMPLES), seed, "bootstrap")
    totals = zip(*batches.draw(count, work), strict=True)
    uses, agreeing, optimism, splits = (np.sum(it, axis=0) for it in totals)
    stability = Stability(
        covariate_series(learner.engine, uses / count, "stability"),
        float(np.mean(agreeing) / count),
        pd.Series(agreeing / count, index=patients.index, name="stability").iloc[
            np.argsort(patients.rows)
        ],
    )
    return Bootstrap(stability, optimism / np.maximum(splits, 1))


def _learn(
    learner: Learner,
    scores: Floats,
    assigned: Integers,
    comparisons: Sequence[ArmPair],
    units: Units,
    count: int,
    generator: np.random.Generator,
    work: Work,
) -> tuple[Integers, Integers, Floats, Floats]:
    """Totals over a batch, of: each covariate's uses, each patient's agreements, the optimism,
    and the rules that it was measured in."""
    noise = np.repeat(noise_in(scores[None], np.array([units.n])) if learner.auto else 0.0, count)
    counts = units.bootstrap(count, generator)
    learned, covariates = learner.learn(counts[:, None] * scores, noise, work)
    uses = (covariates[..., None] == np.arange(len(learner.engine.grid.axes))).any(axis=1)

    counts -= 1
    psi = as_singles([it.scores / it.unit for it in comparisons]).T
    information = as_singles([it.information / it.information.sum() for it in comparisons]).T
    to_units = np.array([it.unit / np.sqrt(it.information.sum()) for it in comparisons])
    overall = counts @ psi
    optimism, splits = np.zeros((2, len(scores), len(comparisons)))
    for arm in range(len(scores)):
        members = as_singles(learned == arm)
        share = members @ information
        split = (share > 1e-4) & (share < 1 - 1e-4)
        excess = (members * counts) @ psi - share * overall
        standard = excess / np.sqrt(np.where(split, share * (1 - share), 1))
        optimism[arm], splits[arm] = np.sum(standard * split, axis=0) * to_units, split.sum(axis=0)
    return uses.sum(axis=0), (learned == assigned).sum(axis=0), optimism, splits
