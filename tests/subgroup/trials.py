"""Simulated trials and a short way to analyse them."""

from functools import cache

import pyitr
from pyitr.simulate import randomized_trial

COVARIATES = ["x1", "x2", "x3", "x4"]
ROLES = {"outcome": "outcome", "treatment": "treatment", "better": "higher"}


def clear_trial(n=600, seed=0):
    """Treatment is better by 1.5 where x1 <= 0.7 and x3 > 0.3, and worse by 1.5 elsewhere."""
    return randomized_trial(n, theta=1.5, seed=seed)


def find(data, **options):
    return pyitr.find_subgroup(
        data, **{**ROLES, "covariates": COVARIATES, "resamples": 0, **options}
    )


@cache
def gbsg2_result():
    """The README's data and analysis."""
    data = pyitr.read_trial("example:gbsg2")
    roles = {"outcome": "time", "event": "cens", "treatment": "horTh", "control": "no"}
    covariates = data.columns.drop(["time", "cens", "horTh"])
    return data, pyitr.find_subgroup(
        data, **roles, covariates=covariates, horizon=1825, better="higher"
    )
