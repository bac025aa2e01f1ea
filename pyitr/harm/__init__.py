"""Who is at risk of harm: the bagged individual treatment effect."""

from pyitr.harm.find import find_harm
from pyitr.harm.result import HarmResult

__all__ = ["HarmResult", "find_harm"]
