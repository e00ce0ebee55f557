"""A file's cells as they were written, before they are given types."""

import datetime
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..wording import listed
from .cell_bytes import as_mask, as_one_chunk, content
from .limits import EXACT_WHOLE_LIMIT

SPACES = " \t\n\r\0\x1a\u00a0\u200b\u202f\u3000\ufeff"  # \x1a ends a DOS file


@dataclass(frozen=True)
class TextColumn:
    """`numbers` is NaN except in the cells that the file itself stores as numbers."""

    texts: pa.Array | pa.ChunkedArray
    numbers: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def from_cells(cls, cells: Sequence[Any]) -> "TextColumn":
        """From the Python values of a spreadsheet or of JSON."""
        numbers = [cell if _is_number(cell) else np.nan for cell in cells]
        return cls(pa.array(map(cell_text, cells), pa.string()), np.array(numbers, float))

    def take(self, rows: np.ndarray) -> "TextColumn":
        """These rows, which are in order. A run of them needs no copy."""
        texts = self.texts[rows[0] : rows[-1] + 1]
        if len(texts) > len(rows):
            texts = texts.take(rows - rows[0])
        return TextColumn(texts, None if self.numbers is None else self.numbers[rows])


@dataclass
class RawTable:
    """Named columns. A Series has the type that the file declares for it."""

    columns: dict[Any, TextColumn | pd.Series]
    lines: np.ndarray | None = None
    sep: str | None = None
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    index: pd.Index | None = None
    attrs: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Grid:
    """All rows of a file or sheet, titles and blank rows included.

    `lengths` counts each row's cells as written, and `lines` is where it starts, from 1.
    """

    columns: list[TextColumn]
    lengths: np.ndarray
    lines: np.ndarray
    n_comments: int = 0
    """Rows at the top that begin with # or are blank."""
    sep: str | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def rows_at(self, places: np.ndarray) -> list[list[str]]:
        """A few rows' cells, without the spaces around them."""
        columns = [column.take(places).texts.to_pylist() for column in self.columns]
        return [[(cell or "").strip(SPACES) for cell in row] for row in zip(*columns, strict=True)]

    def row(self, place: int) -> list[str]:
        return [(column.texts[place].as_py() or "").strip(SPACES) for column in self.columns]

    def find_rows(self, cells: Sequence[str]) -> np.ndarray:
        """The places of the rows that equal this one. Each column narrows the search."""
        found = np.flatnonzero(self.lengths <= len(self.columns))
        for column, cell in zip(self.columns, cells, strict=True):
            if not len(found):
                break
            texts = trim(column.take(found).texts)
            found = found[as_mask(pc.equal(texts, cell).fill_null(cell == ""))]
        return found


def trim(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Without the spaces around each cell. Most columns have none, which their bytes soon show."""
    texts = as_one_chunk(texts)
    signed_bytes = content(texts).view(np.int8)  # all but ASCII is negative
    return pc.utf8_trim(texts, SPACES) if signed_bytes.min() <= ord(" ") else texts


def _is_number(cell: Any) -> bool:
    """Longer whole numbers are left to the text, which keeps all their digits."""
    return type(cell) is float or (type(cell) is int and abs(cell) < EXACT_WHOLE_LIMIT)


def cell_text(cell: Any) -> str | None:
    """A value as a spreadsheet would show it, or None for a blank."""
    if cell is None or isinstance(cell, str):
        return cell or None
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        return str(pd.Timedelta(cell))
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else str(cell)


def distinct_names(names: Sequence[str], notes: list[str]) -> list[str]:
    """A blank name becomes "x" and its column's number; a repeated one gets a suffix."""
    taken = set(names)
    distinct: dict[str, None] = {}
    n_copies: dict[str, int] = {}
    for number, name in enumerate(names, 1):
        base = name or f"x{number}"
        candidate = base
        while candidate in distinct or (candidate != name and candidate in taken):
            n_copies[base] = n_copies.get(base, 0) + 1
            candidate = f"{base}.{n_copies[base]}"
        distinct[candidate] = None
    if any(names) and (made := [name for name in distinct if name not in taken]):
        notes.append(f"Columns with a blank or repeated name are called {listed(made)}.")
    return list(distinct)
