"""A formula gives what the same call gives with named columns."""

import numpy as np
import pandas as pd
import pytest

import pyitr
from tests.rbridge.analyses import as_in_r, gbsg2
from tests.rbridge.session import RError, assert_same, r_arguments

COMMON = {"control": "no", "better": "higher", "horizon": 1825, "resamples": 0}
NAMED = {"outcome": "time", "event": "cens", "treatment": "horTh", "covariates": ["age", "progrec"]}


def trial():
    data = gbsg2()[["time", "cens", "horTh", "age", "progrec", "menostat", "patient"]]
    second = np.where(data.index % 3 == 0, "death", "relapse")
    states = pd.Categorical(np.where(data["cens"], second, "none"), ["none", "relapse", "death"])
    return as_in_r(data.assign(state=states, site=data.index % 40, w=1 + data.index % 3))


@pytest.fixture(scope="module")
def session(r):
    r(f"fs <- function(...) find_subgroup(..., {r_arguments(COMMON)}); NULL")
    return r


def test_every_way_to_write_a_call(session):
    expected = pyitr.find_subgroup(trial(), **NAMED, **COMMON)
    session("f <- Surv(time, cens) ~ age + progrec; arm <- 'horTh'; NULL", d=trial())
    assert_same(expected, session("fit <- fs(f, data = d, treatment = 'horTh')"))
    for call in [
        "fs(f, d, 'horTh')",
        "d |> fs(f, treatment = horTh)",
        "fs(formula = f, data = d, treatment = ~horTh)",
        "fs(data = d, f, treatment = d$horTh)",
        "fs(f, d, treatment = arm)",
        "fs(survival::Surv(event = cens, time = time) ~ horTh | age + progrec, d)",
        "fs(Surv(time, cens) ~ horTh * (age + progrec), d, treatment = 'horTh')",
        "fs(Surv(time, cens) ~ . - menostat, d[1:6], treatment = 'horTh')",
        "fs(Surv(time, cens) ~ 1, d, treatment = 'horTh', covariates = c('age', 'progrec'))",
        "fs(d, outcome = time, event = cens, treatment = horTh, covariates = ~ age + progrec)",
    ]:
        assert session(f"identical(format(fit), format({call}))").values == [True], call


@pytest.mark.parametrize(
    ("call", "changes"),
    [
        ("Surv(time, cens) ~ age + progrec + strata(menostat)", {"strata": "menostat"}),
        ("Surv(time, cens) ~ age + progrec + survival::cluster(site)", {"cluster": "site"}),
        ("Surv(time, cens) ~ age + progrec, weights = w", {"weights": "w"}),
        ("Surv(time, cens) ~ age + factor(w)", {"covariates": ["age", "w"], "nominal": "w"}),
        ("Surv(time, state == 'death') ~ age + progrec", {"event": 'state == "death"'}),
        (
            "Surv(time, state) ~ age + progrec",
            {"event": "state", "positive": "relapse", "competing": "death", "negative": "none"},
        ),
        (
            "Surv(time, state) ~ age + progrec, positive = 'death'",
            {"event": "state", "positive": "death", "competing": "relapse", "negative": "none"},
        ),
    ],
)
def test_designs_and_events(session, call, changes):
    data = trial().assign(**{'state == "death"': trial()["state"] == "death"})
    expected = pyitr.find_subgroup(data, **NAMED | changes, **COMMON)
    assert_same(expected, session(f"fs({call}, data = d, treatment = 'horTh')", d=trial()))


def test_a_multi_state_surv_column(session, require_r_packages):
    require_r_packages("survival")
    code = """
    d$s <- survival::Surv(d$time, d$state)
    sapply(c(s ~ age, Surv(time, state) ~ age), \\(f) tidy(fs(f, d, "horTh"))$estimate[1])
    """
    column, call = session(code, d=trial()).values
    assert column == call


def test_the_dot_leaves_out_what_the_call_uses_otherwise(session):
    code = """
    fs(Surv(time, cens) ~ . - state + strata(menostat), d, treatment = horTh == "yes", id = patient,
       weights = w, adjust = "site", nominal = site)
    """.replace("fs(", "find_subgroup(better = 'higher', resamples = 0, ")
    assert session(code, d=trial())["settings"]["covariates"].values == ["age", "progrec"]


