import _thread
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyitr import InputError, find_beneficiaries
from pyitr._native import INSTRUCTION_SETS, _medoids, core
from pyitr.beneficiaries import _selection as selection
from pyitr.simulate.beneficiaries import SUBSTANCE_USE_COVARIATES, substance_use_trial
from tests.beneficiaries.oracle import (
    gap,
    in_own_order,
    ineffective_by_subset,
    mixed_table,
    subsets_of,
)

TRIAL = {"outcome": "abstinent", "better": "higher", "treatment": "arm", "control": "CAU"}


def select(data, covariates=SUBSTANCE_USE_COVARIATES[:8], **options):
    options = TRIAL | {"relapse": "relapse", "select": True, "threads": 1} | options
    return find_beneficiaries(data, covariates=covariates, **options)


def unpacked(bits, n):
    return np.unpackbits(bits.view(np.uint8), axis=1, bitorder="little")[:, :n]


@settings(max_examples=40)
@given(
    st.integers(0, 2**32),
    st.sampled_from([40, 90, 330]),
    st.sampled_from([2, 3, 1000]),
    st.sampled_from([0, 0.3]),
    st.sampled_from(["poor", "control"]),
)
def test_choice_and_p_value_match_brute_force(seed, n, levels, gaps, reference):
    rng = np.random.default_rng(seed)
    table = mixed_table(rng, n, 4, levels, gaps)
    kind = rng.permutation(np.resize(["G", "G", "G", "P", "CG", "CP"], n))
    good = kind == "G"
    relapse = rng.choice([0, 1, np.nan], n, p=[0.5, 0.4, 0.1])
    data = table.assign(
        arm=np.where(np.isin(kind, ["G", "P"]), "MET", "CAU"),
        abstinent=np.isin(kind, ["G", "CG"]),
        relapse=relapse,
    )
    order = in_own_order(data, **TRIAL, covariates=list(table), relapse="relapse")
    data, table = (it.iloc[order].reset_index(drop=True) for it in (data, table))
    kind, good, relapse = kind[order], good[order], relapse[order]
    result = select(data, list(table), reference=reference, min_group=2, resamples=30, seed=seed)

    subsets = subsets_of(list(table))
    first, second = (
        ineffective_by_subset(table[rows], good[rows], subsets)
        for group in (["P", "CG"] if reference == "poor" else ["CG", "P"])
        for rows in [good | (kind == group)]
    )
    keys = [[gap(s[at], relapse[good], 2) for s in (first, second)] for at in range(len(subsets))]
    listed = result.subsets.set_index("covariates")["gap"].fillna(-2)
    assert listed.to_dict() == {
        ", ".join(s): float(k[0]) for s, k in zip(subsets, keys, strict=True)
    }
    assert listed.is_monotonic_decreasing
    if max(keys)[0] == -2:
        assert result.covariates == tuple(table)
        return
    best = subsets.index(list(result.covariates))
    assert keys[best] == max(keys) and len(subsets[best]) == len(subsets[keys.index(max(keys))])
    assert (result.labels[good] == "GI").tolist() == first[best].tolist()
    assert result.gaps.at["treated", "gap"] == pytest.approx(float(keys[best][0]))

    known = ~np.isnan(relapse[good])
    shuffles = unpacked(selection.shuffled_bits(relapse[good][known] == 1, 30, seed), known.sum())
    chance = [max(gap(split[known], shuffle, 2) for split in first) for shuffle in shuffles]
    assert result.p_relapse == np.mean([value >= keys[best][0] for value in chance])


@pytest.mark.parametrize("n", [1, 64, 65, 30_000])
def test_shuffles_keep_the_count_and_start_with_the_truth(n):
    relapsed = np.arange(n) % 3 == 0
    rows = unpacked(selection.shuffled_bits(relapsed, 80, 0), n)
    assert rows[0].tolist() == relapsed.tolist()
    assert (rows.sum(axis=1) == relapsed.sum()).all()
    assert len({row.tobytes() for row in rows}) == (81 if n > 1 else 1)


def test_noise_is_rarely_endorsed_though_the_naive_test_endorses_it():
    results = [
        select(substance_use_trial(gap=0, seed=seed), resamples=199, seed=seed)
        for seed in range(200)
    ]
    assert np.mean([result.p_relapse <= 0.05 for result in results]) <= 0.08
    assert np.mean([result.p_naive <= 0.05 for result in results]) >= 0.3


