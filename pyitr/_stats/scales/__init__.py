"""The scales on which effects are reported. Each owns its fit, interval, test and words."""

from pyitr._stats.scales.choice import DEFAULT_HORIZON, SCALES, choose_scale
from pyitr._stats.scales.contrasts import arm_curves, contrast_rows, contrast_table, model_sentences
from pyitr._stats.scales.differences import (
    MeanDifference,
    RestrictedMeanDifference,
    RiskDifference,
)
from pyitr._stats.scales.effect import Coefficients, Effect, ScoreResiduals
from pyitr._stats.scales.ratios import CommonOddsRatio, HazardRatio, OddsRatio, RateRatio, RiskRatio
from pyitr._stats.scales.sample import Sample
from pyitr._stats.scales.scale import Scale
from pyitr._stats.scales.shortage import shortage

__all__ = [
    "DEFAULT_HORIZON",
    "SCALES",
    "Coefficients",
    "CommonOddsRatio",
    "Effect",
    "HazardRatio",
    "MeanDifference",
    "OddsRatio",
    "RateRatio",
    "RestrictedMeanDifference",
    "RiskDifference",
    "RiskRatio",
    "Sample",
    "Scale",
    "ScoreResiduals",
    "arm_curves",
    "choose_scale",
    "contrast_rows",
    "contrast_table",
    "model_sentences",
    "shortage",
]
