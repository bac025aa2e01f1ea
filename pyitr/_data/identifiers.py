"""The usual names of patient and site columns, and the check that rows are patients."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache

import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.cdisc import describes_others, variable
from pyitr._data.columns import check_table
from pyitr._data.declared import column, is_as_is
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
_FEWEST_PATIENTS = 10  # a column "patient" with fewer values is a category, such as "inpatient"


@lru_cache(maxsize=4096)
def bare_name(name: Hashable) -> str:
    """What "Patient ID", "patient_id" and "patient.id" have in common."""
    return re.sub(r"[\W_]", "", str(name).casefold())


@lru_cache(maxsize=4096)
def names_patient(name: Hashable) -> bool:
    return _PATIENT.fullmatch(bare_name(name)) is not None


def names_site(name: Hashable) -> bool:
    """Whether numbers in a column of this name may be codes for sites, studies or regions."""
    return _SITE.fullmatch(bare_name(name)) is not None


def is_read_unasked(name: Hashable) -> bool:
    """Whether an analysis looks at a column of this name even if no argument names it.

    From R, only these and the columns that the call names are read.
    """
    is_adam = describes_others(name) or str(name).upper() == "TRTEMFL"
    return is_adam or names_patient(name) or names_site(name) or name in _IMPUTATION


def filled(identifiers: pd.Series) -> pd.Series:
    """Without those that are missing or blank."""
    known = identifiers.dropna()
    return known if known.dtype.kind in "fiub" else known[known != ""]


def check_patients(
    data: pd.DataFrame,
    id: Hashable,
    clusters: Sequence[Hashable] = (),
    strata: Sequence[Hashable] = (),
) -> None:
    """Refuses an empty table, and repeated patients: by `id`, or else by a usual identifier."""
    check_table(data)
    if len(data) == 0:
        raise InputError("The data have no rows. Pass a table with a row per patient.")
    _refuse_imputations(data)
    if id is None:
        _refuse_repeats(data, clusters, strata)
    elif not filled(column(data, id, "id")).is_unique:
        raise InputError(_repeats_in_words(data, id))


def _refuse_imputations(data: pd.DataFrame) -> None:
    for name in _IMPUTATION.intersection(data.columns.tolist()):
        if (stacked := data[name].nunique()) > 1 and not is_as_is(data, name):
            raise InputError(
                f"Column {name!r} marks {stacked} stacked imputations, so each patient would count "
                f"{stacked} times. Pass the data from before imputation: a missing covariate "
                f"costs no patient. If each row is another patient, give as_is={name!r}."
            )


def _refuse_repeats(
    data: pd.DataFrame, clusters: Sequence[Hashable], strata: Sequence[Hashable]
) -> None:
    """For a table with no `id=`: refuses it if a column with an identifier's name repeats."""
    names = [name for name in data.columns.tolist() if names_patient(name)]
    in_index = [name for name in data.index.names if names_patient(name) and name not in names]
    if in_index:
        data = data.reset_index(in_index)
    # CDISC's USUBJID is unique across studies and sites, so it settles the matter alone.
    universal = [name for name in names + in_index if bare_name(name) == "usubjid"]
    for name in universal or names + in_index:
        if (
            name in (*clusters, *strata)
            or is_as_is(data, name)
            or isinstance(data[name], pd.DataFrame)
        ):
            continue
        patients = filled(data[name].reset_index(drop=True))
        if patients.is_unique or (patients.nunique() < _FEWEST_PATIENTS and not universal):
            continue
        table = data.iloc[patients.index]
        known = [it for it in clusters if it in table.columns]
        if known and len(table[known].dropna().drop_duplicates()) == patients.nunique():
            continue  # the clusters are these patients, under another name
        sites = [it for it in table.columns if names_site(it) or it in (*clusters, *strata)]
        if universal or table.duplicated([name, *sites]).any():
            raise InputError(
                f"{_repeats_in_words(table, name)} If the rows do belong together, such as two "
                f"eyes, set cluster={name!r}. If the column does not name the patient, name the "
                f"one that does in id=, or give as_is={name!r}."
            )


def _repeats_in_words(data: pd.DataFrame, name: Hashable) -> str:
    patients = filled(data[name])
    repeated = patients[patients.duplicated()].unique().tolist()
    example = "one parameter and one visit"
    for stacked in (variable(data, it) for it in ("PARAMCD", "AVISIT", "ATPT", "DTYPE", "ANL01FL")):
        found = [] if stacked is None else data[stacked].unique().tolist()
        if len(values := list(dict.fromkeys("" if pd.isna(it) else it for it in found))) > 1:
            example = f"those with one {stacked}: it has {listing(values, 4)}"
            break
    return (
        f"Column {name!r} repeats {len(repeated):,} patient(s): {listing(repeated, 3)}. "
        f"Keep one row per patient, such as {example}."
    )
