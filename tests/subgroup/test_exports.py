"""An exported rule picks the same patients however their numbers are stored."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr import Rule

X = pd.Series([0.1, 0.2, 0.3, 0.7, 7, 12, 60, 100, np.nan])
STORED = {
    "double": X,
    "single": X.astype("float32"),
    "widened": X.astype("float32").astype(float),
    "nullable": X.astype("Float32"),
    "text": X.map("{:g}".format).replace("nan", ""),
    "padded": X.map("{:06.2f}".format, na_action="ignore"),
    "category": X.astype("category"),
}
RULES = {
    **{
        f"x {op} {cut}": X.index[X.map(lambda x, it=f"{op} {cut}": x == x and pd.eval(f"{x} {it}"))]
        for op in ("<=", "<", ">", ">=")
        for cut in (0.2, 0.7, 60)
    },
    "x in {7, 0.2}": [1, 4],
    'x == "007"': [4],
    "x != 12": [0, 1, 2, 3, 4, 6, 7],
    "x is missing": [8],
    "x != 12 (missing if 100)": [0, 1, 2, 3, 4, 6],
    "x is missing (missing if 7)": [4, 8],
}


def by_sql(table, text):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("t", database)
        return [row for (row,) in database.execute(f'SELECT "index" FROM t WHERE {text}')]


def assert_picks(rule, table, expected):
    assert table.index[rule.contains(table)].tolist() == expected
    assert table.query(rule.to_query()).index.tolist() == expected
    assert by_sql(table, rule.to_sql()) == expected
    assert len(by_sql(table, f"NOT ({rule.to_sql()})")) == len(table) - len(expected)


@pytest.mark.parametrize("storage", STORED)
def test_a_parsed_rule(storage):
    for text, expected in RULES.items():
        assert_picks(Rule.parse(text), STORED[storage].to_frame("x"), list(expected))


@pytest.mark.parametrize("learned", ["double", "widened", "text"])
@pytest.mark.parametrize("storage", STORED)
def test_a_rule_that_was_found(learned, storage):
    scores = np.column_stack([np.zeros(8), np.where(X[:8] <= 0.2, 1, -1)])
    rule = pyitr.search_rules(STORED[learned][:8].to_frame("x"), scores, inside=1).rule
    assert_picks(rule, STORED[storage].to_frame("x"), [0, 1])


@pytest.mark.skipif(shutil.which("Rscript") is None, reason="needs R")
def test_in_r(tmp_path):
    widened = ", ".join(map(repr, STORED["widened"][:8]))
    padded = ", ".join(map(repr, STORED["padded"][:8]))
    columns = [f"c({widened}, NA)", f"c({padded}, '')", f"factor(c({padded}, NA))"]
    lines = [
        f'cat(which(with(list(x = {it}), {Rule.parse(text).to_r()})) - 1, "\\n")'
        for it in columns
        for text in RULES
    ]
    (tmp_path / "t.R").write_text("\n".join(lines))
    printed = subprocess.check_output(["Rscript", tmp_path / "t.R"], text=True).splitlines()
    assert [list(map(int, it.split())) for it in printed] == 3 * list(map(list, RULES.values()))


def test_codes_beside_text_and_truth_values():
    assert_picks(
        Rule.parse("x in {0, 1}"), pd.DataFrame({"x": ["1", "1A", "0", "N.A.", None]}), [0, 2]
    )
    assert_picks(Rule.parse("x == 1"), pd.DataFrame({"x": [True, False]}), [0])
    assert_picks(Rule.parse("x == True"), pd.DataFrame({"x": ["TRUE", "FALSE"]}), [0])
    assert_picks(Rule.parse('x == "1.10"'), pd.DataFrame({"x": ["1.1", "1.10"]}), [1])
    assert_picks(Rule.parse("x > 0"), pd.DataFrame({"x": [True, False]}), [0])


@pytest.mark.parametrize(
    ("text", "expected"), [("XFL != Y", [1, 2]), ("XFL == N", [1, 2]), ("XFL == Y", [0])]
)
def test_a_blank_flag_is_no(text, expected):
    assert_picks(Rule.parse(text), pd.DataFrame({"XFL": ["Y", None, ""]}), expected)


def test_what_was_declared_missing_is_so_in_an_export():
    table = pd.DataFrame({"x": [1.0, 2, 3, 4, 999]})
    scores = np.column_stack([np.zeros(5), [-1, -1, 1, 1, -1]])
    assert_picks(pyitr.search_rules(table, scores, inside=1, na={"x": 999}).rule, table, [2, 3])
