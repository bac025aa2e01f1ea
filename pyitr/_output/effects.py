"""A table of contrasts in words, as a printed table and as a forest plot; and survival curves."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Label
from pyitr._output.charts import Forest, SurvivalCurves
from pyitr._output.document import Block, captioned
from pyitr._output.numbers import (
    CI,
    IntervalText,
    format_count,
    format_effect,
    format_measurement,
    format_number,
    format_p,
    format_p_cell,
    format_share,
)
from pyitr._stats.scales import Scale
from pyitr._stats.survival import Curve

Row = Mapping[Any, Any]
"""Of a contrasts table. A `prefix` such as "corrected" or "competing" picks that estimate."""

_MARK = "†"
_MOST_RISK_TIMES = 8


@dataclass(frozen=True)
class EffectWords:
    """`labels`, wherever it is asked for, has the name of each row of `contrasts`."""

    scale: Scale
    control: Label
    direction: int
    """1 if a higher outcome, or a longer time, is better. Else -1."""
    arm: Callable[[Label], str] = str
    """What readers call an arm: `result._arm`."""

    @property
    def heading(self) -> str:
        return f"{self.scale.words.capitalize()} ({CI})"

    def number(self, value: float) -> str:
        return format_effect(self.scale, value)

    def text(self, row: Row, prefix: str = "") -> IntervalText:
        return IntervalText.of_effect(self.scale, _ends(row, prefix))

    def interval(self, row: Row, prefix: str = "") -> str:
        """For a cell, with a mark if the estimate is penalised."""
        return self.text(row, prefix).cell + _MARK * _is_sparse(row, prefix)

    def phrase(self, row: Row, prefix: str = "") -> str:
        """For brackets in a sentence: "hazard ratio 0.66, 95% CI 0.47 to 0.92, p = 0.014"."""
        if math.isnan(_ends(row, prefix)[0]):
            return f"{self.scale.words} not estimable"
        parts = [f"{self.scale.words} {self.text(row, prefix).phrase}"]
        if not math.isnan(p := row.get(f"{prefix}_p" if prefix else "p", math.nan)):
            parts.append(format_p(p))
        return ", ".join(parts + ["from sparse data"] * _is_sparse(row, prefix))

    def against(self, arm: Label) -> str:
        return f"{self.arm(arm)} against {self.arm(self.control)}"

    def sentence(self, row: Row, where: str = "") -> str:
        """Such as "Drug against Placebo in all patients: hazard ratio 0.66, 95% CI ...."."""
        compared = f"{self.against(row['arm'])} {where}".strip()
        sentence = f"{compared}: {self.phrase(row)}."
        if "competing_estimate" in row:
            sentence += f" For the competing event: {self.phrase(row, 'competing')}."
        return sentence

    def blocks(self, contrasts: pd.DataFrame, labels: Sequence[str]) -> tuple[Block, ...]:
        """`table`, its footnote, and those of `medians` and `competing` that the outcome has."""
        found = (
            self.table(contrasts, labels),
            self.competing(contrasts, labels),
            self.footnote(contrasts) or None,
            self.medians(contrasts, labels),
        )
        return tuple(block for block in found if block is not None)

    def table(self, contrasts: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
        """Each arm's counts, the effect and its p-value."""
        rows = contrasts.to_dict("records")
        what = _what_is_counted(contrasts)
        columns = self._by_arm(rows, what, lambda row, side: _counts(row, side, percent=True))
        columns[self.heading] = [self.interval(row) for row in rows]
        columns["p"] = [format_p_cell(row["p"]) for row in rows]
        return self._framed(rows, labels, columns)

    def medians(self, contrasts: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame | None:
        if contrasts.filter(["median", "median_control"]).isna().all(axis=None):
            return None
        rows = contrasts.to_dict("records")
        table = self._framed(rows, labels, self._by_arm(rows, f"median ({CI})", _median))
        return captioned(table, "Median time to the event (NR: not reached)")

    def competing(self, contrasts: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame | None:
        if "competing" not in contrasts:
            return None
        rows = contrasts.to_dict("records")
        columns = self._by_arm(
            rows, "competing events/N", lambda row, side: _share(row, "competing", side, True)
        )
        columns[self.heading] = [self.interval(row, "competing") for row in rows]
        columns["p"] = [format_p_cell(row["competing_p"]) for row in rows]
        return captioned(self._framed(rows, labels, columns), "The competing event")

    def footnote(self, contrasts: pd.DataFrame) -> str:
        if not contrasts.filter(regex="sparse$").eq(True).any(axis=None):
            return ""
        remedy = "the estimate is Firth's" if self.scale.is_ratio else "the interval is widened"
        return f"{_MARK} An arm has no events, or nothing but events, so {remedy}."

    def forest(
        self,
        contrasts: pd.DataFrame,
        labels: Sequence[str],
        title: str,
        *,
        second: tuple[str, str] | None = None,
        headings: Sequence[bool] = (),
        extra: Mapping[str, Sequence[str]] | None = None,
    ) -> Forest:
        """The first row is all patients, and gets a line if there is one arm.

        `second` is the prefix and name of another estimate, such as ("shrunk", "Shrunken"). A row
        without an `n` or an estimate is only a label. `extra` are further printed columns.
        """
        rows = contrasts.to_dict("records")
        arms = list(dict.fromkeys(row["arm"] for row in rows))
        if len(arms) > 1:
            labels = [f"{it}: {self.arm(row['arm'])}" for it, row in zip(labels, rows, strict=True)]
        favours = f"Favours {self._treated(rows)}", f"Favours {self.arm(self.control)}"
        overall = rows[0]["estimate"]

        def cells(write: Callable[[Row], str]) -> list[str]:
            return [
                "" if np.isnan([row["n"], row["estimate"]]).all() else write(row) for row in rows
            ]

        def ends(prefix: str) -> tuple[Any, Any, Any]:
            estimate, lower, upper = np.array([_ends(row, prefix) for row in rows], float).T
            return estimate, lower, upper

        what = _what_is_counted(contrasts)
        estimate, lower, upper = ends("")
        right = {self.heading.replace(" (", "\n("): cells(self.interval)}
        return Forest(
            title=title,
            note=self.footnote(contrasts.filter(["sparse"])),
            x_label=self.scale.words.capitalize(),
            x_marks={"All patients": overall} if len(arms) == 1 and np.isfinite(overall) else {},
            percent=self.scale.is_share,
            labels=list(labels),
            estimate=estimate,
            lower=lower,
            upper=upper,
            log_scale=self.scale.is_ratio,
            left={
                f"{self._treated(rows)}\n{what}": cells(lambda row: _counts(row, "")),
                f"{self.arm(self.control)}\n{what}": cells(lambda row: _counts(row, "_control")),
            },
            right=right | dict(extra or {}),
            headings=list(headings),
            second=second and ends(second[0]),
            names=("Observed", second[1]) if second else ("", ""),
            favours=favours if self.scale.benefit_sign(self.direction) < 0 else favours[::-1],
        )

    def competing_forest(
        self,
        contrasts: pd.DataFrame,
        labels: Sequence[str],
        title: str,
        headings: Sequence[bool] = (),
    ) -> list[Forest]:
        """Empty without a competing event, which is bad whichever way the outcome is good."""
        if "competing" not in contrasts:
            return []
        rival = contrasts[["arm", "n", "n_control"]].assign(
            events=contrasts["competing"],
            events_control=contrasts["competing_control"],
            **{it: contrasts[f"competing_{it}"] for it in ("estimate", "lower", "upper", "sparse")},
        )
        return [replace(self, direction=1).forest(rival, labels, title, headings=headings)]

    def _treated(self, rows: Sequence[Row]) -> str:
        arms = {row["arm"] for row in rows}
        return self.arm(rows[0]["arm"]) if len(arms) == 1 else "Treatment"

    def _by_arm(
        self, rows: Sequence[Row], what: str, write: Callable[[Row, str], str]
    ) -> dict[str, list[str]]:
        sides = {"": self._treated(rows), "_control": self.arm(self.control)}
        return {f"{name}, {what}": [write(it, side) for it in rows] for side, name in sides.items()}

    def _framed(
        self, rows: Sequence[Row], labels: Sequence[str], columns: Mapping[str, list[str]]
    ) -> pd.DataFrame:
        names = {"Subgroup": list(labels)}
        if len({row["arm"] for row in rows}) > 1:
            names["Arm"] = [self.arm(row["arm"]) for row in rows]
        return pd.DataFrame(names | dict(columns))


def curves_chart(
    curves: Mapping[str, Curve], title: str, x_label: str, arm: Callable[[str], str] = str
) -> SurvivalCurves:
    """Kaplan-Meier or cumulative incidence curves, with censor marks and numbers at risk."""
    named = {arm(label): curve for label, curve in curves.items() if len(curve.times)}
    is_incidence = any(curve.is_incidence for curve in named.values())
    risk_times = round_times(max((curve.times[-1] for curve in named.values()), default=1.0))
    return SurvivalCurves(
        title=title,
        x_label=x_label,
        y_label="Cumulative incidence" if is_incidence else "Without the event",
        percent=True,
        series={
            name: (np.append(0, curve.times), np.append(float(not is_incidence), curve.values))
            for name, curve in named.items()
        },
        risk_times=risk_times,
        at_risk={name: curve.number_at_risk(risk_times).tolist() for name, curve in named.items()},
        censored={name: curve.times[curve.censored] for name, curve in named.items()},
    )


def round_times(end: float) -> list[float]:
    """A few round times from 0 up to `end`."""
    if end <= 0:
        return [0.0]
    unit = 10.0 ** math.floor(math.log10(end / _MOST_RISK_TIMES))
    step = next(it * unit for it in (1, 2, 5, 10, 20) if end < it * unit * _MOST_RISK_TIMES)
    return [round(at * step, 12) for at in range(int(end / step + 1e-9) + 1)]


def _ends(row: Row, prefix: str) -> tuple[float, float, float]:
    if not prefix:
        return row["estimate"], row["lower"], row["upper"]
    estimate = row[f"{prefix}_estimate"] if f"{prefix}_estimate" in row else row[prefix]
    return estimate, row[f"{prefix}_lower"], row[f"{prefix}_upper"]


def _is_sparse(row: Row, prefix: str) -> bool:
    return bool(row.get(f"{prefix}_sparse" if prefix else "sparse") == 1)


def _what_is_counted(contrasts: pd.DataFrame) -> str:
    if "exposure" in contrasts:
        return "events/exposure (N)"
    if "mean" in contrasts:
        return "mean (N)"
    return "N" if contrasts["events"].isna().all() else "events/N"


def _counts(row: Row, side: str, percent: bool = False) -> str:
    n = format_count(row[f"n{side}"])
    if "exposure" in row:
        return f"{format_count(row[f'events{side}'])}/{format_number(row[f'exposure{side}'])} ({n})"
    if "mean" in row:
        return f"{format_measurement(row[f'mean{side}'])} ({n})"
    return n if math.isnan(row[f"events{side}"]) else _share(row, "events", side, percent)


def _share(row: Row, column: str, side: str, percent: bool) -> str:
    return format_share(row[f"{column}{side}"], row[f"n{side}"], percent)


def _median(row: Row, side: str) -> str:
    ends = (row[f"{name}{side}"] for name in ("median", "median_lower", "median_upper"))
    return IntervalText.of_median(ends).cell if row[f"n{side}"] else "-"
