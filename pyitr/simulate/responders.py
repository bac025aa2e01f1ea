"""A simulated look-alike of the small-cell lung cancer trials behind `segment_responders`."""

import numpy as np
import pandas as pd

from pyitr._data.arguments import number, whole_number

_SCAN_WEEKS = np.arange(6, 49, 6)
_EARLY_VISITS = 4
_MISSED_SHARE = 0.05
_LESION_SHARES = (0.6, 0.4)


def lung_trials(
    n: int = 120,
    *,
    trials: int = 3,
    hazard_ratio: float = 0.5,
    shrinkage: float = 0.3,
    seed: int = 0,
) -> pd.DataFrame:
    """Simulated lung cancer trials, with a row per patient.

    Scans are due every six weeks. `baseline` and `size_1` to `size_4` are in mm, `response` is
    the best overall response (CR, PR, SD or PD), and `weeks` and `died` are overall survival.
    Age and smoking bear on both response and survival. Patients who die early have fewer scans
    and less chance to respond, so only a landmark of 24 weeks or later gives a fair comparison.

    Parameters
    ----------
    n : int, default 120
        Patients in each trial.
    trials : int, default 3
        The number of trials, which column `trial` numbers from 1.
    hazard_ratio : float, default 0.5
        Of death, for patients whose tumour is set to respond. At 1, response has no effect.
    shrinkage : float, default 0.3
        The typical fall in log size. At 0.3 about two patients in five respond.
    seed : int, default 0
        Fixes the data.

    Examples
    --------
    >>> len(pyitr.simulate.lung_trials(100, trials=2))
    200
    """
    total = whole_number("n", n, 1) * whole_number("trials", trials, 1)
    number("hazard_ratio", hazard_ratio, 0.01, 100)
    number("shrinkage", shrinkage, -2, 2)
    rng = np.random.default_rng(whole_number("seed", seed))
    trial = np.repeat(np.arange(int(trials)), int(n))
    age = rng.normal(64, 8, total).round()
    smoking = rng.choice(["current", "former", "never"], total, p=[0.5, 0.4, 0.1])
    frailty = (age - 64) / 8 * 0.2 + 0.3 * (smoking == "current") - 0.15

    depth = shrinkage - 0.3 * frailty + rng.normal(0, 0.05, int(trials))[trial]
    depth += rng.normal(0, 0.35, total)
    pace = rng.lognormal(np.log(14), 0.7, total)
    path = -depth[:, None] * (1 - np.exp(-_SCAN_WEEKS / pace[:, None]))
    ratio = np.exp(path + rng.normal(0, 0.1, path.shape))
    rate = np.exp(frailty) * np.where(path[:, -1] < np.log(0.7), hazard_ratio, 1)
    death = 60 * (rng.exponential(size=total) / rate) ** (1 / 1.3)
    weeks = np.minimum(death, rng.uniform(40, 160, total)).round(1) + 0.1
    seen = (weeks[:, None] > _SCAN_WEEKS) & (rng.random(path.shape) > _MISSED_SHARE)
    best = np.where(seen, ratio, np.inf).min(axis=1)

    baseline = rng.lognormal(np.log(90), 0.45, total).round()
    sizes = np.where(seen, baseline[:, None] * ratio, np.nan).round()
    return pd.DataFrame(
        {
            "patient": np.arange(1, total + 1),
            "trial": trial + 1,
            "age": age,
            "sex": rng.choice(["female", "male"], total, p=[0.35, 0.65]),
            "weight": rng.normal(76, 14, total).round(),
            "race": rng.choice(["white", "other"], total, p=[0.85, 0.15]),
            "smoking": smoking,
            "baseline": baseline,
            **{f"size_{visit + 1}": sizes[:, visit] for visit in range(_EARLY_VISITS)},
            "response": np.array(["CR", "PR", "SD", "PD"])[np.digitize(best, [0.45, 0.7, 1.05])],
            "weeks": weeks,
            "died": (death < weeks).astype(np.int64),
        }
    )


def lung_scans(n: int = 120, *, trials: int = 3, seed: int = 0) -> pd.DataFrame:
    """The early scans of the simulated `lung_trials`, with a row per lesion and scan.

    The columns are `patient`, `week` (up to a week early), `lesion` and `diameter`.

    Parameters
    ----------
    n : int, default 120
        Patients in each trial.
    trials : int, default 3
        The number of trials.
    seed : int, default 0
        The same seed gives the same patients as in `lung_trials`.

    Examples
    --------
    >>> list(pyitr.simulate.lung_scans(10))
    ['patient', 'week', 'lesion', 'diameter']
    """
    sizes = lung_trials(n, trials=trials, seed=seed).set_index("patient").filter(regex="base|size")
    sizes.columns = pd.Index([0, *_SCAN_WEEKS[:_EARLY_VISITS]])
    scans = sizes.melt(var_name="week", value_name="total", ignore_index=False).dropna()
    early = np.random.default_rng([int(seed), 1]).random(len(scans)).round(1)
    scans = scans.assign(week=scans["week"].astype(float) - early)
    lesions = [
        scans.assign(lesion=f"T{at}", diameter=(scans["total"] * share).round(1))
        for at, share in enumerate(_LESION_SHARES, start=1)
    ]
    table = pd.concat(lesions).drop(columns="total").reset_index()
    return table.sort_values(["patient", "week", "lesion"], ignore_index=True)
