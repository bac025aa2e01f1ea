"""The level of every test and interval."""

from statistics import NormalDist

LEVEL = 0.05
"""Tests are at 5%, and intervals are two-sided 95%."""


def critical_value(tail: float) -> float:
    """The value that a standard normal variable exceeds with this chance."""
    return NormalDist().inv_cdf(1 - tail)


Z = critical_value(LEVEL / 2)
"""1.96: the half-width of a two-sided interval, in standard errors."""
