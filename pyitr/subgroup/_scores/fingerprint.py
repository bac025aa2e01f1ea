"""Recognises the table that a result came from, in any order of rows, and holds no patient."""

import hashlib
import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._data.columns import Integers, column, labels, plain
from pyitr._data.patients import Patients

_MOST_COVARIATES = 4  # with the outcome and the arm, they leave no room for a chance match
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in SplitMix64


@dataclass(frozen=True)
class Fingerprint:
    """One-way digests of sums over all rows, so no row can be looked up in them."""

    outcome: Hashable
    treatment: Hashable
    covariates: tuple[Hashable, ...]
    digests: tuple[tuple[str, ...], ...]
    """For the whole table and for the patients analysed: a digest of the outcomes with the arms,
    then one of both with each covariate."""

    @classmethod
    def of(cls, data: pd.DataFrame, patients: Patients) -> "Fingerprint":
        outcome, treatment = plain(patients.outcome.name), plain(patients.arms.name)
        covariates = tuple(patients.covariates.names[:_MOST_COVARIATES])
        digests = _digests(data, outcome, treatment, covariates, _analysed(patients))
        return cls(outcome, treatment, covariates, digests)

    def matches(self, data: pd.DataFrame, patients: Patients) -> bool:
        """Also if another outcome of the same table is analysed, or some columns are gone."""
        shared = [at for at, name in enumerate(self.covariates) if name in data.columns]
        names = [self.covariates[at] for at in shared]
        known = {(it[0], *(it[1 + at] for at in shared)) for it in self.digests}
        roles = {(self.outcome, self.treatment), (patients.outcome.name, patients.arms.name)}
        return any(
            known & set(_digests(data, outcome, treatment, names, _analysed(patients)))
            for outcome, treatment in roles
            if outcome in data.columns and treatment in data.columns
        )


def _analysed(patients: Patients) -> Integers:
    return patients.rows[patients.outcome.seen]


def _digests(
    data: pd.DataFrame,
    outcome: Hashable,
    treatment: Hashable,
    covariates: Sequence[Hashable],
    analysed: Integers,
) -> tuple[tuple[str, ...], ...]:
    both = _mixed(_mixed(_cells(data, outcome)) + _cells(data, treatment))
    rows = [both, *(_mixed(both + _cells(data, name)) for name in covariates)]
    sums = [[hashes.sum() for hashes in rows]]
    if len(analysed) < len(data):
        sums.append([hashes[analysed].sum() for hashes in rows])
    return tuple(
        tuple(hashlib.blake2b(str(it).encode(), digest_size=8).hexdigest() for it in each)
        for each in sums
    )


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
