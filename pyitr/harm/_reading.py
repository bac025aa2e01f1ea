"""From the user's table, of patients or of published counts, to patients."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles
from pyitr._data.columns import Floats, Mask, fold, labels, numbers
from pyitr._data.declared import column
from pyitr._data.naming import read_naming
from pyitr._data.outcomes import Outcome
from pyitr._data.patients import Patients, read_patients
from pyitr._data.roles import OutcomeRoles, Roles
from pyitr._data.words import NO, YES
from pyitr._errors import InputError

_MAX_COUNT = 10**9
_MOST_WRITTEN_OUT = 100_000
"""Patients. In larger counts each entry stands for several, so that the cost stops growing."""
_SCALES_OF_NUMBERS = ("mean", "mean_difference", "mean_ratio", "rate_ratio")


def read_harm_patients(data: pd.DataFrame, roles: Roles, scale: object) -> Patients:
    assert roles.outcome is not None
    patients = _read_individuals(data, roles, roles.outcome)
    if patients.outcome.kind == "ordered" and scale in _SCALES_OF_NUMBERS:
        values = numbers(column(data, roles.outcome.name, "outcome"))[patients.rows]
        return patients.with_outcome(Outcome(roles.outcome.name, "continuous", values))
    return patients


def _read_individuals(data: pd.DataFrame, roles: Roles, where: OutcomeRoles) -> Patients:
    """A harm that no one had is no fault, although its level then does not occur."""
    positive = {fold(level) for level in as_list(where.positive)}
    if positive and positive <= YES and where.negative is None:
        levels = labels(column(data, where.name, "outcome"))[1]
        if len(levels) == 1 and fold(levels[0]) in NO:
            roles = replace(roles, outcome=replace(where, negative=levels))
    return read_patients(data, roles)


def read_counts(
    data: pd.DataFrame, roles: Roles, totals: Hashable, scale: object
) -> tuple[Patients, Floats]:
    """The patients behind the counts, and the total of each row of the table."""
    where = roles.outcome
    assert where is not None
    for argument in ("event", "censored", "competing", "positive", "negative"):
        if getattr(where, argument) is not None:
            raise InputError(
                f"With totals= the outcome is a number of events, so {argument}= has no meaning. "
                "Leave one of them out."
            )
    patients = read_patients(data, replace(roles, outcome=None))
    single = {"outcome": where.name, "totals": totals, "exposure": where.exposure}
    for baseline in ("covariates", "adjust"):
        distinct_roles(**single, treatment=roles.treatment, **{baseline: getattr(roles, baseline)})
    sizes, events = _counts(data, totals, "totals"), _counts(data, where.name, "outcome")
    exposure = None
    if where.exposure is not None:
        exposure = numbers(column(data, where.exposure, "exposure"))
        _refuse(exposure < 0, where.exposure, "a negative time")
        _refuse((exposure == 0) & (events > 0), where.exposure, "events but a time of 0")
        events = np.where(exposure > 0, events, np.nan)
    of_rates = scale == "rate_ratio" or exposure is not None
    too_many = (events > 0) & (sizes == 0) if of_rates else events > sizes
    _refuse(too_many, where.name, f"more events than patients in {totals!r}")
    outcome = Outcome(where.name, "count" if of_rates else "binary", events, exposure=exposure)
    groups = replace(
        patients.with_outcome(outcome.take(patients.rows)), naming=read_naming(data, roles)
    )
    groups = groups.leave_out(np.isnan(sizes[groups.rows]), "missing total")
    groups = groups.leave_out(sizes[groups.rows] == 0, "no patients")
    return _patients_of(groups, sizes[groups.rows]), sizes


def _patients_of(groups: Patients, sizes: Floats) -> Patients:
    """Each patient has the event or not, or has an equal part of the group's events and time."""
    outcome = groups.outcome
    if outcome.kind == "count":
        exposure = np.ones(groups.n) if outcome.exposure is None else outcome.exposure / sizes
        groups = groups.with_outcome(
            replace(outcome, values=outcome.values / sizes, exposure=exposure)
        )
    else:
        events = np.nan_to_num(outcome.values)
        groups = groups.take(np.tile(np.arange(groups.n), 2))
        sizes = np.append(events, sizes - events)
        values = np.where(groups.outcome.seen, np.repeat([1.0, 0.0], len(events)), np.nan)
        groups = groups.with_outcome(replace(outcome, values=values))
    share = min(1.0, _MOST_WRITTEN_OUT / max(sizes.sum(), 1))
    copies = np.ceil(share * sizes).astype(np.intp)
    counts = None if share == 1 else sizes / np.maximum(copies, 1)
    return replace(groups, counts=counts).take(np.repeat(np.arange(groups.n), copies))


def _counts(data: pd.DataFrame, name: Hashable, argument: str) -> Floats:
    values = numbers(column(data, name, argument))
    wrong = (values < 0) | (values % 1 > 0) | (values > _MAX_COUNT)
    _refuse(wrong, name, f"no count (a whole number from 0 to {_MAX_COUNT:,})")
    return values


def _refuse(rows: Mask, name: Hashable, fault: str) -> None:
    if rows.any():
        raise InputError(
            f"Column {name!r} has {rows.sum():,} row(s) with {fault}, first in row "
            f"{rows.argmax() + 1:,}. Correct them, or set them to missing."
        )
