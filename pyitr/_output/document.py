"""What a result has to say, apart from how it is shown."""

from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from pyitr._output.charts import Chart

Block: TypeAlias = str | pd.DataFrame | Chart
"""A paragraph, a table or a figure. A table's index is shown only if it has a name."""


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: tuple[Block, ...]
    printed: bool = True
    """False for detail that a report has and the printed summary leaves out."""
    plotted: bool = True
    """False for charts that a report has and `.plot()` leaves out."""


@dataclass(frozen=True)
class Document:
    title: str
    verdict: str
    """One sentence. Every rendering opens with it."""
    sections: tuple[Section, ...]
    methods: str
    """A paragraph for the report. The settings, seed and versions are added to it."""
    key_points: tuple[str, ...] = ()
    """The rest of the answer, in a few lines under the verdict."""
    population: tuple[Block, ...] = ()
    """The method's own sentences for "Patients and endpoint", such as the horizon."""
    source: str = ""
    """Where the data came from, if that is known. `Result` fills in this and the date."""
    date: str = ""

    @property
    def charts(self) -> list[Chart]:
        blocks = (block for section in self.sections if section.plotted for block in section.blocks)
        return [block for block in blocks if isinstance(block, Chart)]


def captioned(table: pd.DataFrame, caption: str) -> pd.DataFrame:
    """With a title for reports, which otherwise give it the heading of its section."""
    table = table.copy(deep=False)
    table.attrs = {"caption": caption}
    return table
