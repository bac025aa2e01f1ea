import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyitr._data.covariates import Covariate
from pyitr._data.matrix import ModelMatrix, Term
from pyitr._saved.codec import decode, encode


def through_json(value):
    return decode(json.loads(json.dumps(encode(value), allow_nan=False)))


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
keys = st.integers() | st.sampled_from(["type", "fields", ("a", 1)])
plain_data = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner)
)


@given(plain_data)
def test_plain_data_keep_their_type_and_every_digit(value):
    assert repr(through_json(value)) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.array([[0.1, np.nan], [-np.inf, 5e-324]], order="F"),
        np.empty((0, 3)),
        np.array([2**63 - 1, -1]),
        np.array([1, 255], dtype=np.uint8),
        np.array([0.1], dtype=np.float32),
        np.array([True, False]),
        np.array(["a", "long"]),
        np.fromiter([("a", 1), ("b", 2), None], object),
    ],
)
def test_arrays(array):
    np.testing.assert_array_equal(through_json(array), array, strict=True)


TABLE = pd.DataFrame(
    {
        "text": ["a", "NA", "None"],
        1: [1, "1", True],
        "number": [0.5, np.nan, np.inf],
        "grade": pd.Categorical(["II", None, "I"], ["III", "II", "I"], ordered=True),
        "flag": [True, False, True],
    }
)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.set_index("text"),
        TABLE.set_index(["text", "flag"]),
        TABLE[["number", "number"]],
        TABLE[["number", "flag"]].iloc[:0],
        TABLE[[]],
    ],
)
def test_tables(table):
    pd.testing.assert_frame_equal(through_json(table), table, check_exact=True)


def test_series():
    series = TABLE.set_index("text")["grade"]
    pd.testing.assert_series_equal(through_json(series), series)


def test_classes_are_named_by_area_and_not_by_module():
    design = ModelMatrix((Term("age", 0, "value", fill=61.5),))
    assert encode(design)["type"] == "data.model_matrix"
    assert through_json(design) == design
    assert through_json(Covariate(3, "nominal", (1, "a"))) == Covariate(3, "nominal", (1, "a"))


@pytest.mark.parametrize("name", ["pathlib.Path", "data.Exclusions", "data.np", "cli.main", "x"])
def test_only_pyitr_dataclasses_are_built(name):
    with pytest.raises(ValueError, match="pyitr has no"):
        decode({"type": name, "fields": {}})


def test_what_could_not_be_loaded_is_not_saved():
    @dataclass(frozen=True)
    class Foreign:
        x: int

    for value in (Foreign(1), len, {1, 2}):
        with pytest.raises(TypeError):
            encode(value)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "uint8", "bool"])
def test_long_arrays_are_packed(dtype):
    array = np.asfortranarray(np.random.default_rng(0).uniform(0, 3, (700, 2)).astype(dtype))
    assert encode(array)["type"] == "packed"
    np.testing.assert_array_equal(through_json(array), array, strict=True)
