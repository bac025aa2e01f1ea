"""A call's arguments as the plain data that a result keeps."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

_INPUTS = ("self", "data", "test", "patients", "events", "X", "scores", "result")
_NOT_SETTINGS = (*_INPUTS, "threads", "progress")


def plain_settings(arguments: Mapping[str, Any], **as_read: Any) -> dict[str, Any]:
    """Collections become tuples, and a model or other object becomes its text.

    `as_read` replaces arguments by what they were taken to mean, such as the default scale.
    """
    given = {**arguments, **as_read}
    return {name: _plain(value) for name, value in given.items() if name not in _NOT_SETTINGS}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not hasattr(value, "fit"):
        return tuple(map(_plain, value))
    return " ".join(repr(value).split())
