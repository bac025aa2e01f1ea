"""Estimates, intervals and tests against independent implementations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from tests.glm.oracle import maximise, penalised_glm, profile
from tests.harm.trials import SCALES, from_counts, harm, mixed

ORDER = ["Intercept", "marker", "age", "z", "z:marker", "z:age"]


@pytest.mark.parametrize(
    ("scale", "family"),
    [
        ("odds_ratio", sm.families.Binomial()),
        ("rate_ratio", sm.families.Poisson()),
        ("mean_ratio", sm.families.Poisson()),
        ("mean_difference", sm.families.Gaussian()),
    ],
)
def test_unpenalised_coefficients_match_statsmodels(scale, family):
    data, options = mixed(), SCALES[scale]
    result = harm(data, covariates=["marker", "age"], scale=scale, firth=False, **options)
    offset = np.log(data["years"]) if scale == "rate_ratio" else None
    formula = f"{options.get('outcome', 'y')} ~ z * (marker + age)"
    expected = smf.glm(formula, data, family=family, offset=offset).fit(tol=1e-12).params
    np.testing.assert_allclose(result.coefficients["estimate"], expected[ORDER], atol=1e-7, rtol=0)


def test_the_saturated_model_has_the_papers_coefficients():
    data = mixed().assign(old=lambda d: (d["age"] > 60).astype(int))
    found = harm(data, covariates=["marker", "old"], firth=False).coefficients["estimate"]
    expected = smf.logit("y ~ z * marker * old", data).fit(disp=0).params
    found.index = found.index.str.replace("[1]", "").str.replace("intercept", "Intercept")
    np.testing.assert_allclose(found[expected.index], expected, atol=1e-7)


def test_hazard_ratios_and_log_rank_match_lifelines():
    data = mixed()
    options = {"scale": "hazard_ratio", "firth": False, **SCALES["hazard_ratio"]}
    result = harm(data, covariates=["marker", "age"], **options)
    exact = {"precision": 1e-14, "r_precision": 0}
    cox = CoxPHFitter().fit(data, "time", "failed", formula="z*(marker+age)", fit_options=exact)
    ratio = cox.predict_partial_hazard(data.assign(z=1)) / cox.predict_partial_hazard(
        data.assign(z=0)
    )
    np.testing.assert_allclose(result.predict(data)["effect"], ratio, rtol=1e-6)
    treated, control = (data.query(f"marker == 0 and z == {z}") for z in (1, 0))
    test = logrank_test(treated["time"], control["time"], treated["failed"], control["failed"])
    assert result.table.set_index("group").loc["marker = 0", "p_value"] == pytest.approx(
        test.p_value
    )


def test_firths_estimate_and_interval_match_a_general_optimiser():
    row = from_counts((5, 20, 0, 40)).table.iloc[0]
    x, y, n = np.array([[1.0, 1], [1, 0]]), np.array([0.25, 0]), np.array([20, 40])

    def objective(beta):
        return penalised_glm(beta, x, y, weights=n)

    beta, peak = maximise(objective, 2)
    assert np.log(row["effect"]) == pytest.approx(beta[1], abs=1e-6)
    for end in (row["lower"], row["upper"]):
        deviance = 2 * (peak - profile(objective, 2, np.log(end)))
        assert deviance == pytest.approx(stats.chi2.isf(0.05, 1), abs=1e-4)
    assert row["p_value"] == pytest.approx(stats.fisher_exact([[5, 15], [0, 40]]).pvalue)


def test_a_difference_of_means_has_welchs_interval_and_test():
    data = mixed(80)
    table = harm(data, covariates="marker", scale="mean_difference", outcome="lab").table
    for marker, group in data.groupby("marker"):
        welch = stats.ttest_ind(*(group["lab"][group["z"] == z] for z in (1, 0)), equal_var=False)
        found = table.loc[marker, ["lower", "upper", "p_value"]].astype(float)
        np.testing.assert_allclose(found, [*welch.confidence_interval(), welch.pvalue], rtol=1e-6)


def test_a_risk_difference_has_about_newcombes_interval():
    row = from_counts((30, 200, 12, 220), scale="risk_difference", threshold=0.05).table.iloc[0]
    assert row["effect"] == pytest.approx(30.5 / 201 - 12.5 / 221)
    expected = confint_proportions_2indep(30, 200, 12, 220, method="newcomb")
    np.testing.assert_allclose([row["lower"], row["upper"]], expected, atol=0.002)


def test_a_group_of_unlike_patients_shows_its_whole_risk():
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    data = pd.DataFrame({"x": x, "y": rng.random(4000) < 1 / (1 + np.exp(4 - 2 * x))})
    row = harm(data, covariates="x", scale="risk", treatment=None, threshold=0.04).table.iloc[0]
    assert row["effect"] == pytest.approx(data["y"].mean(), abs=0.001)
    assert row["status"] == "at risk"


def test_named_interactions_enter_the_model():
    data = mixed()
    found = harm(data, covariates=["marker", "age"], interactions=["age:marker"], firth=False)
    expected = smf.logit("y ~ z * marker * age", data).fit(disp=0).params["z:marker:age"]
    assert found.coefficients.loc["z[1]:marker:age", "estimate"] == pytest.approx(expected)


def test_overdispersed_counts_widen_the_interval():
    data = mixed(2000)
    data["episodes"] *= 4
    options = {"covariates": [], "scale": "rate_ratio", **SCALES["rate_ratio"]}
    row = harm(data, **options).table.iloc[0]
    model = smf.glm("episodes ~ z", data, family=sm.families.Poisson(), exposure=data["years"])
    lower, upper = model.fit(cov_type="HC0").conf_int().loc["z"]
    assert np.log(row["upper"] / row["lower"]) == pytest.approx(upper - lower, rel=0.25)
