"""Writes reference.md from the docstrings: python -m docs.write_reference."""

import inspect
import json
import re
import typing
from collections.abc import Callable, Iterable, Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import pyitr
from pyitr._interface.docstrings import field_docstrings, read_parameters, split_sections
from pyitr._interface.entries import PUBLIC
from pyitr._output.result import Result
from pyitr.rbridge._objects import public_fields

PAGE = Path(__file__).with_name("reference.md")
_OPENING = """\
# Reference

Drawn from the docstrings by `python -m docs.write_reference`, so change those and not this page.
[R](r.md) and the [command line](command-line.md) take the same arguments. Bad input raises
`pyitr.InputError`, a `ValueError` that names the cause and the remedy."""


def page() -> str:
    named = (entry.resolve() for entry in PUBLIC if "." not in entry.name)
    functions = list(filter(inspect.isfunction, named))
    simulators = [getattr(pyitr.simulate, name) for name in pyitr.simulate.__all__]
    parts = {
        "Functions": {f.__name__: _function(f) for f in functions},
        "Results": {cls.__name__: _class(cls) for cls in _classes_from(functions)},
        "Simulated data": {
            f"simulate.{f.__name__}": _function(f) for f in filter(callable, simulators)
        },
    }
    contents = "\n".join(
        f"- {title}: " + ", ".join(f"[`{n}`](#{n.lower().replace('.', '')})" for n in entries)
        for title, entries in parts.items()
    )
    blocks = [_OPENING, contents]
    for title, entries in parts.items():
        blocks.append(f"## {title}")
        for name, entry in entries.items():
            blocks += [f"### `{name}`", *filter(None, entry)]
    return "\n\n".join(blocks) + "\n"


def _classes_from(functions: list[Callable[..., Any]]) -> list[type]:
    """What the functions return, and all that a public field or method of those leads to."""
    found: list[type] = [Result]

    def add(hint: Any) -> None:
        if is_dataclass(hint) and hint not in found:
            found.append(hint)
        for part in typing.get_args(hint):
            add(part)

    for function in functions:
        add(typing.get_type_hints(function).get("return"))
    for cls in found:  # It grows.
        for name, hint in typing.get_type_hints(cls).items():
            add(hint if name in public_fields(cls) else None)
        for name, method in _methods(cls).items():
            if not hasattr(Result, name):
                add(typing.get_type_hints(method).get("return"))
    return found


def _function(function: Callable[..., Any]) -> Iterator[str]:
    description, sections = split_sections(inspect.getdoc(function) or "")
    yield description
    described = read_parameters(sections.get("Parameters", ""))
    if described:
        rows = (
            (_argument(parameter), _default(parameter), _meaning(*described[name]))
            for name, parameter in _arguments(function).items()
        )
        yield _table(("Argument", "Default", "Meaning"), rows)
    returned = typing.get_type_hints(function).get("return") if "Returns" in sections else None
    if is_dataclass(returned):
        yield f"Returns [`{returned.__name__}`](#{returned.__name__.lower()})."
    elif returned:
        kind, _, text = sections["Returns"].partition("\n")
        yield f"Returns a {kind}. {' '.join(text.split())}"
    yield from _further_sections(sections)


def _further_sections(sections: dict[str, str]) -> Iterator[str]:
    """Examples, which the tests run, and any notes or references."""
    for title, text in sections.items():
        if title == "Examples":
            for paragraph in re.split(r"\n\n+", text.strip()):
                yield f"```pycon\n{paragraph}\n```" if paragraph.startswith(">>>") else paragraph
        elif title not in ("Parameters", "Returns"):
            yield f"{title}: {text.strip()}"


def _class(cls: type) -> Iterator[str]:
    # A dataclass with no docstring is given its signature as one.
    description, sections = split_sections(inspect.getdoc(cls) or "")
    if cls is Result:
        yield "Every result has these fields and methods. A result cannot be changed."
    elif not description.startswith(f"{cls.__name__}("):
        yield description
    yield from _further_sections(sections)
    inherited = (*public_fields(Result), *_methods(Result)) if Result in cls.__mro__[1:] else ()
    described = field_docstrings(cls)
    fields = (name for name in public_fields(cls) if name not in inherited)
    yield _table(("Field", "Holds"), ((f"`{name}`", described.get(name, "")) for name in fields))
    for name, method in _methods(cls).items():
        if name not in inherited:
            yield f"#### `.{name}({', '.join(map(_brief, _arguments(method).values()))})`"
            yield from _function(method)


def _methods(cls: type) -> dict[str, Callable[..., Any]]:
    """Those of a mere part of a result, such as a condition, are not for users."""
    public = issubclass(cls, Result) or cls.__name__ in pyitr.__all__
    members = inspect.getmembers(cls, inspect.isfunction) if public else []
    return {name: method for name, method in members if not name.startswith("_")}


def _arguments(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return {n: p for n, p in inspect.signature(function).parameters.items() if n != "self"}


def _argument(parameter: inspect.Parameter) -> str:
    return f"`{parameter.name}{'=' * (parameter.kind is parameter.KEYWORD_ONLY)}`"


def _brief(parameter: inspect.Parameter) -> str:
    if parameter.default is parameter.empty:
        return parameter.name + "=..." * (parameter.kind is parameter.KEYWORD_ONLY)
    return f"{parameter.name}={_literal(parameter.default)}"


def _default(parameter: inspect.Parameter) -> str:
    return (
        "required" if parameter.default is parameter.empty else f"`{_literal(parameter.default)}`"
    )


def _literal(value: Any) -> str:
    return json.dumps(value) if isinstance(value, str) else repr(value)


def _meaning(kind: str, text: str) -> str:
    """The stated type is kept only where it lists the choices."""
    return f"One of {kind[1 : kind.index('}')]}. {text}" if kind.startswith("{") else text


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (" | ".join(" ".join(c.split()).replace("|", r"\|") for c in row) for row in rows)
    rule = "|---" * len(header) + "|"
    return "\n".join([f"| {' | '.join(header)} |", rule, *(f"| {line} |" for line in lines)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
