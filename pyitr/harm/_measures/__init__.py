"""How harm is modelled on each scale. The crude effects are the scale's own."""

from typing import Any

from pyitr._data.arguments import number
from pyitr._errors import InputError
from pyitr._stats import scales
from pyitr._trial.endpoint import Endpoint
from pyitr.harm._measures.means import DifferenceOfMeans, RatioOfMeans, SingleMean
from pyitr.harm._measures.measure import Measure
from pyitr.harm._measures.rates import Hazards, Rates
from pyitr.harm._measures.risks import CumulativeOdds, DifferenceOfRisks, Odds, SingleRisk, TwoRisks

MEASURES: dict[type[scales.Scale], type[Measure]] = {
    scales.HazardRatio: Hazards,
    scales.OddsRatio: Odds,
    scales.CommonOddsRatio: CumulativeOdds,
    scales.RiskRatio: TwoRisks,
    scales.RiskDifference: DifferenceOfRisks,
    scales.RateRatio: Rates,
    scales.MeanDifference: DifferenceOfMeans,
    scales.MeanRatio: RatioOfMeans,
    scales.Risk: SingleRisk,
    scales.Mean: SingleMean,
}


def offered_scales(name: Any, controlled: bool, grouped: bool) -> list[type[scales.Scale]]:
    """Those that suit the study. `grouped` rows hold events among `totals` patients."""
    named = next((measure for scale, measure in MEASURES.items() if scale.name == name), None)
    if named and named.single_arm and controlled:
        raise InputError(
            f"scale={name!r} is for a single arm, but treatment= is given. To compare arms "
            f'use scale="{name}_difference"; to study one arm, keep its rows and leave '
            "treatment= out."
        )
    if named and not named.single_arm and not controlled:
        raise InputError(
            f"scale={name!r} compares arms. Name their column in treatment=, or use "
            'scale="risk" or "mean" for a single arm.'
        )
    if named and grouped and not named.takes_totals:
        others = " or ".join(
            f'"{it.name}"' for it, measure in MEASURES.items() if measure.takes_totals
        )
        raise InputError(
            f"totals= does not go with scale={name!r}. Leave it out, or use scale={others}."
        )
    return [scale for scale, measure in MEASURES.items() if measure.single_arm != controlled]


def measure_of(endpoint: Endpoint, threshold: Any) -> Measure:
    scale = endpoint.scale
    turned = scale.benefit_sign(endpoint.sign) > 0
    measure = MEASURES[type(scale)](scale, number("threshold", threshold), turned)
    measure.check_threshold()
    return measure


__all__ = ["Measure", "measure_of", "offered_scales"]
