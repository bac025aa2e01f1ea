"""Columns as users bring them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyitr import InputError
from pyitr._data.arms import Exclusions, read_arms
from pyitr._data.columns import numbers
from pyitr._data.covariates import read_covariates, read_like
from pyitr._data.matrix import ModelMatrix
from pyitr._data.outcomes import read_binary, read_survival
from pyitr._data.roles import OutcomeRoles


def read_outcome(table, name, positive):
    return read_binary(table, OutcomeRoles(name, positive=positive))


def read(values, **options):
    found = read_covariates(pd.DataFrame({"x": values}), "x", **options)
    return found.specs[0], found.columns[0]


@pytest.mark.parametrize("dtype", ["float64", "float32", "Int64", "Float32", "object", "string"])
def test_numbers_read_alike_in_any_storage(dtype):
    spec, values = read(pd.Series([3, None, 10], dtype="Int64").astype(dtype))
    assert spec.kind == "numeric"
    np.testing.assert_array_equal(values, [3, np.nan, 10])


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300),
        min_size=1,
    )
)
def test_numbers_written_as_text_keep_every_digit(values):
    assert numbers(pd.Series(map(repr, values))).tolist() == values


@pytest.mark.parametrize(
    ("values", "kind", "levels"),
    [
        (["b", "a", " ", None, "None"], "nominal", ("None", "a", "b")),
        ([True, False, None], "nominal", (False, True)),
        (["0", "1-3", "4+"], "nominal", ("0", "1-3", "4+")),
        (pd.Categorical(["z", "y"], ["z", "unused", "y"]), "nominal", ("z", "y")),
        (pd.Categorical(["z", "y"], ["z", "unused", "y"], True), "ordered", ("z", "unused", "y")),
    ],
)
def test_kinds_and_levels(values, kind, levels):
    spec = read(values)[0]
    assert (spec.kind, spec.levels) == (kind, levels)


def test_genotypes_differ_by_case_only_if_the_user_says_so():
    with pytest.raises(InputError, match="nominal="):
        read(["AA", "Aa", "aa"])
    assert read(["AA", "Aa", "aa"], nominal="x")[0].levels == ("AA", "Aa", "aa")


def test_codes_match_new_patients_whether_integer_float_or_text():
    spec = read([1.0, 2.0, np.nan], nominal="x")[0]
    for new in ([2, 1], [2.0, 1.0], ["2", "1"]):
        assert spec.read(pd.DataFrame({"x": new})).tolist() == [1, 0]


def test_a_design_imputes_gaps_and_unseen_levels_and_marks_them():
    table = pd.DataFrame({"x": [1, 3, None, 2], "g": ["a", "b", None, "a"], "flat": 7})
    covariates = read_covariates(table, table.columns)
    design = ModelMatrix.learn(covariates)
    assert design.names == ["x", "x[missing]", "g[b]", "g[missing]"]
    patients = pd.DataFrame({"flat": 0, "g": ["z", "b", "a"], "x": [None, 5, 1]})
    with pytest.warns(UserWarning, match="has 'z'"):
        new = read_like(patients, covariates.specs)
    assert design.matrix(new)[:2] == pytest.approx(np.array([[2, 1, 1 / 3, 1], [5, 0, 1, 0]]))


def test_the_control_comes_first_and_each_patient_who_leaves_is_counted_once():
    arms = read_arms(pd.DataFrame({"arm": ["A", "Placebo", None, "B", "A"]}), "arm", "placebo")
    assert (arms.labels, arms.codes.tolist()) == (("Placebo", "A", "B"), [1, 0, -1, 2, 1])
    exclusions = Exclusions(5, arms)
    exclusions.drop(np.array([True, False, True, False, True]), "first")
    exclusions.drop(np.array([True, True, False, False, False]), "second")
    assert exclusions.table().to_numpy().tolist() == [
        ["(missing)", "missing treatment", 1],
        ["A", "first", 2],
        ["Placebo", "second", 1],
    ]


def test_positive_levels_count_as_one_and_gaps_stay_gaps():
    values = read_outcome(pd.DataFrame({"y": ["CR", "SD", None, "PR"]}), "y", ["cr", "PR"])
    np.testing.assert_array_equal(values, [1, 0, np.nan, 1])


def test_a_trial_may_lack_a_complete_response_but_a_slip_is_refused():
    table = pd.DataFrame({"y": ["PR", "SD"], "z": pd.Categorical(["b", "c"], ["a", "b", "c"])})
    assert read_outcome(table, "y", ["CR", "PR"]).tolist() == [1, 0]
    assert read_outcome(table, "z", ["a", "b"]).tolist() == [1, 0]
    for positive in (["SD", "RP"], ["CR"]):
        with pytest.raises(InputError, match="does not occur"):
            read_outcome(table, "y", positive)


@pytest.mark.parametrize(
    ("role", "flags"),
    [
        ("event", [1, 0, 0]),
        ("event", [2, 1, 1]),
        ("event", [True, False, False]),
        ("censored", [0, 1, 2]),
    ],
)
def test_every_usual_coding_of_events(role, flags):
    roles = {"event": None, "censored": None, role: "flag"}
    survival = read_survival(
        pd.DataFrame({"t": [0, 1, 2], "flag": flags}), OutcomeRoles("t", **roles)
    )
    assert survival.event.tolist() == [1, 0, 0]
