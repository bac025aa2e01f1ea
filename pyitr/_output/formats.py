"""What a file's name asks for. Cheap to import, so that a command can check before it works."""

from typing import Literal

from pyitr._errors import InputError
from pyitr._io.paths import PathLike, writable

_IMAGES = (".png", ".pdf", ".svg")
_OTHER_PROGRAMS = (*_IMAGES, ".doc", ".docm", ".rtf", ".odt", ".xls", ".xlsx", ".pptx", ".jpg")
"""A web page under such a name would not open, or would pass for what it is not."""


def image_suffix(path: PathLike) -> str:
    suffix = writable(path).suffix.lower()
    if suffix not in _IMAGES:
        raise InputError(f"Cannot draw to '{path}'. End its name in one of {', '.join(_IMAGES)}.")
    return suffix


def report_format(path: PathLike) -> Literal["html", "word"]:
    suffix = writable(path).suffix.lower()
    if suffix in _OTHER_PROGRAMS:
        raise InputError(
            f"Cannot write a report as '{path}'. End its name in .html or .docx; a browser or "
            "Word can then save it as PDF."
        )
    return "word" if suffix == ".docx" else "html"
