"""Numbers as text. Every effect, interval, share and p-value in a report is written here."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from pyitr._stats.levels import LEVEL
from pyitr._stats.scales import Scale

CI = f"{1 - LEVEL:.0%} CI"
_LARGEST_RATIO = 1_000
"""That is printed in full."""


def format_number(value: float) -> str:
    """Three significant digits, but never fewer than the whole part has."""
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"


def format_percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.1%}"


def format_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def format_p_cell(p: float) -> str:
    return "-" if math.isnan(p) else format_p(p).removeprefix("p ").removeprefix("= ")


def format_rough_p(p: float) -> str:
    """For a p-value whose resampling stops early if it is large: a third decimal is then noise."""
    return f"p = {p:.2f}" if p >= 2 * LEVEL else format_p(p)


def format_chance(chance: float) -> str:
    """Whole percentages, which never claim certainty."""
    if math.isnan(chance):
        return "-"
    return ">99%" if chance > 0.995 else "<1%" if chance < 0.005 else f"{chance:.0%}"


def format_count(count: float) -> str:
    return f"{count:,.0f}" if math.isfinite(count) else "-"


def format_share(count: float, n: float, percent: bool = True) -> str:
    """Such as "12/40 (30.0%)"."""
    if math.isnan(count + n):
        return "-"
    return f"{count:,.0f}/{n:,.0f}" + (f" ({count / n:.1%})" if percent and n else "")


def format_ratio(value: float) -> str:
    if math.isnan(value):
        return "-"
    if not 1 / _LARGEST_RATIO <= value <= _LARGEST_RATIO:
        return f">{_LARGEST_RATIO:,}" if value > 1 else f"<{1 / _LARGEST_RATIO:g}"
    if value >= 99.95:
        return f"{value:,.0f}"
    return f"{value:.2f}" if value >= 0.0095 else f"{value:.1g}"


def format_measurement(value: float) -> str:
    """Three significant digits, with their trailing zeros."""
    if math.isnan(value):
        return "-"
    if abs(value) >= 99.95:
        return f"{value:,.0f}" if abs(value) < 1e9 else f"{value:.2g}"
    return f"{value + 0.0:#.3g}"


def format_decimals(value: float, decimals: int) -> str:
    return "-" if math.isnan(value) else f"{round(value, decimals) + 0.0:,.{decimals}f}"


def format_points(difference: float) -> str:
    """A difference of shares, in percentage points."""
    return format_decimals(100 * difference, 1)


def format_effect(scale: Scale, value: float) -> str:
    if scale.is_share:
        return format_percent(round(value, 3) + 0.0)
    return format_ratio(value) if scale.is_ratio else format_measurement(value)


@dataclass(frozen=True)
class IntervalText:
    """An estimate with its limits. Without limits it stands alone, and without it there is "-"."""

    estimate: str
    limits: str = ""

    @classmethod
    def of(
        cls, ends: Iterable[float], write: Callable[[float], str] = format_number
    ) -> "IntervalText":
        """`ends` are the estimate and its lower and upper limit."""
        estimate, lower, upper = ends
        if math.isnan(estimate):
            return cls("-")
        return cls(
            write(estimate), "" if math.isnan(lower) else f"{write(lower)} to {write(upper)}"
        )

    @classmethod
    def of_effect(cls, scale: Scale, ends: Iterable[float]) -> "IntervalText":
        """The three numbers of a difference get the same decimals."""
        _, lower, upper = ends = tuple(ends)
        largest, width = max(abs(lower), abs(upper)), upper - lower
        if scale.is_ratio or scale.is_share or not 1e-6 < width <= 2 * largest < 1e9:
            return cls.of(ends, partial(format_effect, scale))
        decimals = max(0, 2 - math.floor(math.log10(largest)), 1 - math.floor(math.log10(width)))
        return cls.of(ends, lambda value: f"{value:,.{decimals}f}")

    @classmethod
    def of_median(cls, ends: Iterable[float], unreached: str = "NR") -> "IntervalText":
        """An end that is not finite was not reached."""
        median, lower, upper = (it if math.isfinite(it) else math.inf for it in ends)
        if math.isinf(lower):
            return cls(unreached if math.isinf(median) else format_number(median))
        return cls.of(
            (median, lower, upper), lambda it: unreached if math.isinf(it) else format_number(it)
        )

    @property
    def cell(self) -> str:
        """Under a heading that names the level: "0.66 (0.47 to 0.92)"."""
        return self.estimate + f" ({self.limits})" * bool(self.limits)

    def labelled(self, unit: str = "") -> str:
        """In a sentence: "4.1 points (95% CI 0.7 to 7.5)"."""
        return self.estimate + unit + f" ({CI} {self.limits})" * bool(self.limits)

    @property
    def phrase(self) -> str:
        """Inside brackets: "0.66, 95% CI 0.47 to 0.92"."""
        return self.estimate + f", {CI} {self.limits}" * bool(self.limits)
