"""Matches new patients' values to those of the analysis, and refuses a column coded otherwise."""

import warnings
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from pyitr._data.arguments import listing
from pyitr._data.columns import Floats, Label, fold, parse_numbers, plain
from pyitr._data.identifiers import names_site
from pyitr._data.missing_codes import CODES
from pyitr._errors import InputError

_SEVERAL_PATIENTS = 10  # fewer may all have ECOG 2 after a trial in ECOG 0 and 1
_FEW_PATIENTS = 5  # fewer may all be a little older than anyone in the trial


def match_levels(found: Sequence[Label], levels: Sequence[Label]) -> list[int | None]:
    """The position in `levels` of each label, if it has one. 7, "7" and "007" are one code."""
    exact = {level: at for at, level in enumerate(levels)}
    positions = [exact.get(label) for label in found]
    if None not in positions:
        return positions
    by_text = {str(level): at for at, level in enumerate(levels)}
    codes = parse_numbers(levels).tolist()
    spellings = Counter(codes)
    by_code = {code: at for at, code in enumerate(codes) if spellings[code] == 1}
    return [
        by_text.get(str(label), by_code.get(code)) if position is None else position
        for label, code, position in zip(found, parse_numbers(found), positions, strict=True)
    ]


def positions_in(name: Hashable, found: Sequence[Label], levels: Sequence[Label]) -> Floats:
    """`match_levels` as numbers, with NaN for a level that is new and cannot be a recoded one."""
    positions = match_levels(found, levels)
    unseen = [label for label, at in zip(found, positions, strict=True) if at is None]
    if unseen:
        refuse_respelling(name, unseen, levels)
        absent = [levels[at] for at in sorted(set(range(len(levels))).difference(positions))]
        if absent and not names_site(name):  # new patients often do come from new sites
            raise InputError(
                f"Column {name!r} has {listing(unseen)}, which the analysis did not, and lacks "
                f"{listing(absent)}. Code it as it was in the analysis. If it is really new, give "
                f"na={ {name: unseen}!r}: those patients then have none of the known levels."
            )
        warnings.warn(
            f"Column {name!r} has {listing(unseen)}, which the analysis did not. Those patients "
            "are taken to have none of its levels.",
            stacklevel=2,
        )
    return np.array([np.nan if at is None else at for at in positions], dtype=np.float64)


def refuse_respelling(name: Hashable, unseen: Sequence[Label], levels: Sequence[Label]) -> None:
    """Refuses "male" or "M" for "Male"."""
    spellings = [(fold(level), level) for level in levels]
    for label in unseen:
        spelling = fold(label)
        for known, level in spellings:
            if spelling == known or _is_initial(spelling, known) or _is_initial(known, spelling):
                raise InputError(
                    f"Column {name!r} has {label!r} where the analysis had {level!r}. "
                    f"Spell it the same way. If it is really new, give na={ {name: [label]}!r}."
                )


def refuse_shifted_pair(name: Hashable, values: Floats, pair: tuple[int, ...]) -> None:
    """Refuses 1 and 2 for a covariate that was 0 and 1, and the reverse."""
    if not pair:
        return
    known = values[~np.isnan(values)]
    other, foreign = ((1, 2), 2) if pair == (0, 1) else ((0, 1), 0)
    if len(known) >= _SEVERAL_PATIENTS and foreign in known and np.isin(known, other).all():
        raise InputError(
            f"Column {name!r} is coded {other[0]} and {other[1]}, but was {pair[0]} and {pair[1]} "
            f"in the analysis. Code it the same way. If {foreign} is a new value, give "
            f"as_is={name!r}."
        )


def refuse_other_units(name: Hashable, values: Floats, span: tuple[float, ...]) -> None:
    """Refuses patients who all lie outside the range that was analysed. A few must lie far out."""
    if not span or span[0] == span[1]:
        return
    low, high = span
    known = values[~np.isnan(values)]
    if low <= 0 <= high and np.count_nonzero(known) >= _FEW_PATIENTS:
        known = known[known != 0]  # 0 is 0 in any unit
    if len(known) == 0 or np.any((known >= low) & (known <= high)):
        return
    beyond = np.maximum(low - known, known - high) > (high - low) / 2
    is_far = beyond | ((known > 0) & (known < low / 2))
    if len(known) >= _FEW_PATIENTS or is_far.all():
        codes = np.unique(known).tolist() if CODES.issuperset(known.tolist()) else []
        if_code = f", or if it is a code give na={ {name: list(map(plain, codes))}!r}" * bool(codes)
        raise InputError(
            f"Column {name!r} runs from {known.min():g} to {known.max():g}, wholly outside the "
            f"range that was analysed, about {low:g} to {high:g}. Convert it to the same units"
            f"{if_code}. To apply the result beyond that range, give as_is={name!r}."
        )


def _is_initial(letter: str, word: str) -> bool:
    is_numeral = set(word) <= set("ivx")
    return word[:1] == letter and len(word) > 1 + (word != "no") and word.isalpha() != is_numeral
