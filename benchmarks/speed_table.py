"""Every public function and design through Python, R and the shell, and how its cost grows.

Python and R are timed after start-up, from tables in memory. The shell is timed as a whole process,
so it includes loading the libraries and reading CSV files. The data are simulated.
"""

import ctypes
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import pyitr
from benchmarks.harness import duration, median_seconds, print_table, run
from benchmarks.peers import SimulatedTrial
from pyitr._interface.entries import ENTRIES
from pyitr.rbridge._catalogue import r_literal
from pyitr.simulate import lung_scans, lung_trials

NUMBERS = [f"x{at}" for at in range(10)]
SITES = [f"site{at}" for at in range(10)]
PYITR = [sys.executable, "-m", "pyitr"]
_BUDGET = 0.2
"""Seconds for which a quick call is repeated."""
_R_TIMER = f"""
for (line in readLines("calls.txt")) {{
  parts <- as.list(str2lang(line))
  call <- as.call(c(parts[1], lapply(parts[-1], eval))) # Reads the files before the clock starts.
  times <- NULL
  while (sum(times) < {_BUDGET}) {{
    start <- Sys.time()
    eval(call)
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }}
  cat(median(times), "")
}}
"""


@cache
def trial(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.lognormal(size=(n, 10)).round(2), columns=NUMBERS)
    table = table.mask(rng.random(table.shape) < 0.02)
    for at, name in enumerate(SITES):
        table[name] = rng.choice(list("abcdefgh"[: 3 + at % 6]), n)
    arm, dose, time = rng.integers(2, size=n), rng.integers(5, size=n), rng.exponential(size=n)
    y = 0.3 * arm * np.sign(table["x0"].fillna(0) - 1) + rng.normal(size=n)
    events = {name: 1 * (rng.random(n) < 0.4) for name in ("bad", "relapse", "died")}
    clinic = rng.integers(n // 20, size=n)
    return table.assign(
        arm=arm,
        dose=dose,
        y=y.round(3),
        time=time.round(3) + 0.001,
        **events,
        patient=np.arange(n),
        clinic=clinic,
        clinic_arm=clinic % 2,
        weight=rng.uniform(0.5, 2, n).round(2),
        cause=rng.choice(["none", "relapse", "death"], n),
        attacks=rng.poisson(2 * time),
        chosen=1 * (rng.logistic(size=n) < np.log(table["x1"].fillna(1) + 0.1)),
    )


def adverse_events(n: int) -> pd.DataFrame:
    """Three a patient, of 300 terms that run from common to rare."""
    rng = np.random.default_rng(1)
    chances = 1 / np.arange(1, 301)
    terms = pd.Series(rng.choice(300, 3 * n, p=chances / chances.sum()))
    names = {"term": "term " + terms.astype(str), "organ": "organ " + (terms % 20).astype(str)}
    return pd.DataFrame({"patient": rng.integers(n, size=3 * n), **names})


def covariates(n: int) -> pd.DataFrame:
    return SimulatedTrial.draw(n, 30, seed=1).covariates


def scores(n: int) -> pd.DataFrame:
    return pd.DataFrame(SimulatedTrial.draw(n, 30, seed=1).scores, columns=["a", "b"])


def scanned(n: int) -> pd.DataFrame:
    return lung_trials(n, trials=1)


def scans(n: int) -> pd.DataFrame:
    return lung_scans(n, trials=1)


@dataclass(frozen=True)
class Call:
    function: str
    options: dict[str, Any] = field(default_factory=dict)
    inputs: tuple["Callable[[int], pd.DataFrame] | Call", ...] = (trial,)
    """Each makes a table of so many patients, or a result from one."""
    largest: bool = False
    """Whether Python is also timed on the largest table."""

    def vary(self, **options: Any) -> "Call":
        return replace(self, options=self.options | options, largest=False)

    def in_python(self, n: int, folder: Path) -> Callable[[], Any]:
        if self.function == "read_trial":
            return partial(pyitr.read_trial, *self.files(n, folder), **self.options)
        inputs = [
            it.in_python(n, folder)() if isinstance(it, Call) else it(n) for it in self.inputs
        ]
        return partial(self._entry().resolve(), *inputs, **self.options)

    def in_r(self, n: int, folder: Path) -> str:
        def read(file: Path) -> str:
            reader = "load_result" if file.suffix == ".json" else "read_trial"
            return f'"{file.name}"' if self.function == "read_trial" else f'{reader}("{file.name}")'

        options = (f"{key} = {r_literal(value)}" for key, value in self.options.items())
        arguments = ", ".join([*map(read, self.files(n, folder)), *options])
        return f"{self.function.rpartition('.')[2]}({arguments})"

    def shell_seconds(self, n: int, folder: Path) -> float | None:
        if (command := self._entry().command) is None:
            return None
        words = [*PYITR, command.name, *map(str, self.files(n, folder))]
        for key, value in self.options.items():
            words.append(f"--{key.replace('_', '-')}")
            words += [json.dumps(value) if isinstance(value, list) else str(value)]
        return median_seconds(partial(subprocess.check_output, words), 0.01)

    def files(self, n: int, folder: Path) -> list[Path]:
        files = []
        for maker in self.inputs:
            name = f"{maker.function}.json" if isinstance(maker, Call) else f"{maker.__name__}.csv"
            files.append(file := folder / f"{n}-{name}")
            if file.exists():
                continue
            if isinstance(maker, Call):
                maker.in_python(n, folder)().save(file)
            else:
                maker(n).to_csv(file, index=False)
        return files

    def _entry(self) -> Any:
        return next(entry for entry in ENTRIES if entry.name == self.function)


_ARMS = {"outcome": "y", "treatment": "arm", "better": "higher"}
_BAD = _ARMS | {"outcome": "bad", "better": "lower", "covariates": NUMBERS}
_TIME = {"outcome": "time", "event": "died"}
_SEARCH = Call("search_rules", {"depth": 3}, (covariates, scores), largest=True)
_FIND = Call("find_subgroup", _ARMS | {"covariates": NUMBERS}, largest=True)
_EVALUATE = Call("evaluate_rule", _FIND.options | {"rule": "x0 > 1"}, largest=True)
_FOREST = Call("compare_subgroups", _ARMS | _TIME | {"by": SITES[:4]}, largest=True)
_HARM = Call("find_harm", _BAD | {"scale": "odds_ratio", "threshold": 1.5})
_SCREEN = Call(
    "screen_harms",
    {"id": "patient", "treatment": "arm", "control": 0, "term": "term", "group": "organ"},
    (trial, adverse_events),
    largest=True,
)
_RESPONDERS = Call(
    "segment_responders",
    {"response": "response", "positive": ["CR", "PR"], "covariates": ["age", "sex", "smoking"]}
    | {"sizes": ["baseline", "size_1", "size_2"]},
    (scanned,),
    largest=True,
)
CALLS = {
    "`search_rules`, depth 3, 30 covariates": _SEARCH,
    "... depth 2, 1,000 resamples": _SEARCH.vary(depth=2, resamples=1000),
    "`find_subgroup`, 10 covariates": _FIND,
    "... depth 3": _FIND.vary(depth=3),
    "... tree": _FIND.vary(shape="tree"),
    "... nominal, of 3 to 8 levels": _FIND.vary(covariates=SITES),
    '... `cuts="all"`, 3 covariates': _FIND.vary(cuts="all", covariates=NUMBERS[:3]),
    "... five arms": _FIND.vary(treatment="dose", control=0),
    "... odds ratio": _FIND.vary(**_BAD),
    "... hazard ratio": replace(_FIND.vary(**_TIME), largest=True),
    "... rate ratio": _FIND.vary(outcome="attacks", exposure="time", better="lower"),
    "... competing risks": _FIND.vary(
        outcome="time", event="cause", positive="relapse", competing="death"
    ),
    "... strata": _FIND.vary(strata=SITES[:2]),
    "... clusters of 20": _FIND.vary(treatment="clinic_arm", cluster="clinic"),
    "... sampling weights": _FIND.vary(weights="weight"),
    "... observational": _FIND.vary(treatment="chosen"),
    "`evaluate_rule`": _EVALUATE,
    "`compare_subgroups`, 18 hazard ratios": _FOREST,
    "`plan_trial`": Call("plan_trial", {}, (_FIND,)),
    "`find_harm`, 2 categories": replace(_HARM.vary(covariates=SITES[:2]), largest=True),
    "... 5 numbers": _HARM.vary(covariates=NUMBERS[:5]),
    "`screen_harms`, 300 terms": _SCREEN,
    "... and 2 covariates": _SCREEN.vary(covariates=SITES[:2]),
    "`find_beneficiaries`, 10 covariates": Call(
        "find_beneficiaries", _BAD | {"relapse": "relapse"}, largest=True
    ),
    "`segment_responders`": _RESPONDERS,
    "`tumor_sizes`, 18 rows a patient": Call(
        "tumor_sizes",
        {"id": "patient", "time": "week", "size": "diameter", "lesion": "lesion"},
        (scans,),
        largest=True,
    ),
    "`read_trial`, CSV of 34 columns": Call("read_trial", largest=True),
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
    return seconds if seconds > _BUDGET else median_seconds(call, _BUDGET), memory


def r_seconds(calls: list[Call], n: int, folder: Path) -> list[float]:
    """All in one session, after one call that loads the libraries."""
    lines = (call.in_r(n, folder) for call in [calls[0], *calls])
    (folder / "calls.txt").write_text("\n".join([*lines, ""]), encoding="utf-8")
    (folder / "timer.R").write_text(_R_TIMER, encoding="utf-8")
    printed = subprocess.check_output([*PYITR, "r", "timer.R"], cwd=folder)
    return list(map(float, printed.split()))[1:]


def rows(calls: dict[str, Call], sizes: tuple[int, int, int], folder: Path) -> Iterator[list[str]]:
    small, large, largest = sizes
    in_r = {n: r_seconds(list(calls.values()), n, folder) for n in (small, large)}
    for at, (label, call) in enumerate(calls.items()):
        call.in_python(small, folder)()
        cells = []
        for n in (small, large):
            seconds, memory = time_and_memory(call.in_python(n, folder))
            shell = call.shell_seconds(n, folder)
            cells += [duration(seconds), duration(in_r[n][at]), duration(shell) if shell else "-"]
        if call.largest:
            longest, most = time_and_memory(call.in_python(largest, folder))
            cells += [
                duration(longest),
                f"{longest / seconds:.1f}",
                f"{memory:,.0f} to {most:,.0f}",
            ]
        else:
            cells += ["-", "-", f"{memory:,.0f}"]
        yield [label, *cells]


def main(quick: bool) -> None:
    sizes = small, large, largest = (200, 400, 4000) if quick else (1000, 10_000, 100_000)
    ways = [f"{way}, {n:,}" for n in (small, large) for way in ("Python", "R", "Shell")]
    calls = {"`evaluate_rule`": _EVALUATE} if quick else CALLS
    with TemporaryDirectory() as folder:
        print_table(
            f"By number of patients. The last two columns compare {largest:,} with {large:,}",
            ["Call", *ways, f"Python, {largest:,}", "Time ratio", "Peak MB"],
            rows(calls, sizes, Path(folder)),
        )


if __name__ == "__main__":
    run(main)
