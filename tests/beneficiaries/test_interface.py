import json

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr import InputError, find_beneficiaries
from pyitr._output.exports import to_json
from pyitr.simulate.beneficiaries import substance_use_trial
from tests.beneficiaries.oracle import four_steps, gower

COVARIATES = ["female", "ethnicity", "age", "confidence", "days_troubled"]
DATA = substance_use_trial(seed=1)


def fit(data=DATA, **options):
    defaults = {"outcome": "abstinent", "covariates": COVARIATES, "better": "higher"}
    arms = {"treatment": "arm", "control": "CAU", "relapse": "relapse"}
    return find_beneficiaries(data, **defaults | arms | options)


def words(result):
    return " ".join(result.summary().split())


def test_both_references_and_their_agreement():
    treated, good = DATA["arm"] == "MET", DATA["abstinent"] == 1
    expected = {}
    for reference, rows in {"poor": treated, "control": good}.items():
        split = (treated & good)[rows].to_numpy()
        expected[reference] = four_steps(gower(DATA.loc[rows, COVARIATES]), split)[0][split]
    for reference, effective in expected.items():
        result = fit(reference=reference)
        assert (result.labels[treated & good] == "GE").tolist() == effective.tolist()
        assert result.agreement == np.mean(expected["poor"] == expected["control"]) < 1
        assert result.references.sum(axis=1).tolist() == [effective.sum(), (~effective).sum()]
        assert set(result.labels[~treated]) == {"CG", "CP"}


def test_the_control_arm_is_placed_by_the_same_medoids():
    result = fit()
    control = DATA[result.labels == "CG"]
    rates = control["relapse"].groupby(result.predict(control)).mean()
    assert result.relapse["rate"].tolist()[2:] == pytest.approx(rates.tolist())
    assert result.gaps.at["control", "gap"] == pytest.approx(rates["GI"] - rates["GE"])


def test_a_prognostic_gap_is_not_credited_to_the_treatment():
    trials = (substance_use_trial(500, 500, gap=0.6, control_gap=0.6, seed=s) for s in range(100))
    results = [fit(trial, resamples=0) for trial in trials]
    assert np.mean([result.p_relapse < 0.05 for result in results]) > 0.9
    assert np.mean([result.gaps.at["difference", "lower"] > 0 for result in results]) <= 0.07
    result = min(results, key=lambda result: result.p_relapse)
    assert "does not show that the treatment is the cause" in words(result)
    assert "in the control arm" in result.verdict


def test_a_reversed_gap_is_no_endorsement():
    data = substance_use_trial(2000, 10, gap=0.5)
    assert words(fit(data, relapsed=0)).startswith("The split points the wrong way")


@pytest.mark.parametrize(
    ("options", "arm"),
    [({"arm": "CAU"}, "CAU"), ({"arm": "MET", "control": None}, "MET")],
)
def test_one_arm_alone(options, arm):
    result, rows = fit(**options), DATA["arm"] == arm
    for alone in (fit(DATA[rows], control=None), fit(DATA[rows], treatment=None, control=None)):
        pd.testing.assert_series_equal(result.labels[rows], alone.labels)
    assert result.labels[~rows].isna().all()
    assert (result.n, result.agreement) == (rows.sum(), None)
    assert result.excluded[["reason", "n"]].to_numpy().tolist() == [["other arm", (~rows).sum()]]


@pytest.mark.parametrize("kind", [int, float, bool, str])
@pytest.mark.parametrize("arm", [None, 1])
def test_zero_one_arms_need_no_control(kind, arm):
    data = DATA.assign(arm=(DATA["arm"] == "MET").astype(int).astype(kind))
    pd.testing.assert_series_equal(fit(data, control=None, arm=arm).labels, fit().labels)


def test_everyone_left_out_is_counted():
    data = DATA.astype({"abstinent": float}).set_axis(["same"] * len(DATA))
    data.iloc[:3, data.columns.get_loc("arm")] = ["other", "other", None]
    data.iloc[3:7, data.columns.get_loc("abstinent")] = np.nan
    data.iloc[7:40, data.columns.get_loc("relapse")] = np.nan
    before = data.copy()
    result = fit(data, arm="MET")
    pd.testing.assert_frame_equal(data, before)
    assert result.excluded["n"].tolist() == [1, 2, 4]
    assert result.n == result.labels.notna().sum() == len(DATA) - 7
    assert result.relapse["unknown"].sum() == data["abstinent"].iloc[7:40].sum()


def test_text_and_reversed_outcomes_give_the_same_split():
    data = DATA.assign(
        used=DATA["abstinent"].map({1: "N", 0: "Y"}), later=DATA["relapse"].map({1: "Y", 0: "N"})
    )
    result = fit(data, outcome="used", positive="Y", better="lower", relapse="later", relapsed="Y")
    pd.testing.assert_series_equal(result.labels, fit().labels)
    pd.testing.assert_frame_equal(result.relapse, fit().relapse)
    assert "good when used is not Y" in words(result)


def test_medoids_are_patients_in_their_own_words():
    result = fit(id="patient")
    rows = DATA.set_index("patient").loc[result.medoid_patients, COVARIATES]
    assert result.medoids.to_numpy().tolist() == rows.to_numpy().tolist()


@pytest.mark.parametrize("options", [{}, {"select": True}])
def test_the_order_of_the_rows_changes_nothing_even_with_many_ties(options):
    options = options | {"covariates": ["female", "company", "marital", "referred"]}
    expected = fit(**options)
    for seed in range(3):
        result = fit(DATA.sample(frac=1, random_state=seed), **options)
        pd.testing.assert_series_equal(result.labels.sort_index(), expected.labels)
        assert result.summary() == expected.summary()


