"""Reads conditions from text. Nothing in it is run as code.

box       = condition {"and" condition}
condition = name test ["(" "missing" "if" labels ")"]
test      = "is" ["not"] "missing"
          | (comparison label | ["not"] "in" "{" labels "}") ["(not missing)"]
labels    = label {"," label}
"""

import json
import math
import re
from typing import Any, NoReturn

from pyitr._data.columns import Label, plain
from pyitr._data.conditions import COMPARISONS, MISSING, NOT_MISSING, Condition
from pyitr._data.declared import Reading
from pyitr._errors import InputError

_MOST_CHARACTERS = 100_000
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(
    rf"""\(not\s+missing\) | "(?:[^"\\]|\\.)*" | '[^']*' | `(?:[^`]|``)*`
    | {_NUMBER}(?![\w.]) | [\w.]+ | [<>=!]= | && | \S""",
    re.VERBOSE,
)
_SYNONYMS = {"≤": "<=", "≥": ">=", "=": "==", "≠": "!=", "&": "and", "&&": "and"}
_CLOSING = {"{": "}", "[": "]", "(": ")"}


def parse_conditions(text: Any, argument: str) -> tuple[Condition, ...]:
    reader = Reader(text, argument, 'AGE >= 65 and SEX == "F" and SITE in {"A", "B"}')
    conditions = reader.box()
    reader.expect("")
    return conditions


class Reader:
    """Takes words off the front of a text. `example` is shown with each refusal."""

    def __init__(self, text: Any, argument: str, example: str) -> None:
        if not isinstance(text, str) or len(text) > _MOST_CHARACTERS:
            raise InputError(
                f"{argument}: give text of at most {_MOST_CHARACTERS:,} characters, such as: "
                f"{example}."
            )
        self._ahead = ["", *reversed(_TOKEN.findall(text))]
        self._argument, self._example = argument, example

    def expect(self, word: str) -> None:
        if self.peek() != word:
            self.refuse(repr(word) if word else "'and' or the end")
        self._ahead.pop()

    def box(self) -> tuple[Condition, ...]:
        conditions = [self._condition()]
        while self.take("and"):
            conditions.append(self._condition())
        return tuple(conditions)

    def _condition(self) -> Condition:
        name = self._ahead[-1]
        if not re.fullmatch(r"[\w.]+|`.+`", name, re.DOTALL):
            self.refuse("a column's name, in `backticks` if it has spaces or signs")
        self._ahead.pop()
        name = name[1:-1].replace("``", "`") if name[0] == "`" else name
        if self.take("is"):
            op = NOT_MISSING if self.take("not") else MISSING
            self.expect("missing")
            return Condition(name, op, _reading=self._missing_codes())
        op, value = self._test()
        return Condition(name, op, value, (), self.take("(not missing)"), (), self._missing_codes())

    def _missing_codes(self) -> Reading | None:
        if self._ahead[-2:] != ["missing", "("]:
            return None
        del self._ahead[-2:]
        self.expect("if")
        return Reading(self._labels(")"))

    def _labels(self, closing: str) -> tuple[Label, ...]:
        labels = [self.label()]
        while self.take(","):
            labels.append(self.label())
        self.expect(closing)
        return tuple(labels)

    def _test(self) -> tuple[str, Any]:
        op = self.peek()
        if op not in (*COMPARISONS, "==", "!=", "in", "not"):
            self.refuse("<=, >, <, >=, ==, !=, in, not in or is missing")
        self._ahead.pop()
        if op in COMPARISONS:
            return op, self.label()
        if op in ("==", "!="):
            return "in" if op == "==" else "not in", (self.label(),)
        if op == "not":
            self.expect("in")
        if self.peek() not in _CLOSING:
            self.refuse("levels in braces")
        return "in" if op == "in" else "not in", self._labels(_CLOSING[self._ahead.pop()])

    def label(self) -> Label:
        token = self._ahead[-1]
        label: Label
        if re.fullmatch(_NUMBER, token) and math.isfinite(float(token)):
            label = int(token) if token.lstrip("+-").isdigit() else plain(float(token))
        elif len(token) > 1 and token[0] in "\"'":
            try:
                label = json.loads(token, strict=False) if token[0] == '"' else token[1:-1]
            except json.JSONDecodeError:
                self.refuse("text with each backslash doubled")
        elif token.lower() in ("na", "nan", "null", "missing"):
            self.refuse('a value (for a gap, write "x is missing"; for a level, add quotes)')
        elif token.isidentifier():
            label = {"true": True, "false": False}.get(token.lower(), token)
        else:
            self.refuse("a number or a level in quotes")
        self._ahead.pop()
        return label

    def peek(self) -> str:
        word = " ".join(self._ahead[-1].lower().split())
        return _SYNONYMS.get(word, word)

    def take(self, word: str) -> bool:
        found = self.peek() == word
        if found:
            self._ahead.pop()
        return found

    def refuse(self, wanted: str) -> NoReturn:
        found = repr(self._ahead[-1]) if self._ahead[-1] else "the end"
        raise InputError(
            f"{self._argument}: expected {wanted} but found {found}. "
            f"Write it like: {self._example}."
        )
