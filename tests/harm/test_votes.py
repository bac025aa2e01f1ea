"""The vote, the status and the false-flag rate."""

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from pyitr.simulate.harm import marker_counts
from tests.harm.trials import SCALES, counts, from_counts, harm, mixed, patient_rows

ANSWERS = ["effect", "lower", "upper", "vote"]


def test_the_papers_cell_has_the_exact_bootstrap_vote():
    a, b = np.ogrid[:159, :179]
    past = (a + 0.5) / (158.5 - a) >= 2 * (b + 0.5) / (178.5 - b)
    exact = np.sum(binom.pmf(a, 158, 2 / 158) * binom.pmf(b, 178, 1 / 178) * past)
    assert exact == pytest.approx(0.464, abs=5e-4)
    row = from_counts((2, 158, 1, 178), resamples=40_000).table.iloc[0]
    assert row["vote"] == pytest.approx(exact, abs=0.008)
    assert row["status"] == "not flagged"
    plain = from_counts((2, 158, 1, 178), resamples=40_000, firth=False).table.iloc[0]
    assert plain["vote"] == pytest.approx(0.565, abs=0.008)


@pytest.mark.parametrize("scale", ["odds_ratio", "risk_difference", "rate_ratio"])
def test_counts_and_patient_rows_agree(scale):
    table = counts((2, 158, 1, 178), (20, 100, 8, 90))
    options = {"covariates": "g", "scale": scale, "threshold": 0.1 if "risk" in scale else 2}
    grouped = harm(table, totals="n", resamples=4000, **options)
    single = harm(patient_rows(table), resamples=4000, **options)
    assert grouped.n == single.n == 526
    noisy = ["vote", "false_flag"] if scale == "rate_ratio" else []
    pd.testing.assert_frame_equal(*(r.table.drop(columns=noisy) for r in (grouped, single)))
    np.testing.assert_allclose(grouped.table["vote"], single.table["vote"], atol=0.03)


@pytest.mark.parametrize("covariates", [["marker"], ["marker", "age"]])
@pytest.mark.parametrize("scale", SCALES)
def test_every_scale_flags_the_harmed(scale, covariates):
    result = harm(mixed(1500), covariates=covariates, scale=scale, **SCALES[scale])
    found = result.predict(pd.DataFrame({"marker": [0, 1], "age": 60}))
    assert found["status"].tolist() == ["not at risk", "at risk"]
    assert (found["lower"] < found["effect"]).all()
    assert (found["effect"] < found["upper"]).all()


@pytest.mark.parametrize(
    "cell",
    [
        (0, 20, 0, 40),
        (20, 20, 40, 40),
        (1, 20, 1, 40),
        (0, 5, 3, 300),
        (9, 50, 0, 0),
        (1, 1, 3, 90),
    ],
)
@pytest.mark.parametrize("firth", [True, False])
def test_a_thin_cell_gets_no_answer(cell, firth):
    options = {"threshold": 1.2, "firth": firth, "propensity": "randomized"}
    table = from_counts(cell, (30, 100, 5, 100), **options).table
    assert table["status"].tolist() == ["too few events", "at risk"]
    assert table.notna().all(axis=None)
    assert not table["point_flag"][0]


def test_separation_is_flagged_with_a_finite_and_wide_interval():
    row = from_counts((20, 20, 0, 20)).table.iloc[0]
    assert row["effect"] == pytest.approx(41**2)
    assert row["status"] == "at risk"
    assert 100 * row["lower"] < row["upper"] < np.inf


@pytest.mark.parametrize("select", [False, True])
@pytest.mark.parametrize("covariates", [["marker"], ["marker", "age"]])
@pytest.mark.parametrize("scale", SCALES)
def test_no_events_at_all_give_no_answer(scale, covariates, select):
    data = mixed(120).assign(y=0, episodes=0, failed=0, lab=0.0)
    result = harm(data, covariates=covariates, scale=scale, select=select, **SCALES[scale])
    found = result.predict(data)
    assert set(found["status"]) == {"too few events"}
    assert found.notna().all(axis=None)
    assert result.table.notna().all(axis=None)
    assert result.coefficients.notna().all(axis=None)
    assert result.summary().startswith("There are too few events")


