"""Reads the table into the four groups that can be observed: G, P, CG and CP."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles, listing
from pyitr._data.arms import Arms, read_arms, read_labels
from pyitr._data.columns import (
    Floats,
    Label,
    Mask,
    check_table,
    find_level,
    labels,
    parse_numbers,
)
from pyitr._data.covariates import Covariates
from pyitr._data.levels import either
from pyitr._data.naming import read_naming
from pyitr._data.outcomes import Outcome, direction, read_endpoint
from pyitr._data.patients import Patients, read_patients
from pyitr._data.roles import OutcomeRoles, Roles
from pyitr._errors import InputError
from pyitr._trial.order import in_canonical_order

REFERENCES = {"poor": "P", "control": "CG"}


@dataclass(frozen=True)
class Cohort:
    """Arrays follow `patients`, in whose canonical order the table's own breaks no tie."""

    patients: Patients
    groups: dict[str, Mask]
    """G and P in the arm that is split; CG and CP in the control arm, empty if there is none."""
    relapse: Floats | None
    arm: Label | None
    control: Label | None
    good_means: str
    relapse_coding: str | None

    @property
    def covariates(self) -> Covariates:
        return self.patients.covariates

    def labelled(self, like_gi: Mask) -> dict[str, Mask]:
        good = self.groups["G"]
        groups = {"GE": good & ~like_gi, "GI": good & like_gi, "PI": self.groups["P"]}
        return groups | {it: self.groups[it] for it in ("CG", "CP") if self.control is not None}

    def size(self, group: str) -> int:
        return int(self.groups[group].sum())

    def clustered(self, reference: str) -> Mask:
        return self.groups["G"] | self.groups[REFERENCES[reference]]

    def second_reference(self, reference: str) -> str | None:
        """The reference that was not chosen, if it has any patient."""
        other = "control" if reference == "poor" else "poor"
        return other if self.size(REFERENCES[other]) else None


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The arguments that say how to read a trial. A second trial inherits those it lacks."""

    outcome: Hashable
    better: str | None
    positive: Any
    negative: Any
    treatment: Hashable | None
    arm: Any
    control: Any
    relapse: Hashable | None
    relapsed: Any
    not_relapsed: Any


def read_cohort(
    data: pd.DataFrame, columns: Columns, roles: Roles, known: Mapping[Hashable, str] | None = None
) -> Cohort:
    """`roles` has the covariates, identifier and labels. `known` are an earlier trial's labels."""
    check_table(data)
    outcome, treatment, relapse = columns.outcome, columns.treatment, columns.relapse
    distinct_roles(
        outcome=outcome,
        treatment=treatment,
        relapse=relapse,
        id=roles.id,
        covariates=roles.covariates,
    )
    higher = direction(columns.better) > 0
    arms, split, compared = _choose_arms(data, treatment, columns.arm, columns.control)
    roles = replace(
        roles, outcome=OutcomeRoles(outcome, positive=columns.positive, negative=columns.negative)
    )
    if arms is not None and len(arms.labels) > 1:
        roles = replace(
            roles, treatment=treatment, control=arms.labels[split if compared is None else compared]
        )
    patients = read_patients(data, roles)
    if patients.outcome.kind != "binary":
        raise InputError(
            f"Column {outcome!r} has {listing(labels(data[outcome])[1], 5)}, and the method needs "
            "each outcome to be good or poor. Make a 0/1 column from a threshold fixed in advance, "
            "or name the level or levels that count as 1 with positive=."
        )
    naming = read_naming(data, replace(roles, adjust=as_list(relapse)))
    naming = replace(naming, labels={**(known or {}), **naming.labels})
    codes = np.zeros(len(data), dtype=np.intp) if arms is None else arms.codes
    patients = replace(patients, naming=naming)
    patients = patients.leave_out(codes[patients.rows] < 0, "missing treatment")
    others = ~np.isin(codes[patients.rows], [split, *as_list(compared)])
    patients = patients.leave_out(others, "other arm")
    patients = patients.leave_out(~patients.outcome.seen, "missing outcome")

    later = None if relapse is None else _read_relapse(data, columns)
    relapses = np.zeros(patients.n) if later is None else later.values[patients.rows]
    patients = in_canonical_order(patients, 1 if higher else -1, numbers=[relapses])
    good, in_arm = patients.outcome.values == higher, codes[patients.rows] == split
    same, other = (columns.positive, columns.negative)[:: 1 if higher else -1]
    yes = str(int(higher)) if other is None else f"not {either(as_list(other))}"
    yes = yes if same is None else either(as_list(same))
    return Cohort(
        patients,
        {"G": in_arm & good, "P": in_arm & ~good, "CG": ~in_arm & good, "CP": ~in_arm & ~good},
        None if later is None else later.values[patients.rows],
        None if arms is None else arms.labels[split],
        None if arms is None or compared is None else arms.labels[compared],
        f"{naming(outcome)} is {yes}",
        None if later is None else f"Relapse: {naming(relapse)}. {later.coding}",
    )


