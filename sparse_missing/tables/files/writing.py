"""Tables to files, in which text stays text."""

import csv
import datetime
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...runtime.progress import progress
from ..wording import listed

AUTHOR = "sparse_missing"
_FORMULA_START = re.compile(r"(?s)'*[=+\-@].")  # a spreadsheet would run this in a CSV file
_CHUNK_CELLS = 200_000  # written between two looks for an interrupt
_MOST_SHEET_ROWS = 1_048_575  # Excel's limits, less the header
_MOST_SHEET_COLUMNS = 16_384
_MOST_CELL_CHARACTERS = 32_767
_LARGEST_SHOWN = 10**15  # Excel keeps 15 digits of a whole number
_FIRST_SHEET_DATE = datetime.datetime(1900, 3, 1)  # Excel's calendar is wrong before this
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_COLUMN_CHARACTERS = 19  # wide enough for a date and time, which Excel would show as ####


def write_table(frame: Any, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
    """Save a table as .csv, .tsv, .xlsx or .parquet, and return the path.

    A named index, or one of labels, becomes the first column. In Excel, text stays text: IDs keep
    their zeros, and `=1+1` is no formula. A CSV file gets a byte-order mark, and an apostrophe
    before what would be a formula; `read_table` takes both off. The file appears whole or not at
    all, and an existing one is a FileExistsError unless `overwrite`.
    """
    path = Path(path).expanduser()
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise ValueError(f"Cannot write {path}: its name must end in one of {list(_WRITERS)}.")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another name, or give overwrite=True.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}.")
    table = _with_plain_labels(pd.DataFrame(frame))
    target = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=target.parent) as folder:
        draft = Path(folder) / path.name
        write(table, draft)
        if not overwrite:
            target.touch(exist_ok=False)  # another program may have made it meanwhile
        elif target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    return path


def _with_plain_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """One row of names, as text, and the index among the columns if it is more than positions."""
    names = [" ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in frame]
    table = frame.set_axis(names, axis=1)
    index = frame.index
    is_positions = index.names == [None] and (index.dtype.kind in "iu" or not len(index))
    is_a_column = names.count(index.name) == 1 and index.equals(pd.Index(table[index.name]))
    table = table.reset_index(drop=is_positions or is_a_column, allow_duplicates=True)
    table.columns = table.columns.map(str)
    if repeated := table.columns[table.columns.duplicated()].tolist():
        raise ValueError(f"Columns and index need distinct names; repeated: {listed(repeated)}.")
    if not table.shape[1]:
        raise ValueError("The table has no columns.")
    for name, dtype in table.dtypes.items():
        if isinstance(dtype, pd.SparseDtype):
            table[name] = table[name].sparse.to_dense()
    table.attrs = {}
    return table


def _chunks(table: pd.DataFrame) -> Iterator[tuple[int, pd.DataFrame]]:
    n_rows = math.ceil(_CHUNK_CELLS / table.shape[1])
    for start in progress(range(0, max(len(table), 1), n_rows), "Writing"):
        yield start, table.iloc[start : start + n_rows]


def _write_delimited(table: pd.DataFrame, path: Path, sep: str) -> None:
    names = _escape_formulas(table.columns.to_series()).tolist()
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        for start, chunk in _chunks(table):
            escaped = pd.DataFrame({name: _escape_formulas(cells) for name, cells in chunk.items()})
            header = names if start == 0 else False
            escaped.to_csv(file, sep=sep, header=header, index=False, quoting=csv.QUOTE_NONNUMERIC)


def _escape_formulas(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "iufbmM":
        return cells
    escaped = [f"'{cell}" if _starts_formula(cell) else cell for cell in cells.tolist()]
    return pd.Series(escaped, cells.index, object)


def _starts_formula(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_FORMULA_START.match(cell))


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    try:
        table.to_parquet(path, index=False)
    except pa.ArrowException as error:
        raise ValueError(f"Parquet needs one type in each column: {error}") from None


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    if len(table) > _MOST_SHEET_ROWS or table.shape[1] > _MOST_SHEET_COLUMNS:
        raise ValueError(
            f"The table's shape is {table.shape}; a sheet's limit is {_MOST_SHEET_ROWS:,} rows and "
            f"{_MOST_SHEET_COLUMNS:,} columns. Write it as .csv or .parquet."
        )
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        book.set_properties({"author": AUTHOR})
        formats = {kind: book.add_format({"num_format": f}) for kind, f in _TIME_FORMATS.items()}
        formats[str] = book.add_format({"num_format": "@"})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.shape[1] - 1, _COLUMN_CHARACTERS)
        _write_row(sheet, 0, list(table.columns), formats)
        for start, chunk in _chunks(table):
            cells = chunk.astype(object).where(chunk.notna(), None).to_numpy()
            for row, values in enumerate(cells, start + 1):
                _write_row(sheet, row, [_sheet_value(value) for value in values], formats)


def _sheet_value(value: Any) -> Any:
    """A Python value that Excel can hold without loss, or else its text."""
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if abs(value) < _LARGEST_SHOWN else str(value)
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, datetime.date):
        moment = pd.Timestamp(value)
        if moment.tz or moment < _FIRST_SHEET_DATE or moment.microsecond or moment.nanosecond:
            return str(moment)
        return moment.date() if moment == moment.normalize() else moment.to_pydatetime()
    if isinstance(value, datetime.timedelta):
        span = pd.Timedelta(value)
        return span.to_pytimedelta() if span.days >= 0 and span == span.round("s") else str(span)
    return value if isinstance(value, datetime.time) and not value.tzinfo else str(value)


def _write_row(sheet: Any, row: int, values: list[Any], formats: dict[type, Any]) -> None:
    if all(value is None for value in values):
        sheet.write_string(row, 0, "")  # or a last row of gaps would be no row
    for column, value in enumerate(values):
        if isinstance(value, str):
            _write_text(sheet, row, column, value, formats[str])
        elif value is not None:
            sheet.write(row, column, value, formats.get(type(value)))


def _write_text(sheet: Any, row: int, column: int, text: str, text_format: Any) -> None:
    if len(text) > _MOST_CELL_CHARACTERS:
        raise ValueError(
            f"Row {row}, column {column + 1} has {len(text):,} characters; Excel's limit is "
            f"{_MOST_CELL_CHARACTERS:,}. Write the table as .csv or .parquet."
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], text_format)
    else:
        sheet.write_string(row, column, text, text_format)


_WRITERS: dict[str, Any] = {
    ".csv": partial(_write_delimited, sep=","),
    ".tsv": partial(_write_delimited, sep="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
