"""Who should get which treatment? The comprehensive search, and whether its finding is real."""

from pyitr._data.conditions import Condition
from pyitr.subgroup import (  # noqa: F401
    _evaluation_report,
    _plan_report,
    _search_report,
    report,
)
from pyitr.subgroup._compare import report as _compare_report  # noqa: F401 (registers its words)
from pyitr.subgroup._compare.result import SubgroupComparison
from pyitr.subgroup._evaluation import Evaluation
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup.compare import compare_subgroups
from pyitr.subgroup.evaluate import evaluate_rule
from pyitr.subgroup.find import find_subgroup
from pyitr.subgroup.plan import plan_trial
from pyitr.subgroup.result import SearchResult, SubgroupResult, TrialPlan
from pyitr.subgroup.search import search_rules

__all__ = [
    "Condition",
    "Evaluation",
    "Rule",
    "SearchResult",
    "SubgroupComparison",
    "SubgroupResult",
    "TrialPlan",
    "compare_subgroups",
    "evaluate_rule",
    "find_subgroup",
    "plan_trial",
    "search_rules",
]
