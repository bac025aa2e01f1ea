"""The paper's simulation for `find_harm`, and checks of its verdict, intervals and flags."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.harness import print_table, run
from benchmarks.simulation import simulate
from pyitr import find_harm
from pyitr.simulate.harm import marker_counts

COMMON = {"treatment": "treated", "better": "lower", "resamples": 400, "threads": 1}
ODDS_RATIOS = (1.0, 1.5, 1.5, 2.0)


def tables(trials: int, per_cell: int, odds_ratios: tuple[float, ...]) -> list[pd.DataFrame]:
    def one(seed: int) -> pd.DataFrame:
        result = find_harm(
            marker_counts(per_cell, odds_ratios=odds_ratios, seed=seed),
            outcome="events",
            totals="patients",
            covariates=["x2", "x1"],
            scale="odds_ratio",
            threshold=1.2,
            seed=seed,
            **COMMON,
        )
        table = result.table.assign(truth=odds_ratios, stated=result.false_flag_rate, trial=seed)
        return table.assign(vote_flag=table["status"] == "at risk")

    return simulate(one, trials)


def wald_flag(table: pd.DataFrame) -> pd.Series:
    """The paper's test, from the logistic model, two-sided at 10%."""
    a, c = table["events"], table["control_events"]
    b, d = table["n"] - a, table["control_n"] - c
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(a * d / (b * c)) / np.sqrt(1 / a + 1 / b + 1 / c + 1 / d) > 1.645


def percent(shares: Iterable[float]) -> list[str]:
    return [f"{share:.1%}" for share in shares]


def papers_design(trials: int) -> Iterator[list[Any]]:
    for per_cell in (200, 1000):
        found = pd.concat(tables(trials, per_cell, ODDS_RATIOS), ignore_index=True)
        found["wald"] = wald_flag(found)
        found["covers"] = found["truth"].between(found["lower"], found["upper"])
        columns = ["vote_flag", "point_flag", "test_flag", "wald", "covers"]
        for truth, shares in found.groupby("truth")[columns].mean().iterrows():
            yield [per_cell, f"{truth:g}", *percent(shares)]


def harmless_cells(trials: int) -> Iterator[list[Any]]:
    for per_cell in (40, 200):
        found = pd.concat(tables(trials, per_cell, (1.0,) * 4)).groupby("trial")
        yield [
            per_cell,
            *percent([found["stated"].first().mean(), found["vote_flag"].any().mean()]),
        ]


@dataclass(frozen=True)
class Case:
    options: dict[str, Any]
    effect: float
    """What a harmful drug adds to the linear predictor, where x1 is in its top third."""
    n: int = 500
    treated: float = 0.5
    clusters: int = 0
    sites: int = 0
    baseline: float = -2.0


ODDS = {"outcome": "event"}
TIME = {"outcome": "time", "event": "failed", "better": "higher"}
MANY = {"select": True, "covariates": [f"x{j}" for j in range(10)]}
CASES = {
    "odds ratio": Case(ODDS, 1.2),
    "1.5% risk, 1 to 4": Case(ODDS | {"covariates": ["a", "b"]}, 2, 1000, 0.2, baseline=-4.6),
    "risk ratio": Case(ODDS | {"scale": "risk_ratio"}, 1.2),
    "rate ratio, overdispersed": Case({"outcome": "episodes", "exposure": "years"}, 0.7),
    "hazard ratio": Case(TIME, 1.0),
    "competing event": Case(TIME | {"event": "cause", "competing": 2}, 1.1),
    "skewed means, 1 to 4": Case({"outcome": "lab", "threshold": 0.2}, 0.6, treated=0.2),
    "ordered, 4 levels": Case({"outcome": "grade"}, 1.0),
    "confounded, adjusted": Case(ODDS | {"adjust": "frailty"}, 1.3),
    "10 covariates, select=True": Case(ODDS | MANY, 1.3),
    "sites of ten": Case(ODDS | {"strata": "site"}, 1.3, sites=50),
    "20 clusters": Case(ODDS | {"cluster": "site"}, 2.0, clusters=20),
    "60 clusters": Case(ODDS | {"cluster": "site"}, 1.5, clusters=60),
    "sampling weights": Case(ODDS | {"weights": "weight"}, 1.4),
}


