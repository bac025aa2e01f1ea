"""A refusal's answer is typed in the shell just as it is printed."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr.cli import main

TABLE = pd.DataFrame(
    {
        "arm": np.arange(420) % 2,
        "x": np.resize(["A", "B", "B", "Not done, or lost", "A"], 420),
        "bor": np.resize(["PR", "PR", "SD", "PD", "Not evaluable", "SD", "PD"], 420),
        "ticked": np.resize(["x", None, None], 420),
    }
)


@pytest.mark.parametrize(
    ("words", "answer", "expected"),
    [
        ("--outcome bor --positive PR", 0, {"negative": ["SD", "PD", "Not evaluable"]}),
        ("--outcome bor --positive PR", 1, {"negative": ["SD", "PD"]}),
        ("--outcome ticked --positive x", 0, {"negative": ""}),
        ("--outcome bor --positive PR --as-is bor --by x", 0, {"na": {"x": "Not done, or lost"}}),
        ("--outcome bor --positive PR --as-is bor --by x", 1, {"as_is": ["bor", "x"]}),
    ],
)
def test_an_answer_as_it_is_printed(tmp_path, capsys, words, answer, expected):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    call = ["forest", str(tmp_path / "t.csv"), "--treatment", "arm", "--better", "higher"]
    call += [*words.split(), "--save", str(tmp_path / "r.json")]
    assert main(call) != 0
    offered = re.findall(r"(--(?:negative|na|as-is) .*?)\.(?: |$)", capsys.readouterr().err)
    assert main([*call, *shlex.split(offered[answer])]) == 0
    outcome, positive = words.split()[1:4:2]
    roles = {"outcome": outcome, "positive": positive, "treatment": "arm", "better": "higher"}
    roles |= {"by": "x", "as_is": "bor"} if "--by" in words else {}
    table = pyitr.compare_subgroups(TABLE, **roles | expected).table
    assert pyitr.load(tmp_path / "r.json").table.equals(table)
