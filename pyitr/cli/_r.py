"""`pyitr r`, which hands all the words after a script to that script."""

import argparse

from pyitr import rbridge
from pyitr._errors import InputError
from pyitr._interface.entries import Command
from pyitr.cli._overview import command_parser, sentence


def run_r(command: Command, words: list[str]) -> int:
    parser = command_parser(command, "[SCRIPT [ARG ...]]", sentence(command.summary))
    text = "An R script and its own arguments. Without one, R's prompt opens."
    parser.add_argument("script", metavar="SCRIPT", nargs=argparse.REMAINDER, default=[], help=text)
    text = "Put the R package in your R library, for RStudio and Rscript."
    parser.add_argument("--install", action="store_true", default=False, help=text)
    given = parser.parse_args(words)
    if not given.install:
        return rbridge.main(given.script[0] if given.script else None, given.script[1:])
    if given.script:
        raise InputError("--install takes no script. Run the two commands one after the other.")
    rbridge.install()
    return 0
