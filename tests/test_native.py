"""The choice among the builds of the core."""

import os
import pkgutil
import subprocess
import sys

import pytest

import pyitr
from pyitr._native import INSTRUCTION_SETS

SHOW = "from pyitr._native import _search; print(_search.__name__)"


def started_with(cap):
    environment = os.environ | {"PYITR_ISA": cap}
    command = [sys.executable, "-c", SHOW]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("cap", INSTRUCTION_SETS)
def test_the_environment_caps_the_instruction_set(cap):
    assert started_with(cap).stdout.strip() == f"pyitr._cores.{cap}.search"


def test_an_unknown_cap_is_refused():
    assert "PYITR_ISA is 'sse9'" in started_with("sse9").stderr


def test_a_walk_over_the_package_meets_no_build_that_could_be_too_wide():
    found = [module.name for module in pkgutil.walk_packages(pyitr.__path__, "pyitr.")]
    assert "pyitr._native" in found
    assert [name for name in found if "avx" in name] == []
