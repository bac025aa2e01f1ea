"""`search_rules` as a user calls it."""

import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import pyitr
from benchmarks import peers, search_speed
from pyitr import InputError

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.random((200, 3)), columns=["a", "b", "c"])
SCORES = RNG.normal(size=(200, 2))


def test_a_planted_box_is_found_with_the_users_labels():
    inside = (X["a"] <= 0.4) & (X["c"] > 0.5)
    scores = pd.DataFrame({"old": 0.0, "new": np.where(inside, 1.0, -1.0), "worse": -2.0})
    result = pyitr.search_rules(X, scores, depth=3, cuts=[0.4, 0.5], importance=0.01)
    assert str(result.rule) == 'if a <= 0.4 and c > 0.5 then "new" else "old"'
    assert result.value == pytest.approx(inside.mean())
    assert result.top["size"].iloc[0] == inside.sum()
    assert set(result.importance.index[:2]) == {"a", "c"}


def test_cuts_by_column():
    result = pyitr.search_rules(X, SCORES, depth=1, cuts={"a": [0.25], "b": 1, "c": [7]}, top=99)
    cuts = {(it.covariate, it.value) for rule in result.top["rule"] for it in rule.conditions}
    assert len(cuts) == 2
    assert ("a", 0.25) in cuts
    assert (X["b"] <= dict(cuts)["b"]).sum() == 100
    assert "No cut splits the patients on 'c'" in result.summary()


def test_many_levels_are_tried_one_at_a_time_and_the_summary_says_so():
    table = pd.DataFrame({"site": np.arange(200) % 12})
    scores = np.column_stack([np.zeros(200), np.where(table["site"] == 7, -1, 1)])
    result = pyitr.search_rules(table, scores, nominal="site")
    assert str(result.rule) == "if site not in {7} then 1 else 0"
    assert "one level at a time" in result.summary()


def test_a_matrix_serves_for_covariates_and_for_prediction():
    result = pyitr.search_rules(X.to_numpy(), SCORES)
    assert result.value == pyitr.search_rules(X, SCORES).value
    assert SCORES[np.arange(200), result.predict(X.to_numpy())].mean() == pytest.approx(
        result.value
    )


def test_the_plain_scan_agrees():
    trial = peers.SimulatedTrial.draw(300, 6)
    found = pyitr.search_rules(trial.covariates, trial.scores, depth=3, inside=1)
    assert len(found.rule.conditions) == 3
    assert found.value == pytest.approx(peers.plain_scan(trial, 3, 2).value, rel=1e-12)


@pytest.mark.parametrize("depth", [2, 3])
def test_trees_equal_pystreeds(depth):
    trial = peers.SimulatedTrial.draw(300, 5)
    found = pyitr.search_rules(trial.covariates, trial.scores, depth=depth, shape="tree")
    assert found.value == pytest.approx(peers.pystreed_tree(trial, depth).value, rel=1e-12)


def test_the_speed_benchmark_runs(capsys):
    search_speed.main(quick=True)
    assert "| 300 x 8 |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scores": SCORES[:, :1]}, "2 to 20 arms"),
        ({"scores": SCORES[1:]}, "a row for each of the 200"),
        ({"scores": SCORES[:, 0]}, "two-dimensional"),
        ({"scores": np.where(SCORES > 2, np.nan, SCORES)}, "missing, infinite"),
        ({"scores": pd.DataFrame(SCORES)[::-1]}, "different row labels"),
        ({"X": X[[]]}, "covariates is empty"),
        ({"depth": 4}, "from 0 to 3"),
        ({"shape": "ball"}, "'box', 'tree'"),
        ({"shape": "tree", "max_share": 0.5}, "boxes only"),
        ({"inside": 5}, "Use one of 0, 1"),
        ({"cuts": {"z": 3}}, "'z' is not a numeric"),
        ({"cuts": "some"}, "Give finite cuts"),
        ({"min_share": 0.6}, "from 0 to 0.5"),
        ({"top": 0}, "top=0"),
        ({"threads": 0}, "threads=0"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        pyitr.search_rules(**{"X": X, "scores": SCORES, **changes})


def test_a_search_that_cannot_finish_is_refused_with_its_estimate():
    wide = np.random.default_rng(1).random((200, 3000))
    with pytest.raises(InputError, match=r"take about [\d,.]+ days.*smaller depth"):
        pyitr.search_rules(wide, SCORES, depth=3, cuts="all", threads=2)


@pytest.mark.parametrize("shape", ["box", "tree"])
def test_ctrl_c_stops_a_search_that_would_take_many_minutes(shape):
    program = (
        "import numpy as np, pyitr; r = np.random.default_rng(0).random\n"
        f"pyitr.search_rules(r((5000, 1500)), r((5000, 2)), depth=3, shape='{shape}', "
        "threads=2, progress=True)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE) as search:
        try:
            assert search.stderr.read(10).endswith(b"Searching")
            search.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in search.communicate(timeout=30)[1]
        finally:
            search.kill()
