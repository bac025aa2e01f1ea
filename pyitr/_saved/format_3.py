"""The records of format 3, as those of format 4.

Format 3 kept how a column was stored, which exports no longer need. It has no range of a covariate,
so its results cannot notice a change of units.
"""

from typing import Any

from pyitr._saved.codec import Record


def upgrade(name: str, content: dict[str, Any]) -> Record:
    if name in ("data.condition", "data.covariate"):
        was_analysed = content.pop("storage", None) is not None or bool(content.get("levels"))
        if was_analysed:
            content["reading"] = Record("data.reading", {})
    return Record(name, content)
