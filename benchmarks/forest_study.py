"""`compare_subgroups` on simulated trials: its shrinkage, tests, intervals and speed."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.harness import duration, print_table, run
from benchmarks.simulation import simulate
from pyitr import compare_subgroups
from pyitr._data.patients import read_patients
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles
from pyitr._stats.levels import LEVEL
from pyitr._stats.scales import Sample, Scale, choose_scale

SHARES = (
    (0.5, 0.5),
    (0.4, 0.6),
    (0.2, 0.8),
    (0.5, 0.3, 0.2),
    (0.15, 0.85),
    (0.3, 0.7),
    (0.15, 0.35, 0.5),
    (0.6, 0.4),
    (0.25, 0.75),
)
"""Of the levels of nine factors: 20 subgroups. The first five are correlated."""
FACTORS = [f"f{at}" for at in range(len(SHARES))]
EFFECT = -0.35
ROLES: dict[str, dict[str, Any]] = {
    "time": {"event": "status"},
    "competing": {"event": "status", "competing": 2},
    "binary": {},
    "count": {"exposure": "years"},
    "ordered": {},
    "score": {},
}


@dataclass(frozen=True)
class Case:
    outcome: str
    scale: str | None = None
    n: int = 1000
    modifier: float = 0.0
    """Added to the effect in the first level of f1, which holds 40%."""
    clusters: int = 0
    sites: bool = False
    weights: bool = False

    @property
    def arguments(self) -> dict[str, Any]:
        horizon = 1.0 if self.scale == "restricted_mean_difference" else None
        design = {
            "cluster": "unit" if self.clusters else None,
            "strata": "unit" if self.sites else (),
            "weights": "weight" if self.weights else None,
        }
        return {"scale": self.scale, "horizon": horizon, **design, **ROLES[self.outcome]}


def trial(case: Case, seed: int, times: int = 1) -> pd.DataFrame:
    """With `times` as many patients and clusters, for the true values."""
    rng, n = np.random.default_rng(seed), case.n * times
    latent = rng.normal(size=(len(SHARES), n))
    latent[:5] = 0.5 * rng.normal(size=n) + np.sqrt(0.75) * latent[:5]
    ranks = latent.argsort(axis=1).argsort(axis=1) / n
    levels = [np.searchsorted(np.cumsum(it), at) for it, at in zip(SHARES, ranks, strict=True)]
    data = pd.DataFrame(dict(zip(FACTORS, levels, strict=True)))
    risk = 0.6 * levels[0] + 0.3 * levels[3] - 0.5 * levels[5] - 0.2
    arm = rng.integers(2, size=n)
    if case.clusters:  # whole clusters are assigned, and their sizes differ tenfold
        count = case.clusters * times
        sizes = rng.lognormal(0, 0.7, count)
        data["unit"] = unit = rng.choice(count, n, p=sizes / sizes.sum())
        arm, risk = unit % 2, risk + rng.normal(0, 0.4, count)[unit]
    if case.sites:  # sites of ten, of which the sicker treat more
        data["unit"] = unit = np.arange(n) // 10
        sickness = rng.normal(0, 0.7, n // 10)[unit]
        arm, risk = rng.binomial(1, expit(sickness)), risk + sickness
    if case.weights:
        data["weight"] = rng.lognormal(0, 0.5, n) * (1 + levels[0])
    risk = risk + arm * (EFFECT + case.modifier * (levels[1] == 0))
    return data.assign(arm=arm, **_outcome(case.outcome, risk, rng))


def _outcome(kind: str, risk: np.ndarray, rng: np.random.Generator) -> dict[str, Any]:
    n = len(risk)
    if kind in ("time", "competing"):
        rival = rng.exponential(3, n) if kind == "competing" else np.full(n, np.inf)
        times = np.array([rng.uniform(0.5, 3, n), rng.exponential(2 * np.exp(-risk)), rival])
        return {"y": times.min(axis=0), "status": times.argmin(axis=0)}
    if kind == "count":  # negative binomial, with a variance of mean + mean^2
        years = rng.uniform(0.3, 2, n)
        return {"y": rng.poisson(years * np.exp(risk) * rng.gamma(1, 1, n)), "years": years}
    if kind == "ordered":
        return {"y": np.digitize(risk + rng.logistic(size=n), [-2.5, -1.5, -0.5, 0.3, 1.2, 2.2])}
    if kind == "binary":
        return {"y": rng.binomial(1, expit(risk - 0.5))}
    return {"y": risk + rng.normal(size=n)}


def forest(case: Case, data: pd.DataFrame) -> pd.DataFrame:
    roles = {"outcome": "y", "treatment": "arm", "better": "lower", "by": FACTORS}
    return compare_subgroups(data, **roles, **case.arguments, threads=1, progress=False).table


def sample_of(case: Case, data: pd.DataFrame) -> tuple[Scale, Sample]:
    given = case.arguments
    roles = Roles(
        outcome=OutcomeRoles("y", **ROLES[case.outcome]),
        treatment="arm",
        design=DesignRoles(given["strata"], given["cluster"], given["weights"]),
    )
    patients = read_patients(data, roles)
    return choose_scale(case.scale, patients.outcome, given["horizon"]), Sample.of(patients)


def shrinkage_row(case: Case, trials: int, times: int) -> list[str]:
    large = trial(case, 10**6, times)
    scale, sample = sample_of(case, large)
    groups = [large[name] == at for name in FACTORS for at in np.unique(large[name])]
    truth = np.array([scale.effects(sample.take(it.to_numpy()))[0].link for it in groups])

    def one(seed: int) -> list[float]:
        table = forest(case, trial(case, seed)).iloc[1:]
        link = {name: scale.link(table[name].to_numpy()) for name in ("estimate", "shrunk")}
        covers = (table["shrunk_lower"] <= scale.natural(truth)) & (
            scale.natural(truth) <= table["shrunk_upper"]
        )
        return [
            *(np.nanmean((values - truth) ** 2) for values in link.values()),
            covers.mean(),
            covers[table["covariate"] == "f1"].mean(),
            table["p_interaction"].min() <= LEVEL,
            table["p_adjusted"].min() <= LEVEL,
        ]

    raw, shrunk, *shares = np.mean(simulate(one, trials), axis=0)
    return [f"{trials:,}", f"{shrunk / raw:.2f}", *(f"{share:.1%}" for share in shares)]


FORESTS = {
    "hazard ratio": Case("time"),
    "odds ratio": Case("binary"),
    "rate ratio": Case("count"),
    "mean difference": Case("score"),
    "odds ratio, 300 patients": Case("binary", n=300),
    "odds ratio, weights": Case("binary", weights=True),
    "odds ratio, sites of ten": Case("binary", sites=True),
    "mean difference, 20 clusters": Case("score", clusters=20),
    "hazard ratio, modifier -0.3": Case("time", modifier=-0.3),
    "hazard ratio, modifier -0.6": Case("time", modifier=-0.6),
    "odds ratio, modifier -1.5": Case("binary", modifier=-1.5),
    "mean difference, modifier -3": Case("score", modifier=-3),
}

OUTCOMES = {
    "hazard ratio": ("time", None),
    "cause-specific hazard ratio": ("competing", None),
    "restricted mean, competing": ("competing", "restricted_mean_difference"),
    "odds ratio": ("binary", None),
    "risk ratio": ("binary", "risk_ratio"),
    "risk difference": ("binary", "risk_difference"),
    "common odds ratio": ("ordered", "odds_ratio"),
    "rate ratio": ("count", None),
    "mean difference": ("score", None),
}
DESIGNS: dict[str, dict[str, Any]] = {
    "plain": {},
    "20 clusters": {"clusters": 20},
    "60 clusters": {"clusters": 60},
    "sites of ten": {"sites": True},
    "weights": {"weights": True},
}


def coverage(case: Case, trials: int, times: int) -> str:
    """How often the overall interval holds the true value, and how often it excludes no effect."""

    def effect(data: pd.DataFrame) -> Any:
        scale, sample = sample_of(case, data)
        return scale.effects(sample)[0]

    truth = effect(trial(case, 10**6, times)).estimate
    found = simulate(lambda seed: effect(trial(case, seed)), trials)
    covers = np.mean([it.lower <= truth <= it.upper for it in found])
    return f"{covers:.1%} ({np.mean([it.p <= LEVEL for it in found]):.0%})"


SITES = {"60 sites of 25": (60, 25), "60 sites of 100": (60, 100), "190 sites of 100": (190, 100)}


def by_site(case: Case, count: int, size: int, trials: int) -> str:
    """How often the test of interaction rejects, when the effect is constant and when it is not."""

    def rejects(spread: float, seed: int) -> bool:
        rng, n = np.random.default_rng([seed, 7]), count * size
        site, arm = rng.choice(count, n, p=rng.dirichlet([3] * count)), 1 * (rng.random(n) < 2 / 3)
        risk = rng.normal(0, 0.4, count)[site] + arm * rng.normal(EFFECT, spread, count)[site]
        scale, sample = sample_of(
            case, pd.DataFrame(_outcome(case.outcome, risk, rng)).assign(arm=arm)
        )
        return scale.interaction(sample, site) <= LEVEL

    level, power = (np.mean(simulate(partial(rejects, it), trials)) for it in (0, 0.4))
    return f"{level:.1%} ({power:.0%})"


R_LOOP = """
library(survival); d <- read.csv("trial.csv"); factors <- grep("^f", names(d), value = TRUE)
effects <- function() for (f in factors) for (level in unique(d[[f]]))
  summary(coxph(Surv(y, status) ~ arm, d[d[[f]] == level, ]))
