"""Bad input is refused with its cause and the remedy."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import pyitr
from pyitr import InputError
from tests.subgroup.trials import ROLES, clear_trial, find

DATA = clear_trial(100).assign(time=np.arange(100.0), died=np.arange(100) % 3 > 0)
ROWS = np.arange(100)
SURVIVAL = {"outcome": "time", "event": "died", "horizon": 50}


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"outcome": "Outcom"}, "no column 'Outcom'. Did you mean 'outcome'"),
        ({"treatment": 1}, {}, "only one arm"),
        ({"treatment": ROWS % 3}, {}, "set control= to one of 0, 1, 2"),
        ({"treatment": ROWS}, {}, "limit is 20 arms"),
        (
            {"treatment": ["Placebo", "placebo ", "Drug", "Drug"] * 25},
            {},
            "Spell each level one way",
        ),
        ({}, {"control": "none"}, "'none' does not occur"),
        ({"x1": np.where(ROWS == 3, np.inf, 1)}, {}, "'x1' has 1 infinite"),
        ({"outcome": np.where(ROWS == 3, -np.inf, 1)}, {}, "'outcome' has 1 infinite"),
        ({"outcome": ["Y", "N"] * 50}, {}, "positive="),
        (
            {"outcome": DATA["outcome"].where(DATA["treatment"] == 0)},
            {},
            "Arm 1 .* has no patients with an outcome",
        ),
        ({}, {"propensity": 1.0}, r"outside \(0, 1\)"),
        ({"p": ROWS / 50}, {"propensity": "p"}, r"column 'p' is missing or outside \(0, 1\)"),
        ({}, {"propensity": {0: 0.5, 1: 0.7}}, "add up to 1"),
        ({}, {"propensity": "estimated"}, 'Use "estimate"'),
        ({}, {"propensity": LinearRegression()}, "predict_proba"),
        ({}, {"outcome_model": LogisticRegression()}, "Use a regressor"),
        (
            {},
            {"covariates": ["x1", "outcome"]},
            "'outcome' is named in both outcome= and covariates=",
        ),
        ({}, {"covariates": ["x1", "x1"]}, "twice"),
        ({}, {"covariates": []}, "covariates is empty"),
        ({"x1": [f"P{row}" for row in ROWS]}, {}, "'x1' has 100 different labels.*identifier"),
        ({"x1": ["<5", *map(str, ROWS[1:])]}, {}, "'x1' should hold numbers but has the text '<5'"),
        ({"x1": ROWS.astype("datetime64[D]")}, {}, "days since"),
        ({"x1": DATA["treatment"]}, {}, "follows from 'x1'"),
        ({"who": ROWS // 2}, {"id": "who"}, "repeats 50 patient"),
        ({}, {"better": "up"}, "'higher', 'lower'"),
        ({}, {"depth": "deep"}, '"auto"'),
        ({}, {"margin": "big"}, '"average"'),
        ({}, {"resamples": 5}, "at least 20"),
        ({"time": ROWS - 1}, SURVIVAL, "1 negative time.*Correct"),
        ({"died": ROWS % 3}, SURVIVAL, "competing risks.*competing="),
        ({"CNSR": ROWS % 2}, SURVIVAL | {"event": "CNSR"}, "Pass censored='CNSR'"),
        ({}, SURVIVAL | {"horizon": 500}, "beyond the follow-up of arm.*no later"),
        ({}, SURVIVAL | {"horizon": 0}, "Give a positive horizon"),
        ({}, SURVIVAL | {"horizon": 0.5}, "No event comes before.*units"),
        ({}, SURVIVAL | {"event": None}, "needs event= or censored="),
    ],
)
def test_find_subgroup(columns, options, message):
    with pytest.raises(InputError, match=message):
        find(DATA.assign(**columns), **options)


@pytest.mark.parametrize(
    ("columns", "rule", "message"),
    [
        ({}, "x11 <= 3", "Did you mean 'x1'"),
        ({"sex": ["F", "M"] * 50}, "sex == Female", "'Female' does not occur"),
        ({}, "if x1 <= 0.5 then Drug else 0", "'Drug' does not occur"),
        ({"treatment": ROWS % 3}, "x1 <= 0.5", "say which each side gets"),
        ({}, "outcome > 0", "named in both"),
    ],
)
def test_evaluate_rule(columns, rule, message):
    with pytest.raises(InputError, match=message):
        pyitr.evaluate_rule(DATA.assign(**columns), rule, control=0, **ROLES)


def test_text_numbers_blank_cells_and_missing_arms_read_as_the_clean_table_does():
    clean = DATA.assign(x1=DATA["x1"].mask(ROWS == 5))[2:]
    typed = DATA.assign(
        x1=DATA["x1"].map(repr).mask(ROWS == 5, " "),
        treatment=DATA["treatment"].astype(str).mask(ROWS < 2, ""),
    )
    result = find(typed)
    assert (result.rule.conditions, result.value) == (
        find(clean).rule.conditions,
        find(clean).value,
    )
    assert result.excluded.to_numpy().tolist() == [["(missing)", "missing treatment", 2]]
