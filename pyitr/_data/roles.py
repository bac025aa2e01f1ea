"""What each column is for: a public function's arguments, gathered for `read_patients`."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from pyitr._data.arguments import as_list, gather
from pyitr._data.covariates import Names


@dataclass(frozen=True)
class OutcomeRoles:
    name: Hashable
    event: Hashable | None = None
    censored: Hashable | None = None
    competing: Any = None
    exposure: Hashable | None = None
    positive: Any = None
    negative: Any = None
    argument: str = "outcome"
    """What the function calls `name`, for its messages."""


@dataclass(frozen=True)
class DesignRoles:
    strata: Names = ()
    cluster: Names | None = None
    weights: Hashable | None = None


@dataclass(frozen=True, kw_only=True)
class Roles:
    outcome: OutcomeRoles | None = None
    treatment: Hashable | None = None
    control: Any = None
    covariates: Names = ()
    covariates_argument: str = "covariates"
    """What the function calls them, for its messages."""
    divided: Names = ()
    """Those of them that a forest lists by level. It checks those levels itself."""
    adjust: Names = ()
    nominal: Names = ()
    design: DesignRoles = DesignRoles()
    id: Hashable | None = None
    labels: Mapping[Hashable, str] | None = None

    @property
    def columns(self) -> list[Hashable]:
        """All that are analysed, each once."""
        design, outcome = self.design, self.outcome
        used = [*as_list(self.covariates), *as_list(self.adjust), *as_list(design.strata)]
        used += [self.treatment, *as_list(design.cluster), design.weights]
        if outcome is not None:
            used += [outcome.name, outcome.event, outcome.censored, outcome.exposure]
        return [name for name in dict.fromkeys(used) if name is not None]

    @classmethod
    def of(
        cls, arguments: Mapping[str, Any], outcome: str | None = "outcome", **changes: Any
    ) -> "Roles":
        """From `call_arguments`. `outcome` is the argument that names it, if there is one."""
        own = None
        if outcome is not None:
            own = gather(OutcomeRoles, arguments, name=arguments[outcome], argument=outcome)
        design = gather(DesignRoles, arguments)
        return gather(cls, arguments, outcome=own, design=design, **changes)
