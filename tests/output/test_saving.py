import json

import pytest

import pyitr
from pyitr._data.covariates import Covariate
from pyitr._output.loading import from_text, to_text
from pyitr._saved import envelope
from tests.kinds import SAVED

TEXT = (SAVED / "responders.json").read_text()


def with_checksum(content):
    return json.dumps(json.loads(TEXT) | {"result": content, "sha256": envelope._checksum(content)})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged.*not complete JSON"),
        (TEXT[: len(TEXT) // 2], "damaged.*not complete JSON"),
        ("[" * 100_000, "damaged"),
        (TEXT.replace('"cutoff": 0.', '"cutoff": 1.'), "damaged.*checksum"),
        (TEXT.replace('"format_version": 1', '"format_version": 99'), "newer pyitr.*Upgrade"),
        (TEXT.replace('"format_version": 1', '"format_version": "1"'), "damaged"),
        ('{"n": 1}', "not a saved pyitr result"),
        (with_checksum({"type": "pathlib.Path", "fields": {}}), "pyitr has no 'pathlib.path'"),
        (with_checksum({"type": "responders.ResponderResult", "fields": {}}), "cannot be rebuilt"),
        (envelope.dumps(Covariate("age", "numeric")), "holds no result"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_trusted_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "score.json").write_text(text)
    with pytest.raises(pyitr.InputError, match=rf"score\.json.*{message}"):
        pyitr.load(tmp_path / "score.json")


def test_a_file_survives_an_editor_that_changes_only_its_layout():
    edited = json.dumps(json.loads(TEXT), indent=2, sort_keys=True).replace("\n", "\r\n")
    assert to_text(from_text(edited.encode("utf-8-sig"))) == to_text(from_text(TEXT))


def test_a_loaded_result_reports_the_versions_that_ran_it(tmp_path):
    content = json.loads(TEXT)["result"]
    content["fields"]["_versions"]["items"] = ["pyitr 0.0.1"]
    from_text(with_checksum(content)).report(tmp_path / "report.html")
    assert "Software: pyitr 0.0.1." in (tmp_path / "report.html").read_text(encoding="utf-8")
