"""The saved form of a result: JSON with a format number and a checksum."""

import hashlib
import json
from importlib import import_module
from typing import Any

from pyitr import __version__
from pyitr._errors import InputError
from pyitr._saved.codec import decode, encode

FORMAT = "pyitr result"
FORMAT_VERSION = 4
"""Raise it with any change to the schema, and add a module `format_N` for the one left behind."""


def dumps(result: Any) -> str:
    content = encode(result)
    saved = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "pyitr": __version__,
        "sha256": _checksum(content),
        "result": content,
    }
    return json.dumps(saved, allow_nan=False) + "\n"


def loads(text: str | bytes, name: str) -> Any:
    """`name` says in a refusal where the text came from."""
    try:
        saved = json.loads(text)
    except (ValueError, RecursionError):
        raise damaged(name, "it is not complete JSON") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(
            f"{name} is not a saved pyitr result. Name a file written by .save() or --save."
        )
    version = saved.get("format_version")
    if not isinstance(version, int) or version < 1:
        raise damaged(name, "it has no format number")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} was saved by a newer pyitr, in format {version}; pyitr {__version__} reads "
            f"up to format {FORMAT_VERSION}. Upgrade pyitr."
        )
    if saved.get("sha256") != _checksum(saved.get("result")):
        raise damaged(name, "its content does not match its checksum")
    try:
        return decode(_upgraded(saved["result"], version))
    except Exception as error:  # The content is untrusted, and can fail in any constructor.
        raise damaged(name, f"its content cannot be rebuilt: {error}") from error


def _upgraded(content: Any, version: int) -> Any:
    """Each earlier format's module knows only how to turn its records into the next one's."""
    for earlier in range(version, FORMAT_VERSION):
        content = encode(decode(content, import_module(f"pyitr._saved.format_{earlier}").upgrade))
    return content


def damaged(name: str, cause: str) -> InputError:
    return InputError(
        f"{name} is damaged or is not a saved pyitr result ({cause}). "
        "Restore it from a copy, or run the analysis and save it again."
    )


def _checksum(content: Any) -> str:
    """Of the content and not of the bytes, so indenting the file or new line ends do no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
