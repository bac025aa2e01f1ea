"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr._stats.nuisance.assignment import AssignmentModel
from pyitr._stats.nuisance.propensity import Overlap
from pyitr._stats.nuisance.terms import Basis

TYPES: dict[str, type] = {
    "assignment_model": AssignmentModel,
    "basis": Basis,
    "overlap": Overlap,
}

FORMAT_1: dict[str, Callable[..., Any]] = {
    "AssignmentModel": AssignmentModel,
    "Basis": Basis,
    "Overlap": Overlap,
}
"""For each type of format 1, what makes today's object from its fields."""
