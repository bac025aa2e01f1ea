"""What a call from R costs, beside the same call in Python.

    python -m benchmarks.bridge_speed [--quick]

The limit is 1.2 times Python's time plus 20 ms. Each figure is the best of several runs after
start-up, on one thread, with simulated data.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import pyitr
from benchmarks.harness import duration, print_table, run
from pyitr.rbridge._catalogue import r_literal

NUMBERS = [f"x{at}" for at in range(1, 9)]
COVARIATES = [*NUMBERS, "stage", "site"]
_COMPARED = {"treatment": "arm", "control": "placebo", "better": "higher"}
CALLS: dict[str, dict[str, Any]] = {
    "search_rules": {},
    "find_subgroup": _COMPARED | {"outcome": "y", "covariates": COVARIATES},
    "find_harm": _COMPARED
    | {"outcome": "good", "covariates": ["stage", "site"], "scale": "odds_ratio", "threshold": 1.2},
    "find_beneficiaries": _COMPARED | {"outcome": "good", "covariates": ["stage", "site"]},
    "segment_responders": {"response": "good", "covariates": COVARIATES, "schemes": "kfold_5"},
}
# Resampling a million patients takes minutes, which would only hide the bridge's cost.
_WHEN_LARGE = {"find_subgroup": {"resamples": 0}, "segment_responders": {"covariates": "x1"}}
_WARM_UP_ROWS = 500

_R_TIMER = """
library(pyitr, warn.conflicts = FALSE)
n <- {n}
file <- file("columns", "rb")
d <- data.frame(lapply(setNames(nm = {names}), function(name) readBin(file, "double", n)))
d$stage <- factor(d$stage, 0:2, c("I", "II", "III"))
d$site <- as.integer(d$site)
d$arm <- c("placebo", "drug")[d$arm + 1]
d$good <- d$good == 1
X <- d[{covariates}]
scores <- cbind(0, d$y)
best <- function(call) {{
  times <- NULL
  while (sum(times) < {seconds}) {{
    start <- Sys.time()
    value <- eval(call)
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }}
  cat(min(times), "\\n")
  invisible(value)
}}
"""


def columns(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.normal(size=n) for name in NUMBERS})
    for name, levels in {"stage": 3, "site": 2, "arm": 2, "good": 2}.items():
        table[name] = rng.integers(0, levels, n).astype(float)
    return table.assign(y=table["arm"] * np.sign(table["x1"]) + rng.normal(size=n))


def options(name: str, n: int) -> dict[str, Any]:
    return CALLS[name] | (_WHEN_LARGE.get(name, {}) if n > 10_000 else {}) | {"threads": 1}


def best(call: Any, seconds: float) -> tuple[float, Any]:
    times: list[float] = []
    while sum(times) < seconds:
        start = time.perf_counter()
        value = call()
        times.append(time.perf_counter() - start)
    return min(times), value


def in_python(table: pd.DataFrame, names: list[str], seconds: float) -> list[float]:
    data = table.assign(
        stage=pd.Categorical.from_codes(table["stage"].astype(int), ["I", "II", "III"]),
        site=table["site"].astype(int),
        arm=np.array(["placebo", "drug"], dtype=object)[table["arm"].astype(int)],
        good=table["good"] == 1,
    )
    scored = (data[COVARIATES], np.column_stack([np.zeros(len(data)), data["y"]]))
    times = []
    for name in names:
        tables = scored if name == "search_rules" else (data,)
        getattr(pyitr, name)(*(it[:_WARM_UP_ROWS] for it in tables), **options(name, len(data)))
        taken, fit = best(
            partial(getattr(pyitr, name), *tables, **options(name, len(data))), seconds
        )
        times += [taken, best(partial(fit.predict, data), seconds)[0]]
    return times


def in_r(table: pd.DataFrame, names: list[str], seconds: float) -> list[list[float]]:
    """Under rpy2, then under reticulate."""
    listed = {"names": r_literal(list(table)), "covariates": r_literal(COVARIATES)}
    script = _R_TIMER.format(n=len(table), seconds=seconds, **listed)
    for name in names:
        given = [f"{key} = {r_literal(value)}" for key, value in options(name, len(table)).items()]
        tables = ["X", "scores"] if name == "search_rules" else ["d"]
        heads = [f"head({it}, {_WARM_UP_ROWS})" for it in tables]
        script += f"invisible({name}({', '.join(heads + given)}))\n"
        script += f"fit <- best(quote({name}({', '.join(tables + given)})))\n"
        script += "best(quote(predict(fit, d)))\n"
    with TemporaryDirectory() as folder:
        table.to_numpy().T.tofile(Path(folder, "columns"))
        Path(folder, "time.R").write_text(script, encoding="utf-8")
        library = os.pathsep.join(filter(None, [folder, os.environ.get("R_LIBS")]))
        settings = os.environ | {"R_LIBS": library, "XDG_CACHE_HOME": folder}
        output = partial(subprocess.check_output, cwd=folder, env=settings, text=True)
        pyitr_r = [sys.executable, "-m", "pyitr", "r"]
        output([*pyitr_r, "--install"])
        return [list(map(float, output([*r, "time.R"]).split())) for r in (pyitr_r, ["Rscript"])]


def rows(n: int, names: list[str], seconds: float) -> Iterator[list[str]]:
    table = columns(n)
    labels = [label for name in names for label in (f"`{name}`", "its `predict`")]
    timings = (in_python(table, names, seconds), *in_r(table, names, seconds))
    for label, python, *hosts in zip(labels, *timings, strict=True):
        limit = 1.2 * python + 0.02
        yield [label, *(duration(it) + " (over)" * (it > limit) for it in (python, limit, *hosts))]


def main(quick: bool) -> None:
    names, seconds = (["search_rules"], 0.05) if quick else (list(CALLS), 1.0)
    header = ("Call", "Python", "Limit", "R by rpy2", "R by reticulate")
    for n in (1_000,) if quick else (1_000, 1_000_000):
        print_table(f"{n:,} patients", header, rows(n, names, seconds))


if __name__ == "__main__":
    run(main)
