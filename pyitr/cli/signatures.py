"""A function's keyword arguments as options.

They are read from its source, so that they cannot drift from it and --help need not import it.
"""

import ast
import json
import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_PYTHON_ONLY = ("outcome_model",)
# The annotations of these say too little, or name an alias.
_TAKE_SEVERAL = ("positive", "cuts")
_TAKE_NUMBERS = ("cuts", "propensity", "depth", "margin")


@dataclass(frozen=True)
class Option:
    name: str
    annotation: str
    default: str | None
    """As written in the source, or None if the argument is required."""
    help: str

    @property
    def is_switch(self) -> bool:
        return self.annotation in ("bool", "bool | None")

    @property
    def takes_several(self) -> bool:
        return self.name in _TAKE_SEVERAL or self._mentions("Names|Sequence|Iterable|list")

    def read(self, given: bool | str | list[str], columns: Container[str] = ()) -> Any:
        """The argument that the typed words stand for. The name of a column is never split."""
        if isinstance(given, bool):
            return given
        words = [given] if isinstance(given, str) else given
        if len(words) == 1 and words[0] not in columns and words[0].startswith(("[", "{")):
            try:
                return json.loads(words[0])
            except (ValueError, RecursionError):
                pass
        if self._mentions("bool") and [word.lower() for word in words] in (["true"], ["false"]):
            return words[0].lower() == "true"
        if self.takes_several:
            words = [
                part for word in words for part in ([word] if word in columns else _split(word))
            ]
        numeric = self.name in _TAKE_NUMBERS or self._mentions("int|float")
        values = [_number(word) if numeric else word for word in words]
        return values[0] if len(values) == 1 else values

    def _mentions(self, types: str) -> bool:
        return bool(re.search(rf"\b({types})\b", self.annotation))


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def describe(package: str, function: str) -> tuple[str, list[Option]]:
    """The opening of a function's docstring, and its keyword-only arguments."""
    node = _definition(package, function)
    opening, _, rest = (ast.get_docstring(node) or "").partition("\nParameters\n----------\n")
    helps = {
        name: " ".join(text.split())
        for names, text in re.findall(
            r"^(\w[\w, ]*?)(?: ?:.*)?\n((?: +.*\n?)+)", rest, re.MULTILINE
        )[::-1]
        for name in names.split(", ")
    }
    return opening.strip(), [
        Option(
            argument.arg,
            ast.unparse(argument.annotation) if argument.annotation else "",
            None if default is None else ast.unparse(default),
            helps.get(argument.arg, ""),
        )
        for argument, default in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        if argument.arg not in _PYTHON_ONLY
    ]


def _definition(package: str, function: str) -> ast.FunctionDef:
    """`function` is a name at the top of a module, or Class.method."""
    *owner, name = function.split(".")
    for file in sorted((_PACKAGE / package).glob("*.py")):
        source = file.read_text(encoding="utf-8")
        if f"def {name}(" not in source:
            continue
        body = ast.parse(source).body
        if owner:
            classes = (node for node in body if isinstance(node, ast.ClassDef))
            body = [inner for node in classes if node.name == owner[0] for inner in node.body]
        for node in body:
            if isinstance(node, ast.FunctionDef) and node.name == name:
                return node
    raise LookupError(f"pyitr.{package} does not define {function}")


def _split(word: str) -> list[str]:
    return [part.strip() for part in word.split(",") if part.strip()]


def _number(word: str) -> Any:
    for kind in (int, float):
        try:
            return kind(word)
        except ValueError:
            continue
    return None if word.lower() == "none" else word
