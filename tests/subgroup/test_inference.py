"""Whether the verdict is honest: a small seeded form of benchmarks/subgroup_study.py."""

import numpy as np
import pandas as pd
import pytest

import pyitr
from benchmarks import subgroup_regret
from benchmarks.subgroup_cases import NULLS, REAL, Case, box_effect, constant
from benchmarks.subgroup_study import CASES, check
from pyitr._trial.averaging import Averaging
from pyitr._trial.outcome_model import LinearModel
from pyitr.subgroup._inference.validation import STEPS, RefittedScores, Validator
from pyitr.subgroup._policy.margins import Margins
from tests.subgroup.trials import ROLES, clear_trial, find


def test_nulls_are_rarely_rejected_and_intervals_cover():
    runs = pd.DataFrame(
        [check(case, seed, resamples=100) for case in map(CASES.get, NULLS) for seed in range(17)],
        dtype=float,
    )
    rates = runs.mean()
    assert 0.02 < rates["rejects"] <= 0.065
    assert rates["endorses"] <= 0.02
    assert rates["interval"] >= 0.93
    assert rates["bound"] >= 0.93
    assert rates["covers"] >= 0.93


def test_a_real_box_is_detected():
    runs = pd.DataFrame([check(REAL["a box of ±0.5"], seed, resamples=200) for seed in range(50)])
    assert runs["rejects"].mean() >= 0.86
    assert runs["endorses"].mean() >= 0.3
    assert runs["interval"].mean() >= 0.9


@pytest.mark.parametrize("shape", ["box", "tree"])
def test_a_clear_subgroup_is_supported(shape):
    data = clear_trial()
    result = find(data, resamples=200, shape=shape)
    assert result.finding == "supported"
    assert result.summary().startswith("The subgroup is supported")
    assert result.p_heterogeneity == pytest.approx(1 / 201, abs=0.005)
    assert {it.covariate for it in result.modifier.conditions} == {"x1", "x3"}
    assert 0 < result.gain.lower < result.gain.estimate < result.gain.upper
    assert result.gain.estimate == pytest.approx(0.7, abs=0.2)
    assert (result.effects["lower_bound"] < 1.5).all()
    assert result.effects["validated"].to_numpy() == pytest.approx(1.4, abs=0.4)
    assert result.stability.covariates[["x1", "x3"]].min() > 0.9
    assert result.stability.patients.index.equals(data.index)
    assert result.stability.agreement > 0.9


def test_an_effect_that_varies_while_one_arm_is_best_endorses_no_rule():
    data = clear_trial()
    data["outcome"] += 2 * data["treatment"]
    assert find(data, resamples=200).finding == "varies"
    assert find(data, resamples=200, margin="average").finding == "supported"


def test_results_do_not_depend_on_threads_and_the_rule_not_on_the_seed():
    data = clear_trial(200)
    one, many, reseeded = (
        find(data, resamples=100, depth=3, **options)
        for options in ({"threads": 1}, {"threads": 3}, {"seed": 1})
    )
    assert (one.gain, one.p_heterogeneity) == (many.gain, many.p_heterogeneity)
    assert one.effects.equals(many.effects)
    assert one.stability.patients.equals(many.stability.patients)
    assert (reseeded.rule, reseeded.value) == (one.rule, one.value)
    assert reseeded.gain != one.gain


@pytest.mark.parametrize("average", [False, True])
def test_a_held_out_outcome_cannot_change_a_training_score(average):
    rng = np.random.default_rng(0)
    codes, folds, terms = (
        rng.integers(2, size=50),
        np.arange(50) % (STEPS + 1),
        rng.normal(size=(50, 2)),
    )

    def training_scores(outcome):
        model = LinearModel(
            terms, terms[:, :1], np.ones(4), 2, codes, np.ones(50, bool), 0, outcome
        )
        weights = 2.0 * (codes == np.arange(2)[:, None])
        validator = Validator(
            None,
            RefittedScores(model, weights),
            None,
            Margins(np.zeros(2), average),
            None,
            Averaging(50),
        )
        return validator.training_scores(folds[None])

    outcome = rng.normal(size=50)
    before, after = training_scores(outcome), training_scores(outcome + 100 * (folds >= 2))
    assert np.array_equal(before[:2], after[:2])
    assert not np.allclose(before[2], after[2])


