"""What a summary says of the values that `na=` or CDISC's standards gave another meaning."""

from collections.abc import Hashable, Iterator

import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._data.arms import Arms
from pyitr._data.cdisc import flag_answers, holds_codes, is_no_arm
from pyitr._data.columns import blanks, labels
from pyitr._data.declared import Reading, column, has_codes
from pyitr._data.levels import either
from pyitr._data.roles import Roles


def conventions_in_words(data: pd.DataFrame, roles: Roles, arms: Arms | None) -> str:
    sentences = [it for name in roles.columns for it in _of_column(data, name)]
    modelled = (*as_list(roles.covariates), *as_list(roles.adjust))
    sentences += [
        f"As in CDISC, the values of {name} are codes."
        for name in dict.fromkeys(as_list(roles.nominal))
        if name in modelled and holds_codes(name)
    ]
    if arms is not None and (arms.codes < 0).any():
        levels = labels(column(data, arms.name, "treatment"))[1]
        if codes := [it for it in levels if it not in arms.labels and is_no_arm(arms.name, it)]:
            sentences.append(f"As in CDISC, {either(codes)} in {arms.name} is no arm.")
    return " ".join(sentences)


def _of_column(data: pd.DataFrame, name: Hashable) -> Iterator[str]:
    reading = Reading.of(data, name)
    if reading.is_flag and (answers := flag_answers(name)) and blanks(data[name]).any():
        yield f"As in ADaM, a blank in the flag {name} is {answers[0]}."
    if reading.na and (coded := has_codes(data[name], reading.na)).any():
        codes = either(labels(data[name][coded])[1])
        yield f"In {name}, {codes} is missing ({coded.sum():,} patient(s))."
