"""A live R session, and ways in and out of it that share no code with the bridge."""

import json
import math
import subprocess
from dataclasses import dataclass, fields, is_dataclass
from numbers import Real

import numpy as np
import pandas as pd
import pytest


@dataclass
class RValue:
    type: str
    classes: list[str]
    names: list[str]
    levels: list[str]
    values: list

    def __getitem__(self, name):
        return self.values[self.names.index(name)]

    def items(self):
        """A factor's are its labels."""
        if not self.levels:
            return self.values
        return [code and self.levels[code - 1] for code in self.values]


class RError(Exception):
    def __init__(self, message, classes):
        super().__init__(message)
        self.classes = classes


class Session:
    def __init__(self, command, environment, folder):
        self.folder, self.warnings = folder, []
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self.process = subprocess.Popen(command, env=environment, cwd=folder, text=True, **pipes)

    def send(self, code, **variables):
        lines = [f"{name} <- {r_code(value)}" for name, value in variables.items()]
        (self.folder / "job.R").write_text("\n".join([*lines, code, ""]), encoding="utf-8")
        print("job.R", file=self.process.stdin, flush=True)

    def wait_for(self, marker):
        assert f"{marker}\n" in iter(self.process.stdout.readline, ""), "R has ended"

    def receive(self):
        self.wait_for("<done>")
        outcome = _decode(json.loads((self.folder / "job.R.json").read_text()))
        self.warnings = outcome["warnings"].values
        if "error" in outcome.names:
            raise RError(outcome["error"].values[0], outcome["class"].values)
        return outcome["value"]

    def __call__(self, code, **variables):
        self.send(code, **variables)
        return self.receive()

    def close(self):
        self.process.communicate(timeout=60)


def _decode(node):
    if isinstance(node, str):
        return "".join(chr(int(point)) for point in node.split())
    if isinstance(node, list):
        return [_decode(item) for item in node]
    return RValue(*map(_decode, node.values())) if isinstance(node, dict) else node


def r_code(value):
    """R source for the value, with the type that an R user would have."""
    if value is None:
        return "NULL"
    if isinstance(value, pd.DataFrame):
        return f"data.frame({r_arguments(value)}, check.names = FALSE)"
    if isinstance(value, pd.Series):
        return _r_column(value)
    if isinstance(value, dict):
        return f"list({r_arguments(value)})"
    if isinstance(value, list):
        return f"c({', '.join(map(r_code, value))})"
    if isinstance(value, bool):
        return str(value).upper()
    return value.hex() if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def r_arguments(arguments):
    return ", ".join(f"{r_code(name)} = {r_code(value)}" for name, value in arguments.items())


def _r_column(series):
    cells = ",\n".join("NA" if pd.isna(cell) else r_code(cell) for cell in series.tolist())
    if isinstance(series.dtype, pd.CategoricalDtype):
        levels, ordered = series.cat.categories.tolist(), bool(series.cat.ordered)
        return f"factor(c({cells}), {r_code(levels)}, ordered = {r_code(ordered)})"
    kind = {"b": "logical", "i": "integer", "f": "double"}.get(series.dtype.kind, "character")
    return f"as.{kind}(c({cells}))"


def assert_same(python, r, where="result"):
    """R holds everything public that Python does, with each number within 1e-12."""
    if python is None:
        assert r is None, where
    elif isinstance(python, pd.DataFrame):
        named = any(name is not None for name in python.index.names)
        table = python.reset_index(allow_duplicates=True) if named else python
        assert r.classes == ["data.frame"] and r.names == list(map(str, table.columns)), where
        for (name, column), found in zip(table.items(), r.values, strict=True):
            assert_same(column.reset_index(drop=True), found, f"{where}${name}")
    elif isinstance(python, pd.Series):
        if isinstance(python.dtype, pd.CategoricalDtype):
            assert r.levels == list(map(str, python.cat.categories)), where
            assert ("ordered" in r.classes) == python.cat.ordered, where
        if python.index.dtype.kind == "O":
            assert r.names == list(map(str, python.index)), where
        _assert_cells(python.tolist(), r, where)
    elif is_dataclass(python):
        properties = (n for n in dir(python) if isinstance(getattr(type(python), n, 0), property))
        names = {n for n in (*(f.name for f in fields(python)), *properties) if n[0] != "_"}
        assert set(r.names) == names, where
        for name in names:
            assert_same(getattr(python, name), r[name], f"{where}${name}")
    elif isinstance(python, dict):
        assert r.names == list(map(str, python)), where
        for (name, item), found in zip(python.items(), r.values, strict=True):
            assert_same(item, found, f"{where}${name}")
    elif r.type == "list":
        for at, (item, found) in enumerate(zip(python, r.values, strict=True)):
            assert_same(item, found, f"{where}[[{at + 1}]]")
    else:
        _assert_cells(np.array(python, dtype=object).ravel(order="F").tolist(), r, where)


def _assert_cells(cells, r, where):
    known = [cell for cell in cells if not pd.isna(cell)]
    as_text = bool(r.levels) or not all(isinstance(cell, Real | np.bool_) for cell in known)
    for cell, found in zip(cells, r.items(), strict=True):
        if pd.isna(cell):
            assert found is None, where
        elif as_text:
            assert found == str(cell), where
        elif isinstance(cell, bool | np.bool_) or math.isinf(cell):
            assert found == cell, where
        else:
            assert found == pytest.approx(cell, rel=1e-12, abs=0), where
