"""A file's columns come out as they were entered, and ADaM files join and filter."""

import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from openpyxl.chart import BarChart

import pyitr
from pyitr import InputError, read_trial
from pyitr._data.patients import read_patients
from pyitr._data.roles import OutcomeRoles, Roles
from pyitr._io.typed_files import _untruncated


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "trial.csv").write_bytes(content.encode() if type(content) is str else content)
        return read_trial(tmp_path / "trial.csv", **options)

    return read


def test_single_dashes_are_a_patient_among_signs_and_a_line_elsewhere(read):
    assert read("ER,PR\n-,-\n+,-\n-,-\n-,+\n")["ER"].tolist() == ["-", "+", "-", "-"]
    assert read("-,-\narm,age\n-,-\nA,50\nB,60\n").values.tolist() == [["A", 50], ["B", 60]]


@pytest.mark.parametrize("total", ["Total (n=4)", "TOTAL:", "N = 4", "Mean (SD)", "All patients"])
@pytest.mark.parametrize("after", [0, 9])
def test_a_row_of_totals_is_refused_wherever_it_stands(read, total, after):
    rows = [f"{at},1" for at in range(4 + after)]
    with pytest.raises(InputError, match="not a patient"):
        read("\n".join(["id,y", *rows[:4], f"{total},4", *rows[4:]]))


def test_a_level_may_begin_with_total(read):
    assert len(read("surgery,y\nPartial,1\nPartial,1\nTotal knee,2\n")) == 3


def test_a_stated_encoding_is_used_or_refused(read):
    with pytest.raises(InputError, match=r"Line 2 is not valid.*cp932"):
        read("群,値\n髙①,1\n".encode("cp932"), encoding="shift_jis")
    assert list(read("é,x\n1,2\n".encode("utf-8-sig"), encoding="utf-8")) == ["é", "x"]


def test_ticked_boxes_do_not_make_thousands_of_another_column(read):
    ticks = 'drugs,gravity\n"1,2",1.010\n"1,10",1.025\n'
    with pytest.raises(InputError, match="decimal="):
        read(ticks)
    assert read(ticks, decimal=".").values.tolist() == [["1,2", 1.01], ["1,10", 1.025]]
    assert read(ticks.replace("1.010", "1.01"))["drugs"].tolist() == ["1,2", "1,10"]


def workbook(tmp_path, rows, change=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(tmp_path / "trial.xlsx")
    return read_trial(tmp_path / "trial.xlsx")


def test_typed_thousands_differ_from_a_workbooks_own_numbers(tmp_path):
    found = workbook(tmp_path, [["kg", "platelets", "ratio", "x"], ["70,5", "1.250", 1.125, 0.5]])
    assert found.values.tolist() == [[70.5, 1250, 1.125, 0.5]]


def test_charts_and_hidden_lists_are_no_tables(tmp_path):
    def add(book):
        book.create_chartsheet("Figure").add_chart(BarChart())
        lists = book.create_sheet("Lists")
        lists["A1"], lists["B2"], lists.sheet_state = "a", "b", "hidden"

    assert workbook(tmp_path, [["id", "y"], [1, 2]], add).shape == (1, 2)


@pytest.mark.parametrize("cell", ["J1048576", "XFD1048576", "XFD900"])
def test_a_stray_cell_is_refused_before_it_costs_memory(tmp_path, cell):
    with pytest.raises(InputError, match="stray cells"):
        workbook(tmp_path, [["id", "y"], [1, 2]], lambda book: book.active.__setitem__(cell, "x"))


def stata(tmp_path, values, labels):
    table = pd.DataFrame({"x": values})
    pyreadstat.write_dta(table, tmp_path / "a.dta", variable_value_labels={"x": labels})
    return read_trial(tmp_path / "a.dta")["x"]


@pytest.mark.parametrize(
    "labels",
    [
        [f"grade {at}" for at in range(11)],
        ["None", "Mild", "Moderate", "Severe"],
        ["White", "Black", "Asian"],
        ["No", "Yes", "Unknown", "Missing"],
    ],
)
def test_labelled_codes_are_categories_in_their_order_whatever_the_words(tmp_path, labels):
    found = stata(tmp_path, np.arange(len(labels))[::-1] * 1.0, dict(enumerate(labels)))
    assert found.dtype == pd.CategoricalDtype(labels)
    assert found.tolist() == labels[::-1]


def test_a_number_labelled_unknown_is_refused_until_it_is_declared(tmp_path):
    ages = np.append(np.arange(60.0, 99), [99, 99, 99])
    pd.DataFrame({"age": ages, "y": np.sin(ages), "arm": np.arange(42) % 2}).to_stata(
        tmp_path / "t.dta", write_index=False, value_labels={"age": {99: "Not known"}}
    )
    trial = pyitr.read_trial(tmp_path / "t.dta")
    roles = {"outcome": "y", "treatment": "arm", "better": "higher", "by": "age"}
    with pytest.raises(InputError, match=r"labelled 'Not known', for 3 .*na=\{'age': \[99\]\}"):
        pyitr.compare_subgroups(trial, **roles)
    assert pyitr.compare_subgroups(trial, **roles, na={"age": 99}).table["level"][3] == "(missing)"
    assert len(pyitr.compare_subgroups(trial, **roles, as_is="age").table) == 3


def test_statas_floats_and_integers_come_out_as_entered(tmp_path):
    table = pd.DataFrame({"hba1c": np.float32([7.3, 0.1]), "age": pd.array([50, None], "Int32")})
    table.to_stata(tmp_path / "a.dta", write_index=False, variable_labels={"age": "Age (years)"})
    found = read_trial(tmp_path / "a.dta")
    assert found["hba1c"].tolist() == [7.3, 0.1]
    assert found["age"].dtype == float
    assert found.attrs["labels"] == {"age": "Age (years)"}


@pytest.mark.parametrize("width", [4, 5, 6, 7])
def test_sas_numbers_of_short_length_come_out_as_entered(width):
    entered = np.array([7.3, 0.015, -123.45, 0, 1_000_001, np.nan])
    stored = (entered.view(np.int64) >> 8 * (8 - width) << 8 * (8 - width)).view(float)
    np.testing.assert_array_equal(_untruncated(stored, width), entered)


def test_one_impossible_date_costs_only_its_own_column(tmp_path):
    table = pd.DataFrame({"born": [1.36e10, 1.37e10], "seen": [1.36e10, 6.3e12]})
    formats = dict.fromkeys(table, "DATETIME20")
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_format=formats)
    assert [dtype.kind for dtype in read_trial(tmp_path / "a.sav").dtypes] == ["M", "f"]


