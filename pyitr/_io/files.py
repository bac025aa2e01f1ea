"""Reads a trial from a file, by its extension."""

import codecs
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pyitr._data.arguments import as_list, by_column, one_of, whole_number
from pyitr._data.columns import MISSING_TOKENS, plain, stored_column
from pyitr._data.conditions import COMPARISONS
from pyitr._data.covariates import Names
from pyitr._data.declared import check_codes, without_codes
from pyitr._data.missing_codes import VALUE_LABELS
from pyitr._data.parsing import parse_conditions
from pyitr._errors import InputError
from pyitr._io import example_trials as examples
from pyitr._io import typed_files
from pyitr._io.cells import type_columns
from pyitr._io.grid import find_table
from pyitr._io.ordering import set_orders
from pyitr._io.paths import PathLike, readable
from pyitr._io.rows import text_rows
from pyitr._io.selection import select_rows
from pyitr._io.workbooks import sheet_rows

_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", "")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_trial(
    path: PathLike,
    *,
    join: PathLike | None = None,
    where: str | Sequence[str] | None = None,
    id: Hashable | None = None,
    absent: str | None = None,
    ordered: str | Sequence[str] | Mapping[str, Sequence[Any]] | None = None,
    sheet: str | Sequence[str] | None = None,
    header: int | None = None,
    decimal: str | None = None,
    na: str | float | Sequence[str | float] | Mapping[str, Any] | None = None,
    as_is: Names = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table of patients from a file.

    It reads CSV and TSV, Excel, Parquet, SAS (xpt, sas7bdat), Stata, SPSS, R (rds, rda) and
    Dataset-JSON. In text files and workbooks it finds the separator, the header and the decimal
    mark, skips titles and blank rows, and trims cells. What it cannot settle it refuses, naming
    the option that settles it. The file's variable labels, and how it was read, go with the table
    into each report.

    Parameters
    ----------
    path
        The file. "example:gbsg2" is the German Breast Cancer Study Group's trial, which comes
        with pyitr.
    join
        A second file with a row per patient, such as ADSL, whose columns are added by the patient
        identifier that both files have. A join that would lose or repeat patients is refused.
    where
        Conditions that a row must meet, in the language of rules, such as
        'PARAMCD == "OS" and AGE >= 18'. The rows that are left out are counted.
    id
        The column that names the patient in both files, in any letter case. By default USUBJID,
        or another usual identifier.
    absent
        For patients who have no row at the chosen visit or parameter: "keep" gives each a row
        with a missing outcome, and "drop" only counts them. By default they are kept in ADaM's
        tables of parameters and visits, and dropped in a table of events.
    ordered
        Columns whose levels have an order: {column: levels from lowest to highest}, or only the
        names of columns that hold numbers or labelled codes, or that ADaM numbers.
    sheet
        The sheet of a workbook, or the data frame of an .rda file, if several hold a table. A
        second name is for the file in `join`.
    header
        The line or row, counted from 1, that holds the column names. By default it is found.
    decimal
        "." or ",": the decimal mark, where a number such as 1,234 can be read both ways.
    na
        The cells that mean missing, besides empty ones. By default NA, N/A, NaN, #N/A and ".".
        As {column: codes}, further codes in those columns only, such as 999.
    as_is
        Columns in which a word such as "Total" is a patient's value, and marks no row of totals.
    encoding
        The encoding of text that is not Unicode or Windows-1252, such as "cp932", or of a SAS,
        Stata or SPSS file that does not state its own.

    Examples
    --------
    >>> trial = pyitr.read_trial(
    ...     "example:gbsg2", where='menostat == "Post"', ordered={"tgrade": ["I", "II", "III"]}
    ... )
    >>> len(trial), trial.attrs["labels"]["pnodes"]
    (396, 'Positive nodes')
    """
    if header is not None:
        header = whole_number("header", header, 1)
    if decimal is not None:
        one_of("decimal", decimal, (".", ","))
    if encoding is not None:
        _check_encoding(encoding)
    texts = as_list(where)
    conditions = [condition for text in texts for condition in parse_conditions(text, "where")]
    anywhere, codes = by_column(na)
    missing = None if na is None or (codes and not anywhere) else anywhere
    if absent is not None:
        one_of("absent", absent, ("keep", "drop"))
    paths = [file for file in (path, join) if file is not None]
    sheets = [*(None if it in (None, "") else str(it) for it in as_list(sheet)), None, None]
    has_sheets = Path(path).suffix.lower() in (*_WORKBOOKS, *typed_files.R_WORKSPACES)
    if join is not None and sheets[1] is None and not has_sheets:
        sheets = [None, *sheets]
    if any(sheets[len(paths) :]):
        raise InputError("sheet= names more sheets than there are files. Name one for each.")

    load = partial(_read, na=missing, encoding=encoding, as_is=as_list(as_is))
    tables = [load(path, sheet=sheets[0], header=header, decimal=decimal)]
    if join is not None:
        typed = Path(join).suffix.lower() in typed_files.SUFFIXES
        tables.append(load(join, sheet=sheets[1], decimal=None if typed else decimal))
    files = " joined to ".join(map(_name, paths, tables))
    described = {
        key: {name: it for table in tables[::-1] for name, it in table.attrs.get(key, {}).items()}
        for key in ("labels", VALUE_LABELS)
    }
    for table in tables:
        table.attrs = {}
    for name, values in codes.items():
        for table in [it for it in tables if name in it.columns] or tables[:1]:
            check_codes(stored_column(table, name, "na"), values)
            table[name] = without_codes(table[name], values)
    # A filter may compare ordered levels. Those that it removes need no place in the order.
    compared = {it.covariate for it in conditions if it.op in COMPARISONS}
    bare, stated = by_column(ordered)
    for table in tables:
        own = compared & set(table.columns)
        set_orders(table, [{it: stated[it] for it in stated if it in own}])
        for name in own.intersection(bare):
            if table[name].dtype.kind not in "fiu":
                set_orders(table, name)

    table, source = select_rows(tables, conditions, " and ".join(texts), id, absent)
    set_orders(table, ordered)
    table.attrs = {"source": files + source, "rows": len(table)}
    table.attrs |= {key: found for key, found in described.items() if found}
    return table


def _read(
    path: PathLike, na: list[Any] | None, encoding: str | None, as_is: list[Any], **layout: Any
) -> pd.DataFrame:
    file = readable(examples.find(path).file if examples.is_example(path) else path)
    suffix = file.suffix.lower()
    known = [*_TEXT, *_WORKBOOKS, *typed_files.SUFFIXES]
    if suffix not in known:
        raise InputError(
            f"'{file}' has an extension that pyitr does not read. "
            f"Save the table as one of {', '.join(filter(None, known))}."
        )
    try:
        if suffix in typed_files.SUFFIXES:
            name = layout.pop("sheet") if suffix in typed_files.R_WORKSPACES else None
            _refuse_options(suffix, **layout)
            table = typed_files.read(file, encoding, name)
        else:
            missing = MISSING_TOKENS if na is None else tuple(str(plain(cell)) for cell in na)
            table = _read_cells(file, missing, encoding, as_is, **layout)
    except InputError as error:
        raise InputError(f"'{file}': {error}") from error.__cause__
    if examples.is_example(path):
        table.attrs["labels"] = examples.find(path).labels
    for position in range(table.shape[1] if na else 0):
        table.isetitem(position, without_codes(table.iloc[:, position], na or []))
    return table


def _read_cells(
    file: Path,
    missing: tuple[str, ...],
    encoding: str | None,
    as_is: list[Any],
    decimal: str | None,
    sheet: str | None = None,
    header: int | None = None,
) -> pd.DataFrame:
    if file.suffix.lower() in _WORKBOOKS:
        separator, (sheet, rows) = None, sheet_rows(file, sheet)
    else:
        _refuse_options("text", sheet=sheet)
        separator, rows = text_rows(file, encoding)
    table = type_columns(find_table(rows, header, as_is), missing, decimal, separator)
    table.attrs["sheet"] = sheet
    return table


def _name(path: PathLike, table: pd.DataFrame) -> str:
    """Without its folder, which is nobody else's business."""
    if examples.is_example(path):
        return examples.find(path).source
    sheet = table.attrs.get("sheet")
    return Path(path).name + (f" ({sheet})" if sheet else "")


def _check_encoding(encoding: str) -> None:
    try:
        codecs.lookup(str(encoding))
    except LookupError:
        raise InputError(f"encoding={encoding!r} is not known. Use one such as 'cp932'.") from None


def _refuse_options(kind: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name}= does not apply to a {kind} file. Leave it out.")
