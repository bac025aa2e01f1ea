"""Times that differ only by round-off, as after subtracting two dates or ages, are one time."""

import math

import numpy as np

from pyitr._data.columns import Floats

_TIED = math.sqrt(np.finfo(np.float64).eps)
"""Of the typical time. It is the tolerance of aeqSurv, in R's survival package."""
_DIGITS, _NEAR_DECIMAL = 8, 1e-11
"""A time this near a decimal of so many digits is that decimal: 0.3, and not 0.2999999999999972."""


def without_round_off(times: Floats) -> Floats:
    """Each run of nearly equal times becomes the first of them. NaN stays."""
    ordered = np.sort(np.abs(times))
    positive = ordered[ordered.searchsorted(0, "right") : ordered.searchsorted(np.inf)]
    if not np.any(positive != np.rint(positive)):
        return times
    # The upper decile, so that neither a wild time nor many near 0 set the tolerance.
    typical = float(positive[int(0.9 * (len(positive) - 1))])
    rounded = np.round(times, min(_DIGITS - 1 - math.floor(math.log10(typical)), 100)) + 0.0
    times = np.where(np.abs(rounded - times) <= _NEAR_DECIMAL * typical, rounded, times)
    ordered = np.sort(times)
    gaps = np.diff(ordered)
    if not np.any((gaps > 0) & (gaps <= _TIED * typical)):
        return times
    firsts = ordered[np.append(True, ~(gaps <= _TIED * typical))]
    return firsts[firsts.searchsorted(times, "right") - 1]


def as_observed(moment: float, times: Floats) -> float:
    """A horizon or landmark, moved onto the observed time that it equals but for round-off."""
    near = times[np.abs(times - moment) <= _TIED * moment]
    return float(near.min()) if len(near) else moment
