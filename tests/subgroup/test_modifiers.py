"""The test of heterogeneity and the ranking, against the plain formulas and by simulation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

import pyitr
from benchmarks.planning_study import FLAT, binary_comes_first, finds_what_is_detectable
from benchmarks.subgroup_cases import NULLS, Case
from pyitr._data.covariates import read_covariates
from pyitr._native import INSTRUCTION_SETS, core
from pyitr.subgroup._inference.factors import G, StudentisedTerms, independent
from pyitr.subgroup._inference.terms import Binned
from tests.subgroup.trials import ROLES, clear_trial, find


def mixed_covariates(n, rng):
    table = pd.DataFrame(
        {
            "number": np.where(rng.random(n) < 0.15, np.nan, rng.lognormal(size=n)),
            "tied": np.minimum(rng.integers(40, size=n), 5),
            "flag": rng.random(n) < 0.3,
            "stage": rng.choice(list("abcde"), n),
        }
    )
    return read_covariates(table, table.columns)


def by_patient(family):
    """Tables by terms by patients."""
    first, second = family.bins[family.tables.T].astype(int)
    return np.take_along_axis(family.coding, (family.stride * first + second)[:, None], axis=2)


@given(st.integers(40, 700), st.integers(1, 40), st.integers(0, 100))
def test_every_terms_z_and_their_average_factor_equal_the_plain_formula(n, replicates, seed):
    rng = np.random.default_rng(seed)
    binned = Binned.of(mixed_covariates(n, rng))
    information, variances = rng.uniform(0.5, 2, (2, n))
    scores = np.float32(rng.normal(size=(replicates, n)))
    scores -= scores.mean(axis=1, keepdims=True)
    for family in (binned.single, binned.boxes(np.arange(4))):
        terms, values = (
            StudentisedTerms.of(family, information, independent(variances)),
            by_patient(family),
        )
        centred = values - (values @ information / information.sum())[..., None]
        z = (centred @ scores.T)[terms.used] / np.sqrt(centred**2 @ variances)[terms.used, None]
        np.testing.assert_allclose(terms.z(scores)[terms.used], z, atol=2e-3)
    prior = np.float32(rng.random(terms.used.shape) * terms.used)
    expected = prior[terms.used] @ np.exp(z**2 * G / (2 + 2 * G)) / np.sqrt(1 + G)
    np.testing.assert_allclose(terms.mean_factor(scores, prior, threads=2), expected, rtol=2e-3)


def test_every_instruction_set_adds_up_alike():
    rng = np.random.default_rng(0)
    boxes = Binned.of(mixed_covariates(900, rng)).boxes(np.arange(4))
    weights = np.float32(rng.random(boxes.coding.shape[:2]))
    given = (boxes.bins, boxes.tables, boxes.sides, weights / 500, weights)
    scores = np.float32(rng.normal(size=(21, 900)))
    totals = {
        core(it).tables.exponential_totals(*given, scores).tobytes() for it in INSTRUCTION_SETS
    }
    assert len(totals) == 1


def test_with_one_binary_covariate_it_is_the_ordinary_test_of_interaction():
    rng = np.random.default_rng(3)
    x, arm = rng.integers(2, size=(2, 3000))
    y = 1 * (rng.random(3000) < 1 / (1 + np.exp(0.5 - x - 0.4 * arm - 0.3 * x * arm)))
    design = sm.add_constant(np.column_stack([x, arm, x * arm]))
    expected = sm.Logit(y, design).fit(disp=0).pvalues[-1]
    data = pd.DataFrame({"x": x, "treatment": arm, "outcome": y})
    result = find(data, covariates=["x"], resamples=20_000)
    assert result.p_heterogeneity == pytest.approx(expected, rel=0.25)
    columns = result.contrasts[["lower", "upper", "corrected_lower", "corrected_upper"]].to_numpy()
    np.testing.assert_allclose(columns[:, :2], columns[:, 2:])


@pytest.mark.parametrize("name", ["odds", "hazard", "rate"])
def test_a_constant_ratio_is_not_called_a_varying_effect(name):
    case = NULLS[f"constant {name} ratio, strong prognosis"]
    results = [case.analyse(case.draw(seed)[0], resamples=100) for seed in range(20)]
    assert sum(it.p_heterogeneity <= 0.05 for it in results) <= 3


def test_where_only_the_absolute_effect_varies_the_summary_says_why():
    case = Case(n=6000, noise="logistic", prognosis=lambda x: 4 * x[:, 1] - 5, effect=lambda x: 1)
    result = case.analyse(case.draw(0)[0], resamples=200)
    assert result.p_absolute < 0.01 < 0.05 < result.p_heterogeneity
    assert result.finding == "none"
    assert "those at higher risk" in " ".join(result.summary().split())


def test_the_ranking_names_each_of_three_modifiers_and_not_the_prognostic_covariate():
    case = Case(
        n=3000, p=8, prognosis=lambda x: 3 * x[:, 1], effect=lambda x: x[:, [0, 2, 4]].sum(axis=1)
    )
    ranking = case.analyse(case.draw(0)[0]).ranking
    assert set(ranking.index[:3]) == {"x0", "x2", "x4"}
    assert ranking["probability"].is_monotonic_decreasing
    assert ranking["p_adjusted"].iloc[:3].max() < 0.05 < ranking["p_adjusted"].iloc[3:].min()


def test_with_no_modifier_neither_many_cuts_nor_prognosis_comes_first_more_often():
    by_ranking, by_importance = np.mean([binary_comes_first(seed) for seed in range(60)], axis=0)
    assert 0.3 < by_ranking < 0.7
    assert 0.25 < by_importance < 0.75
    case = Case(prognosis=lambda x: 3 * x[:, 1])
    first = [case.analyse(case.draw(it)[0], resamples=20).ranking.index[0] for it in range(60)]
    assert first.count("x1") <= 21  # 12 are expected


def test_a_difference_of_the_detectable_size_is_mostly_found():
    found = [finds_what_is_detectable(FLAT["a measurement"], seed) for seed in range(40)]
    assert 0.6 <= np.mean(found) <= 0.97


def sites(effect, seed=0):
    rng = np.random.default_rng(seed)
    site, arm = rng.integers(30, size=1500), rng.integers(2, size=1500)
    outcome = rng.normal(arm * np.where(site % 2, effect, -effect))
    columns = {"site": [f"S{it}" for it in site], "x": rng.normal(size=1500), "treatment": arm}
    return pd.DataFrame(columns | {"outcome": outcome}), site % 2


def test_half_of_many_sites_are_found_together():
    data, gains = sites(1.0)
    result = find(data, covariates=["site", "x"], resamples=200)
    assert (result.finding, result.ranking.index[0]) == ("supported", "site")
    assert (result.predict(data) == gains).mean() > 0.95
    assert result.top["rule"].iloc[0] == result.rule
    assert result.value == pytest.approx(0.5, abs=0.1)
    assert pyitr.Rule.parse(str(result.rule)).assign(data).equals(result.predict(data))


def test_many_sites_that_do_not_differ_are_not_joined():
    for seed in range(5):
        result = find(sites(0.0, seed)[0], covariates=["site", "x"], resamples=100)
        assert result.finding != "supported"
        assert all(len(it.value) == 1 for it in result.rule.conditions if it.covariate == "site")


def test_a_p_value_does_not_depend_on_the_search_or_on_the_outcomes_units():
    data = clear_trial(60, seed=4)
    p = find(data, resamples=200).p_heterogeneity
    assert find(data, resamples=200, depth=3, cuts=3, shape="tree").p_heterogeneity == p
    for unit in (1e-12, 1e12):
        scaled = data.assign(outcome=data["outcome"] * unit)
        assert find(scaled, resamples=200).p_heterogeneity == pytest.approx(p, abs=0.01)


def own_scores(data):
    received = data["treatment"].to_numpy()[:, None] == np.arange(2)
    return 2 * received * (data["outcome"] - data["outcome"].mean()).to_numpy()[:, None]


def test_a_users_own_scores_get_a_verdict():
    data, covariates = clear_trial(), ["x1", "x2", "x3", "x4"]
    result = pyitr.search_rules(data[covariates], own_scores(data), resamples=200)
    assert result.finding == "supported"
    assert set(result.ranking.index[:2]) == {"x1", "x3"}
    assert result.gain.lower < 0.73 < result.gain.upper
    assert result.verdict.startswith("The subgroup is supported")
    assert pyitr.search_rules(data[covariates], own_scores(data)).finding == "undetermined"


def test_a_users_noise_gets_none_and_one_arm_for_all():
    case = Case(noise="lognormal", effect=lambda x: 1.0)
    results = []
    for seed in range(40):
        data = case.draw(seed)[0].rename(columns={"arm": ROLES["treatment"], "y": "outcome"})
        results.append(pyitr.search_rules(data.iloc[:, :5], own_scores(data), resamples=100))
    assert sum(it.finding != "none" for it in results) <= 5
    assert sum(it.predict(data).all() for it in results) >= 37
