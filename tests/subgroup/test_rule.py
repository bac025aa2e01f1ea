"""A rule selects the same patients as printed, parsed, and exported to pandas, SQL and R."""

import shutil
import sqlite3
import subprocess
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyitr
from pyitr import InputError, Rule
from pyitr.subgroup._search.grid import shortest_decimal
from tests.subgroup.problems import problems

AWKWARD = ["a b", 'say "x"', "it's", "back`tick", "é→", "if", "@a", "x;DROP TABLE t", "a\\b", "$1"]


QUOTED_NAMES = ['dose "mg"', "it's; --", "a`b\\"]


def awkward_rule(shape, names=QUOTED_NAMES):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({names[0]: rng.normal(size=300), names[1]: rng.choice(AWKWARD[:8], 300)})
    table[names[2]] = rng.choice(AWKWARD, 300)
    table = table.mask(rng.random(table.shape) < 0.1)
    scores = pd.DataFrame(rng.normal(size=(300, 3)), columns=AWKWARD[1:4])
    return table, pyitr.search_rules(table, scores, depth=3, shape=shape, top=5).top["rule"]


@settings(max_examples=60)
@given(problems(trees=True), st.sampled_from(["box", "tree"]))
def test_printed_and_queried_rules_select_what_predict_does(problem, shape):
    table = problem.table
    result = pyitr.search_rules(table, problem.scores, depth=problem.depth, shape=shape, top=3)
    assert result.predict(table).equals(result.rule.assign(table))
    for rule in result.top["rule"]:
        arms, parsed = rule.assign(table), Rule.parse(str(rule))
        assert parsed == rule
        assert str(parsed) == str(rule)
        assert parsed.assign(table).equals(arms)
        for arm in set(arms):
            assert table.query(rule.to_query(arm)).index.equals(table.index[arms == arm])


@pytest.mark.parametrize("shape", ["box", "tree"])
def test_awkward_text_stays_text_in_sql(shape):
    table, rules = awkward_rule(shape)
    database = sqlite3.connect(":memory:")
    table.to_sql("t", database)
    for rule in rules:
        arms = rule.assign(table)
        assert Rule.parse(str(rule)).assign(table).equals(arms)
        for arm in set(arms):
            expected = table.index[arms == arm].tolist()
            rows = database.execute(f'SELECT "index" FROM t WHERE {rule.to_sql(arm)}')
            assert [row for (row,) in rows] == expected
    database.close()


def test_awkward_text_stays_text_in_a_query_or_is_refused():
    table, rules = awkward_rule("tree", ["dose (mg/kg)", "a-b; c", "and"])
    for rule in rules:
        arms = rule.assign(table)
        for arm in set(arms):
            assert table.query(rule.to_query(arm)).index.equals(table.index[arms == arm])
    with pytest.raises(InputError, match="cannot safely name"):
        awkward_rule("box")[1][0].to_query()


@pytest.mark.skipif(shutil.which("Rscript") is None, reason="needs R")
def test_awkward_text_stays_text_in_r(tmp_path):
    table, rules = awkward_rule("tree")
    table.to_csv(tmp_path / "t.csv", index=False)
    arms = rules[0].assign(table)
    lines = ['t <- read.csv("t.csv", check.names = FALSE, na.strings = "", encoding = "UTF-8")']
    lines += [f'cat(which(with(t, {rules[0].to_r(arm)})) - 1, "\\n")' for arm in arms.unique()]
    (tmp_path / "t.R").write_text("\n".join(lines), encoding="utf-8")
    command = ["Rscript", "-e", 'eval(parse("t.R", encoding = "UTF-8"))']
    printed = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    expected = [table.index[arms == arm].tolist() for arm in arms.unique()]
    assert [list(map(int, line.split())) for line in printed] == expected


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True)
)
def test_a_stated_cut_splits_the_same_way(pair):
    low, high = sorted(pair)
    assert low <= shortest_decimal(low, high) < high


@given(st.integers(-99_999, 99_999), st.integers(1, 2000))
def test_no_shorter_decimal_splits_the_same_way(start, gap):
    def digits(value):
        return len(Decimal(repr(value)).normalize().as_tuple().digits)

    candidates = [thousandths / 1000 for thousandths in range(start, start + gap)]
    cut = shortest_decimal(start / 1000, (start + gap) / 1000)
    assert digits(cut) <= min(map(digits, candidates))


