"""What a result keeps of its search and inference, beside its public fields."""

from dataclasses import dataclass
from typing import Any

from pyitr._data.rule import Rule
from pyitr._output.result import Finding
from pyitr.subgroup._inference.bootstrap import samples_in
from pyitr.subgroup._inference.inference import Inference
from pyitr.subgroup._search.engine import Engine


@dataclass(frozen=True, kw_only=True)
class SearchSummary:
    finding: Finding = "undetermined"
    remarks: tuple[str, ...] = ()
    """On covariates that were not searched in full."""
    methods: str = ""
    """Sentences on the inference that was run. Empty if there was none."""
    fails_a_guard: bool = False


def search_fields(
    rule: Rule, engine: Engine, inference: Inference | None, resamples: int, null: str
) -> dict[str, Any]:
    """The fields that `find_subgroup` and `search_rules` share.

    `null` names the resampling that came before the wild bootstrap.
    """
    remarks = engine.grid.remarks()
    if inference is None:
        return {
            "rule": rule,
            "recommended": rule,
            "gain": None,
            "_search": SearchSummary(remarks=remarks),
        }
    methods = (
        "Heterogeneity was tested by averaging the likelihood ratios of score statistics for each "
        "covariate's slope and cuts, for subgroups of two covariates, and for all slopes together. "
        f"Its null distribution came from {null} and from a wild bootstrap, with about "
        f"{resamples:,} replicates (fewer for a p-value far from 0.05, and more for one close to "
        "it), and the larger p-value was kept. A covariate's probability is its posterior under "
        "that model, and its p-value is adjusted by Westfall and Young's single-step method. The "
        "gain of the rule was estimated by sequential validation (Luedtke and van der Laan, 2016), "
        f"over {inference.validation.orders:,} random orders of the patients. Stability is from "
        f"{samples_in(resamples):,} bootstrap samples. Unless the rule was supported, the "
        "recommendation is the rule of highest posterior mean value."
    )
    return {
        "rule": rule,
        "recommended": inference.recommended,
        "gain": inference.validation.gain,
        "p_heterogeneity": inference.test.p,
        "ranking": inference.ranking,
        "stability": inference.stability,
        "_search": SearchSummary(
            finding=inference.finding,
            remarks=remarks,
            methods=methods,
            fails_a_guard=inference.fails_a_guard,
        ),
    }
