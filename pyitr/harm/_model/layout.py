"""The model's columns: a copy of the basis for each arm, then the confounders."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr.harm._model.basis import Cells, LinearTerms
from pyitr.harm._model.patterns import Patterns


@dataclass(frozen=True)
class Layout:
    arms: int
    shared: bool
    """Whether the control's copy applies to every arm, so that the others hold differences.

    Selection needs that. Otherwise it is the same model, and more of its design is zero.
    """
    typical: Floats
    """Basis by confounders: the confounders to expect, given the covariates."""

    @classmethod
    def learn(
        cls,
        patterns: Patterns,
        arms: int,
        basis: Cells | LinearTerms,
        confounders: LinearTerms,
        shared: bool,
    ) -> tuple["Layout", Floats]:
        """The layout and the trial's design."""
        known, others = (
            basis.matrix(patterns.covariates),
            confounders.matrix(patterns.confounders)[:, 1:],
        )
        typical: np.ndarray = np.zeros((basis.size, others.shape[1]))
        if others.size and not shared:  # among many candidates, the overall mean is safer
            root = np.sqrt(patterns.patients)[:, None]
            typical = np.linalg.lstsq(root * known, root * others, rcond=None)[0]
        layout = cls(arms, shared, typical)
        return layout, layout.rows(known, patterns.arm, others)

    @property
    def width(self) -> int:
        return len(self.typical)

    @property
    def size(self) -> int:
        return self.arms * self.width + self.typical.shape[1]

    def rows(self, basis: Floats, arm: int | Integers, confounders: Floats | None = None) -> Floats:
        """Rows of the design; by default for patients with typical confounders."""
        given = np.broadcast_to(arm, len(basis))[:, None]
        blocks = [basis * (given == index) for index in range(self.arms)]
        if self.shared:
            blocks[0] = basis
        return np.hstack([*blocks, basis @ self.typical if confounders is None else confounders])

    def sides(self, basis: Floats, arm: int) -> list[Floats]:
        """The rows under `arm`, then those under control if there is one."""
        return [self.rows(basis, index) for index in ([arm, 0] if self.arms > 1 else [0])]

    def split(self, rows: Floats) -> tuple[Floats, Floats]:
        """The basis and the confounders that gave these rows."""
        first = self.arms * self.width
        blocks = rows[:, :first].reshape(-1, self.arms, self.width)
        return blocks[:, 0] if self.shared else blocks.sum(axis=1), rows[:, first:]

    def without_arms(self, rows: Floats, chosen: Integers) -> Floats:
        """The design in which the arm makes no difference, with the terms that were chosen."""
        basis, confounders = self.split(rows)
        return np.hstack([basis[:, np.unique(self.terms_in(chosen))], confounders])

    def terms_in(self, columns: Integers) -> Integers:
        """The columns of the basis that these columns of the design are copies of."""
        return columns[columns < self.arms * self.width] % self.width

    def compared(self) -> range:
        """The arms whose harm is in question."""
        return range(self.arms > 1, self.arms)
