"""R and Python agree on every scale and design, and on the functions that apply no rule."""

import numpy as np
import pandas as pd
import pytest

import pyitr
from tests.rbridge.analyses import TABLES, as_in_r, gbsg2
from tests.rbridge.session import RError, assert_same, r_arguments

ARMS = {"treatment": "horTh", "control": "no", "better": "higher"}
TIME = {"outcome": "time", "event": "cens"}
DESIGNS = {
    "strata": TIME | {"strata": ["menostat", "tgrade"]},
    "clusters": {"outcome": "good", "cluster": "ward", "treatment": "ward_arm"},
    "weights": {"outcome": "good", "weights": "w", "scale": "risk_ratio"},
    "competing risks": TIME | {"event": "cause", "positive": "relapse", "competing": "death"},
    "rates": {"outcome": "visits", "exposure": "time", "better": "lower"},
    "ordered": {"outcome": "tgrade", "better": "lower"},
    "restricted mean": TIME | {"scale": "restricted_mean_difference", "horizon": 1500},
    "labels": TIME | {"labels": {"age": "Âge, ans", "time": "Survie"}},
}
OWN = {
    "find_subgroup": {"covariates": ["age", "progrec"], "resamples": 50},
    "evaluate_rule": {"rule": 'if progrec > 20 then "yes" else "no"'},
    "compare_subgroups": {"by": ["menostat", "age > 60"]},
}


def trial():
    data, rng = gbsg2(), np.random.default_rng(0)
    ward = data.index % 60
    cause = np.where(data["cens"], rng.choice(["relapse", "death"], len(data)), "censored")
    added = {"ward": ward, "ward_arm": np.where(ward % 2, "yes", "no"), "cause": cause}
    added |= {"w": rng.uniform(1, 3, len(data)), "visits": rng.poisson(data["time"] / 500)}
    return as_in_r(data.assign(**added))


@pytest.fixture(scope="module")
def session(r):
    r("designs <- d; NULL", d=trial())
    return r


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("function", OWN)
def test_each_design(session, function, design):
    arguments = ARMS | DESIGNS[design] | OWN[function]
    expected = getattr(pyitr, function)(trial(), **arguments)
    assert_same(expected, session(f"fit <- {function}(designs, {r_arguments(arguments)})"))
    assert session("format(fit)").values == [expected.summary()]


@pytest.mark.parametrize("design", ["strata", "clusters", "weights", "competing risks"])
def test_harm_under_each_design(session, design):
    arguments = ARMS | DESIGNS[design] | {"covariates": "menostat", "threshold": 1.2}
    arguments |= {"scale": "hazard_ratio" if "event" in arguments else "odds_ratio"}
    expected = pyitr.find_harm(trial(), **arguments, resamples=100)
    assert_same(expected, session(f"find_harm(designs, {r_arguments(arguments)}, resamples = 100)"))


def assert_gives_tables_and_no_predictions(r):
    r(TABLES)
    for call in ("predict(fit, mtcars)", "augment(fit, mtcars)"):
        with pytest.raises(RError, match="no rule or score to apply"):
            r(call)


@pytest.mark.parametrize(
    ("in_r", "by"),
    [
        ("Surv(time, cens) ~ menostat + tgrade", ["menostat", "tgrade"]),
        (
            "Surv(time, cens) ~ 1, by = list(age = 50, pnodes = c(3, 9))",
            {"age": [50], "pnodes": [3, 9]},
        ),
        ("Surv(time, cens) ~ 1, by = c(age = 50)", {"age": [50]}),
        ("Surv(time, cens) ~ 1, by = ~ menostat", "menostat"),
        (
            "Surv(time, cens) ~ tgrade, by = list(age = 50, 'pnodes > 3')",
            ["tgrade", {"age": [50]}, "pnodes > 3"],
        ),
    ],
)
def test_a_forest(session, in_r, by):
    expected = pyitr.compare_subgroups(trial(), **ARMS, **TIME, by=by)
    found = session(f"fit <- compare_subgroups({in_r}, data = designs, {r_arguments(ARMS)})")
    assert_same(expected.table, found["table"])
    assert_gives_tables_and_no_predictions(session)


def test_a_forest_equals_coxph(session, require_r_packages):
    require_r_packages("survival")
    code = f"""
    fit <- compare_subgroups(Surv(time, cens) ~ I(age > median(age)), designs, {r_arguments(ARMS)})
    older <- subset(designs, age > median(age))
    cox <- survival::coxph(survival::Surv(time, cens) ~ I(horTh == "yes"), older)
    c(confint(fit)[3, ], exp(confint(cox)))
    """
    limits = session(code).values
    assert limits[:2] == pytest.approx(limits[2:], rel=1e-6)


def test_a_plan_and_the_refusal_of_the_very_same_data(r):
    data = pyitr.simulate.randomized_trial(400, theta=2)
    roles = {"outcome": "outcome", "treatment": "treatment", "better": "higher"}
    found = pyitr.find_subgroup(data, **roles, covariates=["x1", "x2"], resamples=100)
    call = f"find_subgroup(d, {r_arguments(roles)}, covariates = c('x1', 'x2'), resamples = 100)"
    expected = pyitr.plan_trial(found, power=0.8, ratio=2)
    assert_same(expected, r(f"fit <- plan_trial(found <- {call}, power = 0.8, ratio = 2)", d=data))
    assert_gives_tables_and_no_predictions(r)
    with pytest.raises(RError, match="the very data"):
        r(f"evaluate_rule(d, found, {r_arguments(roles)})")


def test_a_screen_reads_the_flag_that_the_call_does_not_name(r):
    patients, events = pyitr.simulate.safety_database(300, terms=20)
    events["TRTEMFL"] = np.where(events.index % 4, "Y", "N")
    arguments = {"id": "patient", "treatment": "arm", "control": "Placebo", "term": "term"}
    arguments |= {"group": "organ_class", "exposure": "days", "resamples": 200}
    expected = pyitr.screen_harms(patients, events, **arguments, covariates=["sex", "age"])
    call = f"fit <- screen_harms(p, e, {r_arguments(arguments)}, covariates = ~ sex + age)"
    assert_same(expected, r(call, p=patients, e=events))
    assert_gives_tables_and_no_predictions(r)


def test_a_verdict_on_the_user_s_own_scores(r):
    X = gbsg2()[["age", "pnodes"]]
    scores = pd.DataFrame({"a": 0.0, "b": np.sign(X["age"] - 50) + np.sin(X.index)})
    expected = pyitr.search_rules(X, scores, resamples=100)
    assert_same(expected, r("fit <- search_rules(X, s, resamples = 100)", X=X, s=scores))
    r(TABLES)


def test_a_split_on_a_second_trial(r):
    first, second = (as_in_r(pyitr.simulate.substance_use_trial(seed=seed)) for seed in (0, 1))
    arguments = {"outcome": "abstinent", "covariates": ["age", "drug"], "better": "higher"}
    arguments |= {"treatment": "arm", "control": "CAU", "relapse": "relapse", "resamples": 100}
    expected = pyitr.find_beneficiaries(first, **arguments).evaluate(second)
    call = f"evaluate(find_beneficiaries(d, {r_arguments(arguments)}), e)"
    assert_same(expected, r(call, d=first, e=second))


def test_repeated_patients_are_seen_though_the_call_does_not_name_their_column(session):
    call = f"compare_subgroups(good ~ menostat, rbind(designs, designs), {r_arguments(ARMS)})"
    with pytest.raises(RError, match="'patient' repeats"):
        session(call)
