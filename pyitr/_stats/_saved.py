"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr._stats.nuisance.assignment import AssignmentModel
from pyitr._stats.nuisance.propensity import Positivity
from pyitr._stats.nuisance.terms import Basis
from pyitr._stats.scales import (
    CommonOddsRatio,
    HazardRatio,
    MeanDifference,
    OddsRatio,
    RateRatio,
    RestrictedMeanDifference,
    RiskDifference,
    RiskRatio,
)
from pyitr._stats.survival import Curve

TYPES: dict[str, type] = {
    "assignment_model": AssignmentModel,
    "basis": Basis,
    "overlap": Positivity,
    "curve": Curve,
    "common_odds_ratio": CommonOddsRatio,
    "hazard_ratio": HazardRatio,
    "mean_difference": MeanDifference,
    "odds_ratio": OddsRatio,
    "rate_ratio": RateRatio,
    "restricted_mean_difference": RestrictedMeanDifference,
    "risk_difference": RiskDifference,
    "risk_ratio": RiskRatio,
}

FORMAT_1: dict[str, Callable[..., Any]] = {
    "AssignmentModel": AssignmentModel,
    "Basis": Basis,
    "Overlap": Positivity,
}
"""For each type of format 1, what makes today's object from its fields."""
