"""Writes a rule for pandas, R or SQL, so that each selects the same patients.

That holds for gaps too, and whether numbers are stored in double or single precision or as text.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pyitr._data.cdisc import flag_answers
from pyitr._data.columns import BLANKS, Label, as_displayed, parse_numbers, plain
from pyitr._data.conditions import COMPARISONS, MISSING, NOT_MISSING, Condition
from pyitr._errors import InputError

Path = tuple[tuple[tuple[Condition, ...], bool], ...]
"""The boxes on the way to a group, each with whether its patients are inside."""
_TRUTHS = {
    False: ("False", "FALSE", "false", "0", "0.0"),
    True: ("True", "TRUE", "true", "1", "1.0"),
}
_NUMBER = "[-+]?[0-9]*[.]?[0-9]+(?:[eE][-+]?[0-9]+)?"


class Dialect(ABC):
    negation: str
    both: str
    either: str
    everyone: str
    equal, unequal = "==", "!="

    def write(self, paths: Sequence[Path]) -> str:
        groups = [self.both.join(self._step(*step) for step in path) for path in paths]
        return groups[0] if len(groups) == 1 else self.either.join(f"({it})" for it in groups)

    def _step(self, box: tuple[Condition, ...], met: bool) -> str:
        written = self.both.join(map(self._condition, box)) or self.everyone
        return written if met else self.negation.format(written)

    def _condition(self, condition: Condition) -> str:
        """Never unknown, even for a gap, so that it can be negated."""
        name, reading = self._name(condition.covariate), condition._reading
        filled = self._filled(name)
        codes = reading.na if reading else ()
        known = [self.negation.format(self._among(name, codes))] if codes else []
        if condition.op in (MISSING, NOT_MISSING):
            written = self.both.join([filled, *known])
            return self.negation.format(written) if condition.op == MISSING else written
        if (accepted := condition.accepted()) is not None:
            written = self._among(name, accepted, condition._levels)
        elif condition.op not in COMPARISONS:
            named = self.negation.format(self._among(name, condition.value))
            written = self.both.join([filled, named, *known])
        elif isinstance(condition.value, str):
            raise InputError(f"rule: the order of levels in {condition} is unknown. List them.")
        else:
            written = self.both.join([self._beyond(name, condition.op, condition.value), *known])
        return self._any([written, *[self.negation.format(filled)] * _holds_if_blank(condition)])

    def _among(self, name: str, levels: Sequence[Label], every: Sequence[Label] = ()) -> str:
        """The code 7 is also "007" and 7.0, unless `every` level has it in two spellings.

        In a parsed rule, text with a point such as "1.10" is only itself, since "1.1" may differ.
        """
        others = [level for level in every if level not in levels]
        coded = [it for it in levels if every or not (isinstance(it, str) and "." in it)]
        codes = parse_numbers([level for level in coded if not isinstance(level, bool)])
        codes = codes[np.isfinite(codes) & ~np.isin(codes, parse_numbers(others))].tolist()
        truths = [bool(it) for it in (*levels, *codes) if it in (0, 1)]
        texts = [*map(str, levels), *(text for it in truths for text in _TRUTHS[it])]
        texts = [it for it in dict.fromkeys(texts) if it in levels or it not in others]
        numbers = list(map(plain, dict.fromkeys([*codes, *map(_in_single, codes)])))
        tests = [self._member(name, texts)]
        return self._any([*tests, self._equals_one(name, numbers)] if numbers else tests)

    def _beyond(self, name: str, op: str, cut: float) -> str:
        """Single precision holds 0.2 as 0.200000003, which must fall on the side that 0.2 does."""
        written, stored = self._comparison(name, op, cut), _in_single(cut)
        wanted = COMPARISONS[op](cut, cut)
        if COMPARISONS[op](stored, cut) == wanted:
            return written
        if wanted:
            return self._any([written, self._comparison(name, self.equal, stored)])
        return written + self.both + self._comparison(name, self.unequal, stored)

    def _any(self, tests: Sequence[str]) -> str:
        return tests[0] if len(tests) == 1 else f"({self.either.join(f'({it})' for it in tests)})"

    def _list(self, levels: Sequence[Label]) -> str:
        return ", ".join(map(self._label, levels))

    def _label(self, label: Label) -> str:
        return self._text(label) if isinstance(label, str) else repr(label)

    @abstractmethod
    def _name(self, name: Hashable) -> str: ...

    @abstractmethod
    def _text(self, text: str) -> str: ...

    @abstractmethod
    def _member(self, name: str, levels: Sequence[Label]) -> str:
        """As text."""

    @abstractmethod
    def _equals_one(self, name: str, numbers: Sequence[Label]) -> str:
        """As numbers. Other text in the column is no fault."""

    @abstractmethod
    def _filled(self, name: str) -> str:
        """Neither null nor blank text."""

    @abstractmethod
    def _comparison(self, name: str, op: str, cut: float) -> str:
        """As numbers, also if they are stored as text: there "100" comes before "60"."""


def _in_single(number: float) -> float:
    """As single precision stores it, if pyitr reads that as this number."""
    with np.errstate(over="ignore"):
        stored = float(np.float32(number))
    return stored if as_displayed(np.array([stored]))[0] == number else number


def _holds_if_blank(condition: Condition) -> bool:
    """In one of ADaM's flags a blank is no."""
    answers, reading = flag_answers(condition.covariate), condition._reading
    if answers is None or condition._gaps or (reading and not reading.is_flag):
        return False
    if condition.op in COMPARISONS:
        return answers[0] == 0 and COMPARISONS[condition.op](0, condition.value)
    is_named = answers[0] in condition.value
    return set(condition.value) <= set(answers) and is_named == (condition.op == "in")


