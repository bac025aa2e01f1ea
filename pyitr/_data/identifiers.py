"""The usual names of patient and site columns, and the check that rows are patients."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache

import pandas as pd

from pyitr._data.arguments import listing
from pyitr._errors import InputError

_PATIENT = re.compile(
    r"u?subjid|p?id|pidnum|seqn|mrn|(patient|subject|subj|participant)(id|no|nr|num|number)?"
    r"|(pat|pt|person|record)(id|no|nr|num|number)"
)
_SITE = re.compile(
    r"(site|cent(er|re)|hospital|clinic|study|trial|country|region|cohort)"
    r"(id|no|nr|num|number|code|gr\d)?"
)
# As mice, SAS, SPSS and Stata name the number of the imputation.
_IMPUTATION = frozenset({".imp", "_Imputation_", "_IMPUTATION_", "Imputation_", "_mi_m", "_mj"})
# ADaM's parameter, visit and flags, such as TRTEMFL.
_ADAM = re.compile(r"param(cd)?|avisit|\w{1,6}fl")
_FEWEST_PATIENTS = 10  # a column "patient" with fewer values is a category, such as "inpatient"


@lru_cache(maxsize=4096)
def bare_name(name: Hashable) -> str:
    """What "Patient ID", "patient_id" and "patient.id" have in common."""
    return re.sub(r"[\W_]", "", str(name).casefold())


@lru_cache(maxsize=4096)
def names_patient(name: Hashable) -> bool:
    return _PATIENT.fullmatch(bare_name(name)) is not None


def names_site(name: Hashable) -> bool:
    """Whether numbers in a column of this name are codes for sites, studies or regions."""
    return _SITE.fullmatch(bare_name(name)) is not None


def is_read_unasked(name: Hashable) -> bool:
    """Whether an analysis looks at a column of this name even if no argument names it.

    From R, only these and the columns that the call names are read.
    """
    is_adam = _ADAM.fullmatch(bare_name(name)) is not None
    return is_adam or names_patient(name) or names_site(name) or name in _IMPUTATION


def filled(identifiers: pd.Series) -> pd.Series:
    """Without those that are missing or blank."""
    known = identifiers.dropna()
    return known if known.dtype.kind in "fiub" else known[known != ""]


def refuse_imputations(data: pd.DataFrame) -> None:
    for name in _IMPUTATION.intersection(data.columns.tolist()):
        if (stacked := data[name].nunique()) > 1:
            raise InputError(
                f"Column {name!r} marks {stacked} stacked imputations, so each patient would count "
                f"{stacked} times. Pass the data from before imputation: a missing covariate "
                "costs no patient."
            )


def refuse_repeats(data: pd.DataFrame, cluster: Hashable, strata: Sequence[Hashable]) -> None:
    """For a table with no `id=`: refuses it if a column with an identifier's name repeats."""
    names = [name for name in data.columns.tolist() if names_patient(name)]
    in_index = [name for name in data.index.names if names_patient(name) and name not in names]
    if in_index:
        data = data.reset_index(in_index)
    # CDISC's USUBJID is unique across studies and sites, so it settles the matter alone.
    universal = [name for name in names + in_index if bare_name(name) == "usubjid"]
    for name in universal or names + in_index:
        if name == cluster or name in strata or isinstance(data[name], pd.DataFrame):
            continue
        patients = filled(data[name].reset_index(drop=True))
        if patients.is_unique or (patients.nunique() < _FEWEST_PATIENTS and not universal):
            continue
        table = data.iloc[patients.index]
        if cluster in table.columns and table[cluster].nunique() == patients.nunique():
            continue  # the clusters are these patients, under another name
        sites = [it for it in table.columns if names_site(it) or it == cluster or it in strata]
        if universal or table.duplicated([name, *sites]).any():
            raise InputError(
                f"{repeats_in_words(table, name)} If the rows do belong together, such as two "
                f"eyes, set cluster={name!r}. If the column does not name the patient, name the "
                "one that does in id=, or leave it out of the table."
            )


def repeats_in_words(data: pd.DataFrame, name: Hashable) -> str:
    patients = filled(data[name])
    repeated = patients[patients.duplicated()].unique().tolist()
    example = "one parameter and one visit"
    for stacked in ("PARAMCD", "AVISIT"):
        if stacked in data.columns and len(values := filled(data[stacked]).unique()) > 1:
            example = f"those with one {stacked}: it has {listing(values.tolist(), 4)}"
            break
    return (
        f"Column {name!r} repeats {len(repeated):,} patient(s): {listing(repeated, 3)}. "
        f"Keep one row per patient, such as {example}."
    )
