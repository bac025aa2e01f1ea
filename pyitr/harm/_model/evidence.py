"""When the data are too thin for any answer.

The vote cannot tell: where there are no events, every resample is the same.
"""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Mask
from pyitr.harm._measures import Measure
from pyitr.harm._measures.measure import quadratic
from pyitr.harm._measures.rates import NO_PATIENTS

_NULL_DIRECTION = 1e-10  # an eigenvalue this small beside the largest is rounding error
LARGEST_ETA = 30


def wide_inverse(x: Floats, weights: Floats) -> Floats:
    """The inverse of X'WX, huge and not zero in directions that the data do not span."""
    values, vectors = np.linalg.eigh((x.T * weights) @ x)
    return (vectors / np.maximum(values, _NULL_DIRECTION * values[-1])) @ vectors.T


@dataclass(frozen=True)
class Evidence:
    """How many patients and events stand behind the model's fit at any row x of the design.

    The patients are 1 / x'(X'X)⁻¹x and the information is 1 / x'(X'WX)⁻¹x. In a saturated model
    these are those of the row's own cell.
    """

    leverage: Floats
    variance: Floats
    beta: Floats
    """Of the fit with Firth's penalty, which adds half an event to each cell."""

    def patients(self, rows: Floats) -> Floats:
        return 1 / np.maximum(quadratic(rows, self.leverage), 1e-300)

    def unspanned(self, rows: Floats) -> Mask:
        """Whether the data say nothing of a row. `rows` is arms by rows by columns."""
        return self.patients(rows).min(axis=0) < NO_PATIENTS

    def too_few(self, measure: Measure, sides: Floats) -> Mask:
        """`sides` is arms by rows by columns."""
        patients, eta = self.patients(sides), np.clip(sides @ self.beta, -LARGEST_ETA, LARGEST_ETA)
        information = 1 / np.maximum(quadratic(sides, self.variance), 1e-300)
        return measure.too_few(patients, *measure.effective_counts(eta, patients, information))
