import errno
import itertools
import os
from contextlib import nullcontext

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


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes and links")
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


@pytest.mark.parametrize(("refusals", "kept"), [(1, "new"), (99, "old")])
def test_a_file_that_windows_holds_open_is_waited_for_briefly(
    tmp_path, monkeypatch, refusals, kept
):
    replace, tries = os.replace, itertools.count()

    def held(source, target):
        if next(tries) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    file = tmp_path / "report.docx"
    file.write_text("old")
    monkeypatch.setattr(os, "replace", held)
    refusal = pytest.raises(InputError, match="another program has it open")
    with refusal if kept == "old" else nullcontext():
        write_whole(file, "new")
    assert file.read_text() == kept
    assert list(tmp_path.iterdir()) == [file]


def test_a_tilde_is_the_home_folder_only_before_a_separator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    write_whole("~draft.csv", "here")
    write_whole("~/a.csv", "at home")
    assert (tmp_path / "~draft.csv").read_text() == "here"
    assert (tmp_path / "home" / "a.csv").read_text() == "at home"
    with pytest.raises(InputError, match="backslashes"):
        readable("C:\trials\001\0.csv")


@pytest.mark.skipif(os.name != "nt", reason="needs Windows")
@pytest.mark.parametrize("name", ["con.html", "NUL", "why?.html", "at 12:30.html"])
def test_a_name_that_windows_forbids_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="does not allow"):
        write_whole(tmp_path / name, "")
