"""A simulated trial with every kind of outcome and design, and a way to ask R about it."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pyitr._data.patients import read_patients
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles
from pyitr._stats.scales import Sample, choose_scale

OUTCOMES = {
    "time": OutcomeRoles("time", event="dead"),
    "competing": OutcomeRoles("time", event="cause", competing=2),
    "binary": OutcomeRoles("binary"),
    "count": OutcomeRoles("count", exposure="years"),
    "grade": OutcomeRoles("grade"),
    "score": OutcomeRoles("score"),
}


def simulate(n=600, arms=3, seed=1):
    """Times are whole numbers, so that many are tied."""
    rng = np.random.default_rng(seed)
    arm, x, region = rng.integers(arms, size=n), rng.normal(size=n), rng.integers(4, size=n)
    risk = 0.8 * x + 0.3 * region - 0.4 * (arm > 0) - 0.5
    first, rival = rng.exponential(20 * np.exp(-risk)), rng.exponential(60, n)
    end = rng.uniform(5, 70, n)
    cause = np.argmin([end, first, rival], axis=0)
    years = rng.uniform(0.5, 3, n)
    return pd.DataFrame(
        {
            "arm": arm,
            "x": x,
            "region": region,
            "site": np.arange(n) // 10,
            "group": rng.integers(3, size=n),
            "weight": rng.uniform(0.3, 3, n),
            "time": np.ceil(np.min([end, first, rival], axis=0)),
            "cause": cause,
            "dead": (cause == 1).astype(int),
            "binary": rng.binomial(1, expit(risk)),
            "years": years,
            "count": rng.poisson(years * np.exp(risk) * rng.gamma(1, 1, n)),
            "grade": np.digitize(risk + rng.logistic(size=n), [-2, -1, 0, 1.5]),
            "score": risk + rng.normal(size=n),
        }
    )


def prepare(data, outcome, scale=None, horizon=None, adjust=(), **design):
    roles = Roles(
        outcome=OUTCOMES.get(outcome) or outcome,
        treatment="arm",
        control=0,
        adjust=adjust,
        design=DesignRoles(**design),
    )
    patients = read_patients(data, roles)
    return choose_scale(scale, patients.outcome, horizon, patients.arms), Sample.of(patients)


def ask_r(folder, tables, preamble, expressions):
    """The numbers that each expression gives, by name, from one run of R."""
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    lines = []
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
        lines.append(f'{name} <- read.csv("{name}.csv", na.strings = "")')
    lines += [preamble, *(f'cat(sprintf("%.15g", {it}), "\\n")' for it in expressions.values())]
    (folder / "ask.R").write_text("\n".join(lines), encoding="utf-8")
    done = subprocess.run(["Rscript", "ask.R"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = done.stdout.replace("NA", "nan").splitlines()
    return {name: np.array(row.split(), float) for name, row in zip(expressions, rows, strict=True)}
