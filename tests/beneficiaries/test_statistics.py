import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from pyitr import find_beneficiaries
from pyitr._stats.tests import pearson
from pyitr.beneficiaries._relapse import gap_table
from pyitr.simulate.beneficiaries import SUBSTANCE_USE_COVARIATES, substance_use_trial


@pytest.fixture(scope="module")
def paper():
    """A table with the paper's counts, in which two markers force its GE and GI."""
    group = np.repeat(["GE", "GI", "PI", "CG", "CP"], [51, 32, 59, 92, 55])
    ethnicity = np.ravel([[8, 33, 6, 4], [23, 3, 3, 3], [29, 23, 6, 1], [147, 0, 0, 0]])
    data = pd.DataFrame(
        {
            "arm": np.repeat([1, 0], [142, 147]),
            "good": np.isin(group, ["GE", "GI", "CG"]),
            "marker": group == "GE",
            "second_marker": group == "GE",
            "ethnicity": np.repeat(list("abcd" * 4), ethnicity),
            "relapse": np.repeat([1, 0, 1, 0, np.nan], [14, 37, 20, 12, 206]),
        }
    )
    covariates = ["marker", "second_marker", "ethnicity"]
    result = find_beneficiaries(
        data,
        outcome="good",
        covariates=covariates,
        better="higher",
        treatment="arm",
        relapse="relapse",
    )
    assert result.labels.tolist() == group.tolist()
    return result


def test_the_papers_statistics_come_out_of_its_counts(paper):
    assert round(paper.gaps.at["treated", "chi2"], 2) == 9.99
    assert round(paper.p_relapse, 3) == round(paper.p_naive, 3) == 0.002
    ethnicity = paper.profiles.query("covariate == 'ethnicity'").groupby("comparison").first()
    assert ethnicity["statistic"].round(2).to_dict() == {"G vs P": 4.09, "GE vs GI": 30.66}
    summary = " ".join(paper.summary().split())
    for figure in ("62.5% of GI and 27.5% of GE", "9.99", "30.66", "chi-square 0.52, p = 0.472"):
        assert figure in summary


def test_a_level_that_no_one_has_costs_no_degree_of_freedom():
    # The paper's primary drug, where no one took benzodiazepines.
    statistic, df, p = pearson([[15, 12, 9, 2, 3, 0, 10], [14, 5, 2, 2, 4, 0, 5]])
    assert (round(statistic, 2), df, round(p, 3)) == (5.10, 5, 0.404)


def test_profiles_match_scipy():
    data = substance_use_trial(seed=3).query("arm == 'MET'").copy()
    data.loc[::7, ["age", "drug"]] = np.nan
    result = find_beneficiaries(
        data, outcome="abstinent", covariates=SUBSTANCE_USE_COVARIATES, better="higher"
    )
    groups = {
        "GE vs GI": (result.labels == "GE", result.labels == "GI"),
        "G vs P": (result.labels != "PI", result.labels == "PI"),
    }
    assert len(result.profiles.drop_duplicates(["comparison", "covariate"])) == 30
    for row in result.profiles.itertuples():
        first, second = (data.loc[rows, row.covariate].dropna() for rows in groups[row.comparison])
        if row.test == "Welch":
            test = stats.ttest_ind(second, first, equal_var=False)
            assert (row.first, row.second_sd) == pytest.approx((first.mean(), second.std()))
        else:
            counts = pd.DataFrame([first.value_counts(), second.value_counts()]).fillna(0)
            test = stats.chi2_contingency(counts.loc[:, counts.any()], correction=False)
            assert row.second == pytest.approx((second.astype(str) == row.level).mean())
        assert (row.statistic, row.p) == pytest.approx((test.statistic, test.pvalue))


def gaps_of(relapsed, n):
    return gap_table(pd.DataFrame({"relapsed": relapsed, "n": n}), selected=False)


@pytest.mark.parametrize(
    ("relapsed", "n"), [((14, 20), (51, 32)), ((0, 3), (9, 3)), ((0, 0), (5, 8))]
)
def test_intervals_match_statsmodels(relapsed, n):
    expected = confint_proportions_2indep(relapsed[1], n[1], relapsed[0], n[0], method="newcomb")
    assert gaps_of(relapsed, n).loc["treated", ["lower", "upper"]].tolist() == pytest.approx(
        expected
    )


def test_the_interval_for_the_difference_of_gaps_covers():
    rng = np.random.default_rng(0)
    n, rates = [50, 30, 45, 40], [0.2, 0.6, 0.3, 0.4]
    rows = [gaps_of(rng.binomial(n, rates), n).loc["difference"] for _ in range(600)]
    assert 0.92 <= np.mean([row["lower"] <= 0.3 <= row["upper"] for row in rows]) <= 0.98


def test_one_relapse_in_a_group_of_one_is_no_evidence():
    row = gaps_of([4, 1], [50, 1]).loc["treated"]
    assert stats.chi2.sf(row["chi2"], 1) < 0.01
    assert (row["test"], row["p"]) == ("Fisher", pytest.approx(5 / 51))
