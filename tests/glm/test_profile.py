from functools import partial

import numpy as np
import pytest

from pyitr._stats.glm import fit_glm
from pyitr._stats.profile import profile_intervals
from tests.glm.oracle import maximise, penalised_cox, penalised_glm, profile


@pytest.fixture
def separated():
    rng = np.random.default_rng(4)
    y = rng.binomial(1, 0.4, 30).astype(float)
    return np.column_stack([np.ones(30), rng.normal(size=30), (y == 0) * rng.integers(0, 2, 30)]), y


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
def test_the_ends_lie_where_a_general_optimiser_puts_them(separated, family):
    x, y = separated
    time = None
    objective = partial(penalised_glm, x=x, y=y, family=family)
    if family == "cox":
        x, time = x[:, 1:], np.arange(30.0, 0, -1) // 2
        objective = partial(penalised_cox, x=x, time=time, event=y)
    size = x.shape[1]
    refit = partial(fit_glm, x, y, family, intercept=False, time=time, firth=True)
    ends = profile_intervals(refit, refit(covariance=True), np.eye(size)[-1:], 1.96)
    peak = maximise(objective, size)[1]
    assert ends[0] < ends[1]
    for end in ends:
        assert 2 * (peak - profile(objective, size, end[0])) == pytest.approx(1.96**2, abs=1e-5)


def test_without_the_penalty_a_separated_end_is_infinite(separated):
    refit = partial(fit_glm, *separated, intercept=False)
    lower, upper = profile_intervals(refit, refit(covariance=True), np.eye(3)[-1:], 1.96)
    assert lower[0] == -np.inf
    assert -5 < upper[0] < 2
