"""Joins and filters the tables that were read, and counts what that leaves out."""

from collections.abc import Container, Hashable

import numpy as np
import pandas as pd

from pyitr._data import cdisc
from pyitr._data.columns import Mask, stored_column
from pyitr._data.conditions import Condition
from pyitr._errors import InputError
from pyitr._io.absent import Records
from pyitr._io.joining import Join, spelled


def select_rows(
    tables: list[pd.DataFrame],
    conditions: list[Condition],
    where: str,
    id: Hashable | None,
    absent: str | None,
) -> tuple[pd.DataFrame, str]:
    """The joined rows that meet the conditions, and in words what was left out or added."""
    first = tables[0]
    join = Join.of(first, tables[1], id) if len(tables) > 1 else None
    second = first.iloc[:0, :0] if join is None else join.patients
    if unknown := [it for it in conditions if it.covariate not in {*first, *second}]:
        unknown[0].bind(pd.DataFrame(columns=list({*first, *second})), argument="where")
    on_second = [it for it in conditions if it.covariate in second.columns]
    on_first = [it for it in conditions if it.covariate in first.columns]
    # A level such as "Screen Failure" may be in the second file only.
    kept, lacking = _meeting(first, on_first, on_second)
    if join is None:
        records = _records(first, id, absent) if conditions else None
        wanted = np.ones(records.patients if records else 0, np.bool_)
    else:
        records = Records(first, join.patient_of_row, len(second))
        wanted, is_known = _meeting(second, on_second)[0], join.patient_of_row >= 0
        meets, unanswered = _meeting(second, [it for it in on_second if it not in on_first])
        kept &= meets[join.patient_of_row] | ~is_known
        lacking |= unanswered[join.patient_of_row] & is_known
        join.check(kept)
    words = "" if join is None else join.key_in_words
    words += _filter_in_words(where, kept, lacking) if conditions else ""
    table, added = first if kept.all() else first[kept].reset_index(drop=True), np.empty(0, np.intp)
    if records is not None:
        own = [it for it in on_first if it not in on_second]
        of_parameter = [it for it in own if cdisc.selects_parameter(it.covariate)]
        has_parameter = _meeting(first, of_parameter)[0]
        rowless = wanted & _lacking_a_row(records, own, has_parameter) & (records.counts(kept) == 0)
        due = _due(records, kept, rowless, has_parameter, absent, join)
        dropped = ~due & (rowless | (wanted & records.have_none))
        if due.any():
            table, added = records.with_rows_for(kept, due, has_parameter), np.flatnonzero(due)
            words += f"; {due.sum():,} patient(s) have no such row, and so a missing outcome"
        if dropped.any():
            words += f"; {dropped.sum():,} patient(s) have no row"
    if join is not None:
        table = join.with_patients(table, np.append(join.patient_of_row[kept], added))
    return table, words


def _records(table: pd.DataFrame, id: Hashable | None, absent: str | None) -> Records | None:
    """Of a file on its own, if it is known which rows are one patient's."""
    name = spelled(table, "USUBJID" if id is None else id)
    if name is None and absent == "keep":
        raise InputError("absent= needs the column that names the patient. Name it in id=.")
    if name is None or table.columns.has_duplicates:
        return None
    codes, patients = pd.factorize(stored_column(table, name, "id"))
    return Records(table, codes, len(patients))


def _lacking_a_row(records: Records, conditions: list[Condition], has_parameter: Mask) -> Mask:
    """Who has no row where the conditions look, and is known to pass those that pick patients.

    One on the analysis value, such as "CHG is not missing", would be failed by a missing outcome.
    """
    if any(cdisc.is_analysis_value(it.covariate) for it in conditions):
        return np.zeros(records.patients, np.bool_)
    looking = [it for it in conditions if records.tells_rows_apart(it.covariate)]
    picking = [it for it in conditions if it not in looking]
    lacking = records.counts(_meeting(records.table, looking)[0]) == 0
    if not picking:
        return lacking
    own = [it for it in picking if records.describes_patient(it.covariate)]
    passing = _meeting(records.table, picking)[0] & (has_parameter | (own == picking))
    return lacking & (records.counts(passing) > 0)


def _due(
    records: Records,
    kept: Mask,
    rowless: Mask,
    has_parameter: Mask,
    absent: str | None,
    join: Join | None,
) -> Mask:
    """Those of the patients without a row who get one, with a missing outcome."""
    nobody = np.zeros_like(rowless)
    if absent is not None or not rowless.any():
        return rowless if absent == "keep" else nobody
    parameter = records.parameter
    if records.has_findings and (
        parameter is None or records.table[parameter][kept].nunique() == 1
    ):
        # Without ADSL, only those who ever had the parameter are known to be in its population.
        return rowless if join is not None else rowless & (records.counts(has_parameter) > 0)
    if join is None:
        return nobody
    if records.has_findings:
        rowless = rowless & records.have_none
    elif records.has_terms or records.counts(kept).max() > 1:
        return nobody
    if rowless.any():
        raise InputError(
            f"join: the first file has no row for {join.in_words(rowless)} of the second, whom "
            "the join would lose. If their outcome is missing, give absent='keep'. If they are "
            "not to be analysed, or the rows are events that they did not have, give "
            "absent='drop', or state the population in where=."
        )
    return nobody


def _filter_in_words(where: str, kept: Mask, lacking: Mask) -> str:
    if not kept.any():
        raise InputError(
            f"where: no row meets {where}. Loosen it. A missing value fails every condition but "
            '"is missing".'
        )
    left_out = f"{(~kept).sum():,} left out"
    left_out += f", {lacking.sum():,} of them with a missing value" if lacking.any() else ""
    return f", where {where} ({kept.sum():,} of {len(kept):,} rows; {left_out})"


def _meeting(
    table: pd.DataFrame, conditions: list[Condition], checked: Container[Condition] = ()
) -> tuple[Mask, Mask]:
    """The rows that meet them all, and those that fail one for lack of a value."""
    kept, lacking = np.ones(len(table), np.bool_), np.zeros(len(table), np.bool_)
    for condition in conditions:
        meets = condition.selects(table, "where", strict=condition not in checked)
        kept &= meets
        lacking |= ~meets & condition.lacks(table)
    return kept, lacking
