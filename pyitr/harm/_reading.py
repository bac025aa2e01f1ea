"""From the user's table, of patients or of published counts, to the rows of a `ModelRows`."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles
from pyitr._data.columns import Floats, Mask, check_table, column, fold, labels, numbers
from pyitr._data.covariates import Covariate, Covariates
from pyitr._data.levels import NO, YES
from pyitr._data.naming import read_naming
from pyitr._data.outcomes import Outcome, read_outcome
from pyitr._data.patients import MOST_LEVELS_AS_TERMS, Patients, read_patients
from pyitr._data.roles import OutcomeRoles, Roles
from pyitr._errors import InputError
from pyitr._output.study import Study
from pyitr.harm._model.rows import ModelRows

STRATUM = "stratum"
_MAX_COUNT = 10**9
_SCALES_OF_NUMBERS = ("mean", "mean_difference", "mean_ratio", "rate_ratio")


@dataclass(frozen=True)
class Rows:
    """The rows that are analysed. Without `totals`, each is a patient."""

    patients: Patients
    totals: Floats | None
    """By row of the user's table."""

    @property
    def sizes(self) -> Floats:
        return np.ones(self.patients.n) if self.totals is None else self.totals[self.patients.rows]

    @property
    def has_sites(self) -> bool:
        """Whether there are too many strata for each to be a term of the model."""
        strata = self.patients.design.strata
        return strata is not None and strata.max() >= MOST_LEVELS_AS_TERMS

    def excluded(self) -> pd.DataFrame:
        """Patients are counted, and not rows. A row without a total counts once."""
        sizes = None if self.totals is None else np.nan_to_num(self.totals, nan=1)
        return self.patients.exclusions.table(sizes)

    def study(self) -> Study:
        study, patients = Study.of(self.patients), self.patients
        if self.totals is None:
            return study
        events, sizes = patients.outcome.values, self.sizes
        arms = np.zeros(patients.n, np.intp) if patients._arms is None else patients.arms.codes
        return replace(
            study,
            sizes=tuple(np.bincount(arms, sizes).astype(int).tolist()),
            endpoint_words=f"Endpoint: {study.endpoint}. By the counts in {patients.n:,} rows, "
            f"there are {events.sum():,.0f} events among {sizes.sum():,.0f} patients.",
            covariates=0,
            missing=(),
            baseline=(),
        )

    def trial(self) -> ModelRows:
        patients, design, ones = self.patients, self.patients.design, np.ones(self.patients.n)
        confounders, strata = patients.adjust, None if self.has_sites else design.strata
        if strata is not None:
            spec = Covariate(STRATUM, "nominal", tuple(range(1, strata.max() + 2)))
            known = patients.covariates.names + confounders.names
            if len(design.strata_names) > 1 or design.strata_names[0] not in known:
                confounders += Covariates((spec,), (strata.astype(np.float64),), patients.n)
        return ModelRows(
            covariates=patients.covariates,
            confounders=confounders,
            arm=np.zeros(patients.n, np.intp) if patients._arms is None else patients.arms.codes,
            y=patients.outcome.values,
            exposure=ones,
            count=ones,
            patients=self.sizes,
            weight=ones if design.weights is None else design.weights,
            stratum=strata,
            unit=design.clusters,
            clustered=design.clusters is not None,
            robust=self.has_sites or design.clusters is not None or design.weights is not None,
        )


def read_rows(data: pd.DataFrame, roles: Roles, totals: Hashable | None, scale: object) -> Rows:
    assert roles.outcome is not None
    if totals is None:
        patients, sizes = _read_individuals(data, roles, roles.outcome), None
        if patients.outcome.kind == "ordered" and scale in _SCALES_OF_NUMBERS:
            values = read_outcome(data, roles.outcome.name)[patients.rows]
            patients = replace(patients, _outcome=Outcome(roles.outcome.name, "continuous", values))
    else:
        patients, sizes = _read_groups(data, roles, roles.outcome, totals, scale == "rate_ratio")
    patients = patients.leave_out(~patients.outcome.seen, "missing outcome")
    if patients.n == 0:
        raise InputError(
            f"No patient is left to analyse: each row lacks {roles.outcome.name!r}, its arm or its "
            "time, or has a total of 0. Fill in what is missing."
        )
    rows = Rows(patients, sizes)
    return replace(rows, patients=_in_whole_strata(patients)) if rows.has_sites else rows


def _read_individuals(data: pd.DataFrame, roles: Roles, where: OutcomeRoles) -> Patients:
    """A harm that no one had is no fault, although its level then does not occur."""
    check_table(data)
    positive = {fold(level) for level in as_list(where.positive)}
    if positive and positive <= set(YES) and where.event is None and where.censored is None:
        codes, levels = labels(column(data, where.name, "outcome"))
        if len(levels) == 1 and fold(levels[0]) in NO:
            zeros = data.copy(deep=False)
            zeros[where.name] = np.where(codes < 0, np.nan, 0.0)
            found = read_patients(zeros, replace(roles, outcome=replace(where, positive=None)))
            coding = f"No patient had an event: all have {where.name} = {levels[0]}."
            return replace(found, _outcome=replace(found.outcome, coding=coding))
    return read_patients(data, roles)


def _in_whole_strata(patients: Patients) -> Patients:
    """A site without some arm cannot be balanced."""
    strata, arms = patients.design.strata, patients.arms
    assert strata is not None
    present = np.zeros((strata.max() + 1, len(arms.labels)), np.bool_)
    present[strata, arms.codes] = True
    whole = present.sum(axis=1) == len(arms.labels)
    if not whole.any():
        raise InputError(
            "No stratum has patients in every arm, so arms cannot be compared within strata. If "
            "whole sites were randomised, name them in cluster= instead."
        )
    return patients.leave_out(~whole[strata], "stratum lacks an arm")


def _read_groups(
    data: pd.DataFrame, roles: Roles, where: OutcomeRoles, totals: Hashable, of_rates: bool
) -> tuple[Patients, Floats]:
    for argument in ("event", "censored", "competing", "positive"):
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
    of_rates |= exposure is not None
    too_many = (events > 0) & (sizes == 0) if of_rates else events > sizes
    _refuse(too_many, where.name, f"more events than patients in {totals!r}")
    outcome = Outcome(where.name, "count" if of_rates else "binary", events, exposure=exposure)
    patients = replace(
        patients, _outcome=outcome.take(patients.rows), naming=read_naming(data, roles)
    )
    patients = patients.leave_out(np.isnan(sizes[patients.rows]), "missing total")
    return patients.leave_out(sizes[patients.rows] == 0, "no patients"), sizes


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
