"""One arm and the control: the patients of one comparison."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.design import Design


@dataclass(frozen=True)
class Pair:
    had: sparse.csr_array
    """Terms by patients."""
    treated: Mask
    design: Design
    exposure: Floats | None

    def take(self, patients: Integers) -> "Pair":
        exposure = None if self.exposure is None else self.exposure[patients]
        design = self.design.take(patients)
        return Pair(self.had[:, patients], self.treated[patients], design, exposure)

    def terms(self, rows: Integers) -> "Pair":
        return Pair(self.had[rows], self.treated, self.design, self.exposure)

    @property
    def n(self) -> int:
        return len(self.treated)

    @property
    def is_plain(self) -> bool:
        """Whether each term's 2 by 2 table holds all that is known of it."""
        parts = (self.design.strata, self.design.clusters, self.design.weights, self.exposure)
        return all(part is None for part in parts)

    @cached_property
    def weights(self) -> Floats:
        return np.ones(self.n) if self.design.weights is None else self.design.weights

    @cached_property
    def at_risk(self) -> Floats:
        """What each patient adds to a denominator: the weight, times the exposure if any."""
        return self.weights if self.exposure is None else self.weights * self.exposure

    @cached_property
    def strata(self) -> Integers:
        return np.zeros(self.n, np.intp) if self.design.strata is None else self.design.strata


def indicators(codes: Integers, values: Floats | None = None) -> sparse.csr_array:
    """Rows by levels. Multiplying by it sums columns within levels, weighted by `values`."""
    entries = np.ones(len(codes)) if values is None else values
    shape = (len(codes), int(codes.max(initial=0)) + 1)
    return sparse.csr_array((entries, codes, np.arange(len(codes) + 1)), shape=shape)
