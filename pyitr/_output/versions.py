"""The software that a result depends on."""

import platform
from functools import cache
from importlib.metadata import version

from pyitr import __version__

_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn")


@cache
def current_versions() -> tuple[str, ...]:
    libraries = (f"{name} {version(name)}" for name in _LIBRARIES)
    return (f"pyitr {__version__}", f"Python {platform.python_version()}", *libraries)
