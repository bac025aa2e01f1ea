"""The native core against a brute force, on every instruction set and with several threads."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import pyitr
from pyitr._native import INSTRUCTION_SETS, _search
from pyitr._run import Work
from pyitr.subgroup._search.importance import top_rule_shares
from pyitr.subgroup._search.learning import Learner
from tests.subgroup import oracle
from tests.subgroup.problems import SCORES, Problem, problems

EVERY_WAY = list(itertools.product(INSTRUCTION_SETS, [Work(1), Work(2), Work(5)]))


def tolerance(scores):
    return 1e-14 * np.abs(scores).max()


def value_of(rule, problem):
    arms = rule.assign(problem.table).to_numpy()
    return problem.scores[np.arange(len(arms)), arms].mean()


@settings(max_examples=150)
@given(problems())
def test_top_rules_and_importance_equal_a_brute_force(problem):
    table, scores = problem.table, problem.scores
    rules = oracle.box_rules(table, scores, problem.depth, problem.cuts, **problem.limits)
    expected = oracle.distinct_best(rules, 12)
    rankings = [problem.engine(isa).search(scores, 12, work) for isa, work in EVERY_WAY]
    found = rankings[0]

    assert all(other.rules == found.rules for other in rankings)
    assert all(np.array_equal(other.values, found.values) for other in rankings)
    assert found.values == pytest.approx(
        [rule[0] for rule in expected], rel=0, abs=tolerance(scores)
    )
    assignments = [rule.assign(table).to_numpy() for rule in found.rules]
    assert len({arms.tobytes() for arms in assignments}) == len(assignments)
    for rule, size, (_, names, _) in zip(found.rules, found.sizes, expected, strict=True):
        assert tuple(condition.covariate for condition in rule.conditions) == names
        assert rule.contains(table).sum() == size
    recomputed = [value_of(rule, problem) for rule in found.rules]
    assert found.values == pytest.approx(recomputed, rel=0, abs=tolerance(scores))

    shares = oracle.importance(rules, table.columns, 0.05)
    for isa, work in EVERY_WAY:
        counted = top_rule_shares(problem.engine(isa), scores, 0.05, work)
        assert counted.to_dict() == pytest.approx(shares)


@settings(max_examples=100)
@given(problems(trees=True))
def test_trees_equal_a_brute_force(problem):
    table, scores = problem.table, problem.scores
    best = oracle.best_tree_value(table, scores, problem.depth, problem.cuts, **problem.limits)
    rankings = [problem.engine(isa, "tree").search(scores, 4, work) for isa, work in EVERY_WAY]
    found, engine = rankings[0], problem.engine("baseline", "tree")

    assert all(other.rules == found.rules for other in rankings)
    assert found.values[0] == pytest.approx(best, rel=0, abs=tolerance(scores))
    for rule, value, code in zip(found.rules, found.values, found.codes, strict=True):
        assert value_of(rule, problem) == pytest.approx(value, rel=0, abs=tolerance(scores))
        assert np.array_equal(rule.assign(table), engine.assign(code))
        leaves = rule._leaf_of(table)
        sides = [leaves == leaf for leaf, _ in enumerate(rule._leaves())]
        assert not rule.box or oracle.allowed(engine.assign(code), sides, **problem.limits)


def replicates_of(problem, count):
    rng = np.random.default_rng(0)
    return rng.normal(size=(count, *problem.scores.T.shape))


@settings(max_examples=60)
@given(problems())
def test_replicate_extremes_are_within_their_error_bound(problem):
    lanes = replicates_of(problem, 37)[:, 0]
    members = [box for _, box in oracle.boxes(problem.table, max(problem.depth, 1), problem.cuts)]
    sums = lanes @ np.array([np.zeros(lanes.shape[1]), *members]).T
    bound = (lanes.shape[1] * _search.resolution(lanes.shape[1]) + 1e-6) * np.abs(lanes).sum(axis=1)
    found = [problem.engine(isa).all_boxes().box_range(lanes, work) for isa, work in EVERY_WAY]
    assert all(np.array_equal(other, found[0]) for other in found)
    assert np.all(np.abs(found[0] - np.array([sums.min(axis=1), sums.max(axis=1)])) <= bound)


@pytest.mark.parametrize("shape", ["box", "tree"])
def test_each_replicate_learns_what_a_single_search_does(shape):
    @settings(max_examples=50)
    @given(problems(trees=shape == "tree"))
    def check(problem):
        scores, n = replicates_of(problem, 35), len(problem.table)
        engines = [(problem.engine(isa, shape), work) for isa, work in EVERY_WAY]
        learned = [Learner(engine).learn(scores, np.zeros(35), work)[0] for engine, work in engines]
        assert all(np.array_equal(other, learned[0]) for other in learned)
        for replicate, arms in zip(scores, learned[0], strict=True):
            exact = engines[0][0].search(np.ascontiguousarray(replicate.T), 1, Work()).values[0]
            bound = 4 * _search.resolution(n) * np.abs(replicate).sum()
            assert -1e-12 <= exact - replicate[arms, np.arange(n)].mean() <= bound

    check()


@pytest.mark.parametrize("isa", INSTRUCTION_SETS)
@pytest.mark.parametrize("outlier", [0, 1e11])
def test_many_blocks_of_lanes_and_patients(isa, outlier):
    """Past one vector of roots, past 16-bit replicates, and past what coarse lanes can rank."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(4200, 6))).add_prefix("c")
    scores = rng.normal(size=(4200, 2))
    scores[7, 1] += outlier
    limits = {"min_share": 0, "min_per_arm": 0, "received": np.empty(0, int)}
    engine = Problem(table, scores, 3, 9, limits).engine(isa)
    masks = [np.array(oracle.conditions(table[name], 9), float) for name in table]
    masks = [np.vstack([it, np.ones(4200)]) for it in masks]
    gains = scores[:, 1] - scores[:, 0]
    sums = np.concatenate(
        [
            ((a[:, None] * b).reshape(-1, 4200) @ (c * gains).T).ravel()
            for a, b, c in itertools.combinations(masks, 3)
        ]
    )
    best = scores[:, 0].sum() + max(sums.max(), gains.sum() - sums.min())
    assert engine.search(scores, 3, Work(2)).values[0] * 4200 == pytest.approx(best, rel=1e-13)
    low, high = engine.box_range(gains[None], Work(2))
    assert (low[0], high[0]) == pytest.approx((sums.min(), sums.max()), abs=1e-3 + 1e-6 * outlier)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_every_cut_and_eight_levels_equal_a_brute_force(depth):
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"x": rng.normal(size=40), "b": rng.random(40) < 0.5})
    table["level"] = [*"abcdefgh"] * 5 if depth < 3 else [*"abcde"] * 8
    scores = rng.normal(size=(40, 2))
    expected = oracle.distinct_best(oracle.box_rules(table, scores, depth, 99), 5)
    found = pyitr.search_rules(table, scores, depth=depth, cuts="all", top=5)
    assert found.top["value"].tolist() == pytest.approx([rule[0] for rule in expected], abs=1e-13)


@pytest.mark.parametrize("n", [60, 900, 5000])
@pytest.mark.parametrize("kind", ["normal", "ties", "sparse", "heavy"])
def test_filtering_the_first_splits_of_a_tree_changes_nothing(n, kind):
    """A list longer than there are first splits is never filtered."""
    rng = np.random.default_rng(n)
    table = pd.DataFrame(rng.normal(size=(n, 7))).mask(rng.random((n, 7)) < [0.1, *[0] * 6])
    scores = SCORES[kind](rng, (n, 2))
    limits = {"min_share": 0, "min_per_arm": 0, "received": np.empty(0, int)}
    engines = [Problem(table, scores, 3, 9, limits).engine(isa, "tree") for isa in INSTRUCTION_SETS]
    whole = engines[-1].search(scores, 99, Work(2))
    for engine, top in itertools.product(engines, [1, 5]):
        assert engine.search(scores, top, Work(2)).rules == whole.rules[:top]
