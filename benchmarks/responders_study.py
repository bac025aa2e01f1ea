"""F1 on unseen simulated trials, and how often the tests reject when there is nothing to find."""

import argparse
from typing import Any

import numpy as np
import pandas as pd

from pyitr import segment_responders
from pyitr.data.covariates import read_covariates
from pyitr.data.design import Design
from pyitr.responders.cutoffs import STANDARD_CUTOFF, agreement
from pyitr.responders.survival import Cohort
from pyitr.simulate.responders import lung_trials

MODEL: dict[str, Any] = {
    "response": "responded",
    "covariates": ["age", "sex", "weight", "race", "smoking"],
    "sizes": ["baseline", "size_1", "size_2", "size_3", "size_4"],
    "threads": 1,
}


def simulate(n: int, **options: Any) -> pd.DataFrame:
    data = lung_trials(n, **options)
    return data.assign(responded=data["response"].isin(["CR", "PR"]))


def unseen_f1(shrinkage: float, visits: int, runs: int) -> str:
    """Two training trials of 100 patients, and an unseen one of 100."""
    model = MODEL | {"sizes": MODEL["sizes"][: visits + 1], "trial": "trial"}
    scores, rates = [], []
    for seed in range(runs):
        data = simulate(100, shrinkage=shrinkage, seed=seed)
        train, test = data[data["trial"] < 3], data[data["trial"] == 3]
        result = segment_responders(train, **model, seed=seed)
        # What choose="cutoff" gives, without fitting the same folds again.
        largest = result.schemes.groupby("trial")["cutoff"].max().mean()
        others = result.schemes.query("family != 'holdout'").dropna().sort_values(["f1", "folds"])
        no_holdout = others.groupby("trial")["cutoff"].last().mean()
        probability = result.predict(test)["probability"].to_numpy()
        truth = test["responded"].to_numpy(float)
        cutoffs = (result.cutoff, largest, STANDARD_CUTOFF, no_holdout)
        scores.append([agreement(probability > cutoff, truth)["f1"] for cutoff in cutoffs])
        rates.append(truth.mean())
    f1 = np.array(scores)
    lead = f1[:, 0] - f1[:, 2]
    means = " | ".join(f"{mean:.3f}" for mean in f1.mean(axis=0))
    error = lead.std(ddof=1) / np.sqrt(runs)
    return f"| {np.mean(rates):.0%} | {visits} | {means} | {lead.mean():+.3f} ± {error:.3f} |"


def false_survival_gap(n: int, landmark: float, model: str, runs: int) -> str:
    """Calls the one fit that is counted, as `evaluate` would spend most of its time on others."""
    score = segment_responders(simulate(100, trials=2, hazard_ratio=1), **MODEL, trial="trial")
    data = simulate(n, trials=runs, hazard_ratio=1, seed=n)
    data = data.assign(called=score.predict(data)["responder"])[data["weeks"] > landmark]
    rows = []
    for _, test in data.groupby("trial"):
        covariates = read_covariates(test, MODEL["covariates"])
        cohort = Cohort.of(
            test["weeks"].to_numpy() - landmark,
            test["died"].to_numpy(float),
            Design.learn(covariates).matrix(covariates),
        )
        rows.append(cohort.compare(test["called"].to_numpy(), model))
    rejected = (pd.DataFrame(rows)[["p", "p_wald"]] < 0.05).mean()
    rates = " | ".join(f"{rate:.1%}" for rate in rejected)
    return f"| {model} | {n} | week {landmark} | {runs:,} | {rates} |"


def false_prediction(runs: int) -> float:
    rejected = 0
    for seed in range(runs):
        data = simulate(100, trials=1, seed=seed)
        noise = data.assign(responded=np.random.default_rng([seed, 2]).random(100) < 0.2)
        rejected += segment_responders(noise, **MODEL, schemes="kfold_3", seed=seed).p_value <= 0.05
    return rejected / runs


def main(quick: bool = False) -> None:
    def scaled(runs: int) -> int:
        return 2 if quick else runs

    rules = 'choose="f1" | choose="cutoff" | 0.5 | "f1" without holdout'
    print(f'| responders | visits | {rules} | "f1" minus 0.5 (± SE) |')
    print("|---" * 7 + "|")
    for shrinkage, visits in ((0, 1), (0, 4), (0.3, 1), (0.3, 4), (0.6, 4)):
        print(unseen_f1(shrinkage, visits, scaled(80)))

    print("\n| model | patients | landmark | trials | `p` < 0.05 | `p_wald` < 0.05 |")
    print("|---" * 6 + "|")
    for n, landmark, model, runs in (
        (60, 24, "cox", 1_000),
        (120, 24, "cox", 1_000),
        (120, 24, "weibull", 400),
        (120, 0, "cox", 200),
    ):
        print(false_survival_gap(n, landmark, model, scaled(runs)))

    runs = scaled(600)
    print(f"\nWith a random response, p_value <= 0.05 in {false_prediction(runs):.1%} of {runs}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    main(parser.parse_args().quick)
