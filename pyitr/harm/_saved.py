"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr.harm._basis import Cells, Terms
from pyitr.harm._evidence import Evidence
from pyitr.harm._layout import Layout
from pyitr.harm._model import Draws, Model
from pyitr.harm._scales import Scale
from pyitr.harm._screen.events import EventCounts
from pyitr.harm._screen.result import HarmScreen
from pyitr.harm.result import HarmResult

TYPES: dict[str, type] = {
    "cells": Cells,
    "terms": Terms,
    "draws": Draws,
    "model": Model,
    "evidence": Evidence,
    "result": HarmResult,
    "layout": Layout,
    "threshold": Scale,
    "screen": HarmScreen,
    "event_counts": EventCounts,
}

FORMAT_1: dict[str, Callable[..., Any]] = {
    "Cells": Cells,
    "Terms": Terms,
    "Draws": Draws,
    "Model": Model,
    "Evidence": Evidence,
    "HarmResult": HarmResult,
    "Layout": Layout,
    "Scale": Scale,
}
"""For each type of format 1, what makes today's object from its fields."""
