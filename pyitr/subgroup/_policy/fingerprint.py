"""Recognises the patients that a rule was found in, in any order of rows and among any others."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.columns import Mask, plain
from pyitr._data.hashes import Hashes, can_hash, hash_cells, hash_rows, mix
from pyitr._data.overlap import Roster, SharedPatients
from pyitr._data.patients import Patients

_MOST_COVARIATES = 4  # with the outcome and the arm, they leave no room for a chance match
_SMALLEST_GROUP = 20  # the rows of a smaller one might be guessed from its digest


@dataclass(frozen=True)
class Fingerprint:
    """The roster shows any large part of the table, if its columns tell patients apart. Digests of
    sums over all rows show the whole of it even if they do not."""

    outcome: Hashable
    treatment: Hashable
    covariates: tuple[Hashable, ...]
    digests: tuple[tuple[str, ...], ...]
    """For the whole table, the patients analysed and each group of the rule: a digest of the
    outcomes with the arms, then one of both with each covariate."""
    roster: Roster

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        patients: Patients,
        groups: Iterable[Mask],
        used: Sequence[Hashable],
        id: Hashable,
        event: Hashable,
    ) -> "Fingerprint":
        """`groups` are of the patients analysed. The rule's covariates, `used`, are preferred,
        since any table that it is evaluated in has them."""
        outcome, treatment = plain(patients.outcome.name), plain(patients.arms.name)
        names = patients.covariates.by_rank().names
        covariates = tuple(it for it in names[:_MOST_COVARIATES] if can_hash(data, it))
        digests = _digests(_records(data, outcome, treatment, covariates), patients, groups)
        roster = Roster.of(data, patients.rows, [outcome, *used, *names], id, [outcome, event])
        return cls(outcome, treatment, covariates, digests, roster)

    def is_whole(self, data: pd.DataFrame, patients: Patients) -> bool:
        """Also if another outcome of the same table is analysed, or some columns are gone."""
        shared = [at for at, name in enumerate(self.covariates) if can_hash(data, name)]
        names = tuple(self.covariates[at] for at in shared)
        known = {(it[0], *(it[1 + at] for at in shared)) for it in self.digests}
        roles = {(self.outcome, self.treatment), (patients.outcome.name, patients.arms.name)}
        return any(
            known.intersection(_digests(_records(data, *pair, names), patients, []))
            for pair in roles
            if all(can_hash(data, name) for name in pair)
        )

    def overlap(self, data: pd.DataFrame, patients: Patients) -> SharedPatients | None:
        if self.outcome not in data.columns:
            data = data.rename(columns={patients.outcome.name: self.outcome})
        return self.roster.overlap(data)


def _records(
    data: pd.DataFrame, outcome: Hashable, treatment: Hashable, covariates: Sequence[Hashable]
) -> Hashes:
    """One row for each digest, by rows of the table."""
    both = hash_rows(hash_cells(data[name]) for name in (outcome, treatment))
    return np.array([both, *(mix(both ^ hash_cells(data[name])) for name in covariates)])


def _digests(
    hashes: Hashes, patients: Patients, groups: Iterable[Mask]
) -> tuple[tuple[str, ...], ...]:
    seen, analysed = patients.outcome.seen, hashes.take(patients.rows, axis=1)
    parts = [seen, *(it & seen for it in groups if np.sum(it & seen) >= _SMALLEST_GROUP)]
    sums = [hashes.sum(axis=1), *(np.sum(analysed * part, axis=1) for part in parts)]
    return tuple(dict.fromkeys(tuple(map(_digest, each.tolist())) for each in sums))


def _digest(total: int) -> str:
    return hashlib.blake2b(str(total).encode(), digest_size=8).hexdigest()
