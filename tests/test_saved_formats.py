"""Files that each release wrote. They stand for files that users keep: never rewrite them."""

import io
import json
from dataclasses import fields

import pandas as pd
import pytest

import pyitr
from pyitr._output.loading import from_text, to_text
from pyitr._output.result import PER_PATIENT
from pyitr._saved.codec import encode
from pyitr._saved.schema import RECORDS, class_and_fields
from tests.kinds import SAVED

NAMES = [
    file.relative_to(SAVED).with_suffix("").as_posix() for file in sorted(SAVED.rglob("*.json"))
]
PREDICTING = [name for name in NAMES if (SAVED / f"{name}.patients.csv").exists()]


def decimals(node):
    if isinstance(node, dict):
        node = [part for key, part in node.items() if not key.startswith("_")]
    if isinstance(node, list):
        return {number for part in node for number in decimals(part)}
    return {node} if isinstance(node, float) else set()


@pytest.mark.parametrize("name", PREDICTING)
def test_it_predicts_as_before_and_again_once_it_is_saved_anew(name):
    loaded = pyitr.load(SAVED / f"{name}.json")
    patients = pd.read_csv(SAVED / f"{name}.patients.csv")
    for result in (loaded, from_text(to_text(loaded))):
        pd.testing.assert_frame_equal(
            pd.read_csv(io.StringIO(result.predict(patients).to_csv(index=False))),
            pd.read_csv(SAVED / f"{name}.predictions.csv"),
            rtol=1e-9,
        )


@pytest.mark.parametrize("name", NAMES)
def test_every_public_field_keeps_its_numbers(name):
    loaded = pyitr.load(SAVED / f"{name}.json")
    public = {it.name for it in fields(loaded) if it.name[0] != "_"}
    saved = json.loads((SAVED / f"{name}.json").read_bytes())
    for field, before in saved["result"]["fields"].items():
        if field in public or (field[0] != "_" and saved["format_version"] < 3):
            assert decimals(before) <= decimals(encode(getattr(loaded, field))), field


@pytest.mark.parametrize("name", NAMES)
def test_it_summarises_and_draws(name, tmp_path):
    loaded = pyitr.load(SAVED / f"{name}.json")
    assert loaded.finding in ("supported", "varies", "none", "undetermined")
    assert " ".join(loaded.summary().split()).startswith(loaded.verdict)
    assert len(loaded.table) > 0
    assert from_text(to_text(loaded)).summary() == loaded.summary()
    assert all(len(table) for table in loaded.figure_data().values())
    if "/" not in name:  # Drawing is slow, and starts from the same data in every format.
        assert f"{loaded.n:,}" in loaded.summary()
        loaded.report(tmp_path / "report.html")
        assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("record", RECORDS)
def test_the_schema_leaves_out_only_what_is_not_to_be_saved(record):
    cls, field_of = class_and_fields(record)
    kept = {it.name for it in fields(cls) if it.init and it.metadata != PER_PATIENT}
    # These follow from the patients, and only an analysis reads them.
    assert kept - set(field_of.values()) <= {"rank", "precedence"}
