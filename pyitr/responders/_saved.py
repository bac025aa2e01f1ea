"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr.responders._findings import ResponderEvaluation
from pyitr.responders._response import Response
from pyitr.responders._scoring import Encoding, Scorecard, Terms
from pyitr.responders._survival import Curve
from pyitr.responders.result import ResponderResult

TYPES: dict[str, type] = {
    "curve": Curve,
    "encoding": Encoding,
    "scorecard": Scorecard,
    "terms": Terms,
    "evaluation": ResponderEvaluation,
    "result": ResponderResult,
    "response": Response,
}

FORMAT_1: dict[str, Callable[..., Any]] = {
    "Curve": Curve,
    "Encoding": Encoding,
    "Scorecard": Scorecard,
    "Terms": Terms,
    "ResponderEvaluation": ResponderEvaluation,
    "ResponderResult": ResponderResult,
    "Response": Response,
}
"""For each type of format 1, what makes today's object from its fields."""
