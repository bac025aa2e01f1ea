"""From tables laid out as ADaM's to the study report, on simulated data."""

import json
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest

import pyitr

TIME = (
    "adtte.csv --join adsl.csv --where 'PARAMCD == \"OS\"' 'AGE >= 45' --outcome AVAL "
    "--censored CNSR --better higher --treatment ARM --control Placebo"
)
ROLES = {"outcome": "AVAL", "censored": "CNSR", "better": "higher"}
ARMS = {"treatment": "ARM", "control": "Placebo"}
SCREEN = "screen adsl.csv adae.csv --id USUBJID --treatment ARM --control Placebo --term term"


@pytest.fixture(autouse=True)
def tables(run):
    names = {"patient": "USUBJID", "arm": "ARM", "sex": "SEX", "age": "AGE"}
    adsl, adae = (it.rename(columns=names) for it in pyitr.simulate.safety_database(400, terms=20))
    rng = np.random.default_rng(0)
    adtte = pd.concat(
        adsl[["USUBJID"]].assign(PARAMCD=code, PARAM=name, AVAL=rng.integers(1, 900, 400))
        for code, name in {"OS": "Overall Survival", "PFS": "Progression"}.items()
    )
    adtte["CNSR"] = rng.integers(2, size=800)
    for name, table in {"adsl": adsl, "adtte": adtte, "adae": adae}.items():
        table.to_csv(f"{name}.csv", index=False)
    return adsl, adae, adsl.merge(adtte).query("PARAMCD == 'OS' and AGE >= 45")


def test_a_word_report_names_the_endpoint_and_the_saved_result_gives_a_plan(run):
    run(
        f"subgroup {TIME} --covariates AGE,SEX --resamples 100 --labels AGE='Age, years' "
        "--report a.docx --title 'Study 1' --save a.json"
    )
    document = docx.Document("a.docx")
    text = " ".join(document.element.itertext())
    assert document.paragraphs[0].text == "Study 1"
    assert "Overall Survival" in text and "Age, years" in text
    expected = pyitr.plan_trial(pyitr.load("a.json"), power=0.8)
    assert run("plan a.json --power 0.8") == expected.summary() + "\n"


def test_a_forest_has_the_function_s_numbers_and_predicts_nothing(run, tables):
    by = ["SEX", {"AGE": [55, 70]}, "days > 100"]
    expected = pyitr.compare_subgroups(tables[2], **ROLES, **ARMS, by=by).table
    shown = json.loads(run(f"forest {TIME} --by SEX AGE=55,70 'days > 100' --save f.json --json"))
    assert [row["estimate"] for row in shown["table"]] == pytest.approx(list(expected["estimate"]))
    assert "no rule or score to apply" in run("predict f.json adsl.csv", status=2)
    assert "Name one from 'pyitr subgroup'" in run("plan f.json", status=2)


def test_each_table_of_a_screen_has_its_own_filter(run, tables):
    adsl, adae, _ = tables
    expected = pyitr.screen_harms(
        adsl, adae[adae["term"] != "Rash"], id="USUBJID", **ARMS, term="term", resamples=200
    )
    shown = json.loads(run(f"{SCREEN} --events-where 'term != \"Rash\"' --resamples 200 --json"))
    assert [row["events"] for row in shown["table"]] == expected.table["events"].tolist()
    assert json.loads(run(f"{SCREEN} --where 'AGE > 60' --json"))["n"] == (adsl["AGE"] > 60).sum()
    assert "--events-where: " in run(f"{SCREEN} --events-where 'AGE > 60'", status=2)


def test_a_joined_file_is_never_written_over_and_a_title_needs_a_report(run):
    before = Path("adsl.csv").read_bytes()
    assert "also an input" in run(f"forest {TIME} --by SEX --save adsl.csv", status=2)
    assert "give --report too" in run(f"forest {TIME} --by SEX --title A", status=2)
    assert Path("adsl.csv").read_bytes() == before
