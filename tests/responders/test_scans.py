import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyitr import InputError, tumor_sizes
from pyitr.simulate.responders import lung_scans, lung_trials
from tests.responders.trials import SIZES

NAN = np.nan


def sizes_of(rows, **options):
    table = pd.DataFrame(rows, columns=["id", "day", "mm", "lesion"][: len(rows[0])])
    lesion = "lesion" if "lesion" in table else None
    defaults = {"id": "id", "time": "day", "size": "mm", "lesion": lesion, "visits": 2}
    return tumor_sizes(table, **defaults | options)


def assert_first_patient(table, prefix, expected):
    np.testing.assert_allclose(table.filter(regex=f"^{prefix}").iloc[0], expected)


def test_shuffled_simulated_scans_give_back_the_simulated_sizes():
    scans = lung_scans(40).sample(frac=1, random_state=0)
    options = {"id": "patient", "time": "week", "size": "diameter", "lesion": "lesion"}
    table = tumor_sizes(scans, **options, visits=[6, 12, 18, 24])
    pd.testing.assert_frame_equal(table[["patient", *SIZES]], lung_trials(40)[["patient", *SIZES]])


def test_the_last_scan_before_treatment_is_the_baseline():
    table = sizes_of([("a", -20, 99), ("a", -3, 50), ("a", 0, NAN), ("a", 40, 35), ("a", 90, 0)])
    assert_first_patient(table, "change", [-30, -100])
    assert_first_patient(table, "scan_time", [40, 90])
    assert table.attrs["unused_rows"] == {"missing value": 1, "before the baseline scan": 1}


def test_no_baseline_or_a_baseline_of_zero_gives_no_change():
    table = sizes_of([("a", 0, 0), ("a", 40, 5), ("b", 40, 35)])
    assert table["id"].tolist() == ["a", "b"]
    assert table["change_1"].isna().all()
    assert table.attrs["unused_rows"] == {"no baseline": 1}


def test_a_schedule_keeps_a_missed_visit_in_its_place():
    rows = [(1, 0, 50), (1, 70, 45), (1, 88, 40), (1, 200, 10)]
    assert_first_patient(sizes_of(rows), "size", [45, 40])
    assert_first_patient(sizes_of(rows, until=80), "size", [45, NAN])
    assert_first_patient(sizes_of(rows, visits=[42, 84, 126]), "size", [NAN, 40, NAN])
    assert_first_patient(sizes_of(rows, visits=[42, 84], window=3), "size", [NAN, NAN])
    assert_first_patient(sizes_of(rows, visits=84, window=7), "size", [40])


def test_a_missing_lesion_is_not_taken_for_shrinkage_nor_a_new_one_for_growth():
    rows = [(1, -2, 30, "A"), (1, 0, 20, "B"), (1, 42, 30, "A")]
    rows += [(1, 83, 20, "A"), (1, 85, 5, "B"), (1, 85, 9, "new")]
    table = sizes_of(rows, visits=[42, 84])
    assert_first_patient(table, "change", [NAN, -50])
    assert_first_patient(table, "scan_time", [NAN, 85])
    assert table["unused_rows"].item() == 2


@pytest.mark.parametrize(
    ("repeated", "expected"), [("missing", [NAN, 10]), ("mean", [30, 10]), ("sum", [60, 20])]
)
def test_repeated_rows(repeated, expected):
    rows = [(1, 0, 50), (1, 40, 20), (1, 40, 40), (1, 80, 10), (1, 80, 10)]
    assert_first_patient(sizes_of(rows, repeated=repeated), "size", expected)


def test_percent_changes_need_no_baseline_row():
    table = sizes_of([(1, 8, -45.5), (1, 17, 12), (2, 0, 0)], size=None, change="mm")
    assert_first_patient(table, "change", [-45.5, 12])
    assert "baseline" not in table
    assert table["unused_rows"].tolist() == [0, 1]


@settings(max_examples=60)
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 2), st.integers(-2, 9)), st.sampled_from([NAN, 0.0, 5.0, 8.0])
    ),
    st.sampled_from([2, [3, 6]]),
)
def test_every_row_is_used_or_counted_and_matches_a_loop(scans, visits):
    scans = scans | {(0, -3): 10.0}
    rows = [(*key, size) for key, size in scans.items()]
    table = sizes_of(rows + rows[:2], visits=visits).set_index("id")
    used = table.filter(regex="baseline|size").notna().sum().sum()
    assert used + table["unused_rows"].sum() == len(rows + rows[:2])
    assert sum(table.attrs["unused_rows"].values()) == table["unused_rows"].sum()
    later = sorted((day, size) for patient, day, size in rows if patient == 0 and day > 0)
    if visits == 2:
        expected = [*(size for _, size in later), NAN, NAN][:2]
    else:
        near = [
            [
                (abs(day - due), day, size)
                for day, size in later
                if abs(day - due) < 1.5 and size >= 0
            ]
            for due in visits
        ]
        expected = [min(found)[2] if found else NAN for found in near]
    assert_first_patient(table, "size", expected)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([(1, 0, 5), (1, 0, 6), (1, 9, 4), (1, 9, 3)], {}, "lesion="),
        ([(1, 1, 5), (1, 40, 6)], {}, "baseline=1"),
        ([(1, 0, 5), (None, 40, 6)], {}, "Give every scan its id"),
        ([(1, 0, 5), (1, 40, -6)], {}, "change="),
        ([(1, 0, 5), (1, 40, "NE")], {}, "should hold numbers"),
        ([(1, pd.Timestamp("2020-01-01"), 5)], {}, "days since"),
        ([(1, 0, 5)], {"visits": [84, 42]}, "increasing times"),
        ([(1, 0, 5)], {"visits": 0}, "visits="),
        ([(1, 0, 5)], {"size": None}, "either size= or change="),
    ],
)
def test_refusals_name_the_cause(rows, options, message):
    with pytest.raises(InputError, match=message):
        sizes_of(rows, **options)
