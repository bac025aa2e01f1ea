"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr._data.conditions import Condition
from pyitr.subgroup._compare.factors import Factor
from pyitr.subgroup._compare.result import SubgroupComparison
from pyitr.subgroup._evaluation import Evaluation
from pyitr.subgroup._inference.bootstrap import Stability
from pyitr.subgroup._inference.inference import finding_of
from pyitr.subgroup._inference.profiles import Profile
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._rules.rule_map import RuleMap
from pyitr.subgroup._scores.confounding import Confounding
from pyitr.subgroup._scores.endpoint import Endpoint
from pyitr.subgroup._scores.fingerprint import Fingerprint
from pyitr.subgroup._scores.gain import Comparators, Gain
from pyitr.subgroup._scores.trial import Population
from pyitr.subgroup.result import SearchResult, SubgroupResult, TrialPlan

TYPES: dict[str, type] = {
    "rule": Rule,
    "comparison": SubgroupComparison,
    "factor": Factor,
    "endpoint": Endpoint,
    "population": Population,
    "evaluation": Evaluation,
    "gain": Gain,
    "comparators": Comparators,
    "confounding": Confounding,
    "fingerprint": Fingerprint,
    "profile": Profile,
    "plan": TrialPlan,
    "rule_map": RuleMap,
    "search": SearchResult,
    "stability": Stability,
    "result": SubgroupResult,
}


def _result_from_format_1(
    _rivals: Comparators, _heterogeneity: dict[str, Any] | None, **fields: Any
) -> SubgroupResult:
    """It applied the best rule found, and its one test was on the difference scale."""
    if _heterogeneity is not None:
        p, gains = _heterogeneity["p"], fields["gain"].lower > 0 and bool(fields["rule"].box)
        fields |= {"p_heterogeneity": p, "p_absolute": p, "modifier": _heterogeneity["modifier"]}
        if not fields["_endpoint"].shortage:
            fields["_finding"] = finding_of(gains, p)
    return SubgroupResult(recommended=fields["rule"], _comparators=_rivals, **fields)


FORMAT_1: dict[str, Callable[..., Any]] = {
    "Condition": Condition,
    "Rule": Rule,
    "Endpoint": Endpoint,
    "Population": Population,
    "Evaluation": lambda _rivals, **fields: Evaluation(_comparators=_rivals, **fields),
    "Gain": Gain,
    "Rivals": lambda arms, lottery: Comparators(arms, lottery),
    "Heterogeneity": dict,
    "RuleMap": RuleMap,
    "SearchResult": lambda **fields: SearchResult(recommended=fields["rule"], **fields),
    "Stability": Stability,
    "SubgroupResult": _result_from_format_1,
}
"""For each type of format 1, what makes today's object from its fields."""
