"""Tells whether a table holds the patients that a result was learned from, without their records.

A result keeps a Bloom filter (Bloom, 1970): bits that each record's hashes set. It can say that a
given record was probably there, and cannot list any. It covers no outcome.
"""

import math
import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc, pdtri

from pyitr._data.columns import Floats, Integers, Mask, labels

Hashes = NDArray[np.uint64]

_BITS_PER_PATIENT, _PROBES = 16, 11
_FALSE_MATCHES = 0.0005
"""What those two give: (1 - exp(-11 / 16))^11."""
_BEYOND_CHANCE = 1e-6
"""So many matches must be this unlikely in new patients, since a false alarm changes the method."""
_COMMON_RECORDS = 0.05
"""If more new patients than this would match by chance, another column must tell them apart."""
_LIKELY = 0.2
"""The tail of the upper limit that is taken when the columns have many values."""
_DEPENDENCE = 20
"""Related columns make records repeat more often than independent ones: up to this many times."""
_MOST_WITNESSES, _SAMPLED_PATIENTS = 50, 2_000
_DROPPED_BITS = np.uint64(36)
"""Of a double's 52: five digits are left, which survive single precision and a text file."""


@dataclass(frozen=True)
class RecordFilter:
    bits: str
    """In hexadecimal."""
    chance: float
    """That a new patient matches, at most."""
    witness: Hashable | None = None
    """A column, such as the identifier, that is hashed together with the covariates."""

    @classmethod
    def of(cls, hashes: Hashes, chance: float, witness: Hashable | None = None) -> "RecordFilter":
        bits = np.zeros(_BITS_PER_PATIENT * len(hashes), np.bool_)
        bits[_probes(hashes, len(bits))] = True
        return cls(np.packbits(bits).tobytes().hex(), min(1.0, chance + _FALSE_MATCHES), witness)

    def matches(self, hashes: Hashes) -> Mask:
        bits = np.unpackbits(np.frombuffer(bytes.fromhex(self.bits), np.uint8))
        return bits[_probes(hashes, len(bits))].min(axis=0) == 1


def remember(
    values: Sequence[Floats],
    data: pd.DataFrame,
    rows: Integers,
    id: Hashable,
    outcomes: Sequence[Hashable],
) -> tuple[RecordFilter, ...]:
    """Of the patients at `rows`, whose covariates are `values`."""
    records = _hash(values)
    alone = RecordFilter.of(records, _chance_of_repeat(records, values))
    witness = None if alone.chance <= _COMMON_RECORDS else _witness(data, id, outcomes)
    if witness is None:
        return (alone,)
    marks = _hash_labels(data[witness])[rows]
    joint = _mix(records ^ marks)
    # Another trial may number its patients alike: two then match if their records do.
    chance = _chance_of_repeat(joint, [*values, marks]) + _chance_of_pair(records)
    return RecordFilter.of(joint, chance, witness), alone


def recognise(known: Sequence[RecordFilter], values: Sequence[Floats], data: pd.DataFrame) -> Mask:
    """The rows that match, if there are more of them than chance explains. Else none."""
    records = _hash(values)
    for record_filter in known:
        hashes = records
        if record_filter.witness is not None:
            if not _is_usable(data, record_filter.witness):
                continue
            hashes = _mix(records ^ _hash_labels(data[record_filter.witness]))
        matched = record_filter.matches(hashes)
        # Rows that share a record are one piece of evidence.
        count = len(np.unique(hashes[matched]))
        if count and bdtrc(count - 1, len(hashes), record_filter.chance) < _BEYOND_CHANCE:
            return matched
    return np.zeros(len(records), np.bool_)


def _chance_of_repeat(hashes: Hashes, columns: Sequence[np.ndarray]) -> float:
    """That a new patient's record is among these: Good's (1953) share of records that repeat.

    Repeats come in pairs, whose number is about Poisson. Its upper limit is taken unless the
    columns have so many values that few repeats are no accident.
    """
    n, counts = len(hashes), np.unique(hashes, return_counts=True)[1]
    pairs = counts[counts > 1].sum() // 2
    likely, utmost = (2 * pdtri(pairs, tail) / n for tail in (_LIKELY, _BEYOND_CHANCE))
    step = max(1, n // _SAMPLED_PATIENTS)
    if_independent = n * math.prod(_chance_of_pair(column[::step]) for column in columns)
    return float(np.clip(_DEPENDENCE * if_independent, likely, utmost))


def _chance_of_pair(values: np.ndarray) -> float:
    """That two patients have the same value (Simpson, 1949)."""
    return float(np.square(np.unique(values, return_counts=True)[1] / len(values)).sum())


def _witness(data: pd.DataFrame, id: Hashable, outcomes: Sequence[Hashable]) -> Hashable | None:
    """The identifier, or else the column with the most distinct values."""
    names = [id] if id is not None else data.columns[:_MOST_WITNESSES].tolist()
    usable = [it for it in names if it not in outcomes and _is_usable(data, it)]
    return max(usable, key=lambda name: data[name].nunique(), default=None)


def _is_usable(data: pd.DataFrame, name: Hashable) -> bool:
    if not isinstance(name, str | int) or not isinstance(data.get(name), pd.Series):
        return False
    kind = pd.api.types.infer_dtype(data[name])
    return kind in ("string", "integer", "floating", "categorical")


def _hash(values: Sequence[Floats]) -> Hashes:
    hashes = np.zeros(len(values[0]), np.uint64)
    for column in values:
        bits = (np.where(np.isnan(column), np.inf, column) + 0.0).view(np.uint64)
        rounded = (bits + (np.uint64(1) << (_DROPPED_BITS - np.uint64(1)))) >> _DROPPED_BITS
        hashes = _mix(hashes ^ rounded)
    return hashes


def _hash_labels(series: pd.Series) -> Hashes:
    codes, levels = labels(series)
    texts = (f"{it:.5g}" if isinstance(it, float) else str(it) for it in levels)
    sums = [zlib.crc32(text.encode(errors="replace")) for text in texts]
    return np.array([*sums, 0], np.uint64)[codes]


def _mix(hashes: Hashes) -> Hashes:
    """SplitMix64 (Steele, Lea and Flood, 2014). It is written out because saved bits rest on it."""
    hashes = hashes + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
    return hashes ^ (hashes >> np.uint64(31))


def _probes(hashes: Hashes, size: int) -> Hashes:
    return _mix(hashes + np.arange(_PROBES, dtype=np.uint64)[:, None]) % np.uint64(size)
