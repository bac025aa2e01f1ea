"""Times `find_harm` against a statsmodels bootstrap, and as trials grow."""

import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm

from benchmarks.harness import duration, print_table, ratio, run
from benchmarks.instruction_sets import headings, on_each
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
CASES: dict[str, dict[str, Any]] = {
    "5 continuous": {},
    "2 binary": {"covariates": ["ckd", "diabetes"]},
    "hazard ratio": {
        "scale": "hazard_ratio",
        "outcome": "days",
        "event": "nephropathy",
        "better": "higher",
    },
    "select": {"select": True},
}
BINOMIAL = sm.families.Binomial()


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


def growth(n: int, resamples: int) -> list[str]:
    data = contrast_media_trial(n).assign(days=np.random.default_rng(1).integers(1, 365, n))
    seconds = (timed(data, resamples=resamples, **case) for case in CASES.values())
    return [f"{n:,}", *map(duration, seconds)]


def main(quick: bool = False) -> None:
    data, resamples = contrast_media_trial(), 50 if quick else 2000
    ours = on_each(timed, data, 2 if quick else 5, resamples=resamples)
    loops = {
        "GLM": statsmodels_loop(data, resamples, lambda y, x: sm.GLM(y, x, BINOMIAL).fit()),
        "Logit": statsmodels_loop(data, resamples, lambda y, x: sm.Logit(y, x).fit(disp=0)),
    }
    print_table(
        f"{resamples:,} resamples, {len(data):,} patients, 5 continuous covariates, one thread",
        ["loop", "statsmodels", *headings("ratio")],
        (
            [name, duration(loop), *(c for t in ours for c in (duration(t), ratio(loop, t)))]
            for name, loop in loops.items()
        ),
    )
    print_table(
        "As trials grow",
        ["patients", *CASES],
        (growth(n, resamples) for n in ((500,) if quick else (2_727, 27_270))),
    )


if __name__ == "__main__":
    run(main)
