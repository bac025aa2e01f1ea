"""Simulated trials whose true mean outcome under each arm is known, for checking the inference."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

import pyitr
from pyitr.subgroup import SubgroupResult

HORIZON = 2.0
RIVAL_HAZARD = 0.3
THRESHOLDS = np.array([-1.5, -0.5, 0.3, 1.0, 2.0])

Function = Callable[[np.ndarray], Any]


def box_effect(size: float) -> Function:
    return lambda x: np.where((x[:, 0] <= 0.7) & (x[:, 2] > 0.3), size, -size)


def wavy(x: np.ndarray) -> np.ndarray:
    return 2 * np.sin(2 * np.pi * x[:, 1]) + 4 * x[:, 2] * x[:, 3] + 2 * (x[:, 4] > 0.8)


def logistic(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logit))


@dataclass(frozen=True)
class Case:
    """Uniform covariates. `prognosis` and `effect` are on the scale that `noise` is reported on,
    except that "binary" is in risks, and that in survival they lower the log hazard."""

    name: str = ""
    n: int = 500
    p: int = 5
    arms: int = 2
    treated: Function = lambda x: 0.5
    prognosis: Function = lambda x: x[:, 1]
    effect: Function = lambda x: 0.0
    noise: str = "normal"
    treated_spread: Function = lambda x: 1.0
    censoring: Callable[[np.ndarray, np.ndarray], Any] = lambda x, arm: 0.4
    """Its hazard, by covariates and arm."""
    seen: Callable[[np.ndarray, np.ndarray], Any] = lambda x, arm: 1.0
    design: str = ""
    """ "sites" of ten with unequal allocation, "clusters" that are randomised, or "weights"."""
    clusters: int = 0
    options: dict[str, Any] = field(default_factory=dict)

    def draw(self, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
        """The trial, and each patient's true mean under each arm."""
        rng = np.random.default_rng([seed, self.n])
        x, n = rng.random((self.n, self.p)), self.n
        arm = (
            rng.integers(self.arms, size=n)
            if self.arms > 2
            else 1 * (rng.random(n) < self.treated(x))
        )
        columns, shift = {}, 0
        if self.design == "sites":
            site = columns["site"] = np.arange(n) // 10
            arm = 1 * (rng.random(n) < np.where(site % 2, 2 / 3, 1 / 3))
            shift = (site % 2 + 0.3 * rng.normal(size=n)[site]) - 0.5
        elif self.design == "clusters":  # an intra-cluster correlation of 0.05, and x0 is theirs
            sizes = rng.lognormal(0, 0.6, self.clusters)
            site = columns["site"] = rng.choice(self.clusters, n, p=sizes / sizes.sum())
            arm, x[:, 0] = rng.permutation(np.arange(self.clusters) % 2)[site], x[site, 0]
            shift = 0.23 * rng.normal(size=self.clusters)[site]
        elif self.design == "weights":
            columns["weight"] = np.exp(1.5 * x[:, 0] + 0.4 * rng.normal(size=n))
        means = np.tile(np.broadcast_to(self.prognosis(x), n)[:, None], self.arms).astype(float)
        means[:, 1:] += np.reshape(self.effect(x), (-1, 1))
        means += np.reshape(shift, (-1, 1))
        outcome, means = self._outcome(means, x, arm, rng)
        table = pd.DataFrame(x).add_prefix("x").assign(arm=arm, **columns, **outcome)
        table["y"] = table["y"].where(rng.random(n) < self.seen(x, arm))
        return table, means

    def _outcome(
        self, means: np.ndarray, x: np.ndarray, arm: np.ndarray, rng: np.random.Generator
    ) -> tuple[dict[str, Any], np.ndarray]:
        own, n = means[np.arange(self.n), arm], self.n
        if self.noise in ("survival", "competing"):
            time, lost = (
                rng.exponential(np.exp(own)),
                rng.exponential(1 / self.censoring(x, arm), n),
            )
            rival = RIVAL_HAZARD * (self.noise == "competing")
            died = rng.exponential(1 / RIVAL_HAZARD, n) if rival else np.full(n, np.inf)
            times, hazard = np.array([lost, time, died]), np.exp(-means)
            free = (1 - np.exp(-HORIZON * (hazard + rival))) / (hazard + rival)
            lost_to_event = hazard / (hazard + rival) * (HORIZON - free)
            return {"y": times.min(axis=0), "event": times.argmin(axis=0)}, HORIZON - lost_to_event
        if self.noise in ("binary", "logistic"):
            means = means if self.noise == "binary" else logistic(means)
            return {"y": 1.0 * (rng.random(n) < means[np.arange(n), arm])}, means
        if self.noise == "count":
            exposure = rng.uniform(0.3, 1.7, n)
            rate = np.exp(own) * rng.gamma(2, 1 / 2, n)
            return {"y": rng.poisson(rate * exposure), "exposure": exposure}, np.exp(means)
        if self.noise == "ordered":
            levels = np.searchsorted(THRESHOLDS, own + rng.logistic(size=n))
            y = pd.Categorical.from_codes(levels, range(len(THRESHOLDS) + 1), ordered=True)
            return {"y": y}, logistic(means[..., None] - THRESHOLDS).sum(axis=2)
        noise = {
            "normal": lambda: rng.normal(size=n),
            "t": lambda: rng.standard_t(2.5, size=n),
            "lognormal": lambda: rng.lognormal(size=n) - np.exp(0.5),
        }[self.noise]()
        return {"y": own + noise * np.where(arm > 0, self.treated_spread(x), 1)}, means

    @property
    def roles(self) -> dict[str, Any]:
        survival = {"event": "event", "horizon": HORIZON}
        by_noise = {"survival": survival, "competing": survival | {"competing": 2}}
        by_noise["count"] = {"exposure": "exposure"}
        by_design = {"sites": {"strata": "site"}, "clusters": {"cluster": "site"}}
        by_design["weights"] = {"weights": "weight"}
        roles = {"outcome": "y", "treatment": "arm", "control": 0, "better": "higher"}
        return roles | by_noise.get(self.noise, {}) | by_design.get(self.design, {})

    def analyse(self, table: pd.DataFrame, **options: Any) -> SubgroupResult:
        chosen = {"importance": 0, "top": 1, "threads": 1} | self.options | options
        covariates = table.columns[: self.p]
        return pyitr.find_subgroup(table, covariates=covariates, **self.roles, **chosen)


