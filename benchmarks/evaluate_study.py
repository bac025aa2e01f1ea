"""Coverage and power of `evaluate_rule` in each design: python -m benchmarks.evaluate_study.

All trials are simulated. The rule is "x > 0", and z is a prognostic covariate. Each design is run
with a constant effect, and with one that helps inside the rule and harms outside it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import pyitr
from benchmarks.harness import print_table, run
from benchmarks.simulation import simulate

HORIZON = 1.5
CONSTANT, CROSSING = (1, 1), (1, -1)
"""The effect inside and outside the rule, in units of the design's own size of effect."""

Columns = dict[str, np.ndarray]
Outcome = Callable[[np.ndarray, np.ndarray, np.random.Generator], tuple[Columns, np.ndarray]]
"""From prognosis and effect, higher being better: the columns, and each patient's true mean."""


def measurement(prognosis, effect, rng):
    mean = prognosis + 0.4 * effect
    return {"y": mean + rng.normal(size=len(mean))}, mean


def response(prognosis, effect, rng):
    chance = expit(prognosis + 0.8 * effect)
    return {"y": rng.random(len(chance)) < chance}, chance


def level(prognosis, effect, rng):
    above = expit((prognosis + 0.7 * effect)[:, None] - [-1.5, -0.3, 0.5, 1.7])
    levels = np.sum(rng.random((len(above), 1)) < above, axis=1)
    return {"y": pd.Categorical(levels, range(5), ordered=True)}, above.sum(axis=1)


def count(prognosis, effect, rng):
    """Overdispersed. Frail patients are followed for less time."""
    rate = 2 * np.exp(-0.5 * prognosis - 0.4 * effect)
    years = rng.uniform(0.1, 2, len(rate)) * np.exp(0.3 * prognosis)
    return {"y": rng.poisson(rate * years * rng.gamma(3, 1 / 3, len(rate))), "years": years}, rate


def time_to_event(prognosis, effect, rng, competing=0.0, kills=False):
    """If it `kills`, a good "effect" only raises the competing hazard, and a bad one lowers it."""
    hazard = 0.6 * np.exp(-0.6 * prognosis - 0.5 * effect * (not kills))
    rival = competing * np.exp(-0.3 * prognosis + 1.2 * effect * kills)
    total = hazard + rival
    time, censoring = rng.exponential(1 / total), rng.uniform(0.2, 4, len(total))
    cause = np.where(rng.random(len(total)) * total < hazard, 1, 2)
    lost = hazard / total * (HORIZON + np.expm1(-total * HORIZON) / total)
    return {"y": np.minimum(time, censoring), "status": cause * (time < censoring)}, HORIZON - lost


