"""Is the inference of `find_subgroup` calibrated, powerful and independent of the seed?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from importlib import import_module

import numpy as np
import pandas as pd

import pyitr
from benchmarks.harness import print_table, run
from benchmarks.simulation import simulate
from benchmarks.subgroup_cases import NULLS, REAL, Case
from pyitr._data.patients import read_patients
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles
from pyitr._stats.levels import LEVEL
from pyitr._stats.scales import Sample
from pyitr.subgroup import SubgroupResult

SEEDS = 10
LARGE = 20_000
CASES = {name: replace(case, name=name) for name, case in (NULLS | REAL).items()}
_ENDS = ["estimate", "corrected", "corrected_lower", "corrected_upper", "lower", "upper"]


def true_gain(result: SubgroupResult, means: np.ndarray, weights: np.ndarray) -> float:
    """What the rules that validation learned truly gain, in the patients held out from them."""
    given = result._held_out * weights
    given /= given.sum()
    net = (means - result._policy.costs).T
    if result.settings["margin"] == "average":
        net = net - net.mean(axis=1, keepdims=True)
    by_arm = net @ given.sum(axis=0)
    others = [by_arm[arm] for arm in result._policy.comparators.single_arms]
    others += [given.sum(axis=1) @ by_arm] * result._policy.comparators.random_allocation
    return float(np.sum(given * net) - max(others))


def true_effect(
    case: Case, result: SubgroupResult, table: pd.DataFrame, means: np.ndarray, leaf: int
) -> float:
    """Of the first arm against control in one of the rule's groups, on the link scale."""
    scale = result._trial.scale
    if case.noise in ("survival", "competing", "ordered") or (
        case.design == "sites" and scale.is_ratio
    ):
        # These have no formula, so they come from a large trial without confounding or drop-out.
        large, sample = _large_trial(case.name)
        return scale.effects(sample.take(result.rule._leaf_of(large) == leaf))[0].link
    members = (result.rule._leaf_of(table) == leaf) * table.get("weight", 1)
    control, treated = np.average(means[:, :2], axis=0, weights=members)
    if scale.name == "odds_ratio":
        control, treated = control / (1 - control), treated / (1 - treated)
    return np.log(treated / control) if scale.is_ratio else treated - control


@cache
def _large_trial(name: str) -> tuple[pd.DataFrame, Sample]:
    case = replace(CASES[name], n=LARGE)
    table, roles = case.draw(0)[0], case.roles
    outcome = OutcomeRoles("y", roles.get("event"), competing=roles.get("competing"))
    design = DesignRoles(strata=roles.get("strata", ()))
    patients = read_patients(
        table, Roles(outcome=outcome, treatment="arm", control=0, design=design)
    )
    return table, Sample.of(patients)


def check(case: Case, seed: int, **options: object) -> dict[str, float]:
    table, means = case.draw(seed)
    result = case.analyse(table, seed=seed, **options)
    analysed = result.stability.patients.index
    table, means = table.loc[analysed], means[analysed]
    weights = np.broadcast_to(table.get("weight", 1.0), len(table))
    leaves, gain = result.rule._leaf_of(table), result.gain
    bounded = [
        np.average(means[:, row.arm] - means[:, row.versus], weights=weights * (leaves == leaf))
        >= row.lower_bound
        for leaf, row in enumerate(result.effects.itertuples())
    ]
    # The smallest group is the one that the search flatters most.
    smallest = int(np.argmin(np.bincount(leaves)))
    row = result.contrasts.query("arm == 1").iloc[(smallest + 1) * bool(result.rule.box)]
    apparent, corrected, lower, upper, plain_lower, plain_upper = result._trial.scale.link(
        row[_ENDS].astype(float)
    )
    truth = true_effect(case, result, table, means, smallest)
    patients = np.arange(len(table))
    best_single = means.mean(axis=0).max()
    return {
        "rejects": result.p_heterogeneity <= LEVEL,
        "absolute": result.p_absolute <= LEVEL,
        "endorses": result.finding == "supported",
        "interval": gain.lower - 1e-9 <= true_gain(result, means, weights) <= gain.upper + 1e-9,
        "bound": np.mean(bounded),
        # A group of one or two clusters gets no interval.
        "covers": np.nan if np.isnan(lower) else lower <= truth <= upper,
        "width": (upper - lower) / (plain_upper - plain_lower),
        "apparent error": (apparent - truth) ** 2,
        "corrected error": (corrected - truth) ** 2,
        "own gain above": means[patients, result.rule.assign(table)].mean() - best_single
        >= gain.lower,
        "regret": means.max(axis=1).mean() - means[patients, result.predict(table)].mean(),
    }


def rates(case: Case, runs: int, **options: object) -> pd.Series:
    return pd.DataFrame(simulate(partial(check, case, **options), runs), dtype=float).mean()


def calibration_row(name: str, runs: int) -> list[str]:
    found = rates(CASES[name], runs)
    shares = (f"{found[key]:.1%}" for key in ("rejects", "endorses", "interval", "bound", "covers"))
    ratio = np.sqrt(found["corrected error"] / found["apparent error"])
    return [name, *shares, f"{ratio:.2f}"]


def calibration(runs: int) -> Iterator[list[str]]:
    return (calibration_row(name, runs) for name in CASES)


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
        [
            "Case",
            "Test rejects",
            "Verdict endorses",
            "Gain's interval covers",
            "Bounds hold",
            "Corrected interval covers",
            "RMSE, corrected over apparent",
        ],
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
    # Worker processes can unpickle a cached function only from a module that has a name.
    run(import_module("benchmarks.subgroup_study").main)
