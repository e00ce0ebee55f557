"""Formats that state their own names and types: Parquet, JSON, Stata, SPSS and SAS."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.threads import map_threads
from ..wording import listed
from .grid import RawTable, TextColumn
from .limits import MOST_CELLS, MOST_OBJECT_CELLS, check_bytes, check_shape

STATISTICS_PACKAGES = {"dta": "Stata", "sav": "SPSS", "sas7bdat": "SAS", "xport": "SAS"}


def read_parquet(content: bytes) -> RawTable:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    metadata = file.metadata
    check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(place) for place in range(metadata.num_row_groups)]
    check_bytes(sum(group.total_byte_size for group in groups))
    # A list in a cell counts once for each of its items.
    n_values = sum(g.column(at).num_values for g in groups for at in range(g.num_columns))
    check_shape(n_values, 1, MOST_CELLS)
    check_bytes(_count_text_bytes(content, file.schema_arrow))
    frame = file.read(use_threads=False, use_pandas_metadata=True).to_pandas(use_threads=False)
    if frame.columns.has_duplicates:
        raise ValueError(f"its columns do not have distinct names: {listed(frame.columns)}.")
    return RawTable(dict(frame.reset_index(drop=True).items()), index=frame.index)


def _count_text_bytes(content: bytes, schema: pa.Schema) -> int:
    """Parquet stores a repeated text once, so a small file can unpack to any size."""
    import pyarrow.parquet

    text_types = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    names = [field.name for field in schema if field.type in text_types]
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=names)
    return sum(
        pc.sum(pc.binary_length(cells.dictionary).take(cells.indices), min_count=0).as_py()
        for batch in (file.iter_batches(columns=names, use_threads=False) if names else ())
        for cells in batch.columns
    )


def read_json(text: bytes) -> RawTable:
    """An array of objects, or one object on each line. Nested keys are joined by a dot."""
    lines = None
    if text.lstrip().startswith(b"["):
        records = _parse_json(text)
    else:
        numbered = {n: line for n, line in enumerate(text.split(b"\n"), 1) if line.strip()}
        records = map_threads(lambda n: _parse_json(numbered[n], n), numbered, 1, "Reading")
        lines = np.array(list(numbered))
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("each row of JSON must be an object, with a key for each column.")
    records = [_flatten(record) for record in records]
    if len(records) == 1 and any(isinstance(value, list) for value in records[0].values()):
        raise ValueError("it is one JSON object. A table is an array of objects, or one on a line.")
    names = dict.fromkeys(name for record in records for name in record)
    check_shape(len(records), len(names), MOST_OBJECT_CELLS)
    columns = {name: TextColumn.from_cells([row.get(name) for row in records]) for name in names}
    return RawTable(dict(columns), lines)


def _parse_json(text: bytes, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        number = first_line + error.lineno - 1
        raise ValueError(
            f"line {number} is not valid JSON ({error.msg}). A table in JSON is an array "
            "of objects, or one object on each line."
        ) from None


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    cells = {}
    for key, value in record.items():
        is_nested = isinstance(value, dict)
        cells.update(_flatten(value, f"{prefix}{key}.") if is_nested else {prefix + key: value})
    return cells


def read_statistics_file(
    content: bytes, kind: str, encoding: str | None, notes: list[str]
) -> RawTable:
    """Declared missing codes are gaps. A column whose every value has a label holds the labels."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{kind}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"table.{kind}"
        path.write_bytes(content)
        try:
            _, described = read(str(path), metadataonly=True, encoding=encoding)
            check_shape(described.number_rows or 0, described.number_columns, MOST_OBJECT_CELLS)
            frame, described = read(str(path), dates_as_pandas_datetime=True, encoding=encoding)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise ValueError(
                f"it is not a sound {STATISTICS_PACKAGES[kind]} file: {error}"
            ) from None
    columns = {name: _tidy(series) for name, series in frame.items()}
    labelled = []
    for name, labels in described.variable_value_labels.items():
        if _is_labelled(columns[name], labels):
            levels = pd.CategoricalDtype(
                [labels[code] for code in sorted(columns[name].dropna().unique())]
            )
            columns[name] = columns[name].map(labels).astype(levels)
            labelled.append(name)
    if labelled:
        notes.append(f"Codes were replaced by their labels in {listed(labelled)}.")
    return RawTable(dict(columns))


def _tidy(series: pd.Series) -> pd.Series:
    """These packages write a gap in text as an empty string."""
    held = pd.api.types.infer_dtype(series, skipna=True)
    if held == "string":
        return series.mask(series == "")
    return pd.to_numeric(series) if held in ("integer", "floating", "empty") else series


def _is_labelled(series: pd.Series, labels: dict[Any, str]) -> bool:
    codes = series.dropna().unique()
    return len({labels[code] for code in codes if code in labels}) == len(codes) > 0
