"""What every effect scale does. A subclass names its model, and says how its errors are found."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from pyitr._data.columns import Floats, Integers, Mask, commonest_first
from pyitr._data.outcomes import Outcome
from pyitr._stats.regression.linear import Generalised
from pyitr._stats.regression.model import Fit, Model, centre_within, maximise, score_p
from pyitr._stats.scales.effect import (
    ArmEffects,
    Coefficients,
    Effect,
    Interaction,
    ScoreResiduals,
    t_quantile,
)
from pyitr._stats.scales.robust import (
    has_small_arm,
    many_groups_score_p,
    most_freedom,
    robust_covariance,
    thin_score_p,
)
from pyitr._stats.scales.sample import Sample
from pyitr._stats.scales.totals import ArmTotals, CanonicalLink, TableFit

MOST_GROUPS_AS_TERMS = 50
"""With more, as of sites, a column for each outgrows the data, and the likelihood ratio test errs
far too often."""
MOST_SPARSE_GROUPS = 10
"""So it does with more than these, if most have few events: in 23% of trials of 20 sites of ten."""
_DIVERGED = 100.0
"""A log ratio with a standard error this large has run off towards infinity."""
_FEW_EVENTS = 0.5
"""The standard error of a log ratio of ratios when a subgroup has about ten events an arm."""
_LEAST_FREEDOM = 0.75
"""Under this, as with one cluster in an arm, the clusters tell nothing of the error."""


@dataclass(frozen=True)
class Scale(ABC):
    """Effects are each arm against control, from one model with the arm as a factor."""

    horizon: float | None = None
    """For a time to event, where restricted means end. A hazard ratio uses all follow-up."""
    default_horizon: bool = False
    """Whether pyitr chose it."""

    name: ClassVar[str]
    is_ratio: ClassVar[bool]
    is_share: ClassVar[bool] = False
    """Whether it is printed as a percentage."""
    needs: ClassVar[str]
    """The outcome that it is for, in words."""
    is_likelihood: ClassVar[bool] = True
    """Whether the model's own variance is believed. If not, errors are always robust."""
    family: ClassVar[CanonicalLink | None] = None
    """Set if the effect in a plain table has a closed form."""

    @property
    def words(self) -> str:
        return self.name.replace("_", " ")

    @property
    def no_effect(self) -> float:
        return 1.0 if self.is_ratio else 0.0

    def natural(self, link_value: Any) -> Any:
        with np.errstate(over="ignore"):
            return np.exp(link_value) if self.is_ratio else link_value

    def link(self, value: Any) -> Any:
        with np.errstate(divide="ignore"):
            return np.log(value) if self.is_ratio else value

    def benefit_sign(self, direction: int) -> int:
        """1 if a larger effect is good, given 1 if a higher outcome (or longer time) is."""
        return direction

    @classmethod
    @abstractmethod
    def suits(cls, outcome: Outcome) -> bool: ...

    @abstractmethod
    def model_words(self, sample: Sample) -> str:
        """Such as "a Cox model with Efron's method for ties"."""

    def test_words(self, sample: Sample) -> str:
        if not self.is_robust(sample):
            return "likelihood ratio tests"
        return "Wald tests" + ", or score tests for small subgroups" * (self.units(sample) is None)

    @abstractmethod
    def model(self, sample: Sample, x: Floats) -> Model:
        """The regression of the outcome on `x`, within strata. Every patient is `usable`."""

    def prepared(self, sample: Sample, groups: Integers | None = None) -> Sample:
        """What `model` is given, from the usable patients. `groups` are about to be compared."""
        return sample

    def units(self, sample: Sample) -> Integers | None:
        """Whose scores are independent, if not the patients'."""
        return sample.design.clusters

    def is_robust(self, sample: Sample) -> bool:
        """Whether errors are from a sandwich, and tests are Wald's."""
        return not self.is_likelihood or sample.is_weighted or self.units(sample) is not None

    def effects(self, sample: Sample) -> list[Effect]:
        """Of each arm but control, with Wald intervals."""
        return self.fit(sample).effects

    def fit(self, sample: Sample, influence: bool = False) -> ArmEffects:
        """The one way to an effect, its interval and its test."""
        usable = sample.usable
        used = sample.take(usable)
        if totals := self.totals(used, used.outcome.values):
            table = self.of_totals(used, totals)
            found = self.wald(table.values, table.variances, np.inf, table.sparse)
            moves = totals.influence(used, table.means) if influence else None
        else:
            fitted = self._regress(used, influence)
            found = self.wald(
                fitted.values, np.diag(fitted.covariance), fitted.freedom, fitted.sparse
            )
            moves = fitted.influence
        effects = [Effect(*each) for each in zip(*(it.tolist() for it in found), strict=True)]
        return ArmEffects(effects, None if moves is None else _spread(moves, usable))

    def wald(self, link: Floats, variance: Floats, freedom: Any, sparse: Mask) -> Effect:
        """link ± t se, and the p-value that goes with it."""
        freedom = np.full(link.shape, freedom)
        has_error = np.isfinite(link) & (variance > 0) & (freedom >= _LEAST_FREEDOM)
        se = np.sqrt(np.where(has_error, variance, np.nan))
        half, p = se * t_quantile(freedom), 2 * special.stdtr(freedom, -np.abs(link / se))
        estimate, lower, upper = self.natural(np.array([link, link - half, link + half]))
        return Effect(estimate, lower, upper, p, link, se, sparse & np.isfinite(link), freedom)

    def totals(self, sample: Sample, outcomes: Any) -> ArmTotals | None:
        """Of these outcomes in usable patients, if the totals of the arms settle the effects."""
        is_plain = sample.design.strata is None and sample.design.clusters is None
        if self.family is None or not is_plain or sample.adjust.size or sample.n < 2:
            return None
        return None if self.is_thin(sample) else ArmTotals.of(self.family, sample, outcomes)

    def of_totals(self, sample: Sample, totals: ArmTotals) -> TableFit:
        """What `estimate` would give. Only for a scale with a `family`."""
        raise NotImplementedError

    def _regress(self, sample: Sample, influence: bool) -> Coefficients:
        present = sample.patients > 0
        if present[0] and present[1:].any():
            found = self.estimate(self.prepared(sample), _standardised(sample.adjust), influence)
            # An arm that strata or `adjust` determine would shift the others' reference.
            if not np.isnan(found.values[present[1:]]).any():
                return found
        return _unknown(len(present) - 1, sample.n)

    def estimate(self, sample: Sample, nuisance: Floats, influence: bool) -> Coefficients:
        """The arms' coefficients, for prepared patients who include control and another arm."""
        arms = arm_columns(sample)
        model = self.model(sample, np.column_stack([nuisance, arms]))
        found = self._last(model, sample, arms.shape[1], influence)
        most = most_freedom(sample, self.units(sample), self.is_thin(sample))
        return replace(
            found, freedom=np.minimum(found.freedom, np.where(found.sparse, np.inf, most))
        )

    def interaction(self, sample: Sample, groups: Integers | Mask) -> float:
        """The p-value for all arms' effects being alike in the groups. A code of -1 is left out."""
        return self.interaction_test(sample, groups).p

    def interaction_test(self, sample: Sample, groups: Integers | Mask) -> Interaction:
        """The likelihood ratio test of R's anova, or if errors are robust Wald's test.

        The score test stands in for Wald's when few patients carry it, and for both when the
        groups are many.
        """
        rows = sample.usable & (groups >= 0)
        # The small-sample corrections are by coefficient, so the reference is the largest group.
        codes, levels = commonest_first(groups[rows])
        if len(levels) < 2:
            return Interaction(np.nan, np.nan)
        used = self.prepared(sample.take(rows), codes)
        if len(levels) > MOST_GROUPS_AS_TERMS and self.units(used) is None:
            return self._among_many(used, codes)
        # In the order in which they are met, so that names do not say which is aliased.
        met = pd.unique(used.arms.codes)
        arms, members = (
            1.0 * (used.arms.codes[:, None] == met[met > 0]),
            indicators(codes, len(levels)),
        )
        if arms.size == 0:
            return Interaction(np.nan, np.nan)
        products = (arms[:, :, None] * members[:, None, :]).reshape(used.n, -1)
        x = np.column_stack([_standardised(used.adjust), members, arms, products])
        model, count = self.model(used, x), products.shape[1]
        if self.is_robust(used):
            unseen = self.unseen_variance(used, codes * len(used.arms.labels) + used.arms.codes)
            p = thin_score_p(model, count, used, self.units(used), unseen)
            p = self._last(model, used, count, False).wald_p() if p is None else p
            return Interaction(p, p)
        full, reduced = maximise(model), maximise(model, held=count)
        if len(full.free) == len(reduced.free):
            return Interaction(np.nan, np.nan)
        p = self.nested_p(full, reduced, used)
        variances = np.diag(full.covariance)[-count:] * self.is_ratio
        if len(levels) > MOST_SPARSE_GROUPS and np.median(variances) > 2 * _FEW_EVENTS**2:
            return self._among_many(used, codes)
        if variances.max() > _FEW_EVENTS**2:
            return Interaction(p, max(p, score_p(model, full, reduced)))
        return Interaction(p, p)

    def _among_many(self, sample: Sample, groups: Integers) -> Interaction:
        """Each group is a stratum, with its own intercept or baseline hazard."""
        own = 0 if sample.design.strata is None else sample.design.strata
        strata = np.unique(own * (groups.max() + 1) + groups, return_inverse=True)[1]
        sample = replace(sample, design=replace(sample.design, strata=strata))
        # Centred, since a proportional odds model has no intercepts for so many strata.
        arms = centre_within(arm_columns(sample), sample.weights, strata)
        model = self.prognostic_model(sample, np.column_stack([_standardised(sample.adjust), arms]))
        p = many_groups_score_p(model, arms.shape[1], sample, groups)
        return Interaction(p, p)

    def nested_p(self, full: Fit, reduced: Fit, sample: Sample) -> float:
        deviance = max(2 * (full.objective - reduced.objective), 0)
        return float(special.chdtrc(len(full.free) - len(reduced.free), deviance))

    def dispersion(self, fit: Fit, sample: Sample) -> tuple[float, float]:
        """What the model's covariance is multiplied by, and that estimate's degrees of freedom."""
        return 1.0, np.inf

    def least_variance(self, own: Floats, sparse: Mask) -> Floats:
        """A floor for robust variances, from the model's. An arm with no events has no residual."""
        return own * sparse

    def unseen_variance(self, sample: Sample, cells: Integers) -> Floats:
        """By patient: what to take for the outcome's variance in a cell that shows none."""
        return np.zeros(sample.n)

    def corrects_small_arms(self, sample: Sample) -> bool:
        """Whether in a small arm each patient gets a cluster's correction. Not where the sandwich
        is the textbook's formula, or holds as it is: a weighted odds or hazard ratio."""
        return sample.is_weighted and not (self.is_ratio and self.is_likelihood)

    def is_thin(self, sample: Sample) -> bool:
        """Whether that correction applies here."""
        is_by_patient = self.units(sample) is None and sample.counts is None
        return is_by_patient and self.corrects_small_arms(sample) and has_small_arm(sample)

    def _last(self, model: Model, sample: Sample, count: int, influence: bool) -> Coefficients:
        """The last `count` coefficients. Those with no finite maximum are Firth's."""
        columns = np.arange(model.size - count, model.size)
        fit = maximise(model)
        sparse = (np.diag(fit.covariance)[columns] > _DIVERGED**2) & self.is_ratio
        found = self._with_errors(model, fit, sample, columns, np.zeros_like(sparse), influence)
        if not sparse.any():
            return found
        fit = maximise(model, firth=True)
        firth = self._with_errors(model, fit, sample, columns, sparse, influence)
        errors = np.sqrt(np.diag(found.covariance))
        return replace(
            firth,
            values=np.where(sparse, firth.values, found.values),
            covariance=_with_errors_of(firth.covariance, np.where(sparse, np.nan, errors)),
        )

    def _with_errors(
        self,
        model: Model,
        fit: Fit,
        sample: Sample,
        columns: Integers,
        sparse: Mask,
        influence: bool,
    ) -> Coefficients:
        values = np.where(fit.covariance[columns, columns] > 0, fit.coefficients[columns], np.nan)
        dispersion, residual_freedom = self.dispersion(fit, sample)
        covariance = fit.covariance[np.ix_(columns, columns)] * dispersion
        robust = self.is_robust(sample)
        freedom = np.full(len(columns), residual_freedom)
        if not (robust or influence):
            return Coefficients(values, covariance, freedom, sparse)
        parts = model.contributions(fit.coefficients)
        moves = parts.scores @ fit.covariance[:, columns]
        if robust:
            least = self.least_variance(np.diag(covariance), sparse)
            is_thin = self.is_thin(sample) and not sparse.any()
            units = np.arange(sample.n) if is_thin else self.units(sample)
            covariance, freedom = robust_covariance(moves, parts, columns, sample, units)
            errors = np.sqrt(np.maximum(np.diag(covariance), least))
            covariance = _with_errors_of(covariance, errors)
        return Coefficients(values, covariance, freedom, sparse, moves if influence else None)

    def score_residuals(
        self, sample: Sample, terms: Floats, penalties: Floats, chances: Floats
    ) -> ScoreResiduals:
        """Each patient's score for each arm's effect, under a model in which it is constant.

        `terms` are standardised prognostic columns, and `penalties` their ridge penalties in least
        squares. `chances` (patients by arms) do the work of balancing weights, which are not used.
        """
        sample = replace(sample, balancing=None)
        usable, kept = sample.usable, np.isfinite(penalties)
        used = self.prepared(sample.take(usable))
        x = np.column_stack([terms[usable][:, kept], arm_columns(used)])
        model, others = self.prognostic_model(used, x), chances.shape[1] - 1
        ridge = np.zeros(model.size)
        ridge[model.size - x.shape[1] : -others] = penalties[kept] * self.mean_variance(used)
        coefficients = maximise(model, ridge=ridge).coefficients
        effects = np.append(0.0, coefficients[-others:])
        found = self.efficient_scores(model, coefficients, effects, used, chances[usable])
        parts = (found.scores, found.information, found.residuals)
        scores, information, residuals = (_spread(part, usable) for part in parts)
        return ScoreResiduals(scores, information, residuals, effects)

    def prognostic_model(self, sample: Sample, x: Floats) -> Model:
        """As `model`, but one that gives each patient a fitted outcome."""
        return self.model(sample, x)

    def mean_variance(self, sample: Sample) -> float:
        """The information that a patient has on the linear predictor, with no covariates."""
        model = self.prognostic_model(sample, np.empty((sample.n, 0)))
        return float(model.contributions(model.start()).variances.mean())

    def efficient_scores(
        self, model: Model, coefficients: Floats, effects: Floats, sample: Sample, chances: Floats
    ) -> ScoreResiduals:
        assert isinstance(model, Generalised)
        predictor = model.predictor(coefficients)
        untreated = predictor - effects[sample.arms.codes]
        variances = [model.variance(model.mean(untreated + effect)) for effect in effects]
        residuals = model.y - model.mean(predictor)
        return tilted_scores(residuals, np.column_stack(variances), effects, sample, chances)


