"""Simulated trials of any outcome, scale and design, and each function's analysis of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy.special import expit

import pyitr

COVARIATES = ["x", "score", "stage", "sex"]
BAD, TIME = {"outcome": "bad", "better": "lower"}, {"outcome": "time", "event": "died"}
OUTCOMES = {
    "mean_difference": {"outcome": "y"},
    "odds_ratio": BAD | {"scale": "odds_ratio"},
    "risk_ratio": BAD | {"scale": "risk_ratio"},
    "risk_difference": BAD | {"scale": "risk_difference"},
    "common_odds_ratio": {"outcome": "grade", "scale": "odds_ratio"},
    "rate_ratio": {"outcome": "attacks", "exposure": "time", "better": "lower"},
    "hazard_ratio": TIME,
    "competing": {"outcome": "time", "event": "cause", "positive": "relapse", "competing": "death"},
    "restricted_mean": TIME | {"scale": "restricted_mean_difference", "horizon": 3},
}
DESIGNS = {
    "strata": {"strata": "region"},
    "clusters": {"cluster": "clinic"},
    "weights": {"weights": "weight"},
    "adjust": {"adjust": "age"},
}
FAULTS = ("three arms", "confounding", "drop-out")


@dataclass(frozen=True)
class Case:
    seed: int
    outcome: str
    features: frozenset

    @property
    def roles(self):
        roles = {"treatment": "arm", "control": "none", "better": "higher", "threads": 1}
        for name in DESIGNS.keys() & self.features:
            roles |= DESIGNS[name]
        return roles | OUTCOMES[self.outcome]

    def table(self, n=360):
        """The arms are unequal, and so are their variances. Many times and scores are tied."""
        rng = np.random.default_rng(self.seed)
        x, age = rng.normal(size=(2, n))
        clinic = rng.integers(40, size=n)
        treated = rng.random(n) < expit(0.5 + 0.8 * x * ("confounding" in self.features))
        if "clusters" in self.features and self.seed % 2:
            treated = clinic % 3 > 0
        is_high = (clinic % 2 == 0) & ("three arms" in self.features)
        y = x + age / 2 + treated * (0.3 + (x > 0)) + rng.normal(size=n) * (1 + treated / 2)
        time, end = np.ceil(10 * rng.exponential(np.exp(y / 4))), rng.integers(3, 30, n)
        outcomes = pd.DataFrame(
            {
                "y": y,
                "bad": 1.0 * (y < 0),
                "grade": 1.0 * np.digitize(y, [-1, 0, 1]),
                "attacks": 1.0 * rng.poisson(np.minimum(time, end) / 5 * np.exp(-y / 4)),
                "time": np.minimum(time, end) * 0.3,
            }
        )
        lost = treated & (rng.random(n) < expit(-1.5 - 1.5 * x)) & ("drop-out" in self.features)
        outcomes.loc[lost, self.roles["outcome"]] = np.nan
        return outcomes.assign(
            patient=np.arange(n),
            arm=np.where(treated, np.where(is_high, "high", "low"), "none"),
            died=1 * (time <= end),
            cause=np.where(time <= end, rng.choice(["relapse", "death"], n, p=[0.7, 0.3]), "none"),
            x=x,
            age=age,
            score=np.where(rng.random(n) < 0.05, np.nan, rng.integers(10, size=n)),
            stage=rng.choice(["early", "late", "spread"], n),
            sex=rng.choice(["F", "M"], n),
            clinic=[f"c{at}" for at in clinic],
            region=[f"r{at // 14}" for at in clinic],
            weight=rng.uniform(0.5, 2, n).round(1),
        )

    def analyses(self, data, covariates=COVARIATES):
        """Every function that takes this outcome, by name."""
        roles = self.roles | {"covariates": covariates}
        rule = 'if x > 0 then "low" else "none"'
        results = {
            "forest": pyitr.compare_subgroups(data, by=["stage", "score", "sex"], **roles),
            "search": pyitr.find_subgroup(data, resamples=100, top=3, **roles),
            "evaluation": pyitr.evaluate_rule(data, rule, **roles),
        }
        if self.outcome != "restricted_mean":
            scale = results["forest"].settings["scale"]
            threshold = 1.3 if scale.endswith("ratio") else 0.1
            options = {"scale": scale, "threshold": threshold, "resamples": 30}
            results["harm"] = pyitr.find_harm(data, **roles | options)
        return results

    def screen(self, data, covariates=()):
        """Of one term, which is the bad outcome, and of one that is unrelated."""
        chosen = {"bad": data["bad"] == 1, "other": data["patient"] % 7 == 0}
        events = pd.concat(
            data.loc[rows, ["patient"]].assign(term=it) for it, rows in chosen.items()
        )
        roles = {name: it for name, it in self.roles.items() if name not in ("outcome", "better")}
        return pyitr.screen_harms(
            data, events, id="patient", term="term", covariates=covariates, resamples=200, **roles
        )


def cases(outcomes=tuple(OUTCOMES), features=(*DESIGNS, *FAULTS)):
    drawn = st.frozensets(st.sampled_from(features), max_size=4)
    return st.builds(Case, st.integers(0, 10**6), st.sampled_from(outcomes), drawn)


screened_cases = cases(
    ("odds_ratio", "risk_ratio", "risk_difference"), ("strata", "clusters", "weights", "three arms")
)
