"""The paper's procedure, from patients to a score and a cutoff, and its repetition on resamples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pyitr._data.arguments import number, one_of
from pyitr._data.columns import Floats, Integers
from pyitr._errors import InputError
from pyitr._run import Work, read_seed
from pyitr._stats.resampling import Units, monte_carlo_p, random_stream
from pyitr.responders._crossval import PERMUTATIONS, TrialModel
from pyitr.responders._cutoffs import Sweep, agreement
from pyitr.responders._schemes import Scheme, read_schemes

FEWEST_TO_LEARN = 3
"""Of each kind: leaving a pair out must leave a responder and a non-responder to learn from."""
FEWEST_TO_JUDGE = 10
"""Patients of each kind, or in each group, below which there is no verdict."""
CROSS_FITTING_FOLDS = 10
"""Each score is then learned from nine tenths of the patients, and is nearly the final one."""


@dataclass(frozen=True)
class Recipe:
    """All that decides what is learned from given patients."""

    schemes: list[Scheme]
    choose: str
    penalty: float
    seed: int

    @classmethod
    def read(cls, settings: Mapping[str, Any]) -> "Recipe":
        return cls(
            read_schemes(settings["schemes"]),
            one_of("choose", settings["choose"], ("f1", "cutoff")),
            number("penalty", settings["penalty"], 0.001, 1_000),
            read_seed(settings["seed"]),
        )


@dataclass(frozen=True)
class Learned:
    """One trial's model, and what each scheme of cross-validation made of it."""

    model: TrialModel
    schemes: list[dict[str, Any]]
    chosen: int
    sweep: Sweep

    @property
    def cutoff(self) -> float:
        return self.schemes[self.chosen]["cutoff"]


def learn(
    columns: Floats, responded: Floats, trials: Integers, recipe: Recipe, work: Work
) -> list[Learned]:
    """For each trial. Give the patients in canonical order, and their trials as 0, 1, ..."""
    count, learned = int(trials.max()) + 1, []
    for trial in range(count):
        rows = trials == trial
        model = TrialModel(
            columns[rows], responded[rows], recipe.penalty, recipe.seed, work.threads
        )
        learned.append(_compare_schemes(model, recipe, work.share(trial, count)))
    return learned


def _compare_schemes(model: TrialModel, recipe: Recipe, work: Work) -> Learned:
    grid = recipe.schemes
    rows: list[dict[str, Any]] = [{"scheme": it.name, "family": it.family} for it in grid]
    sweeps = {}
    # The most repeats first, since those with fewer reuse their fits.
    for done, at in enumerate(sorted(range(len(grid)), key=lambda at: -grid[at].repeats)):
        held = model.out_of_fold(grid[at], work.share(done, len(grid)).progress)
        rows[at]["folds"] = held.folds
        if held.folds:
            truth = model.responded[held.patients]
            sweeps[at] = sweep = Sweep.of(held.probability, truth)
            cutoff, f1 = sweep.best()
            rows[at] |= {"cutoff": cutoff, "f1": f1, "auc": sweep.auc}
            rows[at] |= agreement(held.probability > cutoff, truth)
        rows[at]["note"] = held.note
    if not sweeps:
        raise InputError(
            f"No scheme can be used with so few patients ({rows[0]['scheme']} was "
            f"{rows[0]['note']}). Use schemes='all' or 'leave_one_out'."
        )
    # The holdout scores a quarter of the patients once, so its figures would often lead by luck.
    rivals = sorted([at for at in sweeps if grid[at].family != "holdout"] or sweeps)
    # Of tied schemes, the one that rests on the most folds.
    best = max(rivals, key=lambda at: (rows[at][recipe.choose], rows[at]["f1"], rows[at]["folds"]))
    return Learned(model, rows, best, sweeps[best])


def association_p(learned: Sequence[Learned], seed: int) -> float:
    """The sum of the trials' score statistics, against permutations of response within trials."""
    stream = random_stream(seed, "permutations of response")
    observed, *shuffled = np.sum([it.model.association(stream) for it in learned], axis=0)
    # Shuffles that equal the data count against it, whatever the rounding.
    return monte_carlo_p(int(np.sum(np.array(shuffled) >= observed * (1 - 1e-9))), PERMUTATIONS)


def _averaged(learned: Sequence[Learned]) -> tuple[Floats, float]:
    coefficients = np.mean([it.model.coefficients for it in learned], axis=0)
    return coefficients, float(np.mean([it.cutoff for it in learned]))


def stability(
    learned: Sequence[Learned], columns: Floats, resamples: int, seed: int, work: Work
) -> pd.DataFrame:
    """For each bootstrap resample, its cutoff and the share of patients whose call it changes."""
    stream, drawn = random_stream(seed, "bootstrap"), []
    for at, trial in enumerate(learned):
        drawn.append(trial.model.bootstrap(resamples, stream))
        work.progress((at + 1) / len(learned))
    fits, cutoffs = (np.mean(by_trial, axis=0) for by_trial in zip(*drawn, strict=True))

    def calls(coefficients: Floats, cutoff: float) -> np.ndarray:
        return columns @ coefficients[1:] > logit(cutoff) - coefficients[0]

    called = calls(*_averaged(learned))
    changed = [np.mean(calls(*one) != called) for one in zip(fits, cutoffs, strict=True)]
    return pd.DataFrame({"cutoff": cutoffs, "changed": changed}).rename_axis("resample")


def cross_fit(
    columns: Floats, responded: Floats, trials: Integers, recipe: Recipe, work: Work
) -> tuple[Floats, Floats]:
    """Each patient's probability and cutoff, from the whole procedure run without their fold.

    This is pre-validation (Tibshirani and Efron, 2002): no patient's response has any part in
    their own call. The encoding is not learned again, because it never sees a response.
    """
    known = ~np.isnan(responded)
    kinds = np.where(known, responded, 2).astype(np.intp)
    if any(
        np.bincount(trials[kinds == it], minlength=trials.max() + 1).min() <= FEWEST_TO_LEARN
        for it in (0, 1)
    ):
        trials = np.zeros_like(trials)  # A trial could not spare a fold, so they are pooled.
    units = Units(len(responded), strata=3 * trials + kinds)
    folds = units.folds(CROSS_FITTING_FOLDS, random_stream(recipe.seed, "cross-fitting"))
    probability, cutoffs = np.empty((2, len(responded)))
    for fold in range(CROSS_FITTING_FOLDS):
        held, rest = folds == fold, (folds != fold) & known
        stage = work.share(fold, CROSS_FITTING_FOLDS)
        learned = learn(columns[rest], responded[rest], trials[rest], recipe, stage)
        coefficients, cutoffs[held] = _averaged(learned)
        probability[held] = expit(coefficients[0] + columns[held] @ coefficients[1:])
    return probability, cutoffs
