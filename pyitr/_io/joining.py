"""Adds the columns of a table of patients, such as ADSL, to each patient's rows in another."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.cdisc import TREATMENTS, variable
from pyitr._data.columns import Integers, Mask
from pyitr._data.identifiers import bare_name, names_patient, names_site
from pyitr._errors import InputError
from pyitr._io.agreement import comparable, differences

_UNNAMED = re.compile(r"column \d+|Unnamed: \d+|\.\.\.\d+")
"""As pyitr, pandas and readr call a column with no name, such as that of R's row names."""


@dataclass(frozen=True)
class Join:
    rows: pd.DataFrame
    patients: pd.DataFrame
    """Its identifier is spelt as in `rows`."""
    key: list[Hashable]
    patient_of_row: Integers
    """Each row's position in `patients`, or -1."""

    @classmethod
    def of(cls, rows: pd.DataFrame, patients: pd.DataFrame, id: Hashable | None) -> "Join":
        for table, place in ((rows, "first"), (patients, "second")):
            if len(twice := table.columns[table.columns.duplicated()]):
                raise InputError(f"join: two columns are called {twice[0]!r}. Rename one.")
            if len(table) == 0:
                raise InputError(f"join: the {place} file has no rows. Name one with patients.")
        pairs = _key(rows, patients, id)
        key = list(pairs.values())
        counters = [it for it in rows if it in patients and it not in (*key, *pairs)]
        counters = [it for it in counters if _numbers_rows(rows[it], patients[it])]
        twins = [it for it in key if it in patients and it not in pairs]
        patients = patients.drop(columns=counters + twins).rename(columns=pairs)
        wanted, known = (_identities(table, key) for table in (rows, patients))
        if known.has_duplicates:
            raise InputError(
                f"join: the second file repeats {listing(key)} for "
                f"{_examples(patients, key, known.duplicated())}, so the join would repeat "
                "patients. Give the file with one row per patient, such as ADSL, in join=."
            )
        positions = known.get_indexer(wanted)
        positions = np.where(rows[key].isna().any(axis=1), -1, positions)
        return cls(rows, _with_treatments(rows, patients, positions), key, positions)

    @property
    def key_in_words(self) -> str:
        names = " and ".join(map(str, self.key))
        return "" if names.upper() == "USUBJID" else f" by {names}"

    def check(self, kept: Mask) -> None:
        """Each of the `kept` rows has its patient, and agrees with them."""
        if (lost := kept & (self.patient_of_row < 0)).any():
            raise InputError(
                f"join: the second file lacks {_examples(self.rows, self.key, lost)} of the "
                "first, whom the join would lose. Add them, or leave them out with where=."
            )
        shared = [it for it in self.patients if it in self.rows and it not in self.key]
        rows = self.rows.loc[kept, [*self.key, *shared]]
        patients = self.patients[shared].iloc[self.patient_of_row[kept]]
        for name in shared:
            if (differ := differences(rows[name], patients[name])).any():
                values = (table[name].tolist()[differ.argmax()] for table in (rows, patients))
                raise InputError(
                    f"join: column {name!r} is in both files, and differs for "
                    f"{_examples(rows, self.key, differ)}, first as {listing(values)}. Correct it, "
                    "or rename it in one file."
                )

    def with_patients(self, rows: pd.DataFrame, patients: Integers) -> pd.DataFrame:
        """A column that both have is taken from the table of patients."""
        own = self.patients.iloc[patients].reset_index(drop=True)
        names = list(dict.fromkeys([*rows, *own]))
        return pd.concat([rows.drop(columns=[it for it in own if it in rows]), own], axis=1)[names]

    def in_words(self, patients: Mask) -> str:
        return _examples(self.patients, self.key, patients)


def _with_treatments(rows: pd.DataFrame, patients: pd.DataFrame, of_row: Integers) -> pd.DataFrame:
    """Where the rows' TRTP is always ADSL's TRT01P, it is known for patients with no row too."""
    known = of_row >= 0
    for name, of_period in TREATMENTS.items():
        own, first = variable(rows, name), variable(patients, of_period)
        if own is None or first is None or own in patients:
            continue
        if not differences(rows[own][known], patients[first].iloc[of_row[known]]).any():
            patients = patients.assign(**{str(own): patients[first]})
    return patients


def spelled(table: pd.DataFrame, name: Hashable) -> Hashable | None:
    """The column of this name, in any letter case."""
    alike = (it for it in table.columns if bare_name(it) == bare_name(name))
    return name if name in table.columns else next(alike, None)


def _key(
    rows: pd.DataFrame, patients: pd.DataFrame, id: Hashable | None
) -> dict[Hashable, Hashable]:
    """The identifying columns of the second table, each with its name in the first."""
    shared = {it: own for it in patients if (own := spelled(rows, it)) is not None}
    # The shell's --id serves the analysis too, and may name a column of one file only.
    named = spelled(patients, id) if id is not None else None
    if universal := [it for it in (named, spelled(patients, "USUBJID")) if it in shared]:
        identifiers = universal[:1]
    elif id is None:
        identifiers = _identifiers(rows, patients, shared)
    else:
        lacking = "second" if named is None else "first"
        raise InputError(f"id: the {lacking} file has no column {id!r}. Name one that both have.")
    # A subject number may be unique only within its study or site.
    needs_site = patients.duplicated(identifiers).any()
    identifiers += [it for it in shared if needs_site and names_site(it) and it not in identifiers]
    return {name: shared[name] for name in identifiers}


def _identifiers(
    rows: pd.DataFrame, patients: pd.DataFrame, shared: dict[Hashable, Hashable]
) -> list[Hashable]:
    """By their names. An `id` that only counts the rows is none, if a file has a better one."""
    found = list(filter(names_patient, shared))
    others = [it for it in (*rows, *patients) if it not in (*shared, *shared.values())]
    if any(map(names_patient, others)):
        found = [it for it in found if not _numbers_rows(rows[shared[it]], patients[it])]
    if not found:
        raise InputError(
            "join: the files share no column that is known to name the patient"
            + (f", only {listing(shared)}" if shared else "")
            + ". Give it the same name in both, and name it in id=."
        )
    return found


def _numbers_rows(*columns: pd.Series) -> bool:
    """Whether each has no name, or runs 1, 2, ... or 0, 1, ... down the file."""
    return all(
        _UNNAMED.fullmatch(str(it.name))
        or (
            it.dtype.kind in "fiu"
            and it.iloc[0] in (0, 1)
            and np.all(np.diff(it.to_numpy(float)) == 1)
        )
        for it in columns
    )


def _identities(table: pd.DataFrame, key: Sequence[Hashable]) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([comparable(table[name]) for name in key])


def _examples(table: pd.DataFrame, key: list[Hashable], rows: Mask) -> str:
    named = table.loc[rows, key].drop_duplicates()
    return f"{len(named):,} patient(s) ({listing(named[key[0]].tolist(), 3)})"
