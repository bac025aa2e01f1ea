"""The nuisance models and the scores under each design, against refits and other libraries."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from pyitr._data.covariates import read_covariates
from pyitr._data.design import Design
from pyitr._data.patients import read_patients
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles
from pyitr._stats.nuisance import terms as terms_module
from pyitr._stats.nuisance.assignment import fit_assignment
from pyitr._stats.nuisance.crossfit import deal_folds
from pyitr._stats.nuisance.multinomial import fit_multinomial
from pyitr._stats.nuisance.selection import choose_terms
from pyitr._stats.nuisance.terms import CandidateTerms
from pyitr._trial import censoring
from pyitr._trial.averaging import Averaging
from pyitr._trial.outcome_model import LinearModel
from pyitr._trial.scores import make_scores
from pyitr._trial.trial import Estimation, prepare_trial

SEEDS = st.integers(0, 10**6)
QUICK = settings(max_examples=15, deadline=None, derandomize=True)


def candidates_of(matrix):
    table = pd.DataFrame(matrix).add_prefix("x")
    return CandidateTerms(read_covariates(table, list(table)))


def trial_of(data, covariates=("x",), event=None, horizon=None, **design):
    outcome = OutcomeRoles("y", event)
    roles = Roles(
        outcome=outcome, treatment="a", covariates=covariates, design=DesignRoles(**design)
    )
    estimation = Estimation(better="higher", horizon=horizon)
    return prepare_trial(data, read_patients(data, roles), estimation)


@QUICK
@given(SEEDS)
def test_products_with_candidates_equal_those_with_their_columns(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(120, 4)).round(rng.integers(3))
    matrix[rng.random((120, 4)) < [0, 0.1, 0.95, 0]] = np.nan
    candidates, vector, used = candidates_of(matrix), rng.normal(size=120), 1.0 * (matrix[:, 0] > 0)
    columns = np.array([candidates.column(at) for at in range(len(candidates.common))])
    assert candidates.products(vector) == pytest.approx(columns @ vector)
    for rows in (used, np.ones(120)):
        assert candidates.sums_of_squares(rows) == pytest.approx(columns**2 @ rows)


@pytest.mark.parametrize("classes", [2, 3])
def test_intercepts_by_stratum_equal_indicators_in_statsmodels(classes):
    rng = np.random.default_rng(0)
    x, strata = rng.normal(size=(600, 2)), rng.integers(8, size=600)
    logits = rng.normal(0, 0.5, (8, classes))[strata] + x @ rng.normal(0, 0.5, (2, classes))
    codes = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    fit = fit_multinomial(x, np.eye(classes)[codes], np.zeros(2), strata)
    reference = sm.MNLogit(codes, np.hstack([x, np.eye(8)[strata]])).fit(disp=0)
    assert fit.chances == pytest.approx(reference.predict(), abs=1e-4)
    assert fit.freedom == pytest.approx(2 * (classes - 1))


def test_a_wide_table_gives_the_ridge_fit_on_all_its_columns():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(60, 1)) + 3 * rng.normal(size=(60, 300))
    candidates = candidates_of(matrix)
    y = candidates.linear.mean(axis=1) * 3 + 0.3 * rng.normal(size=60)
    terms = choose_terms(candidates, y[:, None], evidence=0)
    weak = terms.penalties > 0
    assert weak.sum() == 60

    def ridge(x):
        return np.linalg.solve(x.T @ x + terms.penalties[-1] * np.eye(x.shape[1]), x.T @ y)

    reduced = np.append(np.zeros((~weak).sum()), ridge(terms.matrix[:, weak]))
    assert terms.in_basis(reduced[:, None])[:300, 0] == pytest.approx(ridge(candidates.linear))


def test_a_table_both_long_and_wide_keeps_its_leading_directions(monkeypatch):
    monkeypatch.setattr(terms_module, "MOST_COMPONENTS", 10)
    rng = np.random.default_rng(0)
    factor = rng.normal(size=200)
    components = candidates_of(factor[:, None] + rng.normal(size=(200, 50))).components
    assert components.shape == (200, 10)
    assert sm.OLS(factor, sm.add_constant(components)).fit().rsquared > 0.95


@QUICK
@given(SEEDS)
def test_leaving_clusters_out_equals_refits(seed):
    rng = np.random.default_rng(seed)
    clusters = np.unique(rng.geometric(0.25, 60), return_inverse=True)[1]
    seen, codes = rng.random(60) < 0.9, rng.integers(2, size=60)
    shared, by_arm = rng.normal(size=(2, 60, 2))
    y = seen * rng.normal(size=60)
    model = LinearModel(shared, by_arm, np.full(6, 0.3), 2, codes, seen, np.zeros(60), y)
    refits = [replace(model, seen=seen & (clusters != clusters[i])).fitted()[i] for i in range(60)]
    assert model.cross_fitted(clusters) == pytest.approx(np.array(refits), abs=1e-6)


def test_folds_keep_clusters_whole():
    clusters = np.arange(200) // 7
    folds = deal_folds(clusters % 2, clusters, 0)
    assert pd.Series(folds).groupby(clusters).nunique().max() == 1
    assert len(set(folds)) == 5


def test_the_standard_error_of_equal_clusters_is_that_of_their_means():
    values, clusters = np.random.default_rng(0).normal(size=120), np.arange(120) % 12
    averaging = Averaging(120, clusters=clusters)
    means = pd.Series(values).groupby(clusters).mean()
    assert averaging.standard_error(values) == pytest.approx(means.sem())
    assert averaging.widening * 1.959964 == pytest.approx(2.200985, rel=1e-5)  # t on 11
    assert Averaging(120).standard_error(values) == pytest.approx(pd.Series(values).sem())


def test_noise_that_describes_clusters_is_no_strong_term_and_no_confounder():
    chosen = {"ignored": 0, "named": 0}
    for seed in range(20):
        rng = np.random.default_rng(seed)
        clusters = np.arange(900) % 30
        candidates = candidates_of(rng.normal(size=(30, 4))[clusters])
        y = rng.normal(size=30)[clusters] + rng.normal(size=900)
        arms = 1 * (rng.random(900) < rng.beta(1, 1, 30)[clusters])
        for name, design in (("ignored", Design()), ("named", Design(clusters=clusters))):
            chosen[name] += (
                choose_terms(candidates, y[:, None], 0, design=design).penalties == 0
            ).any()
            chosen[name] += fit_assignment(candidates, arms, 2, design)[0].confounded
    assert chosen["named"] <= 2 < 30 < chosen["ignored"]


def test_in_a_cluster_trial_the_chances_are_the_shares_of_clusters():
    rng = np.random.default_rng(0)
    ward = np.repeat(np.arange(24), np.where(np.arange(24) % 3, 10, 60))
    data = pd.DataFrame({"ward": ward, "a": 1 * (ward % 3 == 0), "x": rng.normal(size=len(ward))})
    trial = trial_of(data.assign(y=rng.normal(size=len(ward))), cluster="ward")
    assert trial.chances[:, 1] == pytest.approx(1 / 3)
    assert trial.units.count == 24


def test_thousands_of_strata_and_a_confounder_are_both_adjusted_for():
    rng = np.random.default_rng(0)
    site, x = rng.integers(3000, size=24_000), rng.normal(size=24_000)
    arm = 1 * (rng.random(24_000) < expit(1.5 * (site % 2 - 0.5) + 0.5 * x))
    y = 3 * (site % 2) + x + 0.5 * arm + rng.normal(size=24_000)
    trial = trial_of(pd.DataFrame({"site": site, "x": x, "a": arm, "y": y}), strata="site")
    scores = make_scores(trial, "aipw", None, 0).robust
    assert np.mean(scores[:, 1] - scores[:, 0]) == pytest.approx(0.5, abs=0.05)
    assert np.mean(trial.weights[:, 1] * x[trial.patients.rows]) == pytest.approx(
        np.mean(x), abs=0.04
    )
    one_arm = pd.Series(arm).groupby(site).transform("nunique").to_numpy() == 1
    assert np.count_nonzero(~trial.compared) == one_arm.sum() > 0
    assert not trial.weights[one_arm[trial.patients.rows]].any()


def survival_table(n, sites=1):
    """Half of the sites have frail patients, who also drop out early."""
    rng = np.random.default_rng(0)
    site = rng.integers(sites, size=n)
    frail = site % 2 == 1 if sites > 1 else rng.random(n) < 0.5
    time, lost = rng.exponential(np.where(frail, 0.5, 4)), rng.exponential(np.where(frail, 0.7, 9))
    columns = {"y": np.minimum(time, lost), "e": time < lost, "frail": frail, "site": site}
    data = pd.DataFrame(columns).assign(a=np.arange(n) % 2, x=rng.normal(size=n))
    return data, np.minimum(time, 2).mean()


def test_censoring_that_differs_between_many_strata_is_corrected():
    data, truth = survival_table(12_000, sites=60)
    assert trial_of(data, event="e", horizon=2).endpoint.benefit.mean() > truth + 0.08
    stratified = trial_of(data, event="e", horizon=2, strata="site")
    assert stratified.endpoint.benefit.mean() == pytest.approx(truth, abs=0.02)


def test_merging_neighbouring_times_of_censoring_changes_next_to_nothing(monkeypatch):
    data, _ = survival_table(20_000)
    merged = trial_of(data, ["frail"], "e", 2).endpoint.benefit
    monkeypatch.setattr(censoring, "_MOST_CENSORING_TIMES", 10**6)
    exact = trial_of(data, ["frail"], "e", 2).endpoint.benefit
    assert not np.array_equal(merged, exact)
    assert merged.mean() == pytest.approx(exact.mean(), abs=0.02 * exact.std() / np.sqrt(20_000))


def test_progress_is_reported_while_the_models_are_fitted():
    data, shares = survival_table(200)[0], []
    roles = Roles(outcome=OutcomeRoles("y"), treatment="a", covariates="x")
    trial = prepare_trial(
        data, read_patients(data, roles), Estimation(better="higher"), shares.append
    )
    scoring = []
    make_scores(trial, "aipw", None, 0, scoring.append)
    for stage in (shares, scoring):
        assert stage == sorted(stage) and len(set(stage)) >= 3 and stage[-1] == 1
