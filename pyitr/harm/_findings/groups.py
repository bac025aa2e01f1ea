"""The subgroups that the table reports, and that the test of harm looks at."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Label, Mask
from pyitr._data.naming import Naming
from pyitr.harm._model.basis import Cells, LinearTerms
from pyitr.harm._model.rows import ModelRows
from pyitr.harm._scales import HarmScale
from pyitr.harm._subgroups import ALL_PATIENTS, level_words, subgroups_of


@dataclass(frozen=True)
class RiskGroups:
    codes: list[str]
    """With the columns' names, for the table."""
    labels: list[str]
    """With their labels, for readers."""
    members: Mask
    """Groups by rows of the trial."""
    covariate: list[int]
    """The one that defines each, or -1."""
    levels: dict[Hashable, list[Label]]
    """For cells, each covariate's level in each."""

    def take(self, kept: Iterable[int]) -> "RiskGroups":
        at = list(kept)
        codes, labels = [self.codes[it] for it in at], [self.labels[it] for it in at]
        return RiskGroups(
            codes, labels, self.members[at], [self.covariate[it] for it in at], self.levels
        )

    def total(self, rows: Mask, values: Floats) -> Floats:
        """Sums over each group's part of `rows`. The last axis goes from rows to groups."""
        return values[..., rows] @ self.members[:, rows].T.astype(np.float64)

    def too_few(self, scale: HarmScale, trial: ModelRows, arm: int, y: Floats) -> Mask:
        """Outcomes by groups: judged on the group's own counts. `y` has a row for each outcome."""
        sides = [trial.arm == side for side in ((arm,) if scale.single_arm else (arm, 0))]
        patients, events, size = np.broadcast_arrays(
            *(
                np.array([self.total(side, np.atleast_2d(values)) for side in sides])
                for values in (trial.patients, trial.count * y, trial.count * trial.exposure)
            )
        )
        return scale.too_few(patients, events, size)


def all_groups(basis: Cells | LinearTerms, trial: ModelRows, naming: Naming) -> RiskGroups:
    """All patients; then the cells, or the levels or thirds of each covariate."""
    everyone = np.ones(len(trial.y), dtype=np.bool_)
    if isinstance(basis, Cells):
        levels, cells = basis.levels(), range(basis.size if basis.specs else 0)
        own = [[(spec, levels[spec.name][cell]) for spec in basis.specs] for cell in cells]
        codes = [", ".join(f"{spec.name} = {level}" for spec, level in cell) for cell in own]
        labels = [
            ", ".join(f"{naming(spec.name)} = {level_words(spec, level)}" for spec, level in cell)
            for cell in own
        ]
        located = basis.locate(trial.covariates)
        members, covariate = [located == cell for cell in cells], [-1] * len(cells)
    else:
        columns = enumerate(zip(basis.specs, trial.covariates.columns, strict=True))
        parts = [(at, part) for at, it in columns for part in subgroups_of(*it, trial.patients)]
        codes = [part.code for _, part in parts]
        labels = [part.words(naming) for _, part in parts]
        members, covariate, levels = [it.rows for _, it in parts], [at for at, _ in parts], {}
    return RiskGroups(
        [ALL_PATIENTS, *codes],
        [ALL_PATIENTS, *labels],
        np.array([everyone, *members]),
        [-1, *covariate],
        levels,
    )
