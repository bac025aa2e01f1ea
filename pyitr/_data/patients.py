"""The one way from a table to patients: roles in, typed arrays out, and no model fitted."""

from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles
from pyitr._data.arms import Arms, Exclusions, read_arms
from pyitr._data.columns import Integers, Mask, check_patients, column, labels
from pyitr._data.covariates import Covariates, read_covariates
from pyitr._data.design import Design, read_design
from pyitr._data.naming import Naming, read_naming
from pyitr._data.outcomes import Outcome, read_endpoint
from pyitr._data.roles import Roles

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

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def arms(self) -> Arms:
        assert self._arms is not None, "The roles name no treatment."
        return self._arms

    @property
    def outcome(self) -> Outcome:
        assert self._outcome is not None, "The roles name no outcome."
        return self._outcome

    @property
    def kept(self) -> Mask:
        """By row of the user's table."""
        return self.exclusions.kept

    def leave_out(self, patients: Mask, reason: str) -> "Patients":
        """Without these patients, who are counted in `exclusions` under `reason`."""
        if not patients.any():
            return self
        exclusions, leaving = deepcopy(self.exclusions), np.zeros_like(self.kept)
        leaving[self.rows[patients]] = True
        exclusions.drop(leaving, reason)
        return replace(self._take(~patients), exclusions=exclusions)

    def _take(self, patients: Mask) -> "Patients":
        return replace(
            self,
            rows=self.rows[patients],
            index=self.index[patients],
            covariates=self.covariates.take(patients),
            adjust=self.adjust.take(patients),
            design=self.design.take(patients),
            _arms=self._arms and self._arms.take(patients),
            _outcome=self._outcome and self._outcome.take(patients),
        )


def read_patients(data: pd.DataFrame, roles: Roles) -> Patients:
    """Leaves out, and counts, those who lack an arm, a cluster or a weight.

    Those who lack the outcome stay, since each method has its own way with them.
    """
    check_patients(data, roles.id)
    _check_distinct(roles)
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
        covariates=read_covariates(data, roles.covariates, roles.nominal),
        adjust=read_covariates(data, adjust, roles.nominal, "adjust"),
        design=design,
        naming=read_naming(data, roles),
        exclusions=exclusions,
        _arms=arms,
        _outcome=outcome,
    )
    if exclusions.kept.all():
        return replace(everyone, design=design.take(exclusions.kept))
    return everyone._take(exclusions.kept)


def _check_distinct(roles: Roles) -> None:
    """A baseline column may serve in several ways, but never as the outcome or the treatment."""
    single: dict[str, Hashable] = {"treatment": roles.treatment, "weights": roles.design.weights}
    if outcome := roles.outcome:
        single |= {outcome.argument: outcome.name, "event": outcome.event}
        single |= {"censored": outcome.censored, "exposure": outcome.exposure}
    named = {role: [name] for role, name in single.items() if name is not None}
    distinct_roles(**named, id=roles.id, covariates=roles.covariates)
    distinct_roles(**named, id=roles.id, adjust=roles.adjust)
    distinct_roles(**named, strata=roles.design.strata)
    distinct_roles(**named, cluster=roles.design.cluster)


def _has_many_levels(data: pd.DataFrame, name: Hashable, roles: Roles) -> bool:
    series = column(data, name, "adjust")
    if series.dtype.kind in "fiu" and name not in as_list(roles.nominal):
        return False
    return len(labels(series)[1]) > MOST_LEVELS_AS_TERMS
