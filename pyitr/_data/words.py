"""Words that make pyitr ask what a level means. None of them may ever change a number."""

import re

from pyitr._data.cdisc import NO_ARM
from pyitr._data.columns import Label, fold

YES = frozenset({"yes", "y", "true"})
NO = frozenset({"no", "n", "false"})

_UNKNOWN = re.compile(
    r"(status |outcome |response )?(unknown|missing)\b.*|unkn?|u|n[./]?[ade]|nk|dk|null|[-.?*]*"
    r"|(not|non|un|in)[ -]?(known|evalua(ble|ted)|assess(able|ed)|available|applicable|done|sure"
    r"|recorded|reported|measured|tested|collected|stated|specified|answered|documented|certain"
    r"|determin(ed|ate)|conclusive)\b.*"
    r"|(do not|don.?t) know|no (data|answer|information|assessment)|refused|declined to .*|pending"
    r"|(cannot|can.?t|could not|unable to) (be )?(assess|evaluate|determine)e?d?"
)
_LEFT_STUDY = re.compile(
    r"lost|los[ts] (to|of) (follow|f/?u).*|ltfu?|lfu|(consent )?withdr[ae]wn?\b.*"
    r"|withdrawal( (of|by) .*)?|drop(ped)?[ -]?out"
)
_EVENT_FREE = re.compile(
    r"0(\.0*)?|none|no (event|failure|relapse|recurrence|progression)s?|.*\bcensor.*|cens"
    r"|(still )?alive( (and well|without .*|at .*))?|living|survived|(event|disease)[ -]free"
    r"|completed?( .*)?|ongoing|on study|end of (study|trial|follow.?up)|study end(ed)?"
)
_NO_ARM = re.compile(
    r"unknown|missing|n/a|screen(ing)? failure|(not |un)(assigned|randomi[sz]ed)"
    rf"|{'|'.join(sorted(NO_ARM))}"
)


def unknown_levels(levels: tuple[Label, ...]) -> list[Label]:
    """Those such as "NE" or "Lost to follow-up". Of two levels neither is, nor is - beside +."""
    if len(levels) <= 2:
        return []
    signs = {"-"} if any(str(level).startswith("+") for level in levels) else set()
    return [level for level in levels if looks_unknown(level) and level not in signs]


def looks_unknown(level: Label) -> bool:
    return _says(_UNKNOWN, level) or _says(_LEFT_STUDY, level)


def looks_censored(level: Label) -> bool:
    return fold(level) in NO or _says(_EVENT_FREE, level) or _says(_LEFT_STUDY, level)


def looks_like_no_arm(level: Label) -> bool:
    """NA and NE do not, since they may be noradrenaline."""
    return _says(_NO_ARM, level)


def _says(pattern: re.Pattern[str], level: Label) -> bool:
    return pattern.fullmatch(fold(level).replace("_", " ")) is not None
