"""Writes a rule for pandas, R or SQL, so that each selects the same patients, gaps included."""

import json
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from pyitr._data.columns import Label
from pyitr._errors import InputError
from pyitr.subgroup._rules.condition import COMPARISONS, Condition

Path = tuple[tuple[tuple[Condition, ...], bool], ...]
"""The boxes on the way to a group, each with whether its patients are inside."""


@dataclass(frozen=True)
class Dialect:
    name: Callable[[str], str]
    text: Callable[[str], str]
    truth: tuple[str, str]
    member: str
    present: str
    negation: str
    both: str
    either: str
    everyone: str
    as_text: str = ""
    """For levels that are known by their text, such as the intervals of `pandas.cut`."""

    def write(self, paths: Sequence[Path]) -> str:
        groups = [self.both.join(self._step(*step) for step in path) for path in paths]
        return groups[0] if len(groups) == 1 else self.either.join(f"({it})" for it in groups)

    def _step(self, box: tuple[Condition, ...], met: bool) -> str:
        written = self.both.join(map(self._condition, box)) or self.everyone
        return written if met else self.negation.format(written)

    def _condition(self, condition: Condition) -> str:
        """Never unknown, even for a gap, so that it can be negated."""
        name, accepted = self._name(condition.covariate), condition.accepted()
        if accepted is not None:
            test = self._member(name, accepted)
        elif condition.op not in COMPARISONS:
            test = self.negation.format(self._member(name, condition.value))
        elif isinstance(condition.value, str):
            raise InputError(f"rule: the order of levels in {condition} is unknown. List them.")
        else:
            test = f"{name} {condition.op} {condition.value!r}"
        return self.present.format(name) + self.both + test

    def _name(self, name: Hashable) -> str:
        return self.name(str(name))

    def _member(self, name: str, levels: Sequence[Label]) -> str:
        if all(isinstance(level, str) for level in levels):
            name += self.as_text
        return self.member.format(name, ", ".join(map(self._label, levels)))

    def _label(self, label: Label) -> str:
        if isinstance(label, bool):
            return self.truth[label]
        return self.text(label) if isinstance(label, str) else repr(label)


def _python_text(text: str) -> str:
    # pandas rewrites backticks and @ before it parses a query, even inside some strings.
    return repr(text).replace("`", r"\x60").replace("@", r"\x40")


def _query_name(name: str) -> str:
    # pandas 2 reads what is between backticks as Python, where these would end the name early.
    if set(name) & set("`'\"#\\\r\n"):
        raise InputError(
            f"A pandas query cannot safely name the column {name!r}. Rename it, or use "
            "rule.contains(data) or rule.assign(data)."
        )
    return f"`{name}`"


PANDAS = Dialect(
    name=_query_name,
    text=_python_text,
    truth=("False", "True"),
    member="{}.isin([{}])",
    present="{}.notna()",
    negation="~({})",
    both=" and ",
    either=" or ",
    everyone="index == index",
    as_text='.astype("str")',
)
R = Dialect(
    name=lambda name: "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`",
    text=lambda text: json.dumps(text, ensure_ascii=False),
    truth=("FALSE", "TRUE"),
    member="{} %in% c({})",
    present="!is.na({})",
    negation="!({})",
    both=" & ",
    either=" | ",
    everyone="TRUE",
)
SQL = Dialect(
    name=lambda name: '"' + name.replace('"', '""') + '"',
    text=lambda text: "'" + text.replace("'", "''") + "'",
    truth=("FALSE", "TRUE"),
    member="{} IN ({})",
    present="{} IS NOT NULL",
    negation="NOT ({})",
    both=" AND ",
    either=" OR ",
    everyone="1 = 1",
)
