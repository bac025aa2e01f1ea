"""The appendix's choice among all subsets of covariates, and what that choice finds by chance."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._data.columns import Floats, Mask
from pyitr._data.covariates import Covariates
from pyitr._errors import InputError
from pyitr._native import _medoids
from pyitr._run import Work
from pyitr.beneficiaries._clustering import GowerScale
from pyitr.beneficiaries._cohort import Cohort

MAX_COVARIATES = 22
MAX_PATIENTS = 100_000
MAX_SUBSETS_TIMES_PATIENTS = 5 * 10**9
MAX_SHUFFLES_TIMES_PATIENTS = 10**9
LISTED_SUBSETS = 50_000
_PARTS_PER_WORKER = 4

Subsets = NDArray[np.uint32]
"""Bit k of each is covariate k."""


@dataclass(frozen=True)
class Search:
    """What the summary says of the search."""

    tried: int
    eligible: int
    tied: int
    min_group: int
    best_gap: float
    chance_gaps: Floats
    """The largest gap of any subset, in each shuffle of relapse."""

    def p_value(self) -> float:
        shuffles, as_large = len(self.chance_gaps), int((self.chance_gaps >= self.best_gap).sum())
        return (1 + as_large) / (1 + shuffles) if shuffles else np.nan


def select_covariates(
    cohort: Cohort,
    reference: str,
    min_group: int | None,
    resamples: int,
    seed: int,
    work: Work,
) -> tuple[Covariates, pd.DataFrame, Search]:
    """The best subset, or all covariates if no subset is eligible; and the subsets, best first."""
    assert cohort.relapse is not None
    covariates, width = cohort.covariates, len(cohort.covariates.specs)
    followed = cohort.groups["G"] & ~np.isnan(cohort.relapse)
    relapsed = cohort.relapse[followed] == 1
    _check_size(width, int(cohort.clustered(reference).sum()), len(relapsed), resamples)
    smallest = default_min_group(len(relapsed)) if min_group is None else min_group

    def score(
        against: str, subsets: Subsets, shuffles: int, work: Work
    ) -> tuple[Subsets, Subsets, Floats, Floats]:
        clustered = cohort.clustered(against)
        members = covariates.take(clustered)
        scale = GowerScale.learn(members)
        patients = scale.apply(members.columns), scale.nominal, cohort.groups["G"][clustered]
        rows = np.flatnonzero(followed[clustered]).astype(np.uint32)
        bits = shuffled_bits(relapsed, shuffles, seed)

        def score_part(part: Subsets, work: Work) -> tuple[Subsets, Subsets, Floats, Floats]:
            return _medoids.score_subsets(
                *patients, part, rows, bits, smallest, work.threads, work.progress
            )

        count = 1 if work.workers == 1 else min(len(subsets), _PARTS_PER_WORKER * work.workers)
        parts = work.spread([partial(score_part, part) for part in np.array_split(subsets, count)])
        in_gi, relapses, gaps, chance = zip(*parts, strict=True)
        return np.hstack(in_gi), np.hstack(relapses), np.hstack(gaps), np.max(chance, axis=0)

    subsets = np.arange(1, 1 << width, dtype=np.uint32)
    subsets = subsets[subsets & (subsets - 1) != 0]
    in_gi, relapses, gaps, chance = score(reference, subsets, resamples, work.stage(0, 0.98))
    ranked = np.nan_to_num(gaps, nan=-2)
    tied = np.flatnonzero(gaps == ranked.max())
    second_gaps = np.full(len(subsets), np.nan)
    second = cohort.second_reference(reference)
    if second is not None and len(tied):
        second_gaps[tied] = score(second, subsets[tied], 0, work.stage(0.98, 1))[2]

    listed = min(LISTED_SUBSETS, len(subsets))
    best = np.flatnonzero(ranked >= np.partition(ranked, -listed)[-listed])
    sizes, precedence = _sizes_and_precedence(subsets[best], width)
    # NaN sorts last, which is where a subset with no gap belongs.
    order = np.lexsort((-precedence, -sizes, -second_gaps[best], -gaps[best]))[:listed]
    best = best[order]
    table = pd.DataFrame(
        {
            "covariates": _names(subsets[best], [str(name) for name in covariates.names]),
            "size": sizes[order],
            "gap": gaps[best],
            "second_gap": second_gaps[best],
            "n_GE": len(relapsed) - in_gi[best].astype(np.int64),
            "relapsed_GE": relapsed.sum() - relapses[best].astype(np.int64),
            "n_GI": in_gi[best].astype(np.int64),
            "relapsed_GI": relapses[best].astype(np.int64),
        }
    )
    eligible = int((~np.isnan(gaps)).sum())
    search = Search(
        len(subsets),
        eligible,
        len(tied),
        smallest,
        float(gaps[best[0]]),
        chance if eligible else chance[:0],
    )
    chosen = [k for k in range(width) if subsets[best[0]] >> k & 1 or not eligible]
    specs, columns = (covariates.specs[k] for k in chosen), (covariates.columns[k] for k in chosen)
    return Covariates(tuple(specs), tuple(columns), covariates.n), table, search


def default_min_group(followed: int) -> int:
    """A tenth of the patients: with no floor, a group of one or two wins on noise."""
    return max(5, -(-followed // 10))


def shuffled_bits(relapsed: Mask, shuffles: int, seed: int) -> NDArray[np.uint64]:
    """Bit sets: who relapsed, and then the same number of relapses among patients at random."""
    rng = np.random.default_rng(seed)
    n = len(relapsed)
    packed = np.zeros((shuffles + 1, 8 * -(-n // 64)), dtype=np.uint8)
    block = max(1, 2**20 // n)
    for start in range(0, shuffles + 1, block):
        rows = np.tile(relapsed, (min(block, shuffles + 1 - start), 1))
        to_shuffle = rows[start == 0 :]
        rng.permuted(to_shuffle, axis=1, out=to_shuffle)
        packed[start : start + block, : -(-n // 8)] = np.packbits(rows, axis=1, bitorder="little")
    return packed.view("<u8").astype(np.uint64, copy=False)


def _check_size(covariates: int, patients: int, followed: int, resamples: int) -> None:
    if covariates < 2:
        raise InputError("select=True chooses among covariates. Name at least two in covariates=.")
    if not followed:
        raise InputError(
            "select=True needs relapse among the good outcomes, and it is missing for all of them. "
            "Name another column in relapse=, or use select=False."
        )
    if patients > MAX_PATIENTS:
        raise InputError(
            f"select=True would cluster {patients:,} patients and the limit is {MAX_PATIENTS:,}. "
            "Select on a random sample, and check the chosen covariates on the rest."
        )
    if resamples * followed > MAX_SHUFFLES_TIMES_PATIENTS:
        raise InputError(
            f"resamples={resamples} is too many for {followed:,} patients with known relapse. "
            f"Use at most {MAX_SHUFFLES_TIMES_PATIENTS // followed:,}."
        )
    limit = min(MAX_COVARIATES, (MAX_SUBSETS_TIMES_PATIENTS // patients).bit_length() - 1)
    if covariates > limit:
        raise InputError(
            f"select=True tries every subset of the {covariates} covariates, and each one doubles "
            f"the work. With {patients:,} patients the limit is {limit} covariates. Name fewer, "
            "or use select=False."
        )


def _sizes_and_precedence(
    subsets: Subsets, width: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Precedence is higher for the subset that has the earlier covariate."""
    sizes, precedence = np.zeros((2, len(subsets)), dtype=np.int64)
    for covariate in range(width):
        present = subsets >> covariate & 1
        sizes += present
        precedence = 2 * precedence + present
    return sizes, precedence


def _names(subsets: Subsets, names: list[str]) -> list[str]:
    """Joins two halves that are looked up, which is much faster than a join for each subset."""
    half = len(names) // 2
    first, last = [""], [""]
    for texts, part in ((first, names[:half]), (last, names[half:])):
        for name in part:
            texts += [f"{text}, {name}" for text in texts]
    halves = zip((subsets % len(first)).tolist(), (subsets >> half).tolist(), strict=True)
    return [(first[low] + last[high])[2:] for low, high in halves]
