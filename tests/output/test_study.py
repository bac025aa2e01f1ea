import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr._data.naming import Naming
from pyitr._data.patients import read_patients
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles
from pyitr._output.study import MOST_BASELINE_COVARIATES, Study, opening_sections
from pyitr._saved.codec import decode, encode


def opening(data, **roles):
    patients = read_patients(data, Roles(**roles))
    study = Study.of(patients)
    sections = opening_sections(study, patients.n, patients.exclusions.table(), ("Own words.",))
    return study, " ".join(b for it in sections for b in it.blocks if isinstance(b, str))


@pytest.fixture(scope="module")
def trial():
    data = pyitr.read_trial("example:gbsg2")
    return data.assign(
        age=data.age.mask(data.index < 7),
        large=(data.tsize > 30).astype(int),
        horTh=data.horTh.mask(data.index == 100),
    )


def test_the_baseline_table_equals_pandas(trial):
    roles = {"covariates": ["age", "large", "tgrade"], "labels": {"age": "Age", "horTh": "Tam"}}
    study, _ = opening(trial, treatment="horTh", control="no", **roles)
    table = study.baseline_table()
    treated = trial[trial.horTh == "yes"]

    def share(mask):
        return f"{mask.sum()} ({mask.mean():.1%})"

    assert table.Level.tolist() == ["Mean (SD)", "Missing", "0", "1", "I", "II", "III"]
    assert table.Characteristic[0] == "Age"
    assert table[f"Tam (N = {len(treated)})"].tolist() == [
        f"{treated.age.mean():.1f} ({treated.age.std():.1f})",
        share(treated.age.isna()),
        share(treated.large == 0),
        share(treated.large == 1),
        *(share(treated.tgrade == grade) for grade in ("I", "II", "III")),
    ]
    assert decode(encode(study)) == study


def test_the_opening_names_the_endpoint_the_design_and_what_is_missing(trial):
    _, words = opening(
        trial,
        outcome=OutcomeRoles("time", event="cens"),
        treatment="horTh",
        control="no",
        covariates=["age", "tsize"],
        design=DesignRoles(strata=["menostat", "tgrade"]),
        labels={"time": "Days to recurrence"},
    )
    events = trial.cens[trial.horTh.notna()].sum()
    assert words.startswith("685 analysed, 1 left out.")
    assert "Endpoint: Days to recurrence" in words
    assert f"{events} of 685 patients had the event" in words
    assert "(6 strata)" in words
    assert "Missing values: Age (years) 7. Own words." in words


def test_hundreds_of_covariates_are_capped_but_every_gap_is_counted():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 300))).add_prefix("x")
    data.iloc[0] = np.nan
    study, words = opening(data, covariates=list(data))
    assert (study.baseline_table().Characteristic != "").sum() == MOST_BASELINE_COVARIATES
    assert "x299 1." in words


def test_a_short_scale_of_whole_numbers_is_counted_and_not_averaged():
    study, _ = opening(pd.DataFrame({"grade": [1, 1, 3, 3, 3]}), covariates="grade")
    assert [row[1:] for row in study.baseline] == [
        ("1", "2 (40.0%)"),
        ("2", "0 (0.0%)"),
        ("3", "3 (60.0%)"),
    ]


def test_bands_are_listed_by_their_numbers():
    bands = ["<65", "65-80", "81-100", ">100"]
    study, _ = opening(pd.DataFrame({"age": bands * 2}), covariates="age")
    assert study.baseline_table().Level.tolist() == bands


@pytest.mark.parametrize(
    ("label", "arms", "names"),
    [
        ("Hormonal therapy", ("no", "yes"), ["No hormonal therapy", "Hormonal therapy"]),
        ("ACE inhibitor", ("N", "Y"), ["No ACE inhibitor", "ACE inhibitor"]),
        ("Aspirin", (0, 1), ["Aspirin = 0", "Aspirin = 1"]),
        ("Aspirin", (1, 0), ["Aspirin = 1", "Aspirin = 0"]),
        ("Planned Treatment", (0, 1), ["Planned Treatment = 0", "Planned Treatment = 1"]),
        (None, ("N", "Y"), ["rx = N", "rx = Y"]),
        ("Aspirin", ("Placebo", "Low"), ["Placebo", "Low"]),
    ],
)
def test_arms_are_named_as_a_reader_would(label, arms, names):
    study = Study(naming=Naming({"rx": label} if label else {}), treatment="rx", arms=arms)
    assert list(map(study.arm, arms)) == names


def test_an_arm_of_one_patient_is_not_described():
    data = pd.DataFrame({"arm": [1, *[0] * 9], "age": [87.5, *range(9)], "sex": [*"MFFMFMFMFM"]})
    study, _ = opening(data, treatment="arm", covariates=["age", "sex"])
    assert set(study.baseline_table()["arm = 1 (N = 1)"]) == {"-"}
