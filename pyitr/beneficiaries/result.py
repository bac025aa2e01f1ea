"""What `find_beneficiaries` returns, and its evaluation on a second trial."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from pyitr._data.arguments import as_list, gather, listing
from pyitr._data.arms import read_labels
from pyitr._data.columns import Label, check_table
from pyitr._data.covariates import Names, read_like
from pyitr._data.declared import Missing, declared
from pyitr._data.levels import Levels
from pyitr._data.overlap import Roster
from pyitr._data.roles import Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.result import PER_PATIENT, RECORDS
from pyitr._output.settings import plain_settings
from pyitr.beneficiaries._cohort import Columns, check_groups, read_cohort
from pyitr.beneficiaries._groups import LatentGroups, group_fields
from pyitr.beneficiaries._selection import Search

# A level is inherited only together with its column.
_LEVELS_OF = {
    "outcome": ("positive", "negative"),
    "treatment": ("arm", "control"),
    "relapse": ("relapsed", "not_relapsed"),
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BeneficiariesEvaluation(LatentGroups):
    """A split that was fixed on one trial, against relapse in another."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BeneficiariesResult(LatentGroups):
    """The good outcomes of one arm, split into GE (effective) and GI (ineffective)."""

    medoids: pd.DataFrame = field(metadata=RECORDS)
    """The covariates of the most typical patient of E and of I. These are two real patients:
    they are saved, for `predict`, but are in no summary, report or JSON output."""
    medoid_patients: pd.Series | None = field(default=None, metadata=PER_PATIENT)
    """The `id` of the two medoids, or else their labels in the index."""
    converged: bool
    """False if the medoids went round in a cycle, which was stopped at its first repeat."""
    agreement: float | None
    """The share of good outcomes that the other reference labels the same way."""
    references: pd.DataFrame | None
    """The counts behind `agreement`."""
    p_naive: float | None
    """The paper's p-value: Pearson's, as if the covariates had been fixed in advance."""
    subsets: pd.DataFrame | None
    """With `select`, the subsets of covariates, best first: all of them, up to 50,000."""
    stability: pd.DataFrame | None = None
    """A row for each refit without a tenth of the patients: the share of the good outcomes whose
    label it `changed`. None with resamples=0."""
    _search: Search | None
    _roster: Roster | None = None
    _levels: Mapping[str, tuple[Label, ...]] = field(default_factory=dict)
    """Those that the outcome and relapse had, by role."""

    @documented
    def evaluate(
        self,
        test: pd.DataFrame,
        *,
        outcome: Hashable | None = None,
        better: str | None = None,
        treatment: Hashable | None = None,
        arm: Label | None = None,
        control: Label | None = None,
        relapse: Hashable | None = None,
        positive: Label | Sequence[Label] | None = None,
        negative: Label | Sequence[Label] | None = None,
        relapsed: Label | Sequence[Label] | None = None,
        not_relapsed: Label | Sequence[Label] | None = None,
        id: Hashable | None = None,
        na: Missing = None,
        as_is: Names = (),
        labels: Mapping[Hashable, str] | None = None,
    ) -> BeneficiariesEvaluation:
        """Check the split on a second trial: do its GI patients relapse more often than its GE?

        Nothing is learned from that trial, so the gap and its interval are unbiased. Give only the
        arguments in which it differs from the first.

        Parameters
        ----------
        test
            The second trial, with a row per patient and the split's covariates under the same
            names. Patients of the first trial are refused.
        outcome
            The column of early outcomes: 0/1, or any levels with `positive`.
        better
            "higher" if 1 is the good outcome, "lower" if 0 is.
        arm
            The arm to split.
        control
            The control arm, whose good outcomes are placed by the same medoids.
        relapse
            The column that is 1 for a later relapse.
        positive
            The level or levels of `outcome` that count as 1.
        relapsed
            The level or levels of `relapse` that mean a relapse.
        not_relapsed
            Those that mean none. Beside `relapsed`, a level in neither is missing.

        Returns
        -------
        BeneficiariesEvaluation
            With `.relapse`, `.gaps`, `.p_relapse` and `.profiles`.

        Examples
        --------
        >>> first, second = (
        ...     pyitr.simulate.substance_use_trial(600, 600, gap=0.6, seed=seed) for seed in (0, 1)
        ... )
        >>> split = pyitr.find_beneficiaries(
        ...     first, outcome="abstinent", better="higher", treatment="arm", control="CAU",
        ...     covariates=["ethnicity", "confidence", "days_troubled"], relapse="relapse",
        ... )
        >>> split.evaluate(second).finding
        'supported'
        """
        given = gather(Columns, locals())
        check_table(test, "test")
        test = declared(test, na, as_is, self.settings)
        columns, specs = self._inherit(given, test), self._pair.scale.specs
        self._refuse_new_levels(given, test)
        measured = read_like(test, specs)
        roles = Roles(
            covariates=self.covariates,
            nominal=[spec.name for spec in specs if spec.kind == "nominal"],
            id=id,
            labels=labels,
        )
        cohort = read_cohort(test, columns, roles, self._study.naming.labels)
        check_groups(cohort, None)
        fields = group_fields(
            test, cohort, measured.take(cohort.patients.rows), self._pair, selected=False
        )
        is_whole, overlap = _same_figures(fields, self), self._roster and self._roster.overlap(test)
        if is_whole or overlap:
            who = overlap.in_words(test) if overlap and not is_whole else "these patients"
            raise InputError(
                f"The split was made from {who}, so they cannot confirm it. "
                "Evaluate it on another trial; for the first, read the result's own p_relapse."
            )
        as_read = {"arm": cohort.arm, "control": cohort.control, "id": id, "labels": labels}
        settings = vars(columns) | as_read | {"reference": self.settings["reference"]}
        return BeneficiariesEvaluation(
            **fields, settings=plain_settings(settings, na=na, as_is=as_list(as_is))
        )

    def _refuse_new_levels(self, given: Columns, test: pd.DataFrame) -> None:
        """Where their meanings are inherited, a level that is only respelt would count as 0."""
        for role, known in self._levels.items():
            name, arguments = self.settings[role], _LEVELS_OF[role]
            stated = [it for each in arguments for it in as_list(self.settings.get(each))]
            is_new = getattr(given, role) not in (None, name)
            if not stated or is_new or any(getattr(given, it) is not None for it in arguments):
                continue
            levels = Levels.of(test, name, role)
            if unseen := levels.others(levels.occurring([*known, *stated])):
                raise InputError(
                    f"Column {name!r} has {listing(unseen)}, which the first trial did not. Place "
                    f"this trial's levels with {arguments[0]}= and {arguments[1]}=."
                )

    def _inherit(self, given: Columns, test: pd.DataFrame) -> Columns:
        first = self.settings
        own = {name: first.get(name) for name in vars(given)}
        for column, levels in _LEVELS_OF.items():
            if getattr(given, column) not in (None, first[column]):
                own |= dict.fromkeys(levels)
            elif column != "treatment" and getattr(given, levels[0]) is not None:
                own[levels[1]] = None
        columns = Columns(**own | {k: v for k, v in vars(given).items() if v is not None})
        if columns.relapse is None:
            raise InputError(
                "An evaluation needs the column of later relapses. Name it in relapse=."
            )
        inherits_control = given.control is None and columns.control is not None
        if inherits_control and len(read_labels(test, columns.treatment).labels) == 1:
            return replace(columns, control=None)  # The second trial has a single arm.
        return columns


def _same_figures(fields: dict[str, Any], result: LatentGroups) -> bool:
    """The very table is known by its profiles, even if it is too small or coarse for the roster."""
    means = [table[["first", "second"]].round(9) for table in (fields["profiles"], result.profiles)]
    return fields["counts"] == result.counts and means[0].equals(means[1])
