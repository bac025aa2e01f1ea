"""Where a rule's patients lie, counted for its figure."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pyitr._data.arguments import is_number
from pyitr._data.columns import Floats, Integers
from pyitr._data.covariates import Covariate, Covariates
from pyitr._data.rule import Rule

_BINS = 9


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
        cuts = np.array(
            [
                it.value
                for it in rule.conditions
                if it.covariate == spec.name and is_number(it.value)
            ]
        )
        quantiles = np.nanquantile(values, np.arange(1, 6) / 6)
        edges = np.unique([*cuts, *(float(f"{edge:.2g}") for edge in quantiles)])
        places = np.searchsorted(edges, values)
        spans = (f"{low:g} to {high:g}" for low, high in pairwise(edges))
        ticks = [f"≤ {edges[0]:g}", *spans, f"> {edges[-1]:g}"]
    return np.where(gaps, len(ticks), places), (*ticks, *["missing"] * int(gaps.any()))
