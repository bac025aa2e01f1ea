from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines import CoxPHFitter
from lifelines.datasets import load_rossi

from pyitr._stats.glm import fit_glm
from tests.glm.oracle import maximise, penalised_cox

fit_cox = partial(fit_glm, family="cox", intercept=False)


def tied_times(n, seed):
    rng = np.random.default_rng(seed)
    time = np.sort(rng.integers(0, 12, n))[::-1].astype(float)
    return rng.normal(size=(n, 3)), time, rng.binomial(1, 0.5, n), rng


def test_weighted_fits_with_ties_match_lifelines():
    data = load_rossi().sort_values("week", ascending=False)
    x, time = data.drop(columns=["week", "arrest"]), data["week"].to_numpy(float)
    weights = np.random.default_rng(0).integers(1, 4, (2, len(data)))
    weights[0] = 1
    fits = fit_cox(x, data["arrest"], time=time, weights=weights, covariance=True)
    for index, row in enumerate(weights):
        expected = CoxPHFitter().fit(
            data.assign(w=row),
            "week",
            "arrest",
            weights_col="w",
            fit_options={"precision": 1e-12, "r_precision": 1e-16},
        )
        np.testing.assert_allclose(fits.coefficients[index], expected.params_, atol=1e-7)
        np.testing.assert_allclose(fits.covariance[index], expected.variance_matrix_, atol=1e-7)


def test_firth_is_finite_where_a_group_has_no_events():
    x, time, event, rng = tied_times(40, seed=1)
    x[:, 0] = (event == 0) & (rng.random(40) < 0.5)
    beta, peak = maximise(lambda beta: penalised_cox(beta, x, time, event), 3)
    fits = fit_cox(x, event, time=time, firth=True)
    np.testing.assert_allclose(fits.coefficients[0], beta, atol=1e-6)
    assert fits.objective[0] == pytest.approx(peak, abs=1e-9)
    assert fit_cox(x, event, time=time).separated.all()


def test_a_constant_column_is_aliased():
    x, time, event, _ = tied_times(50, seed=2)
    x[:, 1] = 0.37
    fits = fit_cox(x, event, time=time, firth=True)
    assert fits.aliased.tolist() == [[False, True, False]]


def test_times_out_of_order_are_refused():
    x, time, event, _ = tied_times(20, seed=3)
    with pytest.raises(ValueError, match="descend"):
        fit_cox(x, event, time=time[::-1].copy())


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.integers(1, 25), st.booleans())
def test_tiny_samples_end_finite(seed, n, firth):
    x, time, event, rng = tied_times(n, seed)
    fits = fit_cox(x, event, time=time, weights=rng.poisson(1.0, (9, n)), firth=firth)
    assert np.isfinite(fits.coefficients).all()
