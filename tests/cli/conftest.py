import shlex

import pytest

from pyitr.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        returned = main(shlex.split(command) if isinstance(command, str) else command)
        printed = capsys.readouterr()
        assert returned == status, printed.err
        if status:
            assert (printed.out, printed.err.count("\n")) == ("", 1)
        return printed.err if status else printed.out

    return run
