"""ADaM's and SDTM's own variables mean what their standards say, from any file."""

import gzip
import json
import zlib

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr import InputError
from tests.data.test_across_functions import TRIAL, every_analysis, every_comparison, run, words
from tests.data.test_declared import assert_same_numbers

_rng = np.random.default_rng(0)
ADSL = pd.DataFrame(
    {
        "USUBJID": [f"S{at:03}" for at in range(120)],
        "TRT01P": ["Drug", "Placebo"] * 60,
        "SEX": _rng.choice(["F", "M"], 120),
        "SAFFL": ["Y"] * 110 + [None] * 10,
    }
)
LOST, NEVER_SEEN = ADSL.USUBJID[:30], ADSL.USUBJID[30:34]
ADQS = pd.DataFrame(
    [
        (who, arm, code, visit, "Y", at + 10.0 * len(code), _rng.normal(), _rng.choice(["Y", None]))
        for at, (who, arm) in enumerate(zip(ADSL.USUBJID, ADSL.TRT01P, strict=True))
        for code in ("ITCH", "SLEEP")
        for visit in ("Week 4", "Week 24")
        if who not in NEVER_SEEN.values and (visit == "Week 4" or who not in LOST.values)
    ],
    columns=["USUBJID", "TRTP", "PARAMCD", "AVISIT", "ANL01FL", "BASE", "CHG", "CRIT1FL"],
)
WEEK_24 = ["PARAMCD == SLEEP", 'AVISIT == "Week 24"', "ANL01FL == Y"]
FOREST = {"outcome": "CHG", "better": "lower", "treatment": "TRT01P", "control": "Placebo"}


@pytest.fixture
def read(tmp_path):
    def read(first, second=None, **options):
        paths = [tmp_path / name for name in ("first.csv", "second.csv")]
        for path, table in zip(paths, (first, second), strict=True):
            if table is not None:
                table.to_csv(path, index=False)
        return pyitr.read_trial(paths[0], join=None if second is None else paths[1], **options)

    return read


def flag(answers, no=None, yes="Y"):
    return pd.Series(np.where(answers, yes, no)).infer_objects()


@every_analysis
@pytest.mark.parametrize("blank", [None, "", " "])
def test_a_flag_of_y_or_blank_is_one_of_y_and_n(name, blank):
    def table(no):
        columns = {"RESPFL": TRIAL.y == "Yes", "PRIORFL": TRIAL.age > 60, "TRTFL": TRIAL.arm == 1}
        return TRIAL.assign(**{key: flag(it, no) for key, it in columns.items()})

    roles = {"by" if name == "compare_subgroups" else "covariates": ["sex", "PRIORFL"]}
    roles |= {"positive": None, "nominal": ()}
    is_single_arm = name == "segment_responders"
    roles |= (
        {"response": "RESPFL"} if is_single_arm else {"outcome": "RESPFL", "treatment": "TRTFL"}
    )
    found, expected = run(name, table(blank), **roles), run(name, table("N"), **roles)
    assert_same_numbers(found, expected)
    assert "a blank in the flag PRIORFL is N" in words(found)
    if hasattr(found, "predict"):
        younger = TRIAL.age <= 60
        alone = table(None)[younger].assign(PRIORFL=np.nan)
        assert found.predict(alone).equals(expected.predict(table("N")[younger]))


def test_a_blank_beside_y_and_n_is_missing_and_as_is_makes_any_blank_so():
    table = ADSL.assign(CHG=np.sin(ADSL.index), XFL=["Y", "N", None] * 40)
    for options in ({"by": "XFL"}, {"by": "SAFFL", "as_is": "SAFFL"}):
        levels = pyitr.compare_subgroups(table, **FOREST, **options).table.level
        assert levels.iloc[-1] == "(missing)"
    numeric = table.assign(SAFFN=flag(ADSL.SAFFL == "Y", np.nan, 1))
    assert pyitr.compare_subgroups(numeric, **FOREST, by="SAFFN").table.level[1:].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("where", "rows"),
    [('SAFFL != "Y"', 10), ('SAFFL == "N"', 10), ("SAFFL is missing", 10), ("SAFFL == Y", 110)],
)
def test_a_filter_on_a_flag(read, where, rows):
    assert len(read(ADSL, where=where)) == rows


