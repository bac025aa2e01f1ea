"""Charts as plain data. A method says what to show and `pyitr.output` draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from numpy.typing import ArrayLike


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    x_label: str = ""
    y_label: str = ""
    x_marks: Mapping[str, float] = field(default_factory=dict)
    """Labelled vertical lines, such as a threshold. An empty label is left out of the legend."""
    y_marks: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Forest(Chart):
    """A row for each estimate. An infinite end is drawn as open, and a NaN is left out."""

    labels: Sequence[str]
    estimate: ArrayLike
    lower: ArrayLike
    upper: ArrayLike
    log_scale: bool = False
    left: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Printed columns between the labels and the plot, such as each arm's counts, by heading."""
    right: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Printed columns after the plot, such as the estimate and the interaction's p-value."""
    headings: Sequence[bool] = ()
    """Which rows are in bold, as a covariate's name is above its levels."""
    second: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None
    """Another estimate, lower and upper limit under each row's own, such as the shrunken ones."""
    names: tuple[str, str] = ("", "")
    """What the legend calls the two, if there is a second."""
    favours: tuple[str, str] | None = None
    """What lies left and right of no effect, such as "Favours Drug"."""


@dataclass(frozen=True, kw_only=True)
class Bars(Chart):
    """Horizontal bars: a group for each label, and in it a bar for each series."""

    labels: Sequence[str]
    series: Mapping[str, ArrayLike]


@dataclass(frozen=True, kw_only=True)
class Histogram(Chart):
    values: ArrayLike


@dataclass(frozen=True, kw_only=True)
class Lines(Chart):
    series: Mapping[str, tuple[ArrayLike, ArrayLike]]


@dataclass(frozen=True, kw_only=True)
class Counts(Chart):
    """Patients over one or two axes: each series is (x, y, number of patients at that point)."""

    series: Mapping[str, tuple[ArrayLike, ArrayLike, ArrayLike]]
    x_ticks: Sequence[str] = ()
    """Names of the positions 0, 1, ... on an axis of categories."""
    y_ticks: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class SurvivalCurves(Chart):
    """Step curves (time, survival), above each group's number at risk at `risk_times`."""

    series: Mapping[str, tuple[ArrayLike, ArrayLike]]
    risk_times: Sequence[float]
    at_risk: Mapping[str, Sequence[int]]
    censored: Mapping[str, ArrayLike] = field(default_factory=dict)
    """For each series, the times at which to mark censoring."""


@dataclass(frozen=True, kw_only=True)
class Band(Chart):
    """An effect against a covariate, with its confidence band."""

    x: ArrayLike
    estimate: ArrayLike
    lower: ArrayLike
    upper: ArrayLike
    log_scale: bool = False
    favours: tuple[str, str] | None = None
    """What lies below and above no effect."""


@dataclass(frozen=True, kw_only=True)
class Points(Chart):
    """A scatter, such as a volcano, dot or balance plot: each series is (x, y)."""

    series: Mapping[str, tuple[ArrayLike, ArrayLike]]
    notes: Sequence[tuple[float, float, str]] = ()
    """Text to print beside the points at (x, y)."""
    y_ticks: Sequence[str] = ()
    """Names of the rows 0, 1, ..., from the top down."""
    log_scale: bool = False
    """Of x."""
