"""No result depends on the order of rows or columns, on spelling, or on round-off in times."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import pyitr
from pyitr.simulate.beneficiaries import substance_use_trial
from pyitr.simulate.responders import lung_trials
from tests.agreement.trials import COVARIATES, Case, cases, screened_cases

RESPELT = {
    "stage": {"early": "z", "late": "m", "spread": "a"}.get,
    "sex": {"F": "woman", "M": "man"}.get,
    "clinic": lambda name: name[::-1],
    "region": {"r0": "west", "r1": "east", "r2": "north"}.get,
}


def shuffled(data):
    return data.sample(frac=1, random_state=1).reset_index(drop=True).iloc[:, ::-1]


def numbers(result):
    """The main table's columns, each sorted since names may order its rows, and the p-values."""
    table = result.table.select_dtypes(float)
    found = {
        name: np.sort(column.to_numpy()) for name, column in table.items() if name not in COVARIATES
    }
    tests = ("p_heterogeneity", "p_absolute", "p_interaction", "p_harm", "false_flag_rate")
    found |= {name: it for name in tests if (it := getattr(result, name, None)) is not None}
    if gain := getattr(result, "gain", None):
        found["gain"] = [gain.estimate, gain.lower, gain.upper]
    return found


def assert_same_numbers(ones, others):
    for function, one in ones.items():
        found, expected = numbers(others[function]), numbers(one)
        assert others[function].finding == one.finding and found.keys() == expected.keys()
        for name, values in expected.items():
            np.testing.assert_allclose(
                found[name], values, 1e-6, 1e-9, err_msg=f"{function} {name}"
            )


@settings(max_examples=40)
@given(cases())
def test_shuffled_rows_give_the_same_result(case):
    data = case.table()
    ones, others = case.analyses(data), case.analyses(shuffled(data))
    for function, one in ones.items():
        assert others[function].summary() == one.summary()
        pd.testing.assert_frame_equal(others[function].table, one.table, check_exact=True)


@settings(max_examples=30)
@given(cases())
def test_the_order_of_covariates_and_the_spelling_of_levels_change_no_number(case):
    data = case.table()
    respelt = data.assign(**{name: data[name].map(spelling) for name, spelling in RESPELT.items()})
    assert_same_numbers(case.analyses(data), case.analyses(respelt, COVARIATES[::-1]))


@settings(max_examples=15)
@given(cases(("hazard_ratio", "competing", "restricted_mean", "rate_ratio")))
def test_times_found_by_subtraction_change_no_number(case):
    data = case.table()
    entry = np.random.default_rng(0).uniform(40, 80, len(data)).round(1)
    subtracted = data.assign(time=(entry + data["time"]).round(1) - entry)
    assert subtracted["time"].nunique() > data["time"].nunique()
    assert_same_numbers(case.analyses(data), case.analyses(subtracted))


@settings(max_examples=15)
@given(screened_cases)
def test_the_screen_is_the_same_for_shuffled_rows(case):
    one, other = (case.screen(it, ["sex", "x"]) for it in (case.table(), shuffled(case.table())))
    assert one.table.equals(other.table) and one.subgroups.equals(other.subgroups)


def test_patients_who_differ_by_a_hair_keep_their_order():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=300), "arm": np.arange(300) % 2})
    data["y"] = 1 * (rng.logistic(size=300) < data["x"] * data["arm"])
    data.loc[0, "x"] = 1e9  # beside which all the others are alike
    roles = {"outcome": "y", "treatment": "arm", "better": "higher", "covariates": "x"}
    one, other = (pyitr.find_subgroup(it, resamples=100, **roles) for it in (data, shuffled(data)))
    assert one.table.equals(other.table) and one.gain == other.gain


def planned(data):
    roles = {"outcome": "outcome", "treatment": "treatment", "better": "higher"}
    return pyitr.plan_trial(pyitr.find_subgroup(data, covariates=["x1", "x2", "x3"], **roles))


def searched(data):
    scores = pd.DataFrame({"control": 0.0, "drug": data["outcome"] * (4 * data["treatment"] - 2)})
    return pyitr.search_rules(data[["x1", "x2", "x3"]], scores, resamples=100)


def split(data):
    roles = {"outcome": "abstinent", "better": "higher", "treatment": "arm", "control": "CAU"}
    options = {"relapse": "relapse", "select": True, "resamples": 100}
    return pyitr.find_beneficiaries(data, covariates=["age", "drug", "female"], **roles, **options)


def scored(data):
    roles = {"response": "response", "positive": ["CR", "PR"], "trial": "trial"}
    score = pyitr.segment_responders(data, covariates=["age", "smoking", "size_1"], **roles)
    return score.evaluate(data, time="weeks", event="died", landmark=24)


@pytest.mark.parametrize(
    ("analyse", "data"),
    [
        (planned, pyitr.simulate.randomized_trial(300, theta=1, seed=5)),
        (searched, pyitr.simulate.randomized_trial(300, theta=1, seed=5)),
        (split, substance_use_trial()),
        (scored, lung_trials()),
    ],
)
def test_the_other_functions_are_the_same_for_shuffled_rows(analyse, data):
    one, other = analyse(data), analyse(shuffled(data))
    assert one.summary() == other.summary() and one.table.equals(other.table)


@pytest.mark.parametrize("select", [False, True])
@pytest.mark.parametrize("outcome", ["hazard_ratio", "odds_ratio", "mean_difference"])
@pytest.mark.parametrize("seed", range(3))
def test_votes_do_not_depend_on_which_term_a_resample_leaves_undetermined(seed, outcome, select):
    case = Case(seed, outcome, frozenset())
    data = case.table(110)
    data.loc[:4, "stage"], data.loc[5:9, "x"] = "absent", np.nan
    spelling = {"absent": "zero", "early": "c", "late": "b", "spread": "a"}
    options = case.roles | {"threshold": 1.3, "select": select, "resamples": 200}
    one = pyitr.find_harm(data, covariates=COVARIATES, **options)
    other = pyitr.find_harm(
        data.assign(stage=data["stage"].map(spelling)), covariates=COVARIATES[::-1], **options
    )
    assert_same_numbers({"harm": one}, {"harm": other})
    assert select or "stage[early]" in one.coefficients.index
