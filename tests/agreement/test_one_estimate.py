"""One table gets one answer from every function."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings

import pyitr
from pyitr._stats.scales import Scale
from tests.agreement.trials import Case, cases, screened_cases

NUMBERS = ["n", "n_control", "estimate", "lower", "upper"]


def in_all_patients(result):
    if isinstance(result, pyitr.HarmResult):
        return result.overall
    return result.table[result.table.iloc[:, 0] == "all"]


@settings(max_examples=60)
@given(cases())
def test_all_functions_give_the_same_effect_in_all_patients(case):
    first, *others = case.analyses(case.table()).values()
    expected = in_all_patients(first)[[*NUMBERS, "p"]]
    assert np.isfinite(expected).all(axis=None)
    for other in others:
        np.testing.assert_allclose(in_all_patients(other)[[*NUMBERS, "p"]], expected, rtol=1e-9)
        assert other.n == first.n and other.excluded.equals(first.excluded)


@settings(max_examples=25)
@given(screened_cases)
def test_the_screen_and_the_crude_column_give_the_forests_interval(case):
    data, roles = case.table(), case.roles | {"propensity": "randomized"}
    forest = pyitr.compare_subgroups(data, by="sex", **roles).table
    screen = case.screen(data).table.query("term == 'bad'").sort_values("arm")
    np.testing.assert_allclose(screen[NUMBERS], forest[NUMBERS][: len(screen)], rtol=1e-6)
    threshold = 1.3 if case.outcome.endswith("ratio") else 0.1
    harm = pyitr.find_harm(data, covariates="sex", threshold=threshold, resamples=20, **roles)
    crude = harm.table.sort_values(["sex", "arm"])[["crude", "crude_lower", "crude_upper"]]
    np.testing.assert_allclose(crude, forest[NUMBERS[2:]][len(screen) :], rtol=1e-6)


@pytest.mark.parametrize("scale", ["odds_ratio", "risk_ratio", "risk_difference"])
@pytest.mark.parametrize("events", [(9, 2), (6, 0), (0, 0), (60, 40)])
@pytest.mark.parametrize("weights", [None, "weight"])
def test_the_closed_form_of_a_plain_table_is_the_regressions(scale, events, weights):
    bad = np.r_[np.arange(60) < events[0], np.arange(90) < events[1]]
    data = pd.DataFrame({"bad": 1 * bad, "arm": np.repeat([1, 0], [60, 90]), "same": 1.0})
    roles = {"outcome": "bad", "treatment": "arm", "better": "lower", "scale": scale}
    data["weight"], roles["weights"] = 1 + np.arange(150) % 3, weights
    closed = pyitr.compare_subgroups(data, **roles).table
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Scale, "totals", lambda *_: None)
        regressed = pyitr.compare_subgroups(data, **roles).table
    np.testing.assert_allclose(closed[NUMBERS], regressed[NUMBERS], rtol=1e-4)


def test_the_forest_weights_for_drop_out_unless_told_to_drop():
    case = Case(0, "mean_difference", frozenset({"drop-out"}))
    data, whole = case.table(6000), Case(0, "mean_difference", frozenset()).table(6000)
    truth = smf.ols("y ~ I(arm == 'low')", whole).fit().params.iloc[1]
    complete_cases = smf.ols("y ~ I(arm == 'low')", data).fit().params.iloc[1]
    weighted, dropped = (
        pyitr.compare_subgroups(
            data, covariates="x", missing=way, propensity="randomized", **case.roles
        )
        for way in ("weight", "drop")
    )
    assert complete_cases - truth > 0.3
    assert weighted.table["estimate"][0] == pytest.approx(truth, abs=0.1)
    assert dropped.table["estimate"][0] == pytest.approx(complete_cases)
    assert (weighted.n, dropped.n + dropped.excluded["n"].sum()) == (6000, 6000)


def test_an_observational_comparison_needs_no_rule():
    case = Case(0, "mean_difference", frozenset({"confounding"}))
    result = pyitr.compare_subgroups(case.table(6000), covariates=["x", "age"], **case.roles)
    (row,) = result.table.itertuples()
    assert row.lower < 0.8 < row.upper < result.overall["estimate"].iloc[0]
    assert abs(result.balance["after"]).max() < 0.1 < abs(result.balance["before"]).max()
    assert "E-value" in result.summary()


@pytest.mark.parametrize("role", ["adjust", "strata", "covariates"])
def test_a_column_that_records_the_arm_is_refused(role):
    case = Case(0, "hazard_ratio", frozenset())
    data = case.table().assign(dose=lambda it: 10 * (it["arm"] == "low"))
    with pytest.raises(pyitr.InputError, match="dose"):
        pyitr.compare_subgroups(data, by="sex", **case.roles, **{role: ["dose"]})


@pytest.mark.parametrize("fault", ["confounding", "drop-out"])
def test_biases_that_cancel_overall_make_no_false_interaction(fault):
    rng, n = np.random.default_rng(1), 6000
    x, sex = rng.normal(size=n), rng.choice([-1, 1], n)
    favoured, y = rng.logistic(size=n) < x * sex, x + rng.normal(size=n)
    arm = favoured if fault == "confounding" else rng.random(n) < 0.5
    data = pd.DataFrame({"x": x, "sex": sex, "arm": arm, "y": np.where(arm & ~favoured, np.nan, y)})
    roles = {"outcome": "y", "treatment": "arm", "better": "higher", "covariates": "x"}
    plain = {"propensity": "randomized", "missing": "drop"}
    assert pyitr.compare_subgroups(data, by="sex", **roles, **plain).finding == "varies"
    assert pyitr.compare_subgroups(data, by="sex", **roles).finding == "none"
    assert pyitr.evaluate_rule(data, "sex > 0", **roles).p_interaction > 0.05


def test_the_summary_says_whose_outcomes_are_missing_and_if_no_one_stands_for_them():
    case = Case(0, "odds_ratio", frozenset())
    data = case.table(900)
    lost = (data["arm"] == "low") & (data["stage"] == "spread")
    gaps = data.assign(bad=data["bad"].mask(lost))
    said = " ".join(pyitr.compare_subgroups(gaps, by="stage", **case.roles).summary().split())
    assert f"missing for 0 on none and {lost.sum()} on low" in said
    assert f"{lost.sum()} patients lack the outcome, as do nearly all like them" in said


def test_a_single_arm_says_that_it_is_weighted():
    data = Case(0, "odds_ratio", frozenset({"drop-out"})).table(2000).query("arm == 'low'")
    result = pyitr.find_harm(data, outcome="bad", better="lower", covariates="x", threshold=0.3)
    assert result.table["crude"][0] > data["bad"].mean() + 0.03
    assert "weighted up" in result.summary() and "complete cases" not in result.summary()
