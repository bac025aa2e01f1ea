"""Joins and filters the tables that were read, and counts what that leaves out."""

from collections.abc import Container

import numpy as np
import pandas as pd

from pyitr._data.columns import Mask, blanks
from pyitr._data.conditions import Condition
from pyitr._errors import InputError
from pyitr._io.joining import Join


def select_rows(
    tables: list[pd.DataFrame], conditions: list[Condition], where: str
) -> tuple[pd.DataFrame, str]:
    """The joined rows that meet the conditions, and in words what was left out."""
    first, patients = tables[0], tables[-1]
    on_second = [it for it in conditions if it.covariate in patients.columns]
    later = [it for it in on_second if it.covariate not in first.columns]
    if unknown := [it for it in conditions if it.covariate not in {*first, *patients}]:
        unknown[0].bind(pd.DataFrame(columns=list({*first, *patients})), argument="where")
    # A level such as "Screen Failure" may be in the second file only.
    shared = on_second if len(tables) > 1 else []
    kept, lacking = _meeting(first, [it for it in conditions if it not in later], shared)
    if len(tables) == 1:
        table, absent = (first[kept].reset_index(drop=True) if conditions else first), 0
    else:
        join = Join.of(first, patients)
        without_rows = join.without_rows & _meeting(patients, on_second)[0]
        wanted, unanswered = (rows[join.patient_of_row] for rows in _meeting(patients, later))
        is_known = join.patient_of_row >= 0
        table, absent = join.table(kept & (wanted | ~is_known)), int(without_rows.sum())
        lacking |= unanswered & is_known
        join.refuse_losing(without_rows)
    words = ""
    if conditions:
        if len(table) == 0:
            raise InputError(
                f"where: no row meets {where}. Loosen it. A blank fails every condition but "
                '"is missing".'
            )
        left_out = f"{len(first) - len(table):,} left out"
        left_out += f", {lacking.sum():,} of them with a missing value" if lacking.any() else ""
        words = f", where {where} ({len(table):,} of {len(first):,} rows; {left_out})"
    return table, words + f"; {absent:,} patient(s) have no row" * (absent > 0)


def _meeting(
    table: pd.DataFrame, conditions: list[Condition], checked: Container[Condition] = ()
) -> tuple[Mask, Mask]:
    """The rows that meet them all, and those that fail one for lack of a value."""
    kept, lacking = np.ones(len(table), np.bool_), np.zeros(len(table), np.bool_)
    for condition in conditions:
        meets = condition.selects(table, "where", strict=condition not in checked)
        kept &= meets
        lacking |= ~meets & blanks(table[condition.covariate])
    return kept, lacking
