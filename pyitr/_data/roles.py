"""What each column is for: a public function's arguments, gathered for `read_patients`."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from pyitr._data.arguments import gather
from pyitr._data.covariates import Names


@dataclass(frozen=True)
class OutcomeRoles:
    name: Hashable
    event: Hashable | None = None
    censored: Hashable | None = None
    competing: Any = None
    exposure: Hashable | None = None
    positive: Any = None
    argument: str = "outcome"
    """What the function calls `name`, for its messages."""


@dataclass(frozen=True)
class DesignRoles:
    strata: Names = ()
    cluster: Hashable | None = None
    weights: Hashable | None = None


@dataclass(frozen=True, kw_only=True)
class Roles:
    outcome: OutcomeRoles | None = None
    treatment: Hashable | None = None
    control: Any = None
    covariates: Names = ()
    covariates_argument: str = "covariates"
    """What the function calls them, for its messages."""
    adjust: Names = ()
    nominal: Names = ()
    design: DesignRoles = DesignRoles()
    id: Hashable | None = None
    labels: Mapping[Hashable, str] | None = None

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
