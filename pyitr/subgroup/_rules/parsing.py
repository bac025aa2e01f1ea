"""Reads a rule from text.

rule      = "everyone" ["gets" label] | "if" box "then" branch "else" branch | box
branch    = label | "(" rule ")"
box       = condition {"and" condition}
condition = name (comparison label | ["not"] "in" "{" label {"," label} "}") ["(not missing)"]
"""

import json
import math
import re
from typing import Any, NoReturn

from pyitr._data.columns import Label, plain
from pyitr._errors import InputError
from pyitr.subgroup._rules.condition import COMPARISONS, Condition
from pyitr.subgroup._rules.rule import Branch, Rule

_MOST_CHARACTERS = 100_000
_DEEPEST = 10
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(
    rf"""\(not\s+missing\) | "(?:[^"\\]|\\.)*" | '[^']*' | `(?:[^`]|``)*`
    | {_NUMBER}(?![\w.]) | [\w.]+ | [<>=!]= | && | \S""",
    re.VERBOSE,
)
_SYNONYMS = {"≤": "<=", "≥": ">=", "=": "==", "≠": "!=", "&": "and", "&&": "and"}
_CLOSING = {"{": "}", "[": "]", "(": ")"}


def parse_rule(text: Any) -> Rule:
    if not isinstance(text, str) or len(text) > _MOST_CHARACTERS:
        raise InputError(
            f"rule: give a Rule, or its text in at most {_MOST_CHARACTERS:,} characters."
        )
    reader = _Reader(text)
    rule = reader.rule(0)
    reader.expect("")
    return rule


class _Reader:
    def __init__(self, text: str) -> None:
        self._ahead = ["", *reversed(_TOKEN.findall(text))]

    def rule(self, depth: int) -> Rule:
        if depth > _DEEPEST:
            self._refuse(f"at most {_DEEPEST} levels of brackets")
        if self._take("everyone"):
            arm = self._label() if self._take("gets") else None
            return Rule((), arm, arm)
        if not self._take("if"):
            return Rule(self._box())
        box = self._box()
        self.expect("then")
        inside = self._branch(depth)
        self.expect("else")
        return Rule(box, inside, self._branch(depth))

    def expect(self, word: str) -> None:
        if self._peek() != word:
            self._refuse(repr(word) if word else "'and' or the end")
        self._ahead.pop()

    def _branch(self, depth: int) -> Branch:
        if not self._take("("):
            return self._label()
        if self._peek() != "if":
            self._refuse("'if'")
        rule = self.rule(depth + 1)
        self.expect(")")
        return rule

    def _box(self) -> tuple[Condition, ...]:
        conditions = [self._condition()]
        while self._take("and"):
            conditions.append(self._condition())
        return tuple(conditions)

    def _condition(self) -> Condition:
        name = self._ahead[-1]
        if not re.fullmatch(r"[\w.]+|`.+`", name, re.DOTALL):
            self._refuse("a column's name, in `backticks` if it has spaces or signs")
        self._ahead.pop()
        name = name[1:-1].replace("``", "`") if name[0] == "`" else name
        op, value = self._test()
        return Condition(name, op, value, (), self._take("(not missing)"))

    def _test(self) -> tuple[str, Any]:
        op = self._peek()
        if op not in (*COMPARISONS, "==", "!=", "in", "not"):
            self._refuse("<=, >, <, >=, ==, !=, in or not in")
        self._ahead.pop()
        if op in COMPARISONS:
            return op, self._label()
        if op in ("==", "!="):
            return "in" if op == "==" else "not in", (self._label(),)
        if op == "not":
            self.expect("in")
        if self._peek() not in _CLOSING:
            self._refuse("levels in braces")
        closing = _CLOSING[self._ahead.pop()]
        levels = [self._label()]
        while self._take(","):
            levels.append(self._label())
        self.expect(closing)
        return "in" if op == "in" else "not in", tuple(levels)

    def _label(self) -> Label:
        token = self._ahead[-1]
        label: Label
        if re.fullmatch(_NUMBER, token) and math.isfinite(float(token)):
            label = int(token) if token.lstrip("+-").isdigit() else plain(float(token))
        elif len(token) > 1 and token[0] in "\"'":
            try:
                label = json.loads(token, strict=False) if token[0] == '"' else token[1:-1]
            except json.JSONDecodeError:
                self._refuse("text with each backslash doubled")
        elif token.isidentifier():
            label = {"true": True, "false": False}.get(token.lower(), token)
        else:
            self._refuse("a number or a level in quotes")
        self._ahead.pop()
        return label

    def _peek(self) -> str:
        word = " ".join(self._ahead[-1].lower().split())
        return _SYNONYMS.get(word, word)

    def _take(self, word: str) -> bool:
        found = self._peek() == word
        if found:
            self._ahead.pop()
        return found

    def _refuse(self, wanted: str) -> NoReturn:
        found = repr(self._ahead[-1]) if self._ahead[-1] else "the end"
        raise InputError(
            f"rule: expected {wanted} but found {found}. Write it like: "
            'if age <= 65 and sex in {"F"} then "Drug" else "Placebo".'
        )
