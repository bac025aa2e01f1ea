"""What neither harm function will take on, or give a verdict for."""

import numpy as np

from pyitr._data.patients import Patients

MAX_RESAMPLES = 1_000_000
LEAST_CLUSTERS = 10
LEAST_CLUSTERS_IN_AN_ARM = 4
"""With fewer, the variance between clusters is too rough (Hayes and Moulton, 2017, ch. 7)."""


def design_obstacle(patients: Patients) -> str:
    """Why the design allows no verdict, as a clause. Empty if it allows one."""
    clusters, strata = patients.design.clusters, patients.design.strata
    arms = np.zeros(patients.n, np.intp) if patients._arms is None else patients.arms.codes
    if clusters is not None:
        count = len(np.unique(clusters))
        fewest = min(len(np.unique(clusters[arms == arm])) for arm in np.unique(arms))
        if count < LEAST_CLUSTERS or fewest < LEAST_CLUSTERS_IN_AN_ARM:
            return (
                f"there are too few clusters ({count} in all and {fewest} in the smallest arm, "
                f"where {LEAST_CLUSTERS} and {LEAST_CLUSTERS_IN_AN_ARM} are needed)"
            )
    if strata is not None and arms.any() and not set(strata[arms > 0]) & set(strata[arms == 0]):
        return "no stratum has both a control and another arm"
    return ""