def test_planted_covariates_are_found():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(400, 6)), columns=list("abcdef"))
    lasting = rng.random(400) < 0.5
    data[["b", "e"]] += 5 * lasting[:, None]
    data = data.assign(abstinent=rng.random(400) < 0.4 + 0.5 * lasting, relapse=~lasting)
    result = select(data, list("abcdef"), treatment=None, control=None)
    assert {"b", "e"} <= set(result.covariates)
    assert result.gaps.at["treated", "gap"] > 0.95
    assert result.p_relapse == 1 / 2001
    assert result.summary().startswith("Responses lasted more often in GE")


def test_all_subsets_are_tried_whatever_the_threads():
    data = substance_use_trial()
    one, three = (select(data, SUBSTANCE_USE_COVARIATES, threads=threads) for threads in (1, 3))
    assert one.subsets["covariates"].nunique() == len(one.subsets) == 32_752
    pd.testing.assert_frame_equal(one.subsets, three.subsets)
    np.testing.assert_array_equal(one._search.chance_gaps, three._search.chance_gaps)
    assert one.summary() == three.summary()


def test_instruction_sets_agree():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((6, 200)) < 0.05, np.nan, rng.random((6, 200)))
    bits = selection.shuffled_bits(rng.random(130) < 0.4, 101, 0)
    patients = (values, np.zeros(6, bool), np.arange(200) < 130)
    subsets, followed = np.arange(1, 64, dtype=np.uint32), np.arange(130, dtype=np.uint32)
    first, *others = (
        core(isa).medoids.score_subsets(*patients, subsets, followed, bits, 5, 1, None)
        for isa in INSTRUCTION_SETS
    )
    np.testing.assert_equal(others, [first] * len(others))


def test_only_the_best_subsets_are_listed_past_the_cap(monkeypatch):
    whole = select(substance_use_trial()).subsets
    monkeypatch.setattr(selection, "LISTED_SUBSETS", 20)
    pd.testing.assert_frame_equal(select(substance_use_trial()).subsets, whole.head(20))


def test_remaining_ties_go_to_the_largest_subset_whatever_the_order_of_the_columns():
    data = substance_use_trial()
    data = data.assign(a=data["age"], b=data["age"], c=data["age"], d=data["age"])
    one, other = (
        [set(it.split(", ")) for it in select(data, list(names), min_group=1).subsets["covariates"]]
        for names in ("dcba", "badc")
    )
    assert one == other and list(map(len, one)) == [4] + [3] * 4 + [2] * 6


def test_without_an_eligible_subset_nothing_is_selected():
    result = select(substance_use_trial(), min_group=80)
    assert result.covariates == SUBSTANCE_USE_COVARIATES[:8]
    assert "nothing was selected" in " ".join(result.summary().split())
    assert result.p_relapse == select(substance_use_trial(), select=False).p_relapse


def test_without_shuffles_there_is_no_verdict():
    result = select(substance_use_trial(), resamples=0)
    assert np.isnan(result.p_relapse)
    assert result.summary().startswith("No verdict")


def test_a_progress_bar_is_shown_on_request(capsys):
    select(substance_use_trial(), progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("patients", "covariates", "message"),
    [(142, 23, "limit is 22"), (20_000, 18, "limit is 17"), (100_001, 2, "limit is 100,000")],
)
def test_too_large_a_search_is_refused(patients, covariates, message):
    data = pd.DataFrame(np.zeros((patients, covariates)))
    data = data.assign(abstinent=np.arange(patients) % 2, relapse=0)
    with pytest.raises(InputError, match=message):
        select(data, range(covariates), treatment=None, control=None)


def test_too_many_shuffles_are_refused():
    with pytest.raises(InputError, match="resamples=100000 is too many"):
        select(substance_use_trial(20_000), resamples=100_000)


def test_ctrl_c_stops_the_search(monkeypatch):
    shares, score = [], _medoids.score_subsets

    def interrupted_score(**arguments):
        threading.Timer(0.1, _thread.interrupt_main).start()
        return score(**arguments | {"progress": shares.append})

    monkeypatch.setattr(_medoids, "score_subsets", interrupted_score)
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.random((2000, 20))).assign(abstinent=np.arange(2000) % 2, relapse=0)
    with pytest.raises(KeyboardInterrupt):
        select(data, range(20), treatment=None, control=None, threads=2)
    assert max(shares, default=0) < 0.5
