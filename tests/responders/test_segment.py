from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from pyitr import InputError, load, segment_responders
from pyitr.simulate.responders import lung_trials
from tests.responders.trials import SIZES, TEST, TRAIN, segment


def percent_changes(data):
    return 100 * (data[SIZES[1:]].div(data["baseline"], axis=0) - 1)


def test_the_score_is_the_mean_of_scikit_learn_fits_on_one_encoding():
    data = TRAIN.dropna()
    x = np.column_stack(
        [
            scale(data["age"]),
            pd.get_dummies(data[["sex", "smoking"]]),
            scale(PCA(0.95).fit_transform(percent_changes(data))),
        ]
    ).astype(float)
    y = data["response"].isin(["CR", "PR"])
    fit = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit
    log_odds = [
        fit(x[rows], y[rows]).decision_function(x) for rows in (data.trial == 1, data.trial == 2)
    ]
    result = segment(data, trial="trial")
    expected = 1 / (1 + np.exp(-np.mean(log_odds, axis=0)))
    np.testing.assert_allclose(result.predict(data)["probability"], expected, atol=1e-8)
    own = result.coefficients[["trial 1", "trial 2"]]
    np.testing.assert_allclose(result.coefficients["coefficient"], own.mean(axis=1))


@pytest.mark.parametrize("choose", ["f1", "cutoff"])
def test_the_cutoff_is_the_mean_of_each_trials_chosen_scheme(choose):
    result = segment(trial="trial", schemes="all", choose=choose)
    schemes = result.schemes
    chosen = schemes[schemes["chosen"]]
    assert len(schemes) == 2 * 47
    rivals = schemes[schemes["family"] != "holdout"]
    assert chosen[choose].tolist() == rivals.groupby("trial")[choose].max().tolist()
    assert result.cutoff == pytest.approx(chosen["cutoff"].mean())


@pytest.mark.parametrize("choose", ["f1", "cutoff"])
def test_the_holdout_is_listed_but_not_chosen_though_it_leads(choose):
    results = [segment(schemes=["holdout", "kfold_5"], choose=choose, seed=s) for s in range(6)]
    assert any(result.schemes[choose].idxmax() == 0 for result in results)
    for result in results:
        assert result.schemes["scheme"].tolist() == ["holdout", "kfold_5"]
        assert result.trials["scheme"].tolist() == ["kfold_5"]
    assert "other than the single holdout" in " ".join(results[0].summary().split())


def test_the_holdout_is_chosen_if_nothing_else_ran():
    assert segment(schemes="holdout").trials["scheme"].tolist() == ["holdout"]
    responded = TRAIN["response"].isin(["CR", "PR"])
    four_responders = pd.concat([TRAIN[responded][:4], TRAIN[~responded][:12]])
    result = segment(
        four_responders, positive="PR", schemes=["holdout", "stratified_kfold_5"], seed=1
    )
    assert result.trials["scheme"].tolist() == ["holdout"]
    assert "other than" not in " ".join(result.summary().split())


def test_the_printed_score_can_be_applied_by_hand():
    result = segment(trial="trial")
    section = result.summary().partition("Value if missing\n")[2].partition("\n\n")[0]
    lines = [line.strip().rsplit(maxsplit=2) for line in section.splitlines()]
    printed = {line[0]: line[1:] for line in lines}
    changes = percent_changes(TEST)
    values = {"Intercept": 1, "age": TEST["age"], "sex: male": TEST["sex"] == "male"}
    values |= {f"smoking: {level}": TEST["smoking"] == level for level in ("former", "never")}
    for name in changes:
        term = f"% change at {name}"
        values[term] = changes.ffill(axis=1)[name].fillna(float(printed[term][1]))
        values[f"{term}: missing"] = changes[name].isna()
    total = sum(float(points) * values[term] for term, (points, _) in printed.items())
    predicted = result.predict(TEST)
    np.testing.assert_allclose(1 / (1 + np.exp(-total)), predicted["probability"], atol=1e-5)
    threshold = np.log(result.cutoff / (1 - result.cutoff))
    assert f"{threshold:.6g}" in result.summary()
    assert (total > threshold).equals(predicted["responder"])


def test_results_ignore_threads_units_level_order_and_how_changes_are_given():
    expected = segment(schemes="all")
    assert segment(schemes="all", threads=2).schemes.equals(expected.schemes)
    other = TRAIN.assign(
        age=TRAIN["age"] * 365 + 1e6,
        smoking=pd.Categorical(TRAIN["smoking"], ["never", "former", "current"]),
        **percent_changes(TRAIN),
    )
    result = segment(other, schemes="all", sizes=(), changes=SIZES[1:])
    assert result.cutoff == pytest.approx(expected.cutoff)
    pd.testing.assert_frame_equal(result.predict(other), expected.predict(TRAIN))


