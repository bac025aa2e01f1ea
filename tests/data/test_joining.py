"""Each patient gets their own columns, or the join is refused."""

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr import InputError

NAMES = [f"P{at:02}" for at in range(40)]
FIRST = pd.DataFrame({"who": NAMES, "y": np.arange(40) / 7})
SECOND = pd.DataFrame({"who": NAMES, "age": np.arange(40) + 30}).sample(frac=1, random_state=0)
DAYS = pd.Series(pd.date_range("2014-01-02", periods=40, freq="17D"))


@pytest.fixture
def join(tmp_path):
    def join(first, second, counter=None, **options):
        for name, table in (("a.csv", first), ("b.csv", second)):
            table = table.set_axis(range(1, len(table) + 1))
            table.to_csv(tmp_path / name, index=counter is not None, index_label=counter)
        return pyitr.read_trial(tmp_path / "a.csv", join=tmp_path / "b.csv", **options)

    return join


def named(table, name):
    return table.rename(columns={"who": name})


@pytest.mark.parametrize("counter", [None, "", "Obs", "X"])
@pytest.mark.parametrize(
    ("first", "second", "id"),
    [("USUBJID", "usubjid", None), ("Patient ID", "patient_id", None), ("Code", "CODE", "code")],
)
def test_an_identifier_in_any_letter_case(join, counter, first, second, id):
    joined = join(named(FIRST, first), named(SECOND, second), counter, id=id)
    assert joined["age"].tolist() == list(range(30, 70))
    assert second not in joined


@pytest.mark.parametrize("counter", [None, "", "Obs", "id"])
def test_row_numbers_are_no_identifier(join, counter):
    with pytest.raises(InputError, match="name it in id="):
        join(named(FIRST, "USUBJID"), named(SECOND, "SUBJID"), counter)


def test_numbers_that_the_user_names_are_one(join):
    assert len(join(named(FIRST, "USUBJID"), named(SECOND, "SUBJID"), "Obs", id="obs")) == 40


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((FIRST.y + 20).map("{:.15g}".format), FIRST.y + 20),
        ((FIRST.y + 20).astype(np.float32).astype(float), FIRST.y + 20),
        (DAYS.dt.strftime("%d%b%Y").str.upper(), DAYS),
        (DAYS.dt.strftime("%d%b%Y:%H:%M:%S"), DAYS.dt.strftime("%Y-%m-%dT%H:%M")),
        (DAYS.dt.strftime("%d/%m/%Y"), DAYS),
        (DAYS.dt.strftime("%m/%d/%Y"), DAYS.dt.strftime("%d.%m.%Y")),
        (DAYS.dt.strftime("%Y%m%d"), DAYS + pd.Timedelta(hours=9)),
        (DAYS, (DAYS - pd.Timestamp("1899-12-30")).dt.days),
        ((DAYS - pd.Timestamp("1960-01-01")).dt.days, DAYS),
    ],
)
def test_a_shared_column_may_be_written_another_way_but_must_agree(join, first, second):
    tables = (
        FIRST.assign(z=first.mask(first.index == 9)),
        SECOND.assign(z=second.mask(second.index == 9)),
    )
    assert len(join(*tables, id="who")) == 40
    second = second.mask(second.index == 3, second[4])
    with pytest.raises(InputError, match=r"differs for 1 patient\(s\) \('P03'\)"):
        join(FIRST.assign(z=first), SECOND.assign(z=second), id="who")


def test_a_file_without_rows_is_refused(join):
    with pytest.raises(InputError, match="second file has no rows"):
        join(FIRST, SECOND[:0], id="who")


def test_the_source_names_each_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        FIRST.to_excel(book, sheet_name="Results", index=False)
        SECOND.to_excel(book, sheet_name="Patients", index=False)
    path = tmp_path / "t.xlsx"
    trial = pyitr.read_trial(path, join=path, sheet=["Results", "Patients"], id="who")
    assert trial.attrs["source"] == "t.xlsx (Results) joined to t.xlsx (Patients) by who"
    FIRST.to_csv(tmp_path / "t.csv", index=False)
    assert pyitr.read_trial(tmp_path / "t.csv", join=path, sheet="Patients", id="who").age.equals(
        trial.age
    )


@pytest.mark.parametrize("columns", [["who"], ["who", "term"]])
@pytest.mark.parametrize("title", ["", "Adverse events\n"])
def test_text_beside_unnamed_row_numbers_has_a_header(tmp_path, columns, title):
    table = FIRST.assign(term="Rash")[columns]
    (tmp_path / "t.csv").write_text(title + table.to_csv())
    assert pyitr.read_trial(tmp_path / "t.csv")[columns].values.tolist() == table.values.tolist()


def test_a_patient_may_be_called_total(tmp_path):
    FIRST.replace("P39", "Total").to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="as_is='who'"):
        pyitr.read_trial(tmp_path / "t.csv")
    assert len(pyitr.read_trial(tmp_path / "t.csv", as_is="who")) == 40
