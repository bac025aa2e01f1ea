"""How one comparison's patients are dealt to the arms again."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Integers
from pyitr.harm._numerics import divide
from pyitr.harm._screen.pair import Pair


@dataclass(frozen=True)
class Shuffle:
    """Units (patients or whole clusters) are numbered stratum by stratum."""

    unit: Integers
    """By patient."""
    stratum: Integers
    """By unit."""
    treated: Floats
    """By unit: 1 or 0, as observed."""
    sizes: Integers
    """By stratum: its units."""
    share: Floats
    """By stratum: the share of events that a harmless drug's arm would expect."""
    dealt: Integers
    """By stratum: the units that a permutation deals to the drug."""
    by_time: bool
    """Whether `share` is of the time at risk, and not of the units."""

    @classmethod
    def of(cls, pair: Pair) -> "Shuffle":
        """Clusters that hold both arms were not what was randomised, and serve as strata.

        An arm that is followed for longer has more events by chance. A permutation then deals it
        the share of patients that it has of the time, so that a rare term's count keeps its null
        distribution, which is binomial in that share (Breslow and Day, 1987, section 3.4).
        """
        unit, strata, clusters = np.arange(pair.n), pair.strata, pair.design.clusters
        if clusters is not None:
            treated_share = np.bincount(clusters, pair.treated) / np.bincount(clusters)
            if np.isin(treated_share, (0, 1)).all():
                unit = clusters
            else:
                strata = np.unique(strata * pair.n + clusters, return_inverse=True)[1]
        first = np.unique(unit, return_index=True)[1]
        order = np.argsort(strata[first], kind="stable")
        unit, first = np.argsort(order)[unit], first[order]
        stratum = np.unique(strata[first], return_inverse=True)[1]
        treated, sizes = pair.treated[first].astype(np.float64), np.bincount(stratum)
        dealt = np.bincount(stratum, treated)
        share = dealt / sizes
        by_time = pair.exposure is not None and len(first) == pair.n
        if by_time:
            time = pair.at_risk[first]
            share = divide(np.bincount(stratum, time * treated), np.bincount(stratum, time))
            both = (dealt > 0) & (dealt < sizes)
            dealt[both] = np.clip(np.rint(share * sizes)[both], 1, sizes[both] - 1)
        return cls(unit, stratum, treated, sizes, share, dealt.astype(np.intp), by_time)
