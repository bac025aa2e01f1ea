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
