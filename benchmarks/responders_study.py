"""F1 on unseen simulated trials, and how often the tests reject when there is nothing to find."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import print_table, run
from benchmarks.simulation import simulate
from pyitr import segment_responders
from pyitr._data.covariates import read_covariates
from pyitr._data.matrix import ModelMatrix
from pyitr.responders._cutoffs import STANDARD_CUTOFF, agreement
from pyitr.responders._survival import LandmarkCohort
from pyitr.simulate.responders import lung_trials

MODEL: dict[str, Any] = {
    "response": "responded",
    "covariates": ["age", "sex", "weight", "race", "smoking"],
    "sizes": ["baseline", "size_1", "size_2", "size_3", "size_4"],
    "resamples": 0,
    "threads": 1,
}
UNRELATED = "Response is unrelated to survival"
UNPREDICTABLE = "Response halves the hazard, but 20 covariates are noise"
PREDICTABLE = "Response halves the hazard, and the scans predict it"


def trials_of(n: int, **options: Any) -> pd.DataFrame:
    data = lung_trials(n, **options)
    return data.assign(responded=data["response"].isin(["CR", "PR"]))


def unseen_f1(shrinkage: float, visits: int, seed: int) -> list[float]:
    """After two training trials of 100 patients, the share of responders in an unseen one of 100,
    and F1 there at four cutoffs."""
    model = MODEL | {"sizes": MODEL["sizes"][: visits + 1], "trial": "trial"}
    data = trials_of(100, shrinkage=shrinkage, seed=seed)
    train, test = data[data["trial"] < 3], data[data["trial"] == 3]
    result = segment_responders(train, **model, seed=seed)
    # What the other choices give, without fitting the same folds again.
    usable = result.schemes.dropna(subset="f1").sort_values(["f1", "folds"])
    largest = usable.query("family != 'holdout'").groupby("trial")["cutoff"].max().mean()
    with_holdout = usable.groupby("trial")["cutoff"].last().mean()
    probability = result.predict(test)["probability"].to_numpy()
    truth = test["responded"].to_numpy(float)
    cutoffs = (result.cutoff, largest, with_holdout, STANDARD_CUTOFF)
    return [truth.mean(), *(agreement(probability > cutoff, truth)["f1"] for cutoff in cutoffs)]


def compare_cutoffs(shrinkage: float, visits: int, runs: int) -> list[str]:
    rates, *f1 = np.transpose(simulate(partial(unseen_f1, shrinkage, visits), runs))
    lead = f1[0] - f1[-1]
    means = (f"{scores.mean():.3f}" for scores in f1)
    error = lead.std(ddof=1) / np.sqrt(runs)
    return [f"{rates.mean():.0%}", str(visits), *means, f"{lead.mean():+.3f} ± {error:.3f}"]


def compare(test: pd.DataFrame, landmark: float, model: str, adjust: Any = None) -> dict[str, Any]:
    """The one fit that is counted, of the column `called`."""
    test = test[test["weeks"] > landmark]
    covariates = read_covariates(test, MODEL["covariates"] if adjust is None else adjust)
    design = ModelMatrix.learn(covariates)
    time, died = test["weeks"].to_numpy() - landmark, test["died"].to_numpy(bool)
    cohort = LandmarkCohort.of(time, died, design.matrix(covariates), design.names)
    return cohort.compare(test["called"].to_numpy(), model).responders


def false_survival_gap(n: int, landmark: float, model: str, runs: int) -> list[str]:
    score = segment_responders(trials_of(100, trials=2, hazard_ratio=1), **MODEL, trial="trial")
    data = trials_of(n, trials=runs, hazard_ratio=1, seed=n)
    data = data.assign(called=score.predict(data)["responder"])
    fits = simulate(lambda at: compare(data[data["trial"] == at + 1], landmark, model), runs)
    rejected = (pd.DataFrame(fits)[["p", "p_wald"]] < 0.05).mean()
    return [model, str(n), f"week {landmark}", f"{runs:,}", *(f"{rate:.1%}" for rate in rejected)]


def one_trial(truth: str, n: int, schemes: str, seed: int) -> list[bool]:
    """Whether survival differs either way: cross-fitted at each cutoff, and by its own calls."""
    data = trials_of(n, trials=1, hazard_ratio=1 if truth == UNRELATED else 0.5, seed=seed)
    model = MODEL
    if truth == UNPREDICTABLE:
        noise = pd.DataFrame(np.random.default_rng([seed, 3]).normal(size=(n, 20))).add_prefix("x")
        data, model = data.join(noise), MODEL | {"covariates": list(noise), "sizes": ()}
    score = segment_responders(data, **model, schemes=schemes, seed=seed)
    adjust = [] if truth == UNPREDICTABLE else None
    checked = score.evaluate(
        data, time="weeks", event="died", landmark=24, adjust=adjust, threads=1
    )
    own = compare(data.assign(called=score.predict(data)["responder"]), 24, "cox", adjust)
    learned, standard = checked.cox["p"] < 0.05
    return [learned and checked.finding != "undetermined", standard, own["p"] < 0.05]


def one_trial_rates(truth: str, n: int, schemes: str, runs: int) -> list[str]:
    rates = np.mean(simulate(partial(one_trial, truth, n, schemes), runs), axis=0)
    return [truth, str(n), f"`{schemes}`", f"{runs:,}", *(f"{rate:.1%}" for rate in rates)]


def predicts_noise(seed: int) -> bool:
    data = trials_of(100, trials=1, seed=seed)
    noise = data.assign(responded=np.random.default_rng([seed, 2]).random(100) < 0.2)
    return segment_responders(noise, **MODEL, schemes="kfold_3", seed=seed).p_value <= 0.05


def main(quick: bool) -> None:
    def scaled(runs: int) -> int:
        return 2 if quick else runs

    rules = ['`choose="f1"`', '`choose="cutoff"`', '`"f1"` if the holdout could win', "0.5"]
    designs = ((0, 1), (0, 4), (0.3, 1), (0.3, 4), (0.6, 4))
    print_table(
        f"Mean F1 on an unseen trial, over {scaled(80)} runs",
        ["Responders", "Visits", *rules, '`"f1"` minus 0.5 (± SE)'],
        (compare_cutoffs(*design, scaled(80)) for design in designs),
    )
    comparisons = (
        (60, 24, "cox", 1_000),
        (120, 24, "cox", 1_000),
        (120, 24, "weibull", 400),
        (120, 0, "cox", 200),
    )
    print_table(
        "Rejections when response has no effect on survival",
        ["Model", "Patients", "Landmark", "Trials", "`p` < 0.05", "`p_wald` < 0.05"],
        (false_survival_gap(*design, scaled(runs)) for *design, runs in comparisons),
    )
    single = (
        (UNRELATED, 150, "kfold_5", 1_000),
        (UNRELATED, 100, "all", 1_000),
        (UNPREDICTABLE, 300, "kfold_5", 500),
        (PREDICTABLE, 150, "kfold_5", 200),
        (PREDICTABLE, 300, "kfold_5", 200),
    )
    print_table(
        "Rejections when one trial serves to learn and to evaluate",
        ["Truth", "Patients", "Schemes", "Trials", "Verdict", "At 0.5", "Without cross-fitting"],
        (one_trial_rates(*design, scaled(runs)) for *design, runs in single),
    )
    runs = scaled(600)
    rejected = np.mean(simulate(predicts_noise, runs))
    print(f"\nWith a random response, p_value <= 0.05 in {rejected:.1%} of {runs}.")


if __name__ == "__main__":
    run(main)
