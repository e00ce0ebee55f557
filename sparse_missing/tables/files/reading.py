"""Tables from files, as people really save them."""

import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from . import formats
from .layout import find_layout
from .parsing import ALWAYS_GAPS, parse_column

MOST_BYTES = 2**30


def read_table(
    source: Any,
    *,
    header: int | str | None = "auto",
    missing: Iterable[Any] | Mapping[Any, Iterable[Any]] = (),
    not_missing: Iterable[str] | Mapping[Any, Iterable[str]] = (),
    categorical: Iterable[Any] = (),
    sep: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    encoding: str | None = None,
    sheet: int | str | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Read CSV, TSV, UCI `.data`, ARFF, Excel or Parquet; gaps become missing values.

    It prints what it took for the header and for gaps, and keeps that in `frame.attrs["notes"]`.
    Blanks and `?` are gaps. `NA`, `n/a`, `None` and the like are gaps among numbers and dates,
    and categories among text.

    Parameters
    ----------
    source
        A path, or an open binary file.
    header
        The row that names the columns, counted from zero, or None if there is none.
    missing, not_missing
        More values that are gaps, and values that are not: a list, or a list for each column.
    categorical
        Columns to read as categories even though they hold numbers.
    sep, decimal, dayfirst, encoding, sheet
        Only needed where the file leaves them open, and then the error says so.
    quiet
        Print nothing.
    """
    name, content = _load(source)
    notes: list[str] = []
    try:
        kind = formats.recognise(name, content)
        declared: dict[Any, Any] = {}
        if kind == "parquet":
            raw = pd.read_parquet(io.BytesIO(content))
        elif kind == "arff":
            raw, declared = formats.read_arff(formats.decode(content, encoding, notes))
        else:
            if kind == "excel":
                grid = formats.read_excel(content, sheet, notes)
            else:
                grid, sep = formats.read_delimited(
                    formats.decode(content, encoding, notes), sep, notes
                )
            raw = find_layout(grid, header, notes)
        categorical = _as_list(categorical)
        named = [
            *categorical,
            *(k for o in (missing, not_missing) if isinstance(o, Mapping) for k in o),
        ]
        if unknown := [column for column in named if column not in raw.columns]:
            raise ValueError(f"there is no column {unknown}. The columns are {list(raw.columns)}.")
        columns, gaps = {}, {}
        for label, series in raw.items():
            kept = {str(value) for value in _for_column(not_missing, label)}
            extra = _for_column(missing, label)
            columns[label], gaps[label], remark = parse_column(
                series,
                [*(set() if kind == "parquet" else ALWAYS_GAPS - kept), *extra],
                kept,
                label in categorical or declared.get(label) == "category",
                kind == "parquet" or declared.get(label) == "text",
                decimal or {",": ".", ";": ";"}.get(sep or "", ""),
                dayfirst,
            )
            notes += [f"Column {label!r}: {remark}"] if remark else []
    except formats.UNREADABLE as error:
        raise ValueError(f"Cannot read {name}: {error}") from None
    frame = pd.DataFrame(columns, raw.index)
    tokens = sorted({token for found in gaps.values() for token in found})
    shown = ", ".join(repr(token) if token else "blank" for token in tokens)
    size = f"{len(frame):,} rows, {frame.shape[1]} columns, {frame.isna().to_numpy().sum():,} gaps"
    frame.attrs["notes"] = [size + (f" (written as {shown})." if shown else "."), *notes]
    if not quiet:
        print(*frame.attrs["notes"], sep="\n")
    return frame


def _load(source: Any) -> tuple[str, bytes]:
    if hasattr(source, "read"):
        name, content = str(getattr(source, "name", "the file")), source.read(MOST_BYTES + 1)
        size = len(content)
    else:
        name, size = os.fspath(source), Path(source).expanduser().stat().st_size
        content = Path(source).expanduser().read_bytes() if size <= MOST_BYTES else b""
    if size > MOST_BYTES:
        raise ValueError(f"{name} is over the limit of 1 GiB. Read it in parts with pandas.")
    if not content.strip():
        raise ValueError(f"{name} is empty.")
    return name, content.encode() if isinstance(content, str) else content


def _as_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def _for_column(option: Any, label: Any) -> list[Any]:
    return _as_list(option.get(label, ()) if isinstance(option, Mapping) else option)
