"""A result knows a group of its own patients, and once saved tells little about one of them."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr._data.hashes import hash_cells, hash_rows
from pyitr._data.overlap import Roster, _ballots
from pyitr._output.loading import from_text, to_text

ROLES = {"outcome": "y", "treatment": "arm", "better": "higher", "threads": 1}


def trial(seed, n=400, levels=None, binary=False):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 3)) if levels is None else rng.integers(levels, size=(n, 3))
    data = pd.DataFrame(values, columns=["a", "b", "c"]).assign(arm=rng.integers(2, size=n))
    y = rng.normal(size=n) + 2 * data["arm"] * np.where(data["a"] > 0, 1, -1)
    return data.assign(y=y > 0 if binary else y, id=np.arange(1, n + 1))


def rosters(data):
    """As it is in memory, and as it is saved."""
    roster = Roster.of(data, np.arange(len(data)), ["y", "a", "b", "c"], None, ["y"])
    return roster, replace(roster, records=None)


def test_the_saved_sketch_proves_nothing_about_one_person():
    old, new = trial(0, 20_000), trial(1, 20_000)
    saved = rosters(old)[1]
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(saved.sketch), np.uint8))
    for table, expected in ((old, 0.9), (new, 0.5)):
        records = hash_rows(hash_cells(table[name]) for name in saved.columns)
        cells, votes = _ballots(records, len(bits))
        for vote in (False, True):
            assert bits[cells[votes == vote]].mean() == pytest.approx(
                expected if vote else 1 - expected, abs=0.015
            )


def test_a_yes_or_no_outcome_is_no_part_of_a_record():
    data = trial(0, levels=2, binary=True)
    assert rosters(data)[1] == rosters(data.assign(y=~data["y"]))[1]


def test_the_exact_records_are_not_saved():
    data = trial(0, binary=True).assign(later=lambda it: it["b"] > 0)
    shared = {"covariates": ["a", "b", "c"], "resamples": 0}
    for result in (
        pyitr.segment_responders(data, response="y", schemes="kfold_3", **shared),
        pyitr.find_beneficiaries(data, outcome="y", better="higher", relapse="later", **shared),
        pyitr.find_subgroup(data, **ROLES, **shared),
    ):
        assert '"records"' not in to_text(result)
        loaded = from_text(to_text(result))
        roster = loaded._fingerprint.roster if hasattr(loaded, "rule") else loaded._roster
        assert roster.records is None
        assert 4 * len(roster.sketch) <= 2 * len(data)


@pytest.mark.parametrize(
    "change",
    [
        lambda it: it,
        lambda it: it.drop(columns="id"),
        lambda it: it.sort_values(["a", "b", "c"]).assign(id=range(len(it))),
        lambda it: it.assign(a=it["id"] % 2, b=it["id"] % 3, c=it["id"] % 2),
    ],
    ids=["numbered alike", "no identifier", "sorted", "cycling"],
)
def test_new_patients_are_not_taken_for_old_when_records_repeat_by_chance(change):
    for seed, levels in enumerate([2, 3, 5, 8, 12, 20, 30, 45, 60] * 4):
        old, new = (change(trial(seed + n, 300, levels, True)) for n in (0, 100))
        larger = change(trial(seed + 200, 1500, levels, True))
        for roster in rosters(old):
            assert roster.overlap(new) is None
            assert roster.overlap(larger) is None


def test_a_number_is_the_same_however_it_is_stored():
    numbers = pd.Series([1001, 20240001, 20240002, None, 0.1, -0.0, 1 / 3])
    expected = hash_cells(numbers)
    assert len(set(expected)) == len(numbers)
    for dtype in ("Float64", "category", "string", object):
        assert hash_cells(numbers.astype(dtype)).tolist() == expected.tolist()
    assert hash_cells(numbers[3:].astype("float32")).tolist() == expected[3:].tolist()


@pytest.mark.parametrize(
    "kind", [{}, {"binary": True}, {"levels": 2}, {"levels": 3, "binary": True}]
)
def test_a_rule_is_refused_on_part_of_its_data_and_on_a_pool(kind):
    old, new = trial(0, **kind), trial(1, **kind)
    found = pyitr.find_subgroup(old, **ROLES, covariates=["a", "b", "c"], resamples=0)
    part = pd.read_csv(io.StringIO(old.sample(frac=0.8, random_state=0).to_csv(index=False)))
    pool = pd.concat([old, new.assign(id=new["id"] + 400)])
    for result, count in ((found, "320"), (from_text(to_text(found)), "about [23]..")):
        with pytest.raises(pyitr.InputError, match=f"found in {count} of these 320.*did not see"):
            pyitr.evaluate_rule(part, result, **ROLES)
        with pytest.raises(pyitr.InputError, match="of these 800"):
            pyitr.evaluate_rule(pool, result, **ROLES)
        assert pyitr.evaluate_rule(new, result, **ROLES).n == 400
    assert pyitr.evaluate_rule(part, str(found.rule), **ROLES).n == 320
