"""A function's arguments as options, and the typed words as their values."""

import inspect
import json
import re
import typing
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

from pyitr._errors import InputError
from pyitr._interface.docstrings import read_parameters, split_sections
from pyitr._interface.spelling import Spelling, spelling, types_in
from pyitr._output.result import Result

Typed = bool | str | list[str]

# The = of a pair is no part of a comparison, such as `age >= 50` or `sex == "F"`.
_PAIR = re.compile(r"([^=]*[^=<>!])=(?!=)(.*)", re.DOTALL)
# A comma between quotes or in brackets belongs to a rule, such as `stage in ["I", "II"]`.
_ITEM = re.compile(r"""(?:"[^"]*"|\[[^]]*\]|\{[^}]*\}|[^,])+""")


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any
    help: str
    prefix: str = ""
    """It tells the options for a second table from those for the first."""

    @property
    def key(self) -> str:
        return self.prefix + self.name

    @property
    def flag(self) -> str:
        return flag(self.key)

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def spelling(self) -> Spelling:
        return spelling(self.name, self.annotation)

    @property
    def results(self) -> tuple[type[Result], ...]:
        """The kinds of saved result that it takes."""
        classes = (kind for kind in types_in(self.annotation) if isinstance(kind, type))
        return tuple(kind for kind in classes if issubclass(kind, Result))

    def read(self, typed: Typed, columns: Container[str] = ()) -> Any:
        """The argument that the typed words stand for. The name of a column is never split."""
        if isinstance(typed, bool):
            return typed
        words = [typed] if isinstance(typed, str) else typed
        if len(words) == 1 and words[0] not in columns:
            if (value := _json(words[0])) is not None:
                return value
            if self.spelling.truths and words[0].lower() in ("true", "false"):
                return words[0].lower() == "true"
        values = [value for word in words for value in self._values(word, columns)]
        if values and all(isinstance(value, dict) for value in values):
            return self._merged(values)
        return values[0] if len(values) == 1 else values

    def _values(self, word: str, columns: Container[str]) -> list[Any]:
        if self.spelling.several and word in columns:
            return [word]
        if self.spelling.several and (value := _json(word)) is not None:
            return value if isinstance(value, list) else [value]
        pair = _PAIR.fullmatch(word) if self.spelling.pairs else None
        if pair is None:
            return self._items(word)
        name, values = pair[1].strip(), self._items(pair[2])
        # In sex,age=50,65 the last name has the values.
        *plain, name = [name] if name in columns else self._split(name) or [name]
        is_one = self.spelling.pairs == "one" and len(values) == 1
        return [*plain, {name: values[0] if is_one else values}]

    def _items(self, word: str) -> list[Any]:
        return [_number(part) if self.spelling.numbers else part for part in self._split(word)]

    def _split(self, word: str) -> list[str]:
        if (
            self.spelling.phrases
            or not self.spelling.several
            or (self.spelling.blanks and not word)
        ):
            return [word]
        return [part.strip() for part in _ITEM.findall(word) if part.strip()]

    def _merged(self, pairs: list[dict[str, Any]]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for pair in pairs:
            for name in pair.keys() & merged.keys():
                raise InputError(f"{self.flag} names {name!r} twice. Name it once.")
            merged |= pair
        return merged


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def describe(function: Callable[..., Any], prefix: str = "") -> tuple[str, list[Option]]:
    """The opening of a function's docstring, and its arguments."""
    opening, sections = split_sections(inspect.getdoc(function) or "")
    helps = {
        name: text for name, (_, text) in read_parameters(sections.get("Parameters", "")).items()
    }
    hints = typing.get_type_hints(function)
    options = (
        Option(name, hints.get(name, Any), parameter.default, helps.get(name, ""), prefix)
        for name, parameter in inspect.signature(function).parameters.items()
    )
    return opening, [option for option in options if not option.spelling.python_only]


def _json(word: str) -> Any:
    if not word.startswith(("[", "{")):
        return None
    try:
        return json.loads(word)
    except (ValueError, RecursionError):
        return None


def _number(word: str) -> Any:
    for kind in (int, float):
        try:
            return kind(word)
        except ValueError:
            continue
    return None if word.lower() == "none" else word
