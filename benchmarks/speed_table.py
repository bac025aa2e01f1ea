"""Every public function through Python, R and the command line, and how its cost grows.

Python and R are timed after start-up, from a table in memory. The command line is timed as a whole
process, so it includes loading the libraries and reading a CSV file. The data are simulated.
"""

import ctypes
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import pyitr
from benchmarks.harness import duration, median_seconds, print_table, run
from benchmarks.peers import SimulatedTrial
from pyitr._interface.entries import COMMANDS
from pyitr.rbridge.catalogue import r_literal
from pyitr.simulate import lung_scans, lung_trials

NUMBERS = [f"x{at}" for at in range(10)]
SITES = [f"site{at}" for at in range(10)]
PYITR = [sys.executable, "-m", "pyitr"]
_R_TIMER = """
d <- read_trial("{file}")
times <- NULL
while (sum(times) < 1) {{
  start <- Sys.time()
  {call}
  times <- c(times, as.double(Sys.time() - start, units = "secs"))
}}
cat(median(times))
"""


def trial(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.lognormal(size=(n, 10)).round(2), columns=NUMBERS)
    table = table.mask(rng.random(table.shape) < 0.02)
    for at, name in enumerate(SITES):
        table[name] = rng.choice(list("abcdefgh"[: 3 + at % 6]), n)
    arm, dose, time = rng.integers(2, size=n), rng.integers(5, size=n), rng.exponential(size=n)
    y = 0.3 * arm * np.sign(table["x0"].fillna(0) - 1) + rng.normal(size=n)
    events = {name: 1 * (rng.random(n) < 0.4) for name in ("bad", "relapse", "died")}
    return table.assign(arm=arm, dose=dose, y=y.round(3), time=time.round(3), **events)


@dataclass(frozen=True)
class Call:
    function: str
    options: dict[str, Any] = field(default_factory=dict)
    table: Callable[[int], pd.DataFrame] = trial

    def in_python(self, data: pd.DataFrame, file: Path) -> Callable[[], object]:
        tables: tuple[Any, ...] = (file,) if self.function == "read_trial" else (data,)
        if self.function == "search_rules":
            tables = (data.iloc[:, 2:], data.iloc[:, :2])
        return partial(getattr(pyitr, self.function), *tables, **self.options)

    def r_seconds(self, file: Path) -> float:
        tables = {"read_trial": f'"{file.name}"', "search_rules": "d[-(1:2)], d[1:2]"}
        given = (f"{key} = {r_literal(value)}" for key, value in self.options.items())
        call = f"{self.function}({', '.join([tables.get(self.function, 'd'), *given])})"
        script = file.with_suffix(".R")
        script.write_text(_R_TIMER.format(file=file.name, call=call), encoding="utf-8")
        return float(subprocess.check_output([*PYITR, "r", script], cwd=file.parent))

    def shell_seconds(self, file: Path) -> float | None:
        names = [name for name, (entry, _) in COMMANDS.items() if entry.name == self.function]
        if not names:
            return None
        words = [*PYITR, names[0], str(file)]
        for key, value in self.options.items():
            words.append(f"--{key.replace('_', '-')}")
            words += [",".join(map(str, np.atleast_1d(value)))] * (value is not True)
        return median_seconds(partial(subprocess.check_output, words), 0.01)


def scored(n: int) -> pd.DataFrame:
    simulated = SimulatedTrial.draw(n, 30, seed=1)
    return pd.DataFrame(simulated.scores, columns=["a", "b"]).join(simulated.covariates)


_ROLES = {"outcome": "y", "treatment": "arm", "better": "higher", "covariates": NUMBERS}
_BAD = _ROLES | {"outcome": "bad", "better": "lower"}
_HARM = _BAD | {"scale": "odds_ratio", "threshold": 1.5}
CALLS = {
    "`search_rules`, depth 3, 30 covariates": Call("search_rules", {"depth": 3}, scored),
    "`find_subgroup`, 10 covariates": Call("find_subgroup", _ROLES),
    "... depth 3": Call("find_subgroup", _ROLES | {"depth": 3}),
    "... nominal, of 3 to 8 levels": Call("find_subgroup", _ROLES | {"covariates": SITES}),
    "... five arms": Call("find_subgroup", _ROLES | {"treatment": "dose", "control": 0}),
    '... `cuts="all"`, 3 covariates': Call(
        "find_subgroup", _ROLES | {"cuts": "all", "covariates": NUMBERS[:3]}
    ),
    "... survival": Call(
        "find_subgroup", _ROLES | {"outcome": "time", "event": "died", "horizon": 2}
    ),
    "... tree": Call("find_subgroup", _ROLES | {"shape": "tree"}),
    "`evaluate_rule`": Call("evaluate_rule", _ROLES | {"rule": "x0 > 1"}),
    "`find_harm`, 2 categories": Call("find_harm", _HARM | {"covariates": SITES[:2]}),
    "... 5 numbers": Call("find_harm", _HARM | {"covariates": NUMBERS[:5]}),
    "`find_beneficiaries`, 10 covariates": Call(
        "find_beneficiaries", _BAD | {"relapse": "relapse"}
    ),
    "`segment_responders`": Call(
        "segment_responders",
        {"response": "response", "positive": ["CR", "PR"], "covariates": ["age", "sex", "smoking"]}
        | {"sizes": ["baseline", "size_1", "size_2"]},
        partial(lung_trials, trials=1),
    ),
    "`tumor_sizes`, 18 rows a patient": Call(
        "tumor_sizes",
        {"id": "patient", "time": "week", "size": "diameter", "lesion": "lesion"},
        partial(lung_scans, trials=1),
    ),
    "`read_trial`, CSV of 27 columns": Call("read_trial"),
}


def time_and_memory(call: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the megabytes by which the call raises the resident peak. For Linux."""

    def megabytes(key: str) -> float:
        return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = megabytes("VmRSS"), time.perf_counter()
    call()
    seconds, memory = time.perf_counter() - start, megabytes("VmHWM") - before
    return seconds if seconds > 1 else median_seconds(call, 0.5), memory


def rows(calls: dict[str, Call], small: int, large: int, folder: Path) -> Iterator[list[str]]:
    for label, call in calls.items():
        cells, costs = [], []
        for n in (small, large // 10, large):
            data, file = call.table(n), folder / "trial.csv"
            data.to_csv(file, index=False)
            if n == small:
                call.in_python(data, file)()
            costs.append(time_and_memory(call.in_python(data, file)))
            if len(costs) != 2:
                shell = call.shell_seconds(file)
                cells += [
                    duration(costs[-1][0]),
                    duration(call.r_seconds(file)),
                    duration(shell) if shell else "-",
                ]
        (time_before, memory_before), (seconds, memory) = costs[1:]
        yield [
            label,
            *cells,
            f"{seconds / time_before:.1f}",
            f"{memory_before:,.0f} to {memory:,.0f}",
        ]


def main(quick: bool) -> None:
    small, large = (200, 2000) if quick else (1000, 100_000)
    ways = [f"{way}, {n:,}" for n in (small, large) for way in ("Python", "R", "Shell")]
    calls = {label: CALLS[label] for label in ["`evaluate_rule`"]} if quick else CALLS
    with TemporaryDirectory() as folder:
        print_table(
            f"By number of patients. The last columns compare {large:,} with {large // 10:,}",
            ["Call", *ways, "Time ratio", "Peak MB"],
            rows(calls, small, large, Path(folder)),
        )


if __name__ == "__main__":
    run(main)
