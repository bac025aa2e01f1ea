"""Carries out a call: reads the files, runs the function and writes what was asked for."""

import ast
import json
import re
import shlex
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._errors import InputError
from pyitr._interface.entries import COMMANDS
from pyitr._io.files import read_trial
from pyitr._io.paths import writable, write_whole
from pyitr._output.exports import to_csv, to_json
from pyitr._output.formats import image_suffix, report_format
from pyitr._output.loading import load
from pyitr._output.result import Result
from pyitr.cli._options import Option, Typed
from pyitr.cli._parser import Call, Input
from pyitr.cli._saved_results import by_patient

_TEXT = r"""'[^']*'|"[^"]*\""""
_COLLECTION = rf"""\[(?:{_TEXT}|[^]'"])*\]|\{{(?:{_TEXT}|[^}}'"])*\}}"""


def run(call: Call) -> None:
    _check_outputs(call)
    inputs = [_read(given, call.typed) for given in call.inputs]
    tables = [table for table in inputs if isinstance(table, pd.DataFrame)]
    columns = {name for table in tables for name in table.columns}
    arguments = _arguments(call.options, call.typed, columns)
    with _refusals_with_flags([*call.options, *call.inputs[-1].reading, *call.inputs[0].reading]):
        if call.layout:
            inputs[0], implied = call.layout(inputs[0])
            arguments = implied | arguments
            call.check_required(arguments)
        found = call.function(*inputs, **arguments)
    if isinstance(found, Result):
        _write_result(found, call, tables)
    elif "output" in call.files:
        write_whole(call.files["output"], to_csv(found))
    else:
        print(to_csv(found), end="")


def _read(given: Input, typed: dict[str, Typed]) -> Any:
    path = str(typed[given.argument.name])
    if given.argument.results:
        return _saved(path, given.argument)
    with _refusals_with_flags(given.reading):
        return read_trial(path, **_arguments(given.reading, typed))


def _arguments(
    options: list[Option], typed: dict[str, Typed], columns: Container[str] = ()
) -> dict[str, Any]:
    def value(option: Option, words: Typed) -> Any:
        is_saved = _names_saved(option, words)
        return _saved(str(words), option) if is_saved else option.read(words, columns)

    return {it.name: value(it, typed[it.key]) for it in options if it.key in typed}


def _names_saved(option: Option, words: Typed) -> bool:
    return bool(option.results) and str(words).lower().endswith(".json")


def _saved(path: str, option: Option) -> Result:
    saved: Result = load(path)
    if isinstance(saved, option.results):
        return saved
    wanted = {kind.__name__ for base in option.results for kind in (base, *base.__subclasses__())}
    makers = (f"'pyitr {name}'" for name, (entry, _) in COMMANDS.items() if entry.gives in wanted)
    raise InputError(f"'{path}' is another kind of result. Name one from {' or '.join(makers)}.")


@contextmanager
def _refusals_with_flags(options: list[Option]) -> Iterator[None]:
    """A refusal says control= where this user types --control. Quoted text is the user's own."""
    flags = {option.name: option.flag for option in options}

    def reword(match: re.Match[str]) -> str:
        if match[1] not in flags:
            return match[0]
        return flags[match[1]] + (f" {_as_typed(match[2])}" if match[2] else " " * bool(match[3]))

    try:
        yield
    except InputError as error:
        argument = rf"(?<!\w)'[^']*'|\b(\w+)=(?:({_COLLECTION})|(?=([^\s.,)])?))"
        message = re.sub(r"\bread_trial\((\w+=)\)", r"\1", str(error))
        message = re.sub(r"^\w+(?=: )", lambda match: flags.get(match[0], match[0]), message)
        raise InputError(re.sub(argument, reword, message)) from error


def _as_typed(written: str) -> str:
    """A list, or a dict of lists, as the words that give it."""
    try:
        value = ast.literal_eval(written)
    except (ValueError, SyntaxError):
        return written
    pairs = value.items() if isinstance(value, dict) else [("", value)]
    lists = {f"{name}=" * bool(name): list(map(str, as_list(items))) for name, items in pairs}
    words = [name + ",".join(items) for name, items in lists.items()]
    has_signs = any(re.search(r'[,"\[{]', item) for items in lists.values() for item in items)
    if has_signs or any(word.startswith("-") for word in words):
        return shlex.quote(json.dumps(value, ensure_ascii=False))
    return shlex.join(words)


def _paths_read(call: Call) -> Iterator[str]:
    for given in call.inputs:
        yield str(call.typed[given.argument.name])
    for option in (*call.options, *(it for given in call.inputs for it in given.reading)):
        words = call.typed.get(option.key)
        if words and (option.spelling.path or _names_saved(option, words)):
            yield from words if isinstance(words, list) else [str(words)]


def _check_outputs(call: Call) -> None:
    """Before the work, so that it is not lost, and so that no input is ever written over."""
    taken = {Path(path).expanduser(): "an input" for path in _paths_read(call)}
    for key, path in call.files.items():
        file = writable(path)
        for other, role in taken.items():
            both_exist = file.exists() and other.exists()
            if file.samefile(other) if both_exist else file.resolve() == other.resolve():
                raise InputError(f"--{key} names '{file}', which is also {role}. Choose another.")
        taken[file] = f"named by --{key}"
    if "plot" in call.files:
        image_suffix(call.files["plot"])
    if "report" in call.files:
        report_format(call.files["report"])


def _write_result(result: Result, call: Call, tables: list[pd.DataFrame]) -> None:
    text = to_json(result) if "json" in call.typed else result.summary()
    title: dict[str, Any] = {"title": call.typed["title"]} if "title" in call.typed else {}
    writers = {
        "report": lambda path: result.report(path, **title),
        "plot": result.plot,
        "save": result.save,
    }
    for key, path in call.files.items():
        if key in writers:
            writers[key](path)
        else:
            rows = by_patient(getattr(result, key), tables[0], result.settings.get("id"))
            write_whole(path, to_csv(rows))
    print(text)
