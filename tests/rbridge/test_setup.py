"""The R package makes its own Python. Tiny stand-in wheels keep this quick and off the network."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import pyitr
from pyitr.rbridge._installation import package_source

MINOR = sys.version_info.minor
WHERE = "cat(pyitr:::host()())"
SERVER = "import numpy, sys\ndef serve(): return sys.prefix"


def write_wheel(folder, name, version, tag, files, requires=""):
    info = f"{name}-{version}.dist-info"
    files = files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-{tag}.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


def write_pyitr(folder, tag, version=pyitr.__version__, requires="numpy"):
    files = {"pyitr/__init__.py": "", "pyitr/rbridge/__init__.py": ""}
    files["pyitr/rbridge/_server.py"] = SERVER
    write_wheel(folder, "pyitr", version, tag, files, f"Requires-Dist: {requires}\n")


@pytest.fixture(scope="module")
def library(environment, require_r_packages, tmp_path_factory):
    require_r_packages("reticulate")
    folder = tmp_path_factory.mktemp("plain-library")
    command = ["R", "CMD", "INSTALL", f"--library={folder}", package_source()]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return folder


@pytest.fixture
def rscript(environment, library, tmp_path):
    """Runs R in the checkout, whose own pyitr folder must not be taken for the installed one."""
    settings = {key: value for key, value in environment.items() if not key.startswith("PY")}
    settings |= {"R_USER_CACHE_DIR": str(tmp_path / "my cache"), "PYITR_PYTHON": sys.executable}

    def run(code, **more):
        command = ["Rscript", "-e", f"library(pyitr, lib.loc = '{library.as_posix()}'); {code}"]
        options = {"cwd": Path(__file__).parents[2], "capture_output": True, "text": True}
        return subprocess.run(command, env=settings | more, **options)

    return run


@pytest.fixture
def wheels(tmp_path):
    folder = tmp_path / "the wheels (é)"
    folder.mkdir()
    write_wheel(folder, "numpy", "0.0.1", "py3-none-any", {"numpy.py": ""})
    return folder


def test_a_folder_of_wheels_is_enough_and_is_needed_only_once(rscript, wheels, tmp_path):
    write_pyitr(wheels, f"cp3{MINOR}-none-another_platform")
    write_pyitr(wheels, "py3-none-any")
    first = rscript(WHERE, PYITR_SOURCE=str(wheels))
    assert Path(first.stdout).is_relative_to(tmp_path / "my cache"), first.stderr
    assert "Setting up Python" in first.stderr
    for again in (rscript(WHERE, PYITR_SOURCE=str(wheels)), rscript(WHERE)):
        assert again.stdout == first.stdout and "Setting up" not in again.stderr


def test_a_failed_set_up_says_why_and_leaves_nothing(rscript, wheels, tmp_path):
    write_pyitr(wheels, "py3-none-any", requires="pandas")
    done = rscript(WHERE, PYITR_SOURCE=str(wheels))
    assert "pandas" in done.stderr and "could not install itself" in done.stderr
    assert not list(tmp_path.glob("my cache/R/pyitr/*"))


@pytest.mark.parametrize(
    ("source", "tag", "version", "said"),
    [
        ("", None, None, "set PYITR_SOURCE"),
        ("pyitr==0.1.0", None, None, "does not exist"),
        (None, "py3-none-any", "0.0.0", "no wheel of pyitr"),
        (None, f"cp3{MINOR + 1}-abi3-any", pyitr.__version__, "is not|not all for the same"),
    ],
)
def test_a_wrong_source_is_refused(rscript, wheels, source, tag, version, said):
    if tag:
        write_pyitr(wheels, tag, version)
    done = rscript(WHERE, PYITR_SOURCE=str(wheels) if source is None else source)
    assert done.returncode == 1 and any(words in done.stderr for words in said.split("|"))


def test_git_addresses_become_pips(rscript):
    addresses = {
        "https://git.invalid/pyitr.git@v1": "git+https://git.invalid/pyitr.git@v1",
        "git+file:///srv/pyitr": "git+file:///srv/pyitr",
        "git@git.invalid:team/pyitr.git": "git+ssh://git@git.invalid/team/pyitr.git",
        "https://files.invalid/pyitr-1-py3-none-any.whl": "https://files.invalid/pyitr-1-py3-none-any.whl",
    }
    code = "; ".join(f"writeLines(pyitr:::read_source('{given}')$choices)" for given in addresses)
    assert rscript(code).stdout.split() == list(addresses.values())


def test_r_as_a_child_process_as_on_windows(environment, require_r_packages, tmp_path):
    require_r_packages("reticulate")
    script = tmp_path / "my script.R"
    script.write_text(
        "cat(commandArgs(TRUE), nrow(read_trial('example:gbsg2')), sd(1:3)); q(status = 3)"
    )
    program = (
        "import sys; from pyitr.rbridge.spawned import run_r; sys.exit(run_r(sys.argv[1], ['a']))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, script], env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.returncode) == ("a 686 1", 3), done.stderr
