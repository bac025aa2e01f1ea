"""From the typed words to a call."""

import argparse
import re
import textwrap
from dataclasses import dataclass
from typing import Any, NoReturn

from pyitr import __version__
from pyitr._errors import InputError
from pyitr.cli.commands import COMMANDS, Command
from pyitr.cli.signatures import Option, describe, flag

_LAYOUT_SUPPLIES = ("outcome", "treatment", "covariates", "better")
_UNSTATED_DEFAULTS = ("None", "()", "False")


@dataclass(frozen=True)
class Call:
    name: str
    given: dict[str, Any]
    """Only what was typed, so that every default is the function's own."""
    options: list[Option]
    reading: list[Option]
    """The options of `read_trial`."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            **settings,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{_sentence(message)} See '{self.prog} --help'.")


def parse(argv: list[str]) -> Call:
    name = _top_parser().parse_args(argv[:1] or ["--help"]).command
    command = COMMANDS[name]
    if name == "r":
        return Call(name, vars(_r_parser(command).parse_args(argv[1:])), [], [])
    about, options = _sentence(command.summary), list[Option]()
    if command.function:
        about, options = describe(command.package, command.function)
    reading = describe("_io", "read_trial")[1] if command.reads_table else []
    parser = _command_parser(name, command, about, options, reading)
    # --min_share, as the function spells it, is --min-share.
    words = [re.sub(r"^--\w+", lambda match: match[0].replace("_", "-"), word) for word in argv[1:]]
    given = vars(parser.parse_args(words))
    supplied = {*given, *(_LAYOUT_SUPPLIES if "itr_layout" in given else ())}
    absent = [flag(o.name) for o in options if o.default is None and o.name not in supplied]
    if absent:
        parser.error(f"the following arguments are required: {', '.join(absent)}")
    return Call(name, given, options, reading)


def _top_parser() -> _Parser:
    listed = "\n".join(f"  {name:21}{command.summary}" for name, command in COMMANDS.items())
    example = "\n".join(COMMANDS["subgroup"].example.splitlines()[:2])
    parser = _Parser(
        prog="pyitr",
        usage="pyitr COMMAND FILE [options]",
        description="Subgroup analysis for clinical trials, with a check that each finding is real."
        f"\n\ncommands:\n{listed}",
        epilog=f"example, on a real trial that is already installed:\n{_indent(example)}\n\n"
        "'pyitr COMMAND --help' lists a command's options.",
    )
    parser.add_argument("command", choices=COMMANDS, help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=f"pyitr {__version__}")
    return parser


def _command_parser(
    name: str, command: Command, about: str, options: list[Option], reading: list[Option]
) -> _Parser:
    inputs = " SAVED" * command.reads_saved + " FILE" * command.reads_table
    parser = _Parser(
        prog=f"pyitr {name}",
        usage=f"pyitr {name}{inputs} [options]",
        description=about,
        epilog=f"example:\n{_indent(command.example)}",
    )
    if command.reads_saved:
        parser.add_argument("saved", metavar="SAVED", help="A result that --save wrote.")
    if command.reads_table:
        formats = "CSV, TSV, Excel, Parquet, SAS, Stata, SPSS or RDS"
        parser.add_argument("file", metavar="FILE", help=f"The table: {formats}.")
    required = parser.add_argument_group("required")
    optional = parser.add_argument_group("analysis")
    if name == "evaluate-rule":
        text = "The rule as it was printed, or a saved result of 'pyitr subgroup' (.json)."
        required.add_argument("--rule", required=True, help=text)
    if name == "subgroup":
        text = (
            "The file is laid out as for the ITR package: ID, Cont*, Ord*, Nom*, A, Y, and the "
            "probability of the arm received. Higher is better. No column need be named."
        )
        optional.add_argument("--itr-layout", action="store_true", help=text)
    if name == "predict":
        text = "The column that names each row. By default, the one in the analysis."
        optional.add_argument("--id", metavar="X", help=text)
        text = "With a result of 'pyitr harm': the dose to judge. By default, each patient's worst."
        optional.add_argument("--arm", metavar="X", help=text)
    for option in options:
        _add(required if option.default is None else optional, option)
    outputs = parser.add_argument_group("output")
    _add_outputs(outputs, command)
    if name == "beneficiaries":
        outputs.add_argument("--labels", metavar="PATH", help="Write each patient's label, as CSV.")
    group = parser.add_argument_group("reading the file")
    for option in reading:
        _add(group, option)
    return parser


def _r_parser(command: Command) -> _Parser:
    parser = _Parser(
        prog="pyitr r",
        usage="pyitr r [SCRIPT [ARG ...]]",
        description=_sentence(command.summary),
        epilog=f"example:\n{_indent(command.example)}",
    )
    text = "An R script and its own arguments. Without one, R's prompt opens."
    parser.add_argument("script", metavar="SCRIPT", nargs=argparse.REMAINDER, default=[], help=text)
    text = "Put the R package in your R library, for RStudio and Rscript."
    parser.add_argument("--install", action="store_true", help=text)
    return parser


def _add(group: Any, option: Option) -> None:
    text = re.sub(r"`(\w+)`", r"\1", option.help).replace("%", "%%")
    if option.default not in (None, *_UNSTATED_DEFAULTS):
        text += f" Default: {str(option.default).strip(chr(39))}."
    if option.is_switch:
        group.add_argument(flag(option.name), action=argparse.BooleanOptionalAction, help=text)
    elif option.takes_several:
        group.add_argument(flag(option.name), nargs="+", action="extend", metavar="X", help=text)
    else:
        group.add_argument(flag(option.name), metavar="X", help=text)


def _add_outputs(group: Any, command: Command) -> None:
    if command.writes_table:
        group.add_argument(
            "--output", metavar="PATH", help="Write the CSV here, not to the screen."
        )
        return
    group.add_argument("--report", metavar="PATH", help="Write a report, as one HTML page.")
    group.add_argument("--plot", metavar="PATH", help="Write the charts, as .png, .pdf or .svg.")
    group.add_argument("--save", metavar="PATH", help="Save the result, for 'pyitr predict'.")
    group.add_argument("--json", action="store_true", help="Print JSON in place of the summary.")


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def _indent(text: str) -> str:
    return textwrap.indent(text, "  ")
