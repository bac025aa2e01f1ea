import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest

import pyitr
from pyitr._output.exports import to_csv
from pyitr.simulate.responders import lung_scans
from tests.kinds import AWKWARD, KINDS, analysis

RESPONDERS = (
    "responders train.csv --response response --positive CR,PR --covariates age smoking "
    "--sizes baseline,size_1,size_2 --trial trial --schemes kfold_5,stratified_kfold_3 --id patient"
)


@pytest.fixture(autouse=True)
def files(run):
    data = analysis("responders")[0]
    data[data["trial"] < 3].to_csv("train.csv", index=False, sep=";", decimal=",")
    data[data["trial"] == 3].to_csv("test.csv", index=False)


def test_a_command_gives_what_its_function_gives(run):
    result = analysis("responders")[1]
    printed = run(f"{RESPONDERS} --save score.json --report score.html --plot score.svg")
    assert printed == result.summary() + "\n" == run("show score.json")
    assert "<svg" in Path("score.html").read_text(encoding="utf-8")
    assert "<svg" in Path("score.svg").read_text(encoding="utf-8")

    shown = json.loads(run("show score.json --json"))
    assert (shown["cutoff"], shown["n"]) == (result.cutoff, result.n)
    assert [row["f1"] for row in shown["schemes"]] == result.schemes["f1"].tolist()

    printed = run("evaluate-responders score.json test.csv --time weeks --event died --landmark 24")
    assert printed == analysis("responder_evaluation")[1].summary() + "\n"


def test_beneficiaries_writes_each_patients_label(run):
    data, result = analysis("beneficiaries")
    data.to_csv("trial.csv", index=False)
    printed = run(
        "beneficiaries trial.csv --outcome abstinent --covariates age,drug,female --better higher "
        "--treatment arm --control CAU --relapse relapse --select --resamples 100 --id patient "
        "--labels labels.csv"
    )
    assert printed == result.summary() + "\n"
    written = pd.read_csv("labels.csv", index_col="patient").squeeze()
    assert written.to_dict() == dict(zip(data["patient"], result.labels, strict=True))


def test_harm(run):
    data, result = analysis("harm_additive")
    data.to_csv("trial.csv", index=False)
    printed = run(
        "harm trial.csv --outcome nephropathy --covariates ckd,diabetes --better lower "
        "--threshold 2 --scale odds_ratio --treatment medium --control IOCM --resamples 100 "
        "--interactions false --save harm.json"
    )
    assert printed == result.summary() + "\n"
    assert run("predict harm.json trial.csv --arm LOCM") == run("predict harm.json trial.csv")
    assert "'other' does not occur" in run("predict harm.json trial.csv --arm other", status=2)


def test_tumor_sizes(run):
    lung_scans().to_csv("scans.csv", index=False)
    printed = run(
        "tumor-sizes scans.csv --id patient --time week --size diameter --lesion lesion "
        "--visits 6,12"
    )
    expected = pyitr.tumor_sizes(
        lung_scans(), id="patient", time="week", size="diameter", lesion="lesion", visits=[6, 12]
    )
    assert printed == to_csv(expected)
    assert printed.startswith("patient,")


@pytest.mark.parametrize("kind", KINDS)
def test_predictions_match_and_no_cell_is_a_formula(run, kind):
    data, result = analysis(kind, AWKWARD)
    result.save("result.json")
    data.assign(**{"@who": [f"=HYPERLINK({i})" for i in range(len(data))]}).to_csv("new.csv")
    run("predict result.json new.csv --id @who --output predictions.csv")
    text = Path("predictions.csv").read_text(encoding="utf-8")
    rows = list(csv.reader(io.StringIO(text)))
    assert [row[0] for row in rows[:2]] == ["'@who", "'=HYPERLINK(0)"]
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row)
    expected = pd.DataFrame(result.predict(data)).to_csv(index=False)
    assert [[cell.removeprefix("'") for cell in row[1:]] for row in rows] == list(
        csv.reader(io.StringIO(expected))
    )


def test_only_formulas_are_changed_in_a_csv():
    table = pd.DataFrame({"text": ["-5", "-1+1", "+A", " =1", "a=b", None], "x": -0.5})
    assert to_csv(table).split(",-0.5\n") == ["text,x\n-5", "'-1+1", "'+A", "' =1", "a=b", "", ""]


def test_predictions_are_led_by_the_analysis_id_or_else_by_a_number(run):
    analysis("responders")[1].save("score.json")
    assert run("predict score.json test.csv").startswith("patient,probability,responder\n241,")
    pd.read_csv("test.csv").drop(columns="patient").to_csv("test.csv", index=False)
    assert run("predict score.json test.csv").startswith("row,probability,responder\n1,")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("subgroups train.csv", "invalid choice: 'subgroups'"),
        ("responders train.csv", "required: --response, --covariates"),
        (f"{RESPONDERS} --colour red", "--colour"),
        (RESPONDERS.replace("train", "absent"), "Cannot read 'absent.csv'"),
        (RESPONDERS.replace("age", "Age"), "no column 'Age'. Did you mean 'age'?"),
        (RESPONDERS.replace("age", "seed=1"), "no column 'seed=1'"),
        (RESPONDERS.replace("--positive CR,PR", ""), "count as 1 with --positive"),
        (f"{RESPONDERS} --seed one", "--seed 'one' is not valid"),
        (f"{RESPONDERS} --sheet 1", "--sheet does not apply"),
        (f"{RESPONDERS} --report absent/a.html", "no folder 'absent'"),
        (f"{RESPONDERS} --report ./train.csv", "also an input"),
        (f"{RESPONDERS} --report old.json", "also named by --report"),
        (f"{RESPONDERS} --plot a.doc", ".png"),
        ("show train.csv", "'train.csv' is damaged or is not a saved"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(run, command, message):
    Path("old.json").write_text("old")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert message in run(f"{command} --save old.json", status=2)
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_a_saved_result_of_the_wrong_kind_is_refused(run):
    analysis("beneficiaries")[1].save("other.json")
    command = "evaluate-responders other.json test.csv --time weeks --event died --landmark 24"
    assert "'other.json' is another kind of result" in run(command, status=2)
