"""Every kind of draw keeps clusters whole and stays within strata."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyitr._stats.resampling import Units, random_stream


@st.composite
def designs(draw):
    """Clusters that lie within strata, in no order."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    n, most = draw(st.integers(1, 60)), draw(st.integers(1, 25))
    clusters = np.unique(rng.integers(most, size=n), return_inverse=True)[1]
    if not draw(st.booleans()):
        return Units(n, None, clusters if draw(st.booleans()) else None)
    return Units(n, clusters, clusters % 3 if draw(st.booleans()) else None)


@given(designs())
def test_a_cluster_is_drawn_as_one(units):
    rng, chances = random_stream(0, "test"), np.full((units.n, 3), 1 / 3)
    for drawn in (
        units.bootstrap(5, rng),
        units.signs(5, rng),
        units.multipliers(5, rng),
        units.redraw_arms(chances, np.arange(3), 5, rng),
        units.shuffle(units.spread(np.arange(units.count)), 5, rng),
        [units.folds(4, rng)],
    ):
        for row in drawn:
            assert np.array_equal(units.spread(units.first(row)), row)


@given(designs())
def test_each_stratum_keeps_its_size_and_its_values(units):
    rng, values = random_stream(0, "test"), np.arange(units.count)
    strata = units.first(np.zeros(units.n, int) if units.strata is None else units.strata)
    for counts in units.bootstrap(5, rng):
        assert np.array_equal(np.bincount(strata, units.first(counts)), np.bincount(strata))
    for shuffled in map(units.first, units.shuffle(units.spread(values), 5, rng)):
        assert sorted(shuffled) == values.tolist()
        assert np.array_equal(strata[shuffled], strata)
    assert units.totals(np.ones(units.n)).sum() == units.n


def test_wild_multipliers_have_mammens_first_three_moments():
    values = Units(1000).multipliers(500, random_stream(0, "test"))
    assert [np.mean(values**power) for power in (1, 2, 3)] == pytest.approx([0, 1, 1], abs=0.02)


def test_streams_differ_by_name_and_repeat_by_seed():
    first, again, other = (random_stream(2**40, name).random() for name in ("a", "a", "b"))
    assert first == again != other
