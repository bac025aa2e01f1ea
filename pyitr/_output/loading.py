"""Reads a saved result back."""

from typing import Any

from pyitr._io.paths import PathLike, readable
from pyitr._output.result import Result
from pyitr._saved.envelope import damaged, dumps, loads


def load(path: PathLike) -> Any:
    """Read a result that `.save` wrote.

    It summarises, plots, reports and predicts as it did before. Fields with a row per patient
    are not saved, and are None.

    Parameters
    ----------
    path
        The saved file. One that is damaged, or is from a newer pyitr, is refused.

    Examples
    --------
    >>> trial = pyitr.simulate.randomized_trial()
    >>> roles = {"outcome": "outcome", "treatment": "treatment", "better": "higher"}
    >>> pyitr.evaluate_rule(trial, "x1 > 0.5", **roles).save("result.json")
    >>> print(pyitr.load("result.json").rule)
    if x1 > 0.5 then 1 else 0
    """
    file = readable(path)
    return from_text(file.read_bytes(), f"'{file}'")


def to_text(result: Result) -> str:
    """What `.save` writes, for a host that keeps it somewhere other than a file."""
    return dumps(result)


def from_text(text: str | bytes, name: str = "The text") -> Result:
    """The reverse of `to_text`. `name` says in a refusal where the text came from."""
    result = loads(text, name)
    if not isinstance(result, Result):
        raise damaged(name, "it holds no result")
    return result
