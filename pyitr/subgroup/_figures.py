"""The charts of a rule's result."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr._data.covariates import Covariate, Covariates
from pyitr._output.charts import Bars, Chart, Counts, Forest, Histogram
from pyitr._output.text import format_number, format_p
from pyitr.subgroup._rules.rule import Rule

if TYPE_CHECKING:
    from pyitr.subgroup.result import SubgroupResult

_BINS = 9
_MOST_COVARIATES = 12


@dataclass(frozen=True)
class RuleMap:
    """Patients counted over the rule's first two covariates, by recommended arm."""

    names: tuple[str, ...]
    ticks: tuple[tuple[str, ...], ...]
    counts: Integers
    """Arms by bins of the first covariate by bins of the second."""

    @classmethod
    def of(cls, rule: Rule, covariates: Covariates, assigned: Integers, arms: int) -> "RuleMap":
        shown = [covariates.names.index(name) for name in rule._covariates()[:2]]
        binned = [_bins(rule, covariates.specs[at], covariates.columns[at]) for at in shown]
        places, ticks = zip(*binned, *[(0, ("",))] * (2 - len(shown)), strict=True)
        counts = np.zeros((arms, *map(len, ticks)), dtype=np.intp)
        np.add.at(counts, (assigned, *places), 1)
        return cls(tuple(str(covariates.names[at]) for at in shown), ticks, counts)


def _bins(rule: Rule, spec: Covariate, values: Floats) -> tuple[Integers, tuple[str, ...]]:
    """Coarse bins whose edges include the rule's cuts, and a last one for gaps."""
    gaps = np.isnan(values)
    if spec.levels:
        places, ticks = np.nan_to_num(values).astype(np.intp), list(map(str, spec.levels))
    elif len(distinct := np.unique(values[~gaps])) <= _BINS:
        places, ticks = np.searchsorted(distinct, values), [f"{value:g}" for value in distinct]
    else:
        compared = [it for it in rule.conditions if it.value is not None]
        cuts = np.array([it.value for it in compared if it.covariate == spec.name])
        quantiles = np.nanquantile(values, np.arange(1, 6) / 6)
        edges = np.unique([*cuts, *(float(f"{edge:.2g}") for edge in quantiles)])
        places = np.searchsorted(edges, values)
        spans = (f"{low:g} to {high:g}" for low, high in pairwise(edges))
        ticks = [f"≤ {edges[0]:g}", *spans, f"> {edges[-1]:g}"]
    return np.where(gaps, len(ticks), places), (*ticks, *["missing"] * int(gaps.any()))


def subgroup_charts(result: "SubgroupResult") -> list[Chart]:
    charts = [_rule_chart(result._map, result)] if result._map else []
    charts.append(_effects_chart(result))
    shares = {"in the top rules": result.importance}
    shares["in bootstrap rules"] = result.stability.covariates if result.stability else None
    known = {label: series for label, series in shares.items() if series is not None}
    if known:
        names = next(iter(known.values())).index[:_MOST_COVARIATES]
        charts.append(
            Bars(
                title="Importance and stability of the covariates",
                x_label="Share of rules that use the covariate",
                labels=list(map(str, names)),
                series={label: series.loc[names].to_numpy() for label, series in known.items()},
            )
        )
    if test := result._heterogeneity:
        charts.append(
            Histogram(
                title=f"The most extreme box if the effect were constant ({format_p(test.p)})",
                x_label="Standardised departure from a constant effect",
                y_label="Resamples",
                values=test.null,
                x_marks={f"observed, {format_number(test.observed)}": test.observed},
            )
        )
    return charts


def _rule_chart(rule_map: RuleMap, result: "SubgroupResult") -> Chart:
    series = {
        f"{result._endpoint.treatment}: {arm}": (*np.nonzero(counts), counts[counts > 0])
        for arm, counts in zip(result._endpoint.arms, rule_map.counts, strict=True)
        if counts.any()
    }
    return Counts(
        title="The arm that the rule gives",
        x_label=rule_map.names[0],
        y_label=rule_map.names[1] if len(rule_map.names) > 1 else "",
        series=series,  # type: ignore[arg-type]
        x_ticks=rule_map.ticks[0],
        y_ticks=rule_map.ticks[1],
    )


def _effects_chart(result: "SubgroupResult") -> Chart:
    rows = []
    for group, row in result.effects.to_dict("index").items():
        name = f"{group}: {row['arm']} vs {row['versus']}"
        above = np.nan if np.isnan(row["lower_bound"]) else np.inf
        rows.append((f"{name}, apparent", row["apparent"], row["lower_bound"], above))
        if result.gain:
            rows.append((f"{name}, validated", row["validated"], np.nan, np.nan))
    if gain := result.gain:
        rows.append(("gain of such rules", gain.estimate, gain.lower, gain.upper))
    return forest("Benefit, with limits that allow for the search", result._endpoint.name, rows)


def forest(title: str, outcome: object, rows: list[tuple[str, float, float, float]]) -> Chart:
    labels, estimate, lower, upper = zip(*rows, strict=True)
    return Forest(
        title=title,
        x_label=f"Benefit in {outcome} (positive is good)",
        x_marks={"": 0.0},
        labels=labels,
        estimate=estimate,
        lower=lower,
        upper=upper,
    )
