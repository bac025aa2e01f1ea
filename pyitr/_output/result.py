"""What every result can do."""

from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass, field, is_dataclass, replace
from functools import singledispatch
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from pyitr._errors import InputError
from pyitr._io.paths import PathLike, write_whole
from pyitr._output.charts import Chart
from pyitr._output.document import Document
from pyitr._output.formats import report_format
from pyitr._output.study import Study, opening_sections
from pyitr._output.text import render_text, with_named_index
from pyitr._saved.envelope import dumps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MUTABLE = (pd.DataFrame, pd.Series, np.ndarray, dict)

Finding = Literal["supported", "varies", "none", "undetermined"]

PER_PATIENT = {"per_patient": True}
"""Metadata for a field with a row per patient. It is not saved, and is None after `load`."""
RECORDS = {"records": True}
"""Metadata for a field with real patients' values. It is saved, and is left out of exports."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """Subclasses are dataclasses like this one. Their `report.py` registers with `describe`.

    Fields hold plain data: numbers, text, tuples, dicts, arrays, frames and frozen dataclasses
    of those. That is what lets one piece of code hand any result to R. Each also has `table`, its
    main table, as a field or a property.
    """

    n: int
    """The number of patients analysed."""
    excluded: pd.DataFrame
    """Those left out, counted by arm and reason."""
    settings: dict[str, Any]
    """The arguments of the call, as plain values."""
    _study: Study = field(default_factory=Study)
    """Who was studied, when and with what software."""

    def __getattribute__(self, name: str) -> Any:
        # Handing out copies is what makes a result immutable. Properties build their own.
        value = object.__getattribute__(self, name)
        if name[0] != "_" and name in self.__dict__ and _is_mutable(value):
            return deepcopy(value)
        return value

    @property
    def finding(self) -> Finding:
        """The verdict in a word: "supported", "varies", "none" or "undetermined"."""
        return "undetermined"

    @property
    def verdict(self) -> str:
        """The sentence that opens the summary."""
        return self._document().verdict

    @property
    def baseline(self) -> pd.DataFrame:
        """The patients' baseline characteristics by arm, as text: mean (SD) or n (%)."""
        return self._study.baseline_table()

    def _naming(self, column: Hashable) -> str:
        """What readers call a column."""
        return self._study.naming(column)

    def _arm(self, label: Any) -> str:
        """What readers call an arm."""
        return self._study.arm(label)

    def _document(self) -> Document:
        return describe(self)

    def _charts(self) -> list[Chart]:
        return self._document().charts

    def _whole_document(self) -> Document:
        document, study = self._document(), self._study
        opening = opening_sections(study, self.n, self.excluded, document.population)
        return replace(
            document,
            sections=(*opening, *document.sections),
            source=document.source or study.naming.source,
            date=study.date,
        )

    def summary(self) -> str:
        """The findings in words, the verdict first.

        Examples
        --------
        >>> result = pyitr.compare_subgroups(
        ...     pyitr.read_trial("example:gbsg2"), outcome="time", event="cens", better="higher",
        ...     treatment="horTh", control="no", by="menostat",
        ... )
        >>> "686 analysed" in result.summary()
        True
        """
        return render_text(self._whole_document())

    def plot(self, path: PathLike | None = None) -> "Figure":
        """The result's charts as one figure, written to `path` (.png, .pdf or .svg) if given.

        Examples
        --------
        >>> result = pyitr.compare_subgroups(
        ...     pyitr.read_trial("example:gbsg2"), outcome="time", event="cens", better="higher",
        ...     treatment="horTh", control="no", by="menostat",
        ... )
        >>> figure = result.plot("forest.png")
        """
        from pyitr._output.figures import plot

        return plot(self._charts(), path)

    def figure_data(self) -> dict[str, pd.DataFrame]:
        """The data behind each chart, by its title, for drawing it in another way.

        Examples
        --------
        >>> result = pyitr.compare_subgroups(
        ...     pyitr.read_trial("example:gbsg2"), outcome="time", event="cens", better="higher",
        ...     treatment="horTh", control="no", by="menostat",
        ... )
        >>> forest = next(iter(result.figure_data().values()))
        >>> forest[["label", "estimate", "lower", "upper"]].shape[1]
        4
        """
        tables: dict[str, pd.DataFrame] = {}
        for number, chart in enumerate(self._charts(), start=1):
            title = f"{chart.title} ({number})" if chart.title in tables else chart.title
            tables[title] = chart.table()
        return tables

    def report(self, path: PathLike, title: str | None = None) -> None:
        """Write the verdict, tables, figures and methods as one file: .html, or .docx for Word.

        Examples
        --------
        >>> result = pyitr.compare_subgroups(
        ...     pyitr.read_trial("example:gbsg2"), outcome="time", event="cens", better="higher",
        ...     treatment="horTh", control="no", by="menostat",
        ... )
        >>> result.report("subgroups.docx", title="GBSG2: recurrence-free survival")
        """
        kind = report_format(path)
        if not isinstance(title, str | None):
            raise InputError(f"title= takes text, not a {type(title).__name__}.")
        from pyitr._output.layout import lay_out

        document = self._whole_document()
        report = lay_out(
            replace(document, title=title or document.title), self.settings, self._study.versions
        )
        if kind == "word":
            from pyitr._output.word import render_word

            write_whole(path, render_word(report))
        else:
            from pyitr._output.page import render_page

            write_whole(path, render_page(report))

    def save(self, path: PathLike) -> None:
        """Write the result as JSON, without its rows per patient. `pyitr.load` reads it back.

        Examples
        --------
        >>> result = pyitr.compare_subgroups(
        ...     pyitr.read_trial("example:gbsg2"), outcome="time", event="cens", better="higher",
        ...     treatment="horTh", control="no", by="menostat",
        ... )
        >>> result.save("subgroups.json")
        """
        write_whole(path, dumps(self))

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from pyitr._output.layout import lay_out
        from pyitr._output.page import render_fragment

        return render_fragment(lay_out(self._whole_document(), self.settings, self._study.versions))


@singledispatch
def describe(result: Result) -> Document:
    """A result in words, tables and charts."""
    raise NotImplementedError(f"No report is registered for a {type(result).__name__}.")


def with_estimate(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """For `table`: a named index becomes columns, and `column` is repeated as `estimate`."""
    table = with_named_index(table)
    table.insert(table.columns.get_loc(column) + 1, "estimate", table[column])
    return table


def _is_mutable(value: Any) -> bool:
    if is_dataclass(value):
        return any(map(_is_mutable, vars(value).values()))
    return isinstance(value, _MUTABLE)
