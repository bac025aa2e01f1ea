"""Mantel-Haenszel estimates for thousands of terms at once. With one stratum they are the crude.

In a stratum, a of n₁ patients (or units of time) had the event under the drug, and c of n₀ under
control; n = n₁ + n₀, b = n₁ - a and d = n₀ - c.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit

from pyitr._data.columns import Floats, Integers
from pyitr._stats import scales
from pyitr._stats.levels import LEVEL, Z
from pyitr._stats.scales import Scale
from pyitr._stats.tests import wilson
from pyitr.harm._numerics import HALF, divide
from pyitr.harm._screen.pair import Pair, indicators


@dataclass(frozen=True)
class Tables:
    """An entry for each term and stratum. Strata without events add nothing to a ratio."""

    term: Integers
    a: Floats
    c: Floats
    n1: Floats
    n0: Floats
    terms: int

    @property
    def n(self) -> Floats:
        return self.n1 + self.n0

    def total(self, values: Floats) -> np.ndarray:
        return np.bincount(self.term, values, self.terms)


class Arm(NamedTuple):
    """An arm with its strata weighted by n₁n₀ / n."""

    risk: Floats
    size: float
    """The patients (or time) that would give the risk this precision in one stratum."""
    weights: Floats
    """By patient: `risk` is the sum of these over those who had the event."""


class Estimates(NamedTuple):
    link: Floats
    variance: Floats
    lower: Floats
    upper: Floats


class Measure(ABC):
    scale: Scale

    @abstractmethod
    def slope(self, risk: Floats) -> Floats:
        """Of the link function."""

    def spread(self, risk: Floats) -> Floats:
        """The variance of one patient's outcome."""
        return risk * (1 - risk)

    @abstractmethod
    def estimate(
        self, tables: Tables, arms: list[Arm], design_effect: Floats, z: float
    ) -> Estimates: ...


class Ratio(Measure):
    added_to_size = 2 * HALF

    @abstractmethod
    def sums(self, tables: Tables) -> tuple[Floats, Floats, Floats]:
        """R and S, whose ratio is the estimate, and the variance of its log."""

    def estimate(
        self, tables: Tables, arms: list[Arm], design_effect: Floats, z: float
    ) -> Estimates:
        a, c = (arm.risk * arm.size + HALF for arm in arms)
        n1, n0 = (np.full(tables.terms, arm.size + self.added_to_size) for arm in arms)
        found = self.sums(tables)
        padded = self.sums(Tables(np.arange(tables.terms), a, c, n1, n0, tables.terms))
        whole = np.all([part > 0 for part in found], axis=0)
        top, bottom, variance = np.where(whole, found, padded)
        link, reach = np.log(top / bottom), z * np.sqrt(variance * design_effect)
        return Estimates(link, variance * design_effect, link - reach, link + reach)


class OddsRatio(Ratio):
    scale: Scale = scales.OddsRatio()

    def slope(self, risk: Floats) -> Floats:
        return 1 / (risk * (1 - risk))

    def sums(self, tables: Tables) -> tuple[Floats, Floats, Floats]:
        """Robins, Breslow and Greenland (1986). With one stratum it is Woolf's variance."""
        a, c, n, total = tables.a, tables.c, tables.n, tables.total
        b, d = np.round(tables.n1 - a, 9), np.round(tables.n0 - c, 9)
        r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
        top, bottom = total(r), total(s)
        variance = divide(total(p * r), top**2) + divide(total(q * s), bottom**2)
        return top, bottom, (variance + divide(total(p * s + q * r), top * bottom)) / 2


class RiskRatio(Ratio):
    scale: Scale = scales.RiskRatio()

    def slope(self, risk: Floats) -> Floats:
        return 1 / risk

    def sums(self, tables: Tables) -> tuple[Floats, Floats, Floats]:
        """Greenland and Robins (1985)."""
        top = tables.total(tables.a * tables.n0 / tables.n)
        bottom = tables.total(tables.c * tables.n1 / tables.n)
        return top, bottom, divide(tables.total(self._noise(tables) / tables.n**2), top * bottom)

    def _noise(self, tables: Tables) -> Floats:
        return tables.n1 * tables.n0 * (tables.a + tables.c) - tables.a * tables.c * tables.n


class RateRatio(RiskRatio):
    scale = scales.RateRatio()
    added_to_size = 0.0

    def spread(self, risk: Floats) -> Floats:
        return risk

    def _noise(self, tables: Tables) -> Floats:
        return tables.n1 * tables.n0 * (tables.a + tables.c)


