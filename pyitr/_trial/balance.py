"""How alike the arms are at baseline, before and after weighting."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats
from pyitr._data.covariates import Covariate
from pyitr._data.matrix import Term
from pyitr._trial.trial import Trial


def balance_table(trial: Trial) -> pd.DataFrame:
    """Each term's largest difference from control, in standard deviations of all patients.

    It is weighted as the effects are if they have weights for confounding, and else as the scores.
    """
    weighting, patients, candidates = trial.weighting, trial.patients, trial.endpoint.candidates
    weights, balancing = trial.compared / trial.chances.T, weighting.sample.balancing
    if balancing is not None and weighting.confounding and patients.design.strata is None:
        weights = balancing * trial.endpoint.seen_chance
    before = trial.arms.indicators().T * trial.averaging.shares
    both = np.array([before, before * weights])
    means = both @ candidates.standardised / both.sum(axis=2, keepdims=True).clip(1e-300)
    # Terms by before and after, by arms after control.
    differences = (means[:, 1:] - means[:, :1]).transpose(2, 0, 1)

    basis, fitted = candidates.basis, candidates.covariates
    positions: dict[Hashable, list[int]] = {name: [] for name in patients.baseline.names}
    for at, term in enumerate(basis.design.terms):
        positions[fitted.specs[term.covariate].name].append(at)
    rows: dict[str, Floats] = {}
    for spec in patients.baseline.specs:
        own = {basis.design.terms[at]: at for at in positions[spec.name]}
        if levels := {term: at for term, at in own.items() if term.kind == "level"}:
            values = fitted.columns[next(iter(levels)).covariate]
            places = list(levels.values())
            rows |= _levels(spec, values, list(levels), differences[places], basis.scale[places])
        rows |= {term.name: differences[at] for term, at in own.items() if term.kind != "level"}
    largest = np.abs(np.reshape(list(rows.values()), (len(rows), 2, len(before) - 1)))
    return pd.DataFrame(
        largest.max(axis=2, initial=0), pd.Index(list(rows), name="term"), ["before", "after"]
    )


def _levels(
    spec: Covariate, values: Floats, terms: list[Term], differences: Floats, deviations: Floats
) -> dict[str, Floats]:
    """Every level, or the second of two. The reference has no term: it takes what others leave."""
    by_level = {term.level: it for term, it in zip(terms, differences, strict=True)}
    known = values[~np.isnan(values)].astype(np.intp)
    (reference,) = set(np.flatnonzero(np.bincount(known)).tolist()) - set(by_level)
    share = 1 - sum(term.fill for term in terms)
    deviation = np.sqrt(share * (1 - share) * len(known) / len(values))
    by_level[reference] = np.tensordot(deviations, differences, 1) / deviation
    shown = sorted(by_level)[len(by_level) == 2 :]
    return {f"{spec.name}[{spec.levels[level]}]": by_level[level] for level in shown}
