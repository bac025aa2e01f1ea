import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from pyitr import InputError, tumor_sizes
from pyitr.simulate.responders import lung_scans, lung_trials
from tests.responders.trials import SIZES, TEST, segment

R_CHECK = """
library(survival)
d <- read.csv(file("stdin"))
d <- d[d$weeks > 24, ]
y <- Surv(d$weeks - 24, d$died)
cox <- coxph(y ~ called + age + sex + smoking, d)
aft <- survreg(y ~ called + age + sex + smoking, d, dist = commandArgs(TRUE))
km <- summary(survfit(y ~ I(1 - called), d))$table
cat(format(digits = 12, c(
  coef(cox)["called"], sqrt(vcov(cox)["called", "called"]), AIC(cox),
  coef(aft)["called"], sqrt(vcov(aft)["called", "called"]), AIC(aft),
  1 - pchisq(survdiff(y ~ called, d)$chisq, 1), t(km[, c("median", "0.95LCL", "0.95UCL")]),
  coef(cox), sqrt(diag(vcov(cox))), summary(aft)$table[c(2:6, 1, 7), 1:2]
)))
"""


@pytest.fixture(scope="module")
def score():
    return segment(trial="trial")


def evaluate(score, test=TEST, **changed):
    return score.evaluate(test, **{"time": "weeks", "event": "died", "landmark": 24} | changed)


@pytest.fixture(scope="module")
def checked(score):
    return evaluate(score)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
@pytest.mark.parametrize("aft", ["weibull", "lognormal", "loglogistic"])
def test_survival_figures_match_r(score, aft, tmp_path):
    (tmp_path / "check.R").write_text(R_CHECK)
    table = TEST.assign(called=score.predict(TEST)["responder"].astype(int)).to_csv()
    command = ["Rscript", tmp_path / "check.R", aft]
    output = subprocess.run(command, input=table, text=True, capture_output=True, check=True).stdout
    expected = np.array(output.replace("NA", "inf").split(), dtype=float)
    result = evaluate(score, aft=aft)
    events = TEST.loc[TEST["weeks"] > 24, "died"].sum()
    for models, (log_ratio, error, aic) in (
        (result.cox, expected[:3]),
        (result.aft, expected[3:6]),
    ):
        margin = 1.959964 * error * np.sqrt(events / (events - 5))
        interval = np.exp(log_ratio + np.array([0, -margin, margin]))
        np.testing.assert_allclose(models.iloc[0, :3].astype(float), interval, rtol=1e-5)
        assert models["aic"].iloc[0] == pytest.approx(aic, abs=1e-3)
    assert result.log_rank.iloc[0] == pytest.approx(expected[6])
    medians = result.medians[["median", "lower", "upper"]].iloc[:2]
    np.testing.assert_allclose(medians.to_numpy().ravel(), expected[7:13])
    for terms, in_r in ((result.cox_terms, expected[13:23]), (result.aft_terms, expected[23:])):
        own = terms[terms["rule"] == "cross-validated"]
        plain = own["se"] / np.sqrt(events / (events - 5))
        np.testing.assert_allclose([*own["coefficient"], *plain], in_r, rtol=1e-4)
    assert result.cox_terms["term"][3] == "smoking: former vs current"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_models_match_lifelines(score, checked):
    lifelines = pytest.importorskip("lifelines")
    table = pd.get_dummies(TEST[["weeks", "died", "age", "sex", "smoking"]], drop_first=True)
    table = table.assign(called=score.predict(TEST)["responder"], weeks=TEST["weeks"] - 24)
    table = table[table["weeks"] > 0].astype(float)
    cox = lifelines.CoxPHFitter().fit(table, "weeks", "died")
    aft = lifelines.WeibullAFTFitter().fit(table, "weeks", "died")
    for ours, theirs in (
        (checked.cox, cox.summary.loc["called"]),
        (checked.aft, aft.summary.loc[("lambda_", "called"), :]),
    ):
        assert ours.iloc[0, 0] == pytest.approx(theirs["exp(coef)"], rel=1e-3)
        assert ours["p_wald"].iloc[0] == pytest.approx(theirs["p"], rel=1e-2)


