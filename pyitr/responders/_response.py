"""The response column, read in an unseen trial as it was in the training trials."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, listing
from pyitr._data.columns import Floats, Label, blanks, plain
from pyitr._data.declared import ask, column
from pyitr._data.levels import Levels, either
from pyitr._data.outcomes import read_binary
from pyitr._data.roles import OutcomeRoles


@dataclass(frozen=True)
class Response:
    name: Hashable
    positive: tuple[Label, ...]
    """Empty for a 0/1 column."""
    others: tuple[Label, ...]
    unknown: tuple[Label, ...] = ()
    """The levels that the user left as missing."""

    @classmethod
    def learn(cls, data: pd.DataFrame, roles: OutcomeRoles) -> "Response":
        levels = Levels.of(data, roles.name, "response", roles.positive, roles.negative)
        responded = read_binary(data, roles)
        ones, zeros, unknown = (
            tuple(levels.found[at] for at in np.unique(levels.codes[rows & (levels.codes >= 0)]))
            for rows in (responded == 1, responded == 0, np.isnan(responded))
        )
        if roles.positive is None and roles.negative is None and "Y" not in ones:
            return cls(roles.name, (), zeros)
        stated = (tuple(map(plain, as_list(it))) for it in (roles.positive, roles.negative))
        positive, negative = stated
        return cls(roles.name, positive or ones, negative or zeros, unknown)

    def read(self, test: pd.DataFrame) -> Floats:
        """NaN where unknown: the response may not be in yet, or a level may not have occurred."""
        if self.name not in test.columns or blanks(column(test, self.name, "response")).all():
            return np.full(len(test), np.nan)
        if not self.positive:
            return read_binary(test, OutcomeRoles(self.name, argument="response"))
        levels = Levels.of(test, self.name, "response", self.positive, self.others)
        ones, zeros, unknown = map(levels.occurring, (self.positive, self.others, self.unknown))
        if (unseen := levels.others(ones, zeros, unknown)) and not levels.is_as_is:
            doubt = (
                f"Column {self.name!r} has {listing(unseen)}, which the training data did not: "
                f"those had {listing(self.positive + self.others)}."
            )
            raise ask(self.name, unseen, doubt, "To count every new level as no response")
        return levels.zero_one(ones, unknown)

    def in_words(self) -> str:
        text = f"A responder has {self.name} = {either(self.positive or (1,))}"
        return text + (f", and a non-responder {either(self.others)}." if self.positive else ".")
