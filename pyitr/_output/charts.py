"""Charts as plain data. A method says what to show and `drawing` draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    note: str = ""
    """How to read it, in a sentence or two. A report prints it under the figure."""
    x_label: str = ""
    y_label: str = ""
    x_marks: Mapping[str, float] = field(default_factory=dict)
    """Labelled vertical lines, such as a threshold. An empty label is left out of the legend."""
    y_marks: Mapping[str, float] = field(default_factory=dict)
    percent: bool = False
    """Whether the values are shares, which their axis then shows as percentages."""

    def table(self) -> pd.DataFrame:
        """What is drawn, in the long form that ggplot2 and seaborn take."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Forest(Chart):
    """A row for each estimate. An end beyond the axis gets an arrow, and a NaN is left out."""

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
    """Which rows are in bold, as a covariate's name is above its levels, which are indented."""
    second: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None
    """Another estimate, lower and upper limit under each row's own, such as the shrunken ones."""
    names: tuple[str, str] = ("", "")
    """What the legend calls the two, if there is a second."""
    favours: tuple[str, str] | None = None
    """What lies left and right of no effect, such as "Favours Drug"."""
    x_limits: tuple[float, float] | None = None
    """By default, what the intervals need."""

    def table(self) -> pd.DataFrame:
        ends = {"estimate": self.estimate, "lower": self.lower, "upper": self.upper}
        if self.second is not None:
            ends |= {f"second_{end}": it for end, it in zip(ends, self.second, strict=True)}
        columns = {
            "row": np.arange(1, len(self.labels) + 1),
            "label": [str(label).strip() for label in self.labels],
            "heading": np.array(self.headings if len(self.headings) else False, bool),
            **{name: floats(values) for name, values in ends.items()},
        }
        printed = {
            " ".join(name.split()): list(cells)
            for name, cells in (*self.left.items(), *self.right.items())
        }
        return pd.DataFrame(columns | {k: v for k, v in printed.items() if k not in columns})


@dataclass(frozen=True, kw_only=True)
class Bars(Chart):
    """Horizontal bars: a group for each label, and in it a bar for each series."""

    labels: Sequence[str]
    series: Mapping[str, ArrayLike]

    def table(self) -> pd.DataFrame:
        series = {name: (list(self.labels), floats(bars)) for name, bars in self.series.items()}
        return _stacked(series, "label", "value")


@dataclass(frozen=True, kw_only=True)
class Histogram(Chart):
    values: ArrayLike

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"value": floats(self.values)})


@dataclass(frozen=True, kw_only=True)
class Lines(Chart):
    series: Mapping[str, tuple[ArrayLike, ArrayLike]]

    def table(self) -> pd.DataFrame:
        return _stacked(self.series, "x", "y")


@dataclass(frozen=True, kw_only=True)
class Counts(Chart):
    """Patients over one or two axes: each series is (x, y, number of patients at that point)."""

    series: Mapping[str, tuple[ArrayLike, ArrayLike, ArrayLike]]
    x_ticks: Sequence[str] = ()
    """Names of the positions 0, 1, ... on an axis of categories."""
    y_ticks: Sequence[str] = ()

    def table(self) -> pd.DataFrame:
        table = _stacked(self.series, "x", "y", "n")
        return _with_ticks(_with_ticks(table, "x", self.x_ticks), "y", self.y_ticks)


@dataclass(frozen=True, kw_only=True)
class SurvivalCurves(Chart):
    """Step curves (time, share), above each group's number at risk at `risk_times`.

    Curves that rise are cumulative incidences, whose axis ends just above the highest.
    """

    series: Mapping[str, tuple[ArrayLike, ArrayLike]]
    risk_times: Sequence[float]
    at_risk: Mapping[str, Sequence[int]]
    censored: Mapping[str, ArrayLike] = field(default_factory=dict)
    """For each series, the times at which to mark censoring."""

    def height_at(self, name: str, times: ArrayLike) -> np.ndarray:
        steps, shares = map(floats, self.series[name])
        if not len(steps):
            return np.full(len(floats(times)), np.nan)
        return shares[np.maximum(np.searchsorted(steps, floats(times), side="right") - 1, 0)]

    def table(self) -> pd.DataFrame:
        """`kind` tells the curves' steps from the censor marks and the numbers at risk."""
        parts: list[tuple[str, str, ArrayLike, ArrayLike, ArrayLike]] = []
        for name, (steps, shares) in self.series.items():
            marks = floats(self.censored.get(name, ()))
            parts.append((name, "step", steps, shares, np.nan))
            parts.append((name, "censored", marks, self.height_at(name, marks), np.nan))
        for name, counts in self.at_risk.items():
            parts.append((name, "at risk", self.risk_times, np.nan, floats(counts)))
        names = ["series", "kind", "time", "estimate", "at_risk"]
        frames = [
            pd.DataFrame(dict(zip(names, (name, kind, floats(times), *rest), strict=True)))
            for name, kind, times, *rest in parts
            if len(floats(times))
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=names)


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
    names: tuple[str, str] = ("Estimate", "95% confidence band")
    """What the legend calls the line and the band."""

    def table(self) -> pd.DataFrame:
        names = ("x", "estimate", "lower", "upper")
        return pd.DataFrame({name: floats(getattr(self, name)) for name in names})


@dataclass(frozen=True, kw_only=True)
class Points(Chart):
    """A scatter, such as a volcano, dot or balance plot: each series is (x, y)."""

    series: Mapping[str, tuple[ArrayLike, ArrayLike]]
    notes: Sequence[tuple[float, float, str]] = ()
    """Text to print beside the points at (x, y). Where they crowd, the first ones are printed."""
    y_ticks: Sequence[str] = ()
    """Names of the rows 0, 1, ..., from the top down."""
    log_scale: bool = False
    """Of x."""

    def table(self) -> pd.DataFrame:
        table = _with_ticks(_stacked(self.series, "x", "y"), "y", self.y_ticks)
        if not len(self.notes):
            return table
        notes = {(x, y): text for x, y, text in reversed(self.notes)}
        return table.assign(note=[notes.get(at, "") for at in zip(table.x, table.y, strict=True)])


def floats(values: ArrayLike) -> np.ndarray:
    return np.asarray(values, dtype=np.float64)


def _stacked(series: Mapping[str, Sequence[ArrayLike]], *names: str) -> pd.DataFrame:
    frames = [
        pd.DataFrame({"series": name, **dict(zip(names, map(np.asarray, parts), strict=True))})
        for name, parts in series.items()
        if np.size(parts[0])
    ]
    if not frames:
        return pd.DataFrame(columns=["series", *names])
    return pd.concat(frames, ignore_index=True)


def _with_ticks(table: pd.DataFrame, axis: str, ticks: Sequence[str]) -> pd.DataFrame:
    if not len(ticks):
        return table
    positions = np.rint(floats(table[axis])).clip(0, len(ticks) - 1).astype(int)
    return table.assign(**{f"{axis}_label": [str(ticks[at]) for at in positions]})