@settings(max_examples=150)
@given(
    st.integers(0, 10**6),
    st.integers(14, 40),
    st.sampled_from(list(SCALES)),
    st.sampled_from([["marker"], ["age"], ["marker", "age"]]),
    st.booleans(),
    st.booleans(),
)
def test_tiny_trials_give_no_nan(seed, n, scale, covariates, firth, select):
    data = mixed(n, seed)
    data.loc[:1, "z"] = 0, 1
    data.loc[2, "age"] = np.nan
    options = {"firth": firth, "select": select, "resamples": 24, **SCALES[scale]}
    result = harm(data, covariates=covariates, scale=scale, **options)
    for found in (result.table, result.predict(data)):
        assert found.notna().all(axis=None)
        assert (found["lower"] <= found["upper"]).all()
    assert result.coefficients.notna().all(axis=None)


def test_larger_is_worse_whichever_way_the_outcome_runs():
    data = mixed()
    turned = data.assign(y=1 - data["y"], lab=-data["lab"])
    for scale in ("odds_ratio", "risk_difference", "risk", "mean_difference", "mean"):
        options = {"covariates": ["marker", "age"], "scale": scale, **SCALES[scale]}
        one, other = harm(data, **options), harm(turned, **options | {"better": "higher"})
        np.testing.assert_allclose(*(r.table[ANSWERS[:3]] for r in (one, other)), rtol=1e-6)
        assert one.table["test_flag"].equals(other.table["test_flag"])
    for scale in ("rate_ratio", "hazard_ratio", "mean_ratio"):
        options = {"covariates": "marker", "scale": scale, **SCALES[scale]}
        one, other = (harm(data, **options | {"better": way}) for way in ("lower", "higher"))
        np.testing.assert_allclose(one.table["upper"] * other.table["lower"], 1, rtol=1e-4)


@pytest.mark.parametrize("select", [False, True])
def test_results_depend_on_neither_threads_nor_row_order(select):
    data, options = mixed(), {"covariates": ["marker", "age"], "select": select}
    shuffled = harm(data.sample(frac=1, random_state=1), threads=3, **options)
    pd.testing.assert_frame_equal(harm(data, **options).table, shuffled.table)


def test_the_false_flag_rate_is_what_harmless_trials_give():
    options = {"outcome": "events", "totals": "patients", "treatment": "treated", "threshold": 1.5}
    results = [
        harm(marker_counts(odds_ratios=[1] * 4, seed=seed), covariates=["x1", "x2"], **options)
        for seed in range(200)
    ]
    flagged = np.array([result.table["status"] == "at risk" for result in results])
    stated = np.mean([result.false_flag_rate for result in results])
    assert flagged.any(axis=1).mean() == pytest.approx(stated, abs=0.09)
    each = np.mean([result.table["false_flag"] for result in results])
    assert flagged.mean() == pytest.approx(each, abs=0.04)


def test_a_text_outcome_that_no_one_had_gives_no_answer():
    result = harm(mixed(100).assign(y="N"), covariates="marker", positive="Y")
    assert set(result.table["status"]) == {"too few events"}


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_a_measurements_units_do_not_matter(unit, origin):
    data, options = mixed(), {"covariates": "marker", "outcome": "lab", "scale": "mean_difference"}
    expected = harm(data, threshold=0.05, **options).table
    found = harm(data.assign(lab=unit * data["lab"] + origin), threshold=0.05 * unit, **options)
    np.testing.assert_allclose(found.table["vote"], expected["vote"], atol=0.01)
    assert found.table["status"].equals(expected["status"])


def test_a_joblib_backend_gives_the_same_result():
    data, options = mixed(), {"covariates": ["marker", "age"], "resamples": 4000}
    with joblib.parallel_config(backend="loky", n_jobs=2, max_nbytes=1000):
        spread = harm(data, **options)
    pd.testing.assert_frame_equal(harm(data, **options).table, spread.table)
