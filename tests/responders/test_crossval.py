from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn import model_selection as splitters
from sklearn.linear_model import LogisticRegression

from pyitr._stats.resampling import Units
from pyitr.responders._crossval import TrialModel
from pyitr.responders._cutoffs import CURVE_CUTOFFS, Sweep, agreement
from pyitr.responders._schemes import GRID, SAMPLED_FOLDS, Scheme, pairs, split

SEED = 7


def folds_of(scheme, y):
    if scheme.family.startswith("leave"):
        size = 2 if scheme.family == "leave_pair_out" else 1
        return [held_out for _, held_out in splitters.LeavePOut(size).split(y)]
    return split(scheme, y, SEED)


def sklearn_probability(x, y, held_out, penalty):
    model = LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=1e-10)
    model.fit(np.delete(x, held_out, axis=0), np.delete(y, held_out))
    return model.predict_proba(x[held_out])[:, 1]


def sample(n, noise=1.0):
    rng = np.random.default_rng(n)
    x = np.column_stack([rng.normal(size=(n, 3)), np.arange(n) == 0])
    return x, (x[:, 0] - x[:, 1] + noise * rng.logistic(size=n) > 0.3).astype(float)


def assert_matches_sklearn(scheme, x, y, penalty):
    model = TrialModel(x, y, penalty, SEED, threads=1)
    held, x, y = model.out_of_fold(scheme), model.columns, model.responded
    folds = folds_of(scheme, y)
    expected = np.concatenate([sklearn_probability(x, y, fold, penalty) for fold in folds])
    assert held.folds == len(folds)
    np.testing.assert_array_equal(held.patients, np.concatenate(folds))
    np.testing.assert_allclose(held.probability, expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("scheme", {it.family: it for it in GRID}.values(), ids=lambda it: it.name)
def test_out_of_fold_probabilities_match_a_scikit_learn_loop(scheme):
    assert_matches_sklearn(scheme, *sample(30), penalty=1.0)


def test_they_still_match_under_separation_and_a_weak_penalty():
    assert_matches_sklearn(Scheme("leave_pair_out"), *sample(18, noise=0), penalty=0.01)


@pytest.mark.parametrize("scheme", GRID[2:], ids=lambda scheme: scheme.name)
def test_folds_have_the_sizes_of_scikit_learns(scheme):
    y = sample(43)[1]
    folds = split(scheme, y, SEED)
    kind = splitters.StratifiedKFold if scheme.stratified else splitters.KFold
    expected = [held_out for _, held_out in kind(scheme.splits or 4).split(y, y)]
    expected = expected * scheme.repeats if scheme.splits else expected[:1]
    assert sorted(map(len, folds)) == sorted(map(len, expected))
    assert len({tuple(fold) for fold in folds}) == len(folds)
    if scheme.splits:
        assert set(np.bincount(np.concatenate(folds))) == {scheme.repeats}
    if scheme.stratified:
        assert np.ptp([y[fold].sum() for fold in folds]) <= 1


def test_a_bootstrap_resample_is_learned_as_scikit_learn_would_with_no_twin_in_another_fold():
    model = TrialModel(*sample(60), 1.0, SEED, threads=1)
    coefficients, cutoffs = model.bootstrap(2, np.random.default_rng(1))
    rng, units = np.random.default_rng(1), Units(60, strata=model.responded.astype(int))
    rows = np.arange(60).repeat(units.bootstrap(2, rng)[1].astype(int))
    x, y, folds = model.columns[rows], model.responded[rows], units.folds(5, rng)[rows]
    probability = np.empty(60)
    for fold in range(5):
        probability[folds == fold] = sklearn_probability(x, y, folds == fold, 1.0)
    whole = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(x, y)
    np.testing.assert_allclose(coefficients[1, 1:], whole.coef_[0], atol=1e-6)
    assert cutoffs[1] == pytest.approx(Sweep.of(probability, y).best()[0], abs=1e-6)


def test_the_grid_is_the_papers():
    assert len({scheme.name for scheme in GRID}) == 3 + 8 + 3 + 8 * 3 + 3 * 3
    assert len({scheme.family for scheme in GRID}) == 7


@pytest.mark.parametrize(("family", "size"), [("leave_one_out", 1), ("leave_pair_out", 2)])
def test_large_trials_sample_the_folds_and_fit_each_exactly(family, size):
    x, y = sample(2_600)
    model = TrialModel(x, y, 1.0, SEED, threads=1)
    held, x, y = model.out_of_fold(Scheme(family)), model.columns, model.responded
    assert held.folds == SAMPLED_FOLDS
    assert held.note.startswith("sampled 2,500 of")
    expected = sklearn_probability(x, y, held.patients[-size:], 1.0)
    np.testing.assert_allclose(held.probability[-size:], expected, rtol=0, atol=1e-7)


def test_pairs_are_exhaustive_up_to_the_limit_and_balanced_past_it():
    assert pairs(250, 0).tolist() == [list(pair) for pair in combinations(range(250), 2)]
    sampled = pairs(300, 0)
    assert (sampled[:, 0] != sampled[:, 1]).all()
    assert np.ptp(np.bincount(sampled.ravel())) <= 1


@given(st.lists(st.tuples(st.integers(1, 9), st.booleans()), max_size=25))
def test_the_cutoff_is_the_best_of_a_brute_force(patients):
    tenths, truth = np.array([*patients, (5, True), (4, False)], dtype=float).T
    probability = tenths / 10
    sweep = Sweep.of(probability, truth)
    cutoff, f1 = sweep.best()
    brute = [agreement(probability > cut, truth)["f1"] for cut in CURVE_CUTOFFS]
    assert f1 == pytest.approx(max(brute))
    assert f1 == pytest.approx(metrics.f1_score(truth, probability > cutoff))
    assert sweep.auc == pytest.approx(metrics.roc_auc_score(truth, probability))
    np.testing.assert_allclose(sweep.curve(), brute)


def test_of_tied_cutoffs_the_nearest_to_a_half_wins():
    truth = np.array([1.0, 0, 0, 1, 0])
    assert Sweep.of(np.array([0.9, 0.8, 0.7, 0.5, 0.3]), truth).best() == pytest.approx(
        (0.4, 2 / 3)
    )
    assert Sweep.of(np.array([0.7, 0.5, 0.3, 0.2, 0.1]), truth).best() == pytest.approx(
        (0.6, 2 / 3)
    )


def test_no_cutoff_parts_probabilities_that_differ_by_rounding():
    cutoff, f1 = Sweep.of(np.array([0.6 + 1e-12, 0.6, 0.2]), np.array([1.0, 0, 0])).best()
    assert (cutoff, f1) == pytest.approx((0.4, 2 / 3))