def test_pythons_names_for_encodings_serve_for_sas_too(tmp_path):
    file = tmp_path / "a.xpt"
    pyreadstat.write_xport(pd.DataFrame({"U": ["Xg/L"]}), file, file_format_version=5)
    file.write_bytes(file.read_bytes().replace(b"Xg/L", b"\xb5g/L"))
    assert read_trial(file, encoding="latin-1")["U"][0] == "µg/L"


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_rds_keeps_what_r_holds(tmp_path):
    script = r"""
        coded <- function(x, ...) structure(x, ..., class = c("haven_labelled", "vctrs_vctr"))
        d <- data.frame(arm = as.character(c(1, NA, 1e5)), count = as.character(c(1e5L, NA, 2L)),
                        at = as.POSIXct("2020-01-01 12:00", tz = "UTC") + c(0, NA, 1),
                        day = as.Date(c("9999-12-31", NA, NA)), never = as.Date(NA),
                        level = addNA(factor(c("a", NA, "b"))), text = c(" a", "", "NA"))
        d$big <- structure(c(5e-324, -0, 1e-323), class = "integer64")
        d$age <- coded(c(50, 999, -9), na_values = 999, na_range = c(-9, -1), label = "Age")
        d$sex <- coded(c("M", NA, "F"), labels = c(Male = "M", Female = "F"))
        d$scaled <- scale(c(1, NA, 3), scale = FALSE)
        d$os <- structure(cbind(time = c(5, NA, 7), status = c(1, NA, 0)), class = "Surv")
        d$notes <- list(1, "a", NULL)
        saveRDS(d, "trial.rds")
    """
    subprocess.run(["Rscript", "-"], input=script, text=True, cwd=tmp_path, check=True)
    found = read_trial(tmp_path / "trial.rds").drop(columns="notes")
    assert found.iloc[1].isna().all()
    assert {name: column.dropna().tolist() for name, column in found.items()} == {
        "arm": ["1", "1e+05"],
        "count": ["100000", "2"],
        "at": [pd.Timestamp("2020-01-01 12:00"), pd.Timestamp("2020-01-01 12:00:01")],
        "day": [pd.Timestamp("9999-12-31")],
        "never": [],
        "level": ["a", "b"],
        "text": ["a", "NA"],
        "big": [1, 2],
        "age": [50],
        "sex": ["Male", "Female"],
        "scaled": [-1, 1],
        "os.time": [5, 7],
        "os.status": [1, 0],
    }
    assert found.attrs["labels"] == {"age": "Age"}


ADSL = pd.DataFrame(
    {
        "USUBJID": list("abcdef"),
        "TRT01P": ["Placebo", "Low", "High"] * 2,
        "AGE": [50, 60, 70, 80, np.nan, 999],
        "STAGE": ["II", "I", "X", "I", "Unknown", "IV"],
    }
)
ADTTE = pd.concat(
    ADSL[["USUBJID", "AGE"]][::-1].assign(
        PARAMCD=code, PARAM=name, AVAL=days + np.arange(6.0), CNSR=0
    )
    for code, name, days in [("OS", "Overall survival", 20), ("PFS", "Progression", 10)]
)