def test_measures_match_scikit_learn_at_both_cutoffs(score, checked):
    truth = TEST["response"].isin(["CR", "PR"]).astype(int)
    probability = score.predict(TEST)["probability"]
    for rule, cutoff in (("cross-validated", score.cutoff), ("standard", 0.5)):
        called = (probability > cutoff).astype(int)
        assert checked.metrics.loc[rule].to_dict() == pytest.approx(
            {
                "cutoff": cutoff,
                "n": len(TEST),
                "accuracy": metrics.accuracy_score(truth, called),
                "mse": metrics.mean_squared_error(truth, called),
                "specificity": metrics.recall_score(truth, called, pos_label=0),
                "precision": metrics.precision_score(truth, called),
                "recall": metrics.recall_score(truth, called),
                "f1": metrics.f1_score(truth, called),
                "auc": metrics.roc_auc_score(truth, probability),
                "brier": metrics.brier_score_loss(truth, probability),
            }
        )


def test_the_test_trials_labels_cannot_change_a_prediction(score, checked):
    before = score.predict(TEST)
    flipped = TEST.assign(response=np.where(TEST["response"].isin(["CR", "PR"]), "PD", "PR"))
    for test in (flipped, TEST.drop(columns="response")):
        other = evaluate(score, test)
        assert other.predict(test).equals(before)
        assert score.predict(test).equals(before)
        assert other.cox.equals(checked.cox)
        assert other.medians.equals(checked.medians)
        assert not other.metrics.equals(checked.metrics)
    assert "No patient's response is known" in other.summary()


def test_patients_gone_by_the_landmark_are_counted(score):
    test = TEST.copy()
    test.loc[test.index[:3], ["weeks", "died"]] = [[24, 0], [np.nan, 1], [24, 1]]
    result = evaluate(score, test.assign(CNSR=1 - test["died"]), event=None, censored="CNSR")
    assert dict(zip(result.excluded["reason"], result.excluded["n"], strict=True)) == {
        "missing time or event": 1,
        "event by the landmark": ((test["weeks"] <= 24) & (test["died"] == 1)).sum(),
        "censored by the landmark": 1,
    }
    assert result.n == (test["weeks"] > 24).sum()


def test_the_chart_has_the_numbers_at_risk(score, checked):
    chart = checked._charts()[0]
    weeks = TEST.loc[score.predict(TEST)["responder"] & (TEST["weeks"] > 24), "weeks"]
    expected = [(weeks - 24 >= time).sum() for time in chart.risk_times]
    assert list(chart.at_risk["Predicted responder"]) == expected
    assert 4 <= len(expected) <= 8


def test_the_landmark_removes_a_gap_that_early_deaths_make(score):
    inert = lung_trials(1_200, trials=1, hazard_ratio=1, seed=5)
    assert evaluate(score, inert, landmark=0.01).cox["p"].iloc[0] < 0.001
    assert evaluate(score, inert).summary().startswith("There is no evidence")


def test_a_real_gap_is_found_and_its_direction_is_stated(score):
    for hazard_ratio, side in ((0.4, "lower"), (2.5, "HIGHER")):
        test = lung_trials(400, trials=1, hazard_ratio=hazard_ratio, seed=5)
        assert f"have a {side} risk" in evaluate(score, test).summary()


def test_scans_after_the_landmark_are_refused(score):
    def with_sizes(**options):
        sizes = tumor_sizes(
            lung_scans(90), id="patient", time="week", size="diameter", lesion="lesion", **options
        )
        return TEST.drop(columns=SIZES).merge(sizes, on="patient")

    with pytest.raises(InputError, match="'size_4' was measured after landmark=15"):
        evaluate(score, with_sizes(), landmark=15)
    assert evaluate(score, with_sizes(until=15), landmark=15).n == (TEST["weeks"] > 15).sum()


