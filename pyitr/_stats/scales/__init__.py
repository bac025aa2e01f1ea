"""The scales on which effects are reported. Each owns its fit, its interval and its test."""

from pyitr._stats.scales.choice import DEFAULT_HORIZON, SCALES, choose_scale
from pyitr._stats.scales.differences import (
    Mean,
    MeanDifference,
    RestrictedMeanDifference,
    Risk,
    RiskDifference,
)
from pyitr._stats.scales.effect import Effect, ScoreResiduals
from pyitr._stats.scales.ratios import (
    CommonOddsRatio,
    HazardRatio,
    MeanRatio,
    OddsRatio,
    RateRatio,
    RiskRatio,
)
from pyitr._stats.scales.sample import Sample
from pyitr._stats.scales.scale import Scale

__all__ = [
    "DEFAULT_HORIZON",
    "SCALES",
    "CommonOddsRatio",
    "Effect",
    "HazardRatio",
    "Mean",
    "MeanDifference",
    "MeanRatio",
    "OddsRatio",
    "RateRatio",
    "RestrictedMeanDifference",
    "Risk",
    "RiskDifference",
    "RiskRatio",
    "Sample",
    "Scale",
    "ScoreResiduals",
    "choose_scale",
]
