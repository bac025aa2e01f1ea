"""The forest's table: each subgroup's own fit, tests of interaction and shrunken estimates."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Integers, Label
from pyitr._run import Work
from pyitr._stats.levels import Z
from pyitr._stats.scales import Sample, Scale
from pyitr._stats.scales.effect import ArmEffects, Interaction, t_quantile
from pyitr._trial.contrasts import contrast_rows
from pyitr._trial.subgroups import Division
from pyitr._trial.trial import Trial
from pyitr.forest._interactions import adjusted_interactions
from pyitr.forest._joint import JointEstimates, SubgroupMembers
from pyitr.forest._shrinkage import shrunken

_THREADS_FROM = 20_000
"""Patients. With fewer, the fits spend their time in Python, where threads only wait."""


def forest_table(trial: Trial, divisions: list[Division], seed: int, work: Work) -> pd.DataFrame:
    scale, sample = trial.scale, trial.sample.take(trial.seen)
    work = work if sample.n >= _THREADS_FROM else replace(work, threads=1)
    names: list[tuple[Hashable, Label]] = [("all", "all")]
    places, factors, tested = [np.zeros(sample.n, np.intp)], [], []
    for division in divisions:
        factor = division.factor
        places.append(len(names) + division.codes[trial.seen])
        factors.append(len(names) + np.arange(len(factor.levels)))
        tested.append(factors[-1][[level in factor.tested for level in factor.levels]])
        names += [(factor.name, level) for level in factor.levels]
    members = SubgroupMembers(np.array(places), len(names))
    sizes = [1, *map(len, factors)]
    factor_of = np.repeat(np.arange(len(sizes)), sizes)
    patients = [np.flatnonzero(places[factor] == at) for at, factor in enumerate(factor_of)]

    fits, rows = zip(*work.stage(0, 0.5).map(partial(_fit, scale, sample), patients), strict=True)
    arms = len(trial.arms.labels) - 1
    influence = np.zeros((arms, len(sizes), sample.n))
    for fit, at, own in zip(fits, factor_of, patients, strict=True):
        influence[:, at, own] = fit.influence.T
    values = np.array([[effect.link for effect in fit.effects] for fit in fits]).T
    errors, freedom = np.array([[(it.se, it.freedom) for it in fit.effects] for fit in fits]).T
    # The error that would give the same interval with a normal quantile in place of t.
    errors = errors * t_quantile(freedom) / Z
    estimates = JointEstimates.of(members, factors, values, errors, influence, scale.units(sample))

    def test(at: int) -> Interaction:
        groups = np.where(np.isin(places[at + 1], tested[at]), places[at + 1], -1)
        return scale.interaction_test(sample, groups)

    p, cautious_p = np.reshape(work.stage(0.5, 1).map(test, range(len(factors))), (-1, 2)).T
    shrunk = np.array([shrunken(estimates, arm, sample, scale.is_ratio) for arm in range(arms)])
    mean, lower, upper = scale.natural(shrunk.transpose(1, 2, 0).reshape(3, -1))

    def by_row(by_factor: Floats) -> Floats:
        return np.append(np.nan, by_factor).repeat(sizes).repeat(arms)

    contrasts = {name: [row[name] for each in rows for row in each] for name in rows[0][0]}
    leading = list(contrasts)[: list(contrasts).index("p") + 1]
    return pd.DataFrame(
        {
            "covariate": pd.array([it[0] for it in names for _ in range(arms)], dtype=object),
            "level": pd.array([it[1] for it in names for _ in range(arms)], dtype=object),
            **{name: contrasts.pop(name) for name in leading},
            "shrunk": mean,
            "shrunk_lower": lower,
            "shrunk_upper": upper,
            "p_interaction": by_row(p),
            "p_adjusted": by_row(adjusted_interactions(cautious_p, estimates, tested, seed)),
            **contrasts,
        }
    )


def _fit(
    scale: Scale, sample: Sample, patients: Integers
) -> tuple[ArmEffects, list[dict[str, Any]]]:
    part = sample.take(patients)
    fit = scale.fit(part, influence=True)
    return fit, contrast_rows(scale, part, fit.effects)
