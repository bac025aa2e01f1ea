import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from pyitr import find_beneficiaries
from pyitr._data.covariates import read_covariates
from pyitr._native import INSTRUCTION_SETS, _medoids, core
from pyitr.beneficiaries._clustering import GowerScale
from tests.beneficiaries.oracle import four_steps, gower, in_own_order, mixed_table, trials


def fit(table, good, **options):
    data = table.assign(good=np.asarray(good, dtype=int))
    return find_beneficiaries(
        data, outcome="good", covariates=list(table), better="higher", resamples=0, **options
    )


def scaled(table):
    covariates = read_covariates(table, list(table))
    scale = GowerScale.learn(covariates)
    return scale.apply(covariates.columns), scale.nominal


def assert_follows_the_four_steps(table, good, exact):
    data = table.assign(good=np.asarray(good, dtype=int))
    order = in_own_order(data, outcome="good", covariates=list(table), better="higher")
    table, good = table.iloc[order].reset_index(drop=True), np.asarray(good)[order]
    effective, medoids, converged = four_steps(gower(table, exact), good)
    result = fit(table, good)
    assert result.labels.tolist() == np.where(effective, "GE", np.where(good, "GI", "PI")).tolist()
    found, expected = (table.iloc[list(it)] for it in (result.medoid_patients, medoids))
    assert found.reset_index(drop=True).equals(expected.reset_index(drop=True))
    assert result.converged == converged
    return result


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_distances_match_daisy(tmp_path):
    table = mixed_table(np.random.default_rng(1), 60, 9, 1000, 0.4)
    table["constant"] = 3.0
    table["skips_a_level"] = pd.Categorical(np.resize(list("vwz"), 60), list("vwxyz"), ordered=True)
    table.iloc[0, 1:] = np.nan
    table.iloc[1, 0] = np.nan
    table.to_csv(tmp_path / "table.csv", index=False)
    ordered = [
        name for name in table if table[name].dtype == "category" and table[name].cat.ordered
    ]
    script = """
        table <- read.csv("table.csv", na.strings = "", stringsAsFactors = TRUE)
        for (name in commandArgs(TRUE)) table[[name]] <- ordered(table[[name]], letters[22:26])
        distances <- as.matrix(cluster::daisy(table, metric = "gower"))
        write.csv(distances, "daisy.csv", row.names = FALSE)
    """
    (tmp_path / "daisy.R").write_text(script)
    subprocess.run(["Rscript", "daisy.R", *ordered], cwd=tmp_path, check=True)
    daisy = pd.read_csv(tmp_path / "daisy.csv").to_numpy()

    values, nominal = scaled(table)
    ours, shared = np.array([_medoids.distances(values, row) for row in values.T.copy()]).swapaxes(
        0, 1
    )
    assert nominal.any() and len(ordered) > 1 and np.isnan(daisy).any()
    np.testing.assert_allclose(np.where(shared == 0, np.nan, ours), daisy, rtol=0, atol=1e-14)
    assert (ours[shared == 0] == 1).all()


@settings(max_examples=300)
@given(trials())
def test_labels_match_exact_arithmetic(trial):
    result = assert_follows_the_four_steps(*trial, exact=True)
    assert result.counts["GE"] > 0
    assert result.summary()


@settings(max_examples=80)
@given(trials(rows=(100, 500), width=(1, 12)))
def test_bounds_lose_no_medoid_in_larger_trials(trial):
    assert_follows_the_four_steps(*trial, exact=False)


@given(trials(rows=(20, 80)))
def test_predict_repeats_the_labels(trial):
    table, good = trial
    result = fit(table, good)
    predicted = result.predict(table[good].iloc[::-1, ::-1])
    pd.testing.assert_series_equal(
        predicted.fillna("GE").sort_index(), result.labels[good], check_dtype=False
    )


@given(trials(rows=(20, 200), width=(1, 8)))
def test_instruction_sets_agree(trial):
    table, good = trial
    (sides, *rest), *others = (
        core(isa).medoids.split(*scaled(table), good) for isa in INSTRUCTION_SETS
    )
    for other_sides, *other_rest in others:
        assert (other_sides.tolist(), other_rest) == (sides.tolist(), rest)


def test_ties_keep_a_patient_in_e():
    # 0.3 is halfway between 0.1 and 0.5 in decimals, but nearer to 0.5 after rounding.
    table = pd.DataFrame({"x": [0.1, 0.1, 0.1, 0.3, 0.5, 0.5, 0.9]})
    for column in (table, 1 - table):
        result = fit(column, [1, 1, 1, 1, 0, 0, 0])
        assert result.labels[3] == "GE"
        assert table["x"][result.medoid_patients].tolist() == [0.1, 0.5]


def test_the_loop_ends_when_the_medoids_cycle():
    columns = ["00000112.......", "11...1.20122...", "1.22..0122..22.", "..01.....1002.0"]
    table = pd.DataFrame([list(digits) for digits in columns]).T.replace(".", "nan").astype(float)
    good = np.array([flag == "1" for flag in "111101000001100"])
    result = assert_follows_the_four_steps(table, good, exact=True)
    assert not result.converged
    assert "went round in a cycle" in result.summary()


def test_an_empty_gi_is_reported_plainly():
    table = pd.DataFrame({"x": [1, 2, 3, 50, 51]})
    data = table.assign(good=[1, 1, 1, 0, 0], later=[0, 1, 0, None, None])
    result = find_beneficiaries(
        data, outcome="good", covariates=["x"], better="higher", relapse="later"
    )
    assert result.summary().startswith("No split was found: GI is empty")
    assert np.isnan(result.p_relapse)


def test_a_patient_with_no_covariates_is_counted_and_gets_no_prediction():
    table = pd.DataFrame({"x": [1, 2, np.nan, 9, 10, 11]})
    result = fit(table, [1, 1, 1, 1, 0, 0])
    assert result.labels.tolist() == ["GE", "GE", "GE", "GI", "PI", "PI"]
    assert "1 good outcome(s) share no covariate" in result.summary()
    assert result.predict(table).isna().tolist() == [False, False, True, False, False, False]


def test_predict_takes_values_beyond_the_range_and_unseen_levels():
    table = pd.DataFrame({"x": [1, 2, 3, 9, 10, 11], "site": list("aaabbb")})
    new = pd.DataFrame({"site": ["c", "c", "b"], "x": [-1e6, 1e6, None]}, index=["p", "q", "p"])
    with pytest.warns(UserWarning, match="has 'c'"):
        predicted = fit(table, [1, 1, 1, 1, 0, 0]).predict(new, as_is="x")
    assert predicted.tolist() == ["GE", "GI", "GI"]
    assert predicted.index.equals(new.index)


@pytest.mark.parametrize(("levels", "gaps"), [(10**6, 0), (10**6, 0.2), (2, 0.2)])
def test_100_000_patients_need_no_matrix(levels, gaps):
    rng = np.random.default_rng(0)
    table = mixed_table(rng, 100_000, 6, levels, gaps)
    result = fit(table, rng.random(len(table)) < 0.6)
    values = scaled(table)[0]
    for side, medoid in zip([["GE"], ["GI", "PI"]], result.medoid_patients, strict=True):
        members = result.labels.isin(side).to_numpy()
        rows = [medoid, *rng.choice(np.flatnonzero(members), 40)]
        totals = [_medoids.distances(values, values[:, row].copy())[0] @ members for row in rows]
        assert totals[0] <= min(totals) + 1e-6
