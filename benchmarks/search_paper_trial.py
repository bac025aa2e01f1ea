"""The search paper's two-step analysis (Figure 7, Table 2), on the simulated diabetes trial."""

from functools import partial
from pathlib import Path

import numpy as np

import pyitr
from benchmarks.harness import print_table
from benchmarks.plots import panels
from benchmarks.simulation import simulate
from pyitr.subgroup import SubgroupResult

_TRUE_COVARIATES = {"insulin", "hba1c"}
_TABLE_2 = {
    "Everyone, as randomised": -1.287,
    "Everyone, following the rule": -1.473,
    "Everyone, gliclazide": -1.271,
    "Everyone, pioglitazone": -1.303,
    "Inside, gliclazide": -1.394,
    "Inside, pioglitazone": -1.864,
    "Outside, gliclazide": -1.19,
    "Outside, pioglitazone": -0.932,
    "Share inside": 0.393,
}


def analyse(seed: int, **options: object) -> SubgroupResult:
    return pyitr.find_subgroup(
        pyitr.simulate.diabetes_trial(seed=seed),
        outcome="outcome",
        treatment="treatment",
        covariates=pyitr.simulate.DIABETES_COVARIATES,
        better="lower",
        propensity="randomized",
        estimator="residual",
        inside=1,
        threads=1,
        **options,
    )


first_step = partial(analyse, depth=3, importance=0.0001, resamples=0)
second_step = partial(analyse, depth=2, importance=None)


def both_steps_succeed(seed: int) -> tuple[bool, bool]:
    conditions = second_step(seed, resamples=0).rule.conditions
    return (
        set(first_step(seed).importance.index[:2]) == _TRUE_COVARIATES,
        {condition.covariate for condition in conditions} == _TRUE_COVARIATES,
    )


def two_steps(runs: int, folder: Path) -> None:
    shares = first_step(0).importance
    print_table(
        "Figure 7: the leading covariates in the top 0.01% of rules of depth 3",
        list(shares.index[:5]),
        [[f"{share:.2f}" for share in shares.iloc[:5]]],
    )
    with panels(folder / "figure_7.png", "Figure 7: the simulated diabetes trial") as (axes,):
        axes.barh(shares.index[::-1], shares.iloc[::-1])
        axes.set(xlabel="Share of the top 0.01% of rules", xlim=(0, 1))
        axes.tick_params(axis="y", labelsize=8)

    # The paper's Table 2 has plain means, and so has this one.
    found, data = second_step(0), pyitr.simulate.diabetes_trial(seed=0)
    inside = found.rule.contains(data)
    means = data.groupby([~inside, "treatment"])["outcome"].mean()
    following = np.average([means[False, 1], means[True, 0]], weights=np.bincount(~inside))
    by_arm = data.groupby("treatment")["outcome"].mean()
    ours = [data["outcome"].mean(), following, *by_arm, *means, inside.mean()]
    print_table(
        f"Table 2: mean change in HbA1c. Our rule is: {found.rule}",
        ["", "Paper", "Simulated"],
        (
            [name, f"{published:.3f}", f"{value:.3f}"]
            for (name, published), value in zip(_TABLE_2.items(), ours, strict=True)
        ),
    )
    print(f"\n{found.verdict}")
    ranked, chosen = np.mean(simulate(both_steps_succeed, runs), axis=0)
    print(
        f"\nIn {runs:,} such trials, insulin and HbA1c led the first step in {ranked:.0%} "
        f"and made the rule in {chosen:.0%}."
    )
