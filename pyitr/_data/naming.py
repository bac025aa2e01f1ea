"""What readers call the columns, and where the table came from."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._data.roles import Roles


@dataclass(frozen=True)
class Naming:
    labels: Mapping[Hashable, str] = field(default_factory=dict)
    source: str = ""
    """In words, the file that the table was read from and how. Empty if that is not known."""

    def __call__(self, column: Hashable) -> str:
        return self.labels.get(column, str(column))


def read_naming(data: pd.DataFrame, roles: Roles) -> Naming:
    """`labels=` before the file's own labels, which `read_trial` leaves in `data.attrs`."""
    known = {**data.attrs.get("labels", {}), **(roles.labels or {})}
    used = [*as_list(roles.covariates), *as_list(roles.adjust), *as_list(roles.design.strata)]
    used += [roles.treatment, roles.design.cluster, roles.outcome and roles.outcome.name]
    labels = {name: known[name] for name in used if name in known}
    return Naming(labels, data.attrs.get("source", ""))