def patients(case: Case, effect: float, seed: int) -> pd.DataFrame:
    """Simulated. Sites differ in risk and allocation, and clusters in risk and size."""
    rng, n = np.random.default_rng([seed, effect > 0]), case.n
    x, frailty = rng.normal(size=(n, 10)), rng.normal(size=n)
    site, shift = np.zeros(n, int), np.zeros(1)
    treated = rng.random(n) < (expit(frailty) if "adjust" in case.options else case.treated)
    if case.clusters:
        site = rng.choice(case.clusters, n, p=rng.dirichlet(np.full(case.clusters, 3)))
        shift, treated = rng.normal(0, 0.6, case.clusters), site % 2 == 1
    if case.sites:
        site, shift = np.arange(n) % case.sites, rng.normal(0, 0.7, case.sites)
        treated = rng.random(n) < expit(1.5 * shift[site])
    harmed = x[:, 1] > 0.43
    eta = case.baseline + 0.5 * x[:, 0] + 0.7 * frailty + shift[site] + effect * treated * harmed
    failure, rival = rng.weibull(1.5, n) * np.exp(-eta / 1.5), rng.exponential(3, n)
    if "competing" not in case.options:
        rival += np.inf
    time, years = np.minimum(np.minimum(failure, rival), 1), rng.uniform(2, 6, n)
    columns = {f"x{j}": x[:, j] for j in range(10)} | {"a": x[:, 0] > 0, "b": harmed}
    columns |= {"frailty": frailty, "site": site, "treated": treated, "years": years, "time": time}
    columns |= {
        "weight": rng.gamma(3, 1, n),
        "event": rng.binomial(1, expit(eta)),
        "episodes": rng.poisson(years * np.exp(eta)),
        "lab": rng.gamma(4, np.exp(eta)),
        "failed": failure == time,
        "cause": (failure == time) + 2 * (rival == time),
        "grade": pd.cut(
            eta + rng.logistic(size=n), [-np.inf, -2, -1, 0.5, np.inf]
        ).rename_categories(["none", "mild", "moderate", "severe"]),
    }
    return pd.DataFrame(columns)


def one_trial(case: Case, effect: float, seed: int) -> tuple[float, ...]:
    """Whether harm is supported, the patients flagged (stated and observed), and the coverage."""
    usual = COMMON | {"covariates": ["x0", "x1"], "threshold": 1.5, "resamples": 32}
    result = find_harm(patients(case, effect, seed), seed=seed, **usual | case.options)
    table, none = result.table, float("difference" not in result.settings["scale"])
    covers = ((table["lower"] <= none) & (none <= table["upper"])).mean()
    return (
        result.finding == "supported",
        *result.patients[["false_share", "share"]].iloc[0],
        covers,
    )


def calibration(nulls: int, harms: int) -> Iterator[list[str]]:
    for name, case in CASES.items():
        false, *rest = np.mean(simulate(partial(one_trial, case, 0), nulls), axis=0)
        power = np.mean(simulate(partial(one_trial, case, case.effect), harms), axis=0)[0]
        yield [name, f"{false:.1%}", f"{power:.0%}", *percent(rest)]


def main(quick: bool = False) -> None:
    many, nulls, harms = (10, 2, 1) if quick else (500, 1000, 100)
    rules = ["vote", "estimate alone", "Fisher's test", "Wald test"]
    print_table(
        f"Share of {many} trials flagged",
        ["per arm and cell", "odds ratio", *rules, "interval covers"],
        papers_design(many),
    )
    print_table(
        "A harmless drug: any of four cells flagged",
        ["per arm and cell", "stated", "observed"],
        harmless_cells(many),
    )
    print_table(
        f"{nulls:,} trials of a harmless drug, and {harms} of one that harms a third",
        ["case", "harmless: supported", "harmful: supported", "flags stated", "observed", "covers"],
        calibration(nulls, harms),
    )


if __name__ == "__main__":
    run(main)
