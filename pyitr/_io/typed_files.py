"""Files whose columns already have types: Parquet, SAS, Stata, SPSS and RDS."""

import mmap
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyitr._errors import InputError
from pyitr._io.cells import tidy

_READSTAT = {".xpt": "xport", ".sas7bdat": "sas7bdat", ".dta": "dta", ".sav": "sav", ".zsav": "sav"}
SUFFIXES = (".parquet", ".pq", *_READSTAT, ".rds")
_XPORT_RECORD = 80
_XPORT_ROWS_HEADER = re.compile(rb"HEADER RECORD\*{7}OBS(?:V8|  )   HEADER RECORD!{7}([ \d]{15})")


def read(file: Path, encoding: str | None) -> pd.DataFrame:
    suffix = file.suffix.lower()
    with refusing_damage(f"a {suffix} file"):
        if suffix in _READSTAT:
            table = _read_statistical(file, _READSTAT[suffix], encoding)
        else:
            table = _read_rds(file, encoding) if suffix == ".rds" else _read_parquet(file)
    columns = {at: _tidied(column) for at, (_, column) in enumerate(table.items())}
    names = [tidy(str(name)) for name in table.columns]
    return pd.DataFrame(columns).set_axis(names, axis=1).reset_index(drop=True)


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError("Its text is not UTF-8. Set encoding=, such as 'cp1252'.") from error
    except Exception as error:  # Each library has its own errors, and damage raises others too.
        raise InputError(
            f"It cannot be read as {kind} ({error}). Check that it is whole, and that its "
            "extension is right."
        ) from error


def _read_parquet(file: Path) -> pd.DataFrame:
    table = pd.read_parquet(file)
    return table.reset_index() if any(table.index.names) else table


def _read_statistical(file: Path, kind: str, encoding: str | None) -> pd.DataFrame:
    """Not by pandas, which reads a 0 in a transport file as 5.4e-79."""
    import pyreadstat

    if kind == "xport":
        layout = pyreadstat.read_xport(str(file), metadataonly=True, encoding=encoding)[1]
        _check_transport(file, sum(layout.variable_storage_width.values()))
    table, about = getattr(pyreadstat, f"read_{kind}")(str(file), encoding=encoding)
    for name, labels in about.variable_value_labels.items():
        table[name] = labelled(table[name], labels, about.variable_measure.get(name) == "ordinal")
    return table


def _check_transport(file: Path, row_width: int) -> None:
    """pyreadstat takes whatever follows the first header for rows, and drops a partial one."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as raw:
        headers = [(found.start(), found[1]) for found in _XPORT_ROWS_HEADER.finditer(raw)]
        if len(headers) > 1:
            raise InputError(f"It holds {len(headers)} data sets. Export each to its own file.")
        if not headers or len(raw) % _XPORT_RECORD:
            raise ValueError(f"it does not end on an {_XPORT_RECORD}-byte record of rows")
        start, count = headers[0]
        rows, rest = divmod(len(raw) - start - _XPORT_RECORD, row_width)
        if raw[len(raw) - rest :].strip(b" "):
            raise ValueError(f"it is cut short in row {rows + 1:,}")
    # Only version 8 states a count.
    if rows < (stated := int(count.strip() or 0)):
        raise ValueError(f"it is cut short after {rows:,} of {stated:,} rows")


def labelled(codes: pd.Series, labels: Mapping[Any, str], ordered: bool) -> pd.Series:
    """Codes become their labels, unless only some have one, as the two ends of a scale do."""
    used = sorted(codes.dropna().unique())
    names = [labels.get(code) for code in used]
    if None in names or len(set(names)) < len(names):
        return codes
    return codes.astype(pd.CategoricalDtype(used, ordered)).cat.rename_categories(names)


def _read_rds(file: Path, encoding: str | None) -> pd.DataFrame:
    import rdata

    def from_haven(codes: Any, attributes: Mapping[str, Any]) -> Any:
        labels = attributes.get("labels")
        if labels is None:
            return codes
        names = labels.coords[labels.dims[0]].values.tolist()
        pairs = dict(zip(labels.values.tolist(), names, strict=True))
        return labelled(pd.Series(codes), pairs, ordered=False).array

    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(pd.Series(days), unit="D").array,
        "haven_labelled": from_haven,
    }
    with warnings.catch_warnings():
        # A tibble or a data.table is read as the data.frame that it also is.
        warnings.filterwarnings("ignore", "Missing constructor for R class")
        table = rdata.read_rds(file, constructor_dict=constructors, default_encoding=encoding)
    if not isinstance(table, pd.DataFrame):
        raise InputError("It holds no data frame. Write one with saveRDS(data, file).")
    return table


def _tidied(column: pd.Series) -> pd.Series:
    """Text is trimmed, blank text is missing, and numbers are numpy's, as from a text file."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if column.dtype.kind in "iuf" and not isinstance(column.dtype, np.dtype):
        return column.astype(float if column.hasnans else column.dtype.numpy_dtype)
    if pd.api.types.infer_dtype(column) != "string":
        return column
    codes, levels = pd.factorize(column)
    tidied = np.array([*(tidy(level) or np.nan for level in levels), np.nan], dtype=object)
    return pd.Series(tidied[codes], index=column.index)
