"""Linear models of the outcome under each arm, which can be refitted cheaply on any folds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._data.design import Design
from pyitr._stats.nuisance.groups import WithinTransform, design_effect
from pyitr._stats.nuisance.selection import best_penalty, choose_terms
from pyitr._trial.trial import Trial

_BARELY = 1e-6  # keeps a fit defined when a fold lacks an arm or a level
_ARM_PENALTY = 1e-3  # more than the shared intercept's, so that it takes what the arms share
STRONG_PENALTY = 1e-2
_EVIDENCE_FOR_INTERACTIONS = 3.0  # in log likelihood
_MOST_INTERACTIONS = 1000  # a fit costs their cube, and validation makes hundreds of fits


@dataclass(frozen=True)
class LinearModel:
    """A ridge regression on `shared` terms and on a copy of `by_arm` terms for each arm."""

    shared: Floats
    by_arm: Floats
    penalties: Floats
    arms: int
    codes: Integers
    seen: Mask
    centre: Floats
    """For each patient, the mean outcome plus the effect of their stratum."""
    centred: Floats
    """The outcome less `centre`, and 0 where it is missing."""

    @classmethod
    def of(cls, trial: Trial, shared: Floats, by_arm: Floats, penalties: Floats) -> "LinearModel":
        seen, arms = trial.endpoint.benefit[trial.seen], trial.arms
        # The mean of equal numbers can miss them by a rounding error, which a search would find.
        centre = np.full(trial.n, seen.mean() if np.ptp(seen) > 0 else seen[0])
        centred = np.where(trial.seen, trial.endpoint.benefit - centre, 0)
        model = cls(
            shared, by_arm, penalties, len(arms.labels), arms.codes, trial.seen, centre, centred
        )
        if trial.patients.design.strata is None:
            return model
        within = WithinTransform(trial.seen.astype(float), trial.patients.design.strata)(
            model.columns
        )
        slopes = model.solve(within.T @ within, centred @ within)
        effects = stratum_effects(centred - model.columns @ slopes, trial)
        return replace(model, centre=centre + effects, centred=trial.seen * (centred - effects))

    def design(self) -> Floats:
        """Each patient's terms under their own arm, and zeros where the outcome is missing."""
        return np.ascontiguousarray(self.columns)

    @cached_property
    def columns(self) -> Floats:
        """The design in column-major order, in which all of a long table is quicker."""
        width, own = self.shared.shape[1], self.by_arm.shape[1]
        columns = np.empty((width + self.arms * own, len(self.codes)))
        np.multiply(self.shared.T, 1.0 * self.seen, out=columns[:width])
        for arm, block in enumerate(columns[width:].reshape(self.arms, own, len(self.codes))):
            np.multiply(self.by_arm.T, 1.0 * (self.seen & (self.codes == arm)), out=block)
        return columns.T

    @cached_property
    def inverse(self) -> Floats:
        """(Z'Z + Λ)⁻¹, for the design Z and the penalties Λ."""
        gram = self.columns.T @ self.columns + np.diag(self.penalties)
        return np.asarray(np.linalg.inv(gram), dtype=np.float64)

    @cached_property
    def coefficients(self) -> Floats:
        return self.inverse @ (self.centred @ self.columns)

    def residuals(self) -> Floats:
        return self.centred - self.columns @ self.coefficients

    def solve(self, grams: Floats, products: Floats) -> Floats:
        """Coefficients for each of several sets of normal equations."""
        solved = np.linalg.solve(grams + np.diag(self.penalties), products[..., None])
        return np.asarray(solved[..., 0], dtype=np.float64)

    def predict(self, coefficients: Floats) -> Floats:
        """Fits by arms by patients, less `centre`."""
        width, fits = self.shared.shape[1], len(coefficients)
        own = coefficients[:, width:].reshape(fits * self.arms, self.by_arm.shape[1])
        shared = coefficients[:, :width] @ self.shared.T
        return shared[:, None] + np.dot(own, self.by_arm.T).reshape(fits, self.arms, -1)

    def fitted(self) -> Floats:
        """Patients by arms, from all patients, less `centre`."""
        return self.predict(self.coefficients[None])[0].T

    def cross_fitted(self, clusters: Integers | None = None) -> Floats:
        """Patients by arms, less `centre`: each from all other patients, or all other clusters.

        Leaving out the rows g changes the coefficients by (Z'Z + Λ)⁻¹ Z_g' (1 - H_gg)⁻¹ r_g, with
        H the hat matrix and r the residuals (Cook and Weisberg, 1982, section 3.6).
        """
        width, columns = self.shared.shape[1], self.columns.T
        change = self.inverse @ columns
        if clusters is None:
            leverage = np.einsum("ji,ji->i", change, columns)
            scale = self.residuals() / np.maximum(1 - leverage, 1e-9)
        else:
            change, scale = self._change_by_cluster(change, clusters), np.ones(1)
        own = change[width:].reshape(self.arms, self.by_arm.shape[1], len(self.codes))
        moved = np.einsum("aji,ji->ai", own, self.by_arm.T)
        moved += np.einsum("ji,ji->i", change[:width], self.shared.T)
        return self.fitted() - (moved * scale).T

    def _change_by_cluster(self, solved: Floats, clusters: Integers) -> Floats:
        """From (Z'Z + Λ)⁻¹ Z', and in its shape. Clusters of one size are solved together, in the
        smaller of their two dimensions, by the identity A (1 - B A)⁻¹ = (1 - A B)⁻¹ A."""
        sizes, residuals = np.bincount(clusters), self.residuals()
        order = np.argsort(clusters, kind="stable")
        starts, change = sizes.cumsum() - sizes, np.empty((len(sizes), len(solved)))
        for size in np.unique(sizes):
            alike = sizes == size
            rows = order[starts[alike][:, None] + np.arange(size)]
            a, r = solved.take(rows, axis=1).swapaxes(0, 1), residuals[rows][..., None]
            b = self.columns.T.take(rows, axis=1).transpose(1, 2, 0)
            one = (1 + 1e-9) * np.eye(min(size, len(solved)))
            if size <= len(solved):
                change[alike] = (a @ np.linalg.solve(one - b @ a, r))[..., 0]
            else:
                change[alike] = np.linalg.solve(one - a @ b, a @ r)[..., 0]
        return change.T.take(clusters, axis=1)


