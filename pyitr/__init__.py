"""Who should get which treatment, who is at risk, who will respond, and whether it is real."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from pyitr._errors import InputError

if TYPE_CHECKING:
    from pyitr import simulate
    from pyitr._io.files import read_trial
    from pyitr._output.loading import load
    from pyitr.beneficiaries import find_beneficiaries
    from pyitr.harm import find_harm
    from pyitr.responders import segment_responders, tumor_sizes
    from pyitr.subgroup import Rule, evaluate_rule, find_subgroup, search_rules

# In a checkout this folder shadows the installed package, which has the compiled modules.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Rule",
    "evaluate_rule",
    "find_beneficiaries",
    "find_harm",
    "find_subgroup",
    "load",
    "read_trial",
    "search_rules",
    "segment_responders",
    "simulate",
    "tumor_sizes",
]

# Loaded on first use, so that `import pyitr` and `pyitr --help` need no scientific library.
_HOMES = {
    "Rule": "subgroup",
    "evaluate_rule": "subgroup",
    "find_beneficiaries": "beneficiaries",
    "find_harm": "harm",
    "find_subgroup": "subgroup",
    "load": "_output.loading",
    "read_trial": "_io.files",
    "search_rules": "subgroup",
    "segment_responders": "responders",
    "tumor_sizes": "responders",
}


def __getattr__(name: str) -> Any:
    if name == "simulate":
        return import_module("pyitr.simulate")
    if name not in _HOMES:
        raise AttributeError(f"module 'pyitr' has no attribute {name!r}")
    return getattr(import_module(f"pyitr.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
