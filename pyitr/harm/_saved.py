"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pyitr.harm._model.basis import Cells, LinearTerms
from pyitr.harm._model.evidence import Evidence
from pyitr.harm._model.layout import Layout
from pyitr.harm._model.model import Draws, HarmModel
from pyitr.harm._scales import SCALES, HarmScale, means, rates, risks
from pyitr.harm._screen.events import EventCounts
from pyitr.harm._screen.result import HarmScreen
from pyitr.harm.result import HarmResult, StrongestSignal

TYPES: dict[str, type] = {
    "cells": Cells,
    "terms": LinearTerms,
    "draws": Draws,
    "model": HarmModel,
    "evidence": Evidence,
    "result": HarmResult,
    "strongest": StrongestSignal,
    "layout": Layout,
    "odds_ratio": risks.OddsRatio,
    "common_odds_ratio": risks.CommonOddsRatio,
    "risk_ratio": risks.RiskRatio,
    "risk_difference": risks.RiskDifference,
    "risk": risks.Risk,
    "rate_ratio": rates.RateRatio,
    "hazard_ratio": rates.HazardRatio,
    "mean_difference": means.MeanDifference,
    "mean_ratio": means.MeanRatio,
    "mean": means.Mean,
    "screen": HarmScreen,
    "event_counts": EventCounts,
}


def _scale(name: str, family: str, link: str, threshold: float, turned: bool) -> HarmScale:
    return next(scale for scale in SCALES if scale.name == name)(threshold, turned)


FORMAT_1: dict[str, Callable[..., Any]] = {
    "Cells": Cells,
    "Terms": LinearTerms,
    "Draws": Draws,
    "Model": partial(HarmModel, clears_by_vote=True),
    "Evidence": Evidence,
    "HarmResult": HarmResult,
    "Layout": Layout,
    "Scale": _scale,
}
"""For each type of format 1, what makes today's object from its fields."""
