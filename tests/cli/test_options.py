import inspect
import subprocess
import sys
from importlib import import_module
from operator import attrgetter

import pytest

from pyitr import rbridge
from pyitr.cli.commands import COMMANDS
from pyitr.cli.parser import parse
from pyitr.cli.signatures import describe


def test_help_loads_no_scientific_library():
    script = f"""
import contextlib, sys
from pyitr.cli import main
for words in ([], *([name] for name in {list(COMMANDS)})):
    with contextlib.suppress(SystemExit):
        main([*words, "--help"])
sys.exit(str(set(sys.modules) & {{"numpy", "pandas", "scipy", "matplotlib", "pyarrow"}}))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == "set()\n"
    assert done.stdout.count("\nexample") == len(COMMANDS) + 1


def test_python_m_pyitr_exits_with_the_status_and_no_traceback():
    command = [sys.executable, "-m", "pyitr", "show", "absent.json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.parametrize("name", [name for name, it in COMMANDS.items() if it.function])
def test_every_keyword_argument_is_an_option_with_help(name):
    command = COMMANDS[name]
    function = attrgetter(command.function)(import_module(f"pyitr.{command.package}"))
    parameters = inspect.signature(function).parameters.values()
    expected = {p.name: p.default is p.empty for p in parameters if p.kind is p.KEYWORD_ONLY}
    expected.pop("outcome_model", None)
    options = describe(command.package, command.function)[1]
    assert {option.name: option.default is None for option in options} == expected
    assert [option.name for option in options if not option.help] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_the_examples_parse(name):
    for line in COMMANDS[name].example.replace("\\\n", "").splitlines():
        assert parse(line.split()[1:]).name == name


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--covariates", "a,b", "c", "--covariates", "d"], ["a", "b", "c", "d"]),
        (["--covariates", "weight, kg", "2020"], ["weight, kg", "2020"]),
        (["--covariates", ""], []),
        (["--outcome", "1"], "1"),
        (["--control", "None"], "None"),
        (["--positive", '["a,b"]'], ["a,b"]),
        (["--depth", "auto"], "auto"),
        (["--cuts", "4"], 4),
        (["--cuts", "0.25,0.5"], [0.25, 0.5]),
        (["--cuts", '{"age": [50]}'], {"age": [50]}),
        (["--margin", "-0.5"], -0.5),
        (["--propensity", "0.5"], 0.5),
        (["--min_share=0.1"], 0.1),
        (["--importance", "none"], None),
        (["--no-progress"], False),
    ],
)
def test_words_become_arguments(words, expected):
    call = parse(["subgroup", "trial.csv", "--itr-layout", *words])
    (option,) = (option for option in call.options if option.name in call.given)
    assert repr(option.read(call.given[option.name], ["weight, kg"])) == repr(expected)


def test_r_gets_everything_after_the_script_untouched(run, monkeypatch):
    calls = []
    monkeypatch.setattr(rbridge, "main", lambda *arguments: calls.append(arguments) or 0)
    monkeypatch.setattr(rbridge, "install", lambda: calls.append("install"))
    for command in ("r", "r a.R --help --install --my_option", "r --install"):
        run(command)
    assert calls == [(None, []), ("a.R", ["--help", "--install", "--my_option"]), "install"]
