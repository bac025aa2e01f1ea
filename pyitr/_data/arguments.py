"""Checks of arguments that are not columns."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeVar

from pyitr._errors import InputError

Gathered = TypeVar("Gathered")

_NAME_LISTS = ("covariates", "adjust", "nominal", "as_is", "strata", "sizes", "changes")


def call_arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """A public function's arguments, from its `locals()` on entry. Lists of names become lists."""
    return {name: as_list(it) if name in _NAME_LISTS else it for name, it in given.items()}


def gather(cls: type[Gathered], arguments: Mapping[str, Any], /, **others: Any) -> Gathered:
    """A dataclass, from those of a call's arguments that have the names of its fields."""
    names = vars(cls)["__dataclass_fields__"]
    return cls(**{name: arguments[name] for name in names if name in arguments} | others)


def listing(values: Iterable[Any], limit: int = 8) -> str:
    """The first few values, quoted, for a message."""
    shown = [repr(value) for value in values]
    more = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more


def one_of(argument: str, value: Any, allowed: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{argument}={value!r} is not known. Use one of {listing(allowed, 20)}.")
    return value


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def number(argument: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`, both included."""
    if not (is_number(value) and low <= value <= high):
        raise InputError(f"{argument}={value!r} is not valid. Give a number{_span(low, high)}.")
    return float(value)


def whole_number(argument: str, value: Any, low: int = 0, high: float = math.inf) -> int:
    """An integer from `low` to `high`. 2.0 counts, because R writes 2 that way."""
    if not (is_number(value) and value == int(value) and low <= value <= high):
        raise InputError(
            f"{argument}={value!r} is not valid. Give a whole number{_span(low, high)}."
        )
    return int(value)


def as_list(values: Any) -> list[Any]:
    """A list from None, from one value or from several."""
    if values is None:
        return []
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values]
    return list(values)


def by_column(stated: Any) -> tuple[list[Any], dict[Hashable, list[Any]]]:
    """Of an argument that may mix them, the bare entries, and those given as {column: values}."""
    entries = [stated] if isinstance(stated, Mapping) else as_list(stated)
    pairs = [pair for entry in entries if isinstance(entry, Mapping) for pair in entry.items()]
    bare = [entry for entry in entries if not isinstance(entry, Mapping)]
    return bare, {name: as_list(values) for name, values in pairs}


def distinct_roles(**roles: Hashable | Iterable[Hashable]) -> None:
    """Refuses a column that is named twice, such as the outcome among the covariates."""
    role_of: dict[Hashable, str] = {}
    for role, columns in roles.items():
        for name in as_list(columns):
            if not isinstance(name, Hashable):
                raise InputError(f"{role}= takes column names, not a {type(name).__name__}.")
            if name in role_of:
                where = "twice in" if role_of[name] == role else f"in both {role_of[name]}= and"
                raise InputError(f"Column {name!r} is named {where} {role}=. Name it once.")
            role_of[name] = role


def _span(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,} to {high:,}"
    return f" of at least {low:,}" if low > -math.inf else ""
