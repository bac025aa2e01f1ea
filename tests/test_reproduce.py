"""The command that redraws the papers, and the claims that docs/papers.md rests on."""

import numpy as np
import pytest
from joblib import parallel_config

import pyitr
from benchmarks import reproduce, search_paper
from benchmarks.search_paper import share
from benchmarks.simulation import simulate


@pytest.fixture(autouse=True)
def one_process():
    with parallel_config(n_jobs=1):
        yield


def test_the_quick_form_draws_every_figure_and_prints_every_table(tmp_path, capsys):
    reproduce.main(quick=True, folder=tmp_path)
    printed = capsys.readouterr().out
    drawn = {path.name: path.read_bytes()[:4] for path in tmp_path.iterdir()}
    assert drawn == {f"figure_{number}.png": b"\x89PNG" for number in range(3, 8)}
    for title in ("Table 1", "The 27 gaps", "Table 2", "# Paper 2", "# Paper 3", "# Paper 4"):
        assert title in printed
    assert "nan" not in printed


@pytest.mark.parametrize("runs", [0, 1, 37])
def test_simulate_runs_each_seed_once_and_in_order(runs):
    with parallel_config("threading", n_jobs=2):
        assert simulate(str, runs) == list(map(str, range(runs)))


def test_residuals_steady_the_search_and_raw_outcomes_fall_to_chance():
    assert share(search_paper.picks_x1, 20, True, runs=200) > 0.97
    assert share(search_paper.picks_x1, 20, False, runs=200) < 0.4


def test_the_first_row_of_table_1_is_the_papers():
    ours = [
        share(search_paper.picks_rule, 500, *column, runs=200)
        for column in search_paper.TABLE_1_COLUMNS
    ]
    # Three standard errors of a share near a half, at 200 runs.
    np.testing.assert_allclose(ours, search_paper.TABLE_1[500], atol=0.11)


def test_importance_picks_x4_and_x6():
    assert set(sum(simulate(search_paper.importance, 30)).nlargest(2).index) == {"x4", "x6"}


@pytest.mark.parametrize("seed", range(5))
def test_the_papers_steps_rank_rules_as_the_residual_estimator_does(seed):
    data = pyitr.simulate.randomized_trial(200, theta=0.2, seed=seed)
    search = {"depth": 2, "cuts": search_paper.CUTS, "top": 5}
    whole = pyitr.find_subgroup(
        data,
        outcome="outcome",
        treatment="treatment",
        covariates=["x1", "x2", "x3", "x4"],
        better="higher",
        propensity=0.5,
        estimator="residual",
        inside=1,
        min_share=0,
        min_per_arm=0,
        resamples=0,
        **search,
    )
    assert (
        whole.top["rule"].tolist()
        == search_paper.papers_search(data, **search).top["rule"].tolist()
    )
