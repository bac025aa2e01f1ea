"""The subgroups that the table reports."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pyitr._data.columns import Floats, Integers, Label, Mask, plain
from pyitr._data.covariates import Covariate
from pyitr.harm._basis import Cells, Terms, level_label
from pyitr.harm._trial import Trial

_MOST_VALUES = 4
_EVERYONE = "all patients"


@dataclass(frozen=True)
class Groups:
    labels: list[str]
    members: Mask
    """Groups by rows of the trial."""
    levels: dict[Hashable, list[Label]]
    """For cells, each covariate's level in each."""

    def total(self, trial: Trial, arm: int, values: Floats) -> Floats:
        """Sums over each group's rows in an arm. The last axis goes from rows to groups."""
        rows = trial.arm == arm
        return values[..., rows] @ self.members[:, rows].T


def make_groups(basis: Cells | Terms, trial: Trial, terms: Integers) -> Groups:
    """The cells; or everyone, and then the levels or thirds of each covariate among `terms`."""
    if isinstance(basis, Cells):
        levels = basis.levels()
        labels = [
            ", ".join(f"{name} = {found[cell]}" for name, found in levels.items()) or _EVERYONE
            for cell in range(basis.size)
        ]
        members = np.arange(basis.size)[:, None] == basis.locate(trial.covariates)
        return Groups(labels, members, levels)
    groups = [(_EVERYONE, np.ones(len(trial.y), dtype=np.bool_))]
    for at in basis.covariates_in(terms):
        parts = _split(basis.specs[at], trial.covariates.columns[at], trial.patients)
        groups += [(label, rows) for label, rows in parts if rows.any()]
    return Groups([label for label, _ in groups], np.array([rows for _, rows in groups]), {})


def _split(spec: Covariate, values: Floats, patients: Floats) -> Iterator[tuple[str, Mask]]:
    known = ~np.isnan(values)
    distinct, position = np.unique(values[known], return_inverse=True)
    if spec.kind != "numeric" or len(distinct) <= _MOST_VALUES:
        for value in distinct.tolist():
            yield f"{spec.name} = {level_label(spec, value)}", values == value
    else:
        running = np.cumsum(np.bincount(position, patients[known]))
        thirds = np.searchsorted(running, running[-1] * np.array([1, 2]) / 3)
        digits = 2 - int(np.floor(np.log10(distinct[-1] - distinct[0])))
        inner = distinct[np.minimum(thirds, len(distinct) - 2)].tolist()
        cuts = sorted({round(cut, digits) for cut in inner})
        yield f"{spec.name} <= {plain(cuts[0])}", values <= cuts[0]
        for low, high in pairwise(cuts):
            yield f"{plain(low)} < {spec.name} <= {plain(high)}", (values > low) & (values <= high)
        yield f"{spec.name} > {plain(cuts[-1])}", values > cuts[-1]
    yield f"{spec.name} = missing", ~known