@every_comparison
@pytest.mark.parametrize(
    ("variable", "code"),
    [("ACTARMCD", "NOTTRT"), ("ARMCD", "Scrnfail"), ("trt01a", "Not Assigned"), ("ARM", "UNPLAN")],
)
def test_the_codes_for_no_arm(name, variable, code):
    arms = TRIAL.arm.map({0: "P", 1: "D"}).mask(TRIAL.index < 20, code)
    found = run(name, TRIAL.assign(**{variable: arms}), treatment=variable, control="P")
    assert_same_numbers(found, run(name, TRIAL.assign(arm=arms)[20:], control="P"))
    assert found.excluded.n.tolist() == [20]
    assert f"{code} in {variable} is no arm" in words(found)


def test_patients_with_no_row_have_missing_outcomes(read):
    trial = read(ADQS, ADSL, where=["SAFFL == Y", *WEEK_24]).set_index("USUBJID", drop=False)
    assert sorted(trial.index) == ADSL.USUBJID[:110].tolist()
    assert sorted(trial.index[trial.CHG.isna()]) == [*LOST, *NEVER_SEEN]
    assert trial.BASE[LOST].tolist() == [at + 50.0 for at in range(30)]
    assert trial.TRTP[LOST].equals(trial.TRT01P[LOST].rename("TRTP"))
    assert "34 patient(s) have no such row" in trial.attrs["source"]
    for outcome in ("CHG", "CRIT1FL"):
        found = pyitr.compare_subgroups(trial, **FOREST | {"outcome": outcome})
        assert (found.n, found.table.n[0] + found.table.n_control[0]) == (110, 76)


@pytest.mark.parametrize(
    ("second", "options", "rows", "counted"),
    [
        (ADSL, {"absent": "drop"}, 86, "34 patient(s) have no row"),
        (None, {}, 116, "30 patient(s) have no such row"),
        (ADSL, {"where": "CHG is not missing"}, 86, "86 of"),
        (None, {"where": "TRTP == Drug"}, 58, "15 patient(s) have no such row"),
        (ADSL, {"where": "TRTP == Drug"}, 60, "17 patient(s) have no such row"),
        (ADSL, {"where": "BASE >= 70"}, 96, "10 patient(s) have no such row"),
        (None, {"where": "BASE < 100"}, 46, "30 patient(s) have no such row"),
        (ADSL, {"where": "TRT01P == Drug"}, 60, "17 patient(s) have no such row"),
    ],
)
def test_who_is_due_a_row(read, second, options, rows, counted):
    where = [*WEEK_24, *filter(None, [options.get("where")])]
    trial = read(ADQS, second, **options | {"where": where})
    assert len(trial) == rows
    assert counted in trial.attrs["source"]


def test_outside_adam_the_user_says_what_an_absent_patient_is(read):
    visits = ADQS[ADQS.PARAMCD == "ITCH"][["USUBJID", "AVISIT", "CHG"]]
    visits = visits.set_axis(["USUBJID", "when", "y"], axis=1)
    with pytest.raises(InputError, match=r"34 patient.*absent='keep'.*absent='drop'"):
        read(visits, ADSL, where='when == "Week 24"')
    assert read(visits, ADSL, where='when == "Week 24"', absent="keep").y.isna().sum() == 34
    assert len(read(visits, ADSL, where='when == "Week 24"', absent="drop")) == 86
    events = visits.assign(AEDECOD="Rash")
    assert len(read(events, ADSL, where='when == "Week 24"')) == 86


