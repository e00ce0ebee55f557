"""Tables from files, as people really save them."""

import csv
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from ..doubts import UnclearError
from . import sources, typed_formats
from .arff import read_arff
from .conversion import convert
from .delimited import read_delimited
from .grid import Grid, RawTable
from .layout import find_table
from .options import ReadOptions
from .workbooks import read_workbook

# What the libraries raise for a file that is cut short or damaged.
_DAMAGE = (
    CalamineError, EOFError, KeyError, NotImplementedError, OSError, ParseError, csv.Error,
    lzma.LZMAError, pa.ArrowException, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


@dataclass(frozen=True)
class TableFile:
    """A table, and how it was read."""

    frame: pd.DataFrame
    notes: list[str]
    lines: np.ndarray | None
    """Each row's line in the file, or its row in the sheet, from 1. None if there are no lines."""
    sheets: list[str]
    sheet: str | None


def read_table(
    source: Any,
    *,
    header: int | Sequence[int] | str | None = "auto",
    footer: int | str = "auto",
    missing: Iterable[Any] | Mapping[Any, Iterable[Any]] = (),
    not_missing: Iterable[str] | Mapping[Any, Iterable[str]] = (),
    categorical: Iterable[Any] = (),
    numeric: Iterable[Any] = (),
    sep: str | None = None,
    quote: str | None = None,
    decimal: str | Mapping[Any, str] | None = None,
    dayfirst: bool | Mapping[Any, bool] | None = None,
    last_year: int | Mapping[Any, int] | None = None,
    encoding: str | None = None,
    sheet: int | str | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Read CSV and other delimited text, Excel, ARFF, Parquet, JSON records, Stata, SPSS or SAS.

    It prints all that it assumed or changed, and keeps that in `frame.attrs["notes"]`. Blanks
    and `?` are gaps. `NA`, `n/a`, `None` and the like are gaps among numbers and dates, and
    categories among text. What could be read in two ways raises `tables.UnclearError`, a
    ValueError that names the option to give.

    Parameters
    ----------
    source
        A path, an open file or bytes. It may be compressed.
    header
        The line that names the columns, counted from zero; a list of lines; or None.
    footer
        How many rows at the end are not data.
    missing, not_missing
        More values that are gaps, and values that are not: a list, or a list for each column.
    categorical
        Columns to read as categories, with their levels as written.
    numeric
        Columns to read as numbers whatever they hold: `007` is 7, `<0.5` is 0.5, a word is a gap.
    sep, quote, encoding, sheet
        Only needed where the file leaves them open. `quote=""` reads quotation marks as text.
    decimal, dayfirst, last_year
        These settle `1,234`, `01/02/2024` and two-digit years: one value, or one for each column.
    quiet
        Print nothing.
    """
    found = read_file(
        source,
        header=header,
        footer=footer,
        missing=missing,
        not_missing=not_missing,
        categorical=categorical,
        numeric=numeric,
        sep=sep,
        quote=quote,
        decimal=decimal,
        dayfirst=dayfirst,
        last_year=last_year,
        encoding=encoding,
        sheet=sheet,
    )
    if not quiet:
        print(*found.notes, sep="\n")
    return found.frame


def read_file(source: Any, **options: Any) -> TableFile:
    """`read_table`, for a program: it prints nothing, and says where each row came from."""
    name = sources.name_of(source)
    chosen = ReadOptions(**options)
    notes: list[str] = []
    try:
        table = _read_cells(source, name, chosen, notes)
        if isinstance(table, Grid):
            table = find_table(table, chosen, notes)
        frame = convert(table, chosen, notes)
    except UnclearError as doubt:
        raise UnclearError(f"Cannot read {name}: {doubt}", doubt.option, doubt.choices) from None
    except MemoryError:
        raise ValueError(f"Cannot read {name}: it does not fit in memory.") from None
    except ValueError as error:
        raise ValueError(f"Cannot read {name}: {error}") from None
    frame.attrs = {**table.attrs, "notes": notes}
    return TableFile(frame, notes, table.lines, table.sheets, table.sheet)


def _read_cells(source: Any, name: str, options: ReadOptions, notes: list[str]) -> Grid | RawTable:
    content = sources.load(source)
    encoding = "utf-8" if isinstance(source, io.TextIOBase) else options.encoding
    try:
        content = sources.unpack(content)
        if not content or content.isspace():
            raise ValueError("it is empty.")
        kind = sources.recognise_binary(content)
        if kind is None:
            content = sources.to_utf8(content, encoding, notes)
            kind = sources.recognise_text(name, content)
        return _read_format(content, kind, options, notes)
    except MemoryError:  # Arrow's is among its other errors
        raise
    except _DAMAGE as error:
        message = f"it is damaged, locked or of another format ({error}). {sources.FORMATS}"
        raise ValueError(message) from None


def _read_format(
    content: bytes, kind: str, options: ReadOptions, notes: list[str]
) -> Grid | RawTable:
    match kind:
        case "delimited":
            return read_delimited(content, options, notes)
        case "workbook":
            return read_workbook(content, options, notes)
        case "arff":
            return read_arff(content, notes)
        case "json":
            return typed_formats.read_json(content)
        case "parquet":
            return typed_formats.read_parquet(content)
    return typed_formats.read_statistics_file(content, kind, options.encoding, notes)
