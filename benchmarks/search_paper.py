"""The search paper's simulations, at its own settings: Figures 4 to 6 and Table 1."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import pyitr
from benchmarks.harness import print_table
from benchmarks.plots import draw_lines, panels
from benchmarks.simulation import simulate
from pyitr._stats.glm import fit_glm
from pyitr.subgroup import SearchResult

RUNS = 1000
CUTS = [tenth / 10 for tenth in range(1, 10)]
TRUE_COVARIATES = {1: {"x1"}, 2: {"x1", "x3"}, 3: {"x1", "x2", "x3"}}
TRUE_RULE = pyitr.Rule.parse("if x1 > 0.5 then 1 else 0")
TABLE_1_COLUMNS = list(itertools.product((1, 2, 3), (0.25, 0.5, 1)))
"""The covariate that drives treatment, and theta."""
TABLE_1 = {
    500: (0.282, 0.805, 0.998, 0.235, 0.723, 0.966, 0.240, 0.675, 0.968),
    2000: (0.839, 0.999, 1.000, 0.678, 0.972, 1.000, 0.648, 0.978, 1.000),
    5000: (0.989, 1.000, 1.000, 0.913, 0.999, 1.000, 0.921, 0.999, 1.000),
}
_NOT_COVARIATES = ["treatment", "outcome", "effect"]


def papers_search(
    data: pd.DataFrame, *, randomized: bool = True, residuals: bool = True, **options: Any
) -> SearchResult:
    """Its section 3.1: linear residuals over a known or logistic propensity, and then the search.

    `find_subgroup(estimator="residual")` has the same scores, and costs ten times as much at these
    sizes for the checks and tables that it adds.
    """
    covariates = data.drop(columns=_NOT_COVARIATES)
    design = np.column_stack([np.ones(len(data)), covariates])
    treated, outcome = data["treatment"].to_numpy(), data["outcome"].to_numpy()
    chance = 0.5 if randomized else expit(design @ fit_glm(design[:, 1:], treated).coefficients[0])
    if residuals:
        outcome = outcome - design @ np.linalg.solve(design.T @ design, design.T @ outcome)
    scores = outcome[:, None] * np.column_stack([(1 - treated) / (1 - chance), treated / chance])
    options = {"cuts": CUTS, "top": 1} | options
    return pyitr.search_rules(covariates, scores, inside=1, threads=1, **options)


def picks_x1(intercept: float, residuals: bool, seed: int) -> bool:
    data = pyitr.simulate.stability_trial(intercept=intercept, seed=seed)
    # The paper's search must name a covariate, so the two rules for everyone are passed over.
    rules = papers_search(data, residuals=residuals, depth=1, top=3).top["rule"]
    return next(rule for rule in rules if rule.box).box[0].covariate == "x1"


def picks_covariates(n: int, depth: int, theta: float, seed: int) -> bool:
    data = pyitr.simulate.randomized_trial(n, depth=depth, theta=theta, seed=seed)
    rule = papers_search(data, depth=depth).rule
    return {condition.covariate for condition in rule.conditions} == TRUE_COVARIATES[depth]


def picks_rule(n: int, confounder: int, theta: float, seed: int) -> bool:
    data = pyitr.simulate.observational_study(n, confounder=confounder, theta=theta, seed=seed)
    return papers_search(data, randomized=False, depth=1).rule == TRUE_RULE


def default_picks_rule(n: int, confounder: int, theta: float, seed: int) -> bool:
    """With pyitr's own scores and limits, on the paper's cuts."""
    data = pyitr.simulate.observational_study(n, confounder=confounder, theta=theta, seed=seed)
    roles = {"outcome": "outcome", "treatment": "treatment", "better": "higher"}
    search = {"depth": 1, "inside": 1, "cuts": CUTS, "top": 1, "importance": None, "resamples": 0}
    covariates = data.columns.drop(_NOT_COVARIATES)
    found = pyitr.find_subgroup(data, **roles, covariates=covariates, **search, threads=1)
    return found.rule == TRUE_RULE


def importance(seed: int) -> pd.Series:
    data = pyitr.simulate.importance_trial(seed=seed)
    return papers_search(data, depth=3, importance=0.05).importance


def share(picks: Callable[..., bool], *setting: Any, runs: int) -> float:
    return float(np.mean(simulate(partial(picks, *setting), runs)))


def figure_4(runs: int, folder: Path) -> None:
    intercepts = range(0, 21, 2)
    series = {
        name: [share(picks_x1, intercept, residuals, runs=runs) for intercept in intercepts]
        for name, residuals in (("residuals", True), ("raw outcomes", False))
    }
    print_table(
        f"Figure 4: the share of {runs:,} trials in which x1 is picked",
        ["Intercept", *map(str, intercepts)],
        ([name, *(f"{value:.3f}" for value in shares)] for name, shares in series.items()),
    )
    with panels(folder / "figure_4.png", "Figure 4: residuals steady the search") as (axes,):
        draw_lines(axes, intercepts, series)
        axes.axhline(1 / 4, color="grey", linewidth=1, label="chance")
        axes.set(xlabel="Intercept", ylabel="Share that pick x1", ylim=(0, 1.03), xticks=intercepts)


def figure_5(runs: int, folder: Path) -> None:
    sizes, thetas = (100, 200, 500, 1000), (0.1, 0.2, 0.3, 0.4, 0.5)
    shares = {
        (depth, n): [share(picks_covariates, n, depth, theta, runs=runs) for theta in thetas]
        for depth in TRUE_COVARIATES
        for n in sizes
    }
    print_table(
        f"Figure 5: the share of {runs:,} trials in which the rule has just the true covariates",
        ["Depth", "Patients", *(f"theta = {theta}" for theta in thetas)],
        ([*setting, *(f"{value:.3f}" for value in row)] for setting, row in shares.items()),
    )
    with panels(folder / "figure_5.png", "Figure 5: convergence in randomised trials", 3) as row:
        for depth, axes in zip(TRUE_COVARIATES, row, strict=True):
            draw_lines(axes, thetas, {f"n = {n:,}": shares[depth, n] for n in sizes})
            axes.set(title=f"Depth {depth}", xlabel="theta", ylim=(0, 1.03))
        row[0].set_ylabel("Share that pick the true covariates")


def table_1(runs: int) -> None:
    rows, gaps = [], []
    for n, published in TABLE_1.items():
        ours = [share(picks_rule, n, *column, runs=runs) for column in TABLE_1_COLUMNS]
        gaps += np.abs(np.subtract(ours, published)).tolist()
        rows += [(n, "paper", published), (n, "pyitr, its method", ours)]
        if n == min(TABLE_1):
            usual = [share(default_picks_rule, n, *column, runs=runs) for column in TABLE_1_COLUMNS]
            rows.append((n, "pyitr, default scores", usual))
    print_table(
        f"Table 1: the share of {runs:,} observational studies that give the rule x1 > 0.5",
        ["Patients", "Source", *(f"x{driver}, {theta}" for driver, theta in TABLE_1_COLUMNS)],
        ([f"{n:,}", name, *(f"{value:.3f}" for value in row)] for n, name, row in rows),
    )
    print(f"\nThe {len(gaps)} gaps have a mean of {np.mean(gaps):.3f} and reach {max(gaps):.3f}.")


def figure_6(runs: int, folder: Path) -> None:
    names = [f"x{place}" for place in range(1, 11)]
    shares = pd.DataFrame(simulate(importance, runs))[names]
    leading = shares.rank(axis=1, ascending=False) <= 2
    print_table(
        f"Figure 6: each covariate's share of the top 5% of rules, over {runs:,} trials",
        ["", *names],
        [
            ["Mean share", *(f"{value:.2f}" for value in shares.mean())],
            ["In the first two", *(f"{value:.1%}" for value in leading.mean())],
        ],
    )
    with panels(folder / "figure_6.png", "Figure 6: the subgroup is in x4 and x6") as (axes,):
        axes.boxplot(shares)
        axes.set(xticklabels=names, ylabel="Share of the top 5% of rules", ylim=(0, 1))
