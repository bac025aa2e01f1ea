"""The scales on which harm is measured. Each owns its data, model, test and words."""

from typing import Any

from pyitr._data.arguments import number, one_of
from pyitr._data.outcomes import Outcome, direction
from pyitr._errors import InputError
from pyitr.harm._scales.means import Mean, MeanDifference, MeanRatio
from pyitr.harm._scales.rates import HazardRatio, RateRatio
from pyitr.harm._scales.risks import CommonOddsRatio, OddsRatio, Risk, RiskDifference, RiskRatio
from pyitr.harm._scales.scale import HarmScale

SCALES: tuple[type[HarmScale], ...] = (
    HazardRatio,
    OddsRatio,
    CommonOddsRatio,
    RiskRatio,
    RiskDifference,
    RateRatio,
    MeanDifference,
    MeanRatio,
    Risk,
    Mean,
)
NAMES = list(dict.fromkeys(scale.name for scale in SCALES))

_USUAL = {
    "survival": "hazard_ratio",
    "binary": "odds_ratio",
    "ordered": "odds_ratio",
    "count": "rate_ratio",
    "continuous": "mean_difference",
}
_USUAL_IN_ONE_ARM = {"binary": "risk", "continuous": "mean"}
_ARGUMENT_OF_KIND = {"count": "exposure=", "survival": "event= or censored="}


def choose_scale(
    name: Any, outcome: Outcome, better: Any, threshold: Any, controlled: bool, grouped: bool
) -> HarmScale:
    """By default what trials report. `grouped` rows hold events among `totals` patients."""
    if name is None:
        name = (_USUAL if controlled else _USUAL | _USUAL_IN_ONE_ARM)[outcome.kind]
    named = [scale for scale in SCALES if scale.name == one_of("scale", name, NAMES)]
    _check_arms(named[0], controlled)
    if grouped and not named[0].takes_totals:
        others = " or ".join(f'"{scale.name}"' for scale in SCALES if scale.takes_totals)
        raise InputError(
            f"totals= does not go with scale={name!r}. Leave it out, or use scale={others}."
        )
    chosen = next((scale for scale in named if scale.suits(outcome)), None)
    if chosen is None and outcome.kind in _ARGUMENT_OF_KIND:
        raise InputError(
            f"{_ARGUMENT_OF_KIND[outcome.kind]} does not go with scale={name!r}. Leave it out, or "
            f'use scale="{_USUAL[outcome.kind]}".'
        )
    if chosen is None:
        raise InputError(
            f"scale={name!r} is for {named[0].needs}, and {outcome.name!r} is not that. Name "
            "another outcome, or leave scale= out."
        )
    # A longer time is a lower hazard.
    turned = direction(better) == (-1 if outcome.kind == "survival" else 1)
    scale = chosen(number("threshold", threshold), turned)
    scale.check_threshold()
    return scale


def _check_arms(scale: type[HarmScale], controlled: bool) -> None:
    if scale.single_arm and controlled:
        raise InputError(
            f"scale={scale.name!r} is for a single arm, but treatment= is given. To compare arms "
            f'use scale="{scale.name}_difference"; to study one arm, keep its rows and leave '
            "treatment= out."
        )
    if not scale.single_arm and not controlled:
        raise InputError(
            f"scale={scale.name!r} compares arms. Name their column in treatment=, or use "
            'scale="risk" or "mean" for a single arm.'
        )


__all__ = ["SCALES", "HarmScale", "choose_scale"]