def tilted_scores(
    residuals: Floats, variances: Floats, effects: Floats, sample: Sample, chances: Floats
) -> ScoreResiduals:
    """(1[a] - p_a) * residual, where p_a is in proportion to the arm's chance times its variance.

    That makes it orthogonal to every function of the covariates (Gao and Hastie, 2021).
    """
    tilted = chances * np.maximum(variances, 1e-300)
    total = tilted.sum(axis=1, keepdims=True)
    tilted /= total
    received = sample.arms.codes[:, None] == np.arange(len(effects))
    scores = (received - tilted) * residuals[:, None]
    return ScoreResiduals(scores, total * tilted * (1 - tilted), residuals, effects)


def indicators(codes: Integers, count: int) -> Floats:
    """A column for each code but 0."""
    return (codes[:, None] == np.arange(1, count)).astype(np.float64)


def arm_columns(sample: Sample) -> Floats:
    return indicators(sample.arms.codes, len(sample.arms.labels))


def _standardised(terms: Floats) -> Floats:
    if terms.shape[1] == 0:
        return terms
    varying = terms[:, np.ptp(terms, axis=0) > 0]
    return (varying - varying.mean(axis=0)) / varying.std(axis=0)


def _with_errors_of(covariance: Floats, errors: Floats) -> Floats:
    """The same correlations, with these standard errors where they are not NaN."""
    own = np.sqrt(np.diag(covariance))
    errors = np.where(np.isnan(errors), own, errors)
    stretch = errors / np.where(own > 0, own, 1)
    stretched = covariance * stretch * stretch[:, None]
    np.fill_diagonal(stretched, errors**2)
    return stretched


def _spread(values: Floats, rows: Mask) -> Floats:
    if len(values) == len(rows):
        return values
    spread = np.zeros((len(rows), *values.shape[1:]))
    spread[rows] = values
    return spread


def _unknown(count: int, n: int) -> Coefficients:
    values, covariance = np.full(count, np.nan), np.zeros((count, count))
    sparse = np.zeros(count, np.bool_)
    return Coefficients(values, covariance, np.full(count, np.inf), sparse, np.zeros((n, count)))
