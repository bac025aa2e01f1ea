"""Does the effect hold in the subgroups that the protocol names?"""

from pyitr.forest import report as _report  # noqa: F401  (registers its words)
from pyitr.forest.compare import compare_subgroups
from pyitr.forest.result import SubgroupComparison

__all__ = ["SubgroupComparison", "compare_subgroups"]
