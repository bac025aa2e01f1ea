import csv
import shutil
import subprocess

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines.datasets import load_gbsg2

from pyitr import InputError, read_trial
from pyitr._data.arms import read_arms
from pyitr._data.covariates import read_covariates

CLEAN = """id,arm,weight,prior,site,cnsr
1,Placebo,70.5,None,Zürich,0
2,Drug,,Chemo,Köln,1
3,Placebo,1082.25,None,Zürich,0
4,Drug,-0.125,,Köln,0
"""
EXPECTED = pd.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "arm": ["Placebo", "Drug"] * 2,
        "weight": [70.5, np.nan, 1082.25, -0.125],
        "prior": ["None", "Chemo", "None", np.nan],
        "site": ["Zürich", "Köln"] * 2,
        "cnsr": [0, 1, 0, 0],
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="trial.csv", **options):
        file = tmp_path / name
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_trial(file, **options)

    return read


def assert_expected(found, **options):
    pd.testing.assert_frame_equal(found, EXPECTED, check_exact=True, **options)


VARIANTS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("ü", "u\u0308", 1),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1082", "1.082"),
    "thousands commas": CLEAN.replace("1082.25", '"1,082.25"'),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "sep line": "sep=;\n" + GERMAN,
    "title": "Trial 7, final data\n\n" + CLEAN,
    "padded title": "Trial 7,,,,,\nExported:,2020,,,,\n,,,,,\n" + CLEAN,
    "group names": "Patient,Treatment,Baseline,,,Outcome\n" + CLEAN,
    "blank rows": CLEAN.replace("\n3", "\n\n  \n,,,,,\n3") + ",,,,,\n",
    "padded cells": CLEAN.replace(",", " , ").replace("Drug", '"Drug"'),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "dot": CLEAN.replace(",,", ",.,"),
    "footnote": CLEAN + "\nSource: the study database,,,,,\n",
    "underlined header": f"{HEADER}\n--,-,-,,-,-\n{BODY}",
    "repeated header": CLEAN.replace("\n3", f"\n{HEADER}\n3"),
    "all at once": ("Étude 7\n\n" + GERMAN.replace(";;", "; . ;"))
    .replace("\n", "\r\n")
    .encode("cp1252"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, variant):
    assert_expected(read(VARIANTS[variant]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        (BODY, "Line 1 looks like a patient"),
        (CLEAN[:-8], "Line 5 has 4 cell"),
        (CLEAN.replace("70.5", "70,5"), "Line 2 has 7 cell"),
        (CLEAN.replace(",1\n", ',"1\n'), "quote on line 3"),
        (CLEAN + "Total,,1152.625,,,1\n", "Line 6 is a 'Total' row"),
        ("id;cd4\n1;1,250\n2;980\n", "'1,250' in column 'cd4'.*decimal="),
        ("id;cd4\n1;1.250\n2;980\n", "'1.250' in column 'cd4'.*decimal="),
        (b"PK\x03\x04\x14\x00\x06", "not a text table"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_by_name(read, content, message):
    with pytest.raises(InputError, match=rf"trial\.csv.*{message}"):
        read(content)


def test_options_settle_what_the_file_does_not(read):
    assert read("id;cd4\n1;1,250\n", decimal=",")["cd4"][0] == 1.25
    assert read("id;cd4\n1;1,250\n", decimal=".")["cd4"][0] == 1250
    assert read("region,x\nNA,-99\nEU,1\n", na="-99").fillna(0).values.tolist() == [
        ["NA", 0],
        ["EU", 1],
    ]
    assert list(read("weeks\n4,8\n1,2\n", header=2)) == ["4", "8"]
    assert read("群,x\n薬,1\n".encode("cp932"), encoding="cp932")["群"][0] == "薬"
    for option in ({"sheet": "a"}, {"encoding": "x"}, {"decimal": ";"}, {"header": 0}):
        with pytest.raises(InputError, match=f"{next(iter(option))}="):
            read(CLEAN, **option)


def test_only_decimal_marks_show_how_to_read_another_column(read, tmp_path):
    assert read("id,kg\n101.001.002,70.125\n")["kg"][0] == 70.125
    assert read("bmi;cd4\n20,5;1.250\n")["cd4"][0] == 1250
    typed = pd.DataFrame({"bmi": ["20,5"], "kg": [70.125], "crp": ["1,250"]})
    typed.to_excel(tmp_path / "typed.xlsx", index=False)
    assert read_trial(tmp_path / "typed.xlsx").values.tolist() == [[20.5, 70.125, 1.25]]


def test_labels_that_look_like_something_else_are_kept(read):
    found = read(
        ",id,long,gene,er,surgery,flag,4\n"
        "1,007,1234567890123456789,null,+,Total,TRUE,1\n"
        "2,010,1234567890123456788,present,-,Total,FALSE,null\n"
    )
    assert found.drop(columns="4").to_dict("list") == {
        "column 1": [1, 2],
        "id": ["007", "010"],
        "long": ["1234567890123456789", "1234567890123456788"],
        "gene": ["null", "present"],
        "er": ["+", "-"],
        "surgery": ["Total", "Total"],
        "flag": [True, False],
    }
    assert found["4"].isna().tolist() == [False, True]


def test_a_patient_with_nothing_but_a_name_is_not_a_footnote(read):
    assert len(read("id,x\nPatient 1,2\nPatient 2,\n")) == 2


def test_two_spellings_of_an_arm_never_become_two_arms(read):
    with pytest.raises(InputError, match="both 'Placebo' and 'placebo'"):
        read_arms(read(CLEAN.replace("3,Placebo", "3,placebo ")), "arm", "Placebo")


def test_a_stray_word_among_decimal_commas_is_named_and_not_a_level(read):
    with pytest.raises(InputError, match="'<0,5'"):
        read_covariates(read("crp;bmi\n1,5;20,1\n2,5;21\n<0,5;22\n"), ["crp"])


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20),
    st.sampled_from(["a,b", 'say "x"', "two\nlines", "a;b", "=1+1"]),
    st.sampled_from(",;\t"),
)
def test_every_digit_and_every_quoted_label_survives(tmp_path_factory, values, label, separator):
    file = tmp_path_factory.getbasetemp() / "exact.csv"
    with file.open("w", newline="") as stream:
        rows = [["x", "label", "y"], *([value, label, 0.5] for value in values)]
        csv.writer(stream, delimiter=separator).writerows(rows)
    found = read_trial(file)
    assert found["x"].tolist() == values
    assert set(found["label"]) == {label}


def test_a_type_is_judged_on_every_row(read):
    found = read("x,y\n" + "1,1\n" * 30_000 + "2.5,high\n")
    assert found.iloc[-1].tolist() == [2.5, "high"]
    assert len(found) == 30_001


WRITERS = {
    "xlsx": lambda file: EXPECTED.to_excel(file, index=False, startrow=2, startcol=1),
    "parquet": lambda file: EXPECTED.set_index("id").to_parquet(file),
    "xpt": lambda file: pyreadstat.write_xport(EXPECTED, file, file_format_version=5),
    "dta": lambda file: EXPECTED.to_stata(file, write_index=False, version=118),
    "sav": lambda file: pyreadstat.write_sav(EXPECTED, file),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_other_formats_read_as_the_text_file_and_are_refused_when_cut(tmp_path, read, suffix):
    file = tmp_path / f"trial.{suffix}"
    WRITERS[suffix](file)
    assert_expected(read_trial(file), check_dtype=False)
    with pytest.raises(InputError, match=rf"cut\.{suffix}.*cannot be read"):
        read(file.read_bytes()[:-90], f"cut.{suffix}")


def test_value_labels_replace_codes_only_if_every_code_has_one(tmp_path):
    file = tmp_path / "trial.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"stage": [2, 1, np.nan], "pain": [0, 5, 10]}),
        file,
        variable_value_labels={"stage": {1: "low", 2: "high"}, "pain": {0: "none", 10: "worst"}},
        variable_measure={"stage": "ordinal"},
    )
    found = read_trial(file)
    assert found["stage"].dtype == pd.CategoricalDtype(["low", "high"], ordered=True)
    assert found["stage"].cat.codes.tolist() == [1, 0, -1]
    assert found["pain"].tolist() == [0, 5, 10]


def test_a_workbook_with_several_tables_asks_which(tmp_path):
    file = tmp_path / "trial.xlsx"
    with pd.ExcelWriter(file) as book:
        EXPECTED.head(2).to_excel(book, sheet_name="Interim", index=False)
        EXPECTED.to_excel(book, sheet_name="Final", index=False)
    with pytest.raises(InputError, match=r"'Interim', 'Final'.*sheet="):
        read_trial(file)
    with pytest.raises(InputError, match="no sheet 'Last'"):
        read_trial(file, sheet="Last")
    assert_expected(read_trial(file, sheet="Final"))


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_rds_as_r_writes_it(tmp_path):
    script = r"""
        d <- data.frame(n = c(1L, NA), text = c("Z\u00fcrich", NA), flag = c(NA, TRUE),
                        grade = ordered(c("low", NA), c("low", "high")),
                        day = as.Date(c("2020-01-31", NA)), row.names = c("a", "b"))
        d$arm <- structure(c(2, 1), labels = c(Placebo = 1, Drug = 2),
                           class = c("haven_labelled", "vctrs_vctr", "double"))
        class(d) <- c("tbl_df", "tbl", "data.frame")
        saveRDS(d, "trial.rds"); saveRDS(1:3, "vector.rds")
    """
    subprocess.run(["Rscript", "-"], input=script, text=True, cwd=tmp_path, check=True)
    found = read_trial(tmp_path / "trial.rds")
    assert found.iloc[0].drop("flag").tolist() == [
        *(1, "Zürich", "low", pd.Timestamp("2020-01-31"), "Drug")
    ]
    assert found.isna().sum().tolist() == [1, 1, 1, 1, 1, 0]
    assert found["grade"].cat.ordered
    with pytest.raises(InputError, match="no data frame"):
        read_trial(tmp_path / "vector.rds")


def test_the_example_is_the_trial_that_lifelines_ships():
    pd.testing.assert_frame_equal(read_trial("example:gbsg2"), load_gbsg2())
    with pytest.raises(InputError, match="example:gbsg2"):
        read_trial("example:other")


def test_an_unknown_extension_is_refused(read):
    with pytest.raises(InputError, match=r"trial\.docx.*\.xlsx"):
        read(CLEAN, "trial.docx")


def transport_bytes(tmp_path, version):
    """100 rows of 24 bytes: ten rows end with every third 80-byte record."""
    file = tmp_path / "whole.xpt"
    table = pd.DataFrame({name: [1.5] * 100 for name in "abc"})
    pyreadstat.write_xport(table, file, file_format_version=version)
    assert len(read_trial(file)) == 100
    return file.read_bytes()


@pytest.mark.parametrize(("version", "records"), [(5, 1), (5, 2), (5, 29), (8, 1), (8, 3), (8, 30)])
def test_a_transport_file_cut_at_the_end_of_a_record_is_refused(tmp_path, read, version, records):
    with pytest.raises(InputError, match="cut short"):
        read(transport_bytes(tmp_path, version)[: -80 * records], "cut.xpt")


def test_a_transport_file_of_two_data_sets_is_refused(tmp_path, read):
    whole = transport_bytes(tmp_path, 5)
    with pytest.raises(InputError, match="holds 2 data sets"):
        read(whole + whole[240:], "two.xpt")
