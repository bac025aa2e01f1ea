from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn import model_selection as splitters
from sklearn.linear_model import LogisticRegression

from pyitr.responders._crossval import Trial
from pyitr.responders._cutoffs import CURVE_CUTOFFS, Sweep, agreement
from pyitr.responders._schemes import GRID, SAMPLED_FOLDS, Scheme, pairs

SEED = 7


def sklearn_splitter(scheme):
    shuffled = {"shuffle": True, "random_state": SEED}
    repeated = {"n_splits": scheme.splits, "n_repeats": scheme.repeats, "random_state": SEED}
    return {
        "leave_one_out": splitters.LeaveOneOut,
        "leave_pair_out": lambda: splitters.LeavePOut(2),
        "holdout": lambda: splitters.ShuffleSplit(1, test_size=0.25, random_state=SEED),
        "kfold": lambda: splitters.KFold(scheme.splits, **shuffled),
        "stratified_kfold": lambda: splitters.StratifiedKFold(scheme.splits, **shuffled),
        "repeated_kfold": lambda: splitters.RepeatedKFold(**repeated),
        "repeated_stratified_kfold": lambda: splitters.RepeatedStratifiedKFold(**repeated),
    }[scheme.family]()


def sklearn_probability(x, y, held_out, penalty):
    model = LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=1e-10)
    model.fit(np.delete(x, held_out, axis=0), np.delete(y, held_out))
    return model.predict_proba(x[held_out])[:, 1]


def sample(n, noise=1.0):
    rng = np.random.default_rng(n)
    x = np.column_stack([rng.normal(size=(n, 3)), np.arange(n) == 0])
    return x, (x[:, 0] - x[:, 1] + noise * rng.logistic(size=n) > 0.3).astype(float)


def assert_matches_sklearn(scheme, x, y, penalty):
    held = Trial(x, y, penalty, SEED, threads=1).out_of_fold(scheme)
    folds = [held_out for _, held_out in sklearn_splitter(scheme).split(x, y)]
    expected = np.concatenate([sklearn_probability(x, y, fold, penalty) for fold in folds])
    assert held.folds == len(folds)
    np.testing.assert_array_equal(held.patients, np.concatenate(folds))
    np.testing.assert_allclose(held.probability, expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("scheme", GRID, ids=lambda scheme: scheme.name)
def test_out_of_fold_probabilities_match_a_scikit_learn_loop(scheme):
    assert_matches_sklearn(scheme, *sample(30), penalty=1.0)


def test_they_still_match_under_separation_and_a_weak_penalty():
    assert_matches_sklearn(Scheme("leave_pair_out"), *sample(18, noise=0), penalty=0.01)


def test_the_grid_is_the_papers():
    assert len({scheme.name for scheme in GRID}) == 3 + 8 + 3 + 8 * 3 + 3 * 3
    assert len({scheme.family for scheme in GRID}) == 7


@pytest.mark.parametrize(("family", "size"), [("leave_one_out", 1), ("leave_pair_out", 2)])
def test_large_trials_sample_the_folds_and_fit_each_exactly(family, size):
    x, y = sample(2_600)
    held = Trial(x, y, 1.0, SEED, threads=1).out_of_fold(Scheme(family))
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
