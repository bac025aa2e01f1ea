"""What every kind of result must do."""

import dataclasses
import io
import json

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import pyitr
from pyitr._output.exports import to_json
from pyitr._output.loading import from_text, to_text
from tests.kinds import AWKWARD, KINDS, SAVED, analysis

pytestmark = pytest.mark.parametrize("kind", KINDS)


def test_a_loaded_result_says_shows_and_predicts_the_same(kind, tmp_path):
    data, result = analysis(kind, AWKWARD)
    result.save(tmp_path / "result.json")
    loaded = pyitr.load(tmp_path / "result.json")
    assert type(loaded) is type(result)
    assert repr(loaded) == result.summary()
    assert loaded.predict(data).equals(result.predict(data))
    assert repr(loaded._charts()) == repr(result._charts())
    assert to_text(loaded) == to_text(result)


def test_a_file_saved_by_an_earlier_release_still_predicts_the_same(kind):
    loaded = pyitr.load(SAVED / f"{kind}.json")
    predicted = loaded.predict(pd.read_csv(SAVED / f"{kind}.patients.csv"))
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(predicted.to_csv(index=False))),
        pd.read_csv(SAVED / f"{kind}.predictions.csv"),
        rtol=1e-9,
    )
    assert f"{loaded.n:,} analysed" in loaded.summary()
    assert loaded._charts()


def test_nothing_saved_has_an_entry_per_patient(kind):
    data, result = analysis(kind, AWKWARD)
    lengths = set()
    json.loads(
        to_text(result),
        object_hook=lambda node: lengths.update(len(v) for v in node.values() if type(v) is list),
    )
    assert not lengths & {len(data), result.n}
    loaded = from_text(to_text(result))
    for field in dataclasses.fields(loaded):
        assert not field.metadata.get("per_patient") or getattr(loaded, field.name) is None


def test_predictions_go_by_column_name_and_keep_the_index(kind):
    data, result = analysis(kind, AWKWARD)
    shuffled = data.sample(frac=1, random_state=0).iloc[:, ::-1]
    found, expected = result.predict(shuffled), result.predict(data).loc[shuffled.index]
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected), rtol=1e-12)


def test_it_is_immutable(kind):
    result = analysis(kind, AWKWARD)[1]
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.n = 0


def test_the_verdict_comes_first_and_names_stay_text(kind, tmp_path):
    result = analysis(kind, AWKWARD)[1]
    verdict = json.loads(to_json(result))["verdict"]
    assert " ".join(result.summary().split()).startswith(verdict)
    result.report(tmp_path / "report.html")
    page = BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser")
    assert page.p.text == verdict
    assert AWKWARD in page.text
    assert not page("img")
    assert len(result.plot(tmp_path / "plot.svg").axes) == len(page("svg")) > 0
