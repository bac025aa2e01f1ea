"""The verdict, the crude estimates, and trials with strata, clusters and other outcomes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from scipy import stats
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats.contingency_tables import StratifiedTable, Table2x2

import pyitr
from tests.harm.trials import SCALES, from_counts, harm, mixed

PLAIN = {"covariates": [], "firth": False, "resamples": 32}


def test_one_group_gets_about_the_one_sided_mid_p():
    for cell in ((9, 100, 12, 400), (30, 200, 18, 220), (6, 300, 0, 150)):
        events, n, control, control_n = cell
        null = stats.hypergeom(n + control_n, events + control, n)
        mid_p = null.sf(events) + null.pmf(events) / 2
        found = harm(
            pd.DataFrame({"z": [1, 0], "y": cell[::2], "n": cell[1::2]}), totals="n", **PLAIN
        )
        assert found.p_harm == pytest.approx(mid_p, rel=0.3)


def test_the_adjusted_p_is_that_of_the_joint_normal():
    result = from_counts((60, 400, 40, 400), (50, 400, 50, 400))
    z = stats.chi2_contingency([[60, 340], [40, 360]], correction=False).statistic ** 0.5
    r = 0.5**0.5  # of each half with the whole; all three have a third of the weight
    joint = stats.multivariate_normal(cov=[[1, r, r], [r, 1, 0], [r, 0, 1]], allow_singular=True)
    assert result.p_harm == pytest.approx(1 - joint.cdf([z] * 3), abs=0.006)


@pytest.mark.parametrize("scale", SCALES)
def test_every_scale_supports_a_harm_and_not_a_benefit(scale):
    data, options = mixed(900), {"covariates": ["marker", "age"], "scale": scale, **SCALES[scale]}
    result = harm(data, resamples=32, **options)
    assert result.finding == "supported" and result.verdict.startswith("Harm is supported")
    assert result.table.set_index("group")["p_adjusted"]["marker = 1"] < 0.01
    if "treatment" not in options:
        assert harm(data, control=1, resamples=32, **options).finding == "none"


def test_a_flag_by_chance_is_no_verdict():
    result = from_counts(*[(10, 100, 10, 100)] * 9, (15, 100, 6, 100))
    assert result.table["status"].iloc[-1] == "at risk" and result.table["test_flag"].iloc[-1]
    assert result.finding == "none" and result.verdict.startswith("No harm is shown")


def test_only_an_interval_clears_a_group():
    table = from_counts((5, 100, 5, 100), (500, 10_000, 500, 10_000)).table
    assert table["status"].tolist() == ["not flagged", "not at risk"]


def test_the_crude_estimate_is_the_groups_own():
    data = mixed()
    counts = pd.crosstab(data["z"], data["y"].where(data["marker"] == 1))
    textbook = Table2x2(counts.to_numpy()[::-1, ::-1])
    for scale, name in (("odds_ratio", "oddsratio"), ("risk_ratio", "riskratio")):
        table = harm(data, covariates=["marker", "age"], scale=scale).table.set_index("group")
        expected = [getattr(textbook, name), *getattr(textbook, f"{name}_confint")()]
        found = table.loc["marker = 1", ["crude", "crude_lower", "crude_upper"]].astype(float)
        np.testing.assert_allclose(found, expected)


def test_the_scale_follows_the_outcome():
    for scale in ("odds_ratio", "rate_ratio", "hazard_ratio", "mean_difference", "risk", "mean"):
        assert harm(mixed(100), scale=None, **PLAIN, **SCALES[scale]).settings["scale"] == scale


def in_sites(sites, size, whole=False):
    """The drug does nothing, and the riskier sites give more of it."""
    rng = np.random.default_rng(0)
    site, shift = np.arange(sites).repeat(size), rng.normal(size=sites)
    z = site % 2 if whole else rng.binomial(1, expit(1.5 * shift[site]))
    y = rng.binomial(1, expit(shift[site] - 1))
    lab = shift[site] + rng.normal(size=len(site))
    return pd.DataFrame({"site": site, "z": z, "y": y, "lab": lab, "w": rng.gamma(2, 1, len(site))})


@pytest.mark.parametrize("role", [{"strata": "site"}, {"adjust": "site", "nominal": "site"}])
def test_a_thousand_sites_are_adjusted_for(role):
    data = in_sites(1000, 8)
    assert harm(data, **PLAIN).finding == "supported"
    result = harm(data, scale="risk_ratio", **PLAIN, **role)
    tables = (
        data.groupby(["site", "z", "y"]).size().unstack([1, 2], fill_value=0).sort_index(axis=1)
    )
    pooled = StratifiedTable(tables.to_numpy()[:, ::-1].reshape(-1, 2, 2).transpose(1, 2, 0))
    assert result.table["effect"][0] == pytest.approx(pooled.riskratio_pooled)
    assert result.p_harm > 0.01
    assert result.n + result.excluded["n"].sum() == len(data)


def test_a_few_strata_are_terms_of_the_model():
    data = in_sites(6, 200)
    expected = smf.logit("y ~ z + C(site)", data).fit(disp=0).params["z"]
    assert np.log(harm(data, strata="site", **PLAIN).table["effect"][0]) == pytest.approx(expected)


def test_clusters_get_the_jackknife_and_are_redrawn_whole():
    data = in_sites(30, 40, whole=True)
    options = PLAIN | {"outcome": "lab", "scale": "mean_difference", "resamples": 2000}
    result = harm(data, cluster="site", **options)
    row, means = result.table.iloc[0], data.groupby(["z", "site"])["lab"].mean()
    error = np.sqrt((means.groupby("z").var() / 14).sum())
    assert row["upper"] - row["effect"] == pytest.approx(stats.t.isf(0.025, 29) * error)
    at_one_error = harm(data, cluster="site", threshold=row["effect"] + error, **options)
    assert at_one_error.table["vote"][0] == pytest.approx(0.15, abs=0.04)


def test_too_few_clusters_give_no_verdict():
    result = harm(in_sites(6, 100, whole=True), cluster="site", **PLAIN)
    assert (result.finding, result.p_harm) == ("undetermined", None)
    assert "too few clusters" in result.verdict


@pytest.mark.filterwarnings("ignore")
def test_sampling_weights_give_the_sandwich():
    data = in_sites(1, 800)
    fit = smf.glm("y ~ z", data, family=sm.families.Binomial(), var_weights=data["w"])
    fit = fit.fit(cov_type="HC0")
    row = harm(data, weights="w", **PLAIN).table.iloc[0]
    expected = [fit.params["z"], *fit.conf_int().loc["z"]]
    np.testing.assert_allclose(np.log(row[["effect", "lower", "upper"]].astype(float)), expected)


def test_an_ordered_outcome_gets_about_the_proportional_odds():
    data = mixed(1500)
    data["y"] = pd.qcut(data["lab"], 4, labels=["none", "mild", "moderate", "severe"])
    fit = OrderedModel(data["y"], data[["z"]], distr="logit").fit(method="newton", disp=0)
    result = harm(data, **PLAIN)
    row, expected = result.table.iloc[0], np.exp([fit.params["z"], *fit.conf_int().loc["z"]])
    np.testing.assert_allclose(
        result.overall[["estimate", "lower", "upper"]].iloc[0], expected, 1e-3
    )
    np.testing.assert_allclose(row[["effect", "lower", "upper"]].astype(float), expected, rtol=0.04)
    assert (result.n, row["n"]) == (1500, data["z"].sum())
    assert row["mean"] == pytest.approx(data["y"].cat.codes[data["z"] == 1].mean())
    turned = harm(data, better="higher", **PLAIN).table["effect"][0]
    assert turned == pytest.approx(1 / row["effect"])


def test_a_drug_that_kills_does_not_look_good():
    rng, n = np.random.default_rng(0), 800
    z = np.arange(n) % 2
    bleed, death = rng.exponential(1 + z), rng.exponential(3 - 2 * z)
    data = pd.DataFrame({"z": z, "time": np.minimum(bleed, death), "how": 1 + (death < bleed)})
    data.loc[:50, "how"] = 0
    options = SCALES["hazard_ratio"] | {"event": "how", "competing": 2, "scale": None}
    result = harm(data, **PLAIN, **options)
    assert result.finding == "none" and "but the competing event comes sooner" in result.verdict
    for cause, name in ((1, "effect"), (2, "competing_crude")):
        cox = CoxPHFitter().fit(data.assign(how=data["how"] == cause), "time", "how")
        assert result.table[name][0] == pytest.approx(cox.hazard_ratios_["z"], rel=1e-4)


@pytest.mark.parametrize("select", [False, True])
@pytest.mark.parametrize("scale", [name for name in SCALES if "treatment" not in SCALES[name]])
def test_every_design_saves_and_reports(scale, select, tmp_path):
    data = mixed(300).assign(
        ward=np.arange(300) // 10, region=np.arange(300) // 100, w=lambda d: d.age
    )
    design = {"cluster": "ward", "strata": "region", "weights": "w", "select": select}
    result = harm(data, covariates=["marker"], scale=scale, resamples=32, **design, **SCALES[scale])
    result.save(tmp_path / "harm.json")
    loaded = pyitr.load(tmp_path / "harm.json")
    assert loaded.summary() == result.summary() and loaded._charts()
    assert result.table.notna().all(axis=None)


def test_a_level_that_is_misspelt_is_not_read_as_no_events():
    with pytest.raises(pyitr.InputError, match="does not occur"):
        harm(mixed(50).assign(y="Y"), positive="Yes", covariates=[])
