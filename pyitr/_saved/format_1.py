"""The records of format 1, as those of format 2."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from pyitr._saved.codec import Record

Content = dict[str, Any]

_NAMES = {
    "data.Covariate": "data.covariate",
    "data.Design": "data.model_matrix",
    "data.Term": "data.term",
    "data.StatedChances": "data.stated_chances",
    "stats.AssignmentModel": "stats.assignment_model",
    "stats.Basis": "stats.basis",
    "stats.Overlap": "stats.overlap",
    "subgroup.Condition": "data.condition",
    "subgroup.Rivals": "subgroup.comparators",
    "subgroup.RuleMap": "subgroup.rule_map",
    "subgroup.SearchResult": "subgroup.search",
    "subgroup.SubgroupResult": "subgroup.result",
    "harm.HarmResult": "harm.result",
    "beneficiaries.BeneficiariesResult": "beneficiaries.result",
    "beneficiaries.GowerScale": "beneficiaries.gower_scale",
    "beneficiaries.MedoidPair": "beneficiaries.medoids",
    "beneficiaries.Search": "beneficiaries.selection",
    "responders.ResponderEvaluation": "responders.evaluation",
    "responders.ResponderResult": "responders.result",
}
"""The others only lose their capital."""
_LEVEL = 0.05
_FEWEST_DESCRIBED = 3


def upgrade(name: str, content: Content) -> Any:
    name = _NAMES.get(name, name.lower())
    if name == "subgroup.heterogeneity":
        return content
    if name == "harm.scale":
        kept = {key: content[key] for key in ("threshold", "turned")}
        return Record(f"harm.{content['name']}", kept)
    if name in _CHANGES:
        content |= _CHANGES[name](content)
    return Record(name, content)


def _subgroup(content: Content) -> Content:
    """It applied the best rule found, and its one test was on the difference scale."""
    added = {"recommended": content["rule"], "_comparators": content.pop("_rivals")}
    if (test := content.pop("_heterogeneity")) is not None:
        p = test["p"]
        added |= {"p_heterogeneity": p, "p_absolute": p, "modifier": test["modifier"]}
        gains = content["gain"].content["lower"] > 0 and content["rule"].content["box"]
        if not content["_endpoint"].content["shortage"]:
            added["_finding"] = "supported" if gains else "varies" if p <= _LEVEL else "none"
    return added


def _beneficiaries(content: Content) -> Content:
    """It described groups of one or two patients, which gave their values away."""
    counts, table, relapse = content["counts"], content["profiles"], content.pop("_relapse_means")
    sizes = {
        "G vs P": (counts["GE"] + counts["GI"], counts["PI"]),
        "GE vs GI": (counts["GE"], counts["GI"]),
    }
    small = [name for name, pair in sizes.items() if any(0 < n < _FEWEST_DESCRIBED for n in pair)]
    return {
        "profiles": table[~table["comparison"].isin(small)],
        "_relapse_coding": relapse and f"A patient relapsed when {relapse}.",
    }


def _responder_evaluation(content: Content) -> Content:
    """It kept only the responders' term of each model."""

    def no_terms(ratio: str) -> pd.DataFrame:
        columns = ["rule", "term", "coefficient", "se", ratio, "lower", "upper", "p", "p_wald"]
        return pd.DataFrame([], columns=columns)

    return {
        "cox_terms": no_terms("hazard_ratio"),
        "aft_terms": no_terms("time_ratio"),
        "cross_fitted": 0,
        "_notes": (content.pop("_events"), *content["_notes"]),
    }


_CHANGES: dict[str, Callable[[Content], Content]] = {
    "subgroup.comparators": lambda it: {
        "single_arms": it.pop("arms"),
        "random_allocation": it.pop("lottery"),
    },
    "subgroup.evaluation": lambda it: {"_comparators": it.pop("_rivals")},
    "subgroup.search": lambda it: {"recommended": it["rule"]},
    "subgroup.result": _subgroup,
    "harm.model": lambda it: {"clears_by_vote": True},
    "beneficiaries.result": _beneficiaries,
    "responders.evaluation": _responder_evaluation,
}
"""Each takes out what format 2 has no more, and gives what it adds."""
