"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr.beneficiaries._clustering import GowerScale, MedoidPair
from pyitr.beneficiaries._selection import Search
from pyitr.beneficiaries.result import BeneficiariesResult

TYPES: dict[str, type] = {
    "result": BeneficiariesResult,
    "gower_scale": GowerScale,
    "medoids": MedoidPair,
    "selection": Search,
}

FORMAT_1: dict[str, Callable[..., Any]] = {
    "BeneficiariesResult": BeneficiariesResult,
    "GowerScale": GowerScale,
    "MedoidPair": MedoidPair,
    "Search": Search,
}
"""For each type of format 1, what makes today's object from its fields."""
