"""Counting cores, and joblib's backends for one machine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pyitr import _run


@pytest.mark.parametrize(
    ("quota", "expected"),
    [("150000 100000", 2), ("max 100000", 8), ("6400000 100000", 8), (None, 8)],
)
@pytest.mark.parametrize("has_affinity", [True, False])
def test_threads_are_the_cores_within_the_quota(
    tmp_path, monkeypatch, quota, expected, has_affinity
):
    if has_affinity:
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    else:
        monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64 if has_affinity else 8)
    monkeypatch.setattr(_run, "_CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    assert _run.thread_count(None) == expected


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
