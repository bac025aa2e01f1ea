"""Counting cores, and joblib's backends for one machine."""

import subprocess
import sys
from pathlib import Path

from pyitr import _run


def test_threads_are_the_cores_that_joblib_allows(monkeypatch):
    monkeypatch.setattr(_run, "_cores", _run._cores.__wrapped__)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert _run.thread_count(None) == 1
    assert _run.thread_count(5) == 5


# A process of its own, since the backend forks, which is unsafe beside other tests' threads.
ON_MULTIPROCESSING = """
import os
import joblib
from pyitr._output.loading import to_text
from pyitr._run import Work
import kinds

with joblib.parallel_config("multiprocessing", n_jobs=2):
    assert os.getpid() not in Work(workers=2).spread([lambda work: os.getpid()] * 2)
for kind, analyse in kinds.KINDS.items():
    alone = to_text(analyse(str)[1])
    with joblib.parallel_config("multiprocessing", n_jobs=2):
        assert to_text(analyse(str)[1]) == alone, kind
"""


def test_every_kind_of_result_is_the_same_on_the_multiprocessing_backend():
    program = f"import sys; sys.path.append({str(Path(__file__).parent)!r}){ON_MULTIPROCESSING}"
    done = subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
