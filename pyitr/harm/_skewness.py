"""A sum over few events is far from normal if the arms differ in size."""

from typing import TypeVar

import numpy as np

Array = TypeVar("Array", bound=np.ndarray)

_LEAST_SKEWNESS = 0.003  # below it the formula loses digits in single precision


def normal_score(z: Array, skewness: np.ndarray) -> Array:
    """The normal deviate with the tail area that a standardised sum `z` has, given its skewness g.

    (6 / g) ((1 + g z / 2)^(1/3) - 1) + g / 6, from Wilson and Hilferty's (1931) cube root of a
    gamma variable.
    """
    skewed = np.abs(skewness) > _LEAST_SKEWNESS
    if not skewed.any():
        return z
    g = np.where(skewed, skewness, _LEAST_SKEWNESS)
    return np.where(skewed, (np.cbrt(1 + g / 2 * z) - 1) * (6 / g) + g / 6, z)
