"""How much the split depends on who happened to be in the trial (Hennig, 2007: subsetting)."""

import numpy as np
import pandas as pd

from pyitr._run import Work
from pyitr._stats.resampling import Units, random_stream
from pyitr.beneficiaries._clustering import Split, split_good
from pyitr.beneficiaries._cohort import Cohort
from pyitr.beneficiaries._selection import Selection, members_of, score_subsets

FOLDS = 10
"""Each refit drops one: a tenth of the good outcomes, and a tenth of the reference."""
RIVAL_SUBSETS = 100
"""With `select`, a refit chooses again among so many of the best. All would cost 100 searches."""
_MOST_REFITS = 30
"""Enough to tell a split that barely moves from one that does not hold, at little cost."""
_PATIENTS_IN_ALL_REFITS = 100_000
"""A large trial gets fewer refits, down to one for each fold, since its split varies less."""


def stability(
    cohort: Cohort,
    reference: str,
    split: Split,
    selection: Selection | None,
    resamples: int,
    seed: int,
    work: Work,
) -> pd.DataFrame | None:
    """For each refit, the share of all good outcomes whose label it `changed`."""
    clustered, good = cohort.clustered(reference), cohort.groups["G"]
    rows = np.flatnonzero(clustered)
    count = min(resamples, _MOST_REFITS, max(FOLDS, _PATIENTS_IN_ALL_REFITS // len(rows)))
    if count == 0 or min(good.sum(), len(rows) - good.sum()) < 2:
        return None
    units, stream = (
        Units(len(rows), strata=good[rows].astype(np.intp)),
        random_stream(seed, "refits"),
    )
    deals = [units.folds(FOLDS, stream) for _ in range(-(-count // FOLDS))]
    changed = []
    for at in range(count):
        kept, used = clustered.copy(), cohort.covariates
        kept[rows[deals[at // FOLDS] == at % FOLDS]] = False
        if selection is not None and selection.search.eligible:
            used = used.only(_choose_again(cohort, kept, selection, work.share(at, count)))
        like_gi = split_good(used, good, kept).medoids.place(used)[0]
        changed.append(np.mean(like_gi[good] != split.ineffective[good]))
        work.progress((at + 1) / count)
    return pd.DataFrame({"changed": changed}).rename_axis("refit")


def _choose_again(cohort: Cohort, kept: np.ndarray, selection: Selection, work: Work) -> list[int]:
    assert cohort.relapse is not None
    rivals = selection.best_first[:RIVAL_SUBSETS]
    if np.isnan(cohort.relapse[kept & cohort.groups["G"]]).all():
        return selection.chosen
    min_group = max(1, selection.search.min_group * (FOLDS - 1) // FOLDS)
    gaps = score_subsets(cohort, kept, rivals, min_group, Work(work.threads, work.progress)).gaps
    return members_of(rivals[np.nan_to_num(gaps, nan=-2).argmax()])
