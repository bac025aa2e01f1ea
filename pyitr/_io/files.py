"""Reads a trial from a file, by its extension."""

import codecs
from pathlib import Path

import pandas as pd

from pyitr._data.arguments import as_list, listing, one_of, whole_number
from pyitr._errors import InputError
from pyitr._io import typed_files
from pyitr._io.cells import MISSING, type_columns
from pyitr._io.grid import find_table
from pyitr._io.paths import PathLike, readable
from pyitr._io.rows import sheet_rows, text_rows

_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", "")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_EXAMPLES = {"example:gbsg2": "gbsg2.csv"}


def read_trial(
    path: PathLike,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    na: str | list[str] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table of patients from a file.

    It reads CSV and TSV, Excel, Parquet, SAS (xpt, sas7bdat), Stata, SPSS and RDS. In text files
    and workbooks it finds the separator, the header and the decimal mark, skips titles and blank
    rows, and trims cells. What it cannot settle it refuses, naming the option that settles it.

    Parameters
    ----------
    path
        The file. "example:gbsg2" is the German Breast Cancer Study Group's trial, which comes
        with pyitr.
    sheet
        The sheet of a workbook, if several hold a table.
    header
        The line or row, counted from 1, that holds the column names. By default it is found.
    decimal
        "." or ",": the decimal mark, where a number such as 1,234 can be read both ways.
    na
        The cells that mean missing, besides empty ones. By default NA, N/A, NaN, #N/A and ".".
    encoding
        The encoding of text that is not Unicode or Windows-1252, such as "cp932", or of a SAS,
        Stata or SPSS file that does not state its own.
    """
    file = readable(_example(path) if str(path).startswith("example:") else path)
    suffix = file.suffix.lower()
    known = [*_TEXT, *_WORKBOOKS, *typed_files.SUFFIXES]
    if suffix not in known:
        raise InputError(
            f"'{file}' has an extension that pyitr does not read. "
            f"Save the table as one of {', '.join(filter(None, known))}."
        )
    if header is not None:
        header = whole_number("header", header, 1)
    if decimal is not None:
        one_of("decimal", decimal, (".", ","))
    if encoding is not None:
        _check_encoding(encoding)
    missing = MISSING if na is None else tuple(str(cell) for cell in as_list(na))
    try:
        if suffix in typed_files.SUFFIXES:
            _refuse_options(suffix, sheet=sheet, header=header, decimal=decimal, na=na)
            return typed_files.read(file, encoding)
        if suffix in _WORKBOOKS:
            separator, rows = None, sheet_rows(file, sheet)
        else:
            _refuse_options("text", sheet=sheet)
            separator, rows = text_rows(file, encoding)
        return type_columns(find_table(rows, header), missing, decimal, separator)
    except InputError as error:
        raise InputError(f"'{file}': {error}") from error.__cause__


def _example(name: PathLike) -> Path:
    if str(name) not in _EXAMPLES:
        raise InputError(f"There is no {name!r}. The examples are {listing(_EXAMPLES)}.")
    return Path(__file__).with_name("examples") / _EXAMPLES[str(name)]


def _check_encoding(encoding: str) -> None:
    try:
        codecs.lookup(str(encoding))
    except LookupError:
        raise InputError(f"encoding={encoding!r} is not known. Use one such as 'cp932'.") from None


def _refuse_options(kind: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name}= does not apply to a {kind} file. Leave it out.")
