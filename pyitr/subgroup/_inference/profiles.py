"""The effect of treatment along one covariate, for the figures."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy import special

from pyitr._data.columns import Floats
from pyitr._stats.levels import LEVEL
from pyitr.subgroup._inference.pairs import ArmPairs

_KNOTS = np.array([0.1, 0.5, 0.9])
"""Quantiles, as Harrell (2015, Regression Modeling Strategies, section 2.4.6) places three."""
_SHOWN = (0.025, 0.975)
_POINTS = 40


@dataclass(frozen=True)
class Profile:
    """An arm against control, on the link scale, with a band that holds at every point at once."""

    covariate: Hashable
    arm: int
    x: Floats
    estimate: Floats
    lower: Floats
    upper: Floats


def effect_profile(
    name: Hashable, values: Floats, comparisons: ArmPairs, arm: int, sign: int
) -> Profile:
    """One scoring step from the common effect to a restricted cubic spline B(x) β:

        β = (Σ I B B')⁻¹ Σ B ψ,    with its sandwich variance V.

    The band is Scheffé's, ± √(χ² B'VB). `sign` is -1 if the scores were turned.
    """
    pair, units = comparisons.against_control(arm), comparisons.units
    known = ~np.isnan(values)
    knots = np.unique(np.quantile(values[known], _KNOTS))
    first, last = np.quantile(values[known], _SHOWN).tolist()
    x = np.linspace(first, last, _POINTS)
    centre, spread = values[known].mean(), values[known].std()
    basis, shown = (
        _spline((it - centre) / spread, (knots - centre) / spread) for it in (values, x)
    )
    basis[:, ~known] = 0
    inverse = np.linalg.pinv((basis * pair.information) @ basis.T, hermitian=True)
    coefficients = inverse @ (basis @ pair.scores)
    moves = inverse @ units.totals(
        basis * (pair.scores - pair.information * (coefficients @ basis))
    )
    variances = np.einsum("jx,jk,kx->x", shown, moves @ moves.T, shown)
    count, freedom = len(basis), max(units.count - 2 * len(basis), 1)
    reach = np.sqrt(count * special.fdtri(count, freedom, 1 - LEVEL) * variances)
    estimate = sign * (comparisons.effects[arm] + coefficients @ shown)
    return Profile(name, pair.arm, x, estimate, estimate - reach, estimate + reach)


def _spline(x: Floats, knots: Floats) -> Floats:
    """Terms by points. With tied knots it is a straight line."""
    terms = [np.ones_like(x), x]
    if len(knots) == len(_KNOTS):
        first, middle, last = (np.maximum(x - knot, 0) ** 3 for knot in knots)
        share = (knots[2] - knots[0]) / (knots[2] - knots[1])
        terms.append(first - middle * share + last * (share - 1))
    return np.array(terms)
