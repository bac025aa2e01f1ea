"""R's help pages, from the Python docstrings."""

import inspect
import re
import textwrap
from dataclasses import is_dataclass
from typing import get_args, get_type_hints

from pyitr._interface.docstrings import field_docstrings, read_parameters, split_sections
from pyitr._interface.spelling import spelling
from pyitr.rbridge._catalogue import Export
from pyitr.rbridge._objects import public_fields, r_class, r_classes
from pyitr.rbridge._wording import in_r

_TYPES_IN_R = {
    "list of str": "character vector",
    "list of float": "numeric vector",
    "list of int": "numeric vector",
    "DataFrame": "data frame",
    "Series": "vector",
    "tuple": "list",
    "dict": "named list",
    "str": "string",
    "bool": "logical",
    "int": "whole number",
    "float": "number",
}
_UNDOCUMENTED = {
    "object": "The result.",
    "rule": "A rule: see `Rule.parse`.",
    "data": "A data frame with a row per patient. Columns are found by name.",
    "...": "Not used, except that the table may be named `data` or `newdata`.",
}
_FORMULA = (
    r"\item{formula}{In place of the arguments that name columns, as in"
    "\n  \\code{Surv(time, status) ~ %s}. Unnamed, it may come before or after the data."
    "\n  See \\link{formulas}.}"
)


def help_page(export: Export, example: str) -> str:
    description, sections = split_sections(inspect.getdoc(export.function) or "")
    title = description.partition("\n\n")[0].replace("\n", " ").rstrip(".")
    usage = export.name
    if export.is_s3:
        usage = rf"\method{{{export.name}}}{{{export.full_name.removeprefix(f'{export.name}.')}}}"
    described = _parameters(sections.get("Parameters", ""))
    if export.is_simulator:
        described["seed"] = "A whole number. By default it is drawn, so that `set.seed` holds."
    arguments = [
        _item(name, described.get(name) or _UNDOCUMENTED.get(name, "See the description."))
        if name != "formula"
        else _FORMULA % ("age + sex" if export.terms else "1")
        for name in export.defaults
    ]
    parts = {
        "name": export.full_name,
        "alias": export.full_name,
        "title": _prose(title),
        "description": _block(_prose(description)),
        "usage": _block(export.signature(usage).replace("%", r"\%")),
        "arguments": _block("\n".join(arguments)),
        "value": _block(_value(export, sections.get("Returns", ""))),
        "seealso": r"\link{pyitr-package}, \link{results}, \link{tidiers}",
        "examples": _block(example.strip().replace("%", r"\%")),
    }
    return "".join(f"\\{tag}{{{text}}}\n" for tag, text in parts.items() if text)


def _parameters(section: str) -> dict[str, str]:
    described = {}
    for name, (kind, text) in read_parameters(section).items():
        kind = re.sub(r",? (optional|default .*)$", "", kind)
        kind = _translate(re.sub(r"[{}]", "", kind), _TYPES_IN_R)
        whole = f"{f'({kind})' if kind else ''} {text} {spelling(name).in_r}"
        if spelling(name).python_only:
            whole = "A model cannot be passed from R. Leave it out."
        described[name] = " ".join(whole.split())
    return described


def _value(export: Export, section: str) -> str:
    result = export.returns
    kind, _, text = section.partition("\n")
    if not (isinstance(result, type) and is_dataclass(result)):
        kind = _translate(kind or getattr(result, "__name__", ""), _TYPES_IN_R)
        return _prose(f"A {kind}. {' '.join(text.split())}".strip())
    described = field_docstrings(result)
    for name, hint in get_type_hints(result).items():
        for inner in (hint, *get_args(hint)):
            if isinstance(inner, type) and is_dataclass(inner) and not r_classes(inner):
                parts = ", ".join(f"`{part}`" for part in public_fields(inner))
                described[name] = f"{described.get(name, '')} It holds {parts}.".strip()
    fields = [_item(name, described.get(name, "")) for name in public_fields(result)]
    opening = f"A list of class {r_class(result)}. {' '.join(text.split())}".strip()
    return "\n".join([_prose(opening), *fields])


def _item(name: str, text: str) -> str:
    item = rf"\item{{{name}}}{{{_prose(text) or 'As the summary shows it.'}}}"
    return textwrap.fill(
        item, 98, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )


def _block(text: str) -> str:
    return text and f"\n{text}\n"


def _prose(text: str) -> str:
    """With Python's notation turned into R's, and Rd's special characters escaped."""
    text = re.sub(r"[\\%{}]", r"\\\g<0>", in_r(text))
    return re.sub(r"`([^`]+)`", r"\\code{\1}", text)


def _translate(text: str, words: dict[str, str]) -> str:
    return re.sub(rf"(?<![\"\w])({'|'.join(words)})\b", lambda word: words[word[0]], text)
