"""Simulated trials: the scenarios of the four papers, and look-alikes of their private data."""

from pyitr.simulate.beneficiaries import SUBSTANCE_USE_COVARIATES, substance_use_trial
from pyitr.simulate.harm import contrast_media_trial, marker_counts, safety_database
from pyitr.simulate.responders import lung_scans, lung_trials
from pyitr.simulate.subgroup import (
    DIABETES_COVARIATES,
    diabetes_trial,
    importance_trial,
    observational_study,
    randomized_trial,
    stability_trial,
)

__all__ = [
    "DIABETES_COVARIATES",
    "SUBSTANCE_USE_COVARIATES",
    "contrast_media_trial",
    "diabetes_trial",
    "importance_trial",
    "lung_scans",
    "lung_trials",
    "marker_counts",
    "observational_study",
    "randomized_trial",
    "safety_database",
    "stability_trial",
    "substance_use_trial",
]