@pytest.mark.parametrize("tiny", [False, True])
def test_no_patients_value_is_printed_reported_or_exported(tiny, tmp_path):
    data = DATA.assign(marker=np.random.default_rng(0).normal(5e4, 1e4, len(DATA)).round())
    if tiny:  # One good outcome lies among the poor ones, and is all of GI.
        like_poor = (data["abstinent"] == 0) | (data.index == data["abstinent"].idxmax())
        data["marker"] += 5e5 * like_poor
    result = fit(data, covariates=["marker"])
    assert (result.counts["GI"] == 1) == tiny
    result.report(tmp_path / "report.html")
    shown = result.summary() + to_json(result) + (tmp_path / "report.html").read_text("utf-8")
    private = [*result.medoids["marker"], data.loc[result.labels == "GI", "marker"].iloc[0]]
    for value in private:
        assert f"{value:.1f}" not in shown and f"{value:,.0f}" not in shown
    assert "medoids" not in json.loads(to_json(result))


def test_relapse_gets_the_outcomes_checks_and_its_coding_is_stated():
    later = DATA["relapse"].map({1: "Yes", 0: "No"}).mask(DATA.index < 20, "Unknown")
    with pytest.raises(InputError, match=r"relapsed=\['Yes'\] and not_relapsed=\['No'\]"):
        fit(DATA.assign(relapse=later), relapsed="Yes")
    result = fit(
        DATA.assign(relapse=later),
        relapsed="Yes",
        not_relapsed="No",
        labels={"relapse": "Use by week 16"},
    )
    assert result.relapse["unknown"].sum() == DATA["abstinent"][:20].sum()
    assert "Relapse: Use by week 16. In relapse, Yes counts as" in words(result)
    assert "Unknown as missing" in words(result)
    with pytest.raises(InputError, match="is 1 or blank"):
        fit(DATA.assign(relapse=DATA["relapse"].where(DATA["relapse"] == 1)))


def test_nominal_codes_are_not_distances():
    coded = DATA.assign(ethnicity=DATA["ethnicity"].cat.codes * 7)
    pd.testing.assert_series_equal(fit(coded, nominal=["ethnicity"]).labels, fit().labels)


@pytest.mark.parametrize(
    "options", [{}, {"select": True}, {"relapse": None, "covariates": "female"}]
)
def test_a_saved_result_reads_and_predicts_the_same(tmp_path, options):
    result = fit(**options)
    result.save(tmp_path / "result.json")
    loaded = pyitr.load(tmp_path / "result.json")
    assert loaded.labels is None and loaded.medoid_patients is None
    assert loaded.summary() == result.summary()
    assert [chart.title for chart in loaded._charts()] == [c.title for c in result._charts()]
    pd.testing.assert_series_equal(loaded.predict(DATA), result.predict(DATA))


def test_a_real_trial():
    trial = pyitr.read_trial("example:gbsg2")
    early, late = (
        (trial["time"] <= day).where((trial["time"] > day) | (trial["cens"] == 1)).astype(float)
        for day in (730, 1460)
    )
    result = find_beneficiaries(
        trial.assign(early=early, late=late),
        outcome="early",
        better="lower",
        covariates=["age", "menostat", "tsize", "tgrade", "pnodes", "progrec", "estrec"],
        treatment="horTh",
        control="no",
        relapse="late",
        select=True,
    )
    assert result.n == early.notna().sum()
    assert len(result.subsets) == 120
    assert result.p_relapse > result.p_naive


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"outcome": "education"}, "good or poor"),
        ({}, {"better": "up"}, "better='up'"),
        ({}, {"covariates": []}, "covariates= is empty"),
        ({}, {"covariates": ["age", "relapse"]}, "both relapse= and covariates="),
        ({}, {"control": None}, "which arm of 'arm' is the control"),
        ({}, {"treatment": None}, "Name it in treatment="),
        ({}, {"arm": "placebo"}, "does not occur"),
        ({}, {"treatment": "company", "control": "alone"}, "Set arm="),
        ({}, {"reference": "best"}, "reference='best'"),
        ({}, {"reference": "control", "arm": "CAU"}, "needs a control arm"),
        ({"abstinent": DATA["arm"] == "MET"}, {"reference": "control"}, "'CAU' has none"),
        ({"abstinent": 1}, {}, "Every patient in arm 'MET'"),
        ({"abstinent": 0}, {}, "no one to split"),
        ({"relapse": "Y"}, {}, "relapsed="),
        ({}, {"relapsed": "Y"}, "relapsed: 'Y' does not occur"),
        ({}, {"select": True, "relapse": None}, "Name it in relapse="),
        ({}, {"select": "no"}, "True or False"),
        ({}, {"select": True, "covariates": ["age"]}, "at least two"),
        (
            {"relapse": (DATA["age"] // 1 % 2).mask(DATA["abstinent"] == 1)},
            {"select": True},
            "missing for all",
        ),
        ({}, {"min_group": 5}, "with select=True"),
        ({}, {"select": True, "min_group": 0}, "min_group=0"),
        ({}, {"resamples": -1}, "resamples=-1"),
        ({"patient": 1}, {"id": "patient"}, "repeats"),
    ],
)
def test_bad_input_names_the_cause(changes, options, message):
    with pytest.raises(InputError, match=message):
        fit(DATA.assign(**changes), **options)
