"""Writes the fixtures of a saved format: every kind of result and design, from simulated data.

Run `python -m tests.releasing` once, in the commit that releases a format. It needs R, and
refuses a folder that exists: fixtures stand for files that users keep, and are never rewritten.
"""

import json
from contextlib import chdir
from functools import cache, partial

import numpy as np
import pandas as pd

import pyitr
from pyitr import rbridge
from pyitr._output.loading import to_text
from tests.kinds import KINDS, SAVED, analysis

# R reads the fixtures that Python wrote, and makes two results of its own, with per-patient fields.
R_SCRIPT = """
library(pyitr)
keep <- function(fit, name, patients) {
  predictions <- if (!is.null(patients)) predict(fit, patients)
  saveRDS(list(fit = fit, patients = patients, predictions = predictions), paste0(name, ".rds"),
          compress = "xz")
}
for (name in sub(".json", "", list.files(pattern = "json$"), fixed = TRUE)) {
  file <- paste0(name, ".patients.csv")
  keep(load_result(paste0(name, ".json")), name, if (file.exists(file)) read_trial(file))
}
trial <- read_trial("example:gbsg2")
fit <- find_subgroup(Surv(time, cens) ~ age + tgrade + progrec, trial, treatment = "horTh",
                     control = "no", better = "higher", resamples = 100)
keep(fit, "subgroup_made_in_r", head(trial, 12))
keep(fit$rule, "rule", head(trial, 12))
trial$good <- trial$time > 730
fit <- find_beneficiaries(trial, outcome = "good", covariates = c("age", "tgrade", "pnodes"),
                          better = "higher", treatment = "horTh", control = "no", relapse = "cens")
keep(fit, "beneficiaries_made_in_r", head(trial, 12))
"""


@cache
def trial():
    rng, n = np.random.default_rng(2), 320
    x, z = rng.normal(size=(2, n)).round(2)
    stage, site = rng.choice(["I", "II", "III"], n), rng.integers(32, size=n)
    arm, dose = rng.integers(2, size=n), rng.choice(["high", "low", "none"], n)
    y = (z + 1.5 * arm * np.sign(x) + rng.normal(size=n)).round(2)
    time, end = np.ceil(20 * rng.exponential(np.exp(y / 3))), rng.integers(10, 60, n)
    ended = time <= end
    return pd.DataFrame(
        {
            "patient": np.arange(n),
            "x": x,
            "z": np.where(rng.random(n) < 0.05, np.nan, z),
            "stage": stage,
            "sex": rng.choice(["F", "M"], n),
            "clinic": [f"c{at}" for at in site],
            "weight": rng.uniform(0.5, 2, n).round(1),
            "arm": arm,
            "dose": dose,
            "clinic_arm": site % 2,
            "chosen": 1 * (rng.logistic(size=n) < 2.5 * z),
            "y": y,
            "y_with_gaps": np.where((arm == 1) & (rng.logistic(size=n) < -2 * z - 1), np.nan, y),
            "bad": 1 * (y < -0.5),
            "grade": pd.Categorical(np.digitize(y, [-1, 0, 1]), ordered=True),
            "time": np.minimum(time, end),
            "died": 1 * ended,
            "cause": np.where(ended, rng.choice(["relapse", "death"], n), "none"),
            "attacks": rng.poisson(np.minimum(time, end) / 10),
        }
    )


TIME = {"outcome": "time", "event": "died"}
BAD = {"outcome": "bad", "better": "lower"}
DESIGNS = {
    "mean": {},
    "odds_ratio": BAD,
    "risk_ratio": BAD | {"scale": "risk_ratio"},
    "risk_difference": BAD | {"scale": "risk_difference"},
    "ordered": {"outcome": "grade"},
    "rate_ratio": {"outcome": "attacks", "exposure": "time", "better": "lower"},
    "hazard_ratio": TIME,
    "restricted_mean": TIME | {"scale": "restricted_mean_difference", "horizon": 30},
    "competing": {"outcome": "time", "event": "cause", "positive": "relapse", "competing": "death"},
    "doses": {"treatment": "dose", "control": "none"},
    "strata": BAD | {"strata": "sex", "adjust": "z"},
    "sites": BAD | {"strata": "clinic"},
    "clusters": {"treatment": "clinic_arm", "cluster": "clinic"},
    "weights": TIME | {"weights": "weight"},
    "drop_out": {"outcome": "y_with_gaps"},
    "observational": BAD | {"treatment": "chosen"},
}
ROLES = {"outcome": "y", "treatment": "arm", "better": "higher"}
COVARIATES = ["x", "z", "stage"]


def subgroup(**design):
    options = ROLES | {"covariates": COVARIATES, "resamples": 100, "top": 3}
    return pyitr.find_subgroup(trial(), **options | design)


def evaluation(data=None, **design):
    rule = 'if x > 0 then "high" else "none"' if design.get("treatment") == "dose" else "x > 0"
    data = trial() if data is None else data
    return pyitr.evaluate_rule(data, rule, **ROLES | {"covariates": COVARIATES} | design)


