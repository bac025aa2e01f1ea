"""Each kind of awkward table meets the same reading in every analysis."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr import InputError

N = 300
_rng = np.random.default_rng(0)
TRIAL = pd.DataFrame(
    {
        "USUBJID": [f"S{at}" for at in range(N)],
        "arm": _rng.integers(0, 2, N),
        "age": _rng.integers(30, 80, N),
        "sex": _rng.choice(["F", "M"], N),
        "ward": _rng.choice(["007", "012", "120"], N),
        "grade": pd.Categorical.from_codes(_rng.integers(0, 3, N), ["low", "mid", "high"], True),
        "days": _rng.exponential(100, N),
    }
)
_gains = (TRIAL.sex == "F") & (TRIAL.grade > "low") & (TRIAL.ward != "120")
_chance = 0.5 + np.where(_gains, 0.45, -0.35) * TRIAL.arm
TRIAL["y"] = np.where(_rng.random(N) < _chance, "Yes", "No")
TRIAL["status"] = _rng.choice(["relapse", "death", "censored"], N)

COVARIATES = ["age", "sex", "ward", "grade"]
ARMS = {"outcome": "y", "treatment": "arm", "better": "higher"}
SEARCH = {"covariates": COVARIATES, "nominal": "ward"}


def find_harm(data, **roles):
    scale = "hazard_ratio" if "event" in roles else "odds_ratio"
    return pyitr.find_harm(data, **ARMS | SEARCH | roles, scale=scale, threshold=0.5, resamples=200)


def evaluate_rule(data, **roles):
    rule = 'sex == F and grade > low and ward != "120"'
    return pyitr.evaluate_rule(data, rule, **ARMS | SEARCH | roles)


COMPARING = {
    "find_subgroup": partial(pyitr.find_subgroup, **ARMS, **SEARCH, depth=3, resamples=0),
    "evaluate_rule": evaluate_rule,
    "compare_subgroups": partial(pyitr.compare_subgroups, **ARMS, by=COVARIATES, nominal="ward"),
    "find_harm": find_harm,
}
ANALYSES = COMPARING | {
    "find_beneficiaries": partial(pyitr.find_beneficiaries, **ARMS, **SEARCH),
    "segment_responders": partial(pyitr.segment_responders, response="y", **SEARCH, resamples=0),
}
every_analysis = pytest.mark.parametrize("name", ANALYSES)
every_comparison = pytest.mark.parametrize("name", COMPARING)
every_prediction = pytest.mark.parametrize("name", sorted({*ANALYSES} - {"compare_subgroups"}))


def run(name, table, **roles):
    return ANALYSES[name](table, **{"positive": "Yes", "threads": 1} | roles)


@cache
def fitted(name):
    return run(name, TRIAL, labels={"y": "Remission"})


def words(result):
    return " ".join(result.summary().split())


@every_analysis
def test_a_level_that_is_not_placed_is_missing_and_the_summary_names_it(name):
    lost = np.arange(N) % 7 == 0
    named, blank = (
        run(name, TRIAL.assign(y=TRIAL.y.mask(lost, it)), negative="No") for it in ("Unknown", None)
    )
    stated = words(named).replace("), No as 0 (no), and Unknown as missing", "), and No as 0 (no)")
    assert stated == words(blank) != words(named)


@every_analysis
def test_the_summary_uses_the_label_and_states_the_coding(name):
    assert "Remission" in words(fitted(name))
    assert "Yes counts as 1 (yes), and No as 0 (no)" in words(fitted(name))


FIRST = np.arange(N) < 9
FAULTS = {
    "'USUBJID' repeats": pd.concat([TRIAL, TRIAL], ignore_index=True),
    "stacked imputations": TRIAL.assign(**{".imp": np.arange(N) % 5}),
    "code for a missing value": TRIAL.assign(age=TRIAL.age.mask(FIRST, 999)),
    "numbers written as text": TRIAL.assign(age=TRIAL.age.astype(str) + "%"),
    "dates or times": TRIAL.assign(age=pd.to_datetime(TRIAL.age, unit="D").astype(str)),
    "'Yes' or blank": TRIAL.assign(y=TRIAL.y.where(TRIAL.y == "Yes")),
    "does not occur": TRIAL.assign(y="Y"),
}


@every_analysis
@pytest.mark.parametrize("cause", FAULTS)
def test_a_column_with_two_readings_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        run(name, FAULTS[cause])


@every_comparison
def test_deaths_are_competing_events_or_are_refused(name):
    roles = {"outcome": "days", "event": "status", "positive": "relapse"}
    with pytest.raises(InputError, match="competing="):
        run(name, TRIAL, **roles)
    assert "death as a competing event" in words(run(name, TRIAL, **roles, competing="death"))


@every_comparison
def test_sites_that_were_assigned_whole_need_their_cluster(name):
    site = np.arange(N) // 10
    with pytest.raises(InputError, match="cluster="):
        run(name, TRIAL.assign(arm=site % 2, age=40 + site))


@every_prediction
def test_new_patients_get_the_same_answers_however_they_are_stored(name):
    stored = TRIAL.assign(
        age=TRIAL.age.astype(str),
        sex=pd.Categorical(TRIAL.sex, ["M", "F"]),
        ward=TRIAL.ward.astype(int),
        grade=TRIAL.grade.cat.reorder_categories(["high", "low", "mid"]),
    )
    expected = fitted(name).predict(TRIAL)
    assert len(expected.drop_duplicates()) > 1
    assert fitted(name).predict(stored).equals(expected)


@every_prediction
@pytest.mark.parametrize("recoding", [{"F": "Female", "M": "Male"}, {"F": "W", "M": "M"}])
@pytest.mark.parametrize("rows", [N, 1])
def test_a_recoded_level_is_refused_in_new_patients(name, recoding, rows):
    new = TRIAL.sort_values("sex").head(rows)
    with pytest.raises(InputError, match="Column 'sex'"):
        fitted(name).predict(new.assign(sex=new.sex.map(recoding)))
