"""Simulated trials for `find_beneficiaries`."""

import numpy as np
import pandas as pd

from pyitr._data.arguments import number, whole_number

SUBSTANCE_USE_COVARIATES = (
    *("female", "ethnicity", "age", "education", "drug", "company", "confidence", "days_worked"),
    *("medication", "days_troubled", "depression", "marital", "referred", "confined", "probation"),
)

# Shares, or means and SDs, of the paper's GE and GI. It gives none for the last four covariates.
_YES_OR_NO = {
    "female": (0.216, 0.344),
    "medication": (0.098, 0.375),
    "depression": (0.039, 0.281),
    "referred": (0.3, 0.3),
    "confined": (0.25, 0.25),
    "probation": (0.3, 0.3),
}
_NUMBERS = {
    "age": ((36.3, 11.0), (35.5, 10.3), (18, 70)),
    "education": ((12.4, 1.7), (13.3, 2.3), (6, 20)),
    "days_worked": ((11.6, 11.0), (9.3, 10.4), (0, 28)),
    "days_troubled": ((1.5, 4.5), (7.2, 10.3), (0, 28)),
}
_COUNTS = {
    "ethnicity": {
        "Caucasian": (8, 23),
        "African American": (33, 3),
        "Hispanic": (6, 3),
        "Other": (4, 3),
    },
    "drug": {
        "alcohol": (15, 14),
        "cocaine": (12, 5),
        "marijuana": (9, 2),
        "methamphetamine": (2, 2),
        "opioids": (3, 4),
        "other": (10, 5),
    },
    "company": {"alone": (8, 13), "family": (20, 12), "friends": (23, 7)},
    "confidence": {"will use": (1, 1), "might stop": (4, 5), "probably": (6, 14), "sure": (40, 12)},
    "marital": {
        "never married": (5, 5),
        "divorced": (2, 2),
        "married": (2, 2),
        "separated": (1, 1),
    },
}


def substance_use_trial(
    n_treated: int = 142,
    n_control: int = 147,
    *,
    gap: float = 0.35,
    control_gap: float = 0.0,
    seed: int = 0,
) -> pd.DataFrame:
    """A simulated look-alike of the paper's trial of motivational enhancement therapy.

    Patients are of two hidden types, with the covariates of the paper's GE and GI. `type` holds
    the truth, and is no covariate. `arm` is "MET" or "CAU" (the control), `abstinent` is the
    early outcome, and `relapse` is known for the abstinent.

    Parameters
    ----------
    n_treated, n_control : int
        The sizes of the arms.
    gap, control_gap : float
        In each arm, how much more often the "fragile" type relapses than the "lasting" type.
        With 0, relapse is pure noise. With the two equal, the treatment does nothing.
    seed : int
        Seeds the data.

    Examples
    --------
    >>> len(pyitr.simulate.substance_use_trial(100, 50))
    150
    """
    sizes = [whole_number("n_treated", n_treated, 1), whole_number("n_control", n_control)]
    gaps = [number("gap", gap, 0, 0.8), number("control_gap", control_gap, 0, 0.8)]
    rng = np.random.default_rng(whole_number("seed", seed))
    n = sum(sizes)
    fragile = (rng.random(n) < 0.55).astype(np.intp)
    columns: dict[str, np.ndarray | pd.Categorical] = {}
    for name, shares in _YES_OR_NO.items():
        columns[name] = (rng.random(n) < np.take(shares, fragile)).astype(np.int64)
    for name, (*moments, limits) in _NUMBERS.items():
        columns[name] = rng.normal(*np.array(moments)[fragile].T).clip(*limits).round()
    for name, counts in _COUNTS.items():
        cumulative = np.cumsum(list(counts.values()), axis=0)[:, fragile]
        codes = (rng.random(n) * cumulative[-1] >= cumulative).sum(axis=0)
        columns[name] = pd.Categorical.from_codes(codes, list(counts), ordered=name == "confidence")
    abstinent = rng.random(n) < np.where(fragile, 0.42, 0.8)
    relapse = rng.random(n) < 0.41 + np.repeat(gaps, sizes) * (fragile - 0.39)
    return pd.DataFrame(
        {
            "patient": np.arange(1, n + 1),
            "arm": np.repeat(["MET", "CAU"], sizes),
            **{name: columns[name] for name in SUBSTANCE_USE_COVARIATES},
            "abstinent": abstinent.astype(np.int64),
            "relapse": np.where(abstinent, relapse, np.nan),
            "type": np.where(fragile, "fragile", "lasting"),
        }
    )
