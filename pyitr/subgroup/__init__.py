"""Who should get which treatment? The comprehensive search, and whether its finding is real."""

from pyitr._data.conditions import Condition
from pyitr._data.rule import Rule
from pyitr.subgroup import _evaluation_report, _plan_report, _search_report, report  # noqa: F401
from pyitr.subgroup._evaluation import Evaluation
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
    "SubgroupResult",
    "TrialPlan",
    "evaluate_rule",
    "find_subgroup",
    "plan_trial",
    "search_rules",
]
