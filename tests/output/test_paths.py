import errno
import os

import pytest

from pyitr import InputError
from pyitr._io.paths import readable, write_whole


def test_a_full_disk_leaves_the_old_file_whole_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file = tmp_path / "result.json"
    file.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"result\.json.*No space left"):
        write_whole(file, "new")
    assert file.read_text() == "old"
    assert list(tmp_path.iterdir()) == [file]


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    file, link = tmp_path / "result.json", tmp_path / "latest.json"
    file.write_text("old")
    file.chmod(0o600)
    link.symlink_to(file)
    write_whole(link, "né")
    assert link.is_symlink()
    assert file.read_bytes() == "né".encode()
    assert file.stat().st_mode & 0o777 == 0o600


def test_bad_paths_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"no folder .*absent"):
        write_whole(tmp_path / "absent" / "a.json", "")
    with pytest.raises(InputError, match="is a folder"):
        write_whole(tmp_path, "")
    with pytest.raises(InputError, match=r"absent\.csv"):
        readable(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a int"):
        readable(3)
