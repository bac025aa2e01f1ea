"""When the data are too thin for any answer.

The vote cannot tell: where there are no events, every resample is the same.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pyitr._data.columns import Floats, Mask
from pyitr.harm._scales import Scale

MIN_EVENTS = 3
MIN_PATIENTS = 5
_NULL_DIRECTION = 1e-10
_NO_PATIENTS = 1e-3
_LOG_OF_NOTHING = -12  # a mean this far below the overall one is the fit to a group of zeros


def too_few(scale: Scale, patients: Floats, events: Floats, size: Floats) -> Mask:
    """The first axis is the arms compared. `size` is the patients or person-time at risk.

    A model's effective counts are not whole, so each is rounded.
    """
    # A rate's rows may be whole groups.
    few = patients < (_NO_PATIENTS if scale.name == "rate_ratio" else MIN_PATIENTS - 0.5)
    if scale.name == "mean_ratio":
        few |= events <= 0
    both_ways = scale.family == "binomial" and not scale.single_arm
    for counted in () if scale.of_means else (events, size - events) if both_ways else (events,):
        total = counted.sum(axis=0)
        # Where an arm could hardly have had an event, its lack of one says nothing.
        silent = (counted < 0.5) & (total * size < (1 - 1e-6) * size.sum(axis=0))
        few |= silent | (total < MIN_EVENTS - 0.5)
    return np.asarray(few.any(axis=0))


def wide_inverse(x: Floats, weights: Floats) -> Floats:
    """The inverse of X'WX, huge and not zero in directions that the data do not span."""
    values, vectors = np.linalg.eigh((x.T * weights) @ x)
    return (vectors / np.maximum(values, _NULL_DIRECTION * values[-1])) @ vectors.T


def quadratic(rows: Floats, matrix: Floats, other: Floats | None = None) -> Floats:
    return np.einsum("...j,...j->...", rows @ matrix, rows if other is None else other)


@dataclass(frozen=True)
class Evidence:
    """How many patients and events stand behind the model's fit at any row of the design.

    In a saturated model these are the counts of the row's own cell.
    """

    leverage: Floats
    variance: Floats
    beta: Floats
    """Of the fit with Firth's penalty, which adds half an event to each cell."""

    def patients(self, rows: Floats) -> Floats:
        return 1 / np.maximum(quadratic(rows, self.leverage), 1e-300)

    def unspanned(self, rows: Floats) -> Mask:
        """Whether the data say nothing of a row. `rows` is arms by rows by columns."""
        return self.patients(rows).min(axis=0) < _NO_PATIENTS

    def too_few(self, scale: Scale, sides: Floats) -> Mask:
        """`sides` is arms by rows by columns."""
        patients, eta = self.patients(sides), np.clip(sides @ self.beta, -30, 30)
        if scale.of_means:
            return too_few(scale, patients, eta - _LOG_OF_NOTHING, patients)
        information = 1 / np.maximum(quadratic(sides, self.variance), 1e-300)
        if scale.family != "binomial":
            return too_few(scale, patients, information - 0.5, information * np.exp(-eta))
        size = information / (expit(eta) * expit(-eta))
        return too_few(scale, patients, np.clip((size + 1) * expit(eta) - 0.5, 0, size), size)
