"""The one way from a table to patients: roles in, typed arrays out, and no model fitted."""

import re
from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles
from pyitr._data.arms import Arms, Exclusions, read_arms
from pyitr._data.columns import Floats, Integers, Mask, check_table, labels
from pyitr._data.conventions import conventions_in_words
from pyitr._data.covariates import (
    Covariates,
    check_levels,
    mostly_numbers,
    read_covariates,
)
from pyitr._data.declared import column, is_as_is
from pyitr._data.design import Design, read_design, refuse_renumbered_clusters
from pyitr._data.hidden_clusters import refuse_hidden_clusters
from pyitr._data.identifiers import check_patients
from pyitr._data.naming import Naming, read_naming
from pyitr._data.outcomes import Outcome, read_endpoint
from pyitr._data.roles import Roles
from pyitr._data.sites import with_site_codes
from pyitr._data.text_columns import refuse_disguised_numbers

MOST_LEVELS_AS_TERMS = 20
"""A category in `adjust` with more levels, such as the site, is stratified by instead."""


@dataclass(frozen=True)
class Patients:
    """Every array has an entry for each patient who is still in the analysis."""

    rows: Integers
    """Their positions in the user's table."""
    index: pd.Index
    """Their labels in it."""
    covariates: Covariates
    adjust: Covariates
    """A column may be among both. One of many levels is in `design.strata` instead."""
    design: Design
    naming: Naming
    exclusions: Exclusions
    _arms: Arms | None
    _outcome: Outcome | None
    counts: Floats | None = None
    """How many patients each entry stands for, if they come from a large table of counts."""
    conventions: str = ""
    """Sentences on the values that `na=` or CDISC's standards gave another meaning."""

    @classmethod
    def of(cls, data: pd.DataFrame, covariates: Covariates) -> "Patients":
        """Every row of the table, known by its covariates alone."""
        n, unadjusted = len(data), covariates.only([])
        return cls(
            np.arange(n),
            data.index,
            covariates,
            unadjusted,
            Design(),
            Naming(),
            Exclusions(n),
            None,
            None,
        )

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def arms(self) -> Arms:
        """Without a treatment, everyone is in one arm that has no column."""
        return self._arms or Arms(None, ("all",), np.zeros(self.n, np.intp))

    @property
    def outcome(self) -> Outcome:
        assert self._outcome is not None, "The roles name no outcome."
        return self._outcome

    @property
    def baseline(self) -> Covariates:
        """The covariates and the columns adjusted for, each once."""
        return self.covariates + self.adjust.without(self.covariates.names)

    def with_outcome(self, outcome: Outcome | None) -> "Patients":
        return replace(self, _outcome=outcome)

    def leave_out(self, patients: Mask, reason: str) -> "Patients":
        """Without these patients, who are counted in `exclusions` under `reason`."""
        if not patients.any():
            return self
        exclusions, leaving = deepcopy(self.exclusions), np.zeros_like(self.exclusions.kept)
        leaving[self.rows[patients]] = True
        exclusions.drop(leaving, reason)
        return replace(self.take(~patients), exclusions=exclusions)

    def take(self, patients: Mask | Integers) -> "Patients":
        """Reorders or repeats them. To drop any, use `leave_out`, which counts them."""
        return replace(
            self,
            rows=self.rows[patients],
            index=self.index[patients],
            covariates=self.covariates.take(patients),
            adjust=self.adjust.take(patients),
            design=self.design.take(patients),
            _arms=self._arms and self._arms.take(patients),
            _outcome=self._outcome and self._outcome.take(patients),
            counts=None if self.counts is None else self.counts[patients],
        )


