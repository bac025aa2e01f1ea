"""Is `.detectable` found 80% of the time, do planned trials reach their power, and does the
ranking favour covariates with many cuts?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import pyitr
from benchmarks.harness import print_table, run
from benchmarks.simulation import simulate
from benchmarks.subgroup_cases import Case, constant
from pyitr._stats.levels import LEVEL, Z
from pyitr._stats.survival import log_rank_excess

FLAT = {
    "a measurement": Case(),
    "a measurement, 30 covariates": Case(p=30),
    "a measurement, 2 covariates, n = 2,000": Case(n=2000, p=2),
    "yes/no, n = 1,000": Case(n=1000, noise="logistic", prognosis=lambda x: x[:, 1] - 1),
    "survival": Case(noise="survival"),
}
PLANS = {
    "a measurement": (Case(), 0.3),
    "yes/no": (Case(noise="logistic", prognosis=constant(-1)), 0.6),
    "survival": (Case(noise="survival", prognosis=constant(0)), -np.log(0.658)),
    "a count": (Case(noise="count", prognosis=constant(0)), 0.3),
}


def finds_what_is_detectable(case: Case, seed: int, crossing: bool = False) -> bool:
    """The difference is planted between the halves of x0. It is in the treated arm alone, or if
    `crossing` half in each arm, where the pooled outcome shows nothing of it."""
    result = case.analyse(case.draw(10**6 + seed)[0], depth=0, resamples=20)
    size = abs(result._trial.scale.link(result.detectable))

    def effect(x: np.ndarray) -> np.ndarray:
        return size * ((x[:, 0] > 0.5) - 0.5)

    planted = replace(case, effect=effect)
    if crossing:
        planted = replace(planted, prognosis=lambda x: case.prognosis(x) - effect(x) / 2)
    return planted.analyse(planted.draw(seed)[0], depth=0, seed=seed).p_heterogeneity <= LEVEL


def succeeds(case: Case, seed: int) -> bool:
    """By the usual test of each outcome, at a one-sided 2.5%."""
    table = case.draw(seed)[0]
    treated, y = table["arm"].to_numpy() == 1, table["y"].to_numpy()
    if case.noise == "survival":
        event = table["event"].to_numpy() == 1
        excess, covariance = log_rank_excess(y, event, treated)
        return excess[0] > Z * np.sqrt(covariance[0, 0])
    if case.noise == "count":
        row = pyitr.compare_subgroups(table, by=["x0"], **case.roles).table.iloc[0]
        return row["lower"] > 1
    return stats.ttest_ind(y[treated], y[~treated]).statistic > Z


def planned_power(case: Case, effect: float, ratio: int, runs: int) -> list[str]:
    """The plan comes from a large earlier trial, so that its event rate is the true one."""
    case = replace(case, effect=constant(effect))
    earlier = replace(case, n=20_000)
    result = earlier.analyse(earlier.draw(0)[0], depth=0, resamples=20)
    stated = result._trial.scale.natural(-effect if case.noise == "survival" else effect)
    design = pyitr.plan_trial(result, effect=stated, ratio=ratio).designs.loc["enriched"]
    planned = replace(case, n=int(design["randomised"]), treated=constant(ratio / (1 + ratio)))
    return [f"{planned.n:,}", f"{np.mean(simulate(partial(succeeds, planned), runs)):.1%}"]


def binary_comes_first(seed: int) -> list[bool]:
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((500, 6))).add_prefix("x")
    table[["x0", "x1", "x2"]] = table[["x0", "x1", "x2"]] > 0.5
    table = table.assign(arm=rng.integers(2, size=500), y=rng.normal(size=500))
    result = Case(p=6).analyse(table, importance=0.01, resamples=20)
    return [it.index[0] < "x3" for it in (result.ranking, result.importance)]


def detection(runs: int) -> Iterator[list[str]]:
    for name, case in FLAT.items():
        found = (
            simulate(partial(finds_what_is_detectable, case, crossing=it), runs)
            for it in (False, True)
        )
        yield [name, *(f"{np.mean(it):.1%}" for it in found)]


def main(quick: bool) -> None:
    runs, planned = (2, 2) if quick else (500, 2000)
    print_table(
        f"A difference of .detectable, {runs} trials",
        ["Outcome", "Found, in the treated arm alone", "Found, half in each arm"],
        detection(runs),
    )
    print_table(
        f"Trials planned for 90% power, {planned:,} of each",
        ["Outcome", "Patients, 1:1", "Power", "Patients, 2:1", "Power"],
        (
            [name, *planned_power(*plan, 1, planned), *planned_power(*plan, 2, planned)]
            for name, plan in PLANS.items()
        ),
    )
    print_table(
        f"Three binary and three continuous covariates and no modifier, {runs} trials",
        ["A binary one is first in .ranking", "in .importance"],
        [[f"{share:.1%}" for share in np.mean(simulate(binary_comes_first, runs), axis=0)]],
    )


if __name__ == "__main__":
    run(main)
