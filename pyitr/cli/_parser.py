"""From the typed words to a call. The options are drawn from the function that a command calls."""

import argparse
import inspect
import pkgutil
import re
import typing
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pyitr._interface.entries import Command, Entry
from pyitr._io.files import read_trial
from pyitr.cli._options import Option, Typed, describe, flag
from pyitr.cli._overview import Parser, command_parser

Layout = Callable[[pd.DataFrame], tuple[pd.DataFrame, dict[str, Any]]]

_FORMATS = "CSV, TSV, Excel, Parquet, SAS, Stata, SPSS, R or Dataset-JSON"
_RESULT_FILES = {
    "report": "Write a report: a web page (.html) or a Word document (.docx).",
    "plot": "Write the charts, as .png, .pdf or .svg.",
    "save": "Save the result, for the commands that take SAVED.",
}
_TABLE_FILES = {"output": "Write the CSV here, not to the screen."}


@dataclass(frozen=True)
class Input:
    """A file that is named before the options: a table or a saved result."""

    argument: Option
    reading: list[Option]
    """The options of `read_trial`, for a table."""


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    inputs: list[Input]
    options: list[Option]
    typed: dict[str, Typed]
    """The words of each input and option that was given, by its key."""
    files: dict[str, str]
    """The path for each option that writes a file."""
    layout: Layout | None
    parser: Parser

    def check_required(self, supplied: dict[str, Any]) -> None:
        absent = [it.flag for it in self.options if it.is_required and it.name not in supplied]
        if absent:
            self.parser.error(f"the following arguments are required: {', '.join(absent)}")


def parse(entry: Entry, command: Command, words: list[str]) -> Call:
    function = entry.resolve()
    about, arguments = describe(function)
    inputs = _inputs(entry, arguments[: len(command.inputs)])
    options = arguments[len(inputs) :]
    parser = command_parser(command, f"{' '.join(command.inputs)} [options]", _plain(about))
    _add_arguments(parser, command, inputs, options)
    layout = pkgutil.resolve_name(command.layout) if command.layout else None
    if layout:
        summary = " ".join((inspect.getdoc(layout) or "").partition("\n\n")[0].split())
        parser.add_argument(flag(layout.__name__), dest="layout", action="store_true", help=summary)
    gives_table = typing.get_type_hints(function)["return"] is pd.DataFrame
    written = _add_outputs(parser, gives_table)
    for metavar, table in zip(command.inputs, inputs, strict=True):
        group = parser.add_argument_group(f"reading {metavar}")
        for option in table.reading:
            if option.key not in (it.key for it in options):  # --id, --na and --as-is serve both
                _add(group, option)

    # --min_share, as the function spells it, is --min-share.
    words = [re.sub(r"^--\w+", lambda match: match[0].replace("_", "-"), word) for word in words]
    typed = vars(parser.parse_args(words))
    files = {key: typed.pop(key) for key in written if key in typed}
    files |= _take_per_patient_file(command.per_patient, typed)
    if "title" in typed and "report" not in files:
        parser.error("--title is the title of a report, so give --report too")
    call = Call(function, inputs, options, typed, files, typed.get("layout") and layout, parser)
    if not call.layout:
        call.check_required(typed)
    return call


def _inputs(entry: Entry, arguments: list[Option]) -> list[Input]:
    inputs: list[Input] = []
    for argument in arguments:
        if argument.name == "self":
            owner = replace(entry, name=entry.name.partition(".")[0]).resolve()
            argument = replace(argument, annotation=owner)
        prefix = f"{argument.name}_" if any(earlier.reading for earlier in inputs) else ""
        reading = [] if argument.results else describe(read_trial, prefix)[1][1:]
        inputs.append(Input(argument, reading))
    return inputs


def _add_arguments(
    parser: Parser, command: Command, inputs: list[Input], options: list[Option]
) -> None:
    for metavar, given in zip(command.inputs, inputs, strict=True):
        table = f"{given.argument.help or 'The table.'} {_FORMATS}."
        text = _plain(table) if given.reading else "A result that --save wrote."
        parser.add_argument(given.argument.name, metavar=metavar, help=text.replace("%", "%%"))
    required = parser.add_argument_group("required")
    optional = parser.add_argument_group("analysis")
    field = command.per_patient
    if field and field not in (option.name for option in options):
        optional.add_argument(flag(field), nargs=1, metavar="PATH", help="Write them as CSV.")
    for option in options:
        if option.name == field:
            writes = f"A word with no = is a file, to which each patient's {field} are written."
            option = replace(option, help=f"{option.help} {writes}")
        _add(required if option.is_required else optional, option)


def _add(group: Any, option: Option) -> None:
    spelling = option.spelling
    text = f"{_plain(option.help)} {spelling.in_shell}"
    if option.results:
        text += " A saved result is named by its .json file."
    if not (option.is_required or option.default in (None, ()) or option.default is False):
        text += f" Default: {option.default}."
    settings: dict[str, Any] = {"metavar": "PATH" if spelling.path else "X"}
    if spelling.switch:
        settings = {"action": argparse.BooleanOptionalAction}
    elif spelling.several:
        settings |= {"nargs": "+", "action": "extend"}
    group.add_argument(option.flag, help=text.replace("%", "%%"), **settings)


def _add_outputs(parser: Parser, gives_table: bool) -> list[str]:
    """Returns the options that write a file."""
    group = parser.add_argument_group("output")
    files = _TABLE_FILES if gives_table else _RESULT_FILES
    for key, text in files.items():
        group.add_argument(flag(key), metavar="PATH", help=text)
    if not gives_table:
        group.add_argument("--title", metavar="X", help="The report's title.")
        group.add_argument("--json", action="store_true", help="Print JSON, not the summary.")
    return list(files)


def _take_per_patient_file(field: str, typed: dict[str, Any]) -> dict[str, str]:
    paths = [word for word in typed.get(field, ()) if "=" not in word and word[:1] != "{"]
    if len(paths) != 1:
        return {}
    typed[field].remove(paths[0])
    if not typed[field]:
        del typed[field]
    return {field: paths[0]}


def _plain(text: str) -> str:
    """Without the docstring's marks, and with its {name: value} as the shell writes it."""
    text = re.sub(r"\{(\w+): (\w+)([^{}]*)\}", lambda it: f"{it[1]}={it[2]}".upper() + it[3], text)
    text = re.sub(r",? or a scikit-learn classifier", "", text)
    return re.sub(r"`([^`]+)`", r"\1", text)
