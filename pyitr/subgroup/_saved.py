"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr._data.conditions import Condition
from pyitr.subgroup._compare.factors import Factor
from pyitr.subgroup._compare.result import SubgroupComparison
from pyitr.subgroup._evaluation import Evaluation
from pyitr.subgroup._figures import RuleMap
from pyitr.subgroup._inference.heterogeneity import Heterogeneity
from pyitr.subgroup._inference.stability import Stability
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._scores.confounding import Confounding
from pyitr.subgroup._scores.endpoint import Endpoint
from pyitr.subgroup._scores.fingerprint import Fingerprint
from pyitr.subgroup._scores.gain import Comparators, Gain
from pyitr.subgroup._scores.trial import Population
from pyitr.subgroup.result import SubgroupResult
from pyitr.subgroup.search import SearchResult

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
    "heterogeneity": Heterogeneity,
    "rule_map": RuleMap,
    "search": SearchResult,
    "stability": Stability,
    "result": SubgroupResult,
}

FORMAT_1: dict[str, Callable[..., Any]] = {
    "Condition": Condition,
    "Rule": Rule,
    "Endpoint": Endpoint,
    "Population": Population,
    "Evaluation": lambda _rivals, **fields: Evaluation(_comparators=_rivals, **fields),
    "Gain": Gain,
    "Rivals": lambda arms, lottery: Comparators(arms, lottery),
    "Heterogeneity": Heterogeneity,
    "RuleMap": RuleMap,
    "SearchResult": SearchResult,
    "Stability": Stability,
    "SubgroupResult": lambda _rivals, **fields: SubgroupResult(_comparators=_rivals, **fields),
}
"""For each type of format 1, what makes today's object from its fields."""