def read_patients(data: pd.DataFrame, roles: Roles) -> Patients:
    """Leaves out, and counts, those who lack an arm, a cluster or a weight.

    Those who lack the outcome stay: `missing=` says what becomes of them.
    """
    check_table(data)
    _check_distinct(roles)
    check_patients(data, roles.id, as_list(roles.design.cluster), as_list(roles.design.strata))
    roles = replace(roles, nominal=_nominal(data, roles))
    arms = None if roles.treatment is None else read_arms(data, roles.treatment, roles.control)
    outcome = None if roles.outcome is None else read_endpoint(data, roles.outcome)
    sites = [name for name in as_list(roles.adjust) if _has_many_levels(data, name, roles)]
    adjust = [name for name in as_list(roles.adjust) if name not in sites]
    design, unplaced = read_design(data, roles.design, sites)
    exclusions = Exclusions(len(data), arms)
    for reason, rows in unplaced.items():
        exclusions.drop(rows, reason)
    everyone = Patients(
        rows=np.arange(len(data)),
        index=data.index,
        covariates=read_covariates(
            data, roles.covariates, roles.nominal, roles.covariates_argument
        ),
        adjust=read_covariates(data, adjust, roles.nominal, "adjust"),
        design=design,
        naming=read_naming(data, roles),
        exclusions=exclusions,
        _arms=arms,
        _outcome=outcome,
        conventions=conventions_in_words(data, roles, arms),
    )
    if exclusions.kept.all():
        patients = replace(everyone, design=design.take(exclusions.kept))
    else:
        patients = everyone.take(exclusions.kept)
    check_levels(data, patients.covariates.without(as_list(roles.divided)))
    if arms is not None and design.clusters is None:
        _check_individually_assigned(data, patients)
    refuse_renumbered_clusters(
        data, roles.design, patients.rows, patients.design, patients.arms.codes
    )
    return patients


def _check_distinct(roles: Roles) -> None:
    """A baseline column may serve in several ways, but never as the outcome or the treatment."""
    single: dict[str, Hashable] = {"treatment": roles.treatment, "weights": roles.design.weights}
    if outcome := roles.outcome:
        single |= {outcome.argument: outcome.name, "event": outcome.event}
        single |= {"censored": outcome.censored, "exposure": outcome.exposure}
    named = {role: [name] for role, name in single.items() if name is not None}
    distinct_roles(**named, id=roles.id, **{roles.covariates_argument: roles.covariates})
    distinct_roles(**named, id=roles.id, adjust=roles.adjust)
    distinct_roles(**named, strata=roles.design.strata)
    distinct_roles(**named, cluster=roles.design.cluster)


def _nominal(data: pd.DataFrame, roles: Roles) -> list[Hashable]:
    nominal, divided = as_list(roles.nominal), as_list(roles.divided)
    for role, names in ((roles.covariates_argument, roles.covariates), ("adjust", roles.adjust)):
        nominal = with_site_codes(data, as_list(names), nominal, role, divided * (role != "adjust"))
    return nominal


def _has_many_levels(data: pd.DataFrame, name: Hashable, roles: Roles) -> bool:
    series, nominal = column(data, name, "adjust"), name in as_list(roles.nominal)
    if series.dtype.kind in "fiu" and not nominal:
        return False
    levels = labels(series)[1]
    if len(levels) <= MOST_LEVELS_AS_TERMS:
        return False
    if nominal or isinstance(series.dtype, pd.CategoricalDtype):
        return True
    refuse_disguised_numbers(name, levels, ", or name the column in nominal=")
    return not mostly_numbers(levels) or any(re.match(r"0\d", str(level)) for level in levels)


def _check_individually_assigned(data: pd.DataFrame, patients: Patients) -> None:
    arms = patients.arms.codes
    outcome = None if patients._outcome is None else patients.outcome.values
    for name in patients.design.strata_names:
        if not is_as_is(data, name):
            codes = labels(column(data, name, "strata"))[0][patients.rows]
            refuse_hidden_clusters(name, np.where(codes < 0, np.nan, codes), False, arms, outcome)
    in_use = patients.baseline
    for spec, values in zip(in_use.specs, in_use.columns, strict=True):
        if not is_as_is(data, spec.name):
            refuse_hidden_clusters(spec.name, values, spec.kind != "nominal", arms, outcome)
