"""The appendix's choice among all subsets of covariates, and what that choice finds by chance."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._errors import InputError
from pyitr._native import _medoids
from pyitr._run import Work
from pyitr._stats.resampling import Units, batch_size, monte_carlo_p, random_stream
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
        return monte_carlo_p(as_large, shuffles) if shuffles else np.nan


class Gaps(NamedTuple):
    """By subset, among the good outcomes whose relapse is known; `by_chance` is by shuffle."""

    in_gi: Subsets
    relapses_in_gi: Subsets
    gaps: Floats
    by_chance: Floats


@dataclass(frozen=True)
class Selection:
    chosen: list[int]
    """The positions of the best subset's covariates, or of all if no subset is eligible."""
    best_first: Subsets
    table: pd.DataFrame
    search: Search


def score_subsets(
    cohort: Cohort,
    clustered: Mask,
    subsets: Subsets,
    min_group: int,
    work: Work,
    shuffles: int = 0,
    seed: int = 0,
) -> Gaps:
    """Splits the `clustered` patients on each subset. A gap is NaN if a group is too small."""
    assert cohort.relapse is not None
    members, good = cohort.covariates.take(clustered), cohort.groups["G"][clustered]
    scale, relapse = GowerScale.learn(members), cohort.relapse[clustered]
    values = scale.apply(members.columns)
    followed = np.flatnonzero(good & ~np.isnan(relapse)).astype(np.uint32)
    bits = shuffled_bits(relapse[followed] == 1, shuffles, seed)

    def score_part(part: Subsets, work: Work) -> tuple[Subsets, Subsets, Floats, Floats]:
        return _medoids.score_subsets(
            values=values,
            nominal=scale.nominal,
            good=good,
            subsets=part,
            followed=followed,
            relapses=bits,
            min_group=min_group,
            threads=work.threads,
            progress=work.progress,
        )

    count = 1 if work.workers == 1 else min(len(subsets), _PARTS_PER_WORKER * work.workers)
    parts = work.spread([partial(score_part, part) for part in np.array_split(subsets, count)])
    in_gi, relapses, gaps, chance = zip(*parts, strict=True)
    return Gaps(np.hstack(in_gi), np.hstack(relapses), np.hstack(gaps), np.max(chance, axis=0))


def select_covariates(
    cohort: Cohort, reference: str, min_group: int | None, resamples: int, seed: int, work: Work
) -> Selection:
    """The p-value compares the best gap with each shuffle's best (Westfall and Young, 1993)."""
    assert cohort.relapse is not None
    covariates, width = cohort.covariates, len(cohort.covariates.specs)
    relapsed = cohort.relapse[cohort.groups["G"] & ~np.isnan(cohort.relapse)] == 1
    clustered = cohort.clustered(reference)
    _check_size(width, int(clustered.sum()), len(relapsed), resamples)
    smallest = default_min_group(len(relapsed)) if min_group is None else min_group

    subsets = np.arange(1, 1 << width, dtype=np.uint32)
    subsets = subsets[subsets & (subsets - 1) != 0]
    in_gi, relapses, gaps, chance = score_subsets(
        cohort, clustered, subsets, smallest, work.stage(0, 0.98), resamples, seed
    )
    ranked = np.nan_to_num(gaps, nan=-2)
    tied = np.flatnonzero(gaps == ranked.max())
    second_gaps = np.full(len(subsets), np.nan)
    second = cohort.second_reference(reference)
    if second is not None and len(tied):
        second_gaps[tied] = score_subsets(
            cohort, cohort.clustered(second), subsets[tied], smallest, work.stage(0.98, 1)
        ).gaps

    listed = min(LISTED_SUBSETS, len(subsets))
    best = np.flatnonzero(ranked >= np.partition(ranked, -listed)[-listed])
    sizes, precedence = _sizes_and_precedence(
        subsets[best], np.argsort([it.rank for it in covariates.specs])
    )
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
    chosen = members_of(subsets[best[0]]) if eligible else list(range(width))
    return Selection(chosen, subsets[best], table, search)


def members_of(subset: int) -> list[int]:
    return [at for at in range(MAX_COVARIATES) if subset >> at & 1]


def default_min_group(followed: int) -> int:
    """A tenth of the patients: with no floor, a group of one or two wins on noise."""
    return max(5, -(-followed // 10))


def shuffled_bits(relapsed: Mask, shuffles: int, seed: int) -> NDArray[np.uint64]:
    """Bit sets: who relapsed, and then the same number of relapses among patients at random."""
    stream, n = random_stream(seed, "shuffles of relapse"), len(relapsed)
    packed = np.zeros((shuffles + 1, 8 * -(-n // 64)), dtype=np.uint8)
    pack = partial(np.packbits, axis=-1, bitorder="little")
    packed[0, : -(-n // 8)] = pack(relapsed)
    units, block = Units(n), batch_size(max(n, 1))
    for start in range(1, shuffles + 1, block):
        rows = units.shuffle(relapsed, min(block, shuffles + 1 - start), stream)
        packed[start : start + block, : -(-n // 8)] = pack(rows)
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
    subsets: Subsets, by_rank: Integers
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Precedence is higher for the subset that has the covariate of earlier rank."""
    sizes, precedence = np.zeros((2, len(subsets)), dtype=np.int64)
    for covariate in by_rank.tolist():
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
