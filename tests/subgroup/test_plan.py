"""`plan_trial`, against textbook sizes and simulated trials."""

import numpy as np
import pytest
from statsmodels.stats.power import TTestIndPower
from statsmodels.stats.proportion import power_proportions_2indep

import pyitr
from benchmarks.planning_study import PLANS, planned_power
from tests.kinds import SAVED
from tests.subgroup.trials import clear_trial, find, gbsg2_result


def test_a_hazard_ratio_of_0658_needs_240_events():
    designs = pyitr.plan_trial(gbsg2_result()[1], effect=0.658).designs
    assert designs.index.tolist() == ["enriched", "all_comers"]
    assert designs.loc["enriched", "events"] == 240
    assert designs.loc["enriched", "screened"] == np.ceil(designs.iloc[0]["randomised"] * 686 / 615)


@pytest.mark.parametrize("ratio", [1, 2])
def test_a_measurement_needs_what_the_t_test_does(ratio):
    data = clear_trial(4000)
    result = find(data, resamples=20)
    given = data[result.rule.assign(data) == 1]
    spread = np.sqrt(given.groupby("treatment")["outcome"].var().mean())
    controls = TTestIndPower().solve_power(0.3 / spread, alpha=0.05, power=0.8, ratio=ratio)
    planned = pyitr.plan_trial(result, effect=0.3, power=0.8, ratio=ratio).designs.iloc[0]
    assert planned["randomised"] == pytest.approx(controls * (1 + ratio), rel=0.015)
    assert np.isnan(planned["events"])


def test_a_risk_difference_has_the_power_that_statsmodels_gives():
    data = clear_trial(4000)
    data["outcome"] = data["outcome"] + data["treatment"] > 1
    result = find(data, resamples=20, depth=0, scale="risk_difference")
    size = pyitr.plan_trial(result, effect=0.1).designs.loc["all_comers", "randomised"]
    control = data.loc[data["treatment"] == 0, "outcome"].mean()
    power = power_proportions_2indep(0.1, control, size / 2, return_results=False)
    assert power == pytest.approx(0.9, abs=0.003)


def test_planned_survival_trials_reach_their_power():
    assert 86 <= float(planned_power(*PLANS["survival"], 1, 400)[1].rstrip("%")) <= 94


def test_assurance_is_the_power_averaged_over_the_corrected_estimate():
    result = gbsg2_result()[1]
    plan, row = pyitr.plan_trial(result), result.contrasts.loc["outside"]
    rng, design = np.random.default_rng(0), plan.designs.loc["enriched"]
    truth = rng.normal(np.log(row["corrected"]), row["se"], 100_000)
    z = rng.normal(-truth * np.sqrt(design["events"] / 4))
    assert design["effect"] == pytest.approx(row["corrected"])
    assert design["assurance"] == pytest.approx(np.mean(z > 1.96), abs=0.01)
    assert plan.apparent.iloc[0]["randomised"] < design["randomised"]
    assert plan.apparent.iloc[0]["assurance"] < design["assurance"]


def test_no_size_is_enough_where_there_is_no_benefit():
    data = clear_trial()
    data["outcome"] -= 0.7 * data["treatment"]
    plan = pyitr.plan_trial(find(data, resamples=100))
    assert np.isfinite(plan.designs["randomised"]).tolist() == [True, False]
    assert "at any size" in plan.verdict


def test_a_plan_and_its_source_survive_saving(tmp_path):
    result = gbsg2_result()[1]
    result.save(tmp_path / "result.json")
    plan = pyitr.plan_trial(pyitr.load(tmp_path / "result.json"))
    plan.save(tmp_path / "plan.json")
    assert pyitr.load(tmp_path / "plan.json").summary() == pyitr.plan_trial(result).summary()
    plan.report(tmp_path / "plan.html")
    assert "no evidence of a real subgroup" in (tmp_path / "plan.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effect": 1.3}, "between 0 and 1"),
        ({"effect": -0.4}, "no benefit"),
        ({"power": 90}, "power=90"),
        ({"alpha": 0}, "alpha=0"),
        ({"ratio": 0}, "ratio=0"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(pyitr.InputError, match=message):
        pyitr.plan_trial(gbsg2_result()[1], **options)


def test_a_result_with_no_corrected_effect_is_refused():
    with pytest.raises(pyitr.InputError, match="effect="):
        pyitr.plan_trial(find(clear_trial()))
    with pytest.raises(pyitr.InputError, match="find_subgroup again"):
        pyitr.plan_trial(pyitr.load(SAVED / "subgroup.json"))
    with pytest.raises(pyitr.InputError, match="find_subgroup"):
        pyitr.plan_trial(clear_trial())


def test_a_subgroup_with_no_events_is_not_planned_on():
    data = clear_trial(400)
    data["x1"] = data["x1"] > 0.5
    data["outcome"] = data["x1"] & (data.index % (4 - 2 * data["treatment"]) == 0)
    result = find(data, better="lower", covariates=["x1"], resamples=20, margin=-0.03)
    assert sorted(result.contrasts["events"])[0] == 0
    with pytest.raises(pyitr.InputError, match="could not be estimated"):
        pyitr.plan_trial(result)


def test_the_summary_counts_the_subgroup_in_whole_patients():
    result = find(clear_trial(400), resamples=20)
    assert f"with {result.effects.loc['inside', 'n']} patients" in " ".join(str(result).split())


@pytest.mark.parametrize("scale", ["risk_ratio", "risk_difference"])
@pytest.mark.parametrize("seed", range(8))
def test_a_small_trial_with_a_large_effect_gets_a_plan(scale, seed):
    data = pyitr.simulate.randomized_trial(40, theta=2, seed=seed)
    data["outcome"] = data["outcome"] > data["outcome"].quantile(0.3)
    plan = pyitr.plan_trial(find(data, scale=scale, resamples=20))
    assert plan.apparent["randomised"].iloc[0] > 0
