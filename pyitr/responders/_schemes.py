"""The paper's seven families of cross-validation, as the patients that each fold holds out."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pyitr._data.arguments import as_list, listing
from pyitr._data.columns import Floats, Integers
from pyitr._errors import InputError
from pyitr._stats.resampling import Units, random_stream

ALL_PAIRS_UP_TO = 250
"""Patients: their 31,125 pairs take about a tenth of a second."""
SAMPLED_FOLDS = 2_500
"""Each fold costs a pass over the trial, so a cap on the folds keeps the whole cost linear."""

_HOLDOUT_FOLDS = 4
"""The holdout is one of so many folds: the paper's 25%."""


@dataclass(frozen=True)
class Scheme:
    family: str
    splits: int = 0
    repeats: int = 1

    @property
    def name(self) -> str:
        if not self.splits:
            return self.family
        return f"{self.family}_{self.splits}" + (f"x{self.repeats}" if self.repeats > 1 else "")

    @property
    def stratified(self) -> bool:
        return "stratified" in self.family


GRID = (
    Scheme("leave_one_out"),
    Scheme("leave_pair_out"),
    Scheme("holdout"),
    *(Scheme("kfold", k) for k in range(3, 11)),
    *(Scheme("stratified_kfold", k) for k in range(3, 6)),
    *(Scheme("repeated_kfold", k, r) for k in range(3, 11) for r in range(2, 5)),
    *(Scheme("repeated_stratified_kfold", k, r) for k in range(3, 6) for r in range(2, 5)),
)


def read_schemes(schemes: str | Iterable[str]) -> list[Scheme]:
    """The schemes that are named, or whose family is, in the order of the grid."""
    wanted = as_list(schemes)
    families = list(dict.fromkeys(scheme.family for scheme in GRID))
    known = ["all", *families, *(scheme.name for scheme in GRID)]
    if not wanted or not all(isinstance(name, str) and name in known for name in wanted):
        raise InputError(
            f"schemes={schemes!r} is not known. Use 'all', any of {listing(families)}, or single "
            "schemes of their grids, such as 'kfold_5' or 'repeated_kfold_10x2'."
        )
    return [scheme for scheme in GRID if {"all", scheme.family, scheme.name} & set(wanted)]


def single_patients(n: int, seed: int) -> Integers:
    """Folds by 1: every patient, or a sample of them."""
    if n <= SAMPLED_FOLDS:
        return np.arange(n)[:, None]
    return random_stream(seed, "single patients").permutation(n)[:SAMPLED_FOLDS, None]


def pairs(n: int, seed: int) -> Integers:
    """Folds by 2: every pair, or a sample that holds out all patients about equally often."""
    if n <= ALL_PAIRS_UP_TO:
        return np.column_stack(np.triu_indices(n, 1))
    rng = random_stream(seed, "pairs")
    rounds = [rng.permutation(n)[: n - n % 2] for _ in range(SAMPLED_FOLDS // (n // 2) + 1)]
    return np.concatenate(rounds).reshape(-1, 2)[:SAMPLED_FOLDS]


def split(scheme: Scheme, responded: Floats, seed: int) -> list[Integers]:
    """The folds of a holdout or K-fold scheme. Fewer repeats give the first of the same folds."""
    units = Units(len(responded), strata=responded.astype(np.intp) if scheme.stratified else None)
    if scheme.family == "holdout":
        return members(units.folds(_HOLDOUT_FOLDS, random_stream(seed, "holdout")), 1)
    stream = random_stream(
        seed, "stratified folds" if scheme.stratified else "folds", scheme.splits
    )
    deals = (units.folds(scheme.splits, stream) for _ in range(scheme.repeats))
    return [fold for deal in deals for fold in members(deal, scheme.splits)]


def members(folds: Integers, count: int) -> list[Integers]:
    return [np.flatnonzero(folds == fold) for fold in range(count)]