def test_terms_are_worked_out_again_for_new_patients_also_after_saving(session):
    data = trial().assign(
        **{"age > 52": trial()["age"] > 52, "sqrt(progrec)": trial()["progrec"] ** 0.5}
    )
    covariates = {"covariates": ["age > 52", "sqrt(progrec)"]}
    expected = pyitr.find_subgroup(data, **NAMED | covariates, **COMMON)
    assert len(expected.rule.conditions) > 0
    code = """
    limit <- 52; fit <- fs(Surv(time, cens) ~ I(age > limit) + sqrt(progrec), d, "horTh")
    limit <- 0; save_result(fit, "terms.json")
    list(predict(load_result("terms.json"), d[c("age", "progrec")]), predict(fit$rule, d))
    """
    for found in session(code, d=trial()).values:
        assert_same(expected.predict(data), found)


def test_a_column_s_name_in_a_saved_result_is_never_run(session):
    name = "file.create(toString(age[0]), 'ran')"
    data = trial().assign(**{name: trial()["progrec"]})
    pyitr.find_subgroup(data, **NAMED | {"covariates": name}, **COMMON).save(
        session.folder / "x.json"
    )
    with pytest.raises(RError, match="no column"):
        session("predict(load_result('x.json'), d)", d=trial())
    assert not (session.folder / "ran").exists()


def test_the_other_methods(r):
    data = trial().assign(good=trial()["time"] > 730, years=trial()["time"] / 365)
    arms = {"treatment": "horTh", "control": "no"}
    harm = arms | {"better": "lower", "scale": "rate_ratio", "threshold": 1.2, "resamples": 100}
    rule = 'if age > 50 then "yes" else "no"'
    cases = [
        (
            "find_harm",
            "cens ~ menostat * w + offset(log(years)), d",
            harm,
            {
                "outcome": "cens",
                "covariates": ["menostat", "w"],
                "exposure": "years",
                "interactions": ["menostat:w"],
            },
        ),
        (
            "find_beneficiaries",
            "good ~ age + menostat, d",
            arms | {"better": "higher", "resamples": 100},
            {"outcome": "good", "covariates": ["age", "menostat"]},
        ),
        (
            "segment_responders",
            "d, good ~ age + progrec",
            {"schemes": "kfold_5"},
            {"response": "good", "covariates": ["age", "progrec"]},
        ),
        (
            "evaluate_rule",
            "Surv(time, cens) ~ 1, d, rule",
            arms | {"better": "higher"},
            {"outcome": "time", "event": "cens", "rule": rule},
        ),
        (
            "evaluate_rule",
            "d, rule, Surv(time, cens) ~ age",
            arms | {"better": "higher"},
            {"outcome": "time", "event": "cens", "rule": rule, "covariates": "age"},
        ),
    ]
    r("NULL", d=data, rule=rule)
    for name, call, options, named in cases:
        expected = getattr(pyitr, name)(data, **options, **named)
        assert r(f"format({name}({call}, {r_arguments(options)}))").values == [expected.summary()]


def test_counts_of_patients(r):
    data = pd.DataFrame({"arm": [0, 1] * 2, "old": list("nnyy"), "ill": [5, 9, 7, 30], "all": 100})
    options = {"treatment": "arm", "better": "lower", "scale": "odds_ratio", "threshold": 1.5}
    expected = pyitr.find_harm(data, outcome="ill", totals="all", covariates="old", **options)
    call = f"find_harm(cbind(ill, all - ill) ~ old, d, {r_arguments(options)})$table"
    assert_same(expected.table, r(call, d=data))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("Surv(time, cens) ~ agee", "no column 'agee'. Did you mean 'age'"),
        ("Surv(time, cen == 1) ~ age", "Cannot work out cen == 1"),
        ("Surv(age, time, cens) ~ progrec", "Only right-censored"),
        ("Surv(time, cens, type = 'left') ~ age", "Only right-censored"),
        ("Surv(time, cens) ~ age, event = 'cens'", "Leave out event="),
        ("Surv(time, cens) ~ age, covariates = 'progrec'", "already gives covariates="),
        ("Surv(time, cens) ~ age:progrec", "age:progrec is not supported"),
        ("Surv(time, cens) ~ scale(age)", "make the term a column"),
        ("Surv(time, cens) ~ cut(age, 3)", "make the term a column"),
        ("Surv(time, cens) ~ (1 | site)", "Random effects are not supported"),
        ("cbind(time, cens) ~ age", r"cbind\(\) is not supported"),
        ("cens ~ age + offset(time)", r"offset\(log\(time\)\)"),
        ("formula = ~age", "needs an outcome on its left"),
    ],
)
def test_what_is_not_supported_is_refused(session, call, message):
    with pytest.raises(RError, match=message) as error:
        session(f"fs({call}, data = d, treatment = 'horTh')", d=trial())
    assert "pyitr_input_error" in error.value.classes
