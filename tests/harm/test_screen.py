"""The safety screen against brute force, scipy and statsmodels."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from statsmodels.stats.contingency_tables import StratifiedTable, Table2x2
from statsmodels.stats.proportion import confint_proportions_2indep

import pyitr
from pyitr._data.design import Design
from pyitr._stats.resampling import bootstrap_copies, random_subsets
from pyitr.harm._screen.pair import Pair
from pyitr.harm._screen.shuffle import Shuffle
from pyitr.harm._screen.tests import ScoreTest

PATIENTS, EVENTS = pyitr.simulate.safety_database(600, terms=40)
PATIENTS = PATIENTS.assign(
    drug=(PATIENTS["arm"] == "Drug").astype(int),
    rash=PATIENTS["patient"].isin(EVENTS.query("term == 'Rash'")["patient"]).astype(int),
    site=PATIENTS["patient"] % 7,
    weight=1.0 + PATIENTS["patient"] % 3,
)
LIMITS = ["estimate", "lower", "upper"]


def screen(patients=PATIENTS, events=EVENTS, **options):
    usual = {"id": "patient", "treatment": "arm", "control": "Placebo", "term": "term"}
    return pyitr.screen_harms(patients, events, **usual | {"resamples": 500} | options)


def rash(patients=PATIENTS, **options):
    return screen(patients, **options).table.set_index("term").loc["Rash"]


def two_by_two(patients):
    return pd.crosstab(patients["drug"], patients["rash"]).to_numpy()[::-1, ::-1]


def test_patients_count_once_for_a_term_and_once_for_its_group():
    result = screen(group="organ_class")
    joined = EVENTS.merge(PATIENTS)
    for table, key, name in (
        (result.table, "term", "term"),
        (result.groups, "group", "organ_class"),
    ):
        expected = joined.groupby([name, "arm"])["patient"].nunique().unstack(fill_value=0)
        found = table.set_index(key).loc[expected.index, ["events", "events_control"]]
        np.testing.assert_array_equal(found, expected)
    anything = result.groups.set_index("group").loc["Any event"]
    assert anything["events"] + anything["events_control"] == EVENTS["patient"].nunique()
    assert (anything["n"], anything["n_control"]) == (300, 300)


def test_every_p_is_fishers():
    for row in screen(
        PATIENTS.iloc[:500].query("drug == 1 or patient % 3 == 0")
    ).table.itertuples():
        counts = [[k, n - k] for k, n in ((row.events, row.n), (row.events_control, row.n_control))]
        assert row.p == pytest.approx(stats.fisher_exact(counts).pvalue)


def test_crude_estimates_are_the_textbooks():
    counts = two_by_two(PATIENTS)
    table = Table2x2(counts)
    sizes = counts[0, 0], counts[0].sum(), counts[1, 0], counts[1].sum()
    difference = sizes[0] / sizes[1] - sizes[2] / sizes[3]
    for scale, expected in {
        "odds_ratio": [table.oddsratio, *table.oddsratio_confint()],
        "risk_ratio": [table.riskratio, *table.riskratio_confint()],
        "risk_difference": [difference, *confint_proportions_2indep(*sizes, method="wald")],
    }.items():
        np.testing.assert_allclose(rash(scale=scale)[LIMITS].astype(float), expected)
    fit = smf.glm("rash ~ drug", PATIENTS, family=sm.families.Poisson(), exposure=PATIENTS["days"])
    fit = fit.fit(tol=1e-12)
    expected = np.exp([fit.params["drug"], *fit.conf_int().loc["drug"]])
    np.testing.assert_allclose(rash(exposure="days")[LIMITS].astype(float), expected, rtol=1e-6)


def test_an_empty_cell_gets_a_half():
    events = EVENTS.merge(PATIENTS).query("term != 'Rash' or drug == 1")[list(EVENTS)]
    row = rash(events=events)
    assert row["estimate"] == pytest.approx((row["events"] + 0.5) / (300.5 - row["events"]) * 601)


def test_strata_give_the_stratified_regression_and_mantel_and_haenszels_test():
    table = StratifiedTable([two_by_two(part) for _, part in PATIENTS.groupby("site")])
    row, fit = rash(strata="site"), smf.logit("rash ~ drug + C(site)", PATIENTS).fit(disp=0)
    expected = np.exp([fit.params["drug"], *fit.conf_int().loc["drug"]])
    np.testing.assert_allclose(row[LIMITS].astype(float), expected, rtol=1e-5)
    assert stats.norm.isf(row["p"] / 2) == pytest.approx(
        table.test_null_odds().statistic ** 0.5, rel=0.01
    )
    fit = smf.poisson("rash ~ drug + C(site)", PATIENTS).fit(disp=0)
    found = rash(strata="site", scale="risk_ratio")["estimate"]
    assert found == pytest.approx(np.exp(fit.params["drug"]))


@pytest.mark.filterwarnings("ignore")
def test_weights_and_clusters_give_the_sandwich():
    model = smf.glm(
        "rash ~ drug", PATIENTS, family=sm.families.Binomial(), var_weights=PATIENTS.weight
    )
    fit = model.fit(cov_type="HC0")
    expected = np.exp([fit.params["drug"], *fit.conf_int().loc["drug"]])
    np.testing.assert_allclose(rash(weights="weight")[LIMITS].astype(float), expected, rtol=0.002)

    ward = PATIENTS.groupby("arm")["rash"].rank(method="first") // 4 * 2 + PATIENTS["drug"]
    row = rash(PATIENTS.assign(ward=ward), cluster="ward")
    fit = smf.logit("rash ~ drug", PATIENTS).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": ward.astype(int)}
    )
    reach = stats.t.isf(0.025, ward.nunique() - 2) * fit.bse["drug"]
    # statsmodels corrects for few clusters by a constant, and pyitr by each one's leverage.
    assert np.log(row["upper"] / row["estimate"]) == pytest.approx(reach, rel=0.005)
    roles = {"outcome": "rash", "treatment": "drug", "better": "lower", "cluster": "ward"}
    forest = pyitr.compare_subgroups(PATIENTS.assign(ward=ward), **roles).table
    np.testing.assert_allclose(row[LIMITS].astype(float), forest.loc[0, LIMITS].astype(float))


def test_adjusted_p_values_are_those_of_every_possible_allocation():
    rng, n = np.random.default_rng(3), 14
    drug = np.arange(n) < 6
    had = rng.random((6, n)) < 0.2 + np.outer([0.8, 0.6, 0.5, 0.2, 0, 0], drug)
    term, patient = np.nonzero(had)
    result = screen(
        pd.DataFrame({"patient": range(n), "arm": np.where(drug, "Drug", "Placebo")}),
        pd.DataFrame({"patient": patient, "term": term}),
        resamples=40_000,
    )
    had = np.vstack([had, had.any(axis=0)])
    every = np.array([np.isin(range(n), it) for it in combinations(range(n), 6)])
    null = stats.hypergeom(n, had.sum(axis=1), 6)
    counts = every.astype(int) @ had.T
    mid_p = null.sf(counts) + null.pmf(counts) / 2
    order = np.argsort(mid_p[0])
    steps = [
        (mid_p[:, order[j:]].min(axis=1) <= mid_p[0, order[j]] + 1e-9).mean() for j in range(7)
    ]
    expected = np.maximum.accumulate(steps)[np.argsort(order)]
    table = result.table.sort_values("term")
    np.testing.assert_allclose(
        table["p_adjusted"], np.maximum(expected[:6], table["p"]), atol=0.008
    )


def test_the_bootstrap_keeps_each_stratums_size_and_is_multinomial():
    copies, strata = np.array([3.0, 1, 2, 4, 1]), np.array([0, 2, 0, 2, 0])
    drawn = bootstrap_copies(copies, strata, 20_000, np.random.default_rng(0))
    assert (drawn[:, strata == 0].sum(axis=1) == 6).all() and (drawn.sum(axis=1) == 11).all()
    np.testing.assert_allclose(drawn.mean(axis=0), copies, rtol=0.02)
    np.testing.assert_allclose(
        drawn.var(axis=0), copies * (1 - copies / [6, 5, 6, 5, 6]), rtol=0.05
    )


def test_threads_change_nothing():
    one, three = (screen(covariates=["sex", "age"], threads=count) for count in (1, 3))
    pd.testing.assert_frame_equal(one.subgroups, three.subgroups)


def test_subsets_are_uniform():
    drawn = random_subsets(
        np.array([5, 3, 2]), np.array([2, 3, 0]), 20_000, np.random.default_rng(0)
    )
    assert drawn[5:8].all() and not drawn[8:].any() and (drawn[:5].sum(axis=0) == 2).all()
    counts = np.unique(drawn[:5], axis=1, return_counts=True)[1]
    assert len(counts) == 10 and stats.chisquare(counts).pvalue > 0.001


def test_the_score_tests_moments_are_those_of_every_allocation():
    rng, strata = np.random.default_rng(0), np.repeat([0, 1], [7, 5])
    had, weights, members = (
        rng.random((3, 12)) < 0.4,
        rng.uniform(0.5, 2, 12),
        np.arange(12) % 4 > 0,
    )
    treated = np.isin(range(12), [0, 3, 8])
    pair = Pair(sparse.csr_array(had * 1.0), treated, Design(strata, None, weights), None)
    test = ScoreTest.of(pair, Shuffle.of(pair), members)
    share = weights * members
    residuals = share * (had - (had @ share / share.sum())[:, None])
    every = [[*two, one] for two in combinations(range(7), 2) for one in range(7, 12)]
    sums = residuals[:, every].sum(axis=2)
    np.testing.assert_allclose(1 / test.precision, sums.std(axis=1), rtol=1e-5)
    np.testing.assert_allclose(test.skewness, stats.skew(sums, axis=1), atol=1e-5)
    np.testing.assert_allclose(test.permuted(treated[:, None])[:, 0], test.observed, atol=0.002)


def test_a_harm_is_placed_in_its_subgroup():
    patients, events = pyitr.simulate.safety_database(3000, terms=20)
    result = screen(patients, events, covariates=["sex", "age"], labels={"sex": "Sex"})
    found = result.table.query("signal").set_index("term")["in_whom"].to_dict()
    assert (found["Rash"], found["Dizziness"]) == ("all patients", "Sex = F")
    row = result.subgroups.query("term == 'Dizziness' and subgroup == 'Sex = F'").iloc[0]
    women = events.merge(patients).query("term == 'Dizziness' and sex == 'F' and arm == 'Drug'")
    assert row["events"] == women["patient"].nunique()


def test_longer_follow_up_or_a_riskier_site_is_no_harm():
    rng, n = np.random.default_rng(0), 3000
    site = rng.integers(0, 2, n)
    drug = rng.random(n) < 0.2 + 0.6 * site
    for option, risk in (("exposure", 1 + 2 * drug), ("strata", 1 + 2 * site)):
        patient, term = np.nonzero(rng.poisson(np.outer(risk, [0.01, 0.05, 1])))
        patients = pd.DataFrame({"patient": range(n), "arm": drug, "other": ~drug, "by": risk})
        events = pd.DataFrame({"patient": patient, "term": term})
        assert screen(patients, events, control=False).p_harm < 0.01
        for arm in ("arm", "other"):
            found = screen(patients, events, treatment=arm, control=False, **{option: "by"})
            assert found.table["p"].min() > 0.001


def test_too_few_clusters_or_events_give_no_verdict():
    few = screen(PATIENTS.assign(ward=PATIENTS["site"] % 3 * 2 + PATIENTS["drug"]), cluster="ward")
    assert few.finding == "undetermined" and "too few clusters" in few.verdict
    assert not few.table["signal"].any()
    none = screen(events=EVENTS.iloc[:0], group="organ_class", covariates="sex")
    assert none.finding == "undetermined" and none.table.empty and none.summary()


def test_no_event_is_dropped_uncounted():
    events = EVENTS.assign(TRTEMFL=np.where(EVENTS.index < 10, "", "Y"))
    events.loc[20:22, "term"] = None
    patients = PATIENTS.iloc[:-20].assign(
        arm=lambda it: it["arm"].mask(it["patient"].between(50, 59))
    )
    text = " ".join(screen(patients, events).summary().split())
    unknown, lost = (EVENTS["patient"] > 580).sum(), EVENTS["patient"].between(50, 59).sum()
    assert f"{len(EVENTS) - 10 - unknown - lost:,} adverse events in" in text
    assert "10 not treatment-emergent" in text and "without a term (3)" in text
    assert (
        f"{unknown} of patients who are not in" in text and f"{lost} of patients who were" in text
    )


def test_the_events_own_arm_and_the_type_of_the_identifier_do_not_matter():
    events = EVENTS.assign(arm="Placebo", patient=EVENTS["patient"].astype(str))
    pd.testing.assert_frame_equal(screen(events=events[::-1]).table, screen().table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"events": EVENTS.assign(patient=EVENTS["patient"].map("{:03}".format))}, "same way"),
        ({"events": EVENTS.assign(patient=EVENTS["patient"] + 1000)}, "No event belongs"),
        (
            {"events": EVENTS.assign(patient=EVENTS["patient"].mask(EVENTS.index < 2))},
            "missing in 2",
        ),
        ({"events": EVENTS.assign(TRTEMFL="N")}, "treatment-emergent"),
        ({"events": EVENTS.replace({"Term 3": "rash"})}, "one way"),
        ({"patients": EVENTS.merge(PATIENTS)}, "repeats"),
        ({"events": "adae.xpt"}, "DataFrame"),
        ({"scale": "rate_ratio"}, "exposure="),
        ({"scale": "hazard_ratio"}, "risk_ratio"),
        ({"term": "trem"}, "Did you mean"),
        ({"resamples": 10}, "resamples"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises(pyitr.InputError, match=message):
        screen(**options)


def test_a_saved_screen_reports_alike(tmp_path):
    result = screen(group="organ_class", covariates=["sex"], exposure="days")
    result.save(tmp_path / "screen.json")
    loaded = pyitr.load(tmp_path / "screen.json")
    assert loaded.summary() == result.summary()
    loaded.report(tmp_path / "screen.html")
    page = (tmp_path / "screen.html").read_text(encoding="utf-8")
    assert "Volcano" in page and all(f"{term}<" in page for term in result.table["term"][5:])


@settings(max_examples=25, deadline=None)
@given(
    st.integers(0, 10**6),
    st.integers(12, 60),
    st.sets(st.sampled_from(["exposure", "strata", "cluster", "weights", "covariates"])),
    st.sampled_from(["odds_ratio", "risk_ratio", "risk_difference"]),
)
def test_tiny_trials_give_ordered_numbers(seed, n, given, scale):
    patients, events = pyitr.simulate.safety_database(n, terms=6, seed=seed)
    patients = patients.assign(site=patients["patient"] % 2, ward=patients["patient"] // 2)
    patients.loc[:1, "arm"] = "Other"
    columns = {"exposure": "days", "strata": "site", "cluster": "ward", "weights": "age"}
    options = {name: columns.get(name, "sex") for name in given}
    result = screen(patients, events, scale=None if "exposure" in given else scale, **options)
    assert result.summary()
    for table in (result.table, result.groups):
        assert (table["p"] <= table["p_adjusted"]).all() and (table["p_adjusted"] <= 1).all()
        known = table.dropna(subset="lower")
        assert ((known["lower"] <= known["estimate"]) & (known["estimate"] <= known["upper"])).all()
