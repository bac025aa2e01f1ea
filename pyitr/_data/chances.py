"""Propensities that the user states, as numbers or as columns."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Integers, find_level, numbers
from pyitr._data.declared import column
from pyitr._errors import InputError

_ROUNDING = 0.015  # lets 0.33 stand for a third


@dataclass(frozen=True)
class StatedChances:
    by_arm: tuple[Hashable | None, ...]
    """A number or a column's name for each arm. None takes what the others leave."""

    @classmethod
    def of(cls, stated: Any, arms: Arms) -> "StatedChances":
        if not isinstance(stated, Mapping):
            if len(arms.labels) > 2:
                raise InputError(
                    f"propensity={stated!r} is not enough for {len(arms.labels)} arms. Use "
                    '"estimate", "randomized", or a number or column for each arm: {arm: p}.'
                )
            return cls((None, stated))
        given = {
            find_level(arm, arms.labels, "propensity", arms.name): chance
            for arm, chance in stated.items()
        }
        absent = [label for at, label in enumerate(arms.labels) if at not in given]
        if len(absent) > 1:
            raise InputError(f"propensity: give a number or column for arms {listing(absent)} too.")
        return cls(tuple(given.get(at) for at in range(len(arms.labels))))

    @property
    def constant(self) -> bool:
        return all(chance is None or isinstance(chance, Real) for chance in self.by_arm)

    def read(self, data: pd.DataFrame, rows: Integers) -> Floats:
        """Patients by arms, for `rows`."""
        chances = np.zeros((len(rows), len(self.by_arm)))
        for arm, stated in enumerate(self.by_arm):
            if stated is None:
                continue
            fixed = isinstance(stated, Real)
            values: Any = stated if fixed else numbers(column(data, stated, "propensity"))[rows]
            chances[:, arm] = values
            outside = chances[~((chances[:, arm] > 0) & (chances[:, arm] < 1)), arm]
            if len(outside):
                source = "propensity=" if fixed else f"propensity column {stated!r}"
                raise InputError(
                    f"The {source} is missing or outside (0, 1) for {len(outside):,} patient(s), "
                    f"such as {outside[0]:g}. Give chances strictly between 0 and 1, or use "
                    '"estimate".'
                )
        if None in self.by_arm:
            chances[:, self.by_arm.index(None)] = np.maximum(1 - chances.sum(axis=1), 0)
        totals = chances.sum(axis=1, keepdims=True)
        if np.any(np.abs(totals - 1) > _ROUNDING) or np.any(chances == 0):
            raise InputError(
                "propensity: the chances of the arms must add up to 1 for each patient, with some "
                "left for every arm. Correct them."
            )
        return chances / totals
