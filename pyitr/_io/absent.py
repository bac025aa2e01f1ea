"""The patients who have no row at the chosen visit or parameter. ADaM writes none for them."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pyitr._data import cdisc
from pyitr._data.columns import Integers, Mask
from pyitr._data.declared import Reading


@dataclass(frozen=True)
class Records:
    """A table in which a patient may have any number of rows."""

    table: pd.DataFrame
    patient_of_row: Integers
    """From 0, or -1 for a row of no known patient."""
    patients: int

    @cached_property
    def has_findings(self) -> bool:
        """Whether it has ADaM's basic structure, in which a row is a measurement that was due."""
        by_visit = cdisc.variable(self.table, "AVISIT") is not None and not self.has_terms
        return by_visit or self.parameter is not None

    @property
    def has_terms(self) -> bool:
        """Whether it lists occurrences, as ADAE does, of which a patient may well have none."""
        return any(map(cdisc.names_occurrence, self.table.columns))

    @property
    def parameter(self) -> Hashable | None:
        return cdisc.variable(self.table, "PARAMCD", "PARAM")

    def counts(self, rows: Mask) -> Integers:
        """Of these rows, by patient."""
        return np.bincount(self.patient_of_row[rows] + 1, minlength=self.patients + 1)[1:]

    def first_of(self, rows: Mask) -> Integers:
        """Each patient's first among these rows, or -1."""
        first, places = np.full(self.patients + 1, -1), np.flatnonzero(rows)[::-1]
        first[self.patient_of_row[places]] = places
        return first[:-1]

    @cached_property
    def _first(self) -> Integers:
        return self.first_of(np.ones(len(self.table), np.bool_))

    @property
    def have_none(self) -> Mask:
        """The patients with no row at all."""
        return self._first < 0

    def describes_patient(self, name: Hashable) -> bool:
        """Whether the column is the same in all of a patient's rows, and is no measurement."""
        if cdisc.selects_record(name) or cdisc.is_analysis_value(name):
            return False
        known = self.patient_of_row >= 0
        try:
            codes = pd.factorize(self.table[name])[0]
        except TypeError:  # R's list column
            return False
        return np.array_equal(codes[known], codes[self._first[self.patient_of_row[known]]])

    def tells_rows_apart(self, name: Hashable) -> bool:
        """Whether a condition on it picks among a patient's rows. In ADaM, BASE picks patients."""
        return cdisc.selects_record(name) or not (self.has_findings or self.describes_patient(name))

    def with_rows_for(self, kept: Mask, absent: Mask, of_parameter: Mask) -> pd.DataFrame:
        """The `kept` rows, and then one for each `absent` patient.

        It has what describes the patient, the parameter's baseline, and no measurement.
        """
        rows, none = np.flatnonzero(kept), np.full(absent.sum(), -1)
        own, baseline = self._first[absent], self.first_of(of_parameter)[absent]
        columns = {}
        for at, (name, series) in enumerate(self.table.items()):
            if cdisc.is_baseline_value(name):
                added = baseline
            elif cdisc.selects_record(name) or str(name).upper() == "AVALU":
                is_chosen = series.iloc[rows].nunique(dropna=False) == 1
                added = np.full(len(none), rows[0]) if is_chosen else none
            else:
                added = own if np.any(own >= 0) and self.describes_patient(name) else none
            values = self._with_written_no(name) if np.any(added < 0) else series
            columns[at] = values.reindex(np.append(rows, added)).reset_index(drop=True)
        return pd.DataFrame(columns).set_axis(self.table.columns, axis=1)

    def _with_written_no(self, name: Hashable) -> pd.Series:
        """In a flag, so that the blank of an absent patient does not pass for no."""
        reading, answers = Reading.of(self.table, name), cdisc.flag_answers(name)
        series = reading.read(self.table[name])
        if reading.is_flag and answers == ("N", "Y"):
            return series.astype(object).astype(pd.CategoricalDtype(answers))
        return series
