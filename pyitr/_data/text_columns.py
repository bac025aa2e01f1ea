"""Text that is really a date or a quantity, and would lose its order as a set of categories."""

import re
from collections.abc import Hashable, Sequence
from itertools import compress

import numpy as np

from pyitr._data.arguments import listing
from pyitr._data.columns import Label, parse_numbers
from pyitr._errors import InputError

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})|(19|20)\d\d-(0\d|1[012])"
    rf"|(\d\d?[- /]?)?{_MONTH}[- /]?(\d\d?,? )?(\d\d|\d{{4}}))([ t:]{_CLOCK}.*)?|{_CLOCK}",
    re.IGNORECASE,
)
# 37%, 70 kg, $12, <0.5, 1,234 and 3,5; but not a stage such as 2b, nor a range such as 10-19.
_QUANTITY = re.compile(r"[<>≤≥~$€£]?=? ?[-+\u2212]?\d[\d.,' ]*(%|[^\W\d]{2}\S*| [^\W\d]\S*)?")
# So few categories are searched in all their subsets, so that nothing is lost with their order.
_FEW_LEVELS = 8


def refuse_disguised_numbers(name: Hashable, levels: Sequence[Label], remedy: str = "") -> None:
    if len(levels) <= _FEW_LEVELS:
        return
    words = [str(level).strip() for level in compress(levels, np.isnan(parse_numbers(levels)))]
    for pattern, what, conversion in (
        (_DATE, "dates or times", "such as days since randomisation"),
        (_QUANTITY, "numbers written as text", "with a decimal point and no unit or sign"),
    ):
        alike = list(filter(pattern.fullmatch, words))
        if len(alike) > len(levels) / 2:
            raise InputError(
                f"Column {name!r} holds {what}, such as {listing(alike[:2])}. Turn it into plain "
                f"numbers, {conversion}{remedy}."
            )
