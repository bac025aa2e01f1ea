"""Refits in single precision, sparse designs, strata and interruption."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from pyitr._native import INSTRUCTION_SETS, core
from pyitr._stats import refit
from pyitr._stats.glm import fit_glm
from pyitr._stats.refit import Refitter

FAMILIES = {"binomial": sm.families.Binomial(), "poisson": sm.families.Poisson()}


def two_arm_trial(family, n=1500, categories=9):
    """A block of columns for each arm: 1, a number and standardised categories."""
    rng = np.random.default_rng(0)
    dummies = 1.0 * (rng.random((n, categories)) < rng.uniform(0.1, 0.9, categories))
    dummies = (dummies - dummies.mean(axis=0)) / dummies.std(axis=0)
    basis = np.column_stack([np.ones(n), rng.normal(size=n), dummies])
    treated = (np.arange(n) >= n / 2)[:, None]
    x = np.hstack([basis * ~treated, basis * treated])
    eta = x @ rng.normal(0, 0.2, x.shape[1]) - 1
    y = rng.poisson(np.exp(eta)) if family == "poisson" else rng.random(n) < expit(eta)
    return x, 1.0 * y, 1.0 * rng.poisson(1, (21, n))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_design_of_categories_equals_statsmodels(family):
    x, y, _ = two_arm_trial(family)
    expected = sm.GLM(y, x, FAMILIES[family]).fit(tol=1e-12)
    found = fit_glm(x, y, family, intercept=False, covariance=True)
    np.testing.assert_allclose(found.coefficients[0], expected.params, atol=1e-8)
    np.testing.assert_allclose(found.covariance[0], expected.cov_params(), atol=1e-7)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("firth", [False, True])
@pytest.mark.parametrize("categories", [2, 9])
def test_refits_are_within_a_twentieth_of_a_standard_error(family, firth, categories, monkeypatch):
    x, y, weights = two_arm_trial(family, categories=categories)
    offset = np.linspace(-0.5, 0.5, len(y))
    options = {"intercept": False, "firth": firth, "offset": offset}
    whole = fit_glm(x, y, family, covariance=True, **options)
    expected = fit_glm(x, y, family, weights=weights, **options).coefficients
    monkeypatch.setattr(refit, "fit_glm", None)  # none of these needs it
    found = Refitter(x, family, np.ones(len(y)), whole.coefficients[0], offset, firth).refit(
        y[None], weights
    )
    assert np.abs((found - expected) / np.sqrt(whole.covariance[0].diagonal())).max() < 0.05


def test_refits_depend_on_neither_threads_nor_instruction_set(monkeypatch):
    x, y, weights = two_arm_trial("binomial")
    start = fit_glm(x, y, intercept=False, firth=True).coefficients[0]
    refitter = Refitter(x, "binomial", np.ones(len(y)), start, firth=True)
    expected = refitter.refit(y[None], weights)
    for isa in INSTRUCTION_SETS:
        monkeypatch.setattr(refit, "_glm", core(isa).glm)
        np.testing.assert_array_equal(refitter.refit(y[None], weights, threads=3), expected)


@pytest.mark.parametrize("lost", ["category", "events"])
def test_a_singular_or_separated_resample_gets_the_careful_fit(lost):
    x, y, weights = two_arm_trial("binomial", categories=1)
    rare = np.arange(len(y)) < 12
    x, y[:6] = np.column_stack([x, rare]), 1
    start = fit_glm(x, y, intercept=False).coefficients[0]
    weights[0, rare & ((y == 1) | (lost == "category"))] = 0
    found = Refitter(x, "binomial", np.ones(len(y)), start).refit(y[None], weights)
    assert found[0, -1] == 0 if lost == "category" else found[0, -1] < -10


def test_a_stratified_cox_model_equals_statsmodels():
    rng = np.random.default_rng(1)
    x, strata = rng.normal(size=(300, 3)), np.sort(rng.integers(4, size=300))
    time = np.ceil(10 * rng.exponential(np.exp(x[:, 0] + strata)))
    event = (rng.random(300) < 0.7) & (strata != 2)
    order = np.lexsort((-time, strata))
    expected = sm.PHReg(time, x, event, strata=strata, ties="efron").fit()
    found = fit_glm(
        x[order], event[order], "cox", intercept=False, time=time[order], strata=strata[order]
    )
    np.testing.assert_allclose(found.coefficients[0], expected.params, atol=1e-6)


def test_one_wide_fit_can_be_stopped():
    rng = np.random.default_rng(2)

    def stop(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_glm(rng.normal(size=(1200, 400)), rng.random(1200) < 0.2, firth=True, progress=stop)
