import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import pyitr
from tests.rbridge.session import Session

PYITR_R = [sys.executable, "-m", "pyitr", "r"]


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """For a process that runs this pyitr, and writes to no library or cache of the user's."""
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    library = tmp_path_factory.mktemp("library")
    paths = [str(Path(pyitr.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    kept = {name: value for name, value in os.environ.items() if name != "RETICULATE_PYTHON"}
    return kept | {
        "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache")),
        "R_LIBS": os.pathsep.join(filter(None, [str(library), os.environ.get("R_LIBS")])),
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    }


@pytest.fixture(scope="session")
def require_r_packages(environment):
    def require(*names):
        check = (
            "q(status = !all(nzchar(sapply(commandArgs(TRUE), \\(x) system.file(package = x)))))"
        )
        if subprocess.run(["Rscript", "-e", check, *names], env=environment).returncode:
            pytest.skip(f"needs the R packages {', '.join(names)}")

    return require


@pytest.fixture(scope="session")
def rpy2_command(environment):
    if not find_spec("rpy2"):
        pytest.skip("needs rpy2")
    return PYITR_R


@pytest.fixture(scope="session")
def reticulate_command(environment, require_r_packages):
    require_r_packages("reticulate")
    subprocess.run([*PYITR_R, "--install"], env=environment, check=True)
    return ["Rscript"]


@pytest.fixture(scope="session", params=["rpy2", "reticulate"])
def command(request):
    """What runs a script under each host."""
    return request.getfixturevalue(f"{request.param}_command")


@pytest.fixture(scope="session")
def r(command, environment, tmp_path_factory):
    """r(code, **variables) runs code in a session that lasts, and gives its last value."""
    script = Path(__file__).with_name("session.R")
    session = Session([*command, str(script)], environment, tmp_path_factory.mktemp("session"))
    yield session
    session.close()
