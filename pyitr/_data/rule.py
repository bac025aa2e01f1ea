"""A treatment rule: a box or a tree. As text, with a box as `pyitr._data.parsing` reads it:

rule   = "everyone" ["gets" label] | "if" box "then" branch "else" branch | box
branch = label | "(" rule ")"
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Union

import numpy as np
import pandas as pd

from pyitr._data.arguments import listing
from pyitr._data.columns import Integers, Label, Mask, find_level
from pyitr._data.conditions import Condition, label_text
from pyitr._data.covariates import Names
from pyitr._data.declared import Missing, declared
from pyitr._data.dialects import PANDAS, SQL, Dialect, Path, R
from pyitr._data.parsing import Reader
from pyitr._errors import InputError
from pyitr._interface.arguments import documented

Branch = Union["Rule", Label, None]

_DEEPEST = 10


@dataclass(frozen=True, repr=False)
class Rule:
    """Those who meet every condition of `box` get `inside`, and all others get `outside`.

    Each is an arm or, in a tree, a further rule. Both are None in a rule that only names a group.
    """

    box: tuple[Condition, ...] = ()
    """The conditions, which are joined by AND."""
    inside: Branch = None
    """The arm, or further rule, for those who meet them all."""
    outside: Branch = None
    """The arm, or further rule, for everyone else."""

    def __post_init__(self) -> None:
        if not isinstance(self.box, tuple):
            raise InputError("A Rule holds a tuple of conditions. For text, use Rule.parse(text).")

    @staticmethod
    def parse(text: "str | Rule") -> "Rule":
        """Read a rule as it is printed, or only its conditions. Nothing in it is run as code.

        Parameters
        ----------
        text
            Such as 'age <= 65 and sex in {"F"}' or 'if age <= 65 then "Drug" else "Placebo"'.

        Examples
        --------
        >>> rule = pyitr.Rule.parse('age >= 60 and menostat == "Post"')
        >>> rule
        age >= 60 and menostat in {"Post"}
        >>> inside = rule.contains(pyitr.read_trial("example:gbsg2"))
        """
        if isinstance(text, Rule):
            return text
        reader = Reader(text, "rule", 'if age <= 65 and sex in {"F"} then "Drug" else "Placebo"')
        rule = _read_rule(reader, 0)
        reader.expect("")
        return rule

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """All of them. In a tree, from the root down and the "yes" branch first."""
        deeper = (it for branch in self._subtrees() for it in branch.conditions)
        return (*self.box, *deeper)

    def __str__(self) -> str:
        conditions = " and ".join(map(str, self.box))
        if self.inside is None or self.outside is None:
            return conditions or "everyone"
        inside, outside = (
            f"({branch})" if isinstance(branch, Rule) else label_text(branch)
            for branch in (self.inside, self.outside)
        )
        return (
            f"if {conditions} then {inside} else {outside}"
            if self.box
            else f"everyone gets {inside}"
        )

    __repr__ = __str__

    def _in_words(self, naming: Callable[[Hashable], str] = str) -> str:
        """The box for a reader, such as "Age (years) > 65 and Stage: III"."""
        return " and ".join(condition._in_words(naming) for condition in self.box) or "everyone"

    def _groups_in_words(self, naming: Callable[[Hashable], str] = str) -> list[str]:
        """Each group, in the order of `_leaves`: a box and all others, or a tree's leaves."""
        if not self._subtrees():
            return [self._in_words(naming), "all others"][: 1 + bool(self.box)]
        return [
            " and ".join(_step_in_words(box, met, naming) for box, met in path)
            for path, _ in self._leaves()
        ]

    @documented
    def contains(self, data: pd.DataFrame, *, na: Missing = None, as_is: Names = ()) -> pd.Series:
        """Whether each patient is inside the box."""
        self._refuse_tree("use .assign(data) for each patient's arm")
        data = declared(data, na, as_is)
        return pd.Series(self._meets(data), index=data.index, name="inside")

    @documented
    def assign(self, data: pd.DataFrame, *, na: Missing = None, as_is: Names = ()) -> pd.Series:
        """Each patient's arm."""
        if self.inside is None:
            raise InputError(f"The rule '{self}' names no arms. Use .contains(data).")
        data = declared(data, na, as_is)
        arms = pd.Series([arm for _, arm in self._leaves()]).array
        return pd.Series(arms[self._leaf_of(data)], index=data.index, name="arm")

    def to_query(self, arm: Label | None = None) -> str:
        """For `DataFrame.query`: those inside the box or, given `arm`, those who get it."""
        return self._export(PANDAS, arm)

    def to_r(self, arm: Label | None = None) -> str:
        """For R's `subset`: those inside the box or, given `arm`, those who get it."""
        return self._export(R, arm)

    def to_sql(self, arm: Label | None = None) -> str:
        """For a standard SQL WHERE: those inside the box or, given `arm`, those who get it."""
        return self._export(SQL, arm)

    def _export(self, dialect: Dialect, arm: Label | None) -> str:
        leaves = list(self._leaves())
        if arm is None:
            self._refuse_tree("name the arm whose patients you want with arm=")
            return dialect.write([leaves[0][0]])
        arms: list[Any] = list(dict.fromkeys(given for _, given in leaves))
        if str(arm) not in map(str, arms) and arm not in arms:
            raise InputError(f"arm={arm!r} is not in the rule. Use one of {listing(arms)}.")
        wanted = arms[find_level(arm, arms, "arm", "rule")]
        return dialect.write([path for path, given in leaves if given == wanted])

    def _subtrees(self) -> list["Rule"]:
        return [branch for branch in (self.inside, self.outside) if isinstance(branch, Rule)]

    def _refuse_tree(self, remedy: str) -> None:
        if self._subtrees():
            raise InputError(f"This rule is a tree, which has no single inside: {remedy}.")

    def _covariates(self) -> list[Hashable]:
        return list(dict.fromkeys(condition.covariate for condition in self.conditions))

    def _meets(self, data: pd.DataFrame) -> Mask:
        meets = np.ones(len(data), dtype=np.bool_)
        for condition in self.box:
            meets &= condition.holds(data)
        return meets

    def _leaves(self, path: Path = ()) -> Iterator[tuple[Path, Any]]:
        """Each group's way from the root, and its arm."""
        sides = ((True, self.inside), (False, self.outside)) if self.box else ((True, self.inside),)
        for met, branch in sides:
            further = (*path, (self.box, met))
            yield from branch._leaves(further) if isinstance(branch, Rule) else [(further, branch)]

    def _leaf_of(self, data: pd.DataFrame) -> Integers:
        """Each patient's position in `_leaves`."""
        inside, outside = (
            branch._leaf_of(data) if isinstance(branch, Rule) else 0
            for branch in (self.inside, self.outside)
        )
        before = len(list(self.inside._leaves())) if isinstance(self.inside, Rule) else 1
        return np.where(self._meets(data), inside, before + outside)


def _step_in_words(box: tuple[Condition, ...], met: bool, naming: Callable[[Hashable], str]) -> str:
    if met:
        return Rule(box)._in_words(naming)
    if len(box) > 1:
        return f"not ({Rule(box)._in_words(naming)})"
    return box[0]._opposite()._in_words(naming) + " (or missing)" * box[0]._gaps


def _read_rule(reader: Reader, depth: int) -> Rule:
    if depth > _DEEPEST:
        reader.refuse(f"at most {_DEEPEST} levels of brackets")
    if reader.take("everyone"):
        arm = reader.label() if reader.take("gets") else None
        return Rule((), arm, arm)
    if not reader.take("if"):
        return Rule(reader.box())
    box = reader.box()
    reader.expect("then")
    inside = _read_branch(reader, depth)
    reader.expect("else")
    return Rule(box, inside, _read_branch(reader, depth))


def _read_branch(reader: Reader, depth: int) -> Branch:
    if not reader.take("("):
        return reader.label()
    if reader.peek() != "if":
        reader.refuse("'if'")
    rule = _read_rule(reader, depth + 1)
    reader.expect(")")
    return rule
