"""Words and cells that the reports of both harm functions print."""

import math
from collections.abc import Callable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def risk_cell(events: int, n: int) -> str:
    return f"{events:,}/{n:,} ({events / n:.1%})" if n else "no patients"


def interval_cell(show: Callable[[float], str], estimate: float, lower: float, upper: float) -> str:
    return "-" if math.isnan(estimate) else f"{show(estimate)} ({show(lower)} to {show(upper)})"
