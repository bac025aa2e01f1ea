"""False signals and power of `screen_harms`, beside Holm's method on Fisher's tests."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from benchmarks.harness import print_table, run
from benchmarks.simulation import simulate
from pyitr import screen_harms

PLANTED = 5


@dataclass(frozen=True)
class Case:
    n: int = 1000
    terms: int = 300
    commonest: float = 0.2
    decay: float = 0.9
    """Term k has `commonest` times k to the minus this many events per patient."""
    baseline: float = 0.02
    added: float = 0.05
    """The planted terms' events per patient on control, and what the drug adds."""
    treated: float = 0.5
    follow_up: float = 1.0
    """Of the drug's arm, over the control's."""
    clusters: int = 0
    sites: int = 0
    women_only: bool = False
    options: dict[str, Any] = field(default_factory=dict)


BY_SUBGROUP = {"covariates": ["sex", "age"]}
CASES = {
    "usual": Case(),
    "rare terms": Case(terms=2000, commonest=0.02, decay=0.4, baseline=0.001, added=0.024),
    "20 common terms": Case(terms=15, commonest=0.3, decay=0.2, baseline=0.2, added=0.11),
    "20 common terms, by subgroup": Case(
        terms=15, commonest=0.3, decay=0.2, baseline=0.2, added=0.11, options=BY_SUBGROUP
    ),
    "200 patients": Case(n=200, added=0.15),
    "4 to 1": Case(treated=0.8, added=0.09),
    "1 to 4": Case(treated=0.2, added=0.07),
    "harm in women, by subgroup": Case(women_only=True, added=0.1, options=BY_SUBGROUP),
    "drug followed half as long": Case(follow_up=0.5, added=0.07, options={"exposure": "time"}),
    "1 to 2, followed twice as long": Case(
        treated=1 / 3, follow_up=2, added=0.04, options={"exposure": "time"} | BY_SUBGROUP
    ),
    "sites of ten": Case(sites=100, added=0.07, options={"strata": "site"}),
    "20 clusters": Case(clusters=20, added=0.15, options={"cluster": "site"}),
    "60 clusters": Case(clusters=60, added=0.08, options={"cluster": "site"}),
    "sampling weights": Case(added=0.07, options={"weights": "weight"}),
}


def database(case: Case, harmful: bool, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulated. Terms 0 to 4 are the planted ones. Sites differ in risk and in allocation."""
    rng, n = np.random.default_rng([seed, harmful]), case.n
    site, site_risk = np.zeros(n, int), np.ones(1)
    drug = rng.permutation(n) < case.treated * n
    if case.clusters:
        site = rng.choice(case.clusters, n, p=rng.dirichlet(np.full(case.clusters, 3)))
        site_risk, drug = rng.gamma(4, 0.25, case.clusters), site % 2 == 1
    if case.sites:
        site, allocation = np.arange(n) % case.sites, rng.uniform(0.2, 0.8, case.sites)
        site_risk, drug = 2 * allocation, rng.random(n) < allocation[site]
    woman, time = rng.random(n) < 0.5, rng.uniform(0.5, 1.5, n) * np.where(drug, case.follow_up, 1)
    burden = rng.gamma(4, 0.25, n) * site_risk[site] * time
    rates = case.commonest * np.arange(1, case.terms + 1) ** -case.decay
    rates = np.append(np.full(PLANTED, case.baseline), rates)
    who = np.repeat(np.arange(n), rng.poisson(burden * rates.sum()))
    what = rng.choice(len(rates), len(who), p=rates / rates.sum())
    harmed = harmful & drug & (woman | (not case.women_only))
    extra, term = np.nonzero(rng.random((n, PLANTED)) < (case.added * harmed * time)[:, None])
    patients = {"id": np.arange(n), "drug": drug, "sex": woman, "age": rng.normal(60, 10, n)}
    patients |= {"time": time, "site": site, "weight": rng.gamma(3, 1, n)}
    events = {"id": np.append(who, extra), "term": np.append(what, term)}
    return pd.DataFrame(patients), pd.DataFrame(events)


def rejected_by_holm(p: np.ndarray) -> np.ndarray:
    adjusted = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return adjusted[np.argsort(np.argsort(p))] <= 0.05


def one(case: Case, harmful: bool, seed: int) -> tuple[float, ...]:
    """Whether it is supported; then planted terms found by the screen and by Holm's method."""
    names = {"id": "id", "treatment": "drug", "term": "term", "resamples": 999, "seed": seed}
    screen = screen_harms(*database(case, harmful, seed), **names, **case.options)
    if not harmful:
        return (screen.finding == "supported",)
    table = screen.table
    planted, total = table["term"] < PLANTED, table["events"] + table["events_control"]
    one_sided = hypergeom.sf(table["events"] - 1, screen.n, total, table["n"])
    holm = [rejected_by_holm(np.asarray(p)) for p in (table["p"], one_sided)]
    found = [(flags & planted).sum() / PLANTED for flags in (table["signal"], *holm)]
    leads = table["fdr"] <= 0.05
    false_share = (leads & ~planted).sum() / max(leads.sum(), 1)
    return (screen.finding == "supported", *found, false_share)


def rows(nulls: int, harms: int) -> Iterator[list[str]]:
    for name, case in CASES.items():
        false = np.mean(simulate(partial(one, case, False), nulls), axis=0)[0]
        _, ours, two, single, share = np.mean(simulate(partial(one, case, True), harms), axis=0)
        valid = set(case.options) <= {"covariates"}  # Fisher's test ignores the design
        holm = [f"{it:.0%}" if valid else "-" for it in (two, single)]
        yield [name, f"{false:.1%}", f"{ours:.0%}", *holm, f"{share:.1%}"]


def main(quick: bool = False) -> None:
    nulls, harms = (2, 1) if quick else (500, 60)
    print_table(
        f"{nulls} simulated trials of a harmless drug, and {harms} with {PLANTED} planted harms",
        [
            "case",
            "harmless: supported",
            "found",
            "by Holm",
            "by Holm, one-sided",
            "false at FDR 5%",
        ],
        rows(nulls, harms),
    )


if __name__ == "__main__":
    run(main)
