"""What a result has to say, apart from how it is shown."""

from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

Block: TypeAlias = str | pd.DataFrame
"""A paragraph, or a table. A table's index is shown only if it has a name."""


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Document:
    title: str
    verdict: str
    """One sentence. Every rendering opens with it."""
    sections: tuple[Section, ...]
    methods: str
    """A paragraph for the report. The settings, seed and versions are added to it."""
