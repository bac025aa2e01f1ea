"""One trial's model, its out-of-fold probabilities, and a test of whether it predicts at all."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pyitr._data.columns import Floats, Integers
from pyitr._run import Progress
from pyitr._stats.glm import fit_glm
from pyitr._stats.resampling import Units, batch_size
from pyitr.responders._cutoffs import Sweep
from pyitr.responders._schemes import ALL_PAIRS_UP_TO, Scheme, pairs, single_patients, split

PERMUTATIONS = 1_999
"""With the data, 2,000: a p-value near 0.05 then has a standard error of 0.005."""
BOOTSTRAP_FOLDS = 5
"""A resample has one cross-validation: all 47 would cost a hundred times the analysis."""
_CELLS_PER_BATCH = 2**20
_LAST_STEP = 1e-5
"""Newton's error after a step is about its square, so this leaves some 1e-10."""
_ORDER_DECIMALS = 6
"""Log odds that agree this far count as equal, whatever rounding did to them."""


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


class TrialModel:
    """Logistic regression with a ridge penalty on all but the intercept, which comes first.

    It maximises sum(y log p + (1 - y) log(1 - p)) - penalty / 2 * |slopes|^2 (le Cessie and van
    Houwelingen, 1992). Patients are held in an order that their own values decide, so the folds
    do not depend on the order of the table's rows, on units, or on which level comes first.
    """

    def __init__(
        self, columns: Floats, responded: Floats, penalty: float, seed: int, threads: int
    ) -> None:
        self._penalty, self._seed, self._threads = penalty, seed, threads
        self._fitted: dict[tuple[bool, int], tuple[list[Integers], list[Floats]]] = {}
        self.columns, self.responded = np.ascontiguousarray(columns), responded
        self.coefficients = self._solve()[0]
        order = np.lexsort((responded, (columns @ self.coefficients[1:]).round(_ORDER_DECIMALS)))
        self.columns, self.responded = self.columns[order], responded[order]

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
        """The model's score statistic, followed by its values with the responses shuffled.

        It is U' (I + penalty)^-1 U, with U = X'(y - mean y) and I = mean y (1 - mean y) X'X for
        centred X: Rao's score test of all slopes, under the model's own ridge.
        """
        n, rate = len(self.responded), self.responded.mean()
        centred = self.columns - self.columns.mean(axis=0)
        information = rate * (1 - rate) * centred.T @ centred
        information += self._penalty * np.eye(len(information))
        whitened = np.linalg.solve(np.linalg.cholesky(information), centred.T).T
        sums = [self.responded[None] @ whitened]
        batch, units = batch_size(n), Units(n)
        for first in range(0, PERMUTATIONS, batch):
            shuffled = units.shuffle(self.responded, min(batch, PERMUTATIONS - first), rng)
            sums.append(shuffled @ whitened)
        return np.square(np.concatenate(sums)).sum(axis=1)

    def bootstrap(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Each resample's coefficients and cutoff. Responders and others are drawn apart.

        All copies of a patient lie in one fold, or a copy would be predicted from its twin.
        """
        n = len(self.responded)
        units, patients = Units(n, strata=self.responded.astype(np.intp)), np.arange(n)
        batch = max(1, _CELLS_PER_BATCH // (n * (BOOTSTRAP_FOLDS + 1)))
        coefficients, cutoffs = [], []
        for first in range(0, count, batch):
            drawn = units.bootstrap(min(batch, count - first), rng)
            folds = units.folds(BOOTSTRAP_FOLDS, rng)
            # The last fit of each resample leaves out no fold.
            weights = drawn[:, None] * (folds != np.arange(BOOTSTRAP_FOLDS + 1)[:, None])
            fits = self._solve(None, self.coefficients, weights=weights.reshape(-1, n))
            for copies, own in zip(drawn.astype(np.intp), np.split(fits, len(drawn)), strict=True):
                log_odds = (self.columns @ own[:, 1:].T + own[:, 0])[patients, folds]
                sweep = Sweep.of(expit(log_odds).repeat(copies), self.responded.repeat(copies))
                coefficients.append(own[-1])
                cutoffs.append(sweep.best()[0])
        return np.array(coefficients), np.array(cutoffs)

    def _split_and_fit(self, scheme: Scheme) -> tuple[list[Integers], list[Floats]]:
        """Each fold's patients and log odds. A scheme with fewer repeats reuses the first ones."""
        kind, count = (scheme.stratified, scheme.splits), max(1, scheme.splits * scheme.repeats)
        if kind not in self._fitted or len(self._fitted[kind][0]) < count:
            folds = split(scheme, self.responded, self._seed)
            fits = zip(folds, self._solve(folds, self.coefficients), strict=True)
            self._fitted[kind] = folds, [fit[0] + self.columns[f] @ fit[1:] for f, fit in fits]
        folds, scores = self._fitted[kind]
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
        weights: np.ndarray | None = None,
    ) -> Floats:
        """Coefficients without each fold. The ridge makes them unique, whatever the start."""
        return fit_glm(
            self.columns,
            self.responded,
            weights=weights,
            left_out=folds,
            ridge=self._penalty,
            start=start,
            tolerance=_LAST_STEP,
            threads=self._threads,
            progress=progress,
        ).coefficients
