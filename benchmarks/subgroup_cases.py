"""Simulated trials whose true mean outcome under each arm is known, for checking the inference."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

import pyitr
from pyitr.subgroup import SubgroupResult

HORIZON = 2.0

Function = Callable[[np.ndarray], Any]


def box_effect(size: float) -> Function:
    return lambda x: np.where((x[:, 0] <= 0.7) & (x[:, 2] > 0.3), size, -size)


def wavy(x: np.ndarray) -> np.ndarray:
    return 2 * np.sin(2 * np.pi * x[:, 1]) + 4 * x[:, 2] * x[:, 3] + 2 * (x[:, 4] > 0.8)


def logistic(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logit))


@dataclass(frozen=True)
class Case:
    """Uniform covariates. In survival, `prognosis` and `effect` lower the log hazard."""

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
        means = np.tile(np.broadcast_to(self.prognosis(x), n)[:, None], self.arms).astype(float)
        means[:, 1:] += np.reshape(self.effect(x), (-1, 1))
        own, table = means[np.arange(n), arm], pd.DataFrame(x).add_prefix("x").assign(arm=arm)
        if self.noise == "survival":
            time = rng.exponential(np.exp(own))
            lost = rng.exponential(1 / self.censoring(x, arm), n)
            table = table.assign(y=np.minimum(time, lost), event=time <= lost)
            means = np.exp(means) * (1 - np.exp(-HORIZON * np.exp(-means)))
        elif self.noise == "binary":
            table["y"] = 1.0 * (rng.random(n) < own)
        else:
            noise = {
                "normal": lambda: rng.normal(size=n),
                "t": lambda: rng.standard_t(2.5, size=n),
                "lognormal": lambda: rng.lognormal(size=n) - np.exp(0.5),
            }[self.noise]()
            table["y"] = own + noise * np.where(arm > 0, self.treated_spread(x), 1)
        table["y"] = table["y"].where(rng.random(n) < self.seen(x, arm))
        return table, means

    def analyse(self, table: pd.DataFrame, **options: Any) -> SubgroupResult:
        survival = {"event": "event", "horizon": HORIZON} if self.noise == "survival" else {}
        roles = {"outcome": "y", "treatment": "arm", "covariates": table.columns[: self.p]}
        chosen = {"importance": 0, "top": 1, "threads": 1} | survival | self.options | options
        return pyitr.find_subgroup(table, **roles, control=0, better="higher", **chosen)


def constant(size: float) -> Function:
    return lambda x: size


_RARE = {"noise": "binary", "treated": constant(0.75), "prognosis": lambda x: 0.02 + 0.06 * x[:, 1]}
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
    "5% events, 3:1 arms, constant effect, n = 1,000": Case(n=1000, effect=constant(0.03), **_RARE),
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
}
REAL = {f"a box of ±{size}": Case(effect=box_effect(size)) for size in (0.3, 0.5, 2)}
