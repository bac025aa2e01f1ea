"""The R function for each public function and method, drawn from the Python ones."""

import inspect
import json
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyitr
from pyitr._interface.entries import PUBLIC
from pyitr._interface.spelling import spelling
from pyitr._output.result import Result
from pyitr.rbridge._objects import r_class


@dataclass(frozen=True)
class Export:
    name: str
    """In R. For an S3 method it is the generic's."""
    path: str
    """What the server calls: a name under pyitr, or a method of the first argument."""
    function: Callable[..., Any]
    owner: type | None = None
    """The class of that first argument."""
    terms: str = ""
    """The argument that takes the right side of a formula."""

    @property
    def takes_formula(self) -> bool:
        return bool(self.terms) or "event" in inspect.signature(self.function).parameters

    @property
    def column_arguments(self) -> set[str]:
        hints = typing.get_type_hints(self.function)
        return {name for name, hint in hints.items() if spelling(name, hint).columns}

    @property
    def is_simulator(self) -> bool:
        return self.path.startswith("simulate.")

    @property
    def is_s3(self) -> bool:
        return self.owner is not None and issubclass(self.owner, Result)

    @property
    def full_name(self) -> str:
        return f"{self.name}.{r_class(self.owner)}" if self.owner and self.is_s3 else self.name

    @property
    def subject(self) -> str | None:
        """What R calls `self`."""
        if self.owner is None:
            return None
        return "object" if self.is_s3 else self.owner.__name__.lower()

    @property
    def defaults(self) -> dict[str, str | None]:
        """Each argument's default as R code, or None if it has none."""
        found = {
            (self.subject or name) if name == "self" else name: (
                None if parameter.default is parameter.empty else r_literal(parameter.default)
            )
            for name, parameter in inspect.signature(self.function).parameters.items()
        }
        if self.is_simulator:
            found["seed"] = "NULL"  # drawn from R's own stream, so that set.seed() holds
        if self.takes_formula:
            found["formula"] = "NULL"
        return found | {"...": None} if self.is_s3 else found

    @property
    def returns(self) -> Any:
        return typing.get_type_hints(self.function).get("return")

    def signature(self, opening: str, closing: str = "") -> str:
        """On one line if it fits, and else with an argument to a line."""
        parts = [name if it is None else f"{name} = {it}" for name, it in self.defaults.items()]
        line = f"{opening}({', '.join(parts)}){closing}"
        return (
            line if len(line) <= 88 else f"{opening}(\n  " + ",\n  ".join(parts) + f"\n){closing}"
        )


def exports() -> list[Export]:
    found = [*_named_in_pyitr(), *_simulators()]
    seen = set()
    for export in found:  # It grows, as each result's methods are added.
        result = export.returns
        if isinstance(result, type) and issubclass(result, Result) and result not in seen:
            seen.add(result)
            found += [
                Export(name, name, method, result)
                for name, method in _public_functions(result)
                if not hasattr(Result, name)
            ]
    return found


def _named_in_pyitr() -> Iterator[Export]:
    for entry in PUBLIC:
        name, member = entry.name, entry.resolve()
        if inspect.isfunction(member) and "." not in name:
            yield Export(entry.r_name or name, name, member, terms=entry.formula)
        elif isinstance(member, type) and not issubclass(member, Result):
            for short, method in _public_functions(member):
                if "self" in inspect.signature(method).parameters:
                    yield Export(f"{name}.{short}", short, method, member)
                else:
                    yield Export(f"{name}.{short}", f"{name}.{short}", method)


def _simulators() -> Iterator[Export]:
    # To R, a name such as simulate.lung_trials would be a method of stats::simulate.
    for name, function in _public_functions(pyitr.simulate):
        yield Export(f"simulate_{name}", f"simulate.{name}", function)


def _public_functions(owner: Any) -> list[tuple[str, Any]]:
    members = inspect.getmembers(owner, lambda it: inspect.isfunction(it) or inspect.ismethod(it))
    return [(name, member) for name, member in members if not name.startswith("_")]


def r_literal(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, tuple | list):
        return f"c({', '.join(map(r_literal, value))})" if value else "character()"
    return json.dumps(value).replace("Infinity", "Inf").removesuffix(".0")
