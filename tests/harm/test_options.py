"""Doses, confounders, selection, and what is done with a result."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from lifelines.datasets import load_gbsg2
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import pyitr
from pyitr.simulate.harm import contrast_media_trial
from tests.harm.trials import SCALES, counts, from_counts, harm, mixed


def confounded(n=6000):
    """The frail get the drug and have the events. The drug does nothing."""
    rng = np.random.default_rng(0)
    frail = rng.normal(size=n)
    chance = expit(1.2 * frail)
    columns = {"frail": frail, "chance": chance, "marker": rng.integers(0, 2, n)}
    return pd.DataFrame(columns).assign(
        z=rng.binomial(1, chance), y=rng.binomial(1, expit(1.2 * frail - 2))
    )


@pytest.mark.parametrize(
    "remedy",
    [
        {"adjust": "frail"},
        {"adjust": "frail", "propensity": "randomized"},
        {"adjust": "frail", "propensity": LogisticRegression()},
        {"propensity": "chance"},
    ],
)
def test_adjustment_clears_a_drug_that_only_looks_harmful(remedy):
    data = confounded()
    assert set(harm(data, covariates="marker").table["status"]) == {"at risk"}
    table = harm(data, covariates="marker", **remedy).table
    assert set(table["status"]) == {"not at risk"}
    assert ((table["lower"] < 1) & (table["upper"] > 1)).all()


def test_an_adjusted_risk_difference_is_averaged_over_the_confounder():
    data = confounded()
    data["y"] = np.random.default_rng(1).binomial(1, expit(1.5 * data["frail"] + data["z"] - 3))
    options = {"adjust": "frail", "propensity": "randomized", "threshold": 0.05}
    found = harm(data, covariates=[], scale="risk_difference", **options).table["effect"][0]
    model = smf.logit("y ~ z + frail", data).fit(disp=0)
    expected = np.mean(model.predict(data.assign(z=1)) - model.predict(data.assign(z=0)))
    assert found == pytest.approx(expected, rel=0.03)


def test_pooled_counts_are_compared_within_each_study():
    table = counts((90, 300, 9, 30), (1, 30, 10, 300))
    assert harm(table, totals="n", covariates=[]).table["status"][0] == "at risk"
    adjusted = harm(table, totals="n", covariates=[], adjust="g").table
    assert adjusted["effect"][0] == pytest.approx(1, abs=0.1)


def test_a_confounder_that_fixes_the_arm_is_refused():
    data = mixed().assign(site=lambda d: np.where(d["z"], "A", "B"))
    with pytest.raises(pyitr.InputError, match="follows from 'site'"):
        harm(data, covariates="marker", adjust="site")


@pytest.mark.parametrize("scale", ["odds_ratio", "hazard_ratio", "mean_difference"])
def test_selection_finds_the_marker_among_many(scale):
    data = mixed(1500)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(1500, 60))).add_prefix("gene")
    data = data.join(noise)
    options = {"scale": scale, "select": True, "resamples": 100, **SCALES[scale]}
    result = harm(data, covariates=[*noise, "marker"], **options)
    selected = result.coefficients["selected"]
    assert selected["z[1]:marker"] > 0.9
    assert selected.filter(like="gene").between(0.01, 0.99).any()
    measures = result.evaluate(data, harmed="marker")["estimate"]
    assert min(measures["sensitivity"], measures["negative predictive value"]) > 0.95


def test_each_dose_is_compared_with_the_one_control():
    table = pd.DataFrame({"z": ["high", "none", "low"], "y": [40, 10, 11], "n": 200})
    result = harm(table, totals="n", covariates=[], control="none")
    rows = result.table.set_index("arm")
    assert rows["status"].to_dict() == {"high": "at risk", "low": "not flagged"}
    assert rows["effect"]["low"] == pytest.approx(11.5 / 189.5 * 190.5 / 10.5)
    assert result.predict(table)["arm"].tolist() == ["high"] * 3
    assert result.predict(table, arm="low")["status"].tolist() == ["not flagged"] * 3


@pytest.mark.parametrize("covariates", [["site"], ["site", "age"]])
def test_predict_keeps_the_index_and_does_not_judge_an_unseen_level(covariates):
    data = mixed().assign(site=lambda d: np.where(d["marker"], "B", "A"))
    result = harm(data, covariates=covariates)
    new = pd.DataFrame({"age": [60, 60, np.nan], "site": ["C", "A", "B"]}, index=[7, 7, "x"])
    with pytest.warns(UserWarning, match="has 'C'"):
        found = result.predict(new)
    assert found.index.equals(new.index)
    assert list(found) == ["effect", "lower", "upper", "vote", "status"]
    assert found["status"].tolist() == ["too few events", "not at risk", "at risk"]
    assert result.predict(new.iloc[:0]).empty


def test_only_a_missing_outcome_or_arm_costs_patients():
    table = counts((20, 100, 8, 90), (5, 50, 4, 60), (3, 30, 1, 20)).astype({"y": float})
    table.loc[:1, "g"], table.loc[2, "y"] = None, np.nan
    table["z"] = table["z"].mask(table.index == 5)
    result = harm(table, totals="n", covariates="g", missing="drop", propensity="randomized")
    assert harm(table, totals="n", covariates="g").n == 330
    assert result.n == 280
    assert result.excluded.to_numpy().tolist() == [
        ["(missing)", "missing treatment", 20],
        [1, "missing outcome", 50],
    ]
    assert result.table.set_index("group").loc["g = missing", "status"] == "at risk"


def test_evaluate_counts_against_known_labels():
    result = from_counts((30, 100, 5, 100), (5, 100, 6, 100), (0, 20, 0, 20))
    known = pd.DataFrame({"g": ["g0", "g0", "g1", "g1", "g1", "g2", "g1"]})
    known["hurt"] = ["Y", "N", "Y", "N", "N", "Y", None]
    found = result.evaluate(known, harmed="hurt", positive="Y")[["count", "of"]]
    assert found.to_numpy().tolist() == [[1, 3], [2, 3], [2, 3], [1, 2], [1, 6], [1, 7]]


@pytest.mark.parametrize(
    "options",
    [
        {"covariates": ["ckd", "diabetes"]},
        {"covariates": ["ckd", "age"], "scale": "risk_difference", "threshold": 0.02},
        {"covariates": ["ckd", "age", "volume"], "select": True, "adjust": "weight"},
    ],
)
def test_a_saved_result_answers_alike(tmp_path, options):
    data = contrast_media_trial()
    result = harm(data, outcome="nephropathy", treatment="medium", control="IOCM", **options)
    result.save(tmp_path / "harm.json")
    loaded = pyitr.load(tmp_path / "harm.json")
    assert loaded.summary() == result.summary()
    pd.testing.assert_frame_equal(loaded.predict(data), result.predict(data))


def test_real_data_give_a_report(tmp_path):
    data = load_gbsg2()
    before = data.copy()
    result = harm(
        data,
        outcome="time",
        event="cens",
        better="higher",
        treatment="horTh",
        control="no",
        covariates=["age", "tgrade"],
        scale="hazard_ratio",
        threshold=1.2,
    )
    assert result.table["status"][0] == "not at risk"
    result.report(tmp_path / "harm.html")
    assert "log-rank" in (tmp_path / "harm.html").read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": "relative"}, "odds_ratio"),
        ({"scale": "risk", "threshold": 0.1}, "single arm"),
        ({"treatment": None}, "compares arms"),
        ({"threshold": -0.69}, "not a ratio"),
        ({"scale": "risk_difference", "threshold": 5}, "not a percentage"),
        ({"exposure": "years"}, "is a count with an exposure"),
        ({"outcome": "lab"}, "'lab' is a number. Use scale="),
        ({"outcome": "lab", "scale": "rate_ratio"}, "is for a count"),
        ({"outcome": "episodes", "totals": "failed"}, "more events than patients"),
        ({"outcome": "episodes", "exposure": "time", "scale": "rate_ratio"}, "0 despite an event"),
        ({"outcome": "time", "scale": "hazard_ratio"}, "event="),
        ({"scale": "mean", "treatment": None, "outcome": "lab", "better": "higher"}, "=-2"),
        ({"scale": "risk", "treatment": None, "threshold": 0.1, "adjust": "age"}, "single-arm"),
        ({"interactions": ["marker:sex"]}, "not a product"),
        ({"covariates": ["y"]}, "Name it once"),
        ({"control": 2}, "does not occur"),
        ({"select": "yes"}, "True or False"),
        ({"resamples": 0}, "resamples"),
        ({"propensity": "guess"}, "propensity"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises(pyitr.InputError, match=message):
        harm(mixed(), **{"covariates": ["marker"]} | options)


@pytest.mark.parametrize(("n", "columns"), [(40, 30), (600, 300)])
def test_too_many_covariates_point_to_selection(n, columns):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(n, columns))).add_prefix("gene")
    with pytest.raises(pyitr.InputError, match="select=True"):
        harm(mixed(n).join(noise), covariates=list(noise))
