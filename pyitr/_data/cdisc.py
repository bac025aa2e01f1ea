"""What CDISC defines for its own variables (SDTMIG 3.2, ADaMIG 1.3), in any letter case.

These are the only names that can change a number. `as_is=` turns them off for a column.
"""

import re
from collections.abc import Hashable
from functools import lru_cache

import numpy as np
import pandas as pd

from pyitr._data.columns import Integers, Label, fold

TREATMENTS = {f"TRT{end}": f"TRT01{end}" for end in ("P", "A", "PN", "AN")}
"""A row's treatment, and ADSL's in the first period."""

_FLAG = re.compile(r"\w+FL")
_NUMERIC_FLAG = re.compile(r"[A-Z\d]{3,6}(?<!I)FN")  # IFN is interferon
_ARM = re.compile(r"(ACT)?ARM(CD)?|TRT(\d\d|SEQ)?[PA]")
NO_ARM = {
    *("scrnfail", "notassgn", "nottrt", "unplan"),
    *("screen failure", "not assigned", "not treated", "unplanned treatment"),
}
_CODES = re.compile(r"STUDYID|SITEID|INVID|SITEGR\d+N?|REGION\d+N")
_OF_PARAMETER = re.compile(r"PARAM(CD|N)?|PARCAT\dN?|ATPTN?|BASETYPE")
_OF_VISIT = re.compile(r"AVISITN?|VISIT(NUM)?|ANL\d\dFL|DTYPE|ONTRTFL|ADY|APERIOD|APHASEN?")
_VALUE = re.compile(r"AVALC?|P?CHG|CNSR|(AVAL|P?CHG)(CAT\d|CA\dN)|M?CRIT\d(F[LN]|M[LN])?")
_BASELINE = re.compile(r"BASEC?|BASE(CAT\d|CA\dN)")
_OCCURRENCE = re.compile(r"(AE|CE|CM|MH)(DECOD|TERM|TRT)")
_ORDER_OR_UNIT = re.compile(r"\w{2,7}N|AVALU")


def variable(data: pd.DataFrame, *names: str) -> Hashable | None:
    """The first of these that the table has, as the table spells it."""
    spelled = {str(it).upper(): it for it in reversed(data.columns.tolist())}
    return next((spelled[name] for name in names if name in spelled), None)


@lru_cache(maxsize=4096)
def flag_answers(name: Hashable) -> tuple[Label, Label] | None:
    """No and yes, if this is a flag's name. Where no is not written, a blank stands for it."""
    return ("N", "Y") if _is(_FLAG, name) else (0, 1) if _is(_NUMERIC_FLAG, name) else None


def is_no_arm(name: Hashable, level: Label) -> bool:
    """Anyone may call a column "arm", so that one is CDISC's only in capitals."""
    is_theirs = name == "ARM" or (str(name).upper() != "ARM" and _is(_ARM, name))
    return is_theirs and fold(level) in NO_ARM


@lru_cache(maxsize=4096)
def holds_codes(name: Hashable) -> bool:
    """Whether digits in this variable name a study, a site or a region."""
    return _is(_CODES, name)


def selects_parameter(name: Hashable) -> bool:
    return _is(_OF_PARAMETER, name)


def selects_record(name: Hashable) -> bool:
    """Whether a condition on it picks among a patient's rows, and not among patients."""
    return _is(_OF_PARAMETER, name) or _is(_OF_VISIT, name)


def is_analysis_value(name: Hashable) -> bool:
    return _is(_VALUE, name)


def is_baseline_value(name: Hashable) -> bool:
    return _is(_BASELINE, name)


def names_occurrence(name: Hashable) -> bool:
    return _is(_OCCURRENCE, name)


def describes_others(name: Hashable) -> bool:
    """Whether it may name another variable, or give that one's unit or order of levels."""
    return selects_record(name) or _is(_ORDER_OR_UNIT, name)


def companion_order(data: pd.DataFrame, name: Hashable, codes: Integers) -> Integers | None:
    """The levels' positions by their numbers, if a variable such as AGEGR1N has one for each."""
    upper = str(name).upper()
    # A name has at most eight characters: BMIBLGR1 has BMIBLG1N, and AVALCAT1 has AVALCA1N.
    short = re.sub(r"(?:(G)R|(CA)T)(\d+)$", r"\1\2\3", upper)
    spellings = (f"{upper}N", f"{short}N", f"{upper}N".lower(), f"{short}N".lower())
    other = next((data[it] for it in spellings if it in data.columns), None)
    if not isinstance(other, pd.Series) or other.dtype.kind not in "fiu":
        return None
    known = codes >= 0
    numbers = other.to_numpy(float, na_value=np.nan)[known]
    of_level = np.full(codes.max(initial=-1) + 1, np.nan)
    of_level[codes[known]] = numbers
    is_paired = np.array_equal(of_level[codes[known]], numbers) and pd.Index(of_level).is_unique
    return np.argsort(of_level) if is_paired else None


def _is(pattern: re.Pattern[str], name: Hashable) -> bool:
    return pattern.fullmatch(str(name).upper()) is not None
