"""Recognises the table that a result came from, in any order of rows, and holds no patient."""

import hashlib
import zlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._data.columns import Mask, column, labels, plain
from pyitr._data.patients import Patients

_MOST_COVARIATES = 4  # with the outcome and the arm, they leave no room for a chance match
_SMALLEST_GROUP = 20
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in SplitMix64


@dataclass(frozen=True)
class Fingerprint:
    """One-way digests of sums over all rows, so no row can be looked up in them."""

    outcome: Hashable
    treatment: Hashable
    covariates: tuple[Hashable, ...]
    digests: tuple[tuple[str, ...], ...]
    """For the whole table, the patients analysed and each group of the rule: a digest of the
    outcomes with the arms, then one of both with each covariate."""

    def matches(self, data: pd.DataFrame, patients: Patients) -> bool:
        """Also if another outcome of the same table is analysed, or some columns are gone."""
        shared = [at for at, name in enumerate(self.covariates) if name in data.columns]
        names = tuple(self.covariates[at] for at in shared)
        known = {(it[0], *(it[1 + at] for at in shared)) for it in self.digests}
        roles = {(self.outcome, self.treatment), (patients.outcome.name, patients.arms.name)}
        return any(
            known.intersection(_records(data, *pair, names, patients).fingerprint([]).digests)
            for pair in roles
            if all(name in data.columns for name in pair)
        )


@dataclass(frozen=True)
class Records:
    """Hashes of a table's rows. They never leave the analysis."""

    outcome: Hashable
    treatment: Hashable
    covariates: tuple[Hashable, ...]
    hashes: NDArray[np.uint64]
    """One row for each of a fingerprint's digests, by rows of the table."""
    patients: Patients

    @classmethod
    def of(cls, data: pd.DataFrame, patients: Patients) -> "Records":
        outcome, treatment = plain(patients.outcome.name), plain(patients.arms.name)
        covariates = tuple(patients.covariates.names[:_MOST_COVARIATES])
        return _records(data, outcome, treatment, covariates, patients)

    def fingerprint(self, groups: Iterable[Mask]) -> Fingerprint:
        """`groups` are of the patients analysed. One of them alone would pass for an enriched
        trial, so each is remembered too, unless it is small enough for its rows to be guessed."""
        seen, analysed = self.patients.outcome.seen, self.hashes.take(self.patients.rows, axis=1)
        parts = [seen, *(it & seen for it in groups if np.sum(it & seen) >= _SMALLEST_GROUP)]
        sums = [self.hashes.sum(axis=1), *(np.sum(analysed * part, axis=1) for part in parts)]
        digests = dict.fromkeys(tuple(map(_digest, each)) for each in sums)
        return Fingerprint(self.outcome, self.treatment, self.covariates, tuple(digests))


def _records(
    data: pd.DataFrame,
    outcome: Hashable,
    treatment: Hashable,
    covariates: tuple[Hashable, ...],
    patients: Patients,
) -> Records:
    both = _mixed(_mixed(_cells(data, outcome)) + _cells(data, treatment))
    hashes = np.array([both, *(_mixed(both + _cells(data, name)) for name in covariates)])
    return Records(outcome, treatment, covariates, hashes, patients)


def _digest(total: np.uint64) -> str:
    return hashlib.blake2b(str(total).encode(), digest_size=8).hexdigest()


def _cells(data: pd.DataFrame, name: Hashable) -> NDArray[np.uint64]:
    """Numbers count in single precision, so that a table is the same after a trip to a file."""
    series = column(data, name, "data")
    if series.dtype.kind not in "fiub":
        codes, levels = labels(series)
        return np.array([*(zlib.crc32(str(it).encode()) for it in levels), 0], np.uint64)[codes]
    with np.errstate(over="ignore"):
        values = series.to_numpy(np.float32, na_value=np.nan) + np.float32(0)
    values[np.isnan(values)] = np.inf
    return values.view(np.uint32).astype(np.uint64)


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for _ in range(2):
        values = values * _ODD + _ODD
        values ^= values >> np.uint64(32)
    return values