def test_the_order_of_the_rows_changes_nothing():
    expected = segment(trial="trial", schemes="all")
    for rows in (TRAIN[::-1], TRAIN.sort_values("age"), TRAIN.sample(frac=1, random_state=0)):
        result = segment(rows, trial="trial", schemes="all")
        assert (result.cutoff, result.p_value) == (expected.cutoff, expected.p_value)
        assert result.schemes.equals(expected.schemes)
        assert result.stability.equals(expected.stability)


def test_the_calls_move_less_in_a_larger_trial():
    small, large = (segment(lung_trials(n, trials=1), sizes=SIZES[:2]) for n in (60, 1_500))
    assert len(small.stability) == 100
    assert small.stability["changed"].median() > 2 * large.stability["changed"].median() > 0
    assert f"{small.stability['changed'].median():.1%} of the patients" in " ".join(
        small.summary().split()
    )
    assert segment(resamples=0).stability is None


def test_labels_name_the_terms_and_an_unknown_response_is_left_out():
    data = TRAIN.assign(response=TRAIN["response"].mask(TRAIN.index < 4, "Unknown"))
    result = segment(
        data,
        negative=["SD", "PD"],
        labels={"age": "Age (years)", "size_1": "Week 6", "response": "RECIST"},
    )
    assert result.excluded["n"].tolist() == [4]
    for words in ("Age (years)", "% change at Week 6", "Endpoint: RECIST"):
        assert words in result.summary()
    checked = result.evaluate(
        TEST.replace({"response": {"PD": "Unknown"}}), time="weeks", event="died", landmark=24
    )
    assert checked.metrics["n"].iloc[0] == (TEST["response"] != "PD").sum()
    assert "Age (years)" in checked.cox_terms["term"].tolist()


def test_a_prediction_does_not_depend_on_the_other_new_patients():
    result = segment()
    some = TEST.iloc[[5, 2], ::-1]
    pd.testing.assert_frame_equal(result.predict(some), result.predict(TEST).loc[some.index])
    assert result.predict(TEST.iloc[:0]).empty


@pytest.mark.parametrize("seed", range(4))
def test_three_responders_in_fifty(seed):
    data = TRAIN.iloc[:50].assign(response=["PR"] * 3 + ["SD"] * 47)
    result = segment(data, positive="PR", schemes="all", seed=seed)
    schemes = result.schemes.set_index("scheme")
    assert 0 < result.cutoff < 1
    assert schemes.loc["stratified_kfold_4", "note"].startswith("not used")
    assert schemes["cutoff"].isna().equals(schemes["note"].str.startswith("not used"))
    assert "too little to judge" in result.summary()
    with pytest.raises(InputError, match="No scheme can be used"):
        segment(data, positive="PR", schemes="stratified_kfold_5")


def test_separation_gives_a_finite_score_that_separates():
    x = np.append(np.linspace(-2, -1, 30), np.linspace(1, 2, 20))
    data = pd.DataFrame({"x": x, "copy": x, "y": x > 0})
    result = segment_responders(data, response="y", covariates=["x", "copy"])
    assert result.coefficients["coefficient"].abs().max() < 5
    assert result.predict(data)["responder"].tolist() == data["y"].tolist()
    assert result.trials["scheme"].item() == "leave_pair_out"


def test_a_level_in_one_trial_only_is_shrunk_and_reported():
    only_first = (TRAIN["trial"] == 1) & (TRAIN["response"] == "CR")
    result = segment(TRAIN.assign(sex=np.where(only_first, "b", "a")), trial="trial", sizes=())
    mean, first, second = result.coefficients.loc["sex[b]"]
    assert first > 1
    assert (mean, second) == pytest.approx((first / 2, 0), abs=1e-8)
    assert "Trial 2 has no variation in 'sex[b]'" in result.summary()
    with pytest.warns(UserWarning, match="has 'unseen'"):
        scores = result.predict(TEST.iloc[[0] * 3].assign(sex=["a", "unseen", "b"]))["probability"]
    assert scores.is_monotonic_increasing


