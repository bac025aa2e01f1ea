"""Tells whether a table holds patients that a result was learned from.

A patient's record is the hash of a few columns. In memory a result has the records themselves.
What it saves is the signs of a count sketch (Charikar, Chen and Farach-Colton, 2002): each record
votes 0 or 1 in one of 2n cells, and a cell keeps its majority. A stranger's vote agrees with its
cell half the time, and a patient's nine times in ten. So one answer multiplies the odds that a
person took part by 1.8 or divides them by 5, and proves neither, while a group's answers add up.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import bdtrc, pdtri

from pyitr._data.arguments import listing
from pyitr._data.columns import Integers, Mask, plain
from pyitr._data.hashes import Hashes, can_hash, hash_cells, hash_rows, mix

_CELLS_PER_PATIENT = 2
_AGREEMENT = 0.9
"""Of a patient's vote with their cell, which has a Poisson(1 / 2) number of other votes."""
_BEYOND_CHANCE = 1e-5
"""So many matches must be this unlikely in new patients, since a false alarm stops an analysis."""
_COMMON = 0.05
"""A column is coarse, and records are common, if a match by chance is likelier than this."""
_LIKELY = 0.2
"""The tail of the upper limit that is taken when the columns have many values."""
_DEPENDENCE = 20
"""Related columns make records repeat more often than independent ones: up to this many times."""
_ENRICHMENT = 5
"""A new trial may enrol only the commonest kinds of patient, who match this much more often."""
_LONGEST_PATTERN = 12
"""Of rows, in a table that is sorted by its covariates or that cycles through them."""
_MOST_COLUMNS, _SAMPLED_PATIENTS = 50, 2_000


@dataclass(frozen=True)
class SharedPatients:
    """More patients in common than chance explains."""

    count: int
    rows: Mask | None
    """Which rows of the table. None after saving, when `count` is an estimate."""

    def in_words(self, data: pd.DataFrame) -> str:
        share = f"{self.count:,} of these {len(data):,} patients"
        if self.rows is None:
            return f"about {share}"
        return f"{share} (rows {listing(data.index[self.rows].tolist(), 5)})"


@dataclass(frozen=True)
class Roster:
    columns: tuple[Hashable, ...]
    patients: int
    chance: float
    """That a new patient has the record of an old one, at most."""
    sketch: str
    """In hexadecimal."""
    records: Hashes | None = field(default=None, repr=False, metadata={"per_patient": True})

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        rows: Integers,
        baseline: Sequence[Hashable],
        id: Hashable,
        outcomes: Sequence[Hashable],
    ) -> "Roster":
        """Of the patients at `rows`. The earlier columns of `baseline` are preferred.

        A column of `outcomes` is used only if it is in `baseline` too, and is not coarse: the
        sketch would hint at a known patient's yes or no.
        """
        chosen: dict[Hashable, Hashes] = {}
        records, if_independent = np.zeros(len(rows), np.uint64), float(len(rows))
        for name, cells, pair in _fine_first(data, rows, baseline):
            if name in outcomes and pair > _COMMON:
                continue
            chosen[name], records = cells, mix(records ^ cells)
            if_independent *= pair
            if _DEPENDENCE * if_independent <= 1 / len(rows) and not _repeats(records):
                break
        chance = _chance_of_repeat(records, if_independent)
        if max(_DEPENDENCE * if_independent, _ENRICHMENT * _repeats(records) / len(rows)) > _COMMON:
            # The identifier or else the finest other columns, which another trial may number alike.
            others = [it for it in data.columns if it not in chosen and it not in outcomes]
            spare = _fine_first(data, rows, others if id is None else [id])
            twin = _chance_of_twin(records[np.argsort(rows)])
            for name, cells, pair in sorted(spare, key=lambda it: it[2]):
                if pair > _COMMON or not isinstance(name, str | int):
                    break
                chosen[name], records = cells, mix(records ^ cells)
                if_independent *= pair
                chance = _chance_of_repeat(records, if_independent) + twin
                if not _repeats(records):
                    break
        records = _distinct(records)
        return cls(tuple(map(plain, chosen)), len(rows), min(chance, 1), _sketch(records), records)

    def overlap(self, data: pd.DataFrame) -> SharedPatients | None:
        """A one-sided binomial test, in which rows that share a record count once."""
        if not self.columns or not all(can_hash(data, name) for name in self.columns):
            return None
        records = hash_rows(hash_cells(data[name]) for name in self.columns)
        distinct = _distinct(records)
        if self.records is not None:
            if not _is_beyond(np.isin(distinct, self.records), self.chance):
                return None
            rows = np.isin(records, self.records)
            return SharedPatients(int(rows.sum()), rows)
        majorities = np.unpackbits(np.frombuffer(bytes.fromhex(self.sketch), np.uint8))
        cells, votes = _ballots(distinct, len(majorities))
        agrees = majorities[cells] == votes
        if not _is_beyond(agrees, (1 + self.chance) / 2):
            return None
        share = (agrees.mean() - 0.5) / (_AGREEMENT - 0.5)
        return SharedPatients(min(round(share * len(data)), len(data), self.patients), None)


