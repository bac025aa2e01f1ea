"""Files whose columns already have types: Parquet, SAS, Stata, SPSS, R's and Dataset-JSON."""

import codecs
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, as_displayed
from pyitr._data.missing_codes import VALUE_LABELS
from pyitr._errors import InputError
from pyitr._io import dataset_json
from pyitr._io.cells import tidy, tidy_texts
from pyitr._io.value_labels import labelled, stray_labels

_READSTAT = {".xpt": "xport", ".sas7bdat": "sas7bdat", ".dta": "dta", ".sav": "sav", ".zsav": "sav"}
R_WORKSPACES = (".rda", ".rdata")
SUFFIXES = (".parquet", ".pq", *_READSTAT, ".rds", *R_WORKSPACES, *dataset_json.SUFFIXES)
_SAS = ("xport", "sas7bdat")
_XPORT_RECORD = 80
_XPORT_ROWS_HEADER = re.compile(rb"HEADER RECORD\*{7}OBS(?:V8|  )   HEADER RECORD!{7}([ \d]{15})")


def read(file: Path, encoding: str | None, sheet: str | None = None) -> pd.DataFrame:
    """`sheet` names one of the tables in a workspace of R's."""
    suffix = file.suffix.lower()
    is_from_r = suffix in (".rds", *R_WORKSPACES)
    with refusing_damage(f"a {suffix} file"):
        if is_from_r:
            from pyitr._io.rds import read_r  # rdata loads xarray, which is slow

            table = read_r(file, encoding, sheet)
        elif suffix in _READSTAT:
            table = _read_statistical(file, _READSTAT[suffix], encoding)
        elif suffix in dataset_json.SUFFIXES:
            table = dataset_json.read_dataset_json(file)
        else:
            table = _read_parquet(file)
    about, table.attrs = table.attrs, {}
    stated = about.get("labels")
    if not is_from_r:
        columns = {at: _tidied(column) for at, (_, column) in enumerate(table.items())}
        table = pd.DataFrame(columns).set_axis(table.columns, axis=1).reset_index(drop=True)
    table.attrs = {key: about[key] for key in (VALUE_LABELS, "sheet") if about.get(key)}
    table.columns = pd.Index([tidy(str(name)) for name in table.columns])
    if isinstance(stated, dict):
        labels = {tidy(str(name)): tidy(str(label or "")) for name, label in stated.items()}
        table.attrs["labels"] = {
            name: text for name, text in labels.items() if text not in ("", name)
        }
    return table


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

    # iconv knows an encoding by its official name, and not by Python's aliases such as latin-1.
    official = encoding and codecs.lookup(encoding).name.replace("_", "-").removesuffix("-sig")
    load = partial(getattr(pyreadstat, f"read_{kind}"), str(file), encoding=official)
    if kind == "xport":
        _check_transport(file, sum(load(metadataonly=True)[1].variable_storage_width.values()))
    try:
        table, about = load()
    except OverflowError:  # A date past the year 9999. Only its own column stays in raw numbers.
        table, about = load(disable_datetime_conversion=True)
        for name, layout in about.original_variable_types.items():
            if re.search(r"(?i)date|time|yy|^%-?[td]|^[be]8601", layout or ""):
                with suppress(OverflowError):
                    table[name] = load(usecols=[name])[0][name]
    for name in table.columns:
        table[name] = _as_entered(table[name], kind, about)
    for name, labels in about.variable_value_labels.items():
        table[name] = labelled(table[name], labels, about.variable_measure.get(name) == "ordinal")
    stray = {it: stray_labels(table[it], own) for it, own in about.variable_value_labels.items()}
    table.attrs = {
        "labels": dict(about.column_names_to_labels),
        VALUE_LABELS: {name: labels for name, labels in stray.items() if labels},
    }
    return table


def _as_entered(column: pd.Series, kind: str, about: Any) -> pd.Series | Floats:
    """Stata's float and SAS's short numbers hold 7.3 inexactly, and would move it across a cut."""
    stored = about.readstat_variable_types[column.name]
    if column.dtype == object and pd.api.types.infer_dtype(column) in ("integer", "integer-na"):
        return column.astype(float)
    if column.dtype.kind != "f":
        return column
    if stored == "float":
        return as_displayed(column.to_numpy())
    width = about.variable_storage_width[column.name]
    return _untruncated(column.to_numpy(), width) if kind in _SAS and 2 < width < 8 else column


def _untruncated(values: Floats, width: int) -> Floats:
    """SAS keeps only the first `width` bytes, of which 12 bits are the sign and the exponent."""
    bits = 8 * width - 12
    with np.errstate(all="ignore"):
        decimals = np.floor(bits * np.log10(2)) - 1 - np.floor(np.log10(np.abs(values)))
        scale = 10 ** np.clip(decimals, 0, 22)
        rounded = np.rint(values * scale) / scale
    return np.where(np.abs(rounded - values) <= np.abs(values) * 2.0**-bits, rounded, values)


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


def _tidied(column: pd.Series) -> pd.Series:
    """Text is trimmed, blank text is missing, and numbers and dates are numpy's."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if column.dtype.kind in "iuf" and not isinstance(column.dtype, np.dtype):
        return column.astype(float if column.hasnans else column.dtype.numpy_dtype)
    holds = pd.api.types.infer_dtype(column)
    if holds in ("date", "datetime") and column.dtype == object:
        return column.astype("datetime64[us]")  # nanoseconds end in the year 2262
    if holds != "string":
        return column
    return pd.Series(tidy_texts(column), index=column.index)
