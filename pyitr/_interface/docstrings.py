"""Reads numpy-style docstrings, for the pages that are drawn from them."""

import ast
import inspect
import re
import textwrap
from itertools import pairwise


def split_sections(docstring: str) -> tuple[str, dict[str, str]]:
    """The opening description, and each underlined section by its title."""
    description, *rest = re.split(r"\n(\w[\w ]*)\n-{3,}\n", docstring)
    return description.strip(), dict(zip(rest[::2], rest[1::2], strict=True))


def read_parameters(section: str) -> dict[str, tuple[str, str]]:
    """Each argument's stated type, which may be empty, and its text on one line."""
    entries = re.findall(r"^(\w[\w, ]*?)(?: ?:(.*))?\n((?: +.*\n?)+)", section, re.MULTILINE)
    return {
        name: (kind.strip(), " ".join(text.split()))
        for names, kind, text in entries
        for name in names.split(", ")
    }


def field_docstrings(cls: type) -> dict[str, str]:
    """Python keeps a property's docstring, but a field's is only in the source."""
    properties = inspect.getmembers(cls, lambda member: isinstance(member, property))
    found = {name: inspect.getdoc(member) or "" for name, member in properties}
    for base in reversed(cls.__mro__[:-1]):
        for definition in ast.parse(textwrap.dedent(inspect.getsource(base))).body:
            for pair in pairwise(getattr(definition, "body", ())):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = " ".join(text.split())
    return found
