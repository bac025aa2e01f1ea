"""Sparse data, horizons, refusals and score residuals."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from pyitr import InputError
from pyitr._data.roles import OutcomeRoles
from pyitr._output.numbers import IntervalText
from pyitr._stats.fisher import fisher
from pyitr._stats.scales.shortage import shortage
from pyitr._stats.survival import log_rank
from pyitr._stats.tests import newcombe, pearson, welch, wilson
from pyitr._trial.contrasts import contrast_table
from tests.scales.trials import prepare, simulate

KINDS = [
    ("time", None),
    ("time", "restricted_mean_difference"),
    ("competing", None),
    ("binary", None),
    ("binary", "risk_ratio"),
    ("binary", "risk_difference"),
    ("count", None),
    ("grade", "odds_ratio"),
    ("score", None),
]
DESIGNS = [
    {},
    {"strata": "region", "adjust": ["x"]},
    {"strata": "site"},
    {"cluster": "site"},
    {"weights": "weight"},
]
TRIAL = simulate(300)
PAIR = simulate(4000, arms=2)


def two_by_two(treated, n_treated, control, n_control):
    counts = [treated, n_treated - treated, control, n_control - control]
    return pd.DataFrame(
        {"arm": np.repeat([1, 1, 0, 0], counts), "binary": np.repeat([1, 0, 1, 0], counts)}
    )


@pytest.mark.parametrize(("treated", "control"), [(0, 7), (5, 0), (20, 7), (0, 0)])
def test_firths_odds_ratio_adds_a_half_to_each_cell(treated, control):
    data = two_by_two(treated, 20, control, 30)
    scale, sample = prepare(pd.concat([data, two_by_two(1, 2, 1, 2)]), "binary")
    (effect,) = scale.effects(sample.take(np.arange(50)))
    odds = (treated + 0.5) / (20.5 - treated), (control + 0.5) / (30.5 - control)
    assert effect.sparse
    assert effect.estimate == pytest.approx(odds[0] / odds[1], rel=1e-4)


def test_firths_hazard_ratio_maximises_the_penalised_partial_likelihood():
    data = PAIR.iloc[:60].assign(
        time=np.arange(1.0, 61), dead=lambda it: it["dead"] * (it["arm"] == 0)
    )
    scale, sample = prepare(data, "time")
    arm, grid = data["arm"].to_numpy(), np.linspace(-8, 0, 8001)[:, None]
    treated, control = (
        np.array([np.sum(arm[at:] == it) for at in np.flatnonzero(data["dead"])]) for it in (1, 0)
    )
    total = treated * np.exp(grid) + control
    information = (treated * np.exp(grid) * control / total**2).sum(axis=1)
    best = grid[np.argmax(np.log(information) / 2 - np.log(total).sum(axis=1)), 0]
    (effect,) = scale.effects(sample)
    assert effect.sparse
    assert effect.link == pytest.approx(best, abs=2e-3)


def test_an_arm_without_events_leaves_the_other_arms_estimate_as_it_is():
    data = TRIAL.assign(binary=TRIAL["binary"] * (TRIAL["arm"] != 2))
    scale, sample = prepare(data, "binary")
    first, second = scale.effects(sample)
    alone = scale.effects(sample.take(sample.arms.codes < 2))[0]
    assert (first.sparse, second.sparse) == (False, True)
    assert_allclose([first.estimate, first.se], [alone.estimate, alone.se], rtol=1e-5)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize(("outcome", "name"), KINDS[:-1])
def test_a_group_without_events_has_a_finite_marked_estimate(outcome, name, design):
    scale, sample = prepare(TRIAL, outcome, name, **design)
    column = {"time": "dead", "competing": "dead"}.get(outcome, outcome)
    spared = TRIAL[column] == 0
    for members in (spared, spared | (TRIAL["arm"] == 0)):
        table = contrast_table(scale, sample, {"group": members.to_numpy()})
        assert table["sparse"].all()
        assert np.isfinite(table[["estimate", "lower", "upper"]]).all(axis=None)
        assert (table["lower"] < table["upper"]).all()


@settings(max_examples=250)
@given(st.sampled_from(KINDS), st.sampled_from(DESIGNS), st.integers(0, 40), st.integers(0, 10**6))
def test_any_small_group_gets_an_ordered_interval_or_none(kind, design, size, seed):
    scale, sample = prepare(TRIAL, *kind, **design)
    rng = np.random.default_rng(seed)
    members = rng.permutation(len(TRIAL)) < size
    for row in contrast_table(scale, sample, {"group": members}).itertuples():
        assert not np.isinf(row.estimate)
        assert np.isnan(row.lower) or row.lower <= row.estimate <= row.upper
        assert (row.n and row.n_control) or np.isnan(row.estimate)
    p = scale.interaction(sample, np.where(members, TRIAL["group"], -1))
    assert np.isnan(p) or 0 <= p <= 1


@pytest.mark.parametrize(("outcome", "name"), KINDS[3:])
def test_a_count_is_as_good_as_copies_of_the_row(outcome, name):
    scale, sample = prepare(TRIAL, outcome, name, adjust=["x"])
    counts = np.random.default_rng(0).integers(4, size=sample.n)
    counted = scale.effects(replace(sample, counts=1.0 * counts))[1]
    copied = scale.effects(sample.take(np.repeat(np.arange(sample.n), counts)))[1]
    assert_allclose([counted.link, counted.se], [copied.link, copied.se], rtol=1e-6)


def test_matched_pairs_give_the_ratio_of_discordant_pairs():
    rng = np.random.default_rng(0)
    site, arm = np.repeat(np.arange(3000), 2), np.tile([0, 1], 3000)
    binary = rng.binomial(1, expit(rng.normal(size=3000)[site] + arm))
    scale, sample = prepare(
        pd.DataFrame({"site": site, "arm": arm, "binary": binary}), "binary", strata="site"
    )
    gained, lost = (np.sum(np.diff(binary.reshape(-1, 2)) == it) for it in (1, -1))
    (effect,) = scale.effects(sample)
    assert effect.estimate == pytest.approx(gained / lost)
    assert effect.se == pytest.approx(np.sqrt(1 / gained + 1 / lost), rel=0.01)


def test_equal_clusters_give_the_t_test_of_their_means():
    data = PAIR.iloc[:200].assign(arm=lambda it: it["site"] % 2)
    scale, sample = prepare(data, "score", cluster="site")
    means = data.groupby("site")["score"].mean().to_numpy()
    (effect,) = scale.effects(sample)
    assert effect.freedom == pytest.approx(18)
    assert effect.p == pytest.approx(stats.ttest_ind(means[::2], means[1::2]).pvalue)
    assert shortage(sample) == ""
    assert "too few clusters" in shortage(sample.take(np.arange(80)))
    assert np.isnan(scale.effects(sample.take(np.arange(20)))[0].lower)


def test_balancing_weights_give_the_weighted_means_and_robust_errors():
    scale, sample = prepare(PAIR, "score")
    (effect,) = scale.effects(replace(sample, balancing=PAIR["weight"].to_numpy()))
    arms = [(it["score"], it["weight"] / it["weight"].sum()) for _, it in PAIR.groupby("arm")]
    assert effect.estimate == pytest.approx(np.diff([y @ w for y, w in arms])[0])
    assert effect.se**2 == pytest.approx(sum((y - y @ w) ** 2 @ w**2 for y, w in arms))


@pytest.mark.parametrize("strata", [(), "region"])
@pytest.mark.parametrize(("outcome", "name"), [KINDS[at] for at in (0, 3, 6, 7, 8)])
def test_scores_give_the_one_step_estimate_in_a_group(outcome, name, strata):
    data = PAIR.copy()
    data.loc[:19, {"time": "time"}.get(outcome, outcome)] = np.nan
    scale, sample = prepare(data, outcome, name, adjust=["x"], strata=strata)
    terms, chances = data[["x"]].to_numpy(), np.full((len(data), 2), 0.5)
    found = scale.score_residuals(sample, terms, np.zeros(1), chances)
    assert found.effects[1] == pytest.approx(scale.effects(sample)[0].link, abs=1e-5)
    assert_allclose(found.scores.sum(axis=1), 0, atol=1e-9)
    assert not found.scores[:20].any()
    group = terms[:, 0] > 0
    step = found.scores[group, 1].sum() / found.information[group, 1].sum()
    own = scale.effects(sample.take(group))[0]
    assert found.effects[1] + step == pytest.approx(own.link, abs=own.se / 2)
    if outcome in ("time", "binary", "grade"):
        assert found.information[group, 1].sum() ** -0.5 == pytest.approx(own.se, rel=0.05)


def test_a_heavy_penalty_is_as_good_as_no_terms():
    scale, sample = prepare(TRIAL, "time", strata="site")
    terms, chances = TRIAL[["x"]].to_numpy(), np.full((len(TRIAL), 3), 1 / 3)
    heavy = scale.score_residuals(sample, terms, np.array([1e9]), chances)
    none = scale.score_residuals(sample, terms[:, :0], np.empty(0), chances)
    assert_allclose(heavy.scores, none.scores, atol=1e-5)


@pytest.mark.parametrize(
    ("outcome", "name", "horizon", "message"),
    [
        ("score", "odds_ratio", None, 'Use scale="mean_difference"'),
        ("binary", "hazard_ratio", None, "event= or censored="),
        ("time", "risk_ratio", None, '"hazard_ratio" or "restricted_mean_difference"'),
        ("count", "mean_difference", None, 'Use scale="rate_ratio"'),
        ("binary", "odds", None, "not known"),
        ("binary", None, 5, "leave horizon= out"),
        ("time", None, 500, "beyond the follow-up of arm"),
        ("time", None, 0, "No event comes before"),
    ],
)
def test_what_does_not_suit_the_outcome_is_refused(outcome, name, horizon, message):
    with pytest.raises(InputError, match=message):
        prepare(TRIAL, outcome, name, horizon)


def test_a_horizon_may_pass_follow_up_by_round_off_or_once_all_have_had_the_event():
    end = TRIAL.groupby("arm")["time"].max().min()
    assert prepare(TRIAL, "time", horizon=end * (1 + 1e-9))[0].horizon == end
    scale, sample = prepare(TRIAL.assign(dead=1), "time", "restricted_mean_difference", 500)
    means = TRIAL.groupby("arm")["time"].mean()
    assert scale.effects(sample)[0].estimate == pytest.approx(means[1] - means[0])


def test_the_default_horizon_leaves_a_tenth_of_each_arm_at_risk():
    scale = prepare(TRIAL, "time")[0]
    at_risk = (TRIAL["time"] >= scale.horizon).groupby(TRIAL["arm"]).mean()
    assert scale.default_horizon
    assert 0.1 <= at_risk.min() < 0.14


def test_with_few_events_the_cautious_p_is_the_score_tests():
    from statsmodels.stats.contingency_tables import StratifiedTable

    data = pd.concat([two_by_two(30, 100, 30, 100), two_by_two(0, 12, 5, 12)])
    scale, sample = prepare(data, "binary")
    found = scale.interaction_test(sample, np.arange(len(data)) >= 200)
    tables = StratifiedTable([[[30, 70], [30, 70]], [[0, 12], [5, 7]]])
    # Breslow and Day's test is the score test, but at Mantel and Haenszel's estimate.
    assert found.cautious_p == pytest.approx(tables.test_equal_odds(adjust=True).pvalue, rel=0.05)
    assert found.p < found.cautious_p / 2


def test_textbook_tests_equal_scipys():
    first, second = (it["score"].to_numpy() for _, it in PAIR.iloc[:50].groupby("arm"))
    assert welch(first, second).p == pytest.approx(
        stats.ttest_ind(first, second, equal_var=False).pvalue
    )
    counts = [[10, 4, 7], [3, 9, 8]]
    assert pearson(counts).p == pytest.approx(stats.chi2_contingency(counts, False).pvalue)
    assert fisher([[3, 1], [1, 3]]) == pytest.approx(34 / 70)
    assert_allclose(wilson(3, 20), stats.binomtest(3, 20).proportion_ci(method="wilson"))
    # Newcombe (1998), Table II, example (a).
    assert_allclose(newcombe([48, 56], [80, 70]), [0.2, 0.0524, 0.3339], atol=5e-5)


def test_the_log_rank_test_takes_counts():
    time, dead, arm = (TRIAL[name].to_numpy() for name in ("time", "dead", "arm"))
    counts = np.arange(len(time)) % 3
    copies = (np.repeat(it, counts) for it in (time, dead == 1, arm))
    assert_allclose(log_rank(time, dead == 1, arm, counts=counts), log_rank(*copies))


@pytest.mark.parametrize("size", [6, 20])
def test_a_small_subgroup_without_events_is_no_sure_sign_of_interaction(size):
    data = pd.concat([two_by_two(100, 1000, 150, 1000), two_by_two(0, size, 0, size)])
    scale, sample = prepare(data, "binary", "risk_difference")
    assert scale.effects(sample)[0].p < 0.001
    assert scale.interaction(sample, np.arange(len(data)) >= 2000) > 0.05


@pytest.mark.parametrize(("outcome", "design"), [("count", {}), ("score", {"weights": "weight"})])
def test_a_few_patients_in_an_arm_get_an_honest_interval_and_one_gets_none(outcome, design):
    scale, sample = prepare(PAIR, outcome, **design)
    (truth,) = scale.effects(sample)
    treated, controls = (np.flatnonzero(sample.arms.codes == arm) for arm in (1, 0))
    parts = [(treated[at : at + 4], controls[at : at + 7]) for at in range(0, 1750, 7)]
    found = [scale.effects(sample.take(np.concatenate(part)))[0] for part in parts]
    assert np.mean([it.lower <= truth.estimate <= it.upper for it in found]) > 0.91
    alone = treated[sample.outcome.values[treated].argmax()]
    (effect,) = scale.effects(sample.take(np.append(controls[:30], alone)))
    assert np.isfinite(effect.estimate) and np.isnan([effect.lower, effect.p]).all()


def test_an_extreme_ratio_is_printed_as_a_bound():
    scale, _ = prepare(TRIAL, "binary")
    assert IntervalText.of_effect(scale, (5.666, 4e-7, 8e7)).cell == "5.67 (<0.001 to >1,000)"


def test_one_patient_with_nearly_all_the_weight_gives_no_interval():
    data = PAIR.assign(weight=np.append(1e7, np.ones(len(PAIR) - 1)))
    scale, sample = prepare(data, "score", weights="weight")
    assert np.isnan(scale.effects(sample)[0].lower)


def test_the_mean_of_an_ordered_outcome_is_of_its_own_numbers():
    data = PAIR.assign(points=PAIR["grade"].map(dict(enumerate([0, 1, 2, 5, 10]))))
    ordered = data.astype({"points": pd.CategoricalDtype(range(11), ordered=True)})
    scale, sample = prepare(ordered, OutcomeRoles("points"), "mean_difference")
    means = data.groupby("arm")["points"].mean()
    assert scale.effects(sample)[0].estimate == pytest.approx(means[1] - means[0])


def test_an_ordered_outcome_with_two_levels_left_gives_their_odds_ratio():
    levels = np.where(PAIR["binary"] == 1, "severe", "mild")
    data = PAIR.assign(state=pd.Categorical(levels, ["mild", "moderate", "severe"], ordered=True))
    (common,), (plain,) = (
        scale.effects(sample)
        for scale, sample in (prepare(data, OutcomeRoles("state")), prepare(data, "binary"))
    )
    assert (common.estimate, common.lower) == pytest.approx((plain.estimate, plain.lower))


def test_competing_events_must_leave_an_event_of_interest():
    with pytest.raises(InputError, match="leaves no level of 'cause'"):
        prepare(PAIR, OutcomeRoles("time", "cause", competing=(1, 2)))


def test_two_arms_without_events_differ_by_exactly_nothing():
    scale, sample = prepare(PAIR, "competing", "restricted_mean_difference", weights="weight")
    for start in range(0, 50, 5):
        rows = np.flatnonzero(PAIR["cause"] != 1)[start : start + 15]
        assert scale.effects(sample.take(rows))[0].estimate == 0


def test_an_arm_of_one_cluster_gets_no_interval():
    data = PAIR.assign(site=np.where(PAIR["arm"] == 1, -1, PAIR["site"]))
    scale, sample = prepare(data, "score", cluster="site")
    assert np.isnan(scale.effects(sample)[0].lower)