def test_only_a_missing_response_or_trial_costs_a_patient():
    data = TRAIN.astype({"trial": float})
    data.loc[:2, "response"] = None
    data.loc[2:4, "trial"] = np.nan
    data.loc[5:9, ["age", "sex", "size_1"]] = np.nan
    data.loc[10, "baseline"] = 0
    before = data.copy()
    result = segment(data, trial="trial")
    assert result.n == len(data) - 5
    assert result.excluded["n"].tolist() == [3, 2]
    assert result.predict(data)["probability"].between(0, 1).all()
    assert data.equals(before)
    unscanned = percent_changes(data.loc[5:].replace({"baseline": {0: np.nan}})).isna().all(axis=1)
    assert f"{unscanned.sum()} patient(s) have no tumour change" in result.summary()


def test_the_permutation_test_agrees_with_the_large_sample_score_test():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"x": rng.normal(size=400), "y": rng.random(400) < 0.4})
    data["x"] += 0.1 * data["y"]
    z = abs(data["x"].corr(data["y"].astype(float))) * 20
    result = segment_responders(data, response="y", covariates="x", schemes="kfold_3")
    assert result.p_value == pytest.approx(2 * NormalDist().cdf(-z), abs=0.03)
    assert ("no evidence" in result.summary()) == (result.p_value > 0.05)


def test_a_difference_between_trials_is_not_taken_for_prediction():
    rare, common = [1] * 5 + [0] * 25, [1] * 25 + [0] * 5
    data = pd.DataFrame({"y": rare + common, "trial": [1] * 30 + [2] * 30})
    data["x"] = data["trial"] * 10.0
    result = segment_responders(data, response="y", covariates="x", trial="trial", schemes="kfold")
    assert result.p_value == 1
    assert result.summary().startswith("There is no evidence")


def test_a_saved_result_predicts_evaluates_and_charts_alike(tmp_path):
    result = segment(trial="trial", schemes="all")
    checked = result.evaluate(TEST, time="weeks", event="died", landmark=24)
    for one in (result, checked):
        one.save(tmp_path / "saved.json")
        loaded = load(tmp_path / "saved.json")
        assert loaded.summary() == one.summary()
        assert loaded.predict(TEST).equals(result.predict(TEST))
        loaded.report(tmp_path / "report.html")
        assert "cutoff" in (tmp_path / "report.html").read_text(encoding="utf-8")
        assert [chart.title for chart in loaded._charts()] == [c.title for c in one._charts()]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (TRAIN, {"positive": None}, "positive="),
        (TRAIN, {"schemes": "kfold_11"}, "not known"),
        (TRAIN, {"schemes": []}, "not known"),
        (TRAIN, {"choose": "auc"}, "choose="),
        (TRAIN, {"penalty": 0}, "penalty="),
        (TRAIN, {"changes": ["weight"]}, "not both"),
        (TRAIN, {"covariates": ["response"]}, "both response= and covariates="),
        (TRAIN, {"covariates": [], "sizes": []}, "Nothing varies"),
        (TRAIN, {"trial": "patient"}, "trials apart"),
        (TRAIN, {"id": "race"}, "repeats"),
        (TRAIN.iloc[:92], {"trial": "trial"}, "Trial 2 has . responder"),
        (TRAIN.assign(size_2=-30), {}, "percent changes in changes="),
        (TRAIN.assign(size_2=-999), {"sizes": (), "changes": "size_2"}, "more than 100%"),
    ],
)
def test_refusals_name_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        segment(data, **options)


@pytest.mark.parametrize("baseline", [[], ["baseline"]])
@pytest.mark.parametrize("visits", [SIZES[1:2], SIZES[1:]])
def test_percent_changes_are_recognised_in_sizes(baseline, visits):
    data = TRAIN.assign(**percent_changes(TRAIN))
    expected = segment(data, covariates=["age", *baseline], sizes=(), changes=visits)
    result = segment(data, covariates=["age"], sizes=baseline + visits)
    pd.testing.assert_frame_equal(result.predict(data), expected.predict(data))
    assert "Read as percent change" in result.summary()


@pytest.mark.parametrize("covariates", [["age"], ["age", "baseline"]])
def test_a_lone_size_is_a_covariate(covariates):
    result = segment(covariates=covariates, sizes=["baseline"])
    expected = segment(covariates=["age", "baseline"], sizes=())
    pd.testing.assert_frame_equal(result.coefficients, expected.coefficients)
    assert "'baseline' enters as a covariate" in result.summary()


def test_missing_codes_and_a_mix_of_kinds_are_not_read_as_changes():
    coded = TRAIN.copy()
    coded.loc[coded.index[:2], SIZES] = [[-99] * 5, [-9] * 5]
    mixed = TRAIN.assign(size_2=percent_changes(TRAIN)["size_2"])
    for data, sizes in ((coded, SIZES), (coded, SIZES[:1]), (mixed, SIZES)):
        with pytest.raises(InputError, match="negative value"):
            segment(data, sizes=sizes)
