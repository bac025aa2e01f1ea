"""A table is the same by file and through the bridge, and keeps its labels in R."""

import pandas as pd
import pytest

import pyitr
from tests.rbridge.session import RError

TRIAL = """
set.seed(1); n <- 120
coded <- function(x, ...) structure(x, ..., class = c("haven_labelled", "vctrs_vctr"))
d <- data.frame(arm = as.character(rep(c(1, 2, 1, 2, NA), 24)), y = rnorm(n), never = as.Date(NA),
                site = sample(c("a ", "a", "b", ""), n, TRUE))
d$age <- coded(c(999, 999, runif(n - 2, 40, 80)), na_values = 999, label = "Age (years)")
d$pain <- coded(rep(0:3, 30), labels = c(none = 0, mild = 1, severe = 2, Missing = 3))
roles <- list(outcome = "y", treatment = "arm", control = "1", better = "higher",
              covariates = c("age", "pain", "site"), resamples = 0, na = list(pain = "Missing"))
"""


def test_an_rds_file_and_the_bridge_give_one_analysis(r):
    r(f"{TRIAL}saveRDS(d, 'd.rds'); fit <- do.call(find_subgroup, c(list(d), roles))")
    r("save_result(fit, 'd.json')")
    table = pyitr.read_trial(r.folder / "d.rds")
    del table.attrs["source"]
    roles = {"outcome": "y", "treatment": "arm", "control": "1", "better": "higher"}
    by_file = pyitr.find_subgroup(
        table, **roles, covariates=["age", "pain", "site"], resamples=0, na={"pain": "Missing"}
    )
    by_bridge = pyitr.load(r.folder / "d.json")
    assert (by_bridge.n, by_bridge._naming("age")) == (96, "Age (years)")
    assert by_bridge.summary() == by_file.summary()
    pd.testing.assert_frame_equal(by_bridge.top, by_file.top)


def test_a_column_of_missing_dates_does_not_hide_a_misspelling(r):
    with pytest.raises(RError, match=r"Did you mean .age"):
        r(f"{TRIAL}roles$covariates <- 'Age'; do.call(find_subgroup, c(list(d), roles))")


def test_labels_and_source_survive_the_trip_into_r(r):
    r("""
    grades <- list(tgrade = c("I", "II", "III"))
    d <- read_trial("example:gbsg2", where = "age > 40", ordered = grades)
    save_result(find_subgroup(d[1:500, ], outcome = "time", event = "cens", treatment = "horTh",
        control = "no", better = "higher", horizon = 1000, covariates = "tgrade", resamples = 0),
        "g.json")
    """)
    found = pyitr.load(r.folder / "g.json")
    assert found._naming("tgrade") == "Tumour grade"
    source = found._study.naming.source
    assert source.endswith("(613 of 686 rows; 73 left out), then changed to 500 rows")