def test_single_precision_columns_are_cut_as_they_are_displayed():
    table = pd.DataFrame({"x": np.float32([0.15, 0.15, 0.2, 0.2])})
    rule = pyitr.search_rules(table, [[0, 1], [0, 1], [1, 0], [1, 0]]).rule
    assert table.query(rule.to_query()).index.tolist() == [0, 1]
    assert Rule.parse("x <= 0.2").contains(table).all()


@pytest.mark.parametrize(
    "text",
    [
        'age >= 65 and sex in {"F"}',
        "age ≥ 65 & sex == 'F'",
        "`age` > 64.5 AND sex = F",
        "age > 6.4e1 and sex != M",
        "age>=65 and sex not in ['M', 'X']",
        'if age >= 65 and sex in ("f") then 1 else 0',
    ],
)
def test_rules_as_people_type_them(text):
    table = pd.DataFrame({"age": [70, 65, 60, 70, np.nan, 70], "sex": [*"FFFMF", None]})
    assert Rule.parse(text).contains(table).tolist() == [True, True, False, False, False, False]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "age",
        "age <=",
        "age <= 1 or sex == F",
        "__import__('os').getpid() > 1",
        "if a > 1 then 1",
        'a in {"x"',
        "a <= 1e999",
        'a == "x',
        "if a > 1 then (" * 50,
        None,
    ],
)
def test_text_that_is_no_rule_is_refused(text):
    with pytest.raises(InputError, match="rule: "):
        Rule.parse(text)


def test_gaps_and_unseen_levels_are_outside_and_the_rule_says_so():
    table = pd.DataFrame({"site": ["a", "a", "b", "b", None, None]})
    rule = pyitr.search_rules(table, [[0, 1]] * 2 + [[1, 0]] * 4).rule
    assert str(rule) == 'if site in {"a"} (not missing) then 1 else 0'
    new = pd.DataFrame({"other": 1, "site": ["z", "a", None, "", "b"]}, index=list("wxyzv"))
    with pytest.warns(UserWarning, match="has 'z', which the analysis did not"):
        assert rule.assign(new).to_dict() == {"w": 0, "x": 1, "y": 0, "z": 0, "v": 0}
    with pytest.raises(InputError, match="'A' where the analysis had 'a'"):
        rule.assign(pd.DataFrame({"site": ["A"]}))


def test_ordered_levels_follow_their_order_in_new_data_too():
    grade = pd.Categorical(["low", "high"] * 3, ["low", "mid", "high", "top"], ordered=True)
    rule = pyitr.search_rules(pd.DataFrame({"grade": grade}), [[1, 0], [0, 1]] * 3).rule
    assert str(rule) == 'if grade > "low" then 1 else 0'
    assert rule.contains(pd.DataFrame({"grade": ["top", "low", "mid"]})).tolist() == [
        True,
        False,
        True,
    ]
    with pytest.raises(InputError, match="needs an order"):
        Rule.parse(str(rule)).contains(pd.DataFrame({"grade": ["top"]}))


def test_a_column_that_was_recoded_whole_is_refused():
    rule = pyitr.search_rules(pd.DataFrame({"sex": ["F", "M"]}), [[0, 1], [1, 0]]).rule
    with pytest.raises(InputError, match="'Female' where the analysis had 'F'"):
        rule.assign(pd.DataFrame({"sex": ["Female", "Male"] * 10}))


@pytest.mark.parametrize(
    "column", [pd.cut([1, 1, 5, 9], [0, 2, 6, 10]), pd.Categorical([3, 3, 2, 1], [3, 2, 1], True)]
)
def test_intervals_and_reversed_numbers_export_and_print_as_they_apply(column):
    table = pd.DataFrame({"x": column})
    rule = pyitr.search_rules(table, [[1, 0], [1, 0], [0, 1], [0, 1]]).rule
    assert table.query(rule.to_query()).index.tolist() == [2, 3]
    assert "> 3" not in str(rule)
