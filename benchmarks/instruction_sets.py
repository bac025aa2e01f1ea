"""Runs a timing under each instruction set, since most laptops have AVX2 and not AVX-512."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any, TypeVar
from unittest.mock import patch

from pyitr._native import INSTRUCTION_SETS

COMPARED = INSTRUCTION_SETS[1:] or INSTRUCTION_SETS
"""AVX2 and AVX-512 where the processor has them. On ARM, the baseline."""

Value = TypeVar("Value")


def on_each(function: Callable[..., Value], *arguments: Any, **options: Any) -> list[Value]:
    """Calls it under each of `COMPARED`, one after the other."""
    *capped, _ = COMPARED
    found = [_process(name).submit(function, *arguments, **options).result() for name in capped]
    return [*found, function(*arguments, **options)]


def headings(*suffixes: str) -> list[str]:
    """For each of `COMPARED`, its name and then the suffixes."""
    return [heading for name in COMPARED for heading in (f"pyitr, {name}", *suffixes)]


@cache
def _process(instruction_set: str) -> ProcessPoolExecutor:
    # The core is chosen when pyitr is imported, so the cap needs a process of its own.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with patch.dict(os.environ, PYITR_ISA=instruction_set):
        pool.submit(int).result()
    return pool
