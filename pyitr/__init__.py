"""Who should get which treatment, who is at risk, who will respond, and whether it is real."""

import importlib as _importlib
import pkgutil as _pkgutil
import typing as _typing

from pyitr._errors import InputError as InputError
from pyitr._interface.entries import HOMES as _HOMES

# In a checkout this folder shadows the installed package, which has the compiled modules.
__path__ = _pkgutil.extend_path(__path__, __name__)
__version__ = "0.4.0"

if _typing.TYPE_CHECKING:
    from pyitr import simulate as simulate
    from pyitr._io.files import read_trial as read_trial
    from pyitr._output.loading import load as load
    from pyitr._output.result import Result as Result
    from pyitr.beneficiaries import *  # noqa: F403
    from pyitr.forest import *  # noqa: F403
    from pyitr.harm import *  # noqa: F403
    from pyitr.responders import *  # noqa: F403
    from pyitr.subgroup import *  # noqa: F403
else:
    __all__ = sorted(["InputError", "simulate", *_HOMES])

    def __getattr__(name: str) -> object:
        """Loads a name on first use, so that `import pyitr` needs no scientific library."""
        if name == "simulate":
            return _importlib.import_module("pyitr.simulate")
        if name not in _HOMES:
            raise AttributeError(f"module 'pyitr' has no attribute {name!r}")
        return getattr(_importlib.import_module(f"pyitr.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return list(__all__)
