"""Each term's likelihood ratio against a constant effect.

With ψ each patient's score for the treatment effect, a term g(x) has the score statistic

    z = Σ (g - ḡ) ψ / sd,    where ḡ is its mean weighted by the information.

If its true z is drawn from N(0, G), the likelihood ratio against a constant effect is

    BF = exp(z² G / (2 (1 + G))) / √(1 + G)

(Wakefield, 2009, Genetic Epidemiology 33:79).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._native import _tables
from pyitr.subgroup._inference.terms import Binned, Singles, TermTables, as_singles

G = 10.0
"""The prior variance of a modifier's z: about 3 standard errors, what a trial can just detect."""
SHRINKAGE = G / (1 + G)
_SHARED_G = 2 * G
"""What the z's of many small slopes, or of a category's levels, share among them."""
_TINY = 1e-30
_ROUNDING = 1e-5  # of single precision, in a difference of sums

Variance = Callable[[TermTables, Singles], Singles]
"""From a family and each term's mean ḡ, the null variance of Σ (g - ḡ) ψ."""


def independent(variances: Floats) -> Variance:
    """Patients' scores are independent, with these variances."""

    def variance(family: TermTables, means: Singles) -> Singles:
        sums = family.sums(variances[None])[..., 0]
        # A box is its own square.
        squares = sums if family.stride else family.sums(variances[None], squared=True)[..., 0]
        return squares - 2 * means * sums + means**2 * float(variances.sum())

    return variance


def estimated_from(replicates: np.ndarray) -> Variance:
    """Scores are correlated, as in clusters, and these are centred draws from their null law."""
    return lambda family, means: np.mean(family.sums(replicates) ** 2, axis=2)


def log_factor(z: np.ndarray, g: float | np.ndarray = G) -> np.ndarray:
    return z**2 * (g / (2 + 2 * g)) - np.log1p(g, dtype=z.dtype) / 2


def log_sum(logs: np.ndarray, axis: int = 0) -> np.ndarray:
    """log Σ exp, without overflow."""
    top = logs.max(axis=axis, keepdims=True, initial=np.log(_TINY))
    return np.log(np.exp(logs - top).sum(axis=axis) + _TINY) + top.squeeze(axis)


def log_of(weights: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(weights)


@dataclass(frozen=True)
class StudentisedTerms:
    """A family's terms, studentised for one comparison of arms. Arrays are tables by terms."""

    family: TermTables
    shares: Floats
    """Each patient's share of the information."""
    means: Singles
    precision: Singles
    """One over the standard deviation of the term's sum, or 0 if the term is not used."""
    per_z: Singles
    """The term's coefficient for each unit of z."""

    @classmethod
    def of(cls, family: TermTables, information: Floats, variance: Variance) -> "StudentisedTerms":
        shares = information / information.sum()
        means = family.sums(shares[None])[..., 0]
        own = means - means**2 if family.stride else independent(shares)(family, means)
        spread = variance(family, means)
        used = family.usable & (own > _ROUNDING) & (spread > _ROUNDING * spread.max(initial=0))
        errors = np.sqrt(np.where(used, spread, 1))
        per_z = used * errors / np.where(used, own * float(information.sum()), 1)
        return cls(family, shares, means, used / errors, per_z)

    @property
    def used(self) -> Mask:
        return self.precision > 0

    def z(self, scores: np.ndarray, threads: int = 1) -> Singles:
        """From replicates by patients, each adding up to 0, to tables by terms by replicates."""
        sums = self.family.sums(scores, threads)
        sums *= self.precision[..., None]
        return sums

    def mean_factor(self, scores: Singles, prior: Singles, threads: int) -> Floats:
        """Σ prior · BF over a family of boxes, for each replicate. No box's sum is ever stored."""
        family, factors = self.family, self.precision**2 * (SHRINKAGE / 2)
        assert family.sides is not None
        return _tables.exponential_totals(
            family.bins, family.tables, family.sides, factors, prior, scores, threads
        ) / np.sqrt(1 + G)

    def effects(self, z: np.ndarray) -> Floats:
        """Each patient's departure from the common effect, if the terms' true z's were these."""
        effects = self.family.combine(z * self.per_z)
        return effects - effects @ self.shares


@dataclass(frozen=True)
class OneWayTerms:
    """Each covariate alone. For a category, the slope's place is that of all levels differing."""

    terms: StudentisedTerms
    prior: Floats
    """Within each covariate. Its cuts share one half, so that many cuts earn nothing."""
    level_g: Singles
    """For a category, the prior variance of each level's z if all levels differ. Else 0."""

    @classmethod
    def of(cls, binned: Binned, information: Floats, variance: Variance) -> "OneWayTerms":
        terms = StudentisedTerms.of(binned.single, information, variance)
        cuts = terms.used[:, 1:]
        count = np.maximum(cuts.sum(axis=1, keepdims=True), 1)
        sloped = terms.used[:, :1] | (binned.nominal & cuts.any(axis=1))[:, None]
        prior = np.hstack([sloped / 2, cuts / count / (1 + sloped)])
        level_g = binned.nominal[:, None] * terms.used * _SHARED_G / np.maximum(count, 3)
        return cls(terms, prior, level_g.astype(np.float32))

    def log_factors(self, z: Singles) -> Singles:
        logs, categories = log_factor(z), np.flatnonzero(self.level_g.any(axis=1))
        logs[categories, 0] = log_factor(z[categories], self.level_g[categories, :, None]).sum(1)
        return logs

    def own(self, logs: Singles) -> Singles:
        """From the terms' log factors to each covariate's: covariates by replicates."""
        return log_sum(logs + log_of(as_singles(self.prior))[..., None], axis=1)

    def expected_z(self, z: Singles, posterior: np.ndarray) -> np.ndarray:
        """The posterior mean of each term's true z. Both are covariates by terms."""
        return z * (SHRINKAGE * posterior + posterior[:, :1] * self.level_g / (1 + self.level_g))


@dataclass(frozen=True)
class Ridge:
    """Every covariate has a small slope: the factors of their principal components, multiplied."""

    covariates: Integers
    rotation: Floats
    """From the slopes' z's to independent ones."""
    g: Floats

    @classmethod
    def of(cls, binned: Binned, covariates: Integers, information: Floats) -> "Ridge":
        slopes = binned.slopes(covariates)
        shares = as_singles(information / information.sum())
        slopes -= (slopes @ shares)[:, None]
        products = ((slopes * shares) @ slopes.T).astype(np.float64)
        errors = np.sqrt(np.maximum(np.diag(products), _TINY))
        spread, axes = np.linalg.eigh(products / np.outer(errors, errors))
        real = spread > 1e-3
        g = spread[real] * _SHARED_G / max(len(covariates), 2)
        return cls(covariates, (axes[:, real] / np.sqrt(spread[real])).T, g)

    def log_factor(self, single_z: Singles) -> Floats:
        rotated = self.rotation @ single_z[self.covariates, 0]
        return log_factor(rotated, self.g[:, None]).sum(axis=0)

    def expected_z(self, slope_z: np.ndarray) -> Floats:
        return self.rotation.T @ (self.rotation @ slope_z[self.covariates] * self.g / (1 + self.g))
