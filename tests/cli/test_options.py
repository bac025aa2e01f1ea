import inspect
import shlex
import subprocess
import sys

import pytest

from pyitr import InputError, rbridge
from pyitr._interface.entries import COMMANDS
from pyitr.cli import main
from pyitr.cli._options import Option
from pyitr.cli._parser import parse

DRAWN = [name for name, (_, command) in COMMANDS.items() if not command.own_parser]


def test_help_loads_no_scientific_library():
    script = """
import contextlib, sys
from pyitr.cli import main
for words in ([], ["--help"], ["--version"], ["r", "--help"]):
    with contextlib.suppress(SystemExit):
        main(words)
sys.exit(str(set(sys.modules) & {"numpy", "pandas", "scipy", "matplotlib", "pyarrow"}))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == "set()\n"
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)


def test_python_m_pyitr_exits_with_the_status_and_no_traceback():
    command = [sys.executable, "-m", "pyitr", "show", "absent.json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def examples(name):
    lines = COMMANDS[name][1].example.replace("\\\n", "").splitlines()
    return [parse(*COMMANDS[name], shlex.split(line)[2:]) for line in lines]


@pytest.mark.parametrize("name", DRAWN)
def test_every_argument_is_an_input_or_an_option_with_help(name, capsys):
    call = examples(name)[0]
    parameters = inspect.signature(call.function).parameters
    options = [*(given.argument for given in call.inputs), *call.options]
    assert [it.name for it in options] == [it for it in parameters if it != "outcome_model"]
    assert [option.name for option in call.options if not option.help] == []
    with pytest.raises(SystemExit):
        main([name, "--help"])
    printed = capsys.readouterr().out
    assert "\nexample" in printed
    assert all(f"  {option.flag}" in printed for option in call.options)


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        ("labels", ["AGE=Age, years", "X=a=b"], {"AGE": "Age, years", "X": "a=b"}),
        ("labels", ["weight, kg=2"], {"weight, kg": "2"}),
        ("by", ["sex,stage"], ["sex", "stage"]),
        ("by", ["age=50,65", "nodes=3"], {"age": [50, 65], "nodes": [3]}),
        ("by", ["sex,age=65", "nodes >= 3"], ["sex", {"age": [65]}, "nodes >= 3"]),
        ("by", ['stage in ["I", "II"]', 'a == "b,c"'], ['stage in ["I", "II"]', 'a == "b,c"']),
        ("where", ["ARM in ('A', 'B')"], "ARM in ('A', 'B')"),
        ("ordered", ["stage=I,II,10"], {"stage": ["I", "II", "10"]}),
        ("margin", ["low=0.5", "high=1"], {"low": 0.5, "high": 1}),
    ],
)
def test_pairs_and_phrases(name, words, expected):
    assert repr(Option(name, object, None, "").read(words, ["weight, kg"])) == repr(expected)


def test_a_name_with_two_values_is_refused():
    with pytest.raises(InputError, match="--cuts names 'age' twice"):
        Option("cuts", object, None, "").read(["age=50", "age=60"])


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
        (["--na", "a=x", "--na", '{"b": [-9]}'], {"a": ["x"], "b": [-9]}),
        (["--margin", "-0.5"], -0.5),
        (["--propensity", "0.5"], 0.5),
        (["--min_share=0.1"], 0.1),
        (["--importance", "none"], None),
        (["--no-progress"], False),
    ],
)
def test_words_become_arguments(words, expected):
    call = parse(*COMMANDS["subgroup"], ["trial.csv", "--itr-layout", *words])
    (option,) = (option for option in call.options if option.name in call.typed)
    assert repr(option.read(call.typed[option.name], ["weight, kg"])) == repr(expected)


def test_r_gets_everything_after_the_script_untouched(run, monkeypatch):
    calls = []
    monkeypatch.setattr(rbridge, "main", lambda *arguments: calls.append(arguments) or 0)
    monkeypatch.setattr(rbridge, "install", lambda: calls.append("install"))
    for command in ("r", "r a.R --help --install --my_option", "r --install"):
        run(command)
    assert calls == [(None, []), ("a.R", ["--help", "--install", "--my_option"]), "install"]