def stratum_effects(residuals: Floats, trial: Trial) -> Floats:
    """For each patient, the mean residual of the others in the stratum, or 0 if there are none.

    With the patient's own in it, an effect within strata of m patients would shrink by 1 / m. The
    others of the patient's cluster are left out too, unless they are all that the stratum has.
    """
    strata, clusters = trial.patients.design.strata, trial.patients.design.clusters
    if strata is None:
        return np.zeros(trial.n)
    residuals, seen = np.where(trial.seen, residuals, 0), 1.0 * trial.seen
    sums, counts = np.bincount(strata, residuals)[strata], np.bincount(strata, seen)[strata]
    if clusters is not None:
        cells = np.unique(strata * (clusters.max() + 1) + clusters, return_inverse=True)[1]
        together = np.bincount(cells, seen)[cells]
        residuals = np.where(together < counts, np.bincount(cells, residuals)[cells], residuals)
        seen = np.where(together < counts, together, seen)
    return (sums - residuals) / np.maximum(counts - seen, 1)


def no_model(trial: Trial) -> LinearModel:
    nothing, arms, outcome = (
        np.empty((trial.n, 0)),
        trial.arms,
        np.nan_to_num(trial.endpoint.benefit),
    )
    centre = np.zeros(trial.n)
    return LinearModel(
        nothing, nothing, np.empty(0), len(arms.labels), arms.codes, trial.seen, centre, outcome
    )


def least_squares(trial: Trial) -> LinearModel:
    """The paper's model: the outcome on the covariates, whatever the arm."""
    candidates = trial.endpoint.candidates
    terms = candidates.standardised if candidates.rotation is None else candidates.components
    shared = np.column_stack([np.ones(trial.n), terms])
    return LinearModel.of(trial, shared, shared[:, :0], np.full(shared.shape[1], _BARELY))


def constant_effect_model(trial: Trial) -> LinearModel:
    """An intercept, the prognostic terms, and one effect of each arm for all patients."""
    seen, ones = trial.endpoint.benefit[trial.seen], np.ones((trial.n, 1))
    terms = choose_terms(
        trial.endpoint.candidates,
        np.where(trial.seen, trial.endpoint.benefit - seen[0], 0)[:, None],
        evidence=0,
        rows=trial.seen,
        arms=trial.arms.codes,
        design=trial.patients.design,
    )
    by_arm = np.full(len(trial.arms.labels), _ARM_PENALTY)
    penalties = np.concatenate([[_BARELY], terms.ridge(STRONG_PENALTY), by_arm])
    return LinearModel.of(trial, np.vstack([ones.T, terms.matrix.T]).T, ones, penalties)


def with_interactions(constant: LinearModel, trial: Trial) -> LinearModel:
    """The model with each arm's own shrunk slopes if they clearly help, or else itself."""
    linear, arms, clusters = (
        trial.endpoint.candidates.components,
        constant.arms,
        trial.averaging.clusters,
    )
    width, patients = linear.shape[1], int(trial.seen.sum())
    if not 0 < width * arms <= _MOST_INTERACTIONS:
        return constant
    residuals, design = constant.residuals(), constant.columns
    gram, products = np.zeros((arms, width, arms, width)), np.empty((arms, width))
    cross = np.empty((arms, width, design.shape[1]))
    for arm in range(arms):
        rows = np.flatnonzero(trial.seen & (constant.codes == arm))
        slopes = linear.T.take(rows, axis=1)
        gram[arm, :, arm], products[arm] = slopes @ slopes.T, slopes @ residuals[rows]
        cross[arm] = slopes @ design.T.take(rows, axis=1).T
    across = cross.reshape(arms * width, -1)
    strong = np.count_nonzero(constant.penalties == STRONG_PENALTY)
    # Within a cluster the residuals share noise, which inflates a log likelihood alike.
    inflation = 1.0 if clusters is None else design_effect(residuals, Design(clusters=clusters))
    penalty = best_penalty(
        gram.reshape(arms * width, -1) - across @ constant.inverse @ across.T,
        products.reshape(-1, 1),
        residuals[:, None],
        int(patients - arms - strong),
        _EVIDENCE_FOR_INTERACTIONS * inflation,
    )
    return constant if np.isinf(penalty) else with_own_terms(constant, linear, penalty)


def with_own_terms(model: LinearModel, terms: Floats, penalty: float) -> LinearModel:
    """The model with a further coefficient of each of `terms` for each arm."""
    shared, own = np.split(model.penalties, [model.shared.shape[1]])
    own = np.append(own[: model.by_arm.shape[1]], np.full(terms.shape[1], penalty))
    penalties = np.append(shared, np.tile(own, model.arms))
    return replace(model, by_arm=np.vstack([model.by_arm.T, terms.T]).T, penalties=penalties)
