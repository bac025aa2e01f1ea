"""Is the inference of `find_subgroup` calibrated, powerful and independent of the seed?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import pyitr
from benchmarks.harness import print_table, run
from benchmarks.simulation import simulate
from benchmarks.subgroup_cases import NULLS, REAL, Case
from pyitr.subgroup import SubgroupResult

SEEDS = 10


def true_gain(result: SubgroupResult, means: np.ndarray) -> float:
    """What the rules that validation learned truly gain, in the patients held out from them."""
    given = result._held_out / result._held_out.sum()
    net = (means - result._costs).T
    if result.settings["margin"] == "average":
        net = net - net.mean(axis=1, keepdims=True)
    by_arm = net @ given.sum(axis=0)
    comparators = [by_arm[arm] for arm in result._comparators.single_arms]
    comparators += [given.sum(axis=1) @ by_arm] * result._comparators.random_allocation
    return float(np.sum(given * net) - max(comparators))


def check(case: Case, seed: int, **options: object) -> dict[str, float]:
    table, means = case.draw(seed)
    result = case.analyse(table, seed=seed, **options)
    analysed = result.stability.patients.index
    table, means = table.loc[analysed], means[analysed]
    leaves, gain = result.rule._leaf_of(table), result.gain
    bounded = [
        np.mean(means[leaves == leaf, row.arm] - means[leaves == leaf, row.versus])
        >= row.lower_bound
        for leaf, row in enumerate(result.effects.itertuples())
    ]
    own_gain = means[np.arange(len(table)), result.predict(table)].mean() - means.mean(axis=0).max()
    return {
        "rejects": result.p_heterogeneity <= 0.05,
        "endorses": result.finding == "supported",
        "interval": gain.lower - 1e-9 <= true_gain(result, means) <= gain.upper + 1e-9,
        "bound": np.mean(bounded),
        "own gain above": own_gain >= gain.lower,
    }


def rates(case: Case, runs: int, **options: object) -> pd.Series:
    return pd.DataFrame(simulate(partial(check, case, **options), runs)).mean()


def calibration(runs: int) -> Iterator[list[str]]:
    for name, case in (NULLS | REAL).items():
        found = rates(case, runs)
        yield [name, *(f"{found[key]:.1%}" for key in ("rejects", "endorses", "interval", "bound"))]


def half_split(case: Case, seed: int) -> tuple[bool, bool]:
    """Search one half and test on the other: the effects differ, and the rule gains."""
    table, _ = case.draw(seed)
    first, second = table.iloc[: case.n // 2], table.iloc[case.n // 2 :]
    rule = case.analyse(first, resamples=0).rule
    roles = {"outcome": "y", "treatment": "arm", "covariates": table.columns[: case.p]}
    tested = pyitr.evaluate_rule(second, rule, **roles, better="higher")
    errors = (tested.effects["upper"] - tested.effects["estimate"]) / 1.96
    # Each side's benefit is of its own arm, so their sum is the difference in effect.
    differs = len(errors) == 2 and tested.effects["estimate"].sum() > 1.645 * np.hypot(*errors)
    return bool(differs), tested.gain.lower > 0


def power(runs: int) -> Iterator[list[str]]:
    for n in (500, 1000):
        case = replace(REAL["a box of ±0.5"], n=n)
        ours, split = rates(case, runs), np.mean(simulate(partial(half_split, case), runs), axis=0)
        shares = (ours["rejects"], split[0], ours["endorses"], split[1], ours["own gain above"])
        yield [f"{n:,}", *(f"{share:.1%}" for share in shares)]


def same_verdict(case: Case, seed: int) -> bool:
    table, _ = case.draw(seed)
    return len({case.analyse(table, seed=other).finding for other in range(SEEDS)}) == 1


def agreement(runs: int) -> Iterator[list[str]]:
    for name in ("no effect", "constant effect", "a box of ±0.3", "a box of ±0.5"):
        case = (NULLS | REAL)[name]
        yield [name, f"{np.mean(simulate(partial(same_verdict, case), runs)):.1%}"]


def main(quick: bool) -> None:
    runs, repeated = (2, 1) if quick else (1000, 200)
    print_table(
        f"Calibration, {runs:,} simulated trials a case",
        ["Case", "Test rejects", "Verdict endorses", "Gain's interval covers", "Bounds hold"],
        calibration(runs),
    )
    print_table(
        f"Power for a box of ±0.5, {runs:,} trials",
        [
            "n",
            "Test rejects",
            "... by half split",
            "Verdict endorses",
            "... by half split",
            "The rule's own gain is above the lower limit",
        ],
        power(runs),
    )
    print_table(
        f"The same verdict for {SEEDS} seeds, {repeated} trials a case",
        ["Case", "Agree"],
        agreement(repeated),
    )


if __name__ == "__main__":
    run(main)
