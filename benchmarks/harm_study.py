"""The paper's simulation for `find_harm`, and checks of its intervals and false-flag rates."""

from collections.abc import Iterable, Iterator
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


def harmless_patients(seed: int, confounding: float, n: int = 600) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 30))).add_prefix("x")
    frailty = rng.normal(size=n)
    eta = 0.5 * data["x0"] + 0.7 * frailty - 2
    failure = rng.weibull(1.5, n) * np.exp(-eta / 1.5)
    return data.assign(
        frailty=frailty,
        treated=rng.binomial(1, expit(confounding * frailty)),
        event=rng.binomial(1, expit(eta)),
        episodes=rng.poisson(4 * np.exp(eta)),
        lab=rng.gamma(4, np.exp(eta)),
        time=np.minimum(failure, 1),
        failed=(failure < 1).astype(int),
    )


def harmless_trial(options: dict[str, Any], seed: int) -> tuple[float, ...]:
    """The share of patients flagged, as stated and as observed, and the intervals' coverage."""
    null = float("difference" not in options["scale"])
    data = harmless_patients(seed, confounding=float("adjust" in options))
    result = find_harm(data, seed=seed, **options)
    each = result.predict(data[:100])
    covers = ((each["lower"] <= null) & (null <= each["upper"])).mean()
    return (*result.patients[["false_share", "share"]].iloc[0], covers)


def calibration(trials: int) -> Iterator[list[str]]:
    odds = {"scale": "odds_ratio", "outcome": "event"}
    cases: dict[str, dict[str, Any]] = {
        "odds ratio": odds,
        "risk difference": {"scale": "risk_difference", "outcome": "event", "threshold": 0.05},
        "rate ratio, overdispersed": {
            "scale": "rate_ratio",
            "outcome": "episodes",
            "threshold": 1.3,
        },
        "hazard ratio": {
            "scale": "hazard_ratio",
            "outcome": "time",
            "event": "failed",
            "better": "higher",
        },
        "mean difference": {"scale": "mean_difference", "outcome": "lab", "threshold": 0.2},
        "mean ratio": {"scale": "mean_ratio", "outcome": "lab", "threshold": 1.3},
        "odds ratio, confounded": odds | {"adjust": "frailty"},
        "odds ratio, 30 covariates": odds
        | {"select": True, "covariates": [f"x{j}" for j in range(30)]},
    }
    usual = COMMON | {"covariates": ["x0", "x1"], "threshold": 1.5, "resamples": 200}
    for name, case in cases.items():
        found = simulate(partial(harmless_trial, usual | case), trials)
        yield [name, *percent(np.mean(found, axis=0))]


def main(quick: bool = False) -> None:
    many, some = (10, 2) if quick else (500, 120)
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
        f"A harmless drug, 600 patients, continuous covariates, {some} trials",
        ["case", "patients flagged: stated", "observed", "interval covers"],
        calibration(some),
    )


if __name__ == "__main__":
    run(main)