def test_companions_order_the_levels_and_the_arms_and_change_no_number(read):
    table = ADSL.assign(
        CHG=np.sin(ADSL.index),
        BMIBLGR1=["Lean", "Obese", "Heavy", "Lean", "Heavy"] * 24,
        TRT01P=["Placebo", "Low", "High"] * 40,
    )
    numbered = table.assign(
        BMIBLG1N=table.BMIBLGR1.map({"Lean": 1, "Heavy": 2, "Obese": 3}), TRT01PN=[0, 54, 81] * 40
    )
    found = pyitr.compare_subgroups(numbered, **FOREST, by="BMIBLGR1")
    assert found.table.level[2::2].tolist() == ["Lean", "Heavy", "Obese"]
    assert found.table.arm[:2].tolist() == ["Low", "High"]
    assert_same_numbers(found, pyitr.compare_subgroups(table, **FOREST, by="BMIBLGR1"))
    assert len(read(numbered, ordered="BMIBLGR1", where="BMIBLGR1 > Lean")) == 72
    ordered = read(numbered, ordered="BMIBLGR1").BMIBLGR1
    assert ordered.cat.categories.tolist() == ["Lean", "Heavy", "Obese"]


def test_the_unit_is_named_once_and_two_units_are_refused():
    table = ADSL.assign(CHG=np.sin(ADSL.index), AVALU="kg")
    for parameter in ("Weight", "Weight (kg)"):
        found = pyitr.compare_subgroups(table.assign(PARAM=parameter), **FOREST)
        assert "Change from baseline in Weight (kg), a measurement" in words(found)
    mixed = table.assign(AVALU=["kg", "kg", "lb"] * 40)
    with pytest.raises(InputError, match="several units"):
        pyitr.compare_subgroups(mixed, **FOREST)
    assert pyitr.compare_subgroups(mixed, **FOREST, as_is="CHG").n == 120


COLUMNS = [
    {"name": "USUBJID", "label": "Subject", "dataType": "string"},
    {"name": "AGE", "label": "Age", "dataType": "integer"},
    {"name": "BMI", "label": "", "dataType": "decimal", "targetDataType": "decimal"},
    {"name": "TRTSDT", "label": "Start", "dataType": "date", "targetDataType": "integer"},
    {"name": "BRTHDTC", "label": "Birth", "dataType": "date"},
]
ROWS = [["007", 63, "30.8983333232059", "2014-01-02", "1950"], ["Zü", 70, None, None, ""]]
HEAD = {"datasetJSONVersion": "1.1.0", "records": 2, "columns": COLUMNS}
LINES = "\n".join(map(json.dumps, [HEAD, *ROWS])).encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(HEAD | {"rows": ROWS}).encode()),
        ("a.ndjson", LINES + b"\r\n"),
        ("a.dsjc", zlib.compress(LINES)),
        ("b.dsjc", gzip.compress(LINES, mtime=0)),
    ],
    ids=["json", "ndjson", "zlib", "gzip"],
)
def test_dataset_json(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    table = pyitr.read_trial(tmp_path / name)
    assert table.iloc[0].tolist() == [
        "007",
        63,
        30.8983333232059,
        pd.Timestamp("2014-01-02"),
        "1950",
    ]
    assert table.iloc[1].isna().tolist() == [False, False, True, True, True]
    assert table.attrs["labels"]["TRTSDT"] == "Start"


def test_dataset_json_of_version_1_0(tmp_path):
    items = [{"name": "ITEMGROUPDATASEQ", "type": "integer"}, {"name": "AGE", "type": "float"}]
    group = {"records": 2, "items": items, "itemData": [[1, 63.5], [2, 70]]}
    content = {"datasetJSONVersion": "1.0.0", "clinicalData": {"itemGroupData": {"IG.DM": group}}}
    (tmp_path / "dm.json").write_text(json.dumps(content))
    assert pyitr.read_trial(tmp_path / "dm.json").to_dict("list") == {"AGE": [63.5, 70]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEAD | {"rows": ROWS[:1]}, "1 of its 2 rows"),
        (HEAD | {"rows": [ROWS[0], ROWS[1][:3]]}, "row 2 does not have 5 values"),
        ([{"AGE": 63}], "not CDISC's Dataset-JSON"),
    ],
)
def test_damaged_or_other_json_is_refused(tmp_path, content, message):
    (tmp_path / "a.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        pyitr.read_trial(tmp_path / "a.json")
