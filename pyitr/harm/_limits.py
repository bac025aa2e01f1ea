"""What neither harm function will take on, or give a verdict for."""

import numpy as np

from pyitr._data.patients import Patients
from pyitr._stats.scales.shortage import FEWEST_CLUSTERS_PER_ARM

MAX_RESAMPLES = 1_000_000


def design_obstacle(patients: Patients) -> str:
    """Why the design allows no verdict, as a clause. Empty if it allows one.

    Few events are no obstacle here, as they are for a benefit: the tests are made for them.
    """
    clusters, strata = patients.design.clusters, patients.design.strata
    arms = np.zeros(patients.n, np.intp) if patients._arms is None else patients.arms.codes
    if clusters is not None:
        fewest = min(len(np.unique(clusters[arms == arm])) for arm in np.unique(arms))
        if fewest < FEWEST_CLUSTERS_PER_ARM:
            return (
                f"there are too few clusters ({fewest} in an arm, where "
                f"{FEWEST_CLUSTERS_PER_ARM} are needed)"
            )
    if strata is not None and arms.any() and not set(strata[arms > 0]) & set(strata[arms == 0]):
        return "no stratum has both a control and another arm"
    return ""