@pytest.fixture
def adam(tmp_path):
    def adam(first=ADTTE, second=ADSL, **options):
        pyreadstat.write_xport(first, tmp_path / "adtte.xpt", file_format_version=5)
        labels = {"TRT01P": "Planned Treatment"}
        pyreadstat.write_xport(second, tmp_path / "adsl.xpt", column_labels=labels)
        return read_trial(tmp_path / "adtte.xpt", join=tmp_path / "adsl.xpt", **options)

    return adam


def test_a_parameter_and_two_arms_reach_the_analysis_with_their_names(adam):
    trial = adam(where=['PARAMCD == "OS"', "TRT01P != Low"])
    assert trial[["USUBJID", "TRT01P", "AVAL"]].values.tolist() == [
        ["f", "High", 20],
        ["d", "Placebo", 22],
        ["c", "High", 23],
        ["a", "Placebo", 25],
    ]
    roles = Roles(outcome=OutcomeRoles("AVAL", censored="CNSR"), treatment="TRT01P", control="High")
    naming = read_patients(trial, roles).naming
    assert (naming("AVAL"), naming("TRT01P")) == ("Overall survival", "Planned Treatment")
    assert naming.source == (
        'adtte.xpt joined to adsl.xpt, where PARAMCD == "OS" and TRT01P != Low '
        "(4 of 12 rows; 8 left out)"
    )
    assert read_patients(trial.head(3), roles).naming.source.endswith("then changed to 3 rows")


def test_rows_lost_to_a_missing_value_are_counted(adam):
    assert "6 left out, 4 of them with a missing" in adam(where="AGE > 50", na=999).attrs["source"]
    assert len(adam(where="AGE is missing", na={"AGE": "999"})) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"second": ADSL[1:]}, r"lacks 1 patient\(s\) \('a'\)"),
        ({"first": ADTTE[ADTTE.USUBJID != "a"]}, r"no row for 1 patient\(s\) \('a'\)"),
        ({"second": pd.concat([ADSL, ADSL[:1]])}, "would repeat"),
        ({"second": ADSL.replace({"AGE": {50: 51}})}, "'AGE' is in both files, and differs"),
        ({"second": ADSL[["TRT01P"]]}, "share no column"),
        ({"where": "PARAMCD == XX"}, "'XX' does not occur"),
        ({"where": "trt01p == Low"}, "Did you mean 'TRT01P'"),
        ({"where": "AGE < 0"}, "no row meets"),
        ({"where": "AGE > 1 or AGE < 0"}, "where: expected 'and'"),
        ({"where": "__import__('os')"}, "where: expected"),
        ({"ordered": "STAGE"}, "order is not known"),
        ({"ordered": {"STAGE": ["I", "II"]}}, "also has 'IV', 'Unknown', 'X'"),
        ({"na": {"BMI": 9}}, "no column 'BMI'"),
    ],
)
def test_refusals(adam, options, message):
    with pytest.raises(InputError, match=message):
        adam(**options)


def test_those_outside_the_stated_population_may_be_in_one_file_only(adam):
    assert len(adam(first=ADTTE[ADTTE.USUBJID != "c"], where="STAGE != X")) == 10
    assert len(adam(second=ADSL[1:], where="AGE > 50")) == 8


def test_a_patient_may_have_no_adverse_event(adam):
    events = adam(first=pd.DataFrame({"USUBJID": list("aab"), "AEDECOD": list("xyx")}))
    assert events["TRT01P"].tolist() == ["Placebo", "Placebo", "Low"]
    assert events.attrs["source"].endswith("4 patient(s) have no row")


def test_subject_numbers_join_within_their_site_and_across_formats(tmp_path):
    (tmp_path / "a.csv").write_text("site,id,y\n1,001,5\n2,001,6\n")
    pd.DataFrame({"id": [1, 1], "site": [2, 1], "age": [60, 50]}).to_parquet(tmp_path / "b.pq")
    assert read_trial(tmp_path / "a.csv", join=tmp_path / "b.pq")["age"].tolist() == [50, 60]


def test_stated_orders_serve_the_filter_and_the_search(adam):
    order = {"STAGE": ["I", "II", "III", "IV"]}
    trial = adam(
        where="PARAMCD == OS and STAGE >= II", ordered=[order, "AVAL"], na=["X", "Unknown"]
    )
    assert trial["STAGE"].tolist() == ["IV", "II"]
    assert trial["AVAL"].cat.ordered
    rule = pyitr.search_rules(trial[["STAGE"]], [[0, 1], [1, 0]]).rule
    assert str(rule) == 'if STAGE > "II" then 1 else 0'
