"""R and Python give the same answers, under both hosts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import pyitr
from pyitr.simulate.responders import lung_scans, lung_trials
from tests.rbridge.analyses import (
    METHODS,
    ROLES,
    assert_parity,
    gbsg2,
    gbsg2_arguments,
    mixed_arguments,
    mixed_trial,
    mixed_trials,
)
from tests.rbridge.session import RError, assert_same, r_arguments


@pytest.mark.parametrize("method", METHODS)
def test_a_real_trial(r, method):
    assert_parity(r, method, gbsg2(), gbsg2_arguments(method) | {"id": "patient"})


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=4)
@given(data=mixed_trials)
def test_every_kind_of_column_with_gaps_and_odd_names(r, method, data):
    assert_parity(r, method, data, mixed_arguments(method, data))


@pytest.mark.parametrize("shape", ["box", "tree"])
@settings(max_examples=4)
@given(data=mixed_trials)
def test_the_engine(r, shape, data):
    X = data.drop(columns=list(ROLES))
    scores = pd.DataFrame(np.random.default_rng(0).normal(size=(len(X), 3)), columns=list("aéc"))
    options = {"shape": shape, "importance": 0.1 if shape == "box" else None, "as_is": X.columns[2]}
    expected = pyitr.search_rules(X, scores, **options)
    found = r(f"fit <- search_rules(X, s, {r_arguments(options)})", X=X, s=scores)
    assert_same(expected, found)
    assert_same(expected.predict(X), r("predict(fit, newdata = X[rev(names(X))])"))


def test_the_engine_on_matrices_counts_arms_from_one(r):
    X = gbsg2()[["age", "tsize", "pnodes"]].astype(float)
    scores = pd.DataFrame({1: X["tsize"], 2: X["age"] / 2})
    expected = pyitr.search_rules(X.to_numpy(), scores, depth=3)
    code = "X <- unname(as.matrix(d)); fit <- search_rules(X, cbind(X[, 2], X[, 1] / 2), depth = 3)"
    assert_same(expected, r(code, d=X))
    assert_same(expected.predict(X.to_numpy()), r("predict(fit, X)"))
    assert r("sort(unique(predict(fit, X)))").values == [1, 2]
    # A subset keeps its row names, and a matrix beside it has none.
    code = "search_rules(d[-1, ], cbind(d$tsize, d$age / 2)[-1, ])$value"
    assert r(code).values == [pyitr.search_rules(X[1:], scores[1:]).value]


def test_a_rule_and_its_evaluation(r):
    data, text = gbsg2(), 'if progrec > 20 and menostat in {"Post"} then "yes" else "no"'
    rule = pyitr.Rule.parse(text)
    assert_same(rule, r("rule <- Rule.parse(text)", text=text, d=data))
    assert_same(rule.contains(data), r("Rule.contains(rule, d)"))
    assert_same(rule.assign(data), r("predict(rule, newdata = d)"))
    assert r("nrow(subset(d, eval(str2lang(Rule.to_r(rule)))))").values == [
        rule.contains(data).sum()
    ]
    arguments = gbsg2_arguments("find_subgroup")
    del arguments["resamples"], arguments["covariates"]
    expected = pyitr.evaluate_rule(data, rule, **arguments)
    for given_as in ("rule", "text"):
        assert_same(expected, r(f"evaluate_rule(d, {given_as}, {r_arguments(arguments)})"))


@pytest.mark.parametrize(
    ("in_r", "in_python"),
    [
        ("propensity = c(yes = 0.4, no = 0.6)", {"propensity": {"yes": 0.4, "no": 0.6}}),
        (
            "cuts = list(age = list(50), pnodes = c(3, 9))",
            {"cuts": {"age": [50], "pnodes": [3, 9]}},
        ),
        ("cuts = list(age = quantile(c(40, 60), 0:1))", {"cuts": {"age": [40, 60]}}),
        ("cuts = I(50), adjust = c(named = 'tsize')", {"cuts": [50], "adjust": "tsize"}),
        ("inside = d$horTh[2], depth = 1L", {"inside": "yes", "depth": 1}),
    ],
)
def test_arguments_as_r_users_write_them(r, in_r, in_python):
    arguments = gbsg2_arguments("find_subgroup") | {"resamples": 0}
    expected = pyitr.find_subgroup(gbsg2(), **arguments, **in_python)
    assert_same(expected, r(f"find_subgroup(d, {r_arguments(arguments)}, {in_r})", d=gbsg2()))


def test_a_tibble_with_columns_that_are_not_used(r, require_r_packages):
    require_r_packages("tibble")
    prepare = """
    d <- tibble::as_tibble(d)
    d$a <- as.list(seq_len(nrow(d)))
    d$o <- Sys.Date() + c(NA, seq_len(nrow(d) - 1))
    d$u <- Sys.time()
    d$n <- matrix(0, nrow(d), 2)
    d$t <- data.frame(inner = d$y)
    d$c <- 1i
    """
    data = mixed_trial()
    assert_parity(r, "find_harm", data, mixed_arguments("find_harm", data), prepare)


def test_labelled_columns(r, require_r_packages):
    require_r_packages("haven")
    prepare = """
    arms <- c("drug A" = 1, "placébo" = 2)
    d$arm <- haven::labelled(unname(arms[d$arm]), arms, label = "Planned arm")
    d$count <- haven::labelled_spss(replace(d$count, is.na(d$count), 99L), c(none = 0L), 99L)
    d$y <- haven::labelled(replace(d$y, is.na(d$y), haven::tagged_na("a")), label = "Change")
    d$later <- structure(d$later, label = "Relapse", class = c("labelled", "integer"))
    """
    data = mixed_trial()
    data.attrs["labels"] = {"arm": "Planned arm", "y": "Change", "later": "Relapse"}
    for method in ("find_harm", "find_beneficiaries"):
        assert_parity(r, method, data, mixed_arguments(method, data), prepare)


def test_latin1_text_scaled_columns_and_time_differences(r):
    prepare = """
    d$arm <- iconv(d$arm, "UTF-8", "latin1")
    names(d)[3] <- iconv(names(d)[3], "UTF-8", "latin1")
    d$y <- scale(d$y, FALSE, FALSE)
    d$count <- as.difftime(d$count, units = "days")
    d$stage <- addNA(d$stage)
    """
    data = mixed_trial()
    assert_parity(r, "find_harm", data, mixed_arguments("find_harm", data), prepare)


@pytest.mark.parametrize("method", ["find_subgroup", "find_harm"])
def test_a_surv_column(r, require_r_packages, method):
    require_r_packages("survival")
    arguments = gbsg2_arguments(method) | {"outcome": "rfs"}
    data = gbsg2().rename(columns={"time": "rfs", "cens": "rfs (event)"})
    expected = getattr(pyitr, method)(data, **arguments | {"event": "rfs (event)"})
    del arguments["event"]
    call = f"{method}(d, {r_arguments(arguments)}"
    assert_same(expected, r(f"d$rfs <- survival::Surv(d$time, d$cens + 1); {call})", d=gbsg2()))
    with pytest.raises(RError, match="Leave out event="):
        r(f"{call}, event = 'cens')")
    with pytest.raises(RError, match="Only right-censored"):
        r(f"d$rfs <- survival::Surv(d$time - 1, d$time, d$cens); {call})")


def test_responders_from_scans_to_survival(r, require_r_packages):
    require_r_packages("survival")
    scans = {"id": "patient", "time": "week", "size": "diameter", "lesion": "lesion"}
    sizes = pyitr.tumor_sizes(lung_scans(30), **scans, visits=[6, 12])
    simulated = "simulate_lung_scans(30, seed = 0)"
    code = f"s <- tumor_sizes({simulated}, {r_arguments(scans)}, visits = c(6, 12))"
    assert_same(sizes, r(code))
    assert_same(sizes.attrs["unused_rows"], r("attr(s, 'unused_rows')"))

    data = lung_trials(trials=1)
    arguments = {"response": "response", "positive": ["CR", "PR"], "covariates": "age"}
    arguments |= {"sizes": ["baseline", "size_1", "size_2"], "schemes": "kfold_5"}
    fit = assert_parity(r, "segment_responders", data, arguments)
    expected = fit.evaluate(data, time="weeks", event="died", landmark=24)
    assert_same(expected, r("evaluate(fit, d, time = 'weeks', event = 'died', landmark = 24)"))
    for call in ("Surv(weeks, died) ~ 1, d", "Surv(weeks, died) ~ 1, data = d"):
        assert_same(expected, r(f"evaluate(fit, {call}, landmark = 24)"))
    code = "d$os <- survival::Surv(d$weeks, d$died); evaluate(fit, d, time = 'os', landmark = 24)"
    assert_same(expected.cox, r(code)["cox"])


def test_rows_are_named_as_in_r(r):
    data, arguments = gbsg2(), gbsg2_arguments("find_beneficiaries") | {"select": False}
    call = f"find_beneficiaries(d, {r_arguments(arguments)})$medoid_patients"
    rows = pyitr.find_beneficiaries(data[100:], **arguments).medoid_patients + 1
    assert r(f"d <- d[-(1:100), ]; {call}", d=data).values == rows.tolist()
    assert r(f"rownames(d) <- paste0('p', rownames(d)); {call}").values == [f"p{n}" for n in rows]
