"""One trial's model, its out-of-fold probabilities, and a test of whether it predicts at all."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pyitr._data.columns import Floats, Integers
from pyitr._run import Progress
from pyitr._stats.glm import fit_glm
from pyitr.responders._schemes import ALL_PAIRS_UP_TO, GRID, Scheme, pairs, single_patients, split

PERMUTATIONS = 1_999
_CELLS_PER_BATCH = 2**19
_LAST_STEP = 1e-5
"""Newton's error after a step is about its square, so this leaves some 1e-10."""
_MOST_REPEATS = max(scheme.repeats for scheme in GRID)


@dataclass(frozen=True)
class OutOfFold:
    """An entry for each time that a patient was held out, fold by fold."""

    patients: Integers
    probability: Floats
    folds: int
    note: str = ""

    @classmethod
    def unusable(cls, why: str) -> "OutOfFold":
        return cls(np.empty(0, dtype=np.intp), np.empty(0), 0, f"not used: {why}")


class Trial:
    """Logistic regression with a ridge penalty on all but the intercept, which comes first."""

    def __init__(
        self, columns: Floats, responded: Floats, penalty: float, seed: int, threads: int
    ) -> None:
        self.columns, self.responded = np.ascontiguousarray(columns), responded
        self._penalty, self._seed, self._threads = penalty, seed, threads
        self._fitted: dict[Scheme, tuple[list[Integers], list[Floats]]] = {}
        self.coefficients = self._solve()[0]

    def out_of_fold(self, scheme: Scheme, progress: Progress | None = None) -> OutOfFold:
        n, responders = len(self.responded), int(self.responded.sum())
        if scheme.splits > (min(responders, n - responders) if scheme.stratified else n):
            return OutOfFold.unusable("too few patients or responders for the folds")
        if scheme.family.startswith("leave"):
            held = self._leave_out(scheme.family == "leave_pair_out", progress)
        else:
            folds, scores = self._split_and_fit(scheme)
            if any(responders - self.responded[f].sum() in (0, n - len(f)) for f in folds):
                return OutOfFold.unusable("a fold leaves only one class to learn from")
            held = OutOfFold(np.concatenate(folds), expit(np.concatenate(scores)), len(folds))
        if np.ptp(self.responded[held.patients]) == 0:
            return OutOfFold.unusable("only one class is held out")
        return held

    def association(self, rng: np.random.Generator) -> Floats:
        """The model's score statistic, followed by its values with the responses shuffled."""
        n, rate = len(self.responded), self.responded.mean()
        centred = self.columns - self.columns.mean(axis=0)
        information = rate * (1 - rate) * centred.T @ centred
        information += self._penalty * np.eye(len(information))
        whitened = np.linalg.solve(np.linalg.cholesky(information), centred.T).T
        sums = [self.responded[None] @ whitened]
        batch = max(1, _CELLS_PER_BATCH // n)
        for first in range(0, PERMUTATIONS, batch):
            copies = np.tile(self.responded, (min(batch, PERMUTATIONS - first), 1))
            sums.append(rng.permuted(copies, axis=1, out=copies) @ whitened)
        return np.square(np.concatenate(sums)).sum(axis=1)

    def _split_and_fit(self, scheme: Scheme) -> tuple[list[Integers], list[Floats]]:
        """Each fold's patients and log odds. Schemes that differ only in repeats share them."""
        longest = scheme
        if scheme.splits:
            family = "repeated_stratified_kfold" if scheme.stratified else "repeated_kfold"
            longest = Scheme(family, scheme.splits, _MOST_REPEATS)
        if longest not in self._fitted:
            folds = split(longest, self.responded, self._seed)
            fits = self._solve(folds, self.coefficients)
            scores = [
                fit[0] + self.columns[f] @ fit[1:] for f, fit in zip(folds, fits, strict=True)
            ]
            self._fitted[longest] = folds, scores
        folds, scores = self._fitted[longest]
        count = max(1, scheme.splits * scheme.repeats)
        return folds[:count], scores[:count]

    def _leave_out(self, in_pairs: bool, progress: Progress | None) -> OutOfFold:
        n = len(self.responded)
        folds = (pairs if in_pairs else single_patients)(n, self._seed)
        start = self.coefficients
        if in_pairs and n <= ALL_PAIRS_UP_TO:
            # Two patients move the fit by nearly the sum of what each does, which saves a step.
            alone = self._solve(np.arange(n)[:, None], start)
            start = alone[folds[:, 0]] + alone[folds[:, 1]] - start
        fits = self._solve(folds, start, progress)
        scores = fits[:, :1] + np.einsum("fkp,fp->fk", self.columns[folds], fits[:, 1:])
        every = n * (n - 1) // 2 if in_pairs else n
        kind = "pairs" if in_pairs else "patients"
        note = f"sampled {len(folds):,} of {every:,} {kind}" if len(folds) < every else ""
        return OutOfFold(folds.ravel(), expit(scores.ravel()), len(folds), note)

    def _solve(
        self,
        folds: Integers | list[Integers] | None = None,
        start: Floats | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        """Coefficients without each fold. The ridge makes them unique, whatever the start."""
        return fit_glm(
            self.columns,
            self.responded,
            left_out=folds,
            ridge=self._penalty,
            start=start,
            tolerance=_LAST_STEP,
            threads=self._threads,
            progress=progress,
        ).coefficients