class _Pandas(Dialect):
    negation, both, either, everyone = "~({})", " and ", " or ", "index == index"

    def _name(self, name: Hashable) -> str:
        if not _can_query(name):
            raise InputError(
                f"A query in this version of pandas cannot safely name the column {name!r}. Use "
                "data[rule.contains(data)] or rule.assign(data), or rename the column."
            )
        return f"`{name}`"

    def _text(self, text: str) -> str:
        # pandas rewrites backticks and @ before it parses a query, even inside some strings.
        return repr(text).replace("`", r"\x60").replace("@", r"\x40")

    def _member(self, name: str, levels: Sequence[Label]) -> str:
        # Some levels are known only by their text, such as the intervals of `pandas.cut`.
        return f'{name}.notna() and {name}.astype("str").isin([{self._list(levels)}])'

    def _equals_one(self, name: str, numbers: Sequence[Label]) -> str:
        digits = f'{name}.astype("str").str.extract("^ *({_NUMBER}) *$", expand=False)'
        return f'{digits}.astype("float").isin([{self._list(numbers)}])'

    def _filled(self, name: str) -> str:
        return f'{name}.notna() and ~{name}.astype("str").str.strip().isin([{self._list(BLANKS)}])'

    def _comparison(self, name: str, op: str, cut: float) -> str:
        words = [*BLANKS, "None", "False", "True"]
        numbers = [*["nan"] * (len(words) - 2), "0", "1"]
        text = f'{name}.astype("str").str.strip()'
        return (
            f'{text}.replace([{self._list(words)}], [{self._list(numbers)}]).astype("float") '
            f"{op} {cut!r}"
        )


def _can_query(name: Hashable) -> bool:
    # pandas 2 reads what is between backticks as Python, where these would end the name early.
    if set(str(name)) & set("`'\"#\\\r\n"):
        return False
    try:
        pd.DataFrame({name: [0]}).eval(f"`{name}`.notna()")
    except (SyntaxError, NameError, ValueError, KeyError):  # pandas 2, for signs such as ² and µ
        return False
    return True


class _R(Dialect):
    negation, both, either, everyone = "!({})", " & ", " | ", "TRUE"

    def _name(self, name: Hashable) -> str:
        return "`" + str(name).replace("\\", "\\\\").replace("`", "\\`") + "`"

    def _text(self, text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    def _member(self, name: str, levels: Sequence[Label]) -> str:
        return f"{name} %in% c({self._list(levels)})"

    def _equals_one(self, name: str, numbers: Sequence[Label]) -> str:
        return self._member(f"suppressWarnings(as.numeric(as.vector({name})))", numbers)

    def _filled(self, name: str) -> str:
        return f"!is.na({name}) & !trimws({name}) %in% c({self._list(BLANKS)})"

    def _comparison(self, name: str, op: str, cut: float) -> str:
        # as.vector gives a factor's labels, where as.numeric alone would give their positions.
        return f"(as.numeric(as.vector({name})) {op} {cut!r}) %in% TRUE"


class _Sql(Dialect):
    negation, both, either, everyone = "NOT ({})", " AND ", " OR ", "1 = 1"
    equal, unequal = "=", "<>"

    def _name(self, name: Hashable) -> str:
        return '"' + str(name).replace('"', '""') + '"'

    def _text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def _member(self, name: str, levels: Sequence[Label]) -> str:
        if not levels:
            return "1 = 0"
        return f"{name} IS NOT NULL AND {_as_text(name, *levels)} IN ({self._list(levels)})"

    def _equals_one(self, name: str, numbers: Sequence[Label]) -> str:
        # Only 007 and 7.0 are cast: a database may refuse the text 7A, or take it for 7.
        text = f"TRIM({_as_text(name)})"
        plainly = self._list(list(map(str, numbers)))
        return (
            f"CASE WHEN {text} IN ({plainly}) THEN 1 "
            f"WHEN {text} NOT LIKE '0%' AND {text} NOT LIKE '%.%' THEN 0 "
            f"WHEN LOWER({text}) <> UPPER({text}) THEN 0 "
            f"WHEN CAST({name} AS DOUBLE PRECISION) IN ({self._list(numbers)}) THEN 1 "
            "ELSE 0 END = 1"
        )

    def _filled(self, name: str) -> str:
        return f"{name} IS NOT NULL AND TRIM({_as_text(name)}) NOT IN ({self._list(BLANKS)})"

    def _comparison(self, name: str, op: str, cut: float) -> str:
        # Only CASE is sure to keep a blank from being cast.
        test = f"CAST({name} AS DOUBLE PRECISION) {op} {cut!r}"
        return f"CASE WHEN NOT ({self._filled(name)}) THEN 0 WHEN {test} THEN 1 ELSE 0 END = 1"


def _as_text(name: str, *levels: Label) -> str:
    """Longer than any of the `levels`, so that no other text is cut down to one."""
    return f"CAST({name} AS VARCHAR({max([255, *(len(str(it)) + 1 for it in levels)])}))"


PANDAS, R, SQL = _Pandas(), _R(), _Sql()
