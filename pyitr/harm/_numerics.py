"""Small numerical steps that both harm functions take."""

import numpy as np
from numpy.typing import ArrayLike

from pyitr._data.columns import Floats

_LEAST_SKEWNESS = 0.003  # below it the formula loses digits in single precision


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """0 where the denominator is not positive."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)


def normal_score(z: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """The normal deviate with the tail area that a standardised sum `z` has, given its skewness g.

    (6 / g) ((1 + g z / 2)^(1/3) - 1) + g / 6, from Wilson and Hilferty's (1931) cube root of a
    gamma variable. A sum over few events is far from normal if the arms differ in size.
    """
    skewed = np.abs(skewness) > _LEAST_SKEWNESS
    if not skewed.any():
        return z
    g = np.where(skewed, skewness, _LEAST_SKEWNESS)
    return np.where(skewed, (np.cbrt(1 + g / 2 * z) - 1) * (6 / g) + g / 6, z)
