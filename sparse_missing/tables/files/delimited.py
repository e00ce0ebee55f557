"""Delimited text as a grid of cells."""

import csv
import re
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...runtime.threads import map_threads
from ..wording import listed
from .dialect import Dialect, find_dialect, head_lines, split_comments, standardise, stray_quote
from .grid import SPACES, Grid, TextColumn
from .limits import check_shape
from .options import ReadOptions

_MOST_EXTRA_COLUMNS = 64  # that a header may have beyond most rows; a longer row is no header


def read_delimited(text: bytes, options: ReadOptions, notes: list[str]) -> Grid:
    written = find_dialect(text, options.sep, options.quote, notes)
    n_comments = split_comments(text)[0].count(b"\n")
    text, dialect, parts = standardise(text, written)
    head = _head_below(text, n_comments)
    width = _usual_width(head, dialect)
    n_lines = sum(map_threads(_count_lines, parts, None, "Counting rows"))
    check_shape(n_lines, width)
    columns, ragged = _parse(parts, dialect, width)
    lengths = np.full(len(columns[0]) + len(ragged), width)
    if ragged:
        lengths[list(ragged)] = [len(cells) for cells in ragged.values()]
        columns = _insert_rows(columns, ragged)
    lines = np.arange(1, len(lengths) + 1)
    if len(lengths) < n_lines:
        n_breaks = _count_in_rows(columns, "\n")
        lines[1:] += n_breaks.cumsum()[:-1]
        if options.quote is None:
            _question_long_cells(columns, n_breaks, lines, dialect, notes)
    return Grid([TextColumn(column) for column in columns], lengths, lines, n_comments, written.sep)


def _count_lines(text: memoryview) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def _head_below(text: bytes, n_lines: int) -> list[str]:
    start = 0
    for _ in range(n_lines):
        start = text.index(b"\n", start) + 1
    return head_lines(text, start)


def _usual_width(lines: list[str], dialect: Dialect) -> int:
    text = "\n".join(lines)
    if dialect.quote:
        text = re.sub(rf'(?m)(?<![^{re.escape(dialect.sep)}\n])"[^"]*(""[^"]*)*"', "x", text)
    widths = Counter(row.count(dialect.sep) + 1 for row in text.split("\n") if row.strip())
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _parse(
    parts: list[memoryview], dialect: Dialect, width: int
) -> tuple[list[pa.ChunkedArray], dict[int, list[str]]]:
    """The columns of the rows that have `width` cells, and the other rows by their place."""
    parsed = map_threads(partial(_parse_part, dialect, width), parts, None, "Reading rows")
    ragged = {}
    n_rows = 0
    for table, others in parsed:
        ragged.update({n_rows + place: cells for place, cells in others.items()})
        n_rows += len(table) + len(others)
    return pa.concat_tables(table for table, _ in parsed).columns, ragged


def _parse_part(
    dialect: Dialect, width: int, text: memoryview
) -> tuple[pa.Table, dict[int, list[str]]]:
    """A blank cell is null, unless it is quoted."""
    ragged = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text), column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.sep,
            quote_char=dialect.quote or False,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    return table, {place: _split(row, dialect, width) for place, row in ragged.items()}


def _split(row: str, dialect: Dialect, width: int) -> list[str]:
    """Blank cells past the table's width are dropped."""
    is_quoted = dialect.quote and dialect.quote in row
    cells = next(csv.reader([row], delimiter=dialect.sep)) if is_quoted else row.split(dialect.sep)
    while len(cells) > width and not cells[-1].strip(SPACES):
        cells.pop()
    return cells


def _insert_rows(
    columns: list[pa.ChunkedArray], ragged: dict[int, list[str]]
) -> list[pa.ChunkedArray]:
    n_regular = len(columns[0])
    n_rows = n_regular + len(ragged)
    widest = len(columns) + _MOST_EXTRA_COLUMNS
    width = max([len(columns), *(len(cells) for cells in ragged.values() if len(cells) <= widest)])
    check_shape(n_rows, width)
    is_ragged = np.zeros(n_rows, bool)
    is_ragged[list(ragged)] = True
    order = np.where(is_ragged, n_regular + is_ragged.cumsum(), (~is_ragged).cumsum()) - 1
    merged = []
    for place in range(width):
        regular = columns.pop(0).chunks if columns else [pa.nulls(n_regular, pa.string())]
        cells = [(row[place] or None) if place < len(row) else None for row in ragged.values()]
        merged.append(pa.chunked_array([*regular, pa.array(cells, pa.string())]).take(order))
    return merged


def _count_in_rows(columns: list[pa.ChunkedArray], character: str) -> np.ndarray:
    counts = [pc.count_substring(column, character).fill_null(0).to_numpy() for column in columns]
    return np.sum(counts, axis=0)


def _question_long_cells(
    columns: list[pa.ChunkedArray],
    n_breaks: np.ndarray,
    lines: np.ndarray,
    dialect: Dialect,
    notes: list[str],
) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    rows = np.flatnonzero(n_breaks)
    if not len(rows):
        return
    n_separators = _count_in_rows([column.take(rows) for column in columns], dialect.sep)
    holds_rows = n_separators >= n_breaks[rows] * (len(columns) - 1)
    if len(columns) > 2 and holds_rows.all():
        what = "opens a cell that seems to hold whole rows (if it is one cell, give quote='\"')"
        raise stray_quote(lines[rows[0]], what, ("", '"'))
    notes.append(
        f"Quoted cells run over several lines, from line {listed(lines[rows].tolist())} "
        "(if the quotation marks are stray, give quote='')."
    )
