"""The rule to act on, and the effects that are corrected for the search."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from benchmarks.subgroup_study import CASES, check
from tests.subgroup.trials import clear_trial, find, gbsg2_result


def test_a_chance_subgroup_does_not_withhold_a_treatment_that_works():
    data, result = gbsg2_result()
    assert result.finding == "none"
    assert (result.rule.assign(data) == "no").sum() == 71
    assert (result.predict(data) == "yes").all()
    assert str(result.recommended) == 'everyone gets "yes"'
    assert str(result.rule) in result.summary()


def test_the_contrasts_are_coxs_and_the_corrected_ones_lie_towards_the_overall_effect():
    data, result = gbsg2_result()
    inside, table = result.rule.contains(data), result.contrasts
    data = data.assign(treated=data["horTh"] == "yes")[["time", "cens", "treated"]]
    for group, rows in (("all", data), ("inside", data[inside]), ("outside", data[~inside])):
        expected = CoxPHFitter().fit(rows, "time", "cens").hazard_ratios_.iloc[0]
        assert table.loc[group, "estimate"] == pytest.approx(expected, rel=1e-4)
    assert table.loc["all", "corrected"] == table.loc["all", "estimate"]
    assert table.loc["all", "estimate"] <= table.loc["inside", "corrected"] < 1.2
    assert table.loc["inside", "corrected_lower"] < 1 < table.loc["inside", "lower"]


def test_without_resampling_the_best_rule_is_applied_and_nothing_is_corrected():
    result = find(clear_trial(200))
    assert result.recommended == result.rule
    assert result.contrasts["corrected"].isna().all()
    assert (result.ranking, result.detectable, result.p_absolute) == (None, None, None)


def test_a_clear_subgroup_is_recommended_and_hardly_corrected():
    result = find(clear_trial(), resamples=200)
    assert result.recommended == result.rule
    np.testing.assert_allclose(
        result.contrasts["corrected"], result.contrasts["estimate"], atol=0.1
    )


@pytest.mark.parametrize("name", ["constant effect", "a step"])
def test_correcting_lowers_the_error_and_the_interval_covers(name):
    runs = pd.DataFrame([check(CASES[name], seed, resamples=100) for seed in range(50)]).mean()
    assert runs["corrected error"] < 0.6**2 * runs["apparent error"]
    assert runs["covers"] >= 0.88
    assert runs["regret"] < 0.02


def test_a_margin_of_average_says_whom_to_enrol_and_denies_no_one_who_benefits():
    data = clear_trial()
    data["outcome"] += 2.5 * data["treatment"]
    result = find(data, resamples=200, margin="average")
    assert result.finding == "supported"
    assert result.rule.box
    assert result.predict(data).all()
    assert "whom to enrol" in result.verdict
    assert "benefit too" in " ".join(result.summary().split())


def test_a_drug_that_prevents_relapse_by_killing_is_not_recommended():
    rng, n = np.random.default_rng(0), 3000
    x, arm = rng.normal(size=n), rng.integers(2, size=n)
    relapse = rng.exponential(np.where(arm * (x < 0), 4, 10))
    times = np.array([np.full(n, 12), relapse, rng.exponential(np.where(arm * (x > 0), 2, 60))])
    data = pd.DataFrame(
        {"x": x, "treatment": arm, "outcome": times.min(0), "cause": times.argmin(0)}
    )
    result = find(data, covariates="x", event="cause", competing=2, horizon=12, resamples=200)
    assert result.gain.lower > 0
    assert result.finding != "supported"
    assert "competing" in result.verdict
    assert not result.predict(data).any()


def test_no_bound_leaves_the_outcomes_range():
    rng = np.random.default_rng(1)
    for _ in range(10):
        data = clear_trial(60, int(rng.integers(99))).assign(outcome=rng.integers(2, size=60))
        result = find(data, resamples=20, scale="risk_difference", min_per_arm=1)
        limits = result.contrasts[["corrected_lower", "corrected_upper"]].dropna()
        assert limits.abs().max(axis=None) <= 1
        assert result.effects["lower_bound"].between(-1, 1).all()
