"""The summary says how the outcome was read."""

import pandas as pd
import pytest
from lifelines.datasets import load_gbsg2

from pyitr import find_harm

TRIAL = load_gbsg2().assign(rash=lambda data: data["cens"].map({0: "N", 1: "Y"}), none="N")
COUNTS = pd.DataFrame({"horTh": ["yes", "no"], "events": [12, 5], "patients": [150, 170]})
TIME = {"outcome": "time", "scale": "hazard_ratio", "better": "higher"}


def summary(data, **options):
    usual = {"treatment": "horTh", "control": "no", "covariates": [], "better": "lower"}
    usual |= {"scale": "odds_ratio", "threshold": 2, "resamples": 20}
    return " ".join(find_harm(data, **usual | options).summary().split())


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (TRIAL, TIME | {"event": "cens"}, "299 of 686 patients had the event"),
        (TRIAL, TIME | {"censored": "cens"}, "387 of 686 patients had the event"),
        (TRIAL, {"outcome": "rash", "positive": "Y"}, "It was yes in 299 of 686"),
        (TRIAL, {"outcome": "cens", "better": "higher"}, "event here is a patient without cens"),
        (TRIAL, {"outcome": "cens", "labels": {"cens": "Relapse"}}, "in which Relapse is clearly"),
        (TRIAL, {"outcome": "none", "positive": "Y"}, "In none, N counts as 0"),
        (COUNTS, {"outcome": "events", "totals": "patients"}, "17 events among 320 patients"),
        (TRIAL, {"outcome": "cens", "scale": "rate_ratio"}, "94/246 (38.2) 205/440 (46.6)"),
    ],
)
def test_the_coding_and_number_of_events(data, options, words):
    assert words in summary(data, **options)


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_the_verdict_says_when_a_hazard_ratio_is_inverted(better):
    verdict = summary(TRIAL, **TIME | {"event": "cens", "better": better}).split("Patients and")[0]
    assert ("INVERTED because a shorter time" in verdict) == (better == "lower")
