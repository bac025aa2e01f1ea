"""The `margin` argument: what an arm must gain before it is worth giving."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyitr._data.arguments import is_number, number
from pyitr._data.columns import Floats, find_level
from pyitr._errors import InputError
from pyitr._trial.trial import Trial
from pyitr.subgroup._policy.gain import Comparators


@dataclass(frozen=True)
class Margins:
    """The benefit over control that each arm must exceed."""

    costs: Floats
    average: bool = False

    @classmethod
    def read(cls, margin: Any, trial: Trial, scores: Floats) -> "Margins":
        arms = trial.arms
        costs = np.zeros(len(arms.labels))
        if isinstance(margin, str) and margin == "average":
            effects = trial.averaging.mean((scores - scores[:, :1]).T)
            # A shade less, so that a tie among single arms goes to the one that is better.
            # Never negative: to harm less than most is no reason to treat.
            return cls(np.maximum(effects, 0) * (1 - 1e-9), True)
        if isinstance(margin, Mapping):
            for arm, cost in margin.items():
                costs[find_level(arm, arms.labels, "margin", arms.name)] = number("margin", cost)
        elif is_number(margin):
            costs[1:] = margin
        else:
            raise InputError(
                f'margin={margin!r} is not valid. Give a number, {{arm: number}} or "average".'
            )
        return cls(costs)

    def comparators(self, single_arms: Sequence[int], budget: bool = False) -> Comparators:
        """Under a budget, or a margin that ties the single arms, also random allocation."""
        tied = bool(self.average and self.costs[1:].all())
        return Comparators(() if tied else tuple(single_arms), random_allocation=tied or budget)
