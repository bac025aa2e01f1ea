"""Common odds ratios: the proportional odds model, and Mantel and Haenszel's for small strata.

In both a positive coefficient moves patients to higher levels, as in R's MASS::polr.
"""

import numpy as np
from scipy.special import expit, logit

from pyitr._data.columns import Floats, Integers
from pyitr._stats.regression.model import Contributions, Model, Point, centre_within, group_sums


class ProportionalOdds(Model):
    """logit P(y <= k) = threshold[k] - x'b (McCullagh, 1980). Thresholds come first."""

    def __init__(self, x: Floats, y: Floats, weights: Floats) -> None:
        levels, self._y = np.unique(y, return_inverse=True)
        self._x, self._weights, self._cuts = x, weights, len(levels) - 1
        self.size = self._cuts + x.shape[1]
        cuts = np.arange(self._cuts)
        self._upper = np.column_stack([self._y[:, None] == cuts, -x])
        self._lower = np.column_stack([self._y[:, None] == cuts + 1, -x])

    def start(self) -> Floats:
        shares = np.bincount(self._y, self._weights).cumsum() / self._weights.sum()
        return np.append(logit(shares[:-1]), np.zeros(self._x.shape[1]))

    def _cumulative(self, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        """The chances of being at most at the patient's level, below it, and at it."""
        upper = np.where(self._y == self._cuts, np.inf, self._upper @ coefficients)
        lower = np.where(self._y == 0, -np.inf, self._lower @ coefficients)
        at_most, below = expit(upper), expit(lower)
        return at_most, below, at_most * expit(-lower) * -np.expm1(lower - upper)

    def _scores(self, at_most: Floats, below: Floats, chance: Floats) -> Floats:
        above, under = at_most * (1 - at_most) / chance, below * (1 - below) / chance
        return self._upper * above[:, None] - self._lower * under[:, None]

    def at(self, coefficients: Floats) -> Point:
        at_most, below, chance = self._cumulative(coefficients)
        scores = self._scores(at_most, below, chance)
        information = scores.T * self._weights @ scores
        for rows, share, sign in ((self._upper, at_most, -1), (self._lower, below, 1)):
            bend = share * (1 - share) * (1 - 2 * share) / chance
            information += sign * rows.T * (self._weights * bend) @ rows
        return Point(float(self._weights @ np.log(chance)), self._weights @ scores, information)

    def residuals(self, coefficients: Floats) -> Floats:
        """P(lower) - P(higher), the score of x'b (Li and Shepherd, 2012)."""
        at_most, below, _ = self._cumulative(coefficients)
        return at_most + below - 1

    def variances(self, coefficients: Floats, shift: Floats | float = 0.0) -> Floats:
        """Of the residuals, were x'b greater by `shift`: (1 - sum of p^3) / 3 (Whitehead, 1993)."""
        predictor = self._x @ coefficients[self._cuts :] + shift
        at_most = expit(coefficients[: self._cuts] - predictor[:, None])
        return (1 - (np.diff(at_most, prepend=0, append=1) ** 3).sum(axis=1)) / 3

    def contributions(self, coefficients: Floats) -> Contributions:
        scores = self._scores(*self._cumulative(coefficients)) * self._weights[:, None]
        variances = self._weights * np.maximum(self.variances(coefficients), 0)
        centred = np.zeros_like(scores)
        centred[:, self._cuts :] = centre_within(self._x, variances, None)
        return Contributions(scores, centred, variances)


class MantelHaenszel(Model):
    """Compares each patient above a cut with each one below it in the same stratum.

    It minimises the sum over such pairs (i, j) of exp(-(x_i - x_j)'b / 2) / the stratum's size.
    The slope of that has mean 0 whatever the stratum's intercept, so the estimate is consistent
    even in matched pairs (Davis, 1985, Biometrics 41). The sum factorises, so time is linear. For
    one 0/1 column it is Mantel and Haenszel's (1959) odds ratio, and with several cuts that of Liu
    and Agresti (1996). It is no likelihood: its errors must be robust, with strata as the units.
    """

    def __init__(self, x: Floats, y: Floats, weights: Floats, strata: Integers) -> None:
        levels, self._y = np.unique(y, return_inverse=True)
        self._x, self._strata, self.size = centre_within(x, weights, strata), strata, x.shape[1]
        self._weights = weights / np.sqrt(np.bincount(strata, weights))[strata]
        self._shape = (int(strata.max()) + 1, len(levels))
        self._cells = strata * len(levels) + self._y

    def _sides(self, coefficients: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each patient's part of the sum as the higher and as the lower of a pair.

        Then, by stratum and cut, the sums of x times its factor above and below the cut.
        """
        half = self._x @ coefficients / 2
        high, low = self._weights * np.exp(-half), self._weights * np.exp(half)
        terms = np.column_stack([np.ones(len(half)), self._x])
        by_high, by_low = (
            group_sums(terms * factor[:, None], self._cells, int(np.prod(self._shape))).reshape(
                *self._shape, -1
            )
            for factor in (high, low)
        )
        above, below = by_high[:, :0:-1].cumsum(axis=1)[:, ::-1], by_low[:, :-1].cumsum(axis=1)
        lower_partners = np.pad(below[..., 0].cumsum(axis=1), ((0, 0), (1, 0)))
        higher_partners = np.pad(above[:, ::-1, 0].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
        return (
            high * lower_partners[self._strata, self._y],
            low * higher_partners[self._strata, self._y],
            above[..., 1:].reshape(-1, self.size),
            below[..., 1:].reshape(-1, self.size),
        )

    def at(self, coefficients: Floats) -> Point:
        as_higher, as_lower, above, below = self._sides(coefficients)
        cross = above.T @ below
        information = (self._x.T * (as_higher + as_lower) @ self._x - cross - cross.T) / 2
        return Point(-2 * float(as_higher.sum()), (as_higher - as_lower) @ self._x, information)

    def contributions(self, coefficients: Floats) -> Contributions:
        as_higher, as_lower, _, _ = self._sides(coefficients)
        variances = (as_higher + as_lower) / 2
        centred = centre_within(self._x, variances, self._strata)
        return Contributions(centred * (as_higher - as_lower)[:, None], centred, variances)
