"""Writes a rule for pandas, R or SQL, so that each selects the same patients, gaps included."""

import json
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pyitr._data.columns import BLANKS, Label
from pyitr._data.conditions import COMPARISONS, MISSING, NOT_MISSING, Condition
from pyitr._data.covariates import Storage
from pyitr._errors import InputError

Path = tuple[tuple[tuple[Condition, ...], bool], ...]
"""The boxes on the way to a group, each with whether its patients are inside."""


class Dialect(ABC):
    truth = ("FALSE", "TRUE")
    negation: str
    both: str
    either: str
    everyone: str

    def write(self, paths: Sequence[Path]) -> str:
        groups = [self.both.join(self._step(*step) for step in path) for path in paths]
        return groups[0] if len(groups) == 1 else self.either.join(f"({it})" for it in groups)

    def _step(self, box: tuple[Condition, ...], met: bool) -> str:
        written = self.both.join(map(self._condition, box)) or self.everyone
        return written if met else self.negation.format(written)

    def _condition(self, condition: Condition) -> str:
        """Never unknown, even for a gap, so that it can be negated."""
        name, accepted = self._name(condition.covariate), condition.accepted()
        may_be_blank = condition._storage in ("text", None)
        if condition.op in (MISSING, NOT_MISSING):
            filled = self._filled(name) if may_be_blank else self._present(name)
            return self.negation.format(filled) if condition.op == MISSING else filled
        if accepted is not None:
            return self._present(name) + self.both + self._member(name, accepted)
        if condition.op not in COMPARISONS:
            named = self.negation.format(self._member(name, condition.value))
            return self._filled(name) + self.both + named
        if isinstance(condition.value, str):
            raise InputError(f"rule: the order of levels in {condition} is unknown. List them.")
        return self._comparison(name, condition.op, _cut(condition), condition._storage)

    def _list(self, levels: Sequence[Label]) -> str:
        return ", ".join(map(self._label, levels))

    def _label(self, label: Label) -> str:
        if isinstance(label, bool):
            return self.truth[label]
        return self._text(label) if isinstance(label, str) else repr(label)

    @abstractmethod
    def _name(self, name: Hashable) -> str: ...

    @abstractmethod
    def _text(self, text: str) -> str: ...

    @abstractmethod
    def _member(self, name: str, levels: Sequence[Label]) -> str: ...

    @abstractmethod
    def _present(self, name: str) -> str:
        """Not null."""

    @abstractmethod
    def _filled(self, name: str) -> str:
        """Neither null nor blank text."""

    @abstractmethod
    def _comparison(self, name: str, op: str, cut: float, storage: Storage | None) -> str:
        """As numbers, also if they are stored as text: there "100" comes before "60"."""


def _cut(condition: Condition) -> float:
    """Single precision holds 0.2 as 0.200000003, which must fall on the side that 0.2 does."""
    if condition._storage != "single":
        return condition.value
    with np.errstate(over="ignore"):
        stored = float(np.float32(condition.value))
    if float(str(np.float32(stored))) != condition.value:
        return condition.value
    return (max if condition.op in ("<=", ">") else min)(condition.value, stored)


class _Pandas(Dialect):
    truth = ("False", "True")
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
        if all(isinstance(level, str) for level in levels):
            # Some levels are known only by their text, such as the intervals of `pandas.cut`.
            return f'{name}.astype("str").isin([{self._list(levels)}])'
        as_text = [str(level) for level in levels if not isinstance(level, str | bool)]
        return f"{name}.isin([{self._list([*levels, *as_text])}])"

    def _present(self, name: str) -> str:
        return f"{name}.notna()"

    def _filled(self, name: str) -> str:
        return f'{name}.notna() and ~{name}.astype("str").str.strip().isin([{self._list(BLANKS)}])'

    def _comparison(self, name: str, op: str, cut: float, storage: Storage | None) -> str:
        if storage != "text":  # pandas refuses to compare text with a number
            return f"{name}.notna() and {name} {op} {cut!r}"
        gaps = self._list([*BLANKS, "None"])
        number = f'{name}.astype("str").str.strip().replace([{gaps}], "nan").astype("float")'
        return f"{number} {op} {cut!r}"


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

    def _present(self, name: str) -> str:
        return f"!is.na({name})"

    def _filled(self, name: str) -> str:
        return f"!is.na({name}) & !trimws({name}) %in% c({self._list(BLANKS)})"

    def _comparison(self, name: str, op: str, cut: float, storage: Storage | None) -> str:
        # as.vector gives a factor's labels, where as.numeric alone would give their positions.
        return f"(as.numeric(as.vector({name})) {op} {cut!r}) %in% TRUE"


class _Sql(Dialect):
    negation, both, either, everyone = "NOT ({})", " AND ", " OR ", "1 = 1"

    def _name(self, name: Hashable) -> str:
        return '"' + str(name).replace('"', '""') + '"'

    def _text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def _member(self, name: str, levels: Sequence[Label]) -> str:
        return f"{name} IN ({self._list(levels)})" if levels else "1 = 0"

    def _present(self, name: str) -> str:
        return f"{name} IS NOT NULL"

    def _filled(self, name: str) -> str:
        text = f"TRIM(CAST({name} AS VARCHAR(255)))"
        return f"{name} IS NOT NULL AND {text} NOT IN ({self._list(BLANKS)})"

    def _comparison(self, name: str, op: str, cut: float, storage: Storage | None) -> str:
        test = f"CAST({name} AS DOUBLE PRECISION) {op} {cut!r}"
        if storage in ("text", None):  # only CASE is sure to keep a blank from being cast
            return f"CASE WHEN NOT ({self._filled(name)}) THEN 0 WHEN {test} THEN 1 ELSE 0 END = 1"
        return f"{name} IS NOT NULL AND {test}"


PANDAS, R, SQL = _Pandas(), _R(), _Sql()