def constant(size: float) -> Function:
    return lambda x: size


_RARE = {"noise": "binary", "treated": constant(0.75), "prognosis": lambda x: 0.02 + 0.06 * x[:, 1]}
_STRONG = {
    "n": 1000,
    "prognosis": lambda x: 4 * (x[:, 1] - 0.5) + (x[:, 2] > 0.5) - 2,
    "effect": constant(0.7),
}
_CONFOUNDED = {"treated": lambda x: logistic(6.5 * (x[:, 1] - 0.5)), "effect": constant(0.3)}

# In each, every arm's effect is the same for all patients.
NULLS = {
    "no effect, n = 100": Case(n=100),
    "no effect": Case(),
    "no effect, n = 2,000": Case(n=2000),
    "no effect, n = 200, 30 covariates": Case(n=200, p=30),
    "constant effect": Case(effect=constant(0.3)),
    "non-linear prognosis": Case(prognosis=wavy, effect=constant(0.3)),
    "confounding": Case(prognosis=lambda x: 2 * x[:, 1], **_CONFOUNDED),
    "confounding, non-linear prognosis": Case(prognosis=wavy, **_CONFOUNDED),
    "confounding by a product of covariates": Case(
        prognosis=lambda x: 12 * (x[:, 0] - 0.5) * (x[:, 1] - 0.5),
        treated=lambda x: logistic(12 * (x[:, 0] - 0.5) * (x[:, 1] - 0.5)),
    ),
    "heavy tails (t, 2.5 df)": Case(noise="t"),
    "skewed (log-normal), 3:1 arms": Case(noise="lognormal", treated=constant(0.75)),
    "5% events, 3:1 arms": Case(**_RARE),
    "5% events, 3:1 arms, constant effect, n = 1,000": Case(
        n=1000, effect=constant(0.03), options={"scale": "risk_difference"}, **_RARE
    ),
    "10% treated": Case(treated=constant(0.1)),
    "20% treated, their variance varying": Case(
        treated=constant(0.2), treated_spread=lambda x: 0.5 + 2 * x[:, 0]
    ),
    "40% censored": Case(noise="survival"),
    "censoring differs by arm": Case(
        noise="survival",
        censoring=lambda x, arm: 0.1 + 0.6 * arm,
        prognosis=constant(0.3),
        effect=constant(0.3),
    ),
    "frail treated patients drop out, n = 1,000": Case(
        n=1000,
        noise="survival",
        prognosis=lambda x: 1 - 2 * (x[:, 1] > 0.5),
        censoring=lambda x, arm: 0.1 + arm * (x[:, 1] > 0.5),
    ),
    "three arms": Case(arms=3),
    "trees": Case(options={"shape": "tree"}),
    "outcomes missing at random": Case(
        prognosis=lambda x: 2 * x[:, 1],
        effect=constant(0.3),
        seen=lambda x, arm: logistic(1 + (4 * arm - 2) * (2 * x[:, 1] - 1)),
    ),
    'depth="auto"': Case(options={"depth": "auto"}),
    'margin="average"': Case(effect=constant(0.3), options={"margin": "average"}),
    "a budget of 30%": Case(effect=constant(0.5), options={"max_share": 0.3}),
    "constant odds ratio, strong prognosis": Case(noise="logistic", **_STRONG),
    "constant hazard ratio, strong prognosis": Case(noise="survival", **_STRONG),
    "constant rate ratio, strong prognosis": Case(noise="count", **_STRONG),
    "constant odds ratio, three arms": Case(noise="logistic", arms=3, **_STRONG),
    "ordered outcome": Case(noise="ordered", **_STRONG),
    "competing risks": Case(noise="competing", effect=constant(0.4)),
    "50 sites of ten": Case(design="sites", effect=constant(0.3)),
    "50 sites of ten, yes/no": Case(design="sites", noise="logistic", effect=constant(0.5)),
    "50 sites of ten, survival": Case(design="sites", noise="survival", effect=constant(0.4)),
    "20 unequal clusters": Case(design="clusters", clusters=20, effect=constant(0.3)),
    "60 unequal clusters": Case(n=1000, design="clusters", clusters=60, effect=constant(0.3)),
    "sampling weights": Case(design="weights", effect=constant(0.3)),
}
REAL = {f"a box of ±{size}": Case(effect=box_effect(size)) for size in (0.3, 0.5, 2)} | {
    "a box of ±0.7, 30 covariates": Case(p=30, effect=box_effect(0.7)),
    "a step": Case(effect=lambda x: np.where(x[:, 0] > 0.5, 0.5, 0.0)),
    "a small box": Case(effect=lambda x: 1.0 * ((x[:, 0] > 0.6) & (x[:, 2] > 0.6))),
    "a small harmed box": Case(
        effect=lambda x: np.where((x[:, 0] > 0.6) & (x[:, 2] > 0.6), -0.6, 0.3)
    ),
    "a step in the odds ratio": Case(noise="logistic", effect=lambda x: 1.2 * (x[:, 0] > 0.5)),
    "a step in the hazard ratio": Case(noise="survival", effect=lambda x: 0.7 * (x[:, 0] > 0.5)),
    "a step, 60 clusters": Case(
        n=1000, design="clusters", clusters=60, effect=lambda x: 0.5 * (x[:, 2] > 0.5)
    ),
    "a step, 50 sites of ten": Case(design="sites", effect=lambda x: 0.6 * (x[:, 0] > 0.5)),
}
