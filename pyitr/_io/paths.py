"""Paths that users give: checked with a clear refusal, and written whole or not at all."""

import os
import shutil
import uuid
from pathlib import Path

from pyitr._errors import InputError

PathLike = str | os.PathLike[str]


def readable(path: PathLike) -> Path:
    file = _as_path(path)
    try:
        file.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read '{file}': {error.strerror}. Check the path.") from None
    return file


def writable(path: PathLike) -> Path:
    """Cheap enough to call before a long analysis whose result would have nowhere to go."""
    file = _as_path(path)
    try:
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
        draft.replace(target)
    except OSError as error:
        raise _cannot_write(file, error.strerror) from None
    finally:
        draft.unlink(missing_ok=True)


def _as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path= takes the name of a file, not a {type(path).__name__}.")
    return Path(path).expanduser()


def _cannot_write(file: Path, cause: str | None) -> InputError:
    return InputError(f"Cannot write '{file}': {cause}. Choose another path.")
