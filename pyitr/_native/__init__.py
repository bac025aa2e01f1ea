"""The compiled core, in the build for the widest instruction set that this processor has.

Every build gives the same results. The environment variable PYITR_ISA caps the choice.
"""

import os
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from pyitr._errors import InputError

_NARROWEST_FIRST = ("baseline", "avx2", "avx512")


def core(instruction_set: str) -> ModuleType:
    """One build, with its parts `search`, `glm` and so on. Name one of `INSTRUCTION_SETS`."""
    return import_module(f"pyitr._cores.{instruction_set}")


def _allowed() -> tuple[str, ...]:
    cap = os.environ.get("PYITR_ISA") or _NARROWEST_FIRST[-1]
    if cap not in _NARROWEST_FIRST:
        raise InputError(
            f"The environment variable PYITR_ISA is {cap!r}. Unset it, or use one of "
            f"{', '.join(_NARROWEST_FIRST)}."
        )
    return tuple(core("baseline").usable_instruction_sets()[: _NARROWEST_FIRST.index(cap) + 1])


INSTRUCTION_SETS = _allowed()
"""Those that may run here, the narrowest first."""
INSTRUCTION_SET = INSTRUCTION_SETS[-1]
"""The one in use."""

if TYPE_CHECKING:  # the stubs beside this file
    from pyitr._native import _draws, _glm, _medoids, _search, _tables
else:
    _draws = core(INSTRUCTION_SET).draws
    _glm = core(INSTRUCTION_SET).glm
    _medoids = core(INSTRUCTION_SET).medoids
    _search = core(INSTRUCTION_SET).search
    _tables = core(INSTRUCTION_SET).tables

__all__ = [
    "INSTRUCTION_SET",
    "INSTRUCTION_SETS",
    "_draws",
    "_glm",
    "_medoids",
    "_search",
    "_tables",
    "core",
]
