"""The treatment column, and the count of patients who are left out."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.cdisc import companion_order, flag_answers, is_no_arm
from pyitr._data.columns import (
    Floats,
    Integers,
    Label,
    Mask,
    check_spelling,
    find_level,
    fold,
    labels,
)
from pyitr._data.declared import ask, column, is_as_is
from pyitr._data.words import looks_like_no_arm
from pyitr._errors import InputError

MAX_ARMS = 20


@dataclass(frozen=True)
class Arms:
    name: Hashable
    labels: tuple[Label, ...]
    """The control arm comes first."""
    codes: Integers
    """Each patient's position in `labels`, or -1 if it is missing."""

    def take(self, rows: Mask | Integers) -> "Arms":
        return Arms(self.name, self.labels, self.codes[rows])

    def counts(self) -> Integers:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.labels))

    def indicators(self) -> Floats:
        """Patients by arms: 1 for the patient's own."""
        return 1.0 * (self.codes[:, None] == np.arange(len(self.labels)))


def read_labels(data: pd.DataFrame, treatment: Hashable, control: Any = None) -> Arms:
    """The arms in their own order, however few, for an analysis that needs no control."""
    series = column(data, treatment, "treatment")
    codes, levels = labels(series)
    if len(levels) > MAX_ARMS:
        raise InputError(
            f"Column {treatment!r} has {len(levels):,} different values and the limit is "
            f"{MAX_ARMS} arms. Name the column of assigned arms, or group the doses."
        )
    order = None if series.dtype == "category" else companion_order(data, treatment, codes)
    arms = levels if order is None else tuple(levels[at] for at in order)
    if not is_as_is(data, treatment):
        check_spelling(treatment, levels, "as_is")
        arms = _without_codes_for_none(treatment, arms, control)
    recode = np.array([*(arms.index(level) if level in arms else -1 for level in levels), -1])
    return Arms(treatment, arms, recode[codes])


def _without_codes_for_none(
    name: Hashable, levels: tuple[Label, ...], control: Any
) -> tuple[Label, ...]:
    """CDISC's are followed, and others are refused. What the user calls the control is an arm."""
    unnamed = [level for level in levels if control is None or fold(level) != fold(control)]
    arms = tuple(it for it in levels if it not in unnamed or not is_no_arm(name, it))
    doubtful = [level for level in arms if level in unnamed and looks_like_no_arm(level)]
    if doubtful and len(arms) > 2:
        doubt = f"Column {name!r} has {listing(doubtful)}, which may be no arm."
        raise ask(name, doubtful, doubt, "To compare every level as an arm")
    return arms


def read_arms(data: pd.DataFrame, treatment: Hashable, control: Any) -> Arms:
    """Two or more arms. `control` may be None only if they are 0/1, boolean or a flag."""
    found = read_labels(data, treatment, control)
    levels = found.labels
    if len(levels) < 2:
        has = f"only one arm, {levels[0]!r}" if levels else "no values"
        raise InputError(f"Column {treatment!r} has {has}. A comparison needs at least two arms.")
    if control is None:
        # Categories that were put in the order 1, 0 may have 1 as their reference.
        zero_one = [str(int(level) if isinstance(level, bool) else level) for level in levels]
        if zero_one != ["0", "1"] and levels != flag_answers(treatment):
            raise InputError(
                f"Say which arm of {treatment!r} is the control: set control= to one of "
                f"{listing(levels)}."
            )
        control = levels[0]
    first = find_level(control, levels, "control", treatment)
    order = [first, *(index for index in range(len(levels)) if index != first)]
    recode = np.append(np.argsort(order), -1)
    return Arms(treatment, tuple(levels[index] for index in order), recode[found.codes])


class Exclusions:
    """Who stays in the analysis. A patient who leaves is counted once, under the first reason."""

    def __init__(self, n: int, arms: Arms | None = None) -> None:
        self.kept: Mask = np.ones(n, dtype=np.bool_)
        self._codes = np.zeros(n, dtype=np.intp) if arms is None else arms.codes
        self._labels = ("all",) if arms is None else (*arms.labels, "(missing)")
        self._rows: list[tuple[Label, str, int]] = []
        self._line = np.full(n, -1)
        self.drop(self._codes < 0, "missing treatment")

    def drop(self, rows: Mask, reason: str) -> None:
        """`rows` has an entry for each row of the user's table."""
        if not rows.any():
            return
        codes, counts = np.unique(self._codes[rows & self.kept], return_counts=True)
        for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
            self._line[rows & self.kept & (self._codes == code)] = len(self._rows)
            self._rows.append((self._labels[code], reason, count))
        self.kept = self.kept & ~rows

    def table(self, sizes: np.ndarray | None = None) -> pd.DataFrame:
        """Every result's `.excluded`. `sizes` are the patients in each row, if rows are groups."""
        if sizes is not None:
            counts = np.bincount(self._line + 1, sizes, len(self._rows) + 1)[1:].astype(np.int64)
            return self.table().assign(n=counts).query("n > 0").reset_index(drop=True)
        return pd.DataFrame(
            {
                "arm": np.array([row[0] for row in self._rows], dtype=object),
                "reason": np.array([row[1] for row in self._rows], dtype=object),
                "n": np.array([row[2] for row in self._rows], dtype=np.int64),
            }
        )
