"""Carries out a call: reads the files, runs the function and writes what was asked for."""

from collections.abc import Container
from pathlib import Path
from typing import Any

import pandas as pd

import pyitr
from pyitr._data.columns import column
from pyitr._errors import InputError
from pyitr._io.paths import writable, write_whole
from pyitr._output.exports import to_csv, to_json
from pyitr._output.result import Result
from pyitr.cli.commands import COMMANDS
from pyitr.cli.itr_layout import read_layout
from pyitr.cli.parser import Call
from pyitr.cli.signatures import Option


def run(call: Call) -> None:
    command, given = COMMANDS[call.name], call.given
    _check_outputs(given)
    saved = pyitr.load(given["saved"]) if command.reads_saved else None
    if not command.reads_table:
        _write_result(saved, given)
        return
    data = pyitr.read_trial(given["file"], **_arguments(call.reading, given))
    found = _compute(call, saved, data)
    if "labels" in given:
        write_whole(given["labels"], to_csv(_by_patient(found.labels, data, given.get("id"))))
    if not command.writes_table:
        _write_result(found, given)
    elif "output" in given:
        write_whole(given["output"], to_csv(found))
    else:
        print(to_csv(found), end="")


def _compute(call: Call, saved: Any, data: pd.DataFrame) -> Any:
    given = call.given
    arguments = _arguments(call.options, given, data.columns)
    if call.name == "predict":
        known = saved.settings.get("id")
        id = given.get("id", known if known in data.columns else None)
        dose = {"arm": given["arm"]} if "arm" in given else {}
        if dose:
            _require(saved, "HarmResult", given["saved"], "harm")
        return _by_patient(saved.predict(data, **dose), data, id)
    if call.name == "evaluate-responders":
        _require(saved, "ResponderResult", given["saved"], "responders")
        return saved.evaluate(data, **arguments)
    if call.name == "evaluate-rule":
        return pyitr.evaluate_rule(data, _rule(given["rule"]), **arguments)
    if "itr_layout" in given:
        data, implied = read_layout(data)
        arguments = implied | arguments
    return getattr(pyitr, COMMANDS[call.name].function)(data, **arguments)


def _arguments(
    options: list[Option], given: dict[str, Any], columns: Container[str] = ()
) -> dict[str, Any]:
    return {o.name: o.read(given[o.name], columns) for o in options if o.name in given}


def _rule(word: str) -> Any:
    if not word.lower().endswith(".json"):
        return pyitr.Rule.parse(word)
    saved = pyitr.load(word)
    _require(saved, "SubgroupResult", word, "subgroup")
    return saved.rule


def _require(saved: Result, kind: str, path: str, command: str) -> None:
    if type(saved).__name__ != kind:
        raise InputError(f"'{path}' is another kind of result. Name one from 'pyitr {command}'.")


def _by_patient(values: pd.Series | pd.DataFrame, data: pd.DataFrame, id: Any) -> pd.DataFrame:
    """Each row is led by its patient, or failing that by its number among the patients."""
    numbers = pd.Series(range(1, len(data) + 1), data.index, name="row")
    return pd.concat([numbers if id is None else column(data, id, "id"), values], axis=1)


def _check_outputs(given: dict[str, Any]) -> None:
    """Before the work, so that it is not lost, and so that no input is ever written over."""
    taken = {Path(given[key]).expanduser(): "an input" for key in ("file", "saved") if key in given}
    if given.get("rule", "").lower().endswith(".json"):
        taken[Path(given["rule"]).expanduser()] = "an input"
    for key in ("report", "plot", "save", "output", "labels"):
        if key not in given:
            continue
        file = writable(given[key])
        for other, role in taken.items():
            both_exist = file.exists() and other.exists()
            if file.samefile(other) if both_exist else file.resolve() == other.resolve():
                raise InputError(f"--{key} names '{file}', which is also {role}. Choose another.")
        taken[file] = f"named by --{key}"
    if "plot" in given:
        from pyitr._output.figures import image_suffix

        image_suffix(given["plot"])


def _write_result(result: Any, given: dict[str, Any]) -> None:
    text = to_json(result) if "json" in given else result.summary()
    for key, write in (("plot", result.plot), ("report", result.report), ("save", result.save)):
        if key in given:
            write(given[key])
    print(text)
