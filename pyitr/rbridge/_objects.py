"""What R sees of pyitr: the functions, and the classes with their fields and methods."""

import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cached_property, lru_cache
from typing import Any

from pyitr._interface.entries import HOMES
from pyitr._output.result import Result
from pyitr._saved.envelope import dumps, loads

STATE = "pyitr_state"
"""The attribute in which an R object keeps its saved form. R holds no pointer into Python, so an
object that readRDS gives in a new session is as good as a fresh one."""


def state_of(value: Any) -> bytes:
    return dumps(value).encode()


@lru_cache(maxsize=16)
def revive(state: bytes) -> Any:
    return loads(state, "The R object")


def texts_in(value: Any) -> set[str]:
    """Every string in it, at any depth but inside tables: all that could be a column's name."""
    found, waiting = set(), [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            found.add(item)
        elif isinstance(item, list | tuple):
            waiting += item
        elif isinstance(item, dict):
            waiting += [*item, *item.values()]
        elif is_dataclass(item):
            waiting += vars(item).values()
    return found


def public_fields(cls: type) -> tuple[str, ...]:
    properties = inspect.getmembers(
        cls, lambda member: isinstance(member, property | cached_property)
    )
    names = [*(field.name for field in fields(cls)), *(name for name, _ in properties)]
    return tuple(name for name in names if not name.startswith("_"))


def r_classes(cls: type) -> list[str]:
    """Empty for a class of plain data, which R gets as a plain list."""
    if issubclass(cls, Result):
        return [*dict.fromkeys([r_class(cls), r_class(Result)]), "pyitr_object"]
    return [r_class(cls), "pyitr_object"] if cls.__name__ in HOMES else []


def r_class(cls: type) -> str:
    return "pyitr" + re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", cls.__name__)
