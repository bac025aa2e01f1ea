"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr.responders._evaluation import term_table
from pyitr.responders._evaluation_result import ResponderEvaluation
from pyitr.responders._response import Response
from pyitr.responders._scoring import Encoding, Predictors, Scorecard
from pyitr.responders._survival import Steps
from pyitr.responders.result import ResponderResult

TYPES: dict[str, type] = {
    "curve": Steps,
    "encoding": Encoding,
    "scorecard": Scorecard,
    "terms": Predictors,
    "evaluation": ResponderEvaluation,
    "result": ResponderResult,
    "response": Response,
}


def _evaluation(*, _events: str, _notes: tuple[str, ...], **fields: Any) -> ResponderEvaluation:
    """Format 1 kept only the responders' term of each model."""
    return ResponderEvaluation(
        cox_terms=term_table([], "hazard_ratio"),
        aft_terms=term_table([], "time_ratio"),
        cross_fitted=0,
        _notes=(_events, *_notes),
        **fields,
    )


FORMAT_1: dict[str, Callable[..., Any]] = {
    "Curve": Steps,
    "Encoding": Encoding,
    "Scorecard": Scorecard,
    "Terms": Predictors,
    "ResponderEvaluation": _evaluation,
    "ResponderResult": ResponderResult,
    "Response": Response,
}
"""For each type of format 1, what makes today's object from its fields."""