def _is_beyond(matched: Mask, chance: float) -> bool:
    return bool(matched.any() and bdtrc(matched.sum() - 1, len(matched), chance) < _BEYOND_CHANCE)


def _sketch(records: Hashes) -> str:
    size = 8 * math.ceil(_CELLS_PER_PATIENT * len(records) / 8)
    cells, votes = _ballots(records, size)
    margins = np.bincount(cells, 2.0 * votes - 1, size)
    # Tied and empty cells get a coin that takes every record to foresee, so they look like others.
    coins = mix(records.sum(keepdims=True) + np.arange(size, dtype=np.uint64)) & np.uint64(1)
    return np.packbits(np.where(margins == 0, coins == 1, margins > 0)).tobytes().hex()


def _ballots(records: Hashes, size: int) -> tuple[Integers, Mask]:
    """Each record's cell, and its vote there."""
    return ((records >> np.uint64(1)) % np.uint64(size)).astype(np.intp), records % 2 == 1


def _fine_first(
    data: pd.DataFrame, rows: Integers, names: Sequence[Hashable]
) -> Iterator[tuple[Hashable, Hashes, float]]:
    """Each column's name, cells and chance that two patients share a value (Simpson, 1949).

    Coarse columns come last, and are reached only if the others do not tell patients apart.
    """
    coarse, step = [], max(1, len(rows) // _SAMPLED_PATIENTS)
    for name in list(dict.fromkeys(names))[:_MOST_COLUMNS]:
        if can_hash(data, name):
            cells = hash_cells(data[name])[rows]
            pair = float(np.square(_shares(cells[::step])).sum())
            if pair <= _COMMON:
                yield name, cells, pair
            elif pair < 1:
                coarse.append((name, cells, pair))
    yield from sorted(coarse, key=lambda it: it[2])


def _chance_of_repeat(records: Hashes, if_independent: float) -> float:
    """That a new patient's record is among these: Good's (1953) share of records that repeat.

    Repeats come in pairs, whose number is about Poisson. Its upper limit is taken unless the
    columns have so many values that few repeats are no accident.
    """
    n, repeats = len(records), _repeats(records)
    likely, utmost = (2 * pdtri(repeats // 2, tail) / n for tail in (_LIKELY, _BEYOND_CHANCE))
    return float(max(likely, _ENRICHMENT * repeats / n, min(_DEPENDENCE * if_independent, utmost)))


def _chance_of_twin(records: Hashes) -> float:
    """That the patient with the same number in another trial has the same record, at most."""
    lags = range(1, min(_LONGEST_PATTERN, len(records) // 2) + 1)
    in_pattern = (np.mean(records[lag:] == records[:-lag]) for lag in lags)
    return float(max([_shares(records).max(), *in_pattern]))


def _repeats(records: Hashes) -> int:
    """The patients who share their record with another."""
    counts = np.unique(records, return_counts=True)[1]
    return int(counts[counts > 1].sum())


def _shares(hashes: Hashes) -> np.ndarray:
    return np.unique(hashes, return_counts=True)[1] / len(hashes)


def _distinct(records: Hashes) -> Hashes:
    # With counts numpy sorts, which is many times quicker than the hash table it otherwise uses.
    return np.unique(records, return_counts=True)[0]