@pytest.mark.parametrize(
    ("effect", "depth"),
    [(constant(0.3), 0), (lambda x: np.sign(x[:, 0] - 0.5) / 2, 1), (box_effect(0.7), 2)],
)
def test_auto_mostly_finds_the_true_depth(effect, depth):
    case = Case(n=1000, effect=effect, options={"depth": "auto", "resamples": 0})
    assert sum(case.analyse(case.draw(seed)[0]).depth == depth for seed in range(20)) >= 16


@pytest.mark.parametrize("events", [0, 1, 12])
def test_too_few_events_give_no_verdict(events):
    data = clear_trial().assign(outcome=np.arange(600) < events)
    result = find(data, resamples=100)
    assert result.finding == "undetermined"
    assert result.summary().startswith("No verdict: there are too few events")
    assert np.isfinite([result.value, result.gain.lower, result.p_heterogeneity]).all()


@pytest.mark.parametrize(
    "options",
    [
        {"depth": 0},
        {"depth": "auto", "shape": "tree"},
        {"estimator": "ipw"},
        {"estimator": "residual"},
    ],
)
@pytest.mark.parametrize(
    "change", [{}, {"outcome": 0.1}, dict.fromkeys(["x1", "x2", "x3", "x4"], np.nan)]
)
def test_degenerate_trials_still_give_a_report(options, change):
    result = find(clear_trial(24, seed=1).assign(**change), resamples=20, **options)
    assert result.finding in ("none", "undetermined") or not change
    assert "24 analysed, 0 left out." in result.summary()
    assert result._charts()


def test_a_fixed_rule_gets_ordinary_intervals_that_cover():
    covered = []
    for seed in range(150):
        data = clear_trial(300, seed)
        found = pyitr.evaluate_rule(data, "x1 <= 0.7 and x3 > 0.3", **ROLES)
        inside = found.effects.loc["inside"]
        covered.append(
            [
                found.gain.lower < 1.5 * 0.49 < found.gain.upper,
                inside["lower"] < 1.5 < inside["upper"],
            ]
        )
    assert np.mean(covered, axis=0).min() >= 0.91
    assert np.mean(covered, axis=0)[1] <= 0.99
    assert found.verdict.startswith("The rule is confirmed")


def test_evaluating_the_found_rule_on_the_same_data_repeats_its_apparent_value():
    data = clear_trial()
    result = find(data, shape="tree")
    again = pyitr.evaluate_rule(
        data, str(result.rule), covariates=["x1", "x2", "x3", "x4"], **ROLES
    )
    assert again.value == pytest.approx(result.value)
    assert again.effects["estimate"].to_numpy() == pytest.approx(result.effects["apparent"])


def test_a_rule_that_selects_no_one_has_no_estimate_inside():
    found = pyitr.evaluate_rule(clear_trial(), "x1 > 5", **ROLES)
    assert found.effects["n"].tolist() == [0, 600]
    assert found.effects["estimate"].isna().tolist() == [True, False]
    assert "not confirmed" in found.verdict


def test_the_default_estimator_has_no_more_regret_than_the_papers():
    scenario, depth = subgroup_regret.SCENARIOS["trial, box of depth 2"]
    regrets = np.mean(
        [subgroup_regret.regrets(scenario, depth, 0, seed) for seed in range(60)], axis=0
    )
    assert regrets[0] <= regrets[1] < 0.15


def test_enrichment_never_treats_those_who_are_only_harmed_less():
    data = clear_trial()
    data["outcome"] -= 2.5 * data["treatment"]
    result = find(data, resamples=200, margin="average", min_share=0.2)
    assert result.finding == "varies"
    assert not result.predict(data).any()


def test_events_are_counted_however_two_values_are_coded():
    data = clear_trial().assign(outcome=1 + (np.arange(600) < 12))
    assert find(data, resamples=20).finding == "undetermined"


def test_a_fixed_rules_interval_covers_in_a_small_group_with_few_events():
    case = Case(n=400, p=1, noise="binary", prognosis=constant(0.1), treated=constant(0.75))
    roles = {"outcome": "y", "treatment": "arm", "better": "lower"}
    rows = [
        pyitr.evaluate_rule(case.draw(seed)[0], "x0 > 0.84", **roles).effects.iloc[0]
        for seed in range(200)
    ]
    assert np.mean([row["lower"] <= 0 <= row["upper"] for row in rows]) >= 0.93
