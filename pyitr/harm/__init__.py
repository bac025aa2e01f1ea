"""Who is at risk of one adverse outcome, and which of a trial's adverse events are signals."""

from pyitr.harm import report as _report  # noqa: F401  (registers its words)
from pyitr.harm._screen import report as _screen_report  # noqa: F401  (registers its words)
from pyitr.harm._screen.result import HarmScreen
from pyitr.harm.find import find_harm
from pyitr.harm.result import HarmResult
from pyitr.harm.screen import screen_harms

__all__ = ["HarmResult", "HarmScreen", "find_harm", "screen_harms"]
