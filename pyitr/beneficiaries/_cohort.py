"""Reads the table into the four groups that can be observed: G, P, CG and CP."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing
from pyitr._data.arms import Arms, Exclusions, read_arms, read_labels
from pyitr._data.columns import (
    Floats,
    Label,
    Mask,
    column,
    find_level,
    labels,
    parse_numbers,
    plain,
)
from pyitr._data.covariates import Covariates
from pyitr._data.outcomes import direction, is_binary, read_binary, read_outcome
from pyitr._errors import InputError

REFERENCES = {"poor": "P", "control": "CG"}


@dataclass(frozen=True)
class Cohort:
    """Every array has an entry for each row of the user's table."""

    covariates: Covariates
    groups: dict[str, Mask]
    """G and P in the arm that is split; CG and CP in the control arm, empty if there is none."""
    relapse: Floats | None
    arm: Label | None
    control: Label | None
    excluded: pd.DataFrame

    def size(self, group: str) -> int:
        return int(self.groups[group].sum())

    def clustered(self, reference: str) -> Mask:
        return self.groups["G"] | self.groups[REFERENCES[reference]]

    def second_reference(self, reference: str) -> str | None:
        """The reference that was not chosen, if it has any patient."""
        other = "control" if reference == "poor" else "poor"
        return other if self.size(REFERENCES[other]) else None


def read_cohort(
    data: pd.DataFrame,
    covariates: Covariates,
    good: Floats,
    relapse: Floats | None,
    treatment: Hashable | None,
    arm: Any,
    control: Any,
) -> Cohort:
    arms, split, compared = _choose_arms(data, treatment, arm, control)
    codes = np.zeros(len(data), dtype=np.intp) if arms is None else arms.codes
    in_arm, in_control = codes == split, np.isin(codes, as_list(compared))
    exclusions = Exclusions(len(data), arms)
    exclusions.drop(~(in_arm | in_control), "other arm")
    exclusions.drop(np.isnan(good), "missing outcome")
    return Cohort(
        covariates,
        {
            "G": in_arm & (good == 1),
            "P": in_arm & (good == 0),
            "CG": in_control & (good == 1),
            "CP": in_control & (good == 0),
        },
        relapse,
        None if arms is None else arms.labels[split],
        None if arms is None or compared is None else arms.labels[compared],
        exclusions.table(),
    )


def read_good(
    data: pd.DataFrame, outcome: Hashable, better: str, positive: Any
) -> tuple[Floats, str]:
    """1 for a good outcome, 0 for a poor one, NaN for missing; and what good means, in words."""
    higher = direction(better) > 0
    values = read_outcome(data, outcome, positive)
    if not is_binary(values):
        raise InputError(
            f"Column {outcome!r} has {listing(labels(data[outcome])[1], 5)}, and the method needs "
            "each outcome to be good or poor. Make a 0/1 column from a threshold fixed in advance, "
            "or name the level or levels that count as 1 with positive=."
        )
    if positive is None:
        meaning = f"{outcome} is {int(higher)}"
    else:
        meaning = f"{outcome} is {'' if higher else 'not '}{_either(positive)}"
    return (values if higher else 1 - values), meaning


def read_relapse(data: pd.DataFrame, relapse: Hashable, relapsed: Any) -> tuple[Floats, str]:
    """1 for a relapse, 0 for none, NaN for unknown; and what a relapse means, in words."""
    # Checked here because the shared reader's messages name positive=, which is the outcome's.
    levels = labels(column(data, relapse, "relapse"))[1]
    for level in as_list(relapsed):
        find_level(level, levels, "relapsed", relapse)
    if relapsed is None and not np.isin(parse_numbers(levels), (0, 1)).all():
        raise InputError(
            f"Column {relapse!r} should be 0/1 but has {listing(levels, 5)}. Recode it, or name "
            "the level or levels that mean a relapse with relapsed=."
        )
    meaning = f"{relapse} is {1 if relapsed is None else _either(relapsed)}"
    return read_binary(data, relapse, relapsed, "relapse"), meaning


def check_groups(cohort: Cohort, reference: str, good_means: str) -> None:
    """Refuses a cohort with no one to split, or no one to compare them with."""
    where = "" if cohort.arm is None else f" in arm {cohort.arm!r}"
    if not cohort.size("G"):
        raise InputError(
            f"No patient{where} has a good outcome ({good_means}), so there is no one to split. "
            "Check outcome=, better= and positive=."
        )
    if cohort.size(REFERENCES[reference]):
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
    arms = read_labels(data, treatment)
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


def _either(levels: Any) -> str:
    return " or ".join(repr(plain(level)) for level in as_list(levels))
