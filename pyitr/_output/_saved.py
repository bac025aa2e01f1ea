"""The names under which this package's types are saved. A name never changes once released."""

from collections.abc import Callable
from typing import Any

from pyitr._output.study import Study

TYPES: dict[str, type] = {"study": Study}

FORMAT_1: dict[str, Callable[..., Any]] = {}
