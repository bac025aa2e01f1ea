"""The subgroups that the table reports, and that the test of harm looks at."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Label, Mask
from pyitr._data.patients import Patients
from pyitr._trial.subgroups import ALL_PATIENTS, THIRDS, Factor, divide
from pyitr.harm._measures import Measure
from pyitr.harm._model.basis import Cells, LinearTerms
from pyitr.harm._model.patterns import Patterns


@dataclass(frozen=True)
class RiskGroups:
    codes: list[str]
    """With the columns' names, for the table."""
    labels: list[str]
    """With their labels, for readers."""
    patients: Mask
    """Groups by the patients of the trial."""
    covariate: list[int]
    """The one that defines each, or -1."""
    levels: dict[Hashable, list[Label]]
    """For cells, each covariate's level in each."""

    def take(self, kept: Iterable[int]) -> "RiskGroups":
        at = list(kept)
        codes, labels = [self.codes[it] for it in at], [self.labels[it] for it in at]
        return RiskGroups(
            codes, labels, self.patients[at], [self.covariate[it] for it in at], self.levels
        )

    def members(self, patterns: Patterns) -> Mask:
        """Groups by patterns."""
        return self.patients.take(patterns.patient, axis=1)

    def total(self, patterns: Patterns, rows: Mask, values: Floats) -> Floats:
        """Sums over each group's part of `rows`. The last axis goes from patterns to groups."""
        members = self.patients.take(patterns.patient[rows], axis=1)
        return values[..., rows] @ members.T.astype(np.float64)

    def too_few(self, measure: Measure, patterns: Patterns, arm: int, y: Floats) -> Mask:
        """Outcomes by groups: judged on the group's own counts. `y` has a row for each outcome."""
        sides = [patterns.arm == side for side in ((arm,) if measure.single_arm else (arm, 0))]
        patients, events, size = np.broadcast_arrays(
            *(
                np.array([self.total(patterns, side, np.atleast_2d(values)) for side in sides])
                for values in (
                    patterns.patients,
                    patterns.count * y,
                    patterns.count * patterns.exposure,
                )
            )
        )
        return measure.too_few(patients, events, size)


def all_groups(basis: Cells | LinearTerms, patients: Patients, patterns: Patterns) -> RiskGroups:
    """All patients; then the cells, or each covariate's levels or thirds that have a pattern."""
    covariates, naming = patients.covariates, patients.naming
    codes, labels = [ALL_PATIENTS], [ALL_PATIENTS]
    members, covariate = [np.ones(patients.n, np.bool_)], [-1]
    levels = basis.levels() if isinstance(basis, Cells) else {}
    if isinstance(basis, Cells) and basis.specs:
        factors = [
            Factor(spec.name, naming(spec.name), spec.pair or spec.levels) for spec in basis.specs
        ]
        located = basis.locate(covariates)
        for cell in range(basis.size):
            codes.append(", ".join(it.condition(levels[it.name][cell]) for it in factors))
            labels.append(
                ", ".join(it.condition(levels[it.name][cell], in_words=True) for it in factors)
            )
            members.append(located == cell)
            covariate.append(-1)
    elif isinstance(basis, LinearTerms):
        for at, (spec, values) in enumerate(zip(covariates.specs, covariates.columns, strict=True)):
            division = divide(spec, naming(spec.name), values, THIRDS, counts=patients.counts)
            for place in np.unique(division.codes[patterns.patient]).tolist():
                level = division.factor.levels[place]
                codes.append(division.factor.condition(level))
                labels.append(division.factor.condition(level, in_words=True))
                members.append(division.codes == place)
                covariate.append(at)
    return RiskGroups(codes, labels, np.array(members), covariate, levels)
