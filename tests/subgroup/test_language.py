"""What rules can say, how they read, and that exports and new patients are taken alike."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr import InputError, Rule


def found(table, treated, **options):
    """The best rule for giving arm 1 to exactly these patients."""
    gain = np.where(treated, 1.0, -1.0)
    scores = np.column_stack([np.zeros(len(table)), gain])
    return pyitr.search_rules(pd.DataFrame(table), scores, inside=1, **options).rule


@pytest.mark.parametrize(
    "cuts", [{"x": ">= 16"}, {"x": ["3", "<16"]}, {"x": "x ≥ 16"}, ["x >= 16"], [3, ">= 16"]]
)
def test_a_cut_may_include_its_value_above(cuts):
    table = pd.DataFrame({"x": [1, 15, 15.999, 16, 16.001, 30]})
    rule = found(table, table.x >= 16, cuts=cuts)
    assert str(rule) == "if x >= 16 then 1 else 0"
    assert rule.contains(table).equals((table.x >= 16).rename("inside"))


def test_a_cut_at_least_a_level():
    table = pd.DataFrame({"g": pd.Categorical(list("abc"), ordered=True)})
    assert str(found(table, table.g >= "b", cuts={"g": ">= b"})) == 'if g >= "b" then 1 else 0'


@pytest.mark.parametrize("cuts", [{"x": "y >= 2"}, {"x": "x > 1 and x < 3"}, ["z >= 2"], [np.inf]])
def test_what_is_no_cut_is_refused(cuts):
    with pytest.raises(InputError, match="cuts"):
        found(pd.DataFrame({"x": [1, 2, 3]}), [0, 1, 1], cuts=cuts)


@pytest.mark.parametrize("above", [0, 4])
def test_those_below_a_tie_can_be_cut_off(above):
    table = pd.DataFrame({"x": np.r_[np.arange(30) * 2.0, [100] * 500, 101 + np.arange(above * 3)]})
    assert found(table, table.x < 100).contains(table).tolist() == (table.x < 100).tolist()


@pytest.mark.parametrize("values", [np.arange(200.0), ["a", "b"] * 100, [1] * 200])
def test_the_search_finds_those_with_a_gap(values):
    rng = np.random.default_rng(0)
    gap, old = rng.random(200) < 0.3, rng.random(200) < 0.5
    table = pd.DataFrame({"x": pd.Series(values).mask(gap), "old": old * 1})
    assert str(found(table, gap)) == "if x is missing then 1 else 0"
    assert str(found(table, gap & old)) == "if old > 0 and x is missing then 1 else 0"
    assert found(table, ~gap).contains(table).tolist() == (~gap).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x is missing", [0, 0, 1]),
        ("g IS NOT MISSING and x != 1", [0, 0, 0]),
        ("g is missing", [0, 1, 1]),
        ("x == 2.5", [0, 1, 0]),
        ("g == 'a'", [1, 0, 0]),
        ("g != b", [1, 0, 0]),
    ],
)
def test_gaps_and_equality(text, expected):
    table = pd.DataFrame({"x": [1, 2.5, None], "g": ["a", " ", None]})
    rule = Rule.parse(text)
    assert rule.contains(table).tolist() == expected
    assert Rule.parse(str(rule)) == rule
    assert in_sql(rule, table) == in_pandas(rule, table) == expected


def test_equality_with_a_gap_points_to_is_missing():
    with pytest.raises(InputError, match="x is missing"):
        Rule.parse("x == NA")


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([0, 1], "Diabetes: 1"),
        ([1.0, 0.0], "Diabetes: 0"),
        ([False, True], "Diabetes: yes"),
        (["Y", "N"], "Diabetes: no"),
        ([1, 2], "Diabetes: 2"),
        (["none", "type 1"], "Diabetes: type 1"),
        ([8.5, 6], "Diabetes ≤ 6"),
        ([1, None], "Diabetes: missing"),
    ],
)
def test_a_rule_in_words(values, words):
    table = pd.DataFrame({"age": [65, 65, 66, 66], "dm": values * 2})
    rule = found(table, [0, 0, 0, 1])
    naming = {"age": "Age (years)", "dm": "Diabetes"}.get
    assert rule._in_words(naming) == f"Age (years) > 65 and {words}"
    assert Rule.parse(str(rule)).assign(table).tolist() == [0, 0, 0, 1]


def test_the_leaves_of_a_tree_in_words():
    rule = Rule.parse("if age > 65 (not missing) then (if g in {a, b} then 1 else 0) else 2")
    assert rule._groups_in_words() == [
        "age > 65 and g: a or b",
        "age > 65 and g: other than a or b",
        "age ≤ 65 (or missing)",
    ]


def in_pandas(rule, table):
    return table.index.isin(table.query(rule.to_query(), engine="python").index).tolist()


def in_sql(rule, table):
    with closing(sqlite3.connect(":memory:")) as database:
        table.map(lambda it: str(it) if isinstance(it, Decimal) else it).to_sql("t", database)
        return [inside for (inside,) in database.execute(f"SELECT {rule.to_sql()} FROM t")]


NUMBERS = pd.Series([0.1, 0.3, 0.7, 9, 10, 60, 100, None])
STORAGES = {
    "double": NUMBERS,
    "single": NUMBERS.astype("float32"),
    "nullable": NUMBERS.astype("Float32"),
    "text": NUMBERS.map("{:06.1f}".format, na_action="ignore"),
    "blank": NUMBERS.map("{:g}".format, na_action="ignore").fillna(" "),
    "decimal": NUMBERS.map(lambda it: Decimal(str(it)), na_action="ignore"),
}


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("cut", ["<= 0.3", ">= 0.7", "> 0.1", "> 9", "< 60"])
def test_exports_compare_numbers_however_they_are_stored(storage, cut):
    table = pd.DataFrame({"x": STORAGES[storage]})
    expected = NUMBERS.to_frame("x").eval(f"x {cut}").tolist()
    rule = found(table, expected, cuts={"x": cut})
    assert rule.contains(table).tolist() == expected
    assert in_pandas(rule, table) == in_sql(rule, table) == expected


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_compares_text_and_factors_as_numbers():
    rule = Rule.parse("`BMI (kg/m²)` > 9 and g is missing")
    assert in_sql(rule, pd.DataFrame({"BMI (kg/m²)": ["9", "10", ""], "g": ""})) == [0, 1, 0]
    script = f"""for (as in c(as.numeric, as.character, factor)) {{
        d <- list(`BMI (kg/m²)` = as(c(9, 10, 100, 10, NA)), g = c(NA, NA, "", "a", NA))
        cat(with(d, {rule.to_r()}) * 1, "")
    }}""".replace("²", "2")
    printed = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True)
    assert printed.stdout.split() == list("01100") * 3


@pytest.mark.parametrize("name", ["BMI (kg/m²)", "Dose µg", "eGFR ≥60", "Âge", "a b"])
def test_a_query_runs_or_is_refused(name):
    rule, table = Rule.parse(f"`{name}` <= 2"), pd.DataFrame({name: [1, 2, 3]})
    assert in_sql(rule, table) == [1, 1, 0]
    try:
        assert in_pandas(rule, table) == [1, 1, 0]
    except InputError as error:
        assert pd.__version__ < "3" and not name.isascii() and "rule.contains" in str(error)


def test_codes_that_lost_their_leading_zeros_are_matched():
    rule = found(pd.DataFrame({"ward": ["007", "012", "120"]}), [1, 0, 0], nominal="ward")
    new = pd.DataFrame({"ward": [12, 7, 120]})
    assert rule.contains(new).tolist() == Rule.parse(str(rule)).contains(new).tolist() == [0, 1, 0]


def test_reordered_categories_change_nothing():
    grades = pd.Categorical(["low", "mid", "high"], ["low", "mid", "high"], ordered=True)
    table = pd.DataFrame({"grade": grades, "ecog": [0, 1, 2]})
    new = pd.DataFrame(
        {
            "grade": grades.reorder_categories(["high", "low", "mid"]),
            "ecog": pd.Categorical([0, 1, 2], [2, 1, 0], ordered=True),
        }
    )
    for name in table:
        assert found(table[[name]], [0, 1, 1]).contains(new).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("analysed", "new"),
    [
        (["F", "M"], ["W", "M"]),
        (["F", "M"], ["Female"]),
        (["F", "M"], ["F", "M", "Female"]),
        (["F", "M"], [1, 2]),
        ([False, True], ["No", "Yes"]),
        ([0, 1], [1, 2]),
        ([1, 2], [0, 1]),
        ([40, 60], [*range(40, 70), 999]),
    ],
)
def test_a_recoded_column_is_refused(analysed, new):
    rule = found(pd.DataFrame({"x": analysed}), [1, 0])
    with pytest.raises(InputError, match="Column 'x'"):
        rule.assign(pd.DataFrame({"x": new * 10}))


@pytest.mark.parametrize("new", [["Female", "Male"], [1, 2]])
def test_a_typed_rule_refuses_a_column_in_other_codes(new):
    with pytest.raises(InputError, match="Column 'sex'"):
        Rule.parse("sex == F").contains(pd.DataFrame({"sex": new}))
    assert not Rule.parse("sex == F").contains(pd.DataFrame({"sex": ["M"]})).any()