def test_groups_that_cannot_be_compared_get_a_reason_and_no_number(score):
    called = score.predict(TEST)["responder"]
    nobody = replace(score, _card=replace(score._card, cutoff=1.0))
    apart = TEST.assign(weeks=np.where(called, 200, 25) + TEST["weeks"] / 10, died=1)
    for result, reason in (
        (evaluate(nobody), "no patient is called a responder"),
        (evaluate(score, TEST.assign(died=TEST["died"] * ~called)), "no predicted responder had"),
        (evaluate(score, TEST.assign(same=called), adjust="same"), "determine the groups"),
        (evaluate(score, apart), "did not converge"),
    ):
        assert result.cox.iloc[0].drop("note").isna().all()
        assert reason in " ".join(result.summary().split("\n\n")[0].split())
        assert result._charts()[0].series


def test_redundant_adjusters_and_a_level_without_events_do_no_harm(score, checked):
    test = TEST.assign(months=TEST["age"] * 12, site="A")
    result = evaluate(score, test, adjust=["age", "months", "site", "sex", "smoking"])
    np.testing.assert_allclose(result.cox["p"], checked.cox["p"])
    lone = TEST.index[TEST["died"] == 0][0]
    result = evaluate(score, TEST.assign(rare=TEST.index == lone), adjust="rare")
    assert result.cox_terms["hazard_ratio"].isna().tolist() == [False, True] * 2
    assert result.aft_terms["time_ratio"][:2].isna().tolist() == [False, True]
    without = evaluate(score, TEST.drop(index=lone), adjust=[])
    np.testing.assert_allclose(result.cox["hazard_ratio"], without.cox["hazard_ratio"], rtol=1e-3)


def test_components_can_be_adjusted_for_and_unseen_levels_are_counted(score, checked):
    test = TEST.assign(
        smoking=TEST["smoking"].astype(object).mask(np.arange(len(TEST)) < 9, "pipe")
    )
    with pytest.warns(UserWarning, match="has 'pipe'"):
        result = evaluate(score, test, adjust_components=True)
    assert result._terms == checked._terms + len(score.components) + 1  # for the new level
    assert "9 patient(s) have a level" in result.summary()


def test_few_events_get_no_verdict(score):
    assert "too few events" in " ".join(evaluate(score, TEST.iloc[:16]).summary()[:200].split())


def test_a_group_of_four_gets_no_verdict_however_it_fares(score):
    called = score.predict(TEST)["responder"] & (TEST["weeks"] > 24)
    four = TEST[~called & (TEST["weeks"] > 24)][:4].assign(weeks=[25, 26, 27, 40], died=1)
    result = evaluate(score, pd.concat([TEST[called], four]), adjust=[])
    assert result.cox["p"].iloc[0] < 0.01
    assert result.finding == "undetermined"
    assert "only 4 patient(s)" in result.verdict and "hazard ratio" not in result.verdict


@pytest.mark.parametrize(
    ("test", "options", "message"),
    [
        (TEST, {"landmark": 999}, "in the unit of"),
        (TEST, {"landmark": 0}, "before the early scans"),
        (TEST, {"event": None}, "either event="),
        (TEST, {"aft": "gamma"}, "aft="),
        (TEST, {"adjust": ["weeks"]}, "both time= and adjust="),
        (TEST.drop(columns="size_3"), {}, "no column 'size_3'"),
        (TEST.replace({"response": {"PR": "Partial"}}), {}, "training data did not"),
    ],
)
def test_refusals_name_the_cause(score, test, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(score, test, **options)


@pytest.mark.parametrize(("role", "code"), [("event", 1), ("censored", 0)])
def test_the_summary_says_how_events_and_response_were_read(role, code):
    test = TEST.rename(columns={"died": "flag"})
    summary = segment().evaluate(test, time="weeks", landmark=24, **{role: "flag"}).summary()
    at_risk, summary = TEST[TEST["weeks"] > 24], " ".join(summary.split())
    assert f"In flag, {code} counts as an event" in summary
    assert f"{(at_risk['died'] == code).sum()} of {len(at_risk)} patients had the event" in summary
    assert "A responder has response = CR or PR" in summary