class RiskDifference(Measure):
    scale = scales.RiskDifference()

    def slope(self, risk: Floats) -> Floats:
        return np.ones_like(risk)

    def estimate(
        self, tables: Tables, arms: list[Arm], design_effect: Floats, z: float
    ) -> Estimates:
        """Newcombe's (1998) interval, at the arms' effective sizes (Korn and Graubard, 1998)."""
        n1, n0 = (arm.size / design_effect * (Z / z) ** 2 for arm in arms)
        risk1, risk0 = (np.clip(arm.risk, 0, 1) for arm in arms)
        (low1, high1), (low0, high0) = wilson(risk1 * n1, n1), wilson(risk0 * n0, n0)
        lower = risk1 - risk0 - np.hypot(risk1 - low1, high0 - risk0)
        upper = risk1 - risk0 + np.hypot(high1 - risk1, risk0 - low0)
        return Estimates(risk1 - risk0, ((upper - lower) / (2 * z)) ** 2, lower, upper)


MEASURES = {it.scale.name: it for it in (OddsRatio(), RiskRatio(), RiskDifference(), RateRatio())}


def contrasts(pair: Pair, measure: Measure) -> pd.DataFrame:
    """A row for each term: the counts, the estimate with its limits, `link` and `variance`."""
    sides = (pair.treated, ~pair.treated)
    table: dict[str, Any] = {"n": int(sides[0].sum()), "n_control": int(sides[1].sum())}
    for name, side in zip(("events", "events_control"), sides, strict=True):
        table[name] = (pair.had @ side).astype(np.int64)
    if pair.exposure is not None:
        table |= {
            "exposure": pair.exposure @ sides[0],
            "exposure_control": pair.exposure @ sides[1],
        }
    found = _estimate(pair, measure)
    # A ratio of no events to no events says nothing.
    blank = measure.scale.is_ratio & (table["events"] + table["events_control"] == 0)
    link, variance, lower, upper = np.where(blank, np.nan, found)
    natural = measure.scale.natural
    limits = {"estimate": natural(link), "lower": natural(lower), "upper": natural(upper)}
    return pd.DataFrame(table | limits | {"link": link, "variance": variance})


def _estimate(pair: Pair, measure: Measure) -> Estimates:
    terms, strata, sides = pair.had.shape[0], pair.strata, (pair.treated, ~pair.treated)
    n1, n0 = (np.bincount(strata, pair.at_risk * side) for side in sides)
    overlap = divide(n1 * n0, n1 + n0)
    if not overlap.any():
        return Estimates(*np.full((4, terms), np.nan))
    arms = []
    for side, sizes in zip(sides, (n1, n0), strict=True):
        each = divide(overlap / overlap.sum(), sizes)
        weights = each[strata] * pair.weights * side
        arms.append(Arm(pair.had @ weights, float(1 / (each**2 @ sizes)), weights))
    # One complex product gives both arms' events with the same entries.
    cells = (pair.had @ indicators(strata, pair.weights * np.where(pair.treated, 1, 1j))).tocoo()
    tables = Tables(
        cells.row, cells.data.real, cells.data.imag, n1[cells.col], n0[cells.col], terms
    )
    clusters = pair.design.clusters
    z = Z if clusters is None else float(stdtrit(max(clusters.max() - 1, 1), 1 - LEVEL / 2))
    return measure.estimate(tables, arms, _design_effect(pair, measure, arms), z)


def _design_effect(pair: Pair, measure: Measure, arms: list[Arm]) -> Floats:
    """The sandwich variance over the one that ignores clusters and weights (Kish, 1965)."""
    clusters = pair.design.clusters
    if clusters is None and pair.design.weights is None:
        return np.ones(pair.had.shape[0])
    unit = np.arange(pair.n) if clusters is None else clusters
    time = pair.at_risk / pair.weights
    slopes, naive = [], np.zeros(1)
    for arm, sign in zip(arms, (1, -1), strict=True):
        varies = measure.spread(arm.risk) > 1e-12
        slopes.append(sign * varies * measure.slope(np.where(varies, arm.risk, 0.5)))
        naive = naive + slopes[-1] ** 2 * measure.spread(arm.risk) / arm.size
    # A unit's influence is its events, which are sparse, less those expected, which are of rank 2.
    events = sparse.csr_array((pair.had.shape[0], unit.max() + 1))
    for arm, slope in zip(arms, slopes, strict=True):
        events += (pair.had @ indicators(unit, arm.weights)) * slope[:, None]
    sizes = np.array([np.bincount(unit, arm.weights * time) for arm in arms])
    risks = np.array([slope * arm.risk for arm, slope in zip(arms, slopes, strict=True)]).T
    squares = events.power(2).sum(axis=1)
    squares += ((risks @ (sizes @ sizes.T) - 2 * (events @ sizes.T)) * risks).sum(axis=1)
    count = unit.max() + 1
    effect = divide(squares * count / max(count - 1, 1), naive)
    # A few events cannot show that clusters are more alike than patients.
    return np.where(effect > 0, effect, 1) if clusters is None else np.maximum(effect, 1)
