"""`pyitr --help`, and the choice of a command. It needs the standard library only."""

import argparse
import textwrap
from typing import NoReturn

from pyitr import __version__
from pyitr._errors import InputError
from pyitr._interface.entries import COMMANDS, Command, Entry


class Parser(argparse.ArgumentParser):
    """It keeps only what was typed, so that every default is the function's own."""

    def __init__(self, prog: str, usage: str, description: str, epilog: str) -> None:
        super().__init__(
            prog,
            f"{prog} {usage}",
            description,
            epilog,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{sentence(message)} See '{self.prog} --help'.")


def choose_command(first_word: list[str]) -> tuple[Entry, Command]:
    commands = [command for _, command in COMMANDS.values()]
    width = max(map(len, COMMANDS)) + 2
    listed = "\n".join(f"  {command.name:{width}}{command.summary}" for command in commands)
    example = "\n".join(commands[0].example.splitlines()[:2])
    parser = Parser(
        "pyitr",
        "COMMAND FILE [options]",
        "Subgroup analysis for clinical trials, with a check that each finding is real."
        f"\n\ncommands:\n{listed}",
        f"example, on a real trial that is already installed:\n{textwrap.indent(example, '  ')}"
        "\n\n'pyitr COMMAND --help' lists a command's options.",
    )
    parser.add_argument("command", choices=COMMANDS, help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=f"pyitr {__version__}")
    return COMMANDS[parser.parse_args(first_word or ["--help"]).command]


def command_parser(command: Command, usage: str, description: str) -> Parser:
    example = f"example:\n{textwrap.indent(command.example, '  ')}"
    return Parser(f"pyitr {command.name}", usage, description, example)


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
