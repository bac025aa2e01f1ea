"""Critical values of the standard normal distribution."""

from statistics import NormalDist


def critical_value(tail: float) -> float:
    """The value that is exceeded with this chance."""
    return NormalDist().inv_cdf(1 - tail)
