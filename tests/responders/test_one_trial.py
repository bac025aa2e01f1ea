"""Evaluating a score on the patients that it was learned from."""

import io

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr._output.loading import from_text, to_text
from pyitr.simulate.responders import lung_trials
from tests.kinds import SAVED
from tests.responders.trials import DATA, TEST, TRAIN, segment

SURVIVAL = {"time": "weeks", "event": "died", "landmark": 24, "threads": 1}


@pytest.fixture(scope="module")
def score():
    return segment(trial="trial")


def test_noise_that_is_fitted_perfectly_is_shown_to_be_noise():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(200, 120))).add_prefix("x")
    names, good = list(data), rng.random(200) < 0.5
    data = data.assign(good=good, weeks=24 + rng.exponential(np.where(good, 60, 10)), died=1)
    noise = pyitr.segment_responders(
        data, response="good", covariates=names, schemes="kfold_3", resamples=0
    )
    assert ((noise.predict(data)["probability"] > 0.5) == good).mean() > 0.8
    checked = noise.evaluate(data, **SURVIVAL, adjust=[])
    assert checked.metrics["auc"].iloc[0] == pytest.approx(0.5, abs=0.12)
    assert checked.cox.at["standard", "p"] > 0.05
    assert checked.finding != "supported"


def test_the_order_of_rows_and_a_saved_copy_change_nothing(score):
    expected = score.evaluate(TRAIN, **SURVIVAL)
    shuffled = pd.read_csv(io.StringIO(TRAIN.sample(frac=1, random_state=0).to_csv(index=False)))
    found = from_text(to_text(score)).evaluate(shuffled, **SURVIVAL)
    assert "cross-fitted hazard ratio" in found.verdict
    assert found.cross_fitted == expected.cross_fitted == len(TRAIN)
    pd.testing.assert_frame_equal(found.cox, expected.cox)
    pd.testing.assert_frame_equal(found.metrics, expected.metrics)


@pytest.mark.parametrize(
    ("table", "seen"),
    [
        (TEST, 0),
        (TRAIN[::2], 90),
        (TRAIN[TRAIN["trial"] == 1].drop(columns=["trial", "patient"]), 90),
        (TRAIN[1:].astype({"age": "float32", "size_1": "float32"}), 179),
        (DATA, 180),
        (DATA[130:], 50),
    ],
    ids=["unseen", "half", "one trial", "single precision", "all and more", "some and more"],
)
def test_training_patients_are_recognised_in_any_table(score, table, seen):
    # New patients without a scan can share every value with a training patient.
    assert seen <= score.evaluate(table, **SURVIVAL).cross_fitted <= seen * 1.04


def test_where_records_repeat_an_identifier_tells_old_patients_from_new():
    coarse = segment(covariates=["sex", "smoking"], sizes=())
    renumbered = lung_trials(180, trials=1, seed=9)
    assert renumbered["patient"].equals(TRAIN["patient"])
    assert coarse.evaluate(renumbered, **SURVIVAL).cross_fitted == 0
    assert coarse.evaluate(TRAIN[40:], **SURVIVAL).cross_fitted == 140
    assert coarse.evaluate(TRAIN.drop(columns="patient"), **SURVIVAL).cross_fitted == 180


@pytest.mark.parametrize(
    ("table", "remedy"),
    [(TRAIN.drop(columns="response"), "Add the column 'response'"), (TRAIN[:15], "Pass all")],
)
def test_what_cannot_be_cross_fitted_is_refused(score, table, remedy):
    with pytest.raises(pyitr.InputError, match=f"was learned from.*{remedy}"):
        score.evaluate(table, **SURVIVAL)


def test_a_score_saved_in_format_1_knows_its_training_table():
    data = lung_trials()
    old = pyitr.load(SAVED / "responders.json")
    assert old.evaluate(data[data["trial"] < 3], **SURVIVAL).cross_fitted == old.n
    assert old.evaluate(data[data["trial"] == 3], **SURVIVAL).cross_fitted == 0


@pytest.mark.parametrize("table", [TRAIN[::2], DATA], ids=["half", "all and more"])
def test_a_saved_score_refuses_what_it_cannot_tell_apart(score, table):
    with pytest.raises(pyitr.InputError, match=r"learned from about.*Pass the whole table"):
        from_text(to_text(score)).evaluate(table, **SURVIVAL)


def test_a_saved_score_knows_its_table_although_some_rows_were_left_out():
    data = TRAIN.assign(
        trial=TRAIN["trial"].mask(TRAIN.index < 4),
        response=TRAIN["response"].mask(TRAIN.index > 170),
    )
    score = pyitr.segment_responders(
        data, response="response", positive=["CR", "PR"], covariates=["age"], trial="trial",
        sizes=["baseline", "size_1"], schemes="kfold_3", resamples=0,
    )  # fmt: skip
    assert from_text(to_text(score)).evaluate(data, **SURVIVAL).cross_fitted == score.n == 167
