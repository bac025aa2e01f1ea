"""From the user's `scale=` and `horizon=` to a scale that suits the outcome."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context
from typing import Any

import numpy as np

from pyitr._data.arguments import number, one_of
from pyitr._data.arms import Arms
from pyitr._data.outcomes import Outcome
from pyitr._data.times import as_observed
from pyitr._errors import InputError
from pyitr._stats.scales.differences import (
    MeanDifference,
    RestrictedMeanDifference,
    RiskDifference,
)
from pyitr._stats.scales.ratios import CommonOddsRatio, HazardRatio, OddsRatio, RateRatio, RiskRatio
from pyitr._stats.scales.scale import Scale

SCALES: tuple[type[Scale], ...] = (
    HazardRatio,
    OddsRatio,
    CommonOddsRatio,
    RateRatio,
    MeanDifference,
    RiskRatio,
    RiskDifference,
    RestrictedMeanDifference,
)
"""Those that most functions offer. Which of the two odds ratios is meant depends on the outcome."""

_USUAL = {
    "survival": ("hazard_ratio", "a time to event"),
    "binary": ("odds_ratio", "yes or no"),
    "ordered": ("odds_ratio", "an ordered category"),
    "count": ("rate_ratio", "a count with an exposure"),
    "continuous": ("mean_difference", "a number"),
}
_STILL_AT_RISK = 0.1
"""A curve is unreliable once fewer than this share remain (Pocock, Clayton and Altman, 2002)."""
_ROUND_OFF = 1e-6

DEFAULT_HORIZON = "about when a tenth of each arm was still at risk"


def choose_scale(
    name: Any,
    outcome: Outcome,
    horizon: Any = None,
    arms: Arms | None = None,
    offered: Sequence[type[Scale]] = SCALES,
) -> Scale:
    """By default what trials report. With `arms`, the horizon is held to each arm's follow-up."""
    usual, kind = _USUAL[outcome.kind]
    names = list(dict.fromkeys(scale.name for scale in offered))
    name = one_of("scale", usual if name is None else name, names)
    named = [scale for scale in offered if scale.name == name]
    chosen = next((scale for scale in named if scale.suits(outcome)), None)
    if chosen is None:
        others = dict.fromkeys(f'"{scale.name}"' for scale in offered if scale.suits(outcome))
        remedy = f"Use scale={' or '.join(others)}, or name" if others else "Name"
        raise InputError(
            f'scale="{name}" is for {named[0].needs}, but {outcome.name!r} is {kind}. '
            f"{remedy} another outcome."
        )
    if outcome.kind != "survival":
        if horizon is not None:
            raise InputError(
                f"horizon= is for a time to event, which needs event= or censored= beside "
                f"{outcome.name!r}. Give one of them, or leave horizon= out."
            )
        return chosen()
    if horizon is None:
        return chosen(_default_horizon(outcome, arms), default_horizon=True)
    horizon = as_observed(number("horizon", horizon, 0), outcome.values)
    return chosen(_checked_horizon(horizon, outcome, arms))


def _by_arm(outcome: Outcome, arms: Arms | None) -> dict[str, Outcome]:
    if arms is None:
        return {"the patients": outcome.take(outcome.seen)}
    rows = {label: outcome.seen & (arms.codes == at) for at, label in enumerate(arms.labels)}
    return {f"arm {label!r}": outcome.take(own) for label, own in rows.items() if own.any()}


def _default_horizon(outcome: Outcome, arms: Arms | None) -> float:
    """Rounded down to two digits, unless it is the planned end of follow-up."""
    times = [part.values for part in _by_arm(outcome, arms).values() if len(part.values)]
    end = min((float(part.max()) for part in times), default=0.0)
    if end == 0:
        raise InputError(
            f"An arm has no time above 0 in {outcome.name!r}. Name the column of times."
        )
    late = min(float(np.quantile(part, 1 - _STILL_AT_RISK, method="higher")) for part in times)
    rounded = float(Context(prec=2, rounding=ROUND_FLOOR).create_decimal(repr(late)))
    is_before_events = not np.any(outcome.values[outcome.event] < rounded)
    return end if late == end or is_before_events else rounded


def _checked_horizon(horizon: float, outcome: Outcome, arms: Arms | None) -> float:
    if not np.any(outcome.values[outcome.event] < horizon):
        raise InputError(
            f"No event comes before horizon={horizon:g}. Give a positive horizon in the units of "
            f"{outcome.name!r}, and check how events are coded."
        )
    ends = {}
    for who, part in _by_arm(outcome, arms).items():
        assert part.event is not None
        ended = part.event if part.competing is None else part.event | part.competing
        # If the last patients all had an event, the curve is known from then on.
        if not ended[part.values == part.values.max()].all():
            ends[who] = float(part.values.max())
    who = min(ends, key=ends.__getitem__, default="")
    if who and horizon > ends[who] * (1 + _ROUND_OFF):
        raise InputError(
            f"horizon={horizon:g} is beyond the follow-up of {who}, which ends at "
            f"{ends[who]:.7g}. Choose a horizon no later than that, or leave horizon= out."
        )
    return horizon
