"""Times `find_harm` against a statsmodels bootstrap, and as trials grow."""

import argparse
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm

from pyitr import find_harm
from pyitr.simulate.harm import contrast_media_trial

CONTINUOUS = ["age", "weight", "creatinine", "volume", "pressure"]
MODEL = {
    "outcome": "nephropathy",
    "treatment": "medium",
    "control": "IOCM",
    "covariates": CONTINUOUS,
    "better": "lower",
    "threshold": 2,
    "scale": "odds_ratio",
    "threads": 1,
}


def timed(data: pd.DataFrame, repeats: int = 1, **options: Any) -> float:
    """The least CPU time of the whole call, with its intervals, tests and false-flag trials."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        find_harm(data, **MODEL | options)
        seconds.append(time.process_time() - start)
    return min(seconds)


def statsmodels_loop(data: pd.DataFrame, resamples: int, model: Any) -> float:
    """Only the refits of the same model, without Firth's penalty."""
    basis = sm.add_constant(data[CONTINUOUS].to_numpy())
    x = np.hstack([basis, basis * (data["medium"] == "LOCM").to_numpy()[:, None]])
    y, rng = data["nephropathy"].to_numpy(), np.random.default_rng(0)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        for _ in range(resamples):
            rows = rng.integers(len(y), size=len(y))
            model(y[rows], x[rows])
    return time.process_time() - start


def main(quick: bool = False) -> None:
    data, resamples = contrast_media_trial(), 50 if quick else 2000
    timed(data, resamples=8)  # imports
    ours = {firth: timed(data, 3, resamples=resamples, firth=firth) for firth in (True, False)}
    print(f"{resamples:,} resamples, {len(data):,} patients, 5 continuous covariates, one thread\n")
    print(
        "| loop | statsmodels | pyitr | ratio | pyitr, firth=False | ratio |\n" + "|---" * 6 + "|"
    )
    for name, model in {
        "GLM": lambda y, x: sm.GLM(y, x, sm.families.Binomial()).fit(),
        "Logit": lambda y, x: sm.Logit(y, x).fit(disp=0),
    }.items():
        loop = statsmodels_loop(data, resamples, model)
        cells = " | ".join(f"{seconds:.2f} s | {loop / seconds:.0f}" for seconds in ours.values())
        print(f"| {name} | {loop:.1f} s | {cells} |")
    print("\n| patients | 5 continuous | 2 binary | hazard ratio | select |\n" + "|---" * 5 + "|")
    for n in (500,) if quick else (2_727, 27_270):
        data = contrast_media_trial(n).assign(days=np.random.default_rng(1).integers(1, 365, n))
        hazard = {"outcome": "days", "event": "nephropathy", "better": "higher"}
        cases = (
            {},
            {"covariates": ["ckd", "diabetes"]},
            {"scale": "hazard_ratio", **hazard},
            {"select": True},
        )
        cells = " | ".join(f"{timed(data, resamples=resamples, **case):.2f} s" for case in cases)
        print(f"| {n:,} | {cells} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    main(parser.parse_args().quick)
