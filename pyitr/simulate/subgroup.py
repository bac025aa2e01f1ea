"""Simulated trials from the comprehensive-search paper, and a look-alike of its diabetes trial.

Each has the columns `treatment` (0 or 1), `outcome`, and `effect`, the true mean outcome under
treatment less that under control, which no analysis may use.
"""

import numpy as np
import pandas as pd

from pyitr._data.arguments import whole_number
from pyitr._data.columns import Floats, Mask

# Invented medians, in the usual clinical units, and spreads of the logarithm.
_MARKERS = {
    "age": (56, 0.16),
    "alt": (30, 0.45),
    "ast": (24, 0.35),
    "bmi": (31, 0.17),
    "diastolic": (82, 0.11),
    "systolic": (136, 0.11),
    "cholesterol": (5.6, 0.2),
    "creatinine": (72, 0.2),
    "duration": (2.0, 0.9),
    "glucose": (11, 0.24),
    "insulin": (78, 0.6),
    "ggt": (36, 0.65),
    "hba1c": (8.4, 0.11),
    "hdl": (1.1, 0.24),
    "homa_b": (32, 0.6),
    "homa_ir": (5.0, 0.6),
    "homa_s": (55, 0.55),
    "ldl": (3.5, 0.27),
    "pulse": (75, 0.12),
    "triglycerides": (2.1, 0.55),
    "waist": (103, 0.12),
    "weight": (88, 0.19),
}
DIABETES_COVARIATES = tuple(_MARKERS)


def stability_trial(n: int = 200, *, intercept: float = 0.0, seed: int = 0) -> pd.DataFrame:
    """The simulated trial of Figure 4: no noise, and treatment is better where x1 <= 0.6.

    Parameters
    ----------
    n
        The number of patients.
    intercept
        Added to every outcome.
    seed
        Seeds the simulation.
    """
    generator, x = _uniform(n, 4, seed)
    base = intercept + np.sign(x[:, 1] - 0.5)
    return _trial(x, generator.random(len(x)) < 0.5, base, x[:, 0] <= 0.6, 1.0)


def randomized_trial(
    n: int = 500, *, depth: int = 2, theta: float = 0.5, seed: int = 0
) -> pd.DataFrame:
    """The simulated trial of Figure 5: an effect of theta in a box and of -theta outside it.

    Parameters
    ----------
    n
        The number of patients.
    depth
        The box: 1 for x1 <= 0.6; 2 for x1 <= 0.7 and x3 > 0.3; 3 for x1 <= 0.8, x2 > 0.2 and
        x3 > 0.2.
    theta
        The size of the effect, in standard deviations of the noise.
    seed
        Seeds the simulation.
    """
    generator, x = _uniform(n, 4, seed)
    box = (
        x[:, 0] <= 0.6,
        (x[:, 0] <= 0.7) & (x[:, 2] > 0.3),
        (x[:, 0] <= 0.8) & (x[:, 1] > 0.2) & (x[:, 2] > 0.2),
    )[whole_number("depth", depth, 1, 3) - 1]
    base = np.sign(x[:, 1] - 0.5) + generator.normal(size=len(x))
    return _trial(x, generator.random(len(x)) < 0.5, base, box, theta)


def observational_study(
    n: int = 500, *, confounder: int = 1, theta: float = 0.5, seed: int = 0
) -> pd.DataFrame:
    """The simulated study of Table 1: treatment is better where x1 > 0.5, and is not randomised.

    Parameters
    ----------
    n
        The number of patients.
    confounder
        The covariate that drives treatment: 1 (predictive), 2 (prognostic) or 3 (neither).
    theta
        The size of the effect, in standard deviations of the noise.
    seed
        Seeds the simulation.
    """
    generator, x = _uniform(n, 5, seed)
    logit = 6.5 * (x[:, whole_number("confounder", confounder, 1, 3) - 1] - 0.5)
    treated = generator.random(len(x)) < 1 / (1 + np.exp(-logit))
    return _trial(x, treated, 1 + 2 * x[:, 1] + generator.normal(size=len(x)), x[:, 0] > 0.5, theta)


def importance_trial(n: int = 500, *, seed: int = 0) -> pd.DataFrame:
    """The simulated trial of Figure 6: of ten covariates, x4 and x6 define the subgroup.

    Parameters
    ----------
    n
        The number of patients.
    seed
        Seeds the simulation.
    """
    generator, x = _uniform(n, 10, seed)
    base = np.sign(x[:, 1] - 0.5) + generator.normal(size=len(x))
    box = (x[:, 3] <= 0.7) & (x[:, 5] <= 0.7)
    return _trial(x, generator.random(len(x)) < 0.5, base, box, 0.5)


def diabetes_trial(n: int = 1184, *, seed: int = 0) -> pd.DataFrame:
    """A simulated look-alike of the paper's private trial. The outcome is change in HbA1c.

    Only the published rule and the four means of its Table 2 are the paper's. Treatment 1 stands
    for pioglitazone and 0 for gliclazide, and lower is better.

    Parameters
    ----------
    n
        The number of patients.
    seed
        Seeds the simulation.
    """
    generator = np.random.default_rng(seed)
    z = {name: generator.normal(size=whole_number("n", n, 1)) for name in DIABETES_COVARIATES}
    related = {"weight": ("bmi", 0.8), "waist": ("bmi", 0.8), "ast": ("alt", 0.7)}
    related |= {"systolic": ("diastolic", 0.6), "ldl": ("cholesterol", 0.8)}
    related |= {"glucose": ("hba1c", 0.6), "homa_ir": ("insulin", 0.7)}
    related |= {"homa_b": ("insulin", 0.6), "homa_s": ("insulin", -0.7)}
    for name, (other, correlation) in related.items():
        z[name] = correlation * z[other] + np.sqrt(1 - correlation**2) * z[name]
    table = pd.DataFrame(
        {name: mid * np.exp(sd * z[name]) for name, (mid, sd) in _MARKERS.items()}
    ).round(1)
    inside = ((table["insulin"] >= 61.12) & (table["hba1c"] >= 8.1)).to_numpy()
    control = np.where(inside, -1.394, -1.19)
    effect = np.where(inside, -1.864, -0.932) - control
    treated = generator.permutation(len(table)) % 2
    outcome = control + treated * effect + generator.normal(size=len(table))
    return table.assign(treatment=treated, outcome=outcome, effect=effect)


def _uniform(n: int, covariates: int, seed: int) -> tuple[np.random.Generator, Floats]:
    generator = np.random.default_rng(seed)
    return generator, generator.random((whole_number("n", n, 1), covariates))


def _trial(x: Floats, treated: Mask, base: Floats, box: Mask, theta: float) -> pd.DataFrame:
    columns: dict[str, np.ndarray] = {f"x{at + 1}": x[:, at] for at in range(x.shape[1])}
    columns["treatment"] = treated.astype(np.int64)
    columns["outcome"] = base + theta * (treated == box)
    columns["effect"] = np.where(box, theta, -theta)
    return pd.DataFrame(columns)
