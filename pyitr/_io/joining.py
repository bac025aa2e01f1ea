"""Adds the columns of a table of patients, such as ADSL, to each patient's rows in another."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.columns import Integers, Mask, labels
from pyitr._data.identifiers import bare_name, names_patient, names_site
from pyitr._errors import InputError


@dataclass(frozen=True)
class Join:
    rows: pd.DataFrame
    patients: pd.DataFrame
    key: list[Hashable]
    patient_of_row: Integers
    """Each row's position in `patients`, or -1."""

    @classmethod
    def of(cls, rows: pd.DataFrame, patients: pd.DataFrame) -> "Join":
        for table in (rows, patients):
            if len(twice := table.columns[table.columns.duplicated()]):
                raise InputError(f"join: two columns are called {twice[0]!r}. Rename one.")
        key = _key(rows, patients)
        wanted, known = (_identities(table, key) for table in (rows, patients))
        if known.has_duplicates:
            raise InputError(
                f"join: the second file repeats {listing(key)} for "
                f"{_examples(patients, key, known.duplicated())}, so the join would repeat "
                "patients. Give the file with one row per patient, such as ADSL, in join=."
            )
        positions = known.get_indexer(wanted)
        return cls(rows, patients, key, np.where(rows[key].isna().any(axis=1), -1, positions))

    @property
    def lists_events(self) -> bool:
        """Whether the rows are such as ADAE's, of which a patient may well have none."""
        by_parameter = {"paramcd", "param"} & set(map(bare_name, self.rows.columns))
        return not by_parameter and bool(self.rows.duplicated(self.key).any())

    @property
    def without_rows(self) -> Mask:
        return ~np.isin(np.arange(len(self.patients)), self.patient_of_row)

    def table(self, kept: Mask) -> pd.DataFrame:
        """The `kept` rows, each with its patient's columns."""
        if (lost := kept & (self.patient_of_row < 0)).any():
            raise InputError(
                f"join: the second file lacks {_examples(self.rows, self.key, lost)} of the "
                "first, whom the join would lose. Add them, or leave them out with where=."
            )
        rows = self.rows[kept].reset_index(drop=True)
        patients = self.patients.iloc[self.patient_of_row[kept]].reset_index(drop=True)
        shared = [name for name in patients.columns if name in rows.columns]
        for name in shared:
            if (differ := _comparable(rows[name]) != _comparable(patients[name])).any():
                raise InputError(
                    f"join: column {name!r} is in both files, and differs for "
                    f"{_examples(rows, self.key, differ)}. Correct it, or rename it in one file."
                )
        return pd.concat([rows, patients.drop(columns=shared)], axis=1)

    def refuse_losing(self, patients: Mask) -> None:
        if patients.any() and not self.lists_events:
            lost = _examples(self.patients, self.key, patients)
            raise InputError(
                f"join: the first file has no row for {lost} of the second, whom the join would "
                "lose. Add their rows, or state the population by a column of the second file, "
                "such as where='ITTFL == \"Y\"'."
            )


def _key(rows: pd.DataFrame, patients: pd.DataFrame) -> list[Hashable]:
    shared = [name for name in rows.columns if name in patients.columns]
    if universal := [name for name in shared if bare_name(name) == "usubjid"]:
        return universal[:1]
    if not (identifiers := list(filter(names_patient, shared)) or shared[: len(shared) == 1]):
        raise InputError(
            "join: the files share no column that names the patient"
            + (f", only {listing(shared)}" if shared else "")
            + ". Call it USUBJID or id in both."
        )
    # A subject number may be unique only within its study or site.
    needs_site = patients.duplicated(identifiers).any()
    return identifiers + [name for name in shared if needs_site and names_site(name)]


def _identities(table: pd.DataFrame, key: Sequence[Hashable]) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([_comparable(table[name]) for name in key])


def _comparable(column: pd.Series) -> np.ndarray:
    """As text, and "" where missing, so that 7, 7.0 and "007" agree across formats."""
    codes, levels = labels(column.astype(str) if column.dtype.kind in "mM" else column)
    texts = (str(level).removesuffix(" 00:00:00") for level in levels)
    return np.array([*(it.lstrip("0") or "0" if it.isdigit() else it for it in texts), ""])[codes]


def _examples(table: pd.DataFrame, key: list[Hashable], rows: Mask) -> str:
    named = table.loc[rows, key].drop_duplicates()
    return f"{len(named):,} patient(s) ({listing(named[key[0]].tolist(), 3)})"
