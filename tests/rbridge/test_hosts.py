"""Starting R: the command, a program, a notebook, and what is said when something is lacking."""

import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

import pyitr


def run(command, environment, **options):
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def test_a_script_gets_its_arguments_and_gives_its_status(rpy2_command, environment, tmp_path):
    script = tmp_path / "my é.R"
    script.write_text("commandArgs(TRUE)\nexists('find_harm')\nmessage('aside')\nq(status = 3)\n")
    done = run([*rpy2_command, script, "ü b", "--help"], environment)
    assert done.stdout.split() == ["[1]", '"ü', 'b"', '"--help"', "[1]", "TRUE"]
    assert (done.stderr, done.returncode) == ("aside\n", 3)


def test_an_error_ends_a_script(rpy2_command, environment, tmp_path):
    (tmp_path / "a.R").write_text("read_trial('absent.csv')\ncat('carried on')\n")
    done = run([*rpy2_command, "a.R"], environment, cwd=tmp_path)
    assert (done.stdout, done.returncode) == ("", 1)
    assert done.stderr.startswith("Error: Cannot read 'absent.csv'")


def test_the_prompt_outlives_an_error_and_ctrl_c(rpy2_command, environment):
    import pty

    ours, theirs = pty.openpty()
    take_terminal = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", take_terminal, *rpy2_command]

    def answer(typed, expected):
        os.write(ours, typed)
        shown = b""
        while expected not in shown:
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 4096)

    with subprocess.Popen(command, env=environment | {"TERM": "dumb"}, stdin=theirs) as process:
        try:
            answer(b"", b"> ")
            answer(b"read_trial('absent.csv')\n", b"Cannot read")
            answer(b"{ cat(6 * 7, fill = TRUE); repeat NULL }\n", b"42")
            answer(b"\x03", b"> ")
            answer(b"nrow(read_trial('example:gbsg2')) * interactive()\n", b"686")
            os.write(ours, b"q()\n")
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


PROGRAM = """
from pyitr import rbridge
rbridge.start()
import pandas as pd, pyitr, pytest

data = pd.DataFrame({
    "n": pd.array([1, None], "Int64"), "s": ["NA", None], "b": pd.array([None, True], "boolean"),
    "f": pd.Categorical([None, "é"], ["z", "é"], ordered=True),
})
classes = rbridge.run("sapply(d, class)[1:3]", d=data)
assert classes == {"n": "integer", "s": "character", "b": "logical"}
assert rbridge.run("which(is.na(d))") == [2, 4, 5, 7]
back = rbridge.run("on.exit(gc()); d")
assert back.isna().values.tolist() == data.isna().values.tolist() and back.f.dtype == data.f.dtype
assert rbridge.run("function() 1") is None
found = rbridge.run("search_rules(cbind(age = 1:10), cbind(0, 1:10 - 5.5))")
assert found.predict(pd.DataFrame({"age": [2, 9]})).tolist() == [1, 2]
assert rbridge.run("fit$value", fit=found) == found.value
with pytest.raises(pyitr.InputError, match="Cannot read"):
    rbridge.run("read_trial('absent.csv')")

from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("%load_ext pyitr.rbridge").raise_error()
shell.run_cell("%%R\\ncat('rows:', nrow(read_trial('example:gbsg2')))").raise_error()
"""


def test_a_program_and_a_notebook(rpy2_command, environment, tmp_path):
    done = run([sys.executable, "-c", PROGRAM], environment | {"IPYTHONDIR": str(tmp_path)})
    assert done.returncode == 0 and "rows: 686" in done.stdout, done.stderr


def test_a_wrong_rpy2_gets_the_command_that_mends_it(rpy2_command, environment, tmp_path):
    (tmp_path / "rpy2.py").write_text("raise OSError('undefined symbol: R_getVar')")
    path = os.pathsep.join([str(tmp_path), environment["PYTHONPATH"]])
    done = run(rpy2_command, environment | {"PYTHONPATH": path}, input="")
    is_new = run(["Rscript", "-e", "cat(getRversion() >= '4.5')"], environment).stdout == "TRUE"
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "does not work with this R" in done.stderr and "-m pip install" in done.stderr
    assert ("'rpy2>=3.6'" if is_new else "rpy2==3.5.17") in done.stderr


def test_a_python_without_pyitr_is_explained(reticulate_command, environment, tmp_path):
    (tmp_path / "pyitr.py").write_text("raise ImportError('not here')")
    code = "pyitr::read_trial('example:gbsg2')"
    done = run(["Rscript", "-e", code], environment | {"PYTHONPATH": str(tmp_path)}, cwd=tmp_path)
    assert done.returncode == 1 and "Run 'pyitr r --install'" in done.stderr


@pytest.mark.parametrize("words", [["r"], ["r", "--install"]])
def test_without_r_the_bridge_says_so(words):
    no_r = {"PATH": "", "PYTHONPATH": str(Path(pyitr.__file__).parents[1])}
    done = run([sys.executable, "-m", "pyitr", *words], no_r)
    assert done.returncode == 2 and done.stderr.startswith("pyitr: There is no R on PATH.")


def test_nothing_else_needs_r():
    code = """
import importlib, pkgutil, sys
sys.modules["rpy2"] = None
import pyitr
for module in pkgutil.walk_packages(pyitr.__path__, "pyitr."):
    if "__main__" not in module.name:
        importlib.import_module(module.name)
print(pyitr.search_rules([[1], [2]], [[0, -1], [0, 1]]).value)
"""
    no_r = {"PATH": "", "PYTHONPATH": str(Path(pyitr.__file__).parents[1])}
    assert run([sys.executable, "-c", code], no_r).stdout == "0.5\n"
