"""Paths that users give: checked with a clear refusal, and written whole or not at all."""

import os
import re
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

from pyitr._errors import InputError

PathLike = str | os.PathLike[str]

# Windows cannot replace a file that is open. A virus scanner or an indexer lets go within this.
_REPLACE_WAITS_SECONDS = (0.02, 0.1, 0.4)
# A character that Windows forbids, or the name of a device. After a colon it would write a hidden
# stream of another file.
_NOT_A_WINDOWS_NAME = re.compile(r'[<>:"|?*\x01-\x1f]|^(CON|PRN|AUX|NUL|COM\d|LPT\d)(\.|$)', re.I)


def readable(path: PathLike) -> Path:
    file = _as_path(path)
    try:
        file.open("rb").close()
    except OSError as error:
        # Windows denies permission for a folder, and for a file that another program has locked.
        cause = "it is a folder" if os.path.isdir(file) else error.strerror  # noqa: PTH112
        may_be_locked = isinstance(error, PermissionError) and cause == error.strerror
        remedy = ", and that no other program has the file open" if may_be_locked else ""
        raise InputError(f"Cannot read '{file}': {cause}. Check the path{remedy}.") from None
    return file


def writable(path: PathLike) -> Path:
    """Cheap enough to call before a long analysis whose result would have nowhere to go."""
    file = _as_path(path)
    try:
        if os.name == "nt" and _NOT_A_WINDOWS_NAME.search(file.name):
            raise _cannot_write(file, "Windows does not allow that name")
        if not file.parent.is_dir():
            raise _cannot_write(file, f"there is no folder '{file.parent}'")
        if file.exists() and not file.is_file():
            raise _cannot_write(file, "it is a folder or a device, not a file")
        if not os.access(file if file.exists() else file.parent, os.W_OK):
            raise _cannot_write(file, "permission is denied")
    except OSError as error:
        raise _cannot_write(file, error.strerror) from None
    return file


def write_whole(path: PathLike, content: str | bytes) -> None:
    """An existing file is replaced only once the new one is complete and on the disk."""
    file = writable(path)
    target = file.resolve()
    draft = target.with_name(f".pyitr-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        _replace(draft, target)
    except OSError as error:
        raise _cannot_write(file, error.strerror) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _replace(draft: Path, target: Path) -> None:
    for wait in (0, *_REPLACE_WAITS_SECONDS):
        time.sleep(wait)
        with suppress(PermissionError):
            draft.replace(target)
            return
    raise InputError(
        f"Cannot replace '{target}': another program has it open, or permission is denied. "
        "Close it, or choose another path."
    )


def _as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path= takes the name of a file, not a {type(path).__name__}.")
    if "\0" in str(path):
        raise InputError(f"The path {str(path)!r} has a zero byte in it. Check its backslashes.")
    # Path.expanduser raises if there is no such user, as for a file named "~draft.csv", and on
    # Windows takes that name for a user's.
    is_in_home = len(Path(path).parts) > 1 or str(path) == "~"
    return Path(os.path.expanduser(path) if is_in_home else path)  # noqa: PTH111


def _cannot_write(file: Path, cause: str | None) -> InputError:
    return InputError(f"Cannot write '{file}': {cause}. Choose another path.")
