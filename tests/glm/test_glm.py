from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from pyitr._native import INSTRUCTION_SETS, _glm, core
from pyitr._stats.glm import fit_glm
from tests.glm.oracle import maximise, penalised_glm

FAMILIES = {
    "binomial": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
    "gaussian": sm.families.Gaussian(),
}


def trial(family="binomial", n=150, p=4, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    eta = x @ np.linspace(-0.6, 0.6, p) - 0.5
    y = {
        "binomial": rng.binomial(1, expit(eta)),
        "poisson": rng.poisson(np.exp(eta)),
        "gaussian": rng.normal(eta),
    }[family]
    return x, y.astype(float), rng


@pytest.mark.parametrize("family", FAMILIES)
def test_weighted_fits_match_statsmodels(family):
    x, y, rng = trial(family)
    x[:, 0] = 2000 + 5 * x[:, 0]
    weights, offset = rng.poisson(1.0, (11, len(y))), rng.normal(0, 0.2, len(y))
    fits = fit_glm(x, y, family, weights=weights, offset=offset, covariance=True)
    assert fits.converged.all()
    for index, row in enumerate(weights):
        model = sm.GLM(y, sm.add_constant(x), FAMILIES[family], offset=offset, freq_weights=row)
        expected = model.fit(tol=1e-10)
        np.testing.assert_allclose(fits.coefficients[index], expected.params, atol=1e-7, rtol=0)
        np.testing.assert_allclose(
            fits.covariance[index], expected.normalized_cov_params, rtol=1e-4, atol=1e-8
        )


@pytest.mark.parametrize("ridge", [0.0, 1.0])
def test_rows_left_out_match_scikit_learn(ridge):
    x, y, _ = trial()
    pairs = np.array(list(combinations(range(6), 2)))
    ragged = [np.arange(size) for size in (0, 1, 40)]
    for left_out in (pairs, ragged):
        fits = fit_glm(x, y, left_out=left_out, ridge=ridge)
        for rows, found in zip(left_out, fits.coefficients, strict=True):
            model = LogisticRegression(C=1 / (ridge or 1e-14), solver="newton-cholesky", tol=1e-12)
            model.fit(np.delete(x, rows, axis=0), np.delete(y, rows))
            np.testing.assert_allclose(found, [*model.intercept_, *model.coef_[0]], atol=1e-8)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_firth_maximises_the_penalised_likelihood(family):
    x, y, rng = trial(family, n=40, p=3)
    x[:, 0] = (y == 0) & (rng.random(40) < 0.4)
    weights = rng.integers(1, 4, 40)
    fits = fit_glm(x, y, family, weights=weights, firth=True)
    full = sm.add_constant(x)
    beta, peak = maximise(lambda beta: penalised_glm(beta, full, y, family, weights), 4)
    np.testing.assert_allclose(fits.coefficients[0], beta, atol=1e-6)
    assert fits.objective[0] == pytest.approx(peak, abs=1e-9)
    assert fit_glm(x, y, family, weights=weights).separated.all()


def test_firth_adds_a_half_to_each_cell_of_a_saturated_model():
    events, totals = np.array([[0, 0], [2, 0], [20, 7]]), np.array([20, 40])
    fits = fit_glm(np.eye(2), events / totals, intercept=False, weights=totals, firth=True)
    np.testing.assert_allclose(
        fits.coefficients, np.log((events + 0.5) / (totals - events + 0.5)), atol=1e-9
    )


def test_a_row_left_out_cannot_influence_an_aliased_or_separated_fit():
    x, y, _ = trial(n=30, p=2)
    rare = np.column_stack([x, np.arange(30) < 2])
    y[:2] = 0, 1
    left_out = [np.array([0, 1, 2]), np.array([0, 2])]
    fits = fit_glm(rare, y, left_out=left_out)
    y[2] = 1 - y[2]
    np.testing.assert_array_equal(
        fit_glm(rare, y, left_out=left_out).coefficients, fits.coefficients
    )
    assert fits.aliased.tolist() == [[False, False, False, True], [False] * 4]
    assert fits.separated.tolist() == [False, True]
    assert fits.coefficients[0, 3] == 0


def test_columns_choose_a_smaller_model():
    x, y, _ = trial()
    fits = fit_glm(x, y, firth=True, columns=np.array([[1, 0, 1, 0, 1], [1] * 5], dtype=bool))
    smaller = fit_glm(x[:, [1, 3]], y, firth=True).coefficients[0]
    np.testing.assert_allclose(fits.coefficients[0, [0, 2, 4]], smaller, atol=1e-8)
    assert not fits.coefficients[0, [1, 3]].any()


def test_a_held_coefficient_acts_as_an_offset():
    x, y, _ = trial()
    fits = fit_glm(x, y, start=np.array([0, 0, 0, 0, 0.3]), held=np.eye(5)[4])
    expected = fit_glm(x[:, :3], y, offset=0.3 * x[:, 3]).coefficients[0]
    np.testing.assert_allclose(fits.coefficients[0], [*expected, 0.3], atol=1e-8)


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(2, 25), st.integers(1, 4), st.booleans())
def test_tiny_samples_end_finite_and_flagged(seed, n, p, firth):
    x, y, rng = trial(n=n, p=p, seed=seed)
    x[:, 0] = x[:, 0] > 0.8
    fits = fit_glm(x, y, weights=rng.poisson(1.0, (9, n)), firth=firth)
    assert np.isfinite(fits.coefficients).all()
    assert (fits.converged if firth else fits.converged | fits.separated).all()


def test_results_depend_on_neither_threads_nor_instruction_set():
    x, y, rng = trial()
    problem = {
        "fits": 301,
        "x": x,
        "y": y[None],
        "weights": rng.poisson(1.0, (301, len(y))).astype(float),
        "columns": np.ones((1, 4), dtype=np.uint8),
        "start": np.zeros((1, 4)),
        "ridge": np.zeros(4),
        "firth": True,
    }
    expected = _glm.fit(_glm.Family.binomial, **problem)[0]
    for isa in INSTRUCTION_SETS:
        solver = core(isa).glm
        found = solver.fit(solver.Family.binomial, **problem, threads=3)[0]
        np.testing.assert_array_equal(found, expected)


def test_rows_outside_the_design_are_refused():
    x, y, _ = trial()
    with pytest.raises(ValueError, match="rows of the design"):
        fit_glm(x, y, left_out=np.array([[0], [len(y)]]))
