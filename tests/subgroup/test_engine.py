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
        assert [condition.covariate for condition in rule.conditions] == sorted(names)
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


def box_range(engine, lanes, work):
    """The least and the greatest sum over any box, for each row."""
    lanes = np.ascontiguousarray(lanes, dtype=np.float32)
    sums, _ = engine.native().box_extremes(lanes, 1, 0, work.threads, work.progress)
    return sums[..., 0].min(axis=1, initial=0), sums[..., 1].max(axis=1, initial=0)


@settings(max_examples=60)
@given(problems())
def test_replicate_extremes_are_within_their_error_bound(problem):
    lanes = replicates_of(problem, 37)[:, 0]
    boxes = oracle.boxes(problem.table, max(problem.depth, 1), problem.cuts)
    sums = lanes @ np.array([np.zeros(lanes.shape[1]), *(b for _, b in boxes if not b.all())]).T
    bound = (lanes.shape[1] * _search.resolution(lanes.shape[1]) + 1e-6) * np.abs(lanes).sum(axis=1)
    found = [box_range(problem.engine(isa).all_boxes(), lanes, work) for isa, work in EVERY_WAY]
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
    low, high = box_range(engine, gains[None], Work(2))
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


def larger_problem(n, kind, arms=2, limited=False, depth=3):
    rng = np.random.default_rng(n)
    table = pd.DataFrame(rng.normal(size=(n, 7))).mask(rng.random((n, 7)) < [0.1, *[0] * 6])
    table[3] = rng.choice(list("abcd"), n)
    limits = {"min_share": 0.05 * limited, "min_per_arm": 3 * limited}
    limits["received"] = rng.integers(-1, arms, size=n)
    return Problem(table, SCORES[kind](rng, (n, arms)), depth, 9, limits)


@pytest.mark.parametrize("n", [60, 900, 5000])
@pytest.mark.parametrize("kind", ["normal", "ties", "sparse", "heavy"])
@pytest.mark.parametrize(("arms", "limited"), [(2, False), (2, True), (3, False)])
def test_filtering_the_first_splits_of_a_tree_changes_nothing(n, kind, arms, limited):
    """A list longer than there are first splits is never filtered."""
    problem = larger_problem(n, kind, arms, limited)
    engines = [problem.engine(isa, "tree") for isa in INSTRUCTION_SETS]
    whole = engines[-1].search(problem.scores, 99, Work(2))
    for engine, top in itertools.product(engines, [1, 5]):
        assert engine.search(problem.scores, top, Work(2)).rules == whole.rules[:top]


@pytest.mark.parametrize("shape", ["box", "tree"])
@pytest.mark.parametrize("depth", [2, 3])
@pytest.mark.parametrize(("n", "arms"), [(900, 2), (600, 3), (4500, 2)])
def test_many_replicates_of_many_patients_learn_what_a_single_search_does(shape, depth, n, arms):
    """Past one share of groups, and on both sides of what 16-bit lanes and a root's walk take."""
    problem = larger_problem(n, "normal", arms, limited=True, depth=depth)
    scores, engine = replicates_of(problem, 140), problem.engine(INSTRUCTION_SETS[-1], shape)
    learned = Learner(engine).learn(scores, np.zeros(140), Work(2))[0]
    narrowest = Learner(problem.engine("baseline", shape)).learn(scores, np.zeros(140), Work(1))[0]
    assert np.array_equal(learned, narrowest)
    for replicate, chosen in zip(scores[::17], learned[::17], strict=True):
        exact = engine.search(np.ascontiguousarray(replicate.T), 1, Work()).values[0]
        standard_error = np.sqrt(2 / n)
        assert -1e-12 <= exact - replicate[chosen, np.arange(n)].mean() <= 0.1 * standard_error


@pytest.mark.parametrize("strong", [0, 1, 19])
def test_importance_does_not_depend_on_the_guess_of_its_floor(strong):
    """With 20 covariates a sample of the pairs guesses it, too high if covariate 0 is strong."""
    rng = np.random.default_rng(strong)
    x, gains = rng.normal(size=(80, 20)), rng.normal(size=80)
    gains += 3 * np.sign(x[:, strong])
    sides = np.stack([x <= np.quantile(x, 0.5, axis=0, method="inverted_cdf")] * 2).T ^ [0, 1]
    values, uses = [], []
    for size in (1, 2, 3):
        for chosen in itertools.combinations(range(20), size):
            boxes = np.prod(list(itertools.product(*(sides[it].T for it in chosen))), axis=1)
            sums = boxes[boxes.any(axis=1)] @ gains
            values += [*sums, *(gains.sum() - sums)]
            uses += [np.isin(range(20), chosen)] * (2 * len(sums))
    values, uses = np.round(values, 9), np.array(uses)
    wanted = int(np.ceil(0.01 * len(values)))
    edge = np.sort(values)[-wanted]
    share_of_ties = (wanted - np.sum(values > edge)) / np.sum(values == edge)
    expected = ((values > edge) + share_of_ties * (values == edge)) @ uses / wanted

    scores = np.column_stack([0 * gains, gains])
    found = pyitr.search_rules(pd.DataFrame(x), scores, depth=3, cuts=1, importance=0.01)
    assert found.importance.sort_index().tolist() == pytest.approx(expected)
