"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr._output.baseline import FEWEST_DESCRIBED
from pyitr.beneficiaries._clustering import GowerScale, MedoidPair
from pyitr.beneficiaries._selection import Search
from pyitr.beneficiaries.result import BeneficiariesEvaluation, BeneficiariesResult

TYPES: dict[str, type] = {
    "result": BeneficiariesResult,
    "evaluation": BeneficiariesEvaluation,
    "gower_scale": GowerScale,
    "medoids": MedoidPair,
    "selection": Search,
}


def _result(*, _relapse_means: str | None, **fields: Any) -> BeneficiariesResult:
    """Format 1 described groups of one or two patients, which gave their values away."""
    counts, table = fields["counts"], fields["profiles"]
    sizes = {
        "G vs P": (counts["GE"] + counts["GI"], counts["PI"]),
        "GE vs GI": (counts["GE"], counts["GI"]),
    }
    small = [name for name, pair in sizes.items() if any(0 < n < FEWEST_DESCRIBED for n in pair)]
    fields["profiles"] = table[~table["comparison"].isin(small)]
    coding = _relapse_means and f"A patient relapsed when {_relapse_means}."
    return BeneficiariesResult(_relapse_coding=coding, **fields)


FORMAT_1: dict[str, Callable[..., Any]] = {
    "BeneficiariesResult": _result,
    "GowerScale": GowerScale,
    "MedoidPair": MedoidPair,
    "Search": Search,
}
"""For each type of format 1, what makes today's object from its fields."""