def forest(**design):
    return pyitr.compare_subgroups(trial(), by=["stage", "z", "x > 0"], **ROLES | design)


def harm(**design):
    is_ratio = design.get("outcome", "y")[0] != "y" and "difference" not in design.get("scale", "")
    options = {"covariates": ["x", "stage"], "threshold": 1.5 if is_ratio else 0.1, "resamples": 40}
    return pyitr.find_harm(trial(), **ROLES | options | design)


def counts():
    groups = trial().groupby(["arm", "sex"], as_index=False)
    return pyitr.find_harm(
        groups.agg(bad=("bad", "sum"), patients=("bad", "size")),
        **ROLES | BAD,
        totals="patients",
        covariates="sex",
        threshold=1.5,
        resamples=40,
    )


def screen(**design):
    data, rng = trial(), np.random.default_rng(3)
    had = rng.random((6, len(data))) < np.array([[0.2], [0.1], [0.1], [0.05], [0.02], [0.01]])
    had[1] |= (data["arm"] == 1) & (data["sex"] == "F") & (data["x"] > 0)
    term, patient = np.nonzero(had)
    events = pd.DataFrame({"patient": patient, "term": term + 1, "organ": term // 3 + 1})
    options = {"id": "patient", "term": "term", "group": "organ", "treatment": "arm"}
    return pyitr.screen_harms(data, events, resamples=200, **options | design)


def search():
    data = trial()
    scores = pd.DataFrame({"control": 0.0, "drug": data["y"] * (4 * data["arm"] - 2)})
    return pyitr.search_rules(data[COVARIATES], scores, resamples=100, importance=0.01)


def saved_again(name):
    """A file of the first release, which a later one has opened and saved."""
    return pd.read_csv(SAVED / f"{name}.patients.csv"), pyitr.load(SAVED / f"{name}.json")


ANALYSES = {
    **{
        f"{make.__name__}_{name}": partial(make, **design)
        for make in (subgroup, evaluation, forest, harm)
        for name, design in DESIGNS.items()
        if (make, name) != (harm, "restricted_mean")
    },
    "forest_overall": lambda: pyitr.compare_subgroups(
        trial(), covariates=COVARIATES, **ROLES | {"treatment": "chosen", "outcome": "y_with_gaps"}
    ),
    "forest_rare_level": lambda: pyitr.compare_subgroups(
        trial().assign(sex=lambda it: it.sex.mask(it.patient < 5, "U")), by="sex", **ROLES
    ),
    "evaluation_declared": lambda: pyitr.evaluate_rule(
        trial(), 'stage != "I" and x > 0', na={"stage": "III"}, **ROLES
    ),
    "subgroup_untested": partial(subgroup, resamples=0),
    "subgroup_average_margin": partial(subgroup, margin="average"),
    "subgroup_stated_propensity": partial(subgroup, propensity=0.5, depth="auto"),
    "evaluation_enriched": lambda: evaluation(trial().query("x > 0")),
    "plan_mean": lambda: pyitr.plan_trial(subgroup()),
    "plan_hazard_ratio": lambda: pyitr.plan_trial(subgroup(**TIME), effect=0.7),
    "search_tested": search,
    "harm_counts": counts,
    "harm_selected": partial(harm, **BAD, select=True, covariates=COVARIATES),
    "harm_mean_ratio": partial(harm, outcome="time", scale="mean_ratio"),
    "harm_single_arm_risk": partial(harm, **BAD, treatment=None, threshold=0.3),
    "harm_single_arm_mean": partial(harm, treatment=None, better="lower"),
    "screen": partial(screen, covariates=["sex", "x"]),
    "screen_risk_ratio": partial(screen, scale="risk_ratio", strata="stage"),
    "screen_risk_difference": partial(screen, scale="risk_difference", weights="weight"),
    "screen_exposure": partial(screen, exposure="time"),
    "screen_clusters": partial(screen, treatment="clinic_arm", cluster="clinic"),
    "screen_doses": partial(screen, treatment="dose", control="none"),
}
SAVED_AGAIN = ("subgroup", "evaluation_survival", "harm", "beneficiaries", "responder_evaluation")


def results():
    """Each fixture's name, patients and result."""
    for kind in KINDS:
        yield kind, *analysis(kind)
    for name, make in ANALYSES.items():
        yield name, trial()[[*COVARIATES, "sex"]], make()
    for name in SAVED_AGAIN:
        yield f"{name}_from_format_1", *saved_again(name)


def write():
    folder = SAVED / f"format_{json.loads(to_text(search()))['format_version']}"
    folder.mkdir()
    for name, data, result in results():
        result.save(folder / f"{name}.json")
        if hasattr(result, "predict"):
            patients = data.sample(12, random_state=0)
            patients.to_csv(folder / f"{name}.patients.csv", index=False)
            result.predict(patients).to_csv(folder / f"{name}.predictions.csv", index=False)
    with chdir(folder):
        rbridge.run(R_SCRIPT)


if __name__ == "__main__":
    write()
