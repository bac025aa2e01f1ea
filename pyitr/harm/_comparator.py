"""The usual alternative: a significance test within each subgroup, on its raw data."""

import numpy as np
from scipy import stats

from pyitr._data.columns import Floats, Mask
from pyitr.harm._scales import Scale
from pyitr.harm._trial import Trial

LEVEL = 0.1


def name_of_test(scale: Scale) -> str:
    if scale.single_arm:
        return f"the {'t' if scale.of_means else 'exact binomial'} test against the threshold"
    if scale.of_means:
        return "Welch's t test"
    names = {"binomial": "Fisher's exact", "poisson": "the exact Poisson", "cox": "the log-rank"}
    return f"{names[scale.family]} test"


def compare(scale: Scale, trial: Trial, sides: list[Mask], dispersion: float) -> tuple[float, bool]:
    """The two-sided p-value, and whether the difference is towards harm.

    `sides` marks the group's treated rows, then its control rows if there are any.
    """
    if not all(rows.any() for rows in sides):
        return 1.0, False
    if scale.of_means:
        p, excess = _means(scale, trial, sides)
    elif scale.family == "cox":
        p, excess = _log_rank(trial, sides)
    else:
        events = np.array([trial.count[rows] @ trial.y[rows] for rows in sides])
        sizes = np.array([trial.count[rows] @ trial.exposure[rows] for rows in sides])
        p, excess = _counts(scale, events, sizes, dispersion)
    return float(p), bool(scale.sign * excess > 0)


def _counts(scale: Scale, events: Floats, sizes: Floats, dispersion: float) -> tuple[float, float]:
    if scale.single_arm:
        trials, chance = sizes[0], scale.threshold
    else:
        trials, chance = events.sum(), sizes[0] / sizes.sum()
    excess = events[0] - trials * chance
    if trials == 0:
        return 1.0, excess
    if scale.family == "binomial" and not scale.single_arm:
        return stats.fisher_exact(np.array([events, sizes - events], dtype=int)).pvalue, excess
    if dispersion > 1:
        return _normal(excess, dispersion * trials * chance * (1 - chance))
    return stats.binomtest(int(events[0]), int(trials), chance).pvalue, excess


def _means(scale: Scale, trial: Trial, sides: list[Mask]) -> tuple[float, float]:
    samples = [np.repeat(trial.y[rows], trial.count[rows].astype(np.intp)) for rows in sides]
    sizes = np.array([len(sample) for sample in samples])
    if sizes.min() < 2 or not any(np.ptp(sample) for sample in samples):
        return 1.0, 0.0
    reference = scale.sign * scale.threshold if scale.single_arm else samples[1].mean()
    excess = samples[0].mean() - reference
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    freedom = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()
    return 2 * stats.t.sf(abs(excess) / np.sqrt(variances.sum()), freedom), excess


def _log_rank(trial: Trial, sides: list[Mask]) -> tuple[float, float]:
    rows = sides[0] | sides[1]
    moment = np.unique(-trial.exposure[rows], return_inverse=True)[1]
    count, events, treated = trial.count[rows], (trial.count * trial.y)[rows], sides[0][rows]
    at_risk, failing = np.cumsum(np.bincount(moment, count)), np.bincount(moment, events)
    share = np.cumsum(np.bincount(moment, count * treated)) / at_risk
    variance = failing * share * (1 - share) * (at_risk - failing) / np.maximum(at_risk - 1, 1)
    return _normal(events[treated].sum() - failing @ share, variance.sum())


def _normal(excess: float, variance: float) -> tuple[float, float]:
    return (stats.chi2.sf(excess**2 / variance, 1) if variance > 0 else 1.0), excess