tests <- function() for (f in factors) {
  d$g <- factor(d[[f]])
  anova(coxph(Surv(y, status) ~ arm + g, d), coxph(Surv(y, status) ~ arm * g, d))
}
cpu <- function(call) median(replicate(7, sum(system.time(call())[1:2])))
cat(cpu(effects), cpu(function() { effects(); tests() }))
"""


def speed() -> Iterator[list[str]]:
    case = Case("time", n=2000)
    data, times = trial(case, 0), []
    for _ in range(7):
        start = time.process_time()
        forest(case, data)
        times.append(time.process_time() - start)
    yield [
        "compare_subgroups: effects, medians, tests, shrinkage",
        duration(float(np.median(times))),
    ]
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as folder:
            data.to_csv(Path(folder) / "trial.csv", index=False)
            (Path(folder) / "loop.R").write_text(R_LOOP, encoding="utf-8")
            effects, both = map(
                float, subprocess.check_output(["Rscript", "loop.R"], cwd=folder).split()
            )
        yield ["R: a coxph for each subgroup", duration(effects)]
        yield ["R: those and the tests of interaction", duration(both)]


def main(quick: bool) -> None:
    trials, times = (10, 20) if quick else (1000, 400)
    print_table(
        "A forest of 20 subgroups. The effect is constant unless a modifier is named.",
        [
            *("Case", "Trials", "MSE, shrunken over raw", "Shrunken intervals cover"),
            *("In the modifier's levels", "Any p < 0.05", "Any adjusted p < 0.05"),
        ],
        (
            [name, *shrinkage_row(case, trials * 3 // 10 if case.modifier else trials, times)]
            for name, case in FORESTS.items()
        ),
    )
    print_table(
        f"Coverage of the overall 95% interval (and power), {trials:,} trials of 600 patients",
        ["Scale", *DESIGNS],
        (
            [name, *(coverage(Case(*kind, 600, **it), trials, times) for it in DESIGNS.values())]
            for name, kind in OUTCOMES.items()
        ),
    )
    print_table(
        f"False interactions with the site (and power), {trials:,} trials with two to one",
        ["Scale", *SITES],
        (
            [name, *(by_site(Case(*OUTCOMES[name]), *it, trials) for it in SITES.values())]
            for name in (
                "hazard ratio",
                "odds ratio",
                "common odds ratio",
                "rate ratio",
                "mean difference",
            )
        ),
    )
    print_table("CPU time, 2,000 patients and 20 subgroups", ["Program", "Time"], speed())


if __name__ == "__main__":
    run(main)
