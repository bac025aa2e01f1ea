"""The response column, read in an unseen trial as it was in the training trials."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing
from pyitr._data.columns import Floats, Label, column, fold, labels, plain
from pyitr._data.levels import either
from pyitr._data.outcomes import read_binary, unknown_levels
from pyitr._errors import InputError


@dataclass(frozen=True)
class Response:
    name: Hashable
    positive: tuple[Label, ...]
    """Empty for a 0/1 column."""
    others: tuple[Label, ...]

    @classmethod
    def learn(
        cls, name: Hashable, series: pd.Series, responded: Floats, positive: Any
    ) -> "Response":
        others = labels(series[responded == 0])[1]
        return cls(name, tuple(map(plain, as_list(positive))), others)

    def read(self, test: pd.DataFrame) -> Floats:
        """NaN where unknown: the response may not be in yet, or a level may not have occurred."""
        if self.name not in test.columns:
            return np.full(len(test), np.nan)
        codes, levels = labels(column(test, self.name, "response"))
        if levels and not self.positive:
            return read_binary(test, self.name, argument="response")
        meaning = dict.fromkeys(map(fold, unknown_levels(levels)), np.nan)
        meaning |= {fold(level): 0.0 for level in self.others}
        meaning |= {fold(level): 1.0 for level in self.positive}
        if unseen := [level for level in levels if fold(level) not in meaning]:
            raise InputError(
                f"Column {self.name!r} has {listing(unseen)}, which the training data did not. "
                f"Recode as one of {listing(self.positive + self.others)}, or as missing."
            )
        return np.array([*(meaning[fold(level)] for level in levels), np.nan])[codes]

    def in_words(self) -> str:
        text = f"A responder has {self.name} = {either(self.positive or (1,))}"
        return text + (f", and a non-responder {either(self.others)}." if self.positive else ".")
