"""How far below the best possible value do the learned rules fall, beside econml's policy tree?"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

import pyitr
from benchmarks.harness import print_table, run
from benchmarks.simulation import simulate
from pyitr.simulate import importance_trial, observational_study, randomized_trial

NEW_PATIENTS = 10_000

Scenario = Callable[..., pd.DataFrame]


def with_effect(effect: Callable[[pd.DataFrame], pd.Series], n: int, seed: int) -> pd.DataFrame:
    trial = randomized_trial(n, theta=0, seed=seed)
    trial["effect"] = effect(trial)
    trial["outcome"] += trial["effect"] * (trial["treatment"] - 0.5)
    return trial


SCENARIOS: dict[str, tuple[Scenario, int]] = {
    **{f"trial, box of depth {d}": (partial(randomized_trial, depth=d), d) for d in (1, 2, 3)},
    **{f"confounded by x{x}": (partial(observational_study, confounder=x), 1) for x in (1, 2, 3)},
    "trial, ten covariates": (importance_trial, 2),
    "not a box: a diagonal": (partial(with_effect, lambda t: 1.5 * (t.x1 + t.x3 - 1)), 2),
    "not a box: a chequerboard": (
        partial(with_effect, lambda t: 0.5 * np.sign((t.x1 - 0.5) * (t.x3 - 0.5))),
        2,
    ),
}
METHODS = {"Default": {}, "`residual`": {"estimator": "residual"}, "Tree": {"shape": "tree"}}


def econml_advice(
    trial: pd.DataFrame, new: pd.DataFrame, names: list[str], depth: int
) -> np.ndarray:
    from econml.policy import DRPolicyTree

    with warnings.catch_warnings(action="ignore"):
        tree = DRPolicyTree(max_depth=depth, random_state=0)
        return tree.fit(trial["outcome"], trial["treatment"], X=trial[names]).predict(new[names])


def regrets(scenario: Scenario, depth: int, peer_runs: int, seed: int) -> list[float]:
    trial, new = scenario(n=500, seed=seed), scenario(n=NEW_PATIENTS, seed=10**6 + seed)
    names = [name for name in trial if name.startswith("x")]
    roles = {
        "outcome": "outcome",
        "treatment": "treatment",
        "covariates": names,
        "better": "higher",
    }
    quick = {"depth": depth, "resamples": 0, "importance": 0, "top": 1, "threads": 1}
    advice = [
        pyitr.find_subgroup(trial, **roles, **quick, **it).predict(new) for it in METHODS.values()
    ]
    advice.append(econml_advice(trial, new, names, depth) if seed < peer_runs else np.nan)
    return [np.mean(new["effect"].clip(lower=0) - new["effect"] * treated) for treated in advice]


def rows(runs: int, peer_runs: int) -> Iterator[list[str]]:
    for name, (scenario, depth) in SCENARIOS.items():
        found = pd.DataFrame(simulate(partial(regrets, scenario, depth, peer_runs), runs))
        less = found[0] - found[1]
        means = [f"{mean:.4f}".replace("nan", "-") for mean in found.mean()]
        yield [name, *means, f"{less.mean():+.4f} ± {less.sem():.4f}"]


def main(quick: bool) -> None:
    runs = 2 if quick else 500
    peer_runs = 0 if quick or find_spec("econml") is None else 50
    print_table(
        f"Regret at n = 500, in standard deviations: {runs} studies ({peer_runs} for econml)",
        ["Scenario", *METHODS, "DRPolicyTree", "Default less `residual` (± SE)"],
        rows(runs, peer_runs),
    )


if __name__ == "__main__":
    run(main)