@dataclass(frozen=True)
class Design:
    outcome: Outcome = measurement
    options: dict[str, Any] = field(default_factory=dict)
    n: int = 600
    site_size: int = 0
    """Sites differ in prognosis, and allocate 1:2 or 2:1 accordingly."""
    clusters: int = 0
    """Randomised whole, with sizes whose coefficient of variation is 0.65."""
    cluster_rule: bool = False
    """Whether x describes the cluster or site, and not the patient."""
    weighted: bool = False
    confounding: float = 0.0

    def draw(self, effects: tuple[int, int], seed: int) -> tuple[pd.DataFrame, np.ndarray]:
        """The table, and each patient's true mean under each arm."""
        rng, n = np.random.default_rng(seed), self.n
        x, z = rng.normal(size=(2, n))
        site, prognosis, chance = np.zeros(n, int), 0.7 * z, expit(self.confounding * z)
        if self.site_size:
            site = rng.integers(n // self.site_size, size=n)
            prognosis, chance = prognosis + site % 2 - 0.5, np.where(site % 2, 2 / 3, 1 / 3)
        arm = 1 * (rng.random(n) < chance)
        if self.clusters:
            sizes = rng.lognormal(0, 0.6, self.clusters)
            site = rng.choice(self.clusters, n, p=sizes / sizes.sum())
            arm, prognosis = site % 2, prognosis + rng.normal(0, 0.3, self.clusters)[site]
        if self.cluster_rule:
            x = np.where(site // 2 % 2, 1.0, -1.0)
        effect = np.where(x > 0, *effects)
        columns, _ = self.outcome(prognosis, effect * arm, rng)
        means = np.array([self.outcome(prognosis, effect * given, rng)[1] for given in (0, 1)])
        table = pd.DataFrame({"x": x, "z": z, "site": site, "arm": arm, **columns})
        if not self.weighted:
            return table, means
        sampled = expit(x + 0.5 * table["y"].astype(float) * arm).clip(0.15)
        return table.assign(w=1 / sampled)[rng.random(n) < sampled], means

    def analyse(self, table: pd.DataFrame) -> pyitr.Evaluation:
        options = {"outcome": "y", "treatment": "arm", "better": "higher"} | self.options
        return pyitr.evaluate_rule(table, "x > 0", covariates=["z"], **options)

    def truth(self, effects: tuple[int, int], times: int) -> tuple[float, float, float]:
        """The benefit inside and the gain, from the true means of many patients; and the effect
        inside on the trial's own scale, from a randomised trial of them all."""
        large = replace(self, n=self.n * times, clusters=self.clusters * times, confounding=0)
        options = {name: it for name, it in self.options.items() if name != "weights"}
        large = replace(large, weighted=False, options=options)
        table, means = large.draw(effects, 10**6)
        benefit = (means[1] - means[0]) * (-1 if self.options.get("better") == "lower" else 1)
        inside = table["x"].to_numpy() > 0
        gain = min(np.mean(benefit * inside), np.mean(-benefit * ~inside))
        return benefit[inside].mean(), gain, large.analyse(table).contrasts["estimate"]["inside"]


SURVIVAL = {"event": "status", "horizon": HORIZON}
COMPETING = SURVIVAL | {"competing": 2}
DESIGNS = {
    "a measurement": Design(),
    "yes or no": Design(response),
    "a time to event": Design(time_to_event, SURVIVAL),
    "an ordered outcome": Design(level),
    "counts with exposure": Design(count, {"exposure": "years", "better": "lower"}),
    "competing risks": Design(partial(time_to_event, competing=0.3), COMPETING),
    "60 sites of ten": Design(options={"strata": "site"}, site_size=10),
    "60 sites of ten, yes or no": Design(response, {"strata": "site"}, site_size=10),
    "60 sites of ten, a rule on sites": Design(
        options={"strata": "site"}, site_size=10, cluster_rule=True
    ),
    "20 clusters": Design(options={"cluster": "site"}, clusters=20),
    "20 clusters, a rule on clusters": Design(
        options={"cluster": "site"}, clusters=20, cluster_rule=True
    ),
    "60 clusters, yes or no": Design(response, {"cluster": "site"}, clusters=60),
    "sampling weights": Design(options={"weights": "w"}, n=1200, weighted=True),
    "observational": Design(confounding=0.8),
}
KILLS = Design(partial(time_to_event, competing=1.5, kills=True), COMPETING, n=3000)


def one_trial(design: Design, effects: tuple[int, int], truth: tuple, seed: int) -> list[bool]:
    result = design.analyse(design.draw(effects, seed)[0])
    intervals = (result.effects.loc["inside"], vars(result.gain), result.contrasts.loc["inside"])
    covered = [
        it["lower"] <= true <= it["upper"] for it, true in zip(intervals, truth, strict=True)
    ]
    differs = result.p_interaction is not None and result.p_interaction <= 0.05
    return [*covered, differs, result.finding == "supported"]


def rates(design: Design, effects: tuple[int, int], runs: int, times: int) -> np.ndarray:
    trial = partial(one_trial, design, effects, design.truth(effects, times))
    return np.mean(simulate(trial, runs), axis=0)


def rows(runs: int, times: int) -> Iterator[list[str]]:
    for name, design in DESIGNS.items():
        constant, crossing = (rates(design, it, runs, times) for it in (CONSTANT, CROSSING))
        shares = (*np.minimum(constant, crossing)[:3], constant[3], crossing[3], crossing[4])
        yield [name, *(f"{share:.1%}" for share in shares)]


def misled(seed: int) -> tuple[bool, bool]:
    result = KILLS.analyse(KILLS.draw(CROSSING, seed)[0])
    return result.gain.lower > 0, result.finding == "supported"


def main(quick: bool) -> None:
    runs, times = (2, 2) if quick else (1000, 200)
    print_table(
        f"{runs:,} simulated trials of each design and effect. Coverage is the lower of the two.",
        [
            "Design",
            "Covers the benefit",
            "... the gain",
            "... the contrast",
            "Interaction, constant effect",
            "... crossing",
            "Supported, crossing",
        ],
        rows(runs, times),
    )
    print_table(
        "A drug that only changes the competing hazard",
        ["The gain's lower limit is above 0", "Supported"],
        [[f"{share:.1%}" for share in np.mean(simulate(misled, runs), axis=0)]],
    )


if __name__ == "__main__":
    run(main)
