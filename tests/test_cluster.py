"""On a local Dask cluster every result equals that of one process, even if a worker dies."""

import os
import signal
from functools import partial

import numpy as np
import pytest
from joblib import parallel_config

import pyitr
from benchmarks.simulation import simulate
from pyitr import simulate as trials
from pyitr._output.loading import to_text
from pyitr._run import Work

distributed = pytest.importorskip("distributed")

DIABETES = trials.diabetes_trial(400)
MARKERS = ["age", "bmi", "glucose", "insulin", "hba1c", "hdl", "waist"]
subgroup = partial(
    pyitr.find_subgroup,
    DIABETES.assign(age=DIABETES["age"].mask(DIABETES.index % 9 == 0)),
    outcome="outcome",
    treatment="treatment",
    covariates=MARKERS,
    better="lower",
)
ANALYSES = {
    # Whole-number scores tie often, so that the parts' winners must be merged in one order.
    "search with ties": partial(
        pyitr.search_rules,
        DIABETES[MARKERS],
        np.random.default_rng(0).integers(2, size=(len(DIABETES), 3)),
        depth=3,
        top=50,
        importance=0.01,
    ),
    "box with inference": partial(subgroup, depth=3),
    "auto depth": partial(subgroup, depth="auto", resamples=300),
    "tree with inference": partial(subgroup, shape="tree", resamples=300),
    "harm": partial(
        pyitr.find_harm,
        DIABETES.assign(rose=DIABETES["outcome"] > 0),
        outcome="rose",
        better="lower",
        covariates=["age", "insulin"],
        treatment="treatment",
        scale="odds_ratio",
        threshold=2,
        resamples=10_000,
    ),
    "beneficiaries": partial(
        pyitr.find_beneficiaries,
        trials.substance_use_trial(),
        outcome="abstinent",
        better="higher",
        covariates=trials.SUBSTANCE_USE_COVARIATES[:10],
        treatment="arm",
        control="CAU",
        relapse="relapse",
        select=True,
    ),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2}
    folder = str(tmp_path_factory.mktemp("dask"))
    with (
        distributed.LocalCluster(**options, threads_per_worker=1, local_directory=folder) as local,
        distributed.Client(local) as client,
    ):
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def on_cluster(client, call):
    client.wait_for_workers(2, timeout=120)
    with parallel_config("dask"):
        return call()


@pytest.mark.parametrize("name", ANALYSES)
def test_the_result_is_that_of_one_process(client, name):
    before = tasks_run(client)
    spread = on_cluster(client, ANALYSES[name])
    assert tasks_run(client) > before
    assert to_text(spread) == to_text(ANALYSES[name]())


def test_a_simulation_runs_on_the_clusters_workers(client):
    def where(seed):
        return seed, os.getpid(), Work.start(1, print).workers

    seeds, processes, inner = zip(*on_cluster(client, partial(simulate, where, 50)), strict=True)
    assert seeds == tuple(range(50))
    assert set(processes) <= set(client.run(os.getpid).values())
    assert set(inner) == {1}


@pytest.mark.parametrize("name", ["search with ties", "box with inference", "harm"])
def test_the_result_is_the_same_if_a_worker_is_killed_midway(client, name, tmp_path):
    marker = tmp_path / "killed"

    class DieOnce(distributed.WorkerPlugin):
        """The first worker to start a second task kills itself, with no clean-up."""

        started = 0

        def transition(self, key, start, finish, **details):
            self.started += finish == "executing"
            if self.started == 2:
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    client.wait_for_workers(2, timeout=120)
    workers = set(client.run(os.getpid).values())
    client.register_plugin(DieOnce(), name=name)
    spread = on_cluster(client, ANALYSES[name])
    client.wait_for_workers(2, timeout=120)
    assert len(workers - set(client.run(os.getpid).values())) == 1
    assert to_text(spread) == to_text(ANALYSES[name]())
