"""CDISC's Dataset-JSON, versions 1.0 and 1.1: whole, a row to a line, or that compressed."""

import json
import zlib
from pathlib import Path
from typing import Any

import pandas as pd

from pyitr._errors import InputError

SUFFIXES = (".json", ".ndjson", ".dsjc")
_NUMBERS = ("integer", "decimal", "float", "double")
_ZLIB_OR_GZIP = zlib.MAX_WBITS | 32  # The standard names zlib, and its own examples are gzip.
_RECORD_NUMBER = "ITEMGROUPDATASEQ"  # version 1.0's first column, which is no variable


def read_dataset_json(file: Path) -> pd.DataFrame:
    raw, suffix = file.read_bytes(), file.suffix.lower()
    if suffix == ".json":
        content = json.loads(raw)
    else:
        lines = (zlib.decompress(raw, _ZLIB_OR_GZIP) if suffix == ".dsjc" else raw).splitlines()
        content, *rows = map(json.loads, filter(bytes.strip, lines))
        content = {**content, "rows": rows}
    if not isinstance(content, dict) or "datasetJSONVersion" not in content:
        raise InputError(
            "It is not CDISC's Dataset-JSON, the only JSON that is read as a table. Save the table "
            "in that format, or as CSV."
        )
    if "columns" not in content:
        content = _of_version_1_0(content)
    columns, rows = content["columns"], content.get("rows", [])
    if len(rows) != content["records"]:
        raise ValueError(f"it has {len(rows):,} of its {content['records']:,} rows")
    if uneven := [at for at, row in enumerate(rows, 1) if len(row) != len(columns)]:
        raise ValueError(f"row {uneven[0]:,} does not have {len(columns):,} values")
    table = pd.DataFrame(rows, columns=range(len(columns)), dtype=object)
    table = pd.DataFrame({at: _typed(table[at], it) for at, it in enumerate(columns)})
    table.columns = pd.Index([it["name"] for it in columns])
    table.attrs = {"labels": {it["name"]: it.get("label") for it in columns}}
    return table.drop(columns=_RECORD_NUMBER, errors="ignore")


def _of_version_1_0(content: dict[str, Any]) -> dict[str, Any]:
    (group,) = (content.get("clinicalData") or content["referenceData"])["itemGroupData"].values()
    columns = [item | {"dataType": item["type"]} for item in group["items"]]
    return {"columns": columns, "rows": group["itemData"], "records": group["records"]}


def _typed(values: pd.Series, about: dict[str, Any]) -> pd.Series:
    kind = about["dataType"]
    if kind in _NUMBERS:
        numbers = values.mask(values == "").astype(float)
        is_whole = kind == "integer" and (numbers % 1 == 0).all()
        return values.astype("int64") if is_whole else numbers
    # ADaM's dates are meant as numbers. SDTM's stay text, since they may be partial.
    if kind in ("date", "datetime") and about.get("targetDataType") == "integer":
        return pd.to_datetime(values.mask(values == ""), format="ISO8601", utc=True).dt.tz_localize(
            None
        )
    return values.infer_objects()