def _read_relapse(data: pd.DataFrame, columns: Columns) -> Outcome:
    relapse, relapsed, lasting = columns.relapse, columns.relapsed, columns.not_relapsed
    try:
        later = read_endpoint(
            data, OutcomeRoles(relapse, positive=relapsed, negative=lasting, argument="relapse")
        )
    except InputError as error:  # The shared checks name the arguments of the outcome.
        own = {"positive": "relapsed", "negative": "not_relapsed"}
        message = re.sub(r"\b(positive|negative)(?=[=:])", lambda it: own[it[0]], str(error))
        raise InputError(message) from None
    if later.kind != "binary":
        raise InputError(
            f"Column {relapse!r} should be 0/1 but has {listing(labels(data[relapse])[1], 5)}. "
            "Recode it, or name the level or levels that mean a relapse with relapsed=."
        )
    return later


def check_groups(cohort: Cohort, reference: str | None) -> None:
    """Refuses a cohort with no one to split, or none of the `reference` to compare them with."""
    good_means = cohort.good_means
    where = "" if cohort.arm is None else f" in arm {cohort.arm!r}"
    if not cohort.size("G"):
        raise InputError(
            f"No patient{where} has a good outcome ({good_means}), so there is no one to split. "
            "Check outcome=, better= and positive=."
        )
    if reference is None or cohort.size(REFERENCES[reference]):
        return
    if reference == "poor":
        raise InputError(
            f"Every patient{where} has a good outcome ({good_means}), so there is no poor outcome "
            "to compare with. Include the patients with a poor outcome, or use "
            "reference='control' with a control arm."
        )
    cause = (
        "a control arm other than the arm that is split. Name it with treatment= and control="
        if cohort.control is None
        else f"good outcomes in the control arm, and {cohort.control!r} has none. Check control="
    )
    raise InputError(f"reference='control' needs {cause}, or use reference='poor'.")


def _choose_arms(
    data: pd.DataFrame, treatment: Hashable | None, arm: Any, control: Any
) -> tuple[Arms | None, int, int | None]:
    """The arms, the code of the one to split, and the code of its control if it has one."""
    if treatment is None:
        if arm is not None or control is not None:
            raise InputError("arm= and control= name values of a column. Name it in treatment=.")
        return None, 0, None
    arms = read_labels(data, treatment, control)
    if control is None:
        if arm is None and len(arms.labels) == 1:
            return arms, 0, None
        zero_one = sorted(parse_numbers(arms.labels).tolist()) == [0, 1]
        if arm is not None and not zero_one:
            return arms, find_level(arm, arms.labels, "arm", treatment), None
    arms = read_arms(data, treatment, control)
    if arm is None and len(arms.labels) > 2:
        raise InputError(
            f"Column {treatment!r} has {len(arms.labels)} arms, and one is split at a time. "
            f"Set arm= to one of {listing(arms.labels)}."
        )
    split = 1 if arm is None else find_level(arm, arms.labels, "arm", treatment)
    return arms, split, 0 if split else None
