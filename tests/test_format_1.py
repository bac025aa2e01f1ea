"""Files that the first release wrote. They stand for files that users keep: never rewrite them."""

import io
import json

import pandas as pd
import pytest

import pyitr
from pyitr._output.codec import encode
from pyitr._output.loading import from_text, to_text
from tests.kinds import SAVED

CONTENTS = {file.stem: json.loads(file.read_bytes()) for file in sorted(SAVED.glob("*.json"))}
FORMAT_1 = [name for name, content in CONTENTS.items() if content["format_version"] == 1]

pytestmark = pytest.mark.parametrize("name", FORMAT_1)


def decimals(node):
    if isinstance(node, dict):
        node = [part for key, part in node.items() if not key.startswith("_")]
    if isinstance(node, list):
        return {number for part in node for number in decimals(part)}
    return {node} if isinstance(node, float) else set()


def test_it_predicts_as_before_and_again_once_it_is_saved_anew(name):
    loaded = pyitr.load(SAVED / f"{name}.json")
    patients = pd.read_csv(SAVED / f"{name}.patients.csv")
    for result in (loaded, from_text(to_text(loaded))):
        pd.testing.assert_frame_equal(
            pd.read_csv(io.StringIO(result.predict(patients).to_csv(index=False))),
            pd.read_csv(SAVED / f"{name}.predictions.csv"),
            rtol=1e-9,
        )


def test_every_public_field_keeps_its_numbers(name):
    loaded = pyitr.load(SAVED / f"{name}.json")
    for field, before in CONTENTS[name]["result"]["fields"].items():
        if field[0] != "_":
            assert decimals(before) <= decimals(encode(getattr(loaded, field))), field


def test_it_summarises_and_draws(name, tmp_path):
    loaded = pyitr.load(SAVED / f"{name}.json")
    assert loaded.finding in ("supported", "varies", "none", "undetermined")
    assert " ".join(loaded.summary().split()).startswith(loaded.verdict)
    assert f"{loaded.n:,}" in loaded.summary()
    loaded.report(tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")
