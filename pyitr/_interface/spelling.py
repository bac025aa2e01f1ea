"""How an argument is written in the shell and in R, where its annotation does not tell."""

import os
import typing
from collections import abc
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Spelling:
    switch: bool = False
    """In the shell it is --name or --no-name."""
    several: bool = False
    """It takes a list."""
    numbers: bool = False
    """A word that reads as a number is one."""
    truths: bool = False
    """The words true and false are truth values."""
    phrases: bool = False
    """A comma is part of the text, and separates nothing."""
    blanks: bool = False
    """An empty word is a value, and not an empty list."""
    pairs: Literal["one", "list"] | None = None
    """NAME=VALUE in the shell, and a vector's names in R, make a dict. What each name holds."""
    columns: bool = False
    """It names columns, which R may write without quotes."""
    path: bool = False
    """It names a file that is read."""
    python_only: bool = False
    in_shell: str = ""
    in_r: str = ""
    """These two are added to the argument's help."""


_LEVELS = Spelling(several=True, blanks=True)

SPELLINGS = {
    "positive": _LEVELS,
    "negative": _LEVELS,
    "competing": Spelling(several=True),
    "not_relapsed": _LEVELS,
    "labels": Spelling(
        several=True, phrases=True, pairs="one", in_shell='For example AGE="Age, years" SEX=Sex.'
    ),
    "by": Spelling(
        several=True,
        numbers=True,
        pairs="list",
        columns=True,
        in_shell="For example sex,stage age=50,65 'nodes > 3'.",
        in_r='Cuts are written list("sex", age = c(50, 65)).',
    ),
    "cuts": Spelling(
        several=True,
        numbers=True,
        pairs="list",
        in_shell="For example 4, or age=50,65 nodes=3.",
        in_r="A single cut is written list(50), since 50 is a count.",
    ),
    "na": Spelling(several=True, pairs="list", in_shell="For example age=999 pain=8,9."),
    "ordered": Spelling(several=True, pairs="list", in_shell="For example stage=I,II,III."),
    "sheet": Spelling(several=True, phrases=True),
    "control": Spelling(in_r="For a factor it is by default the first level."),
    "where": Spelling(several=True, phrases=True),
    "propensity": Spelling(several=True, numbers=True, pairs="one"),
    "margin": Spelling(several=True, numbers=True, pairs="one"),
    "event": Spelling(columns=True, in_r="Leave it out if the time is a Surv."),
    "outcome_model": Spelling(python_only=True),
    "visits": Spelling(
        several=True, numbers=True, in_r="A single time is written list(6), since 6 is a count."
    ),
    "scores": Spelling(in_r="The arms of a matrix with no column names are 1, 2, ..."),
}


def spelling(name: str, annotation: Any = Any) -> Spelling:
    if name in SPELLINGS:
        return SPELLINGS[name]
    kinds = types_in(annotation)
    # A level stays as it was typed, and is matched by its text: arm 01 is not arm 1.
    is_level = {str, float, bool} <= kinds
    return Spelling(
        switch=kinds - {type(None)} == {bool},
        several=bool(kinds & {list, tuple, abc.Iterable, abc.Sequence, abc.Collection}),
        numbers=bool(kinds & {int, float}) and not is_level,
        truths=bool in kinds and not is_level,
        columns=abc.Hashable in kinds and not kinds & {dict, abc.Mapping},
        path=os.PathLike in kinds,
    )


def types_in(annotation: Any) -> set[Any]:
    """Every type that it mentions, at any depth: list, str and NoneType for `list[str] | None`."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return set(map(type, parts))
    inner = {kind for part in parts for kind in types_in(part)}
    return inner if origin in (typing.Union, type(int | str)) else inner | {origin or annotation}
