"""Trials in which the arms cannot be compared. Every method refuses them in the same words."""

import numpy as np

from pyitr._data.arguments import listing
from pyitr._data.arms import Arms
from pyitr._data.columns import Floats, Mask
from pyitr._data.design import Design
from pyitr._data.matrix import ModelMatrix
from pyitr._data.patients import Patients
from pyitr._errors import InputError
from pyitr._stats.regression.model import centre_within, independent_columns
from pyitr._stats.scales import Sample


def require_patients(arms: Arms, fewest: int, who: str) -> None:
    thin = [label for label, n in zip(arms.labels, arms.counts(), strict=True) if n < fewest]
    if thin:
        has = "no patients" if fewest == 1 else f"fewer than {fewest} patients"
        raise InputError(
            f"Arm {listing(thin)} of {arms.name!r} has {has} {who}. Remove or merge an arm that "
            "few or only certain patients had, and leave out any covariate that records the "
            "treatment."
        )


def require_whole_strata(patients: Patients, whole: Mask) -> None:
    """For a method that uses only these patients, whose strata have every arm."""
    if not whole.all() and patients.arms.take(whole & patients.outcome.seen).counts().min() < 2:
        raise _no_comparison_in_strata(patients.design, patients.arms)


def refuse_recorded_arms(patients: Patients, role: str = "adjust") -> None:
    """No effect can be estimated if the strata, or the columns adjusted for, determine an arm."""
    design, arms = patients.design, patients.arms
    if len(arms.labels) < 2 or (design.strata is None and not patients.adjust.specs):
        return

    def determine_an_arm(terms: Floats) -> bool:
        columns = np.column_stack(
            [terms / np.maximum(terms.std(axis=0), 1e-300), arms.indicators()[:, 1:]]
        )
        columns = centre_within(columns, np.ones(patients.n), design.strata)
        free = independent_columns(columns.T @ columns)
        return len(free[free >= terms.shape[1]]) < len(arms.labels) - 1

    adjust = Sample.of(patients).adjust
    if not determine_an_arm(adjust):
        return
    if determine_an_arm(adjust[:, :0]):
        raise _no_comparison_in_strata(design, arms)
    alone = (patients.adjust.only([at]) for at in range(len(patients.adjust.specs)))
    culprits = [it.names[0] for it in alone if determine_an_arm(ModelMatrix.learn(it).matrix(it))]
    named = listing(culprits or patients.adjust.names)
    raise InputError(
        f"{role}: a patient's arm of {arms.name!r} follows from {named}, so no effect is left to "
        "estimate. Leave out any column that records the treatment, such as the dose."
    )


def _no_comparison_in_strata(design: Design, arms: Arms) -> InputError:
    return InputError(
        f"Hardly any stratum of {listing(design.strata_names)} has every arm of {arms.name!r}, so "
        "the arms cannot be compared within strata. Use fewer strata. If whole sites were "
        "allocated, name the site in cluster= alone."
    )
