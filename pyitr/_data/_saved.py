"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr._data.chances import StatedChances
from pyitr._data.conditions import Condition
from pyitr._data.covariates import Covariate
from pyitr._data.matrix import ModelMatrix, Term
from pyitr._data.naming import Naming
from pyitr._data.overlap import Roster

TYPES: dict[str, type] = {
    "condition": Condition,
    "covariate": Covariate,
    "model_matrix": ModelMatrix,
    "term": Term,
    "naming": Naming,
    "roster": Roster,
    "stated_chances": StatedChances,
}

FORMAT_1: dict[str, Callable[..., Any]] = {
    "Covariate": Covariate,
    "Design": ModelMatrix,
    "Term": Term,
    "StatedChances": StatedChances,
}
"""For each type of format 1, what makes today's object from its fields."""
